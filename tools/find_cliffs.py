"""A seeded search for inputs that take far longer than an ordinary input of the same size.

Each trial draws a shape, a kind of data, a feature, a call, an engine and an interface. Its twin has the same rows,
number of columns and call, on normal data with a plain formula. With --known, it times a fixed list instead.
"""

import argparse
import math
import multiprocessing
import random
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from linreg_exact import LinregError, lm
from linreg_exact.api.fit import Fit

type Columns = dict[str, np.ndarray]
Change = Callable[[Columns, np.random.Generator], Columns]

MOST_SECONDS, MOST_BYTES = 20, 6 * 2**30
CLIFF, NEGLIGIBLE_SECONDS = 3, 0.1  # a cliff is that many times slower than its twin, and by more than this


def predictors(data: Columns) -> list[str]:
    return [name for name in data if name[0] == "x"]


def whole(data: Columns, source: np.random.Generator) -> Columns:
    return {name: source.integers(1, 10**6, len(data["y"])).astype(float) for name in ("y", *predictors(data))}


def perfect(data: Columns, source: np.random.Generator) -> Columns:
    """Every other coefficient is zero."""
    columns = whole(data, source)
    return columns | {"y": 3 + sum(2 * columns[name] for name in predictors(data)[::2])}


def with_residuals(pattern: list[int]) -> Change:
    """Rows come in pairs with the same predictors and opposite residuals, so that these are the fit's own."""

    def change(data: Columns, source: np.random.Generator) -> Columns:
        pairs = np.arange(len(data["y"])) // 2
        columns = {name: values[pairs] for name, values in (data | perfect(data, source)).items()}
        return columns | {"y": columns["y"] + np.resize(pattern, len(pairs))}

    return change


def of_each_predictor(change: Callable[[np.ndarray], np.ndarray]) -> Change:
    return lambda data, _: {name: change(data[name]) for name in predictors(data)}


KINDS: dict[str, Change] = {
    "normal": lambda data, source: {},
    "log-normal": of_each_predictor(lambda x: np.exp(2 * x)),
    "offset": of_each_predictor(lambda x: x + 1e6),
    "related": lambda data, _: {name: data["x0"] + data[name] / 1e3 for name in predictors(data)[1:]},
    "integers": whole,
    "tied": lambda data, _: {name: np.rint(data[name]) for name in ("y", *predictors(data))},
    "perfect": perfect,
    "nearly perfect": lambda data, _: {"y": 1.8 * data["x0"] + 32},
    "constant response": lambda data, _: {"y": np.ones(len(data["y"]))},
    "residuals mostly zero": with_residuals([1, -1] + [0] * 18),
    "residuals all tied": with_residuals([1, -1]),
    "aliased": lambda data, source: (new := whole(data, source)) | {predictors(data)[-1]: 2 * new["x0"] + 1},
    "leverage 1": lambda data, _: {predictors(data)[-1]: 1.0 * (np.arange(len(data["y"])) == 3)},
    "balanced": lambda data, _: {
        name: (np.arange(len(data["y"])) >> index) % 2 * 2.0 - 1 for index, name in enumerate(predictors(data)[:4])
    },
}
FEATURES: dict[str, dict[str, str]] = {
    "plain": {},
    "weights": {"weights": "w"},
    "zero weights": {"weights": "w * (w > 1)"},
    "subset": {"subset": "w > 0.6"},
    "log": {"term": "log(w)"},
    "scale": {"term": "scale(w)"},
    "poly 5": {"term": "poly(w, 5)"},
    "poly 20": {"term": "poly(w, 20)"},
    "poly 40": {"term": "poly(w, 40)"},
    "poly of a log": {"term": "poly(log(w), 10)"},
    "bs": {"term": "bs(w, df = 8)"},
    "ns": {"term": "ns(w, df = 8)"},
    "cut": {"term": "cut(w, 15)"},
    "ifelse": {"term": "ifelse(w > 1, w, 0)"},
    "slopes by group": {"term": "g:x0"},
    "many levels": {"term": "factor(firm)"},
    "nested levels": {"term": "factor(firm) + I(firm > 5)"},
    "sum contrasts": {"term": "factor(firm)", "contrasts": "contr.sum"},
    "Helmert contrasts": {"term": "factor(firm)", "contrasts": "contr.helmert"},
    "ordered": {"term": "ordered(year)"},
    "two-way table": {"term": "factor(year) * factor(site)"},
}
# Each call, from Python and as options of `fit`, which always prints the summary too.
CALLS: dict[str, tuple[Callable[[Fit], Any], list[str] | None]] = {
    "summary": (Fit.summary, []),
    "50 digits": (lambda fit: (fit.tidy().to_json(), fit.glance().to_json()), ["--json", "-"]),
    "anova": (lambda fit: fit.anova().text(), ["--anova"]),
    "vcov": (lambda fit: fit.vcov().to_arrays(), None),
    "augment": (lambda fit: fit.augment().to_arrays(), ["--influence"]),
    "influence": (lambda fit: fit.influence().to_arrays(), None),
    "intervals": (lambda fit: fit.predict(interval="confidence").to_arrays(), None),
    "HC3": (lambda fit: fit.summary(vcov="HC3"), ["--vcov", "HC3"]),
    "clusters": (lambda fit: fit.summary(vcov="HC1", cluster="firm"), ["--vcov", "HC1", "--cluster", "firm"]),
    "Newey-West": (lambda fit: fit.summary(vcov="NeweyWest", lag=3), ["--vcov", "NeweyWest", "--lag", "3"]),
    "Type II": (lambda fit: fit.anova(type=2).text(), ["--anova-type", "2"]),
    "drop1": (lambda fit: fit.drop1().text(), ["--drop1"]),
    "vif": (lambda fit: fit.vif().text(), ["--vif"]),
    "hypothesis": (lambda fit: fit.hypothesis("x0 = 0").text(), ["--hypothesis", "x0 = 0"]),
    "pairs": (lambda fit: fit.pairs("g").text(), ["--emmeans", "g"]),
    "bptest": (lambda fit: fit.bptest().text(), ["--bptest"]),
    "dwtest": (lambda fit: fit.dwtest().text(), ["--dwtest"]),
}


