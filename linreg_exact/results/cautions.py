"""The cautions that emmeans, car and sandwich give beside a result. Each function returns those that apply."""

import numpy as np

from linreg_exact.formula.syntax import names_in
from linreg_exact.results.fitted import FittedModel
from linreg_exact.results.marginal import Grid
from linreg_exact.results.rows import PerRow
from linreg_exact.results.sandwich import NEWEY_WEST, Robust

_MAX_LEVERAGE = 1 - 2.0**-26  # sandwich's threshold


def get_marginal_mean_cautions(model: FittedModel, grid: Grid) -> list[str]:
    """Caution if some term has all the factors of `grid` and another column too."""
    terms, columns = model.design.terms, model.design.sample.frame.heads
    assert terms
    for term in terms.terms:
        names = {each.name for index in term for each in names_in(terms.variables[index])}
        if set(grid.factors) < names.intersection(columns):
            return ["Results may be misleading due to involvement in interactions."]
    return []


def get_vif_cautions(model: FittedModel) -> list[str]:
    """Caution if `model` has an interaction or has no intercept."""
    cautions = ["No intercept: vifs may not be sensible."] * (not model.design.intercept)
    if any(len(column.parts) > 1 for column in model.design.columns):
        cautions.append("There are higher-order terms (interactions) in this model, which inflate each other's vifs.")
    return cautions


def get_type_2_cautions(model: FittedModel) -> list[str]:
    """Caution if `model` has an aliased column."""
    is_aliased = model.rank < len(model.design.columns)
    return ["The model has aliased coefficients, so sums of squares are computed by model comparison."] * is_aliased


def get_covariance_cautions(model: FittedModel, robust: Robust) -> list[str]:
    """Caution if the covariance is one of HC0 to HC4 and a row has a leverage near 1. This reads every row."""
    if robust.cluster or robust.kind == NEWEY_WEST:
        return []
    leverages = np.asarray(model.per_row(PerRow.HAT)[0])
    rows = (model.design.sample.positions()[leverages > _MAX_LEVERAGE] + 1).tolist()
    listed = ", ".join(map(str, rows[:10])) + ", ..." * (len(rows) > 10)
    problem = "(close to) singular" if robust.kind in ("HC0", "HC1") else "undefined or unstable"
    return [f"The {robust.kind} covariance is {problem}, since the hat value is (close to) 1 in row {listed}."] * bool(
        rows
    )
