"""A convention explains a value only if it predicts that value."""

import numpy as np
import pytest
from conftest import assess
from planted import CONVENTIONAL, fit_with_pivoted_qr, vary
from scipy import stats

from linreg_exact import assert_agrees, lm

X, Y = np.arange(1.0, 6), np.array([2.0, 3, 5, 4, 8])
TIMESTAMPS = 1_600_000_000 + 600 * np.arange(5.0)
CUT_OFF = ["rank-cut-off"]


def get_verdicts(run, name):
    return {str(outcome.verdict) for outcome in run if outcome.name == name}


def get_conventions(run):
    return {name for outcome in run for name in outcome.conventions}


def fit_truncated_svd(design, y, weights=None, new=None, rcond=1e-6, counts_all_columns=False):
    root_weights = np.ones(len(y)) if weights is None else np.sqrt(weights)
    u, singular_values, vt = np.linalg.svd(design * root_weights[:, None], full_matrices=False)
    rank = np.count_nonzero(singular_values > rcond * singular_values[0])
    root_inverse = vt[:rank].T / singular_values[:rank]
    estimates = root_inverse @ (u[:, :rank].T @ (y * root_weights))
    residuals = y - design @ estimates
    sse, df = np.sum((residuals * root_weights) ** 2), len(y) - (design.shape[1] if counts_all_columns else rank)
    sigma = np.sqrt(sse / df)
    errors = sigma * np.linalg.norm(root_inverse, axis=1)
    sst = np.sum(((y - np.average(y, weights=weights)) * root_weights) ** 2)
    results = {
        "nobs": len(y), "df.residual": df, "estimate": estimates, "sse": sse, "sigma": sigma,
        "r.squared": 1 - sse / sst, "std.error": errors, "t.value": estimates / errors,
        "p.value": 2 * stats.t.sf(abs(estimates / errors), df), "vcov": sigma**2 * root_inverse @ root_inverse.T,
        "fitted": design @ estimates, "residual": residuals, "hat": np.sum(u[:, :rank] ** 2, axis=1),
    }  # fmt: skip
    if new is not None:
        results |= {"predict.fit": new @ estimates, "predict.se": sigma * np.linalg.norm(new @ root_inverse, axis=1)}
    return results


def add_intercept(*columns):
    return np.column_stack([np.ones(len(columns[0])), *columns])


def assess_on_longley(change):
    """Grade the truncated SVD, with the values that `change(design, y, results)` returns replaced."""

    def fit(design, y):
        results = fit_truncated_svd(design, y)
        return results | change(design, y, results)

    return assess(fit, "nist/longley", accept=CUT_OFF, experiment=False)


# rank-cut-off


@pytest.mark.parametrize("counts_all_columns", [False, True])
def test_truncation_predicts_every_value(counts_all_columns):
    run = assess_on_longley(lambda design, y, _: fit_truncated_svd(design, y, counts_all_columns=counts_all_columns))
    assert run.passed
    assert not run.counts["not graded"]
    for name in ("estimate", "sse", "sigma", "r.squared", "std.error"):
        assert get_verdicts(run, name) == {"convention"}


def test_accepting_truncation_does_not_excuse_arbitrary_values():
    run = assess_on_longley(lambda *_: {"nobs": 1, "sse": 12345})
    assert {outcome.name for outcome in run.failures} == {"nobs", "sse"}
    assert get_verdicts(run, "estimate") == {"convention"}


@pytest.mark.parametrize("name", ["sse", "sigma", "r.squared", "std.error"])
def test_truncation_does_not_excuse_an_error_in_the_fifth_digit(name):
    run = assess_on_longley(lambda design, y, results: {name: results[name] * (1 - 1e-5)})
    assert {outcome.name for outcome in run.failures} == {name}


def test_one_truncation_must_serve_the_whole_reply():
    run = assess_on_longley(lambda design, y, _: {"sse": fit_truncated_svd(design, y, rcond=9e-5)["sse"]})
    assert {outcome.name for outcome in run.failures} == {"sse"}


def test_exact_coefficients_rule_out_truncation():
    run = assess_on_longley(lambda design, y, _: {"estimate": np.linalg.lstsq(design, y, rcond=1e-15)[0]})
    assert get_verdicts(run, "sse") == {"wrong"}


