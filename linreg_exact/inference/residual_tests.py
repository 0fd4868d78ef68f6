"""Tests of the residuals: for unequal variance, and for serial correlation."""

import math
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from linreg_exact.common.scalars import Scalar, Scalars
from linreg_exact.engines.pooling import EACH_ROW, Clusters, Differences
from linreg_exact.engines.rows import RowArithmetic, RowArray
from linreg_exact.inference.quiet import quietly
from linreg_exact.inference.rows import RowStatistics, formula_of
from linreg_exact.results.preconditions import against_breusch_pagan, against_durbin_watson, require
from linreg_exact.results.tables import Test

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


@quietly
def breusch_pagan(model: Model) -> Test:
    """Koenker's studentized form: n R², from the regression of the squared residuals on the model's columns."""
    require(against_breusch_pagan(model))
    design, engine, count = model.design, model.engine, model.design.sample.length
    if model.solution.residual_norm == 0:
        return Test(engine.number(math.nan), model.model_df, engine.number(math.nan))

    def centred_square(statistics: RowStatistics, rows: RowArithmetic) -> RowArray:
        return statistics.unit_residual * statistics.unit_residual * count - 1

    formula, everything = formula_of(model, design, centred_square), Clusters(np.zeros(count, dtype=int))
    axes = np.where(np.eye(model.rank)[1:] == 1, cast(Any, engine.number(1)), cast(Any, engine.number(0)))
    squared_effects = engine.dots(*model.solution.score_products(design, formula, everything)(cast(Scalars, axes)))
    explained = sum(squared_effects, engine.number(0))
    if model.definitions.studentizes_breusch_pagan:
        statistic = count * explained / model.solution.sum_of_squares(design, formula, EACH_ROW)
    else:
        statistic = explained / 2  # under normal errors, e² / sigma² has variance 2
    return Test(statistic, model.model_df, engine.chi_square_tail(statistic, model.model_df))


@quietly
def durbin_watson(model: Model) -> Scalar:
    """The sum of the squared differences between neighbouring residuals, over SSE."""
    require(against_durbin_watson(model))
    if model.solution.residual_norm == 0:
        return model.engine.number(math.nan)
    if model.design.sample.length == 1:
        return model.engine.number(0)
    design = model.project_rows(model.design)
    formula = formula_of(model, design, lambda statistics, rows: statistics.unit_residual)
    return model.solution.sum_of_squares(design, formula, Differences())
