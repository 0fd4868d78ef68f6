"""Whole arrays of a model's values, as the nearest doubles. An aliased coefficient's entries are NaN.

A per-row array has the rows of the model's sample, in the order of the sample.
"""

from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common.scalars import Scalars, to_float
from linreg_exact.data.columns import Array
from linreg_exact.results.rows import Dfbetas, PerRow

if TYPE_CHECKING:
    from linreg_exact.cases.values import Values


def read_rows(values: Values, statistic: PerRow) -> Array:
    """Return `statistic` on every fitted row."""
    return np.asarray(values.model.per_row(statistic)[0])


def read_new_rows(values: Values, statistic: PerRow) -> Array:
    """Return `statistic` on every complete new row."""
    return np.asarray(values.model.per_row(statistic, new=values.new, level=values.settings.level)[0])


def read_dfbetas(values: Values) -> Array:
    """Return a row for each fitted row, and a column for each column of the design."""
    model, indexes = values.model, _list_reported_columns(values)
    dfbetas = np.full((model.design.sample.length, len(model.design.columns)), np.nan)
    for index, column in zip(indexes, model.per_row(*map(Dfbetas, range(len(indexes)))), strict=True):
        dfbetas[:, index] = np.asarray(column)
    return dfbetas


def read_covariance(values: Values, matrix: Scalars) -> Array:
    """Return `matrix`, which covers the unaliased coefficients, with a row and a column for every coefficient."""
    model = values.model
    covariance = np.full((len(model.design.columns),) * 2, np.nan)
    kept = _list_reported_columns(values)
    for row, index in enumerate(kept):
        covariance[index, kept[row:]] = covariance[kept[row:], index] = list(map(to_float, matrix[row][row:]))
    return covariance


def _list_reported_columns(values: Values) -> list[int]:
    """Return the design column of each reported coefficient. Some conventions report the aliased ones too."""
    names = [column.name for column in values.model.design.columns]
    return list(values.model.kept if len(values.model.terms) < len(names) else range(len(names)))
