"""DuckDB's regression aggregates."""

from typing import Any

import duckdb
import pyarrow as pa

from linreg_exact.adapters.callables import implementation

_DATABASE = duckdb.connect()
_QUERY = "SELECT regr_intercept(y, x), regr_slope(y, x), regr_r2(y, x), corr(y, x), regr_count(y, x) FROM points"


@implementation(name="duckdb", version=duckdb.__version__, features=["missing"])
def fit(x: Any, y: Any) -> dict[str, Any]:
    """One problem, with the default settings."""
    points = pa.table({"x": pa.array(x, from_pandas=True), "y": pa.array(y, from_pandas=True)})  # NaN to NULL
    row = _DATABASE.register("points", points).execute(_QUERY).fetchall()[0]
    return dict(zip(("intercept", "slope", "r.squared", "cor", "nobs"), row, strict=True))
