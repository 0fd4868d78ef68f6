"""A conformance suite for R's linear regression output, with an exact reference implementation."""

# Each name is imported on first use, since numpy and the engines are slow to load.
lazy from linreg_exact.adapters.callables import implementation
lazy from linreg_exact.api.correlation import CorrelationTest, cor, cor_test
lazy from linreg_exact.api.fit import Fit
lazy from linreg_exact.api.fitting import lm
lazy from linreg_exact.api.functions import describe, pf, pt, qt, quantile, read_data
lazy from linreg_exact.api.tables import Record, Table
lazy from linreg_exact.common.errors import AdapterError, DataError, FixtureError, FormulaError, LinregError, Notice
lazy from linreg_exact.engines.exact.number.real import Real
lazy from linreg_exact.reports.report import Report
lazy from linreg_exact.verifying.assertion import assert_agrees
lazy from linreg_exact.verifying.check import check

__version__ = "0.4.0"

__all__ = [
    "AdapterError", "CorrelationTest", "DataError", "Fit", "FixtureError", "FormulaError", "LinregError", "Notice",
    "Real", "Record", "Report", "Table", "assert_agrees", "check", "cor", "cor_test", "describe", "implementation",
    "lm", "pf", "pt", "qt", "quantile", "read_data",
]  # fmt: skip
