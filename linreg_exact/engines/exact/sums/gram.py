"""A Gram matrix, which is the cross-products of some columns, in balls or in rationals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq_mat

from linreg_exact.data.columns import Array
from linreg_exact.engines.grouping import Grouping


@dataclass(frozen=True, eq=False)
class Gram:
    """The block of a grouping's columns is diagonal, so it is held apart from the other columns, which are dense."""

    dense: Array
    totals: Array  # a row for each group: its weighted total of each dense column
    counts: Array  # each group's total weight
    grouping: Grouping
    number: type  # arb or fmpq

    def __len__(self) -> int:
        return len(self.dense) + len(self.counts)

    def in_order(self, of_dense: Array, of_groups: Array) -> Array:
        """Values for the two kinds of column, along the first axis, in the columns' own order."""
        start = self.grouping.start
        return np.concatenate([of_dense[:start], of_groups, of_dense[start:]])

    def diagonal(self) -> Array:
        """Each column's sum of squares."""
        return self.in_order(self.dense.diagonal(), self.counts)

    def take(self, chosen: Sequence[int]) -> Gram:
        """That of some of the columns, in any order. The last may be given as -1."""
        positions = np.arange(len(self))[list(chosen)]
        if np.array_equal(positions, np.arange(len(self))):
            return self
        if not (grouping := self.grouping.among(positions.tolist())):
            return self.ungrouped(positions)
        dense, groups = self._places(positions)
        return Gram(
            self.dense[np.ix_(dense, dense)],
            self.totals[np.ix_(groups, dense)],
            self.counts[groups],
            grouping,
            self.number,
        )

    def ungrouped(self, positions: Array | None = None) -> Gram:
        """With every column as a dense one, or with only those at some positions."""
        positions = np.arange(len(self)) if positions is None else positions
        is_group = np.isin(positions, self.grouping.positions)
        (dense, groups), matrix = self._places(positions), np.full((len(positions),) * 2, self.number(0))
        totals = self.totals[np.ix_(groups, dense)]
        matrix[np.ix_(~is_group, ~is_group)] = self.dense[np.ix_(dense, dense)]
        matrix[np.ix_(is_group, ~is_group)], matrix[np.ix_(~is_group, is_group)] = totals, totals.T
        matrix[is_group, is_group] = self.counts[groups]
        return Gram(matrix, matrix[:0], self.counts[:0], Grouping(), self.number)

    def _places(self, positions: Array) -> tuple[Array, Array]:
        """Where those of these columns that are dense are held, and where the others are."""
        run = self.grouping.positions
        is_group = (positions >= run.start) & (positions < run.stop)
        return (positions - len(run) * (positions >= run.stop))[~is_group], positions[is_group] - run.start


def in_flint(matrix: Array, number: type) -> Any:
    """A numpy matrix of balls or rationals as FLINT's own."""
    kind: Any = arb_mat if number is arb else fmpq_mat
    return kind(*matrix.shape, matrix.ravel().tolist())


def from_flint(matrix: Any) -> Array:
    """The way back."""
    return np.fromiter(matrix.entries(), dtype=object).reshape(matrix.nrows(), matrix.ncols())


def product(left: Array, right: Array) -> Array:
    """Of two matrices. FLINT is the quicker unless the sums are very short. An empty sum is Python's 0."""
    if left.shape[1] < 3 or not left.size or not right.size:
        return np.asarray(left @ right) if left.shape[1] else np.zeros((len(left), right.shape[1]), dtype=object)
    number = type(right.flat[0])
    return from_flint(in_flint(left, number) * in_flint(right, number))
