"""The built-in adapters, run for real. Each finding is confirmed by calling the peer with no adapter in between."""

import statistics
import subprocess
from functools import cache

import duckdb
import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from conftest import CASES, assess, case_named
from implementations import as_frame
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from statsmodels.stats.anova import anova_lm

from linreg_exact.adapters.messages import Declaration
from linreg_exact.adapters.registry import PEERS, SETTINGS, setting_for
from linreg_exact.checking.experiments import draft_for
from linreg_exact.checking.requests import build_request
from linreg_exact.checking.traits import TRAITS
from linreg_exact.formula.deparse import deparse

pytestmark = pytest.mark.filterwarnings("ignore")

EVERY_PEER = [pytest.param(name, marks=[pytest.mark.needs("Rscript")] * (name == "r")) for name in PEERS]
# One rung of each ladder, and the other cases in which the scoreboard's findings show most plainly.
TELLING = (
    *(f"hard/{kind}" for kind in ("constant", "perfect", "rank", "leverage", "no-intercept", "cancellation", "def")),
    *("hard/scale-both-090", "hard/scale-both-160", "hard/scale-down-170", "hard/scale-up-160", "hard/polynomial-04"),
    *("hard/near-perfect-04", "hard/near-perfect-06", "hard/weights-zero", "hard/weights-fractional", "nist/pontius"),
    *("everyday/mtcars-empty-cell", "everyday/formaldehyde-saturated", "variety/float32"),
)


@cache
def assessed(name):
    return assess(name, *TELLING)


def arrays(case):
    design = case.in_doubles.exact.model.design
    x = np.column_stack([design.sample.doubles(column.values) for column in design.columns])
    y, w = design.sample.doubles(design.response), design.weights and design.sample.doubles(design.weights)
    return x.astype(case.storage or float), y.astype(case.storage or float), w


def of_statsmodels_fit(fit):
    return {
        "estimate": fit.params, "r.squared": fit.rsquared, "adj.r.squared": fit.rsquared_adj, "logLik": fit.llf,
        "AIC": fit.aic, "nobs": fit.nobs, "df.residual": fit.df_resid, "sigma": fit.scale**0.5, "sse": fit.ssr,
        "t.value": fit.tvalues, "std.error": fit.bse, "vcov": fit.cov_params(), "f.value": fit.fvalue,
        "residual": fit.resid, "p.value": fit.pvalues,
    }  # fmt: skip


def from_statsmodels(case):
    x, y, w = arrays(case)
    if w is not None:
        return of_statsmodels_fit(sm.WLS(y, x, w).fit())
    fit = sm.OLS(y, x).fit()
    rows = fit.get_influence()
    by_row = {"cooks.distance": rows.cooks_distance[0], "hat": rows.hat_matrix_diag}
    return of_statsmodels_fit(fit) | by_row | {"rstandard": rows.resid_studentized_internal}


def from_statsmodels_formula(case):
    request = build_request(case, Declaration("", "formula", (), ("weights", "factors"), dialect="plain"))
    data = as_frame(request.data, request.factors)
    fit = smf.wls(request.formula, data, weights=1.0 if request.weights is None else request.weights).fit()
    fit = smf.ols(request.formula, data).fit() if request.weights is None else fit
    return of_statsmodels_fit(fit) | {"anova.sumsq": anova_lm(fit)["sum_sq"]}


def from_sklearn(case, **settings):
    (x, y, w), intercept = arrays(case), case.exact.model.design.intercept
    fit = LinearRegression(fit_intercept=intercept, **settings).fit(x[:, intercept:], y, w)
    return {"estimate": [fit.intercept_] * intercept + [*fit.coef_], "r.squared": fit.score(x[:, intercept:], y, w)}


def from_numpy(case):
    x, y, _ = arrays(case)
    return {"estimate": np.linalg.lstsq(x, y)[0], "cor": np.corrcoef(x[:, -1], y)[0, 1]}


def from_scipy(case):
    x, y, _ = arrays(case)
    fit, test = stats.linregress(x[:, 1], y), stats.pearsonr(x[:, 1], y)
    limits = dict(zip(("cor.conf.low", "cor.conf.high"), test.confidence_interval(), strict=True))
    values = {"estimate": [fit.intercept, fit.slope], "std.error": [fit.intercept_stderr, fit.stderr]}
    return values | limits | {"cor": fit.rvalue, "cor.p.value": test.pvalue, "p.value": fit.pvalue}


