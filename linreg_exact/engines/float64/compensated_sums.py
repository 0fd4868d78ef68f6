"""Cross-products in compensated arithmetic, of the columns or of combinations of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from linreg_exact.common.errors import DataError
from linreg_exact.common.progress import tracked
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import Compensated, binade, shifted, two_sum
from linreg_exact.engines.float64.columns import CompensatedColumns, is_a_double
from linreg_exact.engines.grouping import Grouping
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, Expression

_NO_SCALE = -1100  # below that of any double


@dataclass(frozen=True)
class Sums:
    """Of the columns and the response, each less its shift and over 2**scale; the weights over 4**weight_scale."""

    cross_products: Compensated
    shifts: Array
    scales: Array
    are_rounded: Array  # for each column, whether its values may have been rounded in the making
    weight_scale: int = 0
    grouping: Grouping = field(default_factory=Grouping)  # its columns have no shift, and are summed as totals


@dataclass(frozen=True)
class Basis:
    """The columns and the response, with some replaced by combinations of them all. The others stand as they are."""

    replaced: Array
    combinations: Compensated  # a column for each that is replaced

    def replacing(self, columns: Array, combinations: Compensated) -> Self:
        """With these replaced as well, or afresh. `combinations` has a column for every column."""
        replaced = np.union1d(self.replaced, columns)
        return type(self)(replaced, combinations[:, replaced])

    def in_doubles(self, weights: Array) -> Array:
        """A combination of its first few columns, as one of the original ones."""
        own = self.replaced[self.replaced < len(weights)]
        kept = weights.copy()
        kept[own] = 0
        return np.asarray(kept + self.combinations.high[: len(weights), : len(own)] @ weights[own])

    def times(self, steps: Compensated) -> Compensated:
        """The same for each column of a triangular matrix that has 1 on its diagonal."""
        changes, rest = steps[self.replaced], Compensated(steps.high.copy(), steps.low.copy())
        changes[np.arange(len(self.replaced)), self.replaced] = Compensated(0.0)
        rest[self.replaced] = Compensated(0.0)
        rest[:, self.replaced] = rest[:, self.replaced] + self.combinations
        is_used = changes.high.any(axis=1)
        return rest + self.combinations[:, is_used] @ changes[is_used] if is_used.any() else rest


@dataclass(frozen=True)
class _Batch:
    """Shifted columns, as rows, and weights near 1. The rest of a weight's root is in the rows, which is exact."""

    rows: Compensated  # with a grouping, the last is a column of ones
    weights: Array | None
    codes: Array


def expressions(design: Design) -> list[Expression]:
    """The columns and the response."""
    return [*(column.values for column in design.columns), design.target]


