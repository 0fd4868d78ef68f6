"""Per-row results, computed when asked for: any row as a Real, or every row as its nearest double."""

import bisect
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, cast, overload

import numpy as np

from linreg_exact.common.progress import tracked
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.number.real import Real
from linreg_exact.engines.exact.number.surd import NotExact
from linreg_exact.engines.exact.rows.arithmetic import Fitted, RealRows
from linreg_exact.engines.exact.rows.enclosed import EnclosedFit, row_slices
from linreg_exact.engines.exact.rows.enclosure import Enclosure
from linreg_exact.engines.exact.rows.sharp import SharpFit
from linreg_exact.engines.rows import RowArithmetic, RowFormulas

_ROWS_AT_ONCE = 256
_TRIAL_ROWS = 1024
_FEW_ROWS = 16


class RowTable:
    """Some per-row formulas on a design. Its columns share their work."""

    def __init__(self, fit: Fitted, formulas: RowFormulas[Any], names: Sequence[Hashable]) -> None:
        self._fit, self._formulas, self._names, design = fit, formulas, names, fit.design
        # No more rows than this have leverage 1. So many are the quicker to work out one by one.
        self._few = fit.equations.rank + _FEW_ROWS
        self.underflows = False  # whether a value has rounded to zero that is not zero
        self._starts = [0, *itertools.accumulate(design.sample.sizes)]
        self._loaded: tuple[int, Block] | None = None
        self._recent: tuple[Sequence[int], list[Callable[[Hashable], Array]]] = (), []
        self.length = design.sample.length

    def _block(self, index: int) -> Block:
        loaded = self._loaded  # another thread may replace it at any moment
        if loaded is None or loaded[0] != index:
            loaded = self._loaded = index, self._fit.design.sample.block(index)
        return loaded[1]

    def _precisely(self, block: Block) -> Callable[[Hashable], Array]:
        formulas = self._formulas(cast(RowArithmetic, RealRows(block, self._fit)))
        return lambda name: np.broadcast_to(np.asarray(formulas(name), dtype=object), len(block))

    def _by_block(self, rows: Sequence[int] | Array) -> Iterator[Block]:
        places = np.asarray(rows, dtype=int)
        indices = np.searchsorted(self._starts, places, side="right") - 1
        cuts = np.flatnonzero(np.diff(indices, prepend=-1, append=-1)).tolist()
        for start, stop in itertools.pairwise(cuts):
            yield self._block(indices[start]).take(places[start:stop] - self._starts[indices[start]])

    def reals(self, rows: Sequence[int], name: Hashable) -> list[Real]:
        """One column's values on these rows."""
        recent = self._recent  # a table is read a column at a time, and its columns share their work
        if rows != recent[0]:
            recent = self._recent = rows, [self._precisely(block) for block in self._by_block(rows)]
        return [Real.of(value) for part in recent[1] for value in part(name)]

    def distinct_residuals(self, rows: Array, name: Hashable) -> list[tuple[Real, int]]:
        """Weighted residuals with their counts. Rows that hold the same data are computed once."""
        counted: list[tuple[Real, int]] = []
        for block in self._by_block(rows):
            while len(block) > self._few and (alike := self._like_the_first(block)).sum() > self._few:
                counted.append((self._precisely(block.take(slice(1)))(name)[0], int(alike.sum())))
                block = block.take(np.flatnonzero(~alike))
            if len(block):
                first, groups = block.distinct(list(block.columns))
                values = map(Real.of, self._precisely(block.take(first))(name))
                counted += zip(values, np.bincount(groups).tolist(), strict=True)
        return counted

    def _like_the_first(self, block: Block) -> Array:
        """The rows that have its weight and exactly its residual, if their data are too varied to go by."""
        trial, weights = block.take(slice(4 * self._few)), self._fit.design.weights
        with suppress(NotExact):
            if len(trial.distinct(list(block.columns))[0]) > self._few:
                alike = SharpFit(self._fit, is_exact=True).have_residual(
                    block, RealRows(block.take(slice(1)), self._fit).residual[0]
                )
                groups = block.distinct(weights.names if weights else ())[1]
                return np.asarray(alike & (groups == groups[0]))
        return np.zeros(len(block), dtype=bool)

    @cached_property
    def doubles(self) -> dict[Hashable, Array]:
        """Every column, with each value rounded to its nearest double.

        Each arithmetic in turn takes the rows that those before it could not round. Once most of some rows have needed
        a later one, the rest start there.
        """
        results, fit, start = np.empty((len(self._names), self.length)), self._fit, 0
        arithmetics = [EnclosedFit(fit), SharpFit(fit, is_exact=False), SharpFit(fit, is_exact=True)]
        for block in tracked(self._pieces(), "rounding rows", len(self._starts)):
            own, unsure = results[:, start : start + len(block)], np.ones((len(self._names), len(block)), dtype=bool)
            rows, first = np.arange(len(block)), 0
            for index, arithmetic in enumerate(arithmetics):
                with suppress(NotExact):
                    self._round_at_once(arithmetic, block, rows, own, unsure)
                before, rows = len(rows), np.flatnonzero(unsure.any(axis=0))
                first = index if 2 * (before - len(rows)) > len(block) else first
                if len(rows) <= self._few:
                    break
            self._round_one_by_one(block, own, unsure)
            arithmetics = arithmetics[first:]
            start += len(block)
        return dict(zip(self._names, results, strict=True))

    def _pieces(self) -> Iterator[Block]:
        """The blocks, with a few rows of the first on their own, as a trial."""
        for count, index in enumerate(np.flatnonzero(self._fit.design.sample.sizes).tolist()):
            block, trial = self._block(index), _TRIAL_ROWS + 4 * self._few
            if count or len(block) < 8 * trial:
                yield block
            else:
                yield from (block.take(slice(trial)), block.take(slice(trial, None)))

    @np.errstate(all="ignore")
    def _round_at_once(self, arithmetic: EnclosedFit, block: Block, rows: Array, results: Array, unsure: Array) -> None:
        start, is_whole = 0, len(rows) == len(block)
        for batch in arithmetic.batches(block if is_whole else block.take(rows), len(self._names)):
            run = slice(start, start := start + batch.length)
            places, formulas = run if is_whole else rows[run], self._formulas(cast(RowArithmetic, batch))
            for name, values, doubts in zip(self._names, results, unsure, strict=True):
                if doubts[places].any():
                    found, is_certain = Enclosure.of(formulas(name)).rounded()
                    values[places] = found if doubts[places].all() else np.where(is_certain, found, values[places])
                    doubts[places] &= ~is_certain

    def _round_one_by_one(self, block: Block, results: Array, unsure: Array) -> None:
        if not len(rows := np.flatnonzero(unsure.any(axis=0))):
            return
        first, groups = block.take(rows).distinct(list(block.columns))
        wanted = np.zeros((len(first), len(self._names)), dtype=bool)
        np.logical_or.at(wanted, groups, unsure[:, rows].T)
        values = results[:, rows[first]]
        for run in tracked(list(row_slices(len(first), _ROWS_AT_ONCE)), "rounding rows exactly"):
            formulas = self._precisely(block.take(rows[first[run]]))
            for name, own, is_wanted in zip(self._names, values[:, run], wanted[run].T, strict=True):
                if is_wanted.any():
                    reals = formulas(name)[is_wanted]
                    own[is_wanted] = list(map(float, reals))
                    self.underflows |= any(reals[own[is_wanted] == 0])
        results[:, rows] = values[:, groups]


