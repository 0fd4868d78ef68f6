"""Rows whose linear parts are summed with no rounding, for where pairs of doubles cancel too far.

That is so in a nearly perfect fit, and wherever a result is exactly zero on many rows. A fitted value, a residual and
a row's changes are each a combination of the monomials, so their weights are put over a common denominator, and
multiplied into the monomials' slices in fixed point.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Any, cast

import numpy as np
from flint import arb, fmpq

from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import SLICE_BITS, Compensated, shifted
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import Real, real_array
from linreg_exact.engines.exact.number.surd import NotExact, with_common_root
from linreg_exact.engines.exact.rows.arithmetic import Fitted
from linreg_exact.engines.exact.rows.enclosed import EnclosedFit, EnclosedRows, row_slices
from linreg_exact.engines.exact.rows.enclosure import Enclosure
from linreg_exact.engines.exact.rows.fixed import LIMB_BITS, Fixed
from linreg_exact.engines.exact.sums.atoms import SlicedBatch, SlicedBlock
from linreg_exact.engines.exact.sums.polynomials import UNIT, Expansion, Monomial, Polynomial, computed_factors
from linreg_exact.formula.expressions import ZERO, Expression

_LONGEST_BITS = 2**13  # of a whole weight
_BATCH_CELLS = 2**13


class Combination:
    """Some outputs. Each is a weighted sum of polynomials, plus a value for the row's group.

    With no `bits` the weights are exact, or NotExact is raised. Otherwise they are the midpoints of balls.
    """

    def __init__(self, parts: Iterable[tuple[Polynomial, Array]], of_groups: Array | None, bits: int) -> None:
        by_monomial: dict[Monomial, Any] = defaultdict(int)
        for polynomial, factors in parts:
            for monomial, coefficient in polynomial.items():
                by_monomial[monomial] += factors * np.asarray(coefficient)
        self._monomials, self._bits = list(by_monomial), bits
        reals = np.vstack([*by_monomial.values(), *([] if of_groups is None else [of_groups])])
        if bits:
            self._balls: Array = np.frompyfunc(lambda real: real.ball(bits), 1, 1)(reals)
            self._scales, self._weights = real_array([1] * reals.shape[1]), np.frompyfunc(_midpoint, 1, 1)(self._balls)
        elif any(map(computed_factors, self._monomials)):
            raise NotExact
        else:
            scales, weights = zip(*(with_common_root([real.exact() for real in own]) for own in reals.T), strict=True)
            self._scales, self._weights = real_array(map(Real.of_exact, scales)), np.array(weights, dtype=object).T
        self._whole, self._error = cache(self._find_whole), cache(self._find_error)

    def __call__(self, batch: SlicedBatch, codes: Array) -> Enclosure:
        """With a row for each of the batch's, and a column for each output."""
        columns = [batch.monomial(monomial) or {0: np.zeros(batch.length)} for monomial in self._monomials]
        layout = tuple(
            (batch.sliced.unit(each), tuple(own)) for each, own in zip(self._monomials, columns, strict=True)
        )
        slices = np.array([[part for column in columns for part in column.values()]])
        with working_precision(4 * _LONGEST_BITS):  # so that no limb is dropped
            of_slices, of_groups, divisors = self._whole(layout)
            total = Fixed(slices, 0, 2.0**SLICE_BITS) @ of_slices
            limbs = (total + of_groups[codes] if of_groups else total).exact_limbs()
        values = _sum_of_limbs(limbs) * divisors(len(limbs))
        return Enclosure(values.centre, values.radius + self._error(layout)) if self._bits else values

    def _find_whole(self, layout: tuple[tuple[fmpq, tuple[int, ...]], ...]) -> tuple[Fixed, Fixed | None, Any]:
        """The weights of the slices and of the groups as integers, and what takes their sum to the outputs."""
        count = len(self._monomials)
        units = np.array([[unit * fmpq(2) ** min(positions)] for unit, positions in layout])
        ratios = np.vstack([self._weights[:count] * units, self._weights[count:]])
        denominators = [_common_denominator(own) for own in ratios.T]
        whole = np.frompyfunc(lambda ratio, common: int(ratio.p) * (common // int(ratio.q)), 2, 1)(
            ratios, np.array(denominators, dtype=object)
        )
        of_slices = [
            row << position - min(own) for row, (_, own) in zip(whole, layout, strict=False) for position in own
        ]
        if max(abs(value) for row in (*of_slices, *whole) for value in row).bit_length() > _LONGEST_BITS:
            raise NotExact
        of_groups = Fixed.of_integers(np.vstack([whole[count:], whole[:1] * 0])) if len(whole) > count else None

        @cache
        def divisors(limbs: int) -> Enclosure:
            return Enclosure.of(self._scales * real_array(fmpq(1 << LIMB_BITS * limbs, each) for each in denominators))

        return Fixed.of_integers(np.array(of_slices)), of_groups, divisors

    def _find_error(self, layout: tuple[tuple[fmpq, tuple[int, ...]], ...]) -> Array:
        """For each output, from the radii of the weights and of the computed atoms."""
        with working_precision(64):
            radii, count = cast(Any, np.frompyfunc(arb.rad, 1, 1)(self._balls)), len(self._monomials)
            errors = radii[count:].max(axis=0, initial=arb(0)) + np.full(radii.shape[1], arb(0))
            for index, (unit, positions) in enumerate(layout):
                share = arb((computed_factors(self._monomials[index]), 2 - self._bits))
                largest = arb(unit) * arb((1, max(positions) + SLICE_BITS + 1))
                errors += (2 * radii[index] + np.abs(self._balls[index]) * np.asarray(share)) * np.asarray(largest)
            return np.array([0 if error.is_zero() else 2 * float(error.upper()) + 2.0**-1000 for error in errors])


def _midpoint(ball: arb) -> fmpq:
    if not ball.is_finite():
        raise NotExact
    mantissa, exponent = ball.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def _common_denominator(ratios: Array) -> int:
    common = 1
    for ratio in ratios:
        if (common := math.lcm(common, int(ratio.q))).bit_length() > _LONGEST_BITS:
            raise NotExact
    return common


def _sum_of_limbs(limbs: Array) -> Enclosure:
    """In units just above the highest limb. Short limbs cannot cancel, so each row is good to 100 bits of itself."""
    count = len(limbs)
    pairs = [
        limbs[low] + limbs[low + 1] * 2.0**LIMB_BITS if low + 1 < count else limbs[low] for low in range(0, count, 2)
    ]
    terms = [shifted(pair.T, LIMB_BITS * (2 * index - count)) for index, pair in enumerate(pairs)]
    total = sum(terms[1:], Compensated(terms[0]))
    underflow = 2.0**-1000 * limbs.any(axis=0).T if LIMB_BITS * count > 900 else 0
    return Enclosure(total, count * 2.0**-103 * np.abs(total.high) + underflow)


class SharpFit(EnclosedFit):
    """The solution's weights are balls, or with `is_exact` rationals."""

    def __init__(self, fit: Fitted, is_exact: bool) -> None:
        super().__init__(fit)
        self._bits = 0 if is_exact else fit.equations.row_bits
        self.expand, self.column = Expansion(), cache(self._find_column)

    def _find_column(self, expression: Expression) -> Combination:
        return Combination([(self.expand(expression), real_array([1]))], None, self.fit.equations.row_bits)

    def _combination(self, of_columns: Array, added: Polynomial) -> Combination:
        """`of_columns` has a row of weights for each kept column."""
        grouping = self.fit.equations.grouping
        parts = zip(map(self.expand, self.fit.dense), of_columns[grouping.others(len(of_columns))], strict=True)
        ones = real_array([1] * of_columns.shape[1])
        return Combination(
            [*parts, (added, ones)], of_columns[list(grouping.positions)] if grouping else None, self._bits
        )

    @cached_property
    def fitted(self) -> Combination:
        """x'b, plus any offset."""
        return self._combination(self.fit.coefficients[:, None], self.expand(self.fit.design.offset or ZERO))

    @cached_property
    def residual(self) -> Combination:
        """y - fitted."""
        return self._residual_less(Real.of(0))

    @cached_property
    def changes(self) -> Combination:
        """x' inv(X'WX)."""
        return self._combination(self.fit.equations.inverse, self.expand(ZERO))

    def _residual_less(self, value: Real) -> Combination:
        target = self.expand(self.fit.design.target) - Polynomial({UNIT: value})
        return self._combination(-self.fit.coefficients[:, None], target)

    def have_residual(self, block: Block, value: Real) -> Array:
        """Which rows are proved to have exactly this one."""
        difference = self._residual_less(value)
        return np.concatenate([rows.combined(difference).is_zero[:, 0] for rows in self.batches(block, 1)])

    def batches(self, block: Block, width: int) -> Iterator[SharpRows]:
        sliced, codes = SlicedBlock(block, self.fit.equations.row_bits), self.fit.equations.grouping.codes(block)
        for rows in row_slices(len(block), max(256, _BATCH_CELLS // (1 + max(len(self.fit.dense), width) // 8))):
            yield SharpRows(self, SlicedBatch(sliced, rows), codes[rows])


class SharpRows(EnclosedRows):
    """One batch of rows."""

    def __init__(self, shared: SharpFit, batch: SlicedBatch, codes: Array) -> None:
        self._sharp, self.combined = shared, partial(_applied, batch=batch, codes=codes)
        super().__init__(shared, cache(lambda column: _applied(shared.column(column), batch, codes)[:, 0]), codes)

    @cached_property
    def fitted(self) -> Enclosure:
        return self.combined(self._sharp.fitted)[:, 0]

    @cached_property
    def residual(self) -> Enclosure:
        return self.combined(self._sharp.residual)[:, 0]

    def changes(self, weights: Expression | None) -> Enclosure:
        return self.times_root(weights, self.combined(self._sharp.changes))


@np.errstate(all="ignore")
def _applied(combination: Combination, batch: SlicedBatch, codes: Array) -> Enclosure:
    return combination(batch, codes)