def from_statistics(case):
    x, y, _ = arrays(case)
    line = statistics.linear_regression(x[:, 1].tolist(), y.tolist())
    return {"estimate": line[::-1], "cor": lambda: statistics.correlation(x[:, 1].tolist(), y.tolist())}


def from_duckdb(case):
    x, y, _ = arrays(case)
    rows = ", ".join(f"('{a}'::DOUBLE, '{b}'::DOUBLE)" for a, b in zip(x[:, 1], y, strict=True))
    query = f"SELECT regr_intercept(y, x), regr_slope(y, x), regr_r2(y, x) FROM (VALUES {rows}) AS points(x, y)"
    *estimates, r_squared = duckdb.connect().execute(query).fetchall()[0]
    return {"estimate": estimates, "r.squared": r_squared}


def from_r(case):
    columns = ", ".join(
        f"{name} = c({', '.join(map(float.hex, case.frame.values(name)))})" for name in case.frame.heads
    )
    calls = {"estimate": "coef(fit)", "sigma": "summary(fit)$sigma", "r.squared": "summary(fit)$r.squared"}
    calls |= {"std.error": "sqrt(diag(vcov(fit)))", "loo.sigma": "lm.influence(fit)$sigma", "logLik": "logLik(fit)"}
    calls |= {"df.residual": "df.residual(fit)", "covratio": "tryCatch(covratio(fit), error = function(e) NA)"}
    calls |= {"cor.t.value": "cor.test(d$x, d$y)$statistic", "cor.p.value": "cor.test(d$x, d$y)$p.value"}
    script = f"d <- data.frame({columns}); fit <- lm({deparse(case.specification.formula.whole)}, d, weights = d$w);"
    script += "".join(f'cat(sprintf("%.17g", as.numeric({call})), "\\n");' for call in calls.values())
    lines = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True).stdout.splitlines()
    return {name: line.replace("NA", "nan").split() or ["nan"] for name, line in zip(calls, lines, strict=False)}


def directly(name, case, quantity):
    values = globals()[f"from_{name.replace('-', '_')}"](case)[quantity]
    return np.ravel(np.array(values() if callable(values) else values, dtype=float))


def is_among(value, values, rtol=1e-9, atol=0):
    return np.isclose(values, np.nan if value is None else float(value), rtol=rtol, atol=atol, equal_nan=True).any()


@pytest.mark.parametrize("name", EVERY_PEER)
def test_each_finding_is_the_peers_own(name):
    assert assessed(name).findings
    for example in (finding.example for finding in assessed(name).findings):
        if example.verdict == "error":
            with pytest.raises(Exception, match=example.detail.rpartition(": ")[2][:4]):
                directly(name, example.case, example.name)
        else:
            assert is_among(example.got, directly(name, example.case, example.name)), (example.case.id, example.id)


@pytest.mark.parametrize("name", EVERY_PEER)
def test_taking_each_stated_cause_away_cures_a_direct_call(name):
    named = [
        (finding, trait) for finding in assessed(name).findings for trait in TRAITS if trait.phrase in finding.cause
    ]
    assert named
    for finding, trait in ((finding, trait) for finding, trait in named if finding.smallest):
        cured, quantity = trait.remove(draft_for(finding.smallest)).case, finding.smallest.name
        values = directly(name, cured, quantity)
        truths = [cured.exact[id_] for id_ in cured.quantities if id_.name == quantity]
        rtol = 10 ** -min(6, (finding.smallest.digits or 0) + 2)
        assert all(is_among(truth, values, rtol, 1e-12) for truth in truths), finding.cause


def digits_of(values, case):
    return -np.log10(np.abs(np.array(values) / list(map(float, case.in_doubles.exact.model.estimates)) - 1).max())


def fit_statsmodels(name, case, model_options=None, **fit_options):
    """Fit the case's design by the interface that the peer `name` uses."""
    x, y, _ = arrays(case)
    if name == "statsmodels":
        return sm.OLS(y, x, **model_options or {}).fit(**fit_options)
    return smf.ols("y ~ 0 + x", {"x": x, "y": y}, **model_options or {}).fit(**fit_options)


def confirm_dk_params(name):
    case = case_named("hard/plain")
    fit, expected = fit_statsmodels(name, case), pytest.approx(float(case.exact["AIC"]))
    assert fit.aic != expected
    assert fit.info_criteria("aic", dk_params=1) == expected


