"""Coefficients that are a linear map B of a solution's own: the minimum-norm and truncated-SVD solutions."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from linreg_exact.common.scalars import Scalars
from linreg_exact.data.columns import Array
from linreg_exact.engines.contract import Engine, Solution
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Constant, total_of

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


@dataclass(frozen=True)
class ProjectedCoefficients:
    """The members of `Solution` that describe coefficients, for B times the solution's coefficients."""

    coefficients: Scalars
    r_inverse: Scalars
    unit_errors: Scalars  # 1 for a coefficient that is identically zero, so that each is a valid divisor
    unit_t: Scalars

    @classmethod
    def from_solution(cls, solution: Solution, projection: Array, engine: Engine) -> Self:
        """`projection` is B, with a row for each design column and a column for each of the solution's."""
        matrix = cast(Scalars, projection)
        coefficients, r_inverse = matrix @ solution.coefficients, matrix @ solution.r_inverse
        errors = engine.array(engine.norm(r_inverse[row]) or engine.number(1) for row in range(len(matrix)))
        return cls(coefficients, r_inverse, errors, coefficients / errors)


def project_design(design: Design, projection: Array, indices: list[int]) -> Design:
    """Return the design with the columns of X B at `indices`."""
    columns = list(design.columns)
    for index, weights in zip(indices, projection.T, strict=True):
        pairs = zip(weights, design.columns, strict=True)
        parts = [each.values if weight == 1 else Constant(weight) * each.values for weight, each in pairs if weight]
        columns[index] = replace(columns[index], values=total_of(parts))
    return replace(design, columns=columns)


def compute_minimum_norm_projection(model: Model, includes_intercept: bool) -> Array:
    """Return the B that removes the null-space component from R's coefficients."""
    column_count = len(model.design.columns)
    projection = np.vectorize(model.engine.number, otypes=[object])(np.eye(column_count))
    counted = slice(0 if includes_intercept else model.design.intercept, None)
    for column in np.setdiff1d(range(column_count), model.kept).tolist():
        direction = projection @ _compute_null_vector(model, column)
        component = direction[counted] @ projection[counted] / (direction[counted] @ direction[counted])
        projection = projection - np.outer(direction, component)
    return np.asarray(projection[:, model.kept])


def _compute_null_vector(model: Model, column: int) -> Array:
    """Return the combination that is an aliased column minus its regression on the kept columns before it."""
    design, engine = model.design, model.engine
    earlier, vector = [each for each in model.kept if each < column], np.full(len(design.columns), engine.number(0))
    regression = replace(design.with_columns(earlier), response=design.columns[column].values, offset=None)
    vector[earlier] = -np.asarray(engine.solve(regression, Fraction(0)).coefficients)
    vector[column] = engine.number(1)
    return vector