@pytest.mark.parametrize("change", [{"r.squared": 2e-6}, {"nobs": 1}, {"sse": 12345}])
def test_assert_agrees_holds_each_value_to_the_truncation(change):
    results, data = fit_truncated_svd(add_intercept(TIMESTAMPS), Y), {"x": TIMESTAMPS, "y": Y}
    assert_agrees(results, "y ~ x", data, accept=CUT_OFF)
    with pytest.raises(AssertionError, match=r"^1 of \d+ values"):
        assert_agrees(results | change, "y ~ x", data, accept=CUT_OFF)


def test_truncation_covers_weights_aliased_columns_and_new_rows():
    data, weights = {"x": TIMESTAMPS, "a": X**2, "b": 2 * X**2, "y": Y}, np.array([1.0, 2, 3, 2, 1])
    new = {"x": TIMESTAMPS[:2] + 60, "a": X[:2], "b": X[3:]}
    design = add_intercept(data["x"], data["a"], data["b"])
    results = fit_truncated_svd(design, Y, weights, add_intercept(*new.values()), rcond=1e-12)
    assert_agrees(results, "y ~ x + a + b", data, weights=weights, new=new, accept=CUT_OFF)
    with pytest.raises(AssertionError, match="rank-cut-off"):
        assert_agrees(results, "y ~ x + a + b", data, weights=weights, new=new)


def test_truncation_covers_centred_predictors():
    run = assess("sklearn", "nist/pontius", accept=CUT_OFF, experiment=False)
    assert run.passed
    assert get_verdicts(run, "estimate") == get_verdicts(run, "r.squared") == {"convention"}


def test_truncation_predicts_dfbetas_for_every_coefficient():
    data, design = {"x": TIMESTAMPS, "z": X**2, "y": Y}, add_intercept(TIMESTAMPS, X**2)
    results = fit_truncated_svd(design, Y, rcond=1e-12)
    deleted_residuals = results["residual"] / (1 - results["hat"])
    deleted_sigmas = np.sqrt((results["sse"] - results["residual"] * deleted_residuals) / (results["df.residual"] - 1))
    changes = np.linalg.pinv(design, rcond=1e-12).T * (deleted_residuals / deleted_sigmas)[:, None]
    dfbetas = changes / (results["std.error"] / results["sigma"])
    assert_agrees(results | {"dfbetas": dfbetas}, "y ~ x + z", data, accept=CUT_OFF)
    with pytest.raises(AssertionError, match="dfbetas"):
        assert_agrees(results | {"dfbetas": dfbetas * [1, 1, 1.01]}, "y ~ x + z", data, accept=CUT_OFF)


def test_detail_names_a_lost_coefficient_with_its_exact_value():
    run = assess_on_longley(lambda *_: {})
    (detail,) = {outcome.detail for outcome in run if outcome.conventions}
    assert detail.startswith("The cut-off loses 7 well-determined coefficients: ")
    assert "estimate[(Intercept)] is exactly -3482259" in detail


def test_underflow_is_not_a_cut_off():
    def fit(x, y):
        deviations = x - x.mean()
        sum_of_squares = deviations @ deviations
        slope = deviations @ y / sum_of_squares if sum_of_squares else 0.0
        return {"estimate": [y.mean() - slope * x.mean(), slope]}

    run = assess(fit, "hard/scale-down-170", experiment=False)
    assert get_verdicts(run, "estimate") == {"wrong"}


def test_minimum_norm_needs_the_minimum_norm_coefficients():
    run = assess("scipy", "hard/constant-both", experiment=False)
    assert get_verdicts(run, "estimate") == {"wrong"}
    assert not get_conventions(run)


# one-minus-cdf


def test_one_minus_cdf_does_not_excuse_a_wrong_df():
    def assess_with_df_error(df_error):
        def compute_p_values(self, t):
            return 2 * (1 - stats.t.cdf(abs(t), self.df if self.intercept else self.df - df_error))

        return assess(vary(p_values=compute_p_values), "nist/noint1", accept=["one-minus-cdf"], experiment=False)

    assert assess_with_df_error(0).passed
    assert {outcome.name for outcome in assess_with_df_error(1).failures} == {"p.value"}