@dataclass(frozen=True)
class Trial:
    rows: int
    predictors: int
    kind: str = "normal"
    feature: str = "plain"
    call: str = "summary"
    engine: str = "exact"
    is_command: bool = False

    def __str__(self) -> str:
        parts = [f"{self.rows:,} × {self.predictors}", self.kind, self.feature, self.call, self.engine]
        return ", ".join(part for part in parts if part not in ("normal", "plain")) + ", by command" * self.is_command

    def data(self) -> Columns:
        source, row = np.random.default_rng([self.rows, self.predictors]), np.arange(self.rows)
        x = source.normal(size=(self.predictors, self.rows))
        data = {"y": x.sum(axis=0) + source.normal(size=self.rows)} | {f"x{j}": own for j, own in enumerate(x)}
        data |= {
            "w": source.uniform(0.5, 2, self.rows),
            "g": np.array(["a", "b", "c"])[source.integers(3, size=self.rows)],
        }
        data |= {
            "firm": source.integers(min(100, self.rows // 5), size=self.rows),
            "year": row % 10,
            "site": row // 10 % 10,
        }
        return data | KINDS[self.kind](data, source)

    def options(self) -> dict[str, str]:
        options = dict(FEATURES[self.feature])
        terms = [f"x{index}" for index in range(self.predictors)]
        terms += ["g"] * (self.call == "pairs" or "g:" in options.get("term", "")) + [options.pop("term", "")]
        return options | {"formula": "y ~ " + " + ".join(filter(None, terms)), "engine": self.engine}

    def twin(self) -> Trial:
        columns = len(lm(data=self.data(), **self.options() | {"engine": "float64"}).terms)
        return replace(self, predictors=columns - 1 - 2 * (self.call == "pairs"), kind="normal", feature="plain")

    def seconds(self) -> float:
        """In a process of its own. It is infinite past the limit of time or memory, and NaN if the call is refused."""
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                return pool.apply_async(self._timed).get(MOST_SECONDS)
            except multiprocessing.TimeoutError, subprocess.TimeoutExpired, MemoryError:
                return math.inf

    def _timed(self) -> float:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        data, options, (call, flags) = self.data(), self.options(), CALLS[self.call]
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            if self.is_command:
                pyarrow.csv.write_csv(pa.table(data), file.name)
            start = time.perf_counter()
            try:
                if self.is_command:
                    command = [sys.executable, "-m", "linreg_exact", "fit", options.pop("formula"), file.name, *flags]
                    command += [f"--{name}={value}" for name, value in options.items()]
                    subprocess.run(command, capture_output=True, check=True, timeout=MOST_SECONDS - 2)
                else:
                    call(lm(data=data, **options))
            except LinregError, subprocess.CalledProcessError:
                return math.nan
            return time.perf_counter() - start


KNOWN = [
    *(Trial(500, count, kind) for kind in ("leverage 1", "perfect", "aliased") for count in (60, 120)),
    *(Trial(200_000, 1, "nearly perfect", call=call) for call in ("summary", "augment")),
    *(Trial(1_000_000, 1, kind) for kind in ("residuals mostly zero", "residuals all tied")),
    Trial(200_000, 2, "perfect", call="augment"),
    Trial(200, 0, feature="two-way table", call="influence"),
    *(Trial(1_000, 0, feature=feature) for feature in ("poly 20", "poly 40", "poly of a log")),
]


def drawn(count: int, seed: int, engines: list[str]) -> Iterator[Trial]:
    for index in range(count):
        source = random.Random(f"{seed}/{index}")
        rows, width = source.choice([(200, 3), (400, 30), (2_000, 10), (20_000, 2), (100_000, 4)])
        kind, feature = source.choice(list(KINDS)), source.choice(list(FEATURES))
        kind, feature = source.choice([(kind, "plain"), ("normal", feature), (kind, feature)])
        call = source.choice(list(CALLS))
        is_command = CALLS[call][1] is not None and source.random() < 0.2
        yield Trial(rows, width, kind, feature, call, source.choice(engines), is_command)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--engine", choices=["exact", "float64"], action="append")
    parser.add_argument("--known", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    engines, ratios, cliffs = options.engine or ["exact", "exact", "float64"], [], 0
    for engine in engines:  # so that no trial pays for an import
        lm("dist ~ speed", "cars", engine=engine).summary()
    print("| Input | Seconds | An ordinary one | Ratio |\n|---|--:|--:|--:|")
    for trial in (
        [replace(each, engine=engines[0]) for each in KNOWN]
        if options.known
        else drawn(options.trials, options.seed, engines)
    ):
        if math.isnan(seconds := trial.seconds()):
            continue
        ratios.append(seconds / (ordinary := trial.twin().seconds()))
        is_cliff = not ratios[-1] <= CLIFF and seconds > ordinary + NEGLIGIBLE_SECONDS
        cliffs += is_cliff
        if is_cliff or options.known:
            print(f"| {trial} | {seconds:.2f} | {ordinary:.2f} | {ratios[-1]:.1f} |", flush=True)
    print(f"\n{cliffs} of {len(ratios)} are cliffs. The median ratio is {np.nanmedian(ratios):.1f}.")


if __name__ == "__main__":
    main()
