"""The inputs that a hunt tries: fixtures, from ordinary to extreme. They depend on the seed and on nothing else."""

import itertools
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import Declaration
from linreg_exact.checking.requests import is_r_formula
from linreg_exact.common.numerals import trimmed
from linreg_exact.formula.contrasts import KINDS as CONTRASTS
from linreg_exact.results.marginal import ADJUSTMENTS
from linreg_exact.results.sandwich import KINDS, NEWEY_WEST

STAGES = ("integers", "decimals", "arranged", "degenerate", "offset", "scale", "extreme", "float32", "large")
_PER_STAGE = {"large": 2}
_USUAL_PER_STAGE = 20
_IN_A_DESIGN = ("factors", "interactions")  # a matrix can hold these with no declaration
_FUNCTIONS = {
    "splines": ("bs(v, df = 4)", "ns(v, 2)"),
    "more-functions": ("log1p(abs(v))", "ifelse(v > 0, v, 1)", "cut(v, c(-Inf, 0, Inf))"),
}
_LABELS = ("abc", ("b", "B", "a"), ("10", "9", "2"), ("x10", "x2", "x1"))


def documents(seed: int, declaration: Declaration) -> Iterator[dict[str, Any]]:
    """The stages in turn, over and over."""
    random = Random(seed)
    for stage in itertools.cycle(STAGES):
        for _ in range(_PER_STAGE.get(stage, _USUAL_PER_STAGE)):
            yield _Maker(random, stage, declaration).document()


