"""Standard errors, tests and intervals from a covariance of the coefficients: R's usual one, or a robust one.

A combination c'b of the coefficients is (c' inv(R)) times the effects. The code calls that row a direction, and scales
it to length 1. Then no square can overflow, and a badly conditioned design costs no more digits than it must.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from linreg_exact.common.scalars import Count, Scalar, Scalars, sqrt
from linreg_exact.data.columns import Array
from linreg_exact.engines.contract import Spread
from linreg_exact.formula.restrictions import Restrictions
from linreg_exact.inference.quiet import quietly, statistic
from linreg_exact.inference.sandwich import count_fewest_clusters, spreads
from linreg_exact.results.preconditions import against_hypothesis, are_estimable, require
from linreg_exact.results.sandwich import Sandwich
from linreg_exact.results.tables import Combinations, Estimate, Test

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model

_ROUNDING = 1e-28  # what doubles may leave of a robust variance that is zero, beside the usual variance


class Wald:
    """For one model and one covariance."""

    def __init__(self, model: Model, sandwich: Sandwich | None) -> None:
        self._model, self._engine, self._solution, self._sandwich = model, model.engine, model.solution, sandwich
        self._scale = model.solution.residual_norm if sandwich else model.sigma
        self._df: Count = model.residual_df
        if sandwich and sandwich.clusters and model.definitions.uses_cluster_df:
            self._df = count_fewest_clusters(sandwich) - 1
        self._t_df = self._df if model.t_df == model.residual_df else model.t_df

    @statistic
    def _spreads(self) -> list[tuple[Scalar, Spread]]:
        if self._sandwich and self._model.rank:
            return spreads(self._model, self._sandwich)
        return [(self._engine.number(1), lambda directions: (directions, directions))]

    def _products(self, directions: Scalars) -> Scalars:
        """The covariance of these combinations of the effects, over the square of the scale."""
        parts = ((factor, *spread(directions)) for factor, spread in self._spreads)
        return reduce(add, (self._engine.matmul(left, right.T) * factor for factor, left, right in parts))

    def _errors(self, directions: Scalars) -> Scalars:
        """Their standard errors. Two-way clusters can make a variance negative, and then it is NaN."""
        variances = reduce(add, (self._engine.dots(*spread(directions)) * factor for factor, spread in self._spreads))
        return self._engine.array(map(sqrt, variances)) * self._scale

    # Coefficients

    @statistic
    def _directions(self) -> Scalars:
        return self._model.reported.r_inverse / self._model.reported.unit_errors[:, None]

    @statistic
    def _sigmas(self) -> Scalars:
        """For each coefficient, what stands in the place of sigma in its standard error."""
        return self._errors(self._directions)

    @statistic
    def std_errors(self) -> Scalars:
        """The roots of the diagonal of the covariance."""
        return self._sigmas * self._model.reported.unit_errors

    @statistic
    def covariance(self) -> Scalars:
        """Of the coefficients."""
        if not self._sandwich and self._model.projection is None:
            return self._solution.covariance(self._scale)
        errors = self._model.reported.unit_errors
        return self._engine.product(
            [self._products(self._directions), errors[:, None], errors, self._scale, self._scale]
        )

    @statistic
    def t(self) -> Scalars:
        """Each estimate over its standard error."""
        return self._model.reported.unit_t / self._sigmas

    @statistic
    def p(self) -> Scalars:
        """P(|T| > |t|) on n - p degrees of freedom, as in lmtest."""
        return self._engine.array(self._engine.t_tails(t, self._t_df) for t in self.t)

    @statistic
    def log_p(self) -> Scalars:
        """The natural log of each p-value."""
        return self._engine.array(self._engine.t_tails(t, self._t_df, log=True) for t in self.t)

    @quietly
    def confidence_limits(self, level: Fraction) -> tuple[Scalars, Scalars]:
        """estimate ± critical t × standard error."""
        reported = self._model.reported
        centres, margins = reported.unit_t, self._sigmas * self._engine.t_critical(1 - level, self._t_df)
        return (centres - margins) * reported.unit_errors, (centres + margins) * reported.unit_errors

    # Several coefficients at once

    @statistic
    def overall(self) -> Test | None:
        """That every coefficient but the intercept is zero, or NA if there is none."""
        model, zero, one = self._model, self._engine.number(0), self._engine.number(1)
        if not model.model_df:
            return None
        effects, dimension = self._solution.effects, len(self._solution.kept)
        axes = np.where(np.eye(dimension)[dimension - len(effects) :] == 1, cast(Any, one), cast(Any, zero))
        return self._test(cast(Scalars, axes), effects)

    @quietly
    def hypothesis(self, restrictions: Restrictions) -> Test:
        """F = (Cb - r)' inv(C V C') (Cb - r) / q, for q restrictions Cb = r and the covariance V."""
        engine, matrix = self._engine, np.array(restrictions.matrix)
        require(against_hypothesis(self._model, matrix))
        combinations = self._project(np.array([list(map(engine.number, row)) for row in matrix]))
        gaps = self._applied(combinations) - engine.array(map(engine.number, restrictions.values))
        return self._test(*self._orthonormal(engine.matmul(combinations, self._solution.r_inverse), gaps))

    def _project(self, matrix: Array) -> Scalars:
        """Express estimable combinations of the design's columns in the solution's coefficients."""
        model = self._model
        return cast(Scalars, matrix @ model.svd.basis if model.svd else matrix[:, model.kept])

    def _applied(self, combinations: Scalars) -> Scalars:
        """Times the coefficients. The unit errors come first, since a coefficient alone could overflow."""
        return self._engine.matmul(combinations * self._solution.unit_errors, self._solution.unit_t[:, None])[:, 0]

    def _orthonormal(self, directions: Scalars, gaps: Scalars) -> tuple[Scalars, Scalars]:
        """The same hypothesis in directions at right angles, by Gram-Schmidt."""
        engine, rows = self._engine, np.column_stack([np.asarray(directions), np.asarray(gaps)])
        for index in range(len(rows)):
            rows[index] = rows[index] / np.asarray(engine.norm(rows[index, :-1]))
            shares = engine.matmul(cast(Scalars, rows[index + 1 :, :-1]), cast(Scalars, rows[index, :-1, None]))
            rows[index + 1 :] = rows[index + 1 :] - np.asarray(shares) * rows[index]
        return cast(Scalars, rows[:, :-1]), cast(Scalars, rows[:, -1])

    def _test(self, directions: Scalars, gaps: Scalars) -> Test:
        engine, count = self._engine, len(gaps)
        if not self._sandwich:
            norm = engine.norm(gaps)
            return Test((norm / self._scale) ** 2 / count, count, self._model.f_p_value(norm, count), norm**2)
        # The clusters' scores add up to zero, so they span one dimension fewer. A perfect fit has no scores at all.
        if (len(clusters := self._sandwich.clusters) == 1 and count > clusters[0].max()) or self._scale == 0:
            f = engine.number(math.nan)
        else:
            least = _ROUNDING / self._model.design.sample.length
            f = engine.inverse_form(self._products(directions), gaps / self._scale, least) / count
        return Test(f, count, engine.f_tail(f, count, self._df))

    # Combinations, one at a time

    @quietly
    def estimates(self, combinations: Combinations, level: Fraction, adjust: str = "none") -> list[Estimate]:
        """Each with its test and its interval. `adjust` applies to the p-values."""
        engine, chosen = self._engine, np.flatnonzero(are_estimable(self._model, combinations.matrix))
        matrix = self._project(combinations.matrix[chosen])
        values = self._applied(matrix) + engine.array(combinations.offsets[chosen])
        directions = engine.matmul(matrix, self._solution.r_inverse)
        lengths = engine.array(engine.norm(directions[row]) or engine.number(1) for row in range(len(chosen)))
        errors = self._errors(directions / lengths[:, None]) * lengths
        t, margins = values / errors, errors * engine.t_critical(1 - level, self._t_df)
        p = self._adjusted(list(t), adjust)
        found = dict(
            zip(
                chosen.tolist(), zip(values, errors, t, p, values - margins, values + margins, strict=True), strict=True
            )
        )
        return [Estimate(label, *found.get(row, ())) for row, label in enumerate(combinations.labels)]

    def _adjusted(self, t: Sequence[Scalar], adjust: str) -> list[Scalar]:
        """Bonferroni multiplies each p by their count. Holm takes one off the count at each step from the smallest."""
        p = [self._engine.t_tails(value, self._t_df) for value in t]
        if adjust == "none":
            return p
        defined = sorted((row for row, value in enumerate(t) if value == value), key=lambda row: -abs(t[row]))
        highest = self._engine.number(0)
        for step, row in enumerate(defined):
            scaled = p[row] * (len(defined) - step * (adjust == "holm"))
            highest = max(highest, scaled) if adjust == "holm" else scaled
            p[row] = min(highest, self._engine.number(1))
        return p
