"""SciPy's `linregress`, with `pearsonr` for the correlation test."""

from typing import Any

import scipy
from scipy import stats

from linreg_exact.adapters.callables import implementation


@implementation(name="scipy", version=scipy.__version__)
def fit(x: Any, y: Any, level: float, alternative: str) -> dict[str, Any]:
    """One problem, with the default settings."""
    line = stats.linregress(x, y)
    test = stats.pearsonr(x, y, alternative=alternative.replace(".", "-"))
    low, high = test.confidence_interval(level)
    return {
        "estimate": [line.intercept, line.slope],
        "std.error": [line.intercept_stderr, line.stderr],
        "p.value": line.pvalue,
        "cor": line.rvalue,
        "cor.p.value": test.pvalue,
        "cor.conf.low": low,
        "cor.conf.high": high,
    }
