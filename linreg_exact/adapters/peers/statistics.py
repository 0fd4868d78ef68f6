"""The standard library's `statistics`."""

import contextlib
import platform
import statistics
from typing import Any

from linreg_exact.adapters.callables import implementation


@implementation(name="statistics", version=platform.python_version())
def fit(x: Any, y: Any, intercept: bool) -> dict[str, Any]:
    """One problem, with the default settings."""
    x, y = x.tolist(), y.tolist()
    line = statistics.linear_regression(x, y, proportional=not intercept)
    results = {"estimate": [line.intercept, line.slope] if intercept else [line.slope], "cor": None}
    with contextlib.suppress(statistics.StatisticsError):  # a constant y still has a slope
        results["cor"] = statistics.correlation(x, y)  # type: ignore[assignment]
    return results
