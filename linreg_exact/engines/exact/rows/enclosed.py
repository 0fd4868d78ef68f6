"""Rows as enclosures, which suits all the rows at once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.rows.arithmetic import Fitted
from linreg_exact.engines.exact.rows.enclosed_columns import EnclosedColumns
from linreg_exact.engines.exact.rows.enclosure import Enclosure
from linreg_exact.engines.exact.solving.systems import BallSystem
from linreg_exact.engines.exact.sums.polynomials import Constants
from linreg_exact.engines.rows import RowArithmeticOf, batch_rows
from linreg_exact.formula.expressions import ZERO, Expression


class EnclosedFit:
    """Encloses each of a solution's numbers once, for all batches."""

    def __init__(self, fit: Fitted) -> None:
        self.fit = fit
        self._constants: Constants = {}
        self._by_identity: dict[int, tuple[Any, Enclosure]] = {}  # hashing a Real would evaluate it

    def enclose(self, value: Any) -> Enclosure:
        """A `Real`, or an array of them."""
        if id(value) not in self._by_identity:
            self._by_identity[id(value)] = value, Enclosure.of(value)
        return self._by_identity[id(value)][1]

    def part(self, pick: Callable[[BallSystem], Array]) -> Enclosure:
        """One of the system's arrays. A zero there needs no proof, so it is taken as the ball that it is."""
        with working_precision(self.fit.equations.row_bits):
            return self.enclose(self.fit.equations.in_balls(pick))

    def batches(self, block: Block, width: int) -> Iterator[EnclosedRows]:
        """The block's rows in order. `width` is how many values are wanted of each."""
        columns, codes = EnclosedColumns(block, self._constants, self.enclose), self.fit.equations.grouping.codes(block)
        for rows in row_slices(len(block), batch_rows(max(len(self.fit.dense), width // 4))):
            yield EnclosedRows(self, columns.evaluator(rows), codes[rows])


def row_slices(length: int, size: int) -> Iterator[slice]:
    """Runs of up to this many rows."""
    return (slice(first, first + size) for first in range(0, length, size))


class EnclosedRows(RowArithmeticOf[Enclosure]):
    """One batch of rows. The formulas are those of `System`."""

    def __init__(self, shared: EnclosedFit, evaluate: Callable[[Expression], Enclosure], codes: Array) -> None:
        self._shared, self._evaluate, self._codes = shared, evaluate, codes
        self._fit, self._part, self.design = shared.fit, shared.part, shared.fit.design
        self._grouping, self.length = shared.fit.equations.grouping, len(codes)

    def evaluate(self, expression: Expression) -> Enclosure:
        return self._evaluate(expression)

    @cached_property
    def _matrix(self) -> Enclosure:
        return Enclosure.stack(list(map(self.evaluate, self._fit.dense)), self.length)

    @cached_property
    def _q(self) -> Enclosure:
        centred = self._matrix - self._part(lambda it: it.means)[self._codes, :-1] if self._grouping else self._matrix
        return centred @ self._part(lambda it: it.root)

    def linear(self) -> Enclosure:
        linear = self._matrix @ self._part(lambda it: it.slopes) if self._fit.dense else self.evaluate(ZERO)
        return linear + self._part(lambda it: it.levels)[self._codes] if self._grouping else linear

    def leverage(self, weights: Expression | None) -> Enclosure:
        variances = (self._q * self._q).sum(axis=1)
        if self._grouping:
            variances = variances + self._part(lambda it: it.reciprocal_counts)[self._codes]
        return variances * self.evaluate(weights) if weights else variances

    def changes(self, weights: Expression | None) -> Enclosure:
        if not self._grouping:
            return self.times_root(weights, self._q @ self._part(lambda it: it.root).T)
        inverse, run = self._part(lambda it: it.inverse), self._grouping.positions
        of_groups = inverse[run.start + self._codes] * self.flags(self._codes >= 0)[:, None]
        return self.times_root(
            weights, self._matrix @ inverse[self._grouping.others(self._fit.equations.rank)] + of_groups
        )

    def unit_errors(self) -> Enclosure:
        return self._shared.enclose(self._fit.unit_errors())

    def residual_norm(self) -> Enclosure:
        return self._shared.enclose(self._fit.residual_norm)

    def constant(self, value: Scalar) -> Enclosure:
        return self._shared.enclose(value)

    def sqrt(self, values: Enclosure) -> Enclosure:
        return values.sqrt()

    def is_zero(self, values: Enclosure) -> Array:
        return values.is_zero

    def flags(self, truth: Array) -> Enclosure:
        return Enclosure.of(truth)

    def mapped(self, function: Callable[[Array], Array], values: Enclosure) -> Enclosure:
        return Enclosure(values.centre, np.inf)  # nothing is known, so each row is rounded on its own
