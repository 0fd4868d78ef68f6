"""Which further questions a model can answer. Each function gives the reason why it cannot, or else nothing."""

from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common.errors import LinregError
from linreg_exact.data.columns import Array
from linreg_exact.formula.doubles import Doubles

if TYPE_CHECKING:
    from linreg_exact.results.fitted import FittedModel

_ESTIMABLE = 1e-8  # emmeans' tolerance


def require(obstacle: str) -> None:
    """Raises an error if there is an obstacle."""
    if obstacle:
        raise LinregError(obstacle)


def _aliased(model: FittedModel, question: str) -> str:
    names = [column.name for index, column in enumerate(model.design.columns) if index not in model.kept]
    return f"{question} cannot be had with aliased coefficients, such as {names[0]}." if names else ""


def against_type_3(model: FittedModel) -> str:
    """With an empty cell, a term's test would depend on which columns happen to be dropped. car refuses too."""
    return _aliased(model, "Type III tests")


def against_vif(model: FittedModel) -> str:
    """As in car."""
    if len(model.design.term_columns) - model.design.intercept < 2:
        return "Variance inflation factors need a model with at least two terms."
    return _aliased(model, "Variance inflation factors")


def against_durbin_watson(model: FittedModel) -> str:
    """As in lmtest."""
    return "The Durbin-Watson statistic is defined only for a fit without weights." if model.design.weights else ""


def against_breusch_pagan(model: FittedModel) -> str:
    """lmtest answers in these cases too, but with a number that is no longer n R²."""
    if model.design.weights or not model.design.intercept or not model.model_df:
        return "The Breusch-Pagan test needs a fit with an intercept and a predictor, and without weights."
    return ""


def are_estimable(model: FittedModel, matrix: Array) -> Array:
    """Which combinations of all the coefficients do not depend on which aliased columns were dropped."""
    design = model.design
    if model.rank == len(design.columns):
        return np.ones(len(matrix), dtype=bool)
    sizes = np.zeros(len(design.columns))  # so that the units of the columns play no part
    for evaluate in map(Doubles, design.sample.batches()):
        sizes = np.maximum(sizes, [np.abs(evaluate.column(column.values)).max() for column in design.columns])
    sizes[sizes == 0] = 1
    rows, null = matrix.astype(np.float64) / sizes, model.null_vectors() * sizes[:, None]
    limits = _ESTIMABLE * np.outer(np.abs(rows).max(axis=1), np.abs(null).max(axis=0))
    return np.asarray((np.abs(rows @ null) <= limits).all(axis=1))


def against_hypothesis(model: FittedModel, matrix: Array) -> str:
    """car refuses any model with an aliased coefficient. Only a hypothesis that such a one touches is in doubt."""
    return "" if are_estimable(model, matrix).all() else _aliased(model, "This test")
