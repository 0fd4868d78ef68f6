"""The normal equations of columns that are not aliased, in balls or in rationals.

The groups' means are taken out first, which leaves a system in the dense columns alone. So a factor of m levels costs
time in proportion to m, and not to its cube.
"""

from functools import cached_property
from typing import Any, Self

import numpy as np
from flint import arb, ctx, fmpq

from linreg_exact.data.columns import Array
from linreg_exact.engines.elimination import Factors, IsAliased, orthogonalise
from linreg_exact.engines.exact.sums.gram import Gram, from_flint, in_flint, product


def within_groups(gram: Gram) -> tuple[Array, Array]:
    """Each group's mean of each dense column, and those columns' cross-products about their means."""
    means = gram.totals / gram.counts[:, None]
    return means, gram.dense - product(gram.totals.T, means) if len(means) else gram.dense


def factorise(cross_products: Array, number: type, is_aliased: IsAliased = lambda *_: False) -> Factors:
    """Of a dense matrix, whose last column is the response."""
    return orthogonalise(np.vstack([cross_products, identity(len(cross_products), number)]), is_aliased, product)


def identity(size: int, number: type) -> Array:
    """That matrix, in balls or rationals."""
    matrix = np.full((size, size), number(0))
    np.fill_diagonal(matrix, number(1))
    return matrix


class System:
    """The last column of `gram` is the response. Some rows are given as their dense values and their groups' codes."""

    def __init__(self, gram: Gram, within: tuple[Array, Array] | None = None) -> None:
        self.gram, self._zero = gram, gram.number(0)
        means, self._within = within or within_groups(gram)
        # These two end with zeros, for the code -1 of a row that is in no group.
        self.means = np.vstack([means, np.full(len(gram.dense), self._zero)])
        self.reciprocal_counts = np.append(1 / gram.counts, self._zero)
        self._leading: dict[int, Self] = {}

    def _solved(self, vectors: Array) -> Array:
        """Some rows times the inverse of the dense columns' cross-products about their means."""
        raise NotImplementedError

    @cached_property
    def slopes(self) -> Array:
        """The dense columns' coefficients."""
        return np.asarray(self._solved(self._within[-1:, :-1])[0])

    def leading(self, count: int) -> Self:
        """The system of the first so many columns."""
        if count < len(self.gram) - 1 and count not in self._leading:
            self._leading[count] = type(self)(self.gram.take([*range(count), -1]))
        return self._leading.get(count, self)

    def linear(self, values: Array, codes: Array) -> Array:
        """x'b. A row that is its group's mean needs no coefficients."""
        centred, means = values - self.means[codes, :-1], self.means[codes, -1]
        return np.asarray(means if (centred == 0).all() else means + product(centred, self.slopes[:, None])[:, 0])

    def unit_variances(self, values: Array, codes: Array) -> Array:
        """x' inv(X'WX) x."""
        centred = values - self.means[codes, :-1]
        return np.asarray(self.reciprocal_counts[codes] + (centred * self._solved(centred)).sum(axis=1))

    def changes(self, values: Array, codes: Array) -> Array:
        """x' inv(X'WX)."""
        of_dense = self._solved(values - self.means[codes, :-1])
        of_groups = np.asarray(self._zero) - product(of_dense, self.means[:, :-1].T)
        of_groups[np.arange(len(codes)), codes] += self.reciprocal_counts[codes]
        return self.gram.in_order(of_dense.T, of_groups.T[:-1]).T

    def axes(self, columns: Any) -> tuple[Array, Array]:
        """As rows, the vectors that are 1 in these columns and 0 in the others."""
        run, columns = self.gram.grouping.positions, np.asarray(columns, dtype=int)
        is_group = (columns >= run.start) & (columns < run.stop)
        values = np.full((len(columns), len(self._within) - 1), self._zero)
        values[~is_group, (columns - len(run) * (columns >= run.stop))[~is_group]] = self.gram.number(1)
        return values, np.where(is_group, columns - run.start, -1)

    @cached_property
    def inverse(self) -> Array:
        """inv(X'WX)."""
        return self.changes(*self.axes(range(len(self.gram) - 1)))


class BallSystem(System):
    """It is made, and must be used, at one working precision."""

    def __init__(self, gram: Gram, within: tuple[Array, Array] | None = None, factors: Factors | None = None) -> None:
        super().__init__(gram, within)
        self.bits, self.factors = ctx.prec, factors or factorise(self._within, arb)

    @cached_property
    def root(self) -> Array:
        """The upper triangular V for which V V' is the inverse that `_solved` applies."""
        return np.asarray(self.factors.combinations[:-1, :-1] / np.sqrt(self.factors.squares[:-1]))

    def _solved(self, vectors: Array) -> Array:
        return product(product(vectors, self.root), self.root.T)

    @cached_property
    def slopes(self) -> Array:
        return np.asarray(-self.factors.combinations[:-1, -1])

    @cached_property
    def levels(self) -> Array:
        """The groups' coefficients, and then zero."""
        return np.asarray(self.means[:, -1] - product(self.means[:, :-1], self.slopes[:, None])[:, 0])

    @cached_property
    def coefficients(self) -> Array:
        """Of all the columns."""
        return self.gram.in_order(self.slopes, self.levels[:-1])

    @cached_property
    def variances(self) -> Array:
        """The diagonal of inv(X'WX)."""
        of_dense = np.fromiter((row[index:] @ row[index:] for index, row in enumerate(self.root)), dtype=object)
        spread = product(self.means[:-1, :-1], self.root)
        return self.gram.in_order(of_dense, self.reciprocal_counts[:-1] + (spread * spread).sum(axis=1))

    @cached_property
    def _residual_squares(self) -> Array:
        """After the groups and each number of dense columns."""
        squares, products = self.factors.squares, self.factors.with_response[:-1]
        return np.cumsum(np.append(products * products / squares[:-1], squares[-1])[::-1])[::-1]

    def residual_squares(self, count: int) -> Any:
        """The SSE of the first so many columns."""
        run = self.gram.grouping.positions
        if count >= run.stop:
            return self._residual_squares[count - len(run)]
        return self.leading(max(count, run.start)).residual_squares(count)


class RationalSystem(System):
    """Each value takes a solve of its own. FLINT's is quick where the answer is short, as a zero's usually is."""

    _solves = 0

    @cached_property
    def _matrix(self) -> Any:
        return in_flint(self._within[:-1, :-1], fmpq)

    @cached_property
    def _dense_inverse(self) -> Any:
        return self._matrix.inv()

    def _solved(self, vectors: Array) -> Array:
        if not vectors.any():
            return vectors
        self._solves += len(vectors)
        right = in_flint(vectors.T, fmpq)
        is_inverse_due = self._solves > 2 + vectors.shape[1] // 4  # by now the solves have cost about as much
        return from_flint(self._dense_inverse * right if is_inverse_due else self._matrix.solve(right)).T

    @cached_property
    def _own_residual_squares(self) -> Any:
        return self._within[-1, -1] - product(self._within[-1:, :-1], self.slopes[:, None])[0, 0]

    def residual_squares(self, count: int) -> Any:
        """The SSE of the first so many columns. If the later coefficients are all zero, it is that of all."""
        run = self.gram.grouping.positions
        if count >= run.stop and not self.slopes[count - len(run) :].any():
            return self._own_residual_squares
        return self.leading(count)._own_residual_squares
