"""The solution of the normal equations, X'WX b = X'Wy.

Forming X'WX costs twice the digits that a QR factorisation would, which is harmless here and ruinous in doubles.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from linreg_exact.common.progress import tracked
from linreg_exact.formula.input_error import InputError
from linreg_exact.reference.arithmetic import Context, Mpf, number, sqrt, unless_noise
from linreg_exact.reference.problem import Row
from linreg_exact.results.defaults import R_TOLERANCE


class LeastSquares:
    """One fit at one precision. R: `lm.wfit(X, y, w, offset)`.

    It builds an upper triangular V for which XV has orthonormal columns, under the inner product u'Wv. So V is the
    inverse of the R factor of a QR factorisation, and inv(X'WX) = V V'.
    """

    def __init__(
        self,
        mp: Context,
        rows: Sequence[Row],
        intercept: bool,
        tol: Fraction | None = None,
        input_error: InputError | None = None,
    ) -> None:
        """`tol` asks for R's rule for rank. Otherwise `input_error` gives the inputs' rounding, if they have any."""
        self.mp, self.rows, self.k = mp, rows, int(intercept)
        self._tol, self._input_error = tol, input_error
        self._columns = list(zip(*(row.x for row in rows), strict=True))
        self._weights = [row.count * row.weight for row in rows]
        self._norms: list[Mpf] = []
        self._solved: dict[Row, list[Mpf]] = {}
        self.kept: list[int] = []  # the columns that are not aliased
        self.beyond_r: list[int] = []  # those of them that R's rule would drop
        self.combinations: dict[int, list[Mpf]] = {}  # for each aliased column, its coefficients on the earlier ones
        self._v_columns: list[list[Mpf]] = []  # each from the first row down to the diagonal
        self._v_rows: list[list[Mpf]] = []  # each from the diagonal to the last column
        for column in tracked(range(len(self._columns)), "solving"):
            self._add(column)
        self.n, self.p = sum(row.count for row in rows if row.weight), len(self.kept)
        self.df = self.n - self.p

    def sum(self, values: Sequence[Mpf]) -> Mpf:
        """The sum of w × value over all the rows."""
        return self.mp.fdot(self._weights, values)

    def _weighted(self, values: Sequence[Mpf]) -> list[Mpf]:
        return [weight * value for weight, value in zip(self._weights, values, strict=True)]

    def _times_kept(self, weighted: Sequence[Mpf]) -> list[Mpf]:
        return [self.mp.fdot(self._columns[column], weighted) for column in self.kept]

    def _in_basis(self, vector: Sequence[Mpf]) -> list[Mpf]:
        """V' times a vector that has an entry for each kept column."""
        return [self.mp.fdot(column, vector[: len(column)]) for column in self._v_columns]

    def _from_basis(self, vector: Sequence[Mpf]) -> list[Mpf]:
        """V times such a vector."""
        return [self.mp.fdot(row, vector[index:]) for index, row in enumerate(self._v_rows)]

    def _add(self, column: int) -> None:
        """Regresses a column on those kept so far, and keeps it too unless nothing is left of it."""
        mp, weighted = self.mp, self._weighted(self._columns[column])
        square = mp.fdot(self._columns[column], weighted)
        self._norms.append(sqrt(square))
        shares = self._in_basis(self._times_kept(weighted))
        combination = self._from_basis(shares)
        left = sqrt(unless_noise(square - mp.fdot(shares, shares), square))
        if not left or self._is_aliased(column, combination, left):
            self.combinations[column] = combination
            return
        if left < number(mp, R_TOLERANCE) * self._norms[column]:
            self.beyond_r.append(column)
        self.kept.append(column)
        self._v_columns.append([-weight / left for weight in combination] + [1 / left])
        self._v_rows.append([])
        for row, entry in zip(self._v_rows, self._v_columns[-1], strict=True):
            row.append(entry)

    def _is_aliased(self, column: int, combination: Sequence[Mpf], remainder: Mpf) -> bool:
        """R's limit on `remainder` is tol × the column's norm. Ours is the rounding that the inputs carry into it."""
        norm, input_error = self._norms[column], self._input_error
        if self._tol is not None or input_error is None:
            return bool(remainder < number(self.mp, self._tol or Fraction(0)) * norm)
        coefficients = np.full(column + 1, self.mp.zero)
        coefficients[[*self.kept, column]] = [*(-value for value in combination), self.mp.one]
        term_norms = np.abs(coefficients) * self._norms
        limit = sum(number(self.mp, input_error.get_relative_error(i)) * size for i, size in enumerate(term_norms))
        relative_norms = (term_norms / norm).astype(float)
        if remainder < limit:
            limit *= input_error.compute_cancellation_factor(coefficients.astype(float), relative_norms)
        r_drops = remainder < number(self.mp, R_TOLERANCE) * norm
        return bool(remainder < limit or (r_drops and input_error.is_explained_by_decimal_rounding(relative_norms)))

    @cached_property
    def _target_norm(self) -> Mpf:
        return sqrt(self.sum([row.y**2 + row.offset**2 for row in self.rows]))

    @cached_property
    def effects(self) -> list[Mpf]:
        """V'X'W(y - offset). Each one's square is what its column takes off SSE. R: `effects(fit)`, but for signs.

        >>> show(*fit.effects)
        9.83870 4.11096
        """
        effects = self._in_basis(self._times_kept(self._weighted([row.y - row.offset for row in self.rows])))
        return [unless_noise(effect, self._target_norm) for effect in effects]

    def inverse(self, first: int, second: int) -> Mpf:
        """An entry of inv(X'WX) = V V'. R: `summary(fit)$cov.unscaled`.

        >>> show(fit.inverse(0, 0), fit.inverse(0, 1))
        1.10000 -0.300000
        """
        start = max(first, second)
        return self.mp.fdot(self._v_rows[first][start - first :], self._v_rows[second][start - second :])

    @cached_property
    def coefficients(self) -> list[Mpf]:
        """b = inv(X'WX) X'W(y - offset) = V × effects."""
        scales = (self._target_norm * sqrt(self.inverse(index, index)) for index in range(self.p))
        return list(map(unless_noise, self._from_basis(self.effects), scales, strict=True))

    def kept_entries(self, row: Row) -> list[Mpf]:
        """A row of X."""
        return [row.x[column] for column in self.kept]

    def times_inverse(self, row: Row) -> list[Mpf]:
        """inv(X'WX) x, for a row x."""
        if row not in self._solved:
            self._solved[row] = self._from_basis(self._in_basis(self.kept_entries(row)))
        return self._solved[row]

    def fitted(self, row: Row) -> Mpf:
        """`fitted`, `predict.fit`: x'b + offset. R: `fitted(fit)`, `predict(fit, new)`.

        >>> show(fit.fitted(row), fit.fitted(new))
        1.80000 8.30000
        """
        return self.mp.fdot(self.kept_entries(row), self.coefficients) + row.offset

    def residual(self, row: Row) -> Mpf:
        """`residual`: y - fitted. R: `residuals(fit)`.

        >>> show(fit.residual(row))
        0.200000
        """
        return unless_noise(row.y - self.fitted(row), self._typical_response)

    @cached_property
    def _typical_response(self) -> Mpf:
        return self._target_norm / sqrt(self.mp.fsum(self._weights))

    @cached_property
    def residuals(self) -> list[Mpf]:
        """Those of all the rows."""
        return [self.residual(row) for row in tracked(self.rows, "residuals")]

    @cached_property
    def sse(self) -> Mpf:
        """`sse`: the sum of w (y - fitted)². R: `deviance(fit)`.

        >>> show(fit.sse)
        4.30000
        """
        return self.sum([residual**2 for residual in self.residuals])
