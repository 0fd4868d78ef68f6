"""Ways of adding up rows before they are squared: by cluster, in a moving window, or as differences."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.formula.sample import Sample


@dataclass(frozen=True)
class Piece:
    """Some rows, and how their values make up some pools."""

    block: Block
    combine: Callable[[Array], Array] = np.asarray  # along the last axis, by additions and subtractions alone
    gain: int = 1  # the most values that any of its sums holds
    starts: Array | None = None  # of each run of rows, if that is all that the pools are


class Pooling:
    """Each row is a pool of its own."""

    def steps(self, sample: Sample, size: int) -> Iterator[Iterable[Piece]]:
        """The pools, about `size` rows at a time. Where a step has several pieces, they add up to one pool."""
        return ([Piece(batch)] for block in sample.blocks() for batch in block.batches(size))


@dataclass(frozen=True, eq=False)
class Clusters(Pooling):
    """A pool is the sum of a cluster's rows."""

    codes: Array  # each row's cluster, from 0 with no gaps

    def steps(self, sample: Sample, size: int) -> Iterator[Iterable[Piece]]:
        codes = self.codes.astype(np.min_scalar_type(self.codes.max()))  # numpy sorts short integers far faster
        whole, rows = _whole(sample), sample.positions()[np.argsort(codes, kind="stable")]
        bounds, first = np.r_[0, np.cumsum(np.bincount(codes))], 0
        while first < len(bounds) - 1:
            last = max(first + 1, int(np.searchsorted(bounds, bounds[first] + size, side="right")) - 1)
            block, starts = whole.take(rows[bounds[first] : bounds[last]]), bounds[first:last] - bounds[first]
            gain = min(size, int(np.diff(bounds[first : last + 1]).max()))
            yield [Piece(part, run_sums(starts), gain, starts) for part in block.batches(size)]
            first = last


@dataclass(frozen=True)
class Windows(Pooling):
    """A pool is the sum of a run of rows. The first runs and the last are cut short by the ends of the data."""

    length: int

    def steps(self, sample: Sample, size: int) -> Iterator[Iterable[Piece]]:
        whole, rows, size = _whole(sample), sample.positions(), max(size, self.length)
        for first in range(1, len(rows) + self.length, size):
            ends = np.arange(first, min(first + size, len(rows) + self.length))
            starts, ends = np.maximum(ends - self.length, 0), np.minimum(ends, len(rows))
            block = whole.take(rows[starts[0] : ends[-1]])
            yield [Piece(block, partial(_window_sums, starts - starts[0], ends - starts[0]), len(block))]


class Differences(Pooling):
    """A pool is a row less the one before it."""

    def steps(self, sample: Sample, size: int) -> Iterator[Iterable[Piece]]:
        whole, rows = _whole(sample), sample.positions()
        for first in range(0, len(rows) - 1, size):
            yield [Piece(whole.take(rows[first : first + size + 1]), np.diff, 2)]


EACH_ROW = Pooling()


def run_sums(starts: Array) -> Callable[[Array], Array]:
    """Adds up the runs that start at these places."""
    return partial(np.add.reduceat, indices=starts, axis=-1)


def _whole(sample: Sample) -> Block:
    return next(sample.frame.in_one_block().blocks())


def _window_sums(starts: Array, ends: Array, values: Array) -> Array:
    totals = np.cumsum(np.concatenate([values[..., :1] * 0, values], axis=-1), axis=-1)
    return np.asarray(totals[..., ends] - totals[..., starts])
