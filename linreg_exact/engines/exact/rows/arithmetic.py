"""Rows as arrays of `Real`, which suits a few rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.number.real import Real
from linreg_exact.engines.exact.solving.equations import Equations
from linreg_exact.engines.exact.sums.pointwise import Reals
from linreg_exact.engines.rows import RowArithmeticOf
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression


@dataclass(frozen=True, eq=False)
class Fitted:
    """A solution, beside a design whose rows it is to be applied to."""

    design: Design
    dense: list[Expression]  # the design's kept columns, without those of the equations' grouping
    equations: Equations
    coefficients: Array
    unit_errors: Callable[[], Array]
    residual_norm: Real


class RealRows(RowArithmeticOf[Array]):
    """A block of rows."""

    def __init__(self, block: Block, fit: Fitted) -> None:
        self._reals, self._fit, self.design = Reals(block), fit, fit.design

    def evaluate(self, expression: Expression) -> Array:
        return self._reals.column(expression)

    @cached_property
    def matrix(self) -> Array:
        """The dense columns."""
        return np.array(list(map(self.evaluate, self._fit.dense)), dtype=object).reshape(-1, len(self._reals.block)).T

    @cached_property
    def _codes(self) -> Array:
        return self._fit.equations.grouping.codes(self._reals.block)

    def linear(self) -> Array:
        return self._fit.equations.linear(self.matrix, self._codes)

    def leverage(self, weights: Expression | None) -> Array:
        variances = self._fit.equations.unit_variances(self.matrix, self._codes)
        return variances * self.evaluate(weights) if weights else variances

    def changes(self, weights: Expression | None) -> Array:
        return self.times_root(weights, self._fit.equations.changes(self.matrix, self._codes))

    def unit_errors(self) -> Array:
        return self._fit.unit_errors()

    def residual_norm(self) -> Array:
        return self.constant(self._fit.residual_norm)

    def constant(self, value: Scalar) -> Array:
        return np.asarray(value, dtype=object)

    def sqrt(self, values: Array) -> Array:
        return np.sqrt(values)

    def is_zero(self, values: Array) -> Array:
        return np.asarray(values == 0, dtype=bool)

    def flags(self, truth: Array) -> Array:
        return truth

    def mapped(self, function: Callable[[Array], Array], values: Array) -> Array:
        return function(values)
