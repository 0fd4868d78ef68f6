"""The float64 engine's accuracy, on both sides of its switch."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import CASES, case_named

from linreg_exact import lm
from linreg_exact.checking.own_engines import OwnEngine
from linreg_exact.engines.float64 import sums
from linreg_exact.engines.float64.sums import QUICK_INFLATION, QUICK_ROWS
from linreg_exact.grading.digits import correct_digits, from_text, to_value

NIST_REGRESSIONS = [case for case in CASES if case.startswith("nist/") and "factor" not in CASES[case].read_text()]


@pytest.mark.parametrize("case_id", NIST_REGRESSIONS)
def test_certified_coefficients(case_id):
    case = case_named(case_id)
    evaluation = case.evaluate("float64")
    certified = {
        id_: from_text(entry.certified) for id_, entry in case.quantities.items() if id_.startswith("estimate")
    }
    digits = min(correct_digits(to_value(evaluation[id_]), value) for id_, value in certified.items())
    assert len(NIST_REGRESSIONS) == 11
    assert digits >= 13


@pytest.mark.parametrize("case_id", [case for case in CASES if case.startswith("documents/")])
def test_twelve_digits_on_the_documents(case_id):
    outcomes = OwnEngine("float64").grade(case_named(case_id))
    assert min(outcome.digits for outcome in outcomes if outcome.is_stored) >= 12


def fewest_digits(formula, data, weights=None):
    """And whether the quick path was taken."""
    fits = [lm(formula, data, weights, engine) for engine in ("float64", "exact")]
    got, truth = ([*fit.tidy()["estimate"], *fit.tidy()["std.error"], *fit.variation().values()] for fit in fits)
    digits = min(correct_digits(to_value(ours), to_value(exact)) for ours, exact in zip(got, truth, strict=True))
    design = fits[0].model.design
    return digits, design.sample.length >= QUICK_ROWS and sums.quick_sums(design, sums._shifts(design)) is not None


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("inflation", "noise", "rows", "is_quick"),
    [
        (2, 1, QUICK_ROWS, True),
        (2, 1, QUICK_ROWS - 1, False),
        (QUICK_INFLATION * 0.8, 1, 50_000, True),
        (QUICK_INFLATION * 1.2, 1, 50_000, True),
        (sums.MOST_INFLATION * 0.8, 1, 50_000, True),
        (sums.MOST_INFLATION * 1.2, 1, 50_000, False),
        (1e12, 1, 50_000, False),
        (2, 1e-3, 50_000, True),
        (2, 1e-5, 50_000, False),
    ],
)
def test_both_sides_of_the_switch(inflation, noise, rows, is_quick, weights, no_notices):
    source = np.random.default_rng(7)
    x, other, error = source.normal(size=(3, rows))
    z = x + other / np.sqrt(inflation - 1)
    data = {"y": 500 + 2 * x + z + noise * error, "x": x + 100, "z": z, "w": source.uniform(0.1, 3, rows)}
    digits, was_quick = fewest_digits("y ~ x + z", data, weights)
    assert was_quick == is_quick
    assert digits >= (13 if is_quick else 14.5)


def test_rows_that_the_pilot_misses_take_a_second_pass(monkeypatch):
    monkeypatch.setattr(sums, "_pilot", lambda design: next(design.sample.blocks()).take(slice(1_000)))
    x, other, error = np.random.default_rng(8).normal(size=(3, 50_000))
    x[1_000:] *= 100
    digits, was_quick = fewest_digits("y ~ x + z", {"y": 500 + 3 * x + other + error, "x": x, "z": x + other})
    assert was_quick
    assert digits >= 13


@pytest.mark.parametrize("formula", ["y ~ 0 + x + z", "y ~ 0 + x + z + a + b + c"])
def test_repeated_values_on_the_quick_path(formula):
    """They round alike, so their errors add up instead of averaging out."""
    row = np.arange(60_000)
    data = {"x": np.full(60_000, 0.3), "z": np.where(row % 2, 1.1, 1.4), "y": 1 + row % 2 + np.sin(row)}
    digits, was_quick = fewest_digits(formula, data | {name: np.cos(row * ord(name)) for name in "abc"})
    assert was_quick
    assert digits >= 12.5


def test_a_factor_with_a_rare_first_level_is_quick_and_safe():
    source = np.random.default_rng(9)
    x, error = source.normal(size=(2, 30_000))
    groups = np.r_[[0] * 20, source.integers(1, 30, 29_980)]
    digits, was_quick = fewest_digits("y ~ x + factor(g)", {"x": x, "g": groups, "y": 5 + x + groups + error})
    assert was_quick
    assert digits >= 13


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_squares_that_would_overflow_take_the_careful_path(scale):
    x, error = np.random.default_rng(8).normal(size=(2, 20_000))
    digits, was_quick = fewest_digits("y ~ x", {"x": x * scale, "y": 1 + x + error})
    assert digits >= 14.5
    assert not was_quick


def test_leverage_one_in_a_nearly_singular_design(no_notices):
    data = {"y": range(8), "x": [0, 0, 0, 0, 7, 2, 18, -125], "z": 1e8 + np.array([0, 0, -28, -86, -64, 0, 229, -2])}
    data["v"] = 1e7 + np.array([0, -79, -310, 0, -140, 0, 538, 0])
    assert list(lm("y ~ x * z * v", data, engine="float64").augment()[".hat"]) == [1] * 8


def random_design(seed, condition, rows=None):
    """With singular values from 1 to 1 / condition, any residual degrees of freedom, and any size of noise."""
    source = np.random.default_rng(seed)
    columns = source.integers(2, 9)
    rows = rows or columns + source.choice([0, 1, 2, 4, 30, 300])
    left, right = (np.linalg.qr(source.normal(size=(size, columns)))[0] for size in (rows, columns))
    x = left * np.geomspace(1, 1 / condition, columns) @ right * 10.0 ** source.integers(-3, 4, columns)
    y = x @ source.normal(size=columns) + source.choice([0, 1e-12, 1e-6, 1]) * source.normal(size=rows)
    return {"y": y} | {f"x{index}": column for index, column in enumerate(x.T)}


def coefficient_digits(formula, data, weights=None):
    ours, exact = (lm(formula, data, weights, engine).coefficients.values() for engine in ("float64", "exact"))
    return min(correct_digits(to_value(got), to_value(truth)) for got, truth in zip(ours, exact, strict=True))


@pytest.mark.parametrize("condition", [1e2, 1e5, 1e8, 1e11, 1e13])
def test_coefficients_keep_their_digits_at_any_condition(condition, no_notices):
    for seed in range(30):
        data = random_design(seed, condition, rows=12_000 if seed < 2 else None)
        weights = np.random.default_rng(seed).uniform(0.1, 3, len(data["y"])) if seed % 3 == 0 else None
        assert coefficient_digits("y ~ ." if seed % 2 else "y ~ 0 + .", data, weights) >= 14, seed


@pytest.mark.parametrize("df", range(5))
def test_a_nearly_singular_interaction(df, no_notices):
    for seed in range(10):
        cells = np.random.default_rng(seed).integers(-999, 999, (4, 8 + df)) / 100
        data = dict(zip("yxzv", cells + np.array([[0], [0], [1e6], [1e5]]), strict=True))
        assert coefficient_digits("y ~ x * z * v", data) >= 14.5, seed


@pytest.mark.parametrize("span", [1e20, 1e32, 1e34])
def test_sigma_under_weights_of_any_span(span, no_notices):
    source = np.random.default_rng(0)
    problems = [({"x": range(1, 7), "y": [1, 2, 4, 3, 5, 7]}, [span, span, 1, 1, 1, 1])]
    for heavy in (2, 2, 3, 10):
        weights = source.permutation(np.r_[[span] * heavy, np.geomspace(1, 100, 20)])
        problems.append((dict(zip("xy", source.normal(size=(2, len(weights))), strict=True)), weights))
    for data, weights in problems:
        ours, exact = (lm("y ~ x", data, weights, engine).glance()["sigma"] for engine in ("float64", "exact"))
        assert correct_digits(to_value(ours), to_value(exact)) >= 13


def test_a_column_that_proves_aliased_late_leaves_no_trace(no_notices):
    """Once z is seen to differ from x, v is their combination. The first pass cannot see that."""
    step, other, y = np.random.default_rng(3).integers(-9, 9, (3, 12))
    data = {"x": 2**56 * other, "z": 2**56 * other + step, "v": step, "u": step * other, "y": y}
    assert lm("y ~ x + z + v + u", data, engine="float64").coefficients["v"] is None
    assert coefficient_digits("y ~ x + z + v + u", data) >= 11


def test_it_never_loads_the_exact_engine():
    script = (
        "import sys; from linreg_exact import lm; fit = lm('y ~ poly(x, 2)', 'nist_filip', engine='float64');"
        "fit.summary(); fit.influence();"
        "print([m for m in sys.modules if m in ('flint', 'mpmath') or '.engines.exact' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize("lowest_decade", [-150, -100])
def test_sigma_keeps_its_digits_where_a_column_spans_200_decades(lowest_decade):
    source, row_count = np.random.default_rng(0), 32_768
    weights = np.zeros(row_count)
    weights[source.choice(row_count, 900, replace=False)] = source.uniform(0.5, 2, 900)
    x = source.normal(size=row_count) * 10 ** source.uniform(lowest_decade, lowest_decade + 200, row_count)
    z, noise = source.normal(size=(2, row_count))
    data = {"x": x, "z": z, "y": 1 + z + noise / 1000 + x / abs(x[weights > 0]).max()}
    expected, actual = (lm("y ~ x + z", data, weights, engine).glance()["sigma"] for engine in ("exact", "float64"))
    assert actual == pytest.approx(float(expected), rel=1e-13, abs=0)