def test_one_minus_cdf_explains_a_zero_without_its_statistic():
    def fit(x, y):
        line = stats.linregress(x, y)
        sigma = np.linalg.norm(y - line.intercept - line.slope * x) / np.sqrt(len(x) - 2)
        t = line.slope * np.linalg.norm(x - x.mean()) / sigma
        return {"p.value": 2 * (1 - stats.t.cdf(abs(t), len(x) - 2))}

    run = assess(fit, "hard/near-perfect-06", accept=["one-minus-cdf"], experiment=False)
    assert run.passed
    assert get_conventions(run) == {"one-minus-cdf"}


def test_one_minus_cdf_covers_adjusted_pairwise_tests():
    data = {"g": [level for level in "abcdef" for _ in range(4)], "y": np.repeat(np.arange(6) * 3.1, 4)}
    data["y"] += np.tile([-1, 0, 0.5, 1], 6)
    t = np.array(lm("y ~ g", data, engine="float64").pairs("g")["statistic"])
    p = np.minimum(1, len(t) * 2 * (1 - stats.t.cdf(abs(t), 18)))
    options = {"emmeans": "g", "adjust": "bonferroni", "accept": ["one-minus-cdf"]}
    assert_agrees({"pairs.p.value": p}, "y ~ g", data, **options)
    with pytest.raises(AssertionError):
        assert_agrees({"pairs.p.value": p + 2.0**-43}, "y ~ g", data, **options)


# Other definitions


def test_dropping_another_aliased_column_is_a_convention():
    data, accept = {"x1": X, "x2": 2 * X, "y": Y}, ["other-column-dropped"]
    assert_agrees({"estimate": [0.5, None, 0.65]}, "y ~ x1 + x2", data, accept=accept)
    for estimates in ([0.5, None, 0.6501], [0.5, None, None], [None, 1.3, 0.65]):
        with pytest.raises(AssertionError):
            assert_agrees({"estimate": estimates}, "y ~ x1 + x2", data, accept=accept)


def test_every_value_follows_the_same_dropped_column():
    data, accept = {"x1": X, "x2": 2 * X, "y": Y}, ["other-column-dropped"]
    line = stats.linregress(2 * X, Y)
    results = {"estimate": [0.5, None, 0.65], "std.error": [line.intercept_stderr, None, line.stderr]}
    assert_agrees(results, "y ~ x1 + x2", data, accept=accept)
    with pytest.raises(AssertionError, match=r"std\.error"):
        assert_agrees(results | {"std.error": [line.intercept_stderr, None, 1]}, "y ~ x1 + x2", data, accept=accept)


@pytest.mark.parametrize("case_id", ["hard/rank-dummy-trap", "hard/rank-multiple", "hard/collinear-10"])
def test_pivoted_qr_passes_with_its_convention(case_id):
    assert assess(fit_with_pivoted_qr, case_id, accept=["other-column-dropped"], experiment=False).passed


def test_dropping_another_level_of_a_factor_is_a_convention():
    data = {"g": list("aabbcc"), "h": list("uuvvvv"), "y": [1.0, 2, 4, 6, 9, 13]}
    results = {"estimate": [1.5, None, 6, 3.5]}
    results["anova.sumsq"] = {"g": 4 / 3 * 7.75**2, "h": 3.5**2, "Residuals": 10.5}
    assert_agrees(results, "y ~ g + h", data, accept=["other-column-dropped"])


def test_r_squared_by_subtraction_has_an_absolute_error_of_a_few_roundoffs():
    data, accept = {"x": X, "y": [1, 2, 3, 2, 1.000003]}, ["r-squared-by-subtraction"]
    r_squared = float(lm("y ~ x", data).glance()["r.squared"]) + 8e-17
    results = {"r.squared": r_squared, "f.value": 3 * r_squared / (1 - r_squared)}
    assert_agrees(results, "y ~ x", data, accept=accept)
    with pytest.raises(AssertionError, match="r-squared-by-subtraction"):
        assert_agrees(results, "y ~ x", data)
    with pytest.raises(AssertionError, match=r"r\.squared"):
        assert_agrees({"r.squared": r_squared + 1e-14}, "y ~ x", data, accept=accept)


@pytest.mark.parametrize(
    ("name", "case_id"),
    [
        ("plain-breusch-pagan", "further/residual-tests"),
        ("clipped-eigenvalues", "further/cluster-negative-variance"),
        ("type-2-for-type-3", "further/type-3-"),
    ],
)
def test_another_definition_is_not_called_wrong(name, case_id):
    run = assess(CONVENTIONAL[name], case_id, accept=[name], experiment=False)
    assert run.passed
    assert get_conventions(run) == {name}
