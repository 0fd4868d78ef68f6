"""Sums over the rows of statistics that depend on the fit, such as the middle of a sandwich."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial, reduce
from typing import Any, cast

import numpy as np
from flint import arb, ctx

from linreg_exact.common.progress import tracked
from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.number import matrices
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import FIRST_BITS, Real
from linreg_exact.engines.exact.number.surd import Exact
from linreg_exact.engines.exact.rows.arithmetic import Fitted, RealRows
from linreg_exact.engines.exact.rows.fixed import Fixed, Unsure
from linreg_exact.engines.exact.solving.systems import BallSystem
from linreg_exact.engines.exact.sums.atoms import SlicedBatch, SlicedBlock
from linreg_exact.engines.exact.sums.pointwise import Balls
from linreg_exact.engines.exact.sums.polynomials import Constants, Stepwise, computed_factors
from linreg_exact.engines.pooling import EACH_ROW, Piece, Pooling
from linreg_exact.engines.rows import RowArithmetic, RowArithmeticOf, RowFormula
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, Expression, Variable, is_binary

_MOST_FIXED_BITS = 2**13  # beyond this, too many products of limbs add up for a double to hold
_NEEDED = 0.85  # of the bits that a `Real` asks for: a double takes 77 of 128, and 50 digits take 190 of 256
_BATCH_CELLS, _FEWEST_BATCH_ROWS = 2**17, 2048
_FEW_ROWS = 100  # up to this many, a ball for each value costs less than numpy's overheads
_LONG_RUN = 128  # from this many rows, BLAS is the quicker way to add up a cluster
_ONE_RUN = np.zeros(1, dtype=int)


class _Undefined(Exception):
    """Some row's value is NaN or infinite."""


class _FixedSolution:
    """A solution at the working precision, for columns that are each over a power of two near its norm."""

    def __init__(self, fit: Fitted, scales: Sequence[int]) -> None:
        self.fit, self.scales = fit, np.array(scales, dtype=int)
        self.constants: Constants = {}
        self._known: dict[int, tuple[Any, Fixed]] = {}  # by identity, since hashing a Real would evaluate it

    def fixed(self, value: Any, by_column: bool = False) -> Fixed:
        """A `Real`, or an array of balls. With `by_column`, each row goes with a column, and is rescaled to match."""
        if id(value) not in self._known:
            if isinstance(value, Real) and value.special is not None:
                raise _Undefined
            balls = np.asarray(value.ball(ctx.prec) if isinstance(value, Real) else value, dtype=object)
            if by_column:
                balls = (balls.T * np.array([arb((1, scale)) for scale in self.scales.tolist()])).T
            self._known[id(value)] = value, Fixed.of_balls(balls)
        return self._known[id(value)][1]

    def part(self, pick: Callable[[BallSystem], Array]) -> Fixed:
        """One of the system's arrays."""
        with working_precision(1 << ctx.prec.bit_length()):
            balls = self.fit.equations.in_balls(pick)
        return self.fixed(balls, by_column=True)


def _is_a_double(expression: Expression, block: Block) -> bool:
    column = block.columns[expression.name] if isinstance(expression, Variable) else None
    return is_binary(expression) or (isinstance(column, Numbers) and not column.exact)


def _atom(doubles: Doubles, batch: SlicedBatch, atom: Expression) -> Fixed:
    if _is_a_double(atom, doubles.block):
        return Fixed.of(doubles.column(atom))
    monomial = frozenset([(atom, 1)])
    parts = batch.monomial(monomial) or {0: np.zeros(batch.length)}
    total = reduce(operator.add, (Fixed(part[None], position, 2.0**22) for position, part in parts.items()))
    total = total.widened(total.size * computed_factors(monomial) * arb((1, 1 - ctx.prec)))
    unit = batch.sliced.unit(monomial)
    return total if unit == 1 else total * Fixed.of_balls(np.array(arb(unit), dtype=object))


class FixedRows(RowArithmeticOf[Fixed]):
    """One batch of rows, in fixed point."""

    def __init__(self, block: Block, shared: _FixedSolution) -> None:
        self._block, self.design, self._shared = block, shared.fit.design, shared
        self._doubles, sliced = Doubles(block), SlicedBatch(SlicedBlock(block, ctx.prec), slice(None))
        atom = partial(_atom, self._doubles, sliced)  # a method would make a cycle, which keeps large arrays alive
        self._balls, self._steps = Balls(block), Stepwise(atom, shared.fixed, shared.constants)

    def evaluate(self, expression: Expression) -> Fixed:
        if _is_a_double(expression, self._block):
            return Fixed.of(self._doubles.column(expression))
        if len(self._block) <= _FEW_ROWS:
            return Fixed.of_balls(self._balls.column(expression))
        values: Fixed = self._steps(expression)
        return values if expression.names else values * self.evaluate(ONE)

    @cached_property
    def matrix(self) -> Fixed:
        """The kept columns, each over its power of two."""
        columns, scales = self._shared.fit.dense, self._shared.scales
        if all(_is_a_double(column, self._block) for column in columns):
            return Fixed.of(list(map(self._doubles.column, columns)), -scales[:, None])
        pairs = zip(columns, scales.tolist(), strict=True)
        return Fixed.stack([self.evaluate(column).shifted(-scale) for column, scale in pairs])

    def linear(self) -> Fixed:
        if not self._shared.fit.dense:
            return Fixed.of(np.zeros(len(self._block)))
        return self.matrix @ self._shared.part(lambda system: system.slopes)

    def leverage(self, weights: Expression | None) -> Fixed:
        variances = (self.matrix @ self._shared.part(lambda system: system.root)).squared_lengths()
        return variances * self.evaluate(weights) if weights else variances

    def residual_norm(self) -> Fixed:
        return self._shared.fixed(self._shared.fit.residual_norm)

    def constant(self, value: Scalar) -> Fixed:
        return self._shared.fixed(value)

    def sqrt(self, values: Fixed) -> Fixed:
        return values * values.inverse_root(2)

    def is_zero(self, values: Fixed) -> Array:
        return np.zeros(values.rough()[0].shape, dtype=bool)  # it raises an error unless none is

    def flags(self, truth: Array) -> Fixed:
        return Fixed.of(truth)

    def mapped(self, function: Callable[[Array], Array], values: Fixed) -> Fixed:
        return Fixed.of_balls(function(values.balls()))