class _Maker:
    def __init__(self, random: Random, stage: str, declaration: Declaration) -> None:
        self._random, self._stage, self._declaration = random, stage, declaration

    def _maybe(self, feature: str, chance: float = 0.25) -> bool:
        is_taken = feature in self._declaration.features or (
            self._declaration.takes == "design" and feature in _IN_A_DESIGN
        )
        return is_taken and self._random.random() < chance

    def document(self) -> dict[str, Any]:
        names, rows = self._shape()
        numbers = [self._integers(rows) for _ in names]
        if self._stage == "degenerate":
            self._degenerate(numbers)
        if self._stage in ("arranged", "large"):
            self._arrange(numbers)
        data = {name: self._column(values) for name, values in zip(names, numbers, strict=True)}
        document: dict[str, Any] = {"title": "An input under trial", "data": data}
        terms = names[1:]
        if self._stage == "float32":
            return document | {"storage": "float32", "formula": self._formula(terms)}
        if self._maybe("factors") and self._declaration.takes != "xy":
            terms = [*terms, self._add_factor(document, rows)]
        if any(quantity.startswith("predict") for quantity in self._declaration.quantities):
            document["new"] = {name: data[name][-2:] for name in data if name != "y"}
        if self._maybe("weights"):
            document["weights"], data["w"] = "w", [str(self._random.randint(0, 9)) for _ in range(rows)]
        if self._maybe("missing"):
            self._add_gaps(document, self._random.choice(names))
        if self._maybe("level"):
            document["level"] = self._random.choice(["0.5", "0.9", "0.999"])
        self._add_questions(document, rows)
        return document | {"formula": self._formula(self._with_functions(terms))}

    def _add_questions(self, document: dict[str, Any], rows: int) -> None:
        random, data, is_r = self._random, document["data"], is_r_formula(self._declaration)
        if is_r and self._maybe("subset"):
            document["subset"] = random.choice([f"-{random.randint(1, rows)}", f"c({rows}:1, 1)", "keep > 0"])
            data["keep"] = [str(random.randint(0, 5)) for _ in range(rows)]
        if "g" in data and is_r and self._maybe("contrasts", 0.5):
            document["contrasts"] = random.choice(CONTRASTS)
        if "g" in data and is_r and self._maybe("emmeans", 0.5):
            document |= {"emmeans": "g", "adjust": random.choice(ADJUSTMENTS)}
        if self._maybe("vcov", 0.5):
            document["vcov"] = random.choice([kind for kind in KINDS if kind != NEWEY_WEST])
            if self._maybe("cluster"):
                document |= {"vcov": random.choice(KINDS[:2]), "cluster": ["c1", "c2"][: random.randint(1, 2)]}
                data |= {
                    name: [str(random.randint(1, 2 + rows // 3)) for _ in range(rows)] for name in document["cluster"]
                }
            elif self._maybe("lag"):
                document |= {"vcov": NEWEY_WEST, "lag": str(random.randint(0, 3))}
        if "x" in data and self._maybe("hypothesis"):
            document["hypothesis"] = random.choice(["x = 1", *(["2*x - z = 0.5"] if "z" in data else [])])

    def _with_functions(self, terms: list[str]) -> list[str]:
        """The column v may go through one of them. On ordinary numbers, so that the function itself stays accurate."""
        choices = [
            text for feature, texts in _FUNCTIONS.items() for text in texts if "v" in terms and self._maybe(feature)
        ]
        is_plain = self._stage in ("integers", "decimals", "arranged") and is_r_formula(self._declaration)
        return [self._random.choice(choices) if term == "v" and choices and is_plain else term for term in terms]

    def _shape(self) -> tuple[list[str], int]:
        random, is_line = self._random, self._declaration.takes == "xy"
        if self._stage == "large" and not is_line and random.random() < 0.5:
            width = random.randint(10, 40)
            return ["y", *(f"x{number}" for number in range(1, width + 1))], width + random.randint(5, 30)
        names = ["y", "x", *("z", "v")[: 0 if is_line else random.randint(0, 2)]]
        if self._stage == "large":
            return names, random.randint(300, 5_000)
        return names, random.randint(2 if self._stage == "degenerate" else len(names) + 1, 12)

    def _integers(self, rows: int) -> list[int]:
        """Often with many zeros and repeats, since those make ties, perfect fits and rows of high leverage."""
        random, reach = self._random, 20 if self._stage == "integers" else 999
        zeros, repeats = random.choice([0, 0, 0.2, 0.6]), random.choice([0, 0, 0.3])
        values: list[int] = []
        for _ in range(rows):
            if random.random() < zeros:
                values.append(0)
            else:
                values.append(
                    random.choice(values) if values and random.random() < repeats else random.randint(-reach, reach)
                )
        return values

    def _degenerate(self, columns: list[list[int]]) -> None:
        """One column becomes constant, a multiple of another, or an indicator of one row."""
        random = self._random
        target, source = random.choice(columns), random.choice(columns)
        factor, constant = random.randint(0, 3), random.randint(0, 9)
        source = [1] + [0] * (len(source) - 1) if random.random() < 0.5 else source
        target[:] = [constant + factor * value for value in source]

    def _arrange(self, columns: list[list[int]]) -> None:
        """Sorted by one column, upwards or downwards, so that its mean drifts."""
        key = self._random.choice(columns)
        order = sorted(range(len(key)), key=key.__getitem__, reverse=self._random.random() < 0.5)
        for column in columns:
            column[:] = [column[row] for row in order]

    def _column(self, values: list[int]) -> list[str]:
        random, stage = self._random, self._stage
        places = 0 if stage == "integers" else random.randint(0, 2)
        offset = random.choice([0, *(10**power for power in range(1, 10))]) if stage == "offset" else 0
        reach = {"scale": 20, "extreme": 290}.get(stage, 0)
        power = random.choice([0, random.randint(-reach, reach), random.randint(-reach, reach)])
        numbers = [(Decimal(value).scaleb(-places) + offset).scaleb(power) for value in values]
        return [
            trimmed(Decimal(float(np.float32(float(number)))) if stage == "float32" else number) for number in numbers
        ]

    def _add_factor(self, document: dict[str, Any], rows: int) -> str:
        levels = list(self._random.choice(_LABELS))
        document["data"]["g"] = [self._random.choice(levels) for _ in range(rows)]
        if levels[0].isdigit():
            return "factor(g)"
        if self._random.random() < 0.5:
            document["factors"] = {"g": {"levels": levels, "ordered": self._random.choice(["true", "false"])}}
        return "g"

    def _add_gaps(self, document: dict[str, Any], name: str) -> None:
        """A run of missing values at the start, at the end or in the middle, and one in a new row."""
        column = document["data"][name]
        length = self._random.randint(1, max(1, len(column) // 3))
        start = self._random.choice([0, len(column) - length, (len(column) - length) // 2])
        column[start : start + length] = ["NA"] * length
        if name in document.get("new", ()):
            document["new"][name][0] = "NA"

    def _formula(self, terms: list[str]) -> str:
        random, declaration = self._random, self._declaration
        right = (" * " if len(terms) <= 3 and self._maybe("interactions") else " + ").join(terms)
        has_choice = declaration.takes == "design" or "no-intercept" in declaration.features
        if has_choice and random.random() < 0.15:
            return "y ~ " + random.choice(["0 + {}", "{} - 1", "-1 + {}", "1 + {} + 0"]).format(right)
        return "y ~ " + random.choice(["{}"] * 5 + ["1 + {}", "0 + {} + 1", "({})"]).format(right)
