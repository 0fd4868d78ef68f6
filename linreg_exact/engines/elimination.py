"""Gram-Schmidt on cross-products: the one factorisation behind both engines, in any arithmetic."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

type Matrix = Any  # a Compensated, or a numpy array of balls or of rationals

# Given a column's position, what is left of its sum of squares, and the combination that leaves that.
type IsAliased = Callable[[int, Matrix, Matrix], bool]


@dataclass(frozen=True)
class Factors:
    """The columns, then the response, each made orthogonal to the kept columns before it."""

    kept: list[int]
    squares: Matrix  # of each orthogonal column; the last is the residual sum of squares
    combinations: Matrix  # upper triangular: column j says how to make orthogonal column j from the originals
    with_response: Matrix  # each orthogonal column's cross-product with the response

    def of_kept(self) -> Factors:
        """Without the aliased columns."""
        chosen = [*self.kept, -1]
        parts = self.squares[chosen], self.combinations[np.ix_(chosen, chosen)], self.with_response[chosen]
        return Factors(list(range(len(self.kept))), *parts)


def orthogonalise(
    stacked: Matrix, is_aliased: IsAliased, product: Callable[[Matrix, Matrix], Matrix] = operator.matmul
) -> Factors:
    """`stacked` is the cross-products above the combinations that they are of. It is overwritten.

    Columns are visited left to right, as in R. Halving puts nearly all the work into matrix products.
    """
    size = stacked.shape[1]
    kept: list[int] = []

    def reduce(low: int, high: int) -> None:
        if high - low == 1:
            if high < size and not is_aliased(low, stacked[low, low], stacked[size : size + high, low]):
                kept.append(low)
            return
        middle = (low + high) // 2
        reduce(low, middle)
        if pivots := [column for column in kept if column >= low]:
            multipliers = (stacked[middle:high, pivots] / stacked[pivots, pivots]).T
            rows = slice(middle, size + middle)  # the rest are finished with, or still zero
            stacked[rows, middle:high] = stacked[rows, middle:high] - product(stacked[rows, pivots], multipliers)
        reduce(middle, high)

    reduce(0, size)
    diagonal = np.arange(size)
    return Factors(kept, stacked[diagonal, diagonal], stacked[size:], stacked[size - 1])
