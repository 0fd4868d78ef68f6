"""Makes the columns orthogonal, going back to the rows where their cross-products alone lose too much.

Cross-products square the condition number. So the combinations that one pass finds are applied to the rows
themselves, and the next pass starts from the cross-products of those nearly orthogonal columns. The error then grows
with the condition number, not with its square.
"""

from fractions import Fraction

import numpy as np

from linreg_exact.data.columns import Array
from linreg_exact.engines.compensated import Compensated
from linreg_exact.engines.elimination import Factors, orthogonalise
from linreg_exact.engines.float64.compensated_sums import Basis, Sums, products_in_basis
from linreg_exact.engines.float64.sums import QUICK_ROWS
from linreg_exact.engines.rank import RankRule
from linreg_exact.formula.design import Design

NOISE = 2.0**-100  # what compensated arithmetic leaves of a zero, beside the sizes that cancelled

_MOST_PASSES = 8  # two are enough up to a condition number of 1e14
# A pass stands if no column shrank in it by more than this. The first leaves more than a double's 53 bits. The second
# leaves more to spare for 1 - leverage, and is for data so short that another pass costs next to nothing.
_MOST_SHRINKAGE, _MOST_SHRINKAGE_IF_SHORT = 2.0**20, 2.0**8


class Factorisation:
    """Of the columns and the response as `sums` scales them.

    `factors` has combinations of the columns before their shifts. A residual that is within rounding of zero is zero.
    """

    def __init__(self, design: Design, sums: Sums, tol: Fraction | None) -> None:
        self._rule = RankRule(design, tol, sums.scales)
        self._most_shrinkage = _MOST_SHRINKAGE if design.sample.length >= QUICK_ROWS else _MOST_SHRINKAGE_IF_SHORT
        self._shifts = shifts = np.ldexp(sums.shifts, sums.scales[0] - sums.scales)
        centred = sums.cross_products.high
        self.norms: Array = np.sqrt(np.abs(centred.diagonal() + 2 * shifts * centred[0] + shifts**2 * centred[0, 0]))
        # A shift is exact, so a column's errors are on the scale of what is left after it, unless it came rounded.
        self._sizes = np.where(sums.are_rounded, self.norms, np.sqrt(centred.diagonal()))
        self.shrinkage = 1.0  # the most of any kept column, in the last pass
        self._unsettled: set[int] = set()  # the columns for which that pass cannot stand

        factors = self._refined(design, sums)
        self.response_noise = self._noise(factors.combinations.high[:, -1])
        if not factors.squares.high[-1] > self.response_noise**2:
            factors.squares[-1] = Compensated(0.0)
        combinations = factors.combinations
        combinations[0] = combinations[0] - combinations.T @ Compensated(shifts)
        self.factors = factors

    def _refined(self, design: Design, sums: Sums) -> Factors:
        factors = self._pass(sums.cross_products, None)
        size, basis = len(sums.shifts), Basis(np.arange(0), Compensated(0.0))
        for _ in range(_MOST_PASSES - 1):
            if not self._unsettled:
                break
            # A replaced column is dense, so with many groups only those that need it are replaced.
            basis = basis.replacing(
                np.array(list(self._unsettled) if sums.grouping else range(size)), factors.combinations
            )
            # The response as given rides along, since its effects are read off the final columns.
            products = products_in_basis(design, sums, basis)
            step = self._pass(products[:size, :size], basis)
            combinations = basis.times(step.combinations)
            # A column that has now proved aliased must play no part in the others.
            stale = ~np.isin(np.arange(size), step.kept)[:, None] & ~np.eye(size, dtype=bool)
            self._unsettled.update(np.flatnonzero((stale & (combinations.high != 0)).any(axis=0)).tolist())
            combinations[stale] = Compensated(0.0)
            factors = Factors(step.kept, step.squares, combinations, step.combinations.T @ products[size, :size])
        return factors

    def _pass(self, products: Compensated, basis: Basis | None) -> Factors:
        """Orthogonalises the columns that `basis` makes, and notes whether the result can stand."""
        size, lengths = len(self._shifts), np.sqrt(products.high.diagonal())
        self.shrinkage, self._unsettled = 1.0, set()

        def is_negligible(column: int, squares: Compensated, step: Compensated) -> bool:
            count, left = column + 1, np.sqrt(max(float(squares.high), 0))
            combination = step.high if basis is None else basis.in_doubles(step.high)
            cancelled = np.abs(step.high) @ lengths[:count]
            doubt = 4 * np.sqrt(NOISE) * cancelled  # cross-products hold only half the digits of what is left
            floor = self._noise(combination)
            limit = self._rank_limit(left, combination) if count < size else 0
            if left + doubt <= max(floor, limit):
                return True
            if not cancelled <= self._most_shrinkage * left:
                self._unsettled.add(column)
            if left <= max(doubt, floor) or left < limit:
                return True
            self.shrinkage = max(self.shrinkage, cancelled / left if count < size else 1)
            return False

        factors = orthogonalise(Compensated.stack([products, Compensated(np.eye(size))]), is_negligible)
        is_negligible(size - 1, factors.squares[-1], factors.combinations[:, -1])
        return factors

    def _noise(self, combination: Array) -> float:
        """The norm of the rounding errors in a combination of the shifted columns."""
        return NOISE * float(np.abs(combination) @ self._sizes[: len(combination)])

    def _rank_limit(self, left: float, combination: Array) -> float:
        unshifted = combination.copy()
        unshifted[0] -= float(combination @ self._shifts[: len(combination)])
        return self._rule.limit(left, unshifted, self.norms, float)
