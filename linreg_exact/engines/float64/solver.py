"""The small system, solved with compensated products and then rounded to doubles."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, cast

import numpy as np

from linreg_exact.common.progress import tracked
from linreg_exact.common.scalars import Scalars
from linreg_exact.data.columns import Array
from linreg_exact.engines.compensated import safe_product
from linreg_exact.engines.contract import Spread
from linreg_exact.engines.float64.factoring import NOISE, Factorisation
from linreg_exact.engines.float64.rows import CompensatedRows, KeptColumns, ScaledSolution
from linreg_exact.engines.float64.sums import cross_products
from linreg_exact.engines.pooling import Piece, Pooling
from linreg_exact.engines.rank import r_would_drop
from linreg_exact.engines.rows import RowArithmetic, RowFormula, RowFormulas, batch_rows
from linreg_exact.formula.design import Design


class FloatSolution:
    """A `Solution` in doubles."""

    @np.errstate(all="ignore")
    def __init__(self, design: Design, tol: Fraction | None) -> None:
        sums = cross_products(design)
        system = Factorisation(design, sums, tol)
        factors, noise, self._scales = system.factors, system.response_noise, sums.scales
        self.kept = kept = factors.kept
        self._combinations, self._intercept = factors.combinations.high, design.intercept
        roots, norms, response_scale = factors.squares[kept].sqrt(), system.norms[kept], sums.scales[-1]
        remainders = zip(kept, roots.high, norms, strict=True)
        self.beyond_r = [column for column, left, norm in remainders if r_would_drop(left, norm, float)]
        r_inverse = factors.combinations[np.ix_(kept, kept)] / roots
        condition = np.max(norms @ np.abs(r_inverse.high), initial=1)
        coefficients = -factors.combinations[kept, -1]
        coefficients = coefficients * (abs(coefficients.high) * norms > noise)  # what is below the noise is zero
        r_inverse = r_inverse.shifted(-sums.weight_scale)
        self._scaled = scaled = ScaledSolution(
            scales=sums.scales[kept],
            coefficients=coefficients.shifted(response_scale),
            r_inverse=r_inverse,
            unit_errors=np.array([math.hypot(*row) for row in r_inverse.high.tolist()]),
            residual_norm=factors.squares[-1].sqrt().shifted(response_scale + sums.weight_scale),
            leverage_noise=16 * NOISE * (system.shrinkage**2 + condition),
        )
        self.residual_norm = np.float64(scaled.residual_norm.high)
        effects = (factors.with_response[kept] / roots).high[design.intercept :]
        self.effects: Array = np.ldexp(effects * (abs(effects) > noise), response_scale + sums.weight_scale)
        self.coefficients: Array = np.ldexp(scaled.coefficients.high, -sums.scales[kept]) + 0.0
        self.remainders: Array = np.ldexp(roots.high, sums.scales[kept] + sums.weight_scale)
        self.unit_t: Array = scaled.coefficients.high / scaled.unit_errors + 0.0
        self.unit_errors: Array = np.ldexp(scaled.unit_errors, -sums.scales[kept])

    def gain(self, first: int, last: int) -> np.float64:
        return np.float64(math.hypot(*self.effects[first - self._intercept : last - self._intercept]))

    @np.errstate(all="ignore")
    def covariance(self, sigma: np.float64) -> Array:
        directions = self._scaled.r_inverse.high / self._scaled.unit_errors[:, None]
        return safe_product([directions @ directions.T, self.unit_errors[:, None], self.unit_errors, sigma, sigma])

    @property
    def r_inverse(self) -> Array:
        return np.asarray(np.ldexp(self._scaled.r_inverse.high, -self._scales[self.kept, None]))

    @property
    def null_vectors(self) -> Array:
        unscaled = np.ldexp(self._combinations, self._scales - self._scales[:, None])
        return np.asarray(np.delete(unscaled[:-1, :-1], self.kept, axis=1))

    def per_row[Key: Hashable](self, design: Design, formulas: RowFormulas[Key], keys: Sequence[Key]) -> list[Array]:
        results = [np.empty(design.sample.length) for _ in keys]
        start = 0
        for rows in self._batches(design, is_wide=len(keys) > 1):
            statistics = formulas(cast(RowArithmetic, rows))
            for key, result in zip(keys, results, strict=True):
                result[start : start + rows.length] = rows.narrowed(statistics(key))
            start += rows.length
        return results

    def refitted(self, design: Design, chosen: Sequence[int], tol: Fraction | None) -> FloatSolution:
        return FloatSolution(design, tol)

    def sum_of_squares(self, design: Design, formula: RowFormula, pooling: Pooling) -> np.float64:
        root = self._root(design, lambda rows: formula(cast(RowArithmetic, rows))[:, None], 1, pooling)
        return np.float64(float(root[0, 0])) ** 2

    def score_products(self, design: Design, multiplier: RowFormula, pooling: Pooling) -> Spread:
        def scores(rows: CompensatedRows) -> Array:
            return np.asarray(rows.narrowed(rows.q) * rows.narrowed(multiplier(cast(RowArithmetic, rows)))[:, None])

        root = cast(Scalars, self._root(design, scores, len(self.kept), pooling))
        return lambda directions: (directions @ root.T,) * 2

    def _root(self, design: Design, formula: Callable[[CompensatedRows], Any], width: int, pooling: Pooling) -> Array:
        """The R factor of the pooled vectors. Their cross-products would lose half the digits of a small variance."""
        columns, root = KeptColumns(design, self.kept, self._scaled), np.zeros((width, width))

        def pooled(piece: Piece) -> Array:
            rows = CompensatedRows(piece.block, columns)
            return piece.combine(rows.narrowed(formula(rows)).T).T

        for pieces in pooling.steps(design.sample, max(batch_rows(len(self.kept)), 4 * width)):
            vectors = reduce(np.add, map(pooled, pieces))
            if not np.isfinite(vectors).all():
                return np.full_like(root, np.nan)
            root = np.asarray(np.linalg.qr(np.vstack([root, vectors]), mode="r"))
        return root

    def _batches(self, design: Design, is_wide: bool) -> Iterator[CompensatedRows]:
        """Fitted values and residuals alone need no more than the dense columns."""
        columns = KeptColumns(design, self.kept, self._scaled)
        size = batch_rows(len(self.kept)) if is_wide else batch_rows(len(columns.dense))
        for block in tracked(design.sample.blocks(), "working on rows", len(design.sample.sizes)):
            for batch in block.batches(size):
                yield CompensatedRows(batch, columns)