class PooledProducts:
    """The sum of u u' over the pools. A row's u is a formula's value or, with `of_design`, that times the row."""

    def __init__(self, fit: Fitted, formula: RowFormula, pooling: Pooling, of_design: bool) -> None:
        self._fit, self._design, self._formula, self._pooling = fit, fit.design, formula, pooling
        self._of_design, self._width = of_design, len(fit.dense) if of_design else 1
        self._size = max(_FEWEST_BATCH_ROWS, _BATCH_CELLS // (len(fit.dense) + 4))
        self._pools_as_reals = cache(self._find_pools_as_reals)

    def matrix(self, scales: Sequence[int], lost_bits: int) -> Array:
        """`scales` are the powers of two near the columns' norms. `lost_bits` is about how many will cancel."""
        lost_bits += self._design.sample.length.bit_length()  # which a p-value may need
        shape, units = (self._width,) * 2, [arb((1, scale)) for scale in (scales if self._of_design else [0])]

        @cache
        def balls(bits: int) -> Array:
            with working_precision(int(bits * _NEEDED) + lost_bits):
                try:
                    return np.asarray(
                        self._in_fixed_point(scales).balls()[0] * np.outer(np.array(units), np.array(units))
                    )
                except Unsure:
                    products = matrices.matmul(pools := self._pools_as_reals(), pools.T)
                    return np.array([value.ball(bits) for value in products.flat]).reshape(shape)

        try:
            balls(FIRST_BITS)
        except _Undefined:
            return np.full(shape, Real.of(math.nan))
        return matrices.entries(shape, balls, self._exact, self._fit.equations.input_bits)

    def _in_fixed_point(self, scales: Sequence[int]) -> Fixed:
        if ctx.prec > _MOST_FIXED_BITS:
            raise Unsure(np.arange(0))
        shared, sample = _FixedSolution(self._fit, scales), self._design.sample
        steps = tracked(self._pooling.steps(sample, self._size), "summing rows", sample.length // self._size)
        return reduce(operator.add, self._products(steps, shared))

    def _products(self, steps: Iterable[Iterable[Piece]], shared: _FixedSolution) -> Iterator[Fixed]:
        """A product costs nearly as much for a few pools as for many, so pools wait until there are enough."""
        waiting: list[Fixed] = []
        for pieces in map(list, steps):
            if self._pooling is EACH_ROW:  # the design's own limbs are few, so one side of the product stays short
                columns, values = self._factors(pieces[0].block, shared)
                yield columns.run_products(columns * (values * values), _ONE_RUN)
                continue
            waiting.append(reduce(operator.add, (self._pools(piece, shared) for piece in pieces)))
            if 2 * sum(pools.limbs.shape[-1] for pools in waiting) >= self._size:
                yield _own_products(waiting)
                waiting = []
        if waiting:
            yield _own_products(waiting)

    def _pools(self, piece: Piece, shared: _FixedSolution) -> Fixed:
        columns, values = self._factors(piece.block, shared)
        if piece.starts is not None and len(piece.block) >= _LONG_RUN * len(piece.starts):
            return columns.run_products(values, piece.starts)[:, :, 0]
        return (columns * values).combined(piece.combine, piece.gain)

    def _factors(self, block: Block, shared: _FixedSolution) -> tuple[Fixed, Fixed]:
        """The two matrices whose product is u."""
        rows = FixedRows(block, shared)
        try:
            values = cast(Fixed, self._formula(cast(RowArithmetic, rows)))
        except Unsure as unsure:
            for row in block.take(unsure.rows).batches(1):  # one of leverage 1 settles the matter
                self._as_reals(row)
            raise
        return rows.matrix if self._of_design else rows.evaluate(ONE)[:, None], values[:, None]

    def _as_reals(self, block: Block) -> Array:
        rows = RealRows(block, self._fit)
        values = np.asarray(self._formula(cast(RowArithmetic, rows)))
        if any(value.special is not None for value in values):
            raise _Undefined
        return np.asarray(rows.matrix.T * values if self._of_design else values[None])

    def _find_pools_as_reals(self) -> Array:
        steps = self._pooling.steps(self._design.sample, self._size)
        return np.hstack([sum(piece.combine(self._as_reals(piece.block)) for piece in pieces) for pieces in steps])

    def _exact(self, row: int, column: int) -> Exact:
        pools = self._pools_as_reals()
        return matrices.exact_dot(pools[row], pools[column])


def _own_products(parts: list[Fixed]) -> Fixed:
    pools = Fixed.concatenate(parts) if len(parts) > 1 else parts[0]
    return pools.run_products(pools, _ONE_RUN)