def row_batches(design: Design, width: int) -> Iterator[Block]:
    """Short enough for this many columns to stay in cache."""
    for block in tracked(design.sample.blocks(), "summing rows", len(design.sample.sizes)):
        yield from block.batches(max(2**12, 2**16 // width))


def are_rounded(design: Design) -> Array:
    """For each column and the response, whether its values may have been rounded in the making."""
    return np.array([not is_a_double(column, design.sample.frame.heads) for column in expressions(design)])


def compensated_sums(design: Design, shifts: Array, grouping: Grouping) -> Sums:
    """To about 100 bits."""
    peak = max(Doubles(block).column(design.weights or ONE).max() for block in design.sample.blocks())
    weight_scale = int(np.frexp(peak)[1]) // 2
    total, scales = _scaled_products(_weighed_batches(design, shifts, weight_scale, grouping), grouping)
    if not np.isfinite(total.high).all():
        raise DataError("A column of the design is too large for a double. Rescale the data, or use the exact engine.")
    scales = np.where(scales == _NO_SCALE, np.frexp(shifts)[1], scales)
    return Sums(total, shifts, scales, are_rounded(design), weight_scale, grouping)


def products_in_basis(design: Design, sums: Sums, basis: Basis) -> Compensated:
    """The cross-products of the basis's columns, and then of the response as it was given."""
    grouping, size = sums.grouping, len(sums.shifts)
    others, groups = grouping.others(size), list(grouping.positions)
    is_standing = ~np.isin(others, basis.replaced)
    is_standing[-1] = True
    of_dense, of_groups = basis.combinations[others].T, Compensated(np.zeros((len(basis.replaced), len(groups) + 1)))
    of_groups[:, :-1] = basis.combinations[groups].T.shifted(-sums.scales[groups])

    def combined(batch: _Batch) -> _Batch:
        dense, ones = batch.rows[: len(others)].shifted(-sums.scales[others, None]), batch.rows[len(others) :]
        fresh = of_dense @ dense + of_groups[:, batch.codes] * ones if grouping else of_dense @ dense
        return replace(batch, rows=Compensated.stack([fresh, dense[is_standing], ones]))

    batches = map(combined, _weighed_batches(design, sums.shifts, sums.weight_scale, grouping))
    total, scales = _scaled_products(batches, replace(grouping, start=0))
    scales[: len(groups)] -= sums.scales[groups]
    # The sums are of the groups, then the replacements, then the dense columns that stand.
    places, first_standing = np.empty(size + 1, dtype=int), len(groups) + len(basis.replaced)
    places[groups], places[np.array(others)[is_standing]] = range(len(groups)), range(first_standing, len(scales))
    places[basis.replaced], places[size] = range(len(groups), first_standing), len(scales) - 1
    return total.shifted(np.add.outer(scales, scales))[np.ix_(places, places)]


def _weighed_batches(design: Design, shifts: Array, weight_scale: int, grouping: Grouping) -> Iterator[_Batch]:
    every, others = expressions(design), grouping.others(len(shifts))
    columns = [every[index] for index in others] + [ONE] * bool(grouping)
    shifts = np.pad(shifts[others], (0, len(columns) - len(others)))[:, None]
    for batch in row_batches(design, len(columns)):
        rows, codes = CompensatedColumns(batch).matrix(columns), grouping.codes(batch)
        rows = rows - shifts if rows.low.any() else Compensated(*two_sum(rows.high, -shifts))
        if not design.weights:
            yield _Batch(rows, None, codes)
        elif (counted := (weights := Doubles(batch).column(design.weights)) > 0).any():
            halves = np.frexp(weights[counted])[1] // 2
            yield _Batch(
                rows[:, counted].shifted(halves - weight_scale), shifted(weights[counted], -2 * halves), codes[counted]
            )


def _scaled_products(batches: Iterable[_Batch], grouping: Grouping) -> tuple[Compensated, Array]:
    """The cross-products of columns that are each over the power of two that brings it below 1, and those powers."""
    total = totals = Compensated(0.0)
    scales = np.array([_NO_SCALE])
    for batch in batches:
        rows = batch.rows
        seen = np.where(rows.high.any(axis=1), np.maximum(scales, binade(rows.high, axis=1)[:, 0]), scales)
        scales, falls, rows = seen, scales - seen, rows.shifted(-seen[:, None])
        weighted = rows if batch.weights is None else rows * batch.weights
        total = total.shifted(np.add.outer(falls, falls)) + weighted @ rows.T
        if grouping:  # the row of ones holds only powers of two
            in_groups = Compensated(weighted.high * rows.high[-1], weighted.low * rows.high[-1])
            totals = (
                totals.shifted(falls[:, None] + falls[-1])
                + _group_totals(in_groups, batch.codes + 1, len(grouping) + 1)[:, 1:]
            )
    return _with_groups(total, totals, scales, grouping) if grouping else (total, scales)


def _group_totals(rows: Compensated, places: Array, count: int) -> Compensated:
    """Of each row. Parts on a grid that suits each group's own size add up exactly."""

    def totals(values: Array) -> Array:
        return np.array([np.bincount(places, row, count) for row in values])

    rest, total = rows.high, Compensated(totals(rows.low))
    for _ in range(2):
        anchors = np.ldexp(3.0, np.frexp(totals(np.abs(rest)))[1])[:, places]
        part = (rest + anchors) - anchors
        rest, total = rest - part, total + totals(part)
    return total + totals(rest)


def _with_groups(
    dense: Compensated, totals: Compensated, scales: Array, grouping: Grouping
) -> tuple[Compensated, Array]:
    """The whole matrix, and its scales. The last of the dense columns is the ones, and is left out."""
    size = len(scales) - 1 + len(grouping)
    others, groups, own = (
        np.array(grouping.others(size)),
        np.array(grouping.positions),
        np.frexp(totals.high[-1])[1] // 2,
    )
    matrix, all_scales, totals = Compensated(np.zeros((size, size))), np.empty(size, dtype=int), totals.shifted(-own)
    matrix[np.ix_(others, others)], matrix[groups, groups] = dense[:-1, :-1], totals[-1].shifted(-own)
    matrix[np.ix_(others, groups)], matrix[np.ix_(groups, others)] = totals[:-1], totals[:-1].T
    all_scales[others], all_scales[groups] = scales[:-1], scales[-1] + own
    return matrix, all_scales
