"""A linear hypothesis, such as "2*a - b = 1", as a matrix on the coefficients."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from linreg_exact.common import limits
from linreg_exact.common.arguments import as_written
from linreg_exact.common.errors import FormulaError, suggestion
from linreg_exact.formula.syntax import Place

_OTHER_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[-+*/=]")


@dataclass(frozen=True)
class Restrictions:
    """The hypothesis that each row of `matrix`, times the coefficients, equals its value."""

    texts: tuple[str, ...]
    matrix: tuple[tuple[Fraction, ...], ...]  # with an entry for every column of the design
    values: tuple[Fraction, ...]

    @classmethod
    def parse(cls, texts: Sequence[str], names: Sequence[str]) -> Self:
        """Each text is one equation in the coefficients' names. With no = sign, it is equal to 0, as in car."""
        if not texts or not all(isinstance(text, str) and len(text) <= limits.FORMULA_LENGTH for text in texts):
            raise FormulaError("A hypothesis is text such as 'a = b', or a list of such equations.")
        if len(texts) > len(names):
            raise FormulaError(f"The hypothesis has {len(texts)} equations, for only {len(names)} coefficients.")
        rows = [_equation(text, names) for text in texts]
        _check_independent(texts, [row[:-1] for row in rows])
        return cls(tuple(texts), tuple(tuple(row[:-1]) for row in rows), tuple(-row[-1] for row in rows))


def _tokens(text: str, names: Sequence[str]) -> Iterator[tuple[Place, str | int]]:
    """A coefficient comes as its position. A name may hold any character, so the longest that fits is taken."""
    spellings = {name.replace("`", ""): index for index, name in enumerate(names)}
    spellings |= {name: index for index, name in enumerate(names)}
    longest_first = sorted(spellings, key=len, reverse=True)
    name_pattern = re.compile(f"(?:{'|'.join(map(re.escape, longest_first))})(?=[-+*/=\\s]|$)")
    offset = len(text) - len(text.lstrip())
    while offset < len(text):
        place = Place(text, offset)
        if match := name_pattern.match(text, offset):
            yield place, spellings[match[0]]
        elif match := _OTHER_TOKEN.match(text, offset):
            yield place, match[0]
        else:
            word = re.split(r"[-+*/=\s]", text[offset:])[0]
            raise place.error(f"There is no coefficient {word[:60]!r}. {suggestion(word[:60], names)}")
        offset = len(text) - len(text[match.end() :].lstrip())


def _equation(text: str, names: Sequence[str]) -> list[Fraction]:
    """The left side less the right: a weight for each coefficient, and then the constant."""
    row = [Fraction(0)] * (len(names) + 1)
    side, factor, coefficient = 1, Fraction(1), None
    previous: str | int = "="
    for place, token in [*_tokens(text, names), (Place(text, len(text)), "end")]:
        follows_operand = previous not in ("+", "-", "*", "/", "=")
        if token in ("+", "-", "=", "end") and follows_operand:
            row[-1 if coefficient is None else coefficient] += side * factor
            if token == "=" and side < 0:
                raise place.error("An equation has one = sign. Give further equations separately.")
            side, factor, coefficient = -1 if token == "=" else side, Fraction(-1 if token == "-" else 1), None
        elif token == "-" and previous != "/":
            factor = -factor
        elif isinstance(token, int):
            if coefficient is not None or previous == "/":
                raise place.error("The hypothesis must be linear: coefficients can only be scaled and added.")
            coefficient = token
        elif token[0] in "0123456789." and not follows_operand:
            if not (number := as_written(token, "A number")) and previous == "/":
                raise place.error("This divides by zero.")
            factor = factor / number if previous == "/" else factor * number
        elif not (token in ("*", "/") and follows_operand) and not (token == "+" and previous == "="):
            raise place.error("Expected an equation such as 2*a - b = 1.")
        previous = token
    return row


def _check_independent(texts: Sequence[str], rows: list[list[Fraction]]) -> None:
    for index, text in enumerate(texts):
        row = rows[index]
        pivot = next((column for column, weight in enumerate(row) if weight), None)
        if pivot is None:
            problem = "follows from the earlier equations, or contradicts them" if index else "restricts no coefficient"
            raise FormulaError(f"{text!r} {problem}.")
        for later in (later for later in range(index + 1, len(rows)) if rows[later][pivot]):
            share = rows[later][pivot] / row[pivot]
            rows[later] = [weight - share * own for weight, own in zip(rows[later], row, strict=True)]