class RealColumn(Sequence[Real]):
    """One Real per row. `numpy.asarray` gives the nearest doubles, far faster than converting each."""

    def __init__(self, table: RowTable, name: Hashable) -> None:
        self._table, self._name = table, name

    def __len__(self) -> int:
        return self._table.length

    @overload
    def __getitem__(self, index: int) -> Real: ...

    @overload
    def __getitem__(self, index: slice | Array) -> list[Real]: ...

    def __getitem__(self, index: Any) -> Any:
        every = range(len(self))
        if isinstance(index, slice | np.ndarray):
            rows = every[index] if isinstance(index, slice) else [every[row] for row in index.tolist()]
            return self._table.reals(rows, self._name)
        return self._table.reals([every[index]], self._name)[0]

    def __iter__(self) -> Iterator[Real]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            yield from self[start : start + _ROWS_AT_ONCE]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if dtype == np.dtype(object):
            return np.fromiter(self, dtype=object)
        return np.array(self._table.doubles[self._name], dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"RealColumn([{', '.join(value.digits(7) for value in self[:6])}{', ...' * (len(self) > 6)}])"

    def ranked(self, ranks: Sequence[int]) -> list[Real]:
        """Of weighted residuals. Rounding keeps order, so only rows that share a rank's double are compared exactly."""
        doubles = np.asarray(self)
        ordered = _order_statistics(doubles, ranks)
        ties = {
            value: sorted(self._table.distinct_residuals(np.flatnonzero(doubles == value), self._name))
            if value or self._table.underflows
            else [(Real.of(0), len(doubles))]
            for value in set(ordered)
        }
        found = []
        for rank, value in zip(ranks, ordered, strict=True):
            ends = list(itertools.accumulate(count for _, count in ties[value]))
            found.append(ties[value][bisect.bisect_right(ends, rank - np.count_nonzero(doubles < value))][0])
        return found


@np.errstate(over="ignore")
def _order_statistics(values: Array, ranks: Sequence[int]) -> list[float]:
    """A copy in single precision, which takes half the memory, narrows each one down to a few candidates."""
    coarse = values.astype(np.float32)
    coarse.partition(ranks)
    centres = coarse[list(ranks)]
    del coarse
    found = []
    for rank, low, high in zip(ranks, np.nextafter(centres, -np.inf), np.nextafter(centres, np.inf), strict=True):
        place = rank - np.count_nonzero(values < low)
        found.append(float(np.partition(values[(values >= low) & (values <= high)], place)[place]))
    return found
