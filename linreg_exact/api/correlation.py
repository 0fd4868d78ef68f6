"""`cor` and `cor_test`."""

import warnings
from fractions import Fraction
from functools import partial
from typing import Any

from linreg_exact.api.backends import backend_named
from linreg_exact.api.loading import seal_if_borrowed
from linreg_exact.api.tables import Record, plain
from linreg_exact.common.arguments import one_of, probability
from linreg_exact.common.errors import DataError, Notice
from linreg_exact.data.read.sources import from_arrays, load
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.design import line_design
from linreg_exact.formula.translate import Translator
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL
from linreg_exact.results.fitted import CorrelationResult, FittedModel
from linreg_exact.rprint.blocks import correlation_text


def _line(x: Any, y: Any, data: Any, engine: str) -> FittedModel:
    frame = from_arrays({"x": x, "y": y}) if data is None else load(data, Wanted().including([x, y]))
    first, second = map(Translator(frame).column, ("x", "y") if data is None else (x, y))
    model = backend_named(engine).fit(line_design(first, second, frame), Fraction(0))
    seal_if_borrowed(frame, data, None)
    if (r := model.correlation(LEVEL, ALTERNATIVES[0]).r) != r:
        warnings.warn(Notice("The standard deviation is zero, so the correlation is undefined."), stacklevel=3)
    return model


def cor(x: Any, y: Any, *, data: Any = None, engine: str = "exact") -> Any:
    """Pearson's correlation of the complete pairs. With `data`, `x` and `y` are column names."""
    return plain(_line(x, y, data, engine).correlation(LEVEL, ALTERNATIVES[0]).r)


def cor_test(
    x: Any,
    y: Any,
    alternative: str = "two.sided",
    level: Any = 0.95,
    engine: str = "exact",
    *,
    data: Any = None,
    data_name: str | None = None,
) -> CorrelationTest:
    """R's `cor.test` for Pearson's correlation. With `data`, `x` and `y` are column names."""
    alternative, share = one_of(alternative, ALTERNATIVES, "alternative"), probability(level)
    test = _line(x, y, data, engine).correlation(share, alternative)
    if test.df < 1:
        raise DataError(f"A correlation test needs three complete pairs, and there are {test.df + 2}.")
    return CorrelationTest(test, data_name or ("x and y" if data is None else f"{x} and {y}"))


class CorrelationTest(Record):
    """Prints as R's text, and holds broom's columns."""

    def __init__(self, test: CorrelationResult, data_name: str) -> None:
        low, high = test.interval or (None, None)
        values: dict[str, Any] = {"estimate": test.r, "statistic": test.t, "p.value": test.p, "parameter": test.df}
        values |= {"conf.low": low, "conf.high": high}
        super().__init__(values | {"alternative": test.alternative}, partial(correlation_text, test, data_name))
        self._test = test

    @property
    def log_p(self) -> Any:
        """The natural log of the p-value."""
        return plain(self._test.log_p)

    def tidy(self) -> Record:
        """The same values, as a record that prints as a table."""
        return Record(self)