def confirm_hasconst(name):
    case = case_named("hard/no-intercept-factor")
    expected = pytest.approx(float(case.exact["r.squared"]))
    assert fit_statsmodels(name, case).rsquared != expected
    assert fit_statsmodels(name, case, {"hasconst": False}).rsquared == expected


def confirm_qr_method(name):
    case = case_named("hard/cancellation-timestamps")
    assert digits_of(fit_statsmodels(name, case).params, case) < 1
    assert digits_of(fit_statsmodels(name, case, method="qr").params, case) > 7


def confirm_df_correction(name):
    case = case_named("further/cluster-hc1")
    fit, (groups,) = fit_statsmodels(name, case), case.exact.posed.sandwich.clusters
    expected = pytest.approx(list(map(float, case.exact.robust.p)), rel=1e-7, abs=0)
    assert list(fit.get_robustcov_results("cluster", groups=groups).pvalues) != expected
    assert list(fit.get_robustcov_results("cluster", groups=groups, df_correction=False).pvalues) == expected


def confirm_tol(_name):
    case = case_named("nist/pontius")
    assert digits_of(from_sklearn(case)["estimate"], case) < 1
    assert digits_of(from_sklearn(case, tol=0)["estimate"], case) > 7


def confirm_force_finite(_name):
    assert r2_score([1, 1, 1], [1, 1, 1]) == 1
    assert np.isnan(r2_score([1, 1, 1], [1, 1, 1], force_finite=False))
    assert r2_score([1, 1, 1], [1, 1, 2], force_finite=False) == -np.inf


def confirm_rcond(_name):
    case = case_named("hard/cancellation-timestamps")
    x, y, _ = arrays(case)
    assert digits_of(np.linalg.lstsq(x, y)[0], case) < 1 < 5 < digits_of(np.linalg.lstsq(x, y, rcond=1e-30)[0], case)


CONFIRMATIONS = {
    "info_criteria('aic', dk_params=1) counts it.": confirm_dk_params,
    "hasconst=False stops it from finding an implicit constant.": confirm_hasconst,
    "fit(method='qr') has no cut-off.": confirm_qr_method,
    "df_correction=False gives n - p degrees of freedom.": confirm_df_correction,
    "tol=0 lowers the cut-off.": confirm_tol,
    "r2_score(force_finite=False) gives NaN or -Inf instead.": confirm_force_finite,
    "A smaller rcond lowers the cut-off.": confirm_rcond,
}


@pytest.mark.parametrize(("name", "convention"), [(name, each) for name in SETTINGS for each in SETTINGS[name]])
def test_each_setting_sentence_is_confirmed_by_a_direct_call(name, convention):
    CONFIRMATIONS[setting_for(name, convention)](name)


def test_a_convention_with_no_confirmed_setting_has_no_sentence():
    assert setting_for("statsmodels", "minimum-norm") == ""


@pytest.mark.parametrize("name", EVERY_PEER)
def test_every_peer_gets_the_documents_right(name):
    run = assess(name, *(case for case in CASES if case.startswith("documents/") and "flights" not in case))
    assert run.cases_graded == len(run.cases)
    assert {outcome.conventions for outcome in run.failures} <= {("aic-without-sigma",)}


def test_the_plain_dialect_shows_that_anova_lm_ignores_weights():
    causes = [finding.cause for finding in assessed("statsmodels-formula").findings]
    assert causes[0] == "anova.sumsq is wrong with weights"
    assert not assessed("statsmodels-formula").counts["error"]


@pytest.mark.needs("Rscript")
def test_r_reaches_the_robust_level(cli):
    result = cli("check", "r", "--require", "robust")
    assert (result.returncode, "It reaches the robust level" in result.stdout) == (0, True)


def test_the_digits_on_nist_are_shown(cli):
    result = cli("check", "statsmodels", "--case", "filip", "--case", "norris", "--case", "wampler*")
    table = dict(line.split()[:2] for line in result.stdout.splitlines() if line.startswith("nist/"))
    assert result.returncode == 1
    assert float(table["nist/norris"]) > 11
    assert "rank-cut-off" in result.stdout


def test_statsmodels_is_graded_on_its_default_clustered_covariance():
    run = assess("statsmodels", "further/cluster-hc", "further/cluster-two")
    robust = [outcome for outcome in run if outcome.name.startswith("robust.")]
    assert {outcome.conventions for outcome in robust if outcome.fails} == {("cluster-df",)}
    assert {outcome.verdict for outcome in robust if outcome.case.id.endswith("hc0")} == {"unsupported"}
