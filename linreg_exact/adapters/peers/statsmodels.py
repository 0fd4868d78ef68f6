"""statsmodels' `OLS` and `WLS` on a design matrix. Its formulas are not R's, so they are left out."""

from typing import Any

import numpy as np
import statsmodels
import statsmodels.api as sm
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson

from linreg_exact.adapters.callables import implementation
from linreg_exact.adapters.messages import UNSUPPORTED


@implementation(name="statsmodels", version=statsmodels.__version__)
def fit(
    design: Any,
    y: Any,
    weights: Any,
    level: float,
    new: Any,
    vcov: Any,
    cluster: Any,
    lag: Any,
    restrictions: Any,
    rhs: Any,
    tables: Any,
) -> dict[str, Any]:
    """One problem, with the default settings."""
    result = (sm.OLS(y, design) if weights is None else sm.WLS(y, design, weights)).fit()
    low, high = result.conf_int(1 - level).T
    results = {
        "estimate": result.params, "std.error": result.bse, "t.value": result.tvalues, "p.value": result.pvalues,
        "conf.low": low, "conf.high": high, "vcov": result.cov_params(),
        "nobs": result.nobs, "df.residual": result.df_resid, "sigma": result.scale**0.5, "sse": result.ssr,
        "r.squared": result.rsquared, "adj.r.squared": result.rsquared_adj,
        "f.value": result.fvalue, "f.p.value": result.f_pvalue,
        "logLik": result.llf, "AIC": result.aic, "BIC": result.bic,
        "fitted": result.fittedvalues, "residual": result.resid,
    }  # fmt: skip
    if weights is None:  # only OLS has influence measures
        influence = result.get_influence()
        results |= {"hat": influence.hat_matrix_diag, "cooks.distance": influence.cooks_distance[0]}
        results["rstandard"] = influence.resid_studentized_internal
    else:
        results |= dict.fromkeys(("hat", "cooks.distance", "rstandard"), "unsupported")
    if new is not None:
        prediction = result.get_prediction(new, **({} if weights is None else {"weights": 1.0}))
        results |= {"predict.fit": prediction.predicted_mean, "predict.se": prediction.se_mean}
        for kind, is_new_row in (("conf", False), ("pred", True)):
            limits = prediction.conf_int(obs=is_new_row, alpha=1 - level)
            results[f"predict.{kind}.low"], results[f"predict.{kind}.high"] = limits.T
    tests = _with_covariance(result, vcov, cluster, lag) if vcov else result
    if vcov:
        results |= _robust(tests, level)
    if restrictions is not None:
        test = tests and tests.f_test((restrictions, rhs))
        results["hypothesis.f.value"] = test.fvalue if test else UNSUPPORTED
        results["hypothesis.p.value"] = test.pvalue if test else UNSUPPORTED
    if "dwtest" in (tables or ()):
        results["dwtest.statistic"] = durbin_watson(result.resid)
    if "bptest" in (tables or ()):
        results["bptest.statistic"], results["bptest.p.value"], *_ = het_breuschpagan(result.resid, design)
    return results


def _with_covariance(result: Any, vcov: str, cluster: Any, lag: int | None) -> Any:
    """None for HC4 and for clustered HC0, which it lacks: `use_correction` sets both small-sample factors at once."""
    if cluster:
        groups = np.squeeze(np.transpose(cluster))
        return result.get_robustcov_results("cluster", groups=groups) if vcov == "HC1" else None
    if lag is not None:
        return result.get_robustcov_results("HAC", maxlags=lag)
    return None if vcov == "HC4" else result.get_robustcov_results(vcov)


def _robust(tests: Any, level: float) -> dict[str, Any]:
    names = [f"robust.{name}" for name in ("std.error", "t.value", "p.value", "conf.low", "conf.high", "vcov")]
    if tests is None:
        return dict.fromkeys(names, UNSUPPORTED)
    values = tests.bse, tests.tvalues, tests.pvalues, *tests.conf_int(1 - level).T, tests.cov_params()
    return dict(zip(names, values, strict=True))
