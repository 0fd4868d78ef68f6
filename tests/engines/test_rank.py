"""Rank follows the rounding that the inputs really carry, in both engines."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from linreg_exact import lm

pytestmark = pytest.mark.usefixtures("no_notices")

STEPS = range(6)
Y = [1 + 2 * step for step in STEPS]


@pytest.mark.parametrize(
    ("x", "slope"),
    [
        ([f"170000000000000{step}.0" for step in STEPS], 2),
        ([f"1.70000000000000{step}e15" for step in STEPS], 2),
        ([f"170000000000000000{step}.00" for step in STEPS], 2),
        ([1.7e15 + step for step in STEPS], 2),
        (2**62 + np.arange(6), 2),
        (np.float32(16_000_000) + np.arange(6, dtype=np.float32), 2),
        ([1 + Fraction(step, 10**15) for step in STEPS], 2e15),
    ],
    ids=["point zero", "exponent", "long text", "doubles", "int64", "float32", "fractions"],
)
def test_whole_numbers_and_fractions_carry_no_rounding(engine, x, slope):
    assert float(lm("y ~ x", {"x": x, "y": Y}, engine=engine).coefficients["x"]) == pytest.approx(slope, rel=1e-14)


@pytest.mark.parametrize(
    "make", [dict, pd.DataFrame, pa.table, lambda columns: {k: list(v) for k, v in columns.items()}]
)
@pytest.mark.parametrize("kind", [np.float64, np.float32, np.float16])
def test_a_sum_is_aliased_in_its_own_precision(engine, kind, make):
    a, b, y = np.random.default_rng(0).normal(size=(3, 40)).astype(kind)
    estimates = lm("y ~ a + b + c", make({"a": a, "b": b, "c": a + b, "y": y}), engine=engine).coefficients
    assert [value is None for value in estimates.values()] == [False, False, False, True]


def test_an_exact_relation_among_fractions_is_aliased(engine):
    a, b = ([Fraction(value, 3) for value in values] for values in ([1, 2, 4, 7, 5, 8], [2, 7, 1, 8, 2, 9]))
    data = {"a": a, "b": b, "c": [first / 7 + second for first, second in zip(a, b, strict=True)], "y": Y}
    assert lm("y ~ a + b + c", data, engine=engine).coefficients["c"] is None


def test_a_double_too_large_to_have_a_fraction_still_carries_rounding(engine):
    a, b = np.random.default_rng(1).normal(size=(2, 6)) * 1e25
    assert lm("y ~ a + b + c", {"a": a, "b": b, "c": a + b, "y": Y}, engine=engine).coefficients["c"] is None


ALL_ENGINES = pytest.mark.parametrize("engine", ["exact", "float64", "mpmath"])
LATITUDE = np.linspace(40.7, 40.8, 200).astype(np.float32)


def find_aliased(*arguments, **options):
    return [name for name, value in lm(*arguments, **options).coefficients.items() if value is None]


@ALL_ENGINES
def test_a_square_inherits_the_rounding_of_its_column(engine):
    fit = lm("y ~ x + I(x^2)", {"x": LATITUDE, "y": (LATITUDE.astype(float) - 40.75) ** 2}, engine=engine)
    assert float(fit.coefficients["I(x^2)"]) == pytest.approx(1, rel=1e-9)


@ALL_ENGINES
@pytest.mark.parametrize(
    ("formula", "aliased"),
    [
        ("y ~ x * z", []),
        ("y ~ x + log(x)", []),
        ("y ~ x + I(x^2) + curved", []),
        ("y ~ x + I(x^2) + square", ["square"]),
        ("y ~ x + I(x / 3) + log(x) + log(2 * x)", ["I(x/3)", "log(2 * x)"]),
        ("y ~ two + I(two^2)", ["I(two^2)"]),
    ],
)
def test_rounding_belongs_to_the_raw_columns(engine, formula, aliased):
    noise, y = np.random.default_rng(0).uniform(size=(2, 200))
    data = {"x": LATITUDE, "z": (noise / 10 - 74).astype(np.float32), "square": LATITUDE * LATITUDE, "y": y}
    data |= {"curved": 1000 * (LATITUDE - 40.75) ** 2 + noise / 100, "two": np.resize([0.3, 0.1 + 0.2, 0.7], 200)}
    assert find_aliased(formula, data, engine=engine) == aliased


def make_shares(gap=0.0):
    source = np.random.default_rng(0)
    a, b = source.uniform(0.1, 0.45, size=(2, 30))
    shares = {"a": a, "b": b, "c": 1 - a - b + gap * source.normal(size=30)}
    data = {name: [f"{value:.9f}" for value in column] for name, column in shares.items()}
    data["other"] = [f"{value:.15f}" for value in source.normal(size=30)]
    return data | {"y": source.normal(size=30), "w": 10 ** source.uniform(-4, 4, size=30)}


@ALL_ENGINES
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", ["y ~ a + b + c", "y ~ other + a + b + c"])
def test_shares_are_aliased_only_within_their_last_decimal_place(engine, formula, weights):
    assert find_aliased(formula, make_shares(), weights, engine) == ["c"]
    assert find_aliased(formula, make_shares(gap=1e-8), weights, engine) == []


@ALL_ENGINES
def test_decimal_rounding_does_not_alias_a_power_or_a_timestamp(engine):
    x = [f"1000.{digit}" for digit in range(1, 7)]
    assert find_aliased("y ~ x + I(x^2) + I(x^3)", {"x": x, "y": Y}, engine=engine) == []
    assert find_aliased("y ~ x", {"x": [f"160000{value}" for value in x], "y": Y}, engine=engine) == []
