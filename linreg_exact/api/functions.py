"""Descriptive statistics, distributions and file reading."""

import math
import os
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, cast

import numpy as np

from linreg_exact.api.backends import backend_named
from linreg_exact.api.loading import seal_if_borrowed
from linreg_exact.api.tables import Record, plain
from linreg_exact.common.arguments import as_written, probability
from linreg_exact.common.errors import DataError, LinregError
from linreg_exact.common.scalars import Precise
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.arrays import to_fraction
from linreg_exact.data.read.options import FileOptions
from linreg_exact.data.read.sources import find_file, from_arrays
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.translate import Translator
from linreg_exact.results.defaults import QUARTILES
from linreg_exact.results.description import Description
from linreg_exact.results.fitted import Backend
lazy from linreg_exact.data.read.files import read_file


def read_data(
    path: str | os.PathLike[str],
    columns: Iterable[str] = (),
    *,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Frame:
    """Reads a file once, to pass as `data` to several fits.

    `decimal` is "." or ",", where the file leaves that open. `encoding` is needed for text that is not UTF-8, and
    `sheet` for a workbook in which several sheets could hold the table.
    """
    names = tuple(columns)
    return read_file(find_file(path), Wanted(names, others=not names), FileOptions(decimal, encoding, sheet))


def _description(values: Any, engine: str) -> Description:
    frame = from_arrays({"values": values})
    seal_if_borrowed(frame, values, None)
    return Description(Translator(frame).column("values"), frame, backend_named(engine))


def describe(values: Any, *, engine: str = "exact") -> Record:
    """The count, sum, mean, variance, standard deviation and quartiles, leaving out missing values."""
    column = _description(values, engine)
    moments = {"sum": column.sum, "mean": column.mean, "var": column.var, "sd": column.sd}
    quartiles = dict(zip(("min", "q1", "median", "q3", "max"), column.quantiles(QUARTILES), strict=True))
    return Record({"n": column.count, "missing": column.missing} | moments | quartiles)


def quantile(values: Any, probabilities: Any = QUARTILES, *, na_rm: bool = False, engine: str = "exact") -> Any:
    """By R's default rule, type 7. One probability gives one value, and several give a list.

    As in R, a missing value is an error unless `na_rm` asks for it to be left out.
    """
    if not np.ndim(probabilities):
        return quantile(values, [probabilities], na_rm=na_rm, engine=engine)[0]
    shares = [probability(share, "A probability", ends=True) for share in probabilities]
    column = _description(values, engine)
    if column.missing and not na_rm:
        raise DataError(f"{column.missing:,} of the values are missing. Pass na_rm=True to leave them out.")
    return [plain(value) for value in column.quantiles(shares)]


def _number(value: Any, backend: Backend) -> Any:
    if np.ndim(value):
        raise LinregError("A distribution function takes one value at a time.")
    if isinstance(value, float | Precise):
        return backend.number(cast(float, value))
    return backend.number(to_fraction(value, "The quantile"))


def _t_df(value: Any) -> Fraction | float:
    return math.inf if value == math.inf else _df(value)


def _df(value: Any) -> Fraction:
    if not Fraction(1, 10) <= (df := as_written(value, "The degrees of freedom")) <= 10**12:
        raise LinregError(f"The degrees of freedom must be from 0.1 to 1e12, not {value}.")
    return df


def pt(q: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False, engine: str = "exact") -> Any:
    """Student's t distribution function."""
    backend = backend_named(engine)
    return plain(backend.pt(_number(q, backend), _t_df(df), lower=lower_tail, log=log_p))


def qt(p: Any, df: Any, *, lower_tail: bool = True, log_p: bool = False, engine: str = "exact") -> Any:
    """Student's t quantile. Like a level, `p` means the decimal that was typed. With `log_p`, it is a natural log."""
    backend, df = backend_named(engine), _t_df(df)
    if not log_p:
        return plain(backend.qt(probability(p, "p", ends=True), df, lower=lower_tail))
    log = _number(p if isinstance(p, Precise) or p == -math.inf else as_written(p, "p"), backend)
    if not log <= 0:
        raise LinregError(f"The log of a probability is at most 0, not {p}.")
    return plain(backend.qt_of_log(log, df, lower=lower_tail))


def pf(q: Any, df1: Any, df2: Any, *, lower_tail: bool = True, log_p: bool = False, engine: str = "exact") -> Any:
    """The F distribution function."""
    backend = backend_named(engine)
    return plain(backend.pf(_number(q, backend), _df(df1), _df(df2), lower=lower_tail, log=log_p))
