"""The float64 engine's arithmetic on rows: compensated while digits may cancel, and plain after that."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import Compensated
from linreg_exact.engines.float64.columns import CompensatedColumns
from linreg_exact.engines.grouping import Grouping
from linreg_exact.engines.rows import RowArithmeticOf
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression

type Rows = Compensated | Array

_FEWEST_GROUPS = 8


@dataclass(frozen=True)
class ScaledSolution:
    """A solution for the kept columns, each over 2**scale."""

    scales: Array
    coefficients: Compensated
    r_inverse: Compensated
    unit_errors: Array
    residual_norm: Compensated
    leverage_noise: float  # how near to 1 a leverage can come by rounding alone


class KeptColumns:
    """A design's kept columns, with a solution's arrays split between the dense ones and those of a grouping."""

    def __init__(self, design: Design, kept: list[int], solution: ScaledSolution) -> None:
        columns = [design.columns[column].values for column in kept]
        self.design, self.solution, self.grouping = design, solution, Grouping.find(columns, _FEWEST_GROUPS)
        self._others = self.grouping.others(len(kept))
        self.dense, self.dense_scales = [columns[place] for place in self._others], solution.scales[self._others]
        self.coefficients = self._split(solution.coefficients)

    @cached_property
    def r_inverse(self) -> tuple[Compensated, Compensated]:
        """Split, as the coefficients are."""
        return self._split(self.solution.r_inverse)

    def _split(self, values: Compensated) -> tuple[Compensated, Compensated]:
        """The groups' part is unscaled, and ends with zeros for a row that is in no group."""
        groups = list(self.grouping.positions)
        of_groups = Compensated(np.zeros((len(groups) + 1, *values.shape[1:])))
        of_groups[:-1] = values[groups].T.shifted(-self.solution.scales[groups]).T
        return values[self._others], of_groups


class CompensatedRows(RowArithmeticOf[Rows]):
    """One batch of rows."""

    def __init__(self, batch: Block, columns: KeptColumns) -> None:
        self._evaluate, self._columns, self._solution = CompensatedColumns(batch), columns, columns.solution
        self._codes, self.length, self.design = columns.grouping.codes(batch), len(batch), columns.design

    def evaluate(self, expression: Expression) -> Rows:
        return self._evaluate(expression)

    @cached_property
    def _matrix(self) -> Compensated:
        return self._evaluate.matrix(self._columns.dense).shifted(-self._columns.dense_scales[:, None]).T

    def _times(self, of_dense: Compensated, of_groups: Compensated) -> Compensated:
        if not self._columns.dense:
            return of_groups[self._codes]
        product = self._matrix @ of_dense
        return product + of_groups[self._codes] if self._columns.grouping else product

    @cached_property
    def q(self) -> Compensated:
        """These rows of X inv(R)."""
        return self._times(*self._columns.r_inverse)

    def linear(self) -> Rows:
        return self._times(*self._columns.coefficients)

    def leverage(self, weights: Expression | None) -> Rows:
        q = Compensated.of(self.times_root(weights, self.q))
        return (q * q).sum(axis=1)

    def changes(self, weights: Expression | None) -> Rows:
        return Compensated.of(self.times_root(weights, self.q)) @ self._solution.r_inverse.T

    def unit_errors(self) -> Rows:
        return self._solution.unit_errors

    def residual_norm(self) -> Rows:
        return self._solution.residual_norm

    def constant(self, value: Scalar) -> Rows:
        return np.asarray(value)

    def sqrt(self, values: Rows) -> Rows:
        return values.sqrt() if isinstance(values, Compensated) else np.sqrt(values)

    def is_zero(self, values: Rows) -> Array:
        return self.narrowed(values) < self._solution.leverage_noise

    def flags(self, truth: Array) -> Rows:
        return truth

    def mapped(self, function: Callable[[Array], Array], values: Rows) -> Rows:
        return function(self.narrowed(values))

    def narrowed(self, values: Any) -> Array:
        return np.asarray(values.high + 0.0 if isinstance(values, Compensated) else values)
