"""Identities of least squares: exact in the exact engine and in mpmath, and within a derived bound in float64."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from linreg_exact import cor, describe, lm
from linreg_exact.engines.pooling import EACH_ROW

each_implementation = pytest.mark.parametrize("name", ["exact", "float64", "mpmath"])

ROUNDING = 2.0**-53
# Eighths, so that shifting and scaling by the numbers below is exact in doubles.
NUMBER = st.integers(-8_000, 8_000).map(lambda eighths: eighths / 8)
ROWS = st.lists(st.tuples(NUMBER, NUMBER, NUMBER, st.integers(1, 9)), min_size=5, max_size=20)


@st.composite
def tables(draw):
    data = dict(zip("xzyw", map(np.array, zip(*draw(ROWS), strict=True)), strict=True))
    assume(np.linalg.matrix_rank(np.c_[np.ones(len(data["x"])), data["x"], data["z"], data["y"]], rtol=1e-6) == 4)
    return data


def assert_same(name, left, right, size=None, steps=1):
    """Each float64 statistic is at most 16 roundings from its compensated sums, relative to `size`.

    The identity's own arithmetic adds one rounding per step, on values that are no larger than `size` in all.
    """
    if name != "float64":
        assert left == right
    else:
        assert abs(left - right) <= (2 * 16 + steps) * ROUNDING * (abs(right) if size is None else size) + 1e-28


@each_implementation
@given(data=tables(), weights=st.sampled_from([None, "w"]))
def test_sums_of_squares_add_up(name, data, weights):
    parts = lm("y ~ x + z", data, weights, name).variation()
    w = [Fraction(int(weight)) for weight in (data["w"] if weights else data["w"] * 0 + 1)]
    mean = np.dot(w, list(map(Fraction, data["y"]))) / sum(w)
    total = sum(weight * (Fraction(y) - mean) ** 2 for weight, y in zip(w, data["y"], strict=True))
    assert_same(name, parts["ssr"] + parts["sse"], total)
    assert_same(name, parts["sst"], total)


@each_implementation
@given(data=tables())
def test_residuals_sum_to_zero_and_are_orthogonal_to_the_columns(name, data):
    residuals = list(lm("y ~ x + z", data, engine=name).residuals())
    for column in (np.ones(len(residuals)), data["x"], data["z"]):
        terms = [residual * value for residual, value in zip(residuals, column, strict=True)]
        assert_same(name, sum(terms), 0, size=sum(abs(float(term)) for term in terms) + 1e-9, steps=2 * len(terms))


@each_implementation
@given(data=tables())
def test_a_line_agrees_with_the_correlation(name, data):
    fit, r = lm("y ~ x", data, engine=name), cor(data["x"], data["y"], engine=name)
    sd_x, sd_y = (describe(data[column], engine=name)["sd"] for column in "xy")
    assert_same(name, fit.glance()["r.squared"], r * r, steps=17)
    assert_same(name, fit.coefficients["x"], r * sd_y / sd_x, steps=34)
    assert_same(name, fit.glance()["statistic"], fit.tidy()["statistic"][1] ** 2, steps=17)


@each_implementation
@given(data=tables(), formula=st.sampled_from(["y ~ x", "y ~ 0 + x + z", "y ~ x + z + I(x - z)"]))
def test_leverages_sum_to_the_rank(name, data, formula):
    fit = lm(formula, data, "w", name)
    rank = sum(estimate is not None for estimate in fit.coefficients.values())
    assert rank == {"y ~ x": 2, "y ~ 0 + x + z": 2}.get(formula, 3)
    assert_same(name, sum(fit.augment()[".hat"]), rank, steps=fit.nobs)


@each_implementation
@given(data=tables(), shift=st.integers(-(10**6), 10**6), scale=st.integers(1, 1000))
def test_shifting_and_scaling_act_as_theory_says(name, data, shift, scale):
    before = lm("y ~ x", data, engine=name)
    after = lm("y ~ x", {"x": data["x"] * scale + shift, "y": -3 * data["y"] + 7}, engine=name, tol=0)
    (intercept, slope), (new_intercept, new_slope) = before.coefficients.values(), after.coefficients.values()
    assert_same(name, new_slope * scale, -3 * slope, steps=2)
    size = abs(3 * intercept) + abs(new_slope * shift) + 7
    assert_same(name, new_intercept, -3 * intercept + 7 - new_slope * shift, size, steps=4)
    assert_same(name, after.glance()["sigma"], 3 * before.glance()["sigma"])
    assert_same(name, after.glance()["r.squared"], before.glance()["r.squared"])


@each_implementation
@given(data=tables(), order=st.randoms(use_true_random=False))
def test_reordering_rows_reorders_only_the_rows(name, data, order):
    rows = order.sample(range(len(data["y"])), len(data["y"]))
    before, after = (
        lm("y ~ x + z", {key: data[key][index] for key in data}, "w", name) for index in (slice(None), rows)
    )
    for column in ("estimate", "std.error"):
        for old, new in zip(before.tidy()[column], after.tidy()[column], strict=True):
            assert_same(name, new, old, size=abs(old) + 1e-6)
    assert_same(name, after.augment()[".hat"][0], before.augment()[".hat"][rows[0]])


@each_implementation
@given(data=tables(), x=NUMBER, level=st.sampled_from([0.01, 0.5, 0.95, 0.9999]))
def test_a_prediction_interval_contains_the_confidence_interval(name, data, x, level):
    fit = lm("y ~ x", data, engine=name)
    inner, outer = (fit.predict({"x": [x]}, kind, level)[0] for kind in ("confidence", "prediction"))
    assert outer["lwr"] < inner["lwr"] < inner["fit"] < inner["upr"] < outer["upr"]


@each_implementation
@given(data=tables(), row=st.integers(0, 4))
def test_leave_one_out_sigma_is_that_of_a_refit(name, data, row):
    without = lm("y ~ x", {key: np.delete(values, row) for key, values in data.items()}, "w", name)
    assume(None not in without.coefficients.values())
    fit = lm("y ~ x", data, "w", name)
    assert_same(name, fit.augment()[".sigma"][row], without.glance()["sigma"], size=fit.glance()["sigma"] * 2)


@pytest.mark.parametrize("name", ["exact", "float64"])
@given(data=tables())
def test_the_squared_residuals_add_up_to_sse(name, data):
    model = lm("y ~ x + z", data, engine=name).model
    assert_same(name, model.solution.sum_of_squares(model.design, lambda rows: rows.residual, EACH_ROW), model.sse)
