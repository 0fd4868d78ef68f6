"""The weighted cross-products of monomials, a block at a time, as exact rationals."""

import math
from collections.abc import Iterable
from functools import cache, reduce
from typing import Any

import numpy as np
from flint import fmpq, fmpz_mat

from linreg_exact.common.progress import tracked
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import EXACT_TERMS
from linreg_exact.engines.exact.sums import slices
from linreg_exact.engines.exact.sums.atoms import SlicedBatch, SlicedBlock, scaled_integers
from linreg_exact.engines.exact.sums.polynomials import Monomial, is_computed, monomial_product
from linreg_exact.engines.exact.sums.slices import Slices
from linreg_exact.engines.grouping import Grouping
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Expression, is_binary
from linreg_exact.formula.sample import Sample

_BATCH_ROWS = 8 * EXACT_TERMS
# BLAS pays for the slicing only on many rows of short numbers.
FEWEST_SLICED_ROWS = 400
_NARROW = 40
_MOST_SLICED_BITS = 512  # of a computed atom
_LONGEST_SLICED = 1_400  # bits in a monomial
_SETUP_BITS = 100  # the slices' sums cost as much to collect as the square of that length, over this, in rows


def summed(sample: Sample, basis: list[Monomial], weights: Monomial, bits: int, grouping: Grouping) -> Array:
    """A row for each monomial and then for each group, and a column for each monomial.

    Computed atoms are taken to `bits`.
    """
    by_slices = _SlicedSums(basis, weights, bits)
    longest = max(
        (sum(power * (bits if is_computed(atom) else 64) for atom, power in each) for each in basis), default=0
    )

    def of_block(block: Block) -> Array:
        sliced = SlicedBlock(block, bits)
        is_short = bits <= _MOST_SLICED_BITS and longest <= _LONGEST_SLICED
        if len(block) >= max(FEWEST_SLICED_ROWS, longest**2 // _SETUP_BITS) and is_short:
            sums = by_slices(sliced, may_leave_rows=len(block) >= _BATCH_ROWS)
        else:
            sums = reduce(np.add, (_direct_sums(batch, basis, weights, bits) for batch in block.batches()))
        return np.vstack([sums, _group_totals(sliced, basis, weights, grouping)]) if grouping else np.asarray(sums)

    return np.asarray(reduce(np.add, map(of_block, tracked(sample.blocks(), "summing rows", len(sample.sizes)))))


def _group_totals(sliced: SlicedBlock, basis: list[Monomial], weights: Monomial, grouping: Grouping) -> Array:
    """A block has too few rows for a total of slices to round."""
    batch, places = SlicedBatch(sliced, slice(None)), grouping.codes(sliced.block) + 1
    factor = batch.monomial(weights)

    def totals(monomial: Monomial) -> Array:
        parts = slices.multiply(batch.monomial(monomial), factor) if weights else batch.monomial(monomial)
        lowest, whole = min(parts, default=0), np.zeros(len(grouping), dtype=object)
        for position, part in parts.items():
            whole += (
                np.bincount(places, part, len(grouping) + 1)[1:].astype(np.int64).astype(object) << position - lowest
            )
        return np.asarray(whole * np.asarray(sliced.unit(monomial) * sliced.unit(weights) * fmpq(2) ** lowest))

    return np.column_stack(list(map(totals, basis)))


def _direct_sums(block: Block, basis: list[Monomial], weights: Monomial, bits: int) -> Array:
    doubles = Doubles(block)
    powers: dict[Expression, list[tuple[Array, fmpq]]] = {}

    def power(atom: Expression, exponent: int) -> tuple[Array, fmpq]:
        if atom not in powers and is_binary(atom):
            powers[atom] = [(doubles.column(atom).astype(int).astype(object), fmpq(1))]
        elif atom not in powers:
            column = scaled_integers(atom, block, bits)
            powers[atom] = [(column.whole(), column.unit)]
        while len(known := powers[atom]) < exponent:
            known.append((known[-1][0] * known[0][0], known[-1][1] * known[0][1]))
        return known[exponent - 1]

    def monomial(factors: Monomial) -> tuple[Array, fmpq]:
        if not factors:
            return np.ones(len(block), dtype=object), fmpq(1)
        columns, units = zip(*(power(*factor) for factor in factors), strict=True)
        return reduce(np.multiply, columns), math.prod(units, start=fmpq(1))

    weight, weight_unit = monomial(weights)
    if _are_mostly_powers(basis):  # then most pairs share their product with others

        @cache
        def total(factors: Monomial) -> fmpq:
            integers, unit = monomial(factors)
            return fmpq(int(integers @ weight)) * unit * weight_unit

        return np.array([[total(monomial_product(left, right)) for right in basis] for left in basis])
    columns, units = map(np.array, zip(*map(monomial, basis), strict=True))
    sums = fmpz_mat((columns * weight).tolist()) * fmpz_mat(columns.T.tolist())
    return np.asarray(np.array(sums.tolist()) * np.outer(units, units * weight_unit))


def _are_mostly_powers(basis: list[Monomial]) -> bool:
    highest = max((power for monomial in basis for _, power in monomial), default=0)
    return highest >= max(4, len(basis) / 2)


class _Side:
    """One side of the product: a row of the accumulator for each monomial's each slice position."""

    def __init__(self) -> None:
        self.slots: dict[tuple[int, int], int] = {}
        self._buffer = np.empty((0, 0))  # kept between batches: fresh pages cost as much as the arithmetic

    def stack(self, columns: Iterable[Slices], length: int) -> tuple[list[int], Array, list[Slices]]:
        """The slots, the slices as one matrix, and the columns again as views of that."""
        keys: list[tuple[int, int]] = []
        places: list[dict[int, int]] = []
        for index, column in enumerate(columns):
            places.append({position: len(keys) + row for row, position in enumerate(column)})
            if len(keys) + len(column) > len(self._buffer) or length > self._buffer.shape[1]:
                earlier, self._buffer = self._buffer, np.empty((2 * (len(keys) + len(column)), length + 72))
                self._buffer[: len(keys), :length] = earlier[: len(keys), :length] if keys else 0
            for position, part in column.items():
                self._buffer[len(keys), :length] = part
                keys.append((index, position))
        stacked = self._buffer[: len(keys), :length]
        views = [{position: stacked[row] for position, row in place.items()} for place in places]
        return [self.slots.setdefault(key, len(self.slots)) for key in keys], stacked, views

    def collapse(self, sums: Array, count: int) -> tuple[Array, list[fmpq]]:
        """From a row per slot to a row per monomial, with the power of two that each is in units of."""
        lowest: dict[int, int] = {}
        for index, position in self.slots:
            lowest[index] = min(position, lowest.get(index, position))
        rows = np.zeros((count, sums.shape[1]), dtype=object)
        for (index, position), slot in self.slots.items():
            rows[index] += sums[slot] << (position - lowest[index])
        return rows, [fmpq(2) ** lowest.get(index, 0) for index in range(count)]


class _SlicedSums:
    def __init__(self, basis: list[Monomial], weights: Monomial, bits: int) -> None:
        self._basis, self._weights, self._bits = basis, weights, bits
        self._left = _Side()
        self._right = _Side() if weights else self._left

    def __call__(self, sliced: SlicedBlock, may_leave_rows: bool) -> Array:
        block, left, right, count = sliced.block, self._left, self._right, len(self._basis)
        left.slots.clear()
        right.slots.clear()
        sums, leftovers = np.zeros((0, 0), dtype=np.int64), []  # a block has too few rows to overflow int64
        for start in range(0, len(block), _BATCH_ROWS):
            places, products, skipped = self._of_batch(
                SlicedBatch(sliced, slice(start, start + _BATCH_ROWS), may_leave_rows)
            )
            if sums.shape != (shape := (len(left.slots), len(right.slots))):
                sums, earlier = np.zeros(shape, dtype=np.int64), sums
                sums[: earlier.shape[0], : earlier.shape[1]] = earlier
            sums[places] += products
            leftovers.append(start + skipped)
        by_left, left_units = left.collapse(sums.astype(object), count)
        by_both, right_units = right.collapse(by_left.T, count)
        units = np.array([sliced.unit(monomial) for monomial in self._basis])
        total: Array = by_both * np.outer(units * right_units, units * left_units * sliced.unit(self._weights))
        rest = np.concatenate(leftovers)
        return total + self(SlicedBlock(block.take(rest), self._bits), may_leave_rows=False) if len(rest) else total

    def _of_batch(self, batch: SlicedBatch) -> tuple[Any, Any, Array]:
        """Where the sums go, the sums, and the rows that they leave out."""
        rows, plain, columns = self._left.stack(map(batch.monomial, self._basis), batch.length)
        others, weighted = rows, plain
        if self._weights:
            factor = batch.monomial(self._weights)
            others, weighted, _ = self._right.stack(
                (slices.multiply(column, factor) for column in columns), batch.length
            )
        skipped = np.flatnonzero(np.any(batch.leftovers or [], axis=0))
        weighted[:, skipped] = 0
        return np.ix_(rows, others), _exact_product(plain, weighted), skipped


def _exact_product(left: Array, right: Array) -> Any:
    def product(piece: slice) -> Array:
        if len(left) > _NARROW or left[:, piece].shape[1] < EXACT_TERMS:
            return np.asarray(left[:, piece] @ right[:, piece].T)
        # Runs this short keep BLAS on one thread. On so narrow a product, a second only moves data between caches.
        first, second = (
            side[:, piece].reshape(len(side), EXACT_TERMS // 128, 128).transpose(1, 0, 2) for side in (left, right)
        )
        return np.asarray((first @ second.transpose(0, 2, 1)).sum(axis=0))

    pieces = (slice(first, first + EXACT_TERMS) for first in range(0, left.shape[1], EXACT_TERMS))
    return sum(product(piece).astype(np.int64) for piece in pieces)
