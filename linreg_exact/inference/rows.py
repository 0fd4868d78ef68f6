"""Per-row statistics: fitted values, residuals, influence and predictions.

In the formulas, e is a row's residual times the root of its weight, h its leverage, s is sigma, and s(i) is sigma
without the row. The code works with e over the norm of all the e, so that no square can overflow.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

from linreg_exact.common.scalars import Scalar, sqrt
from linreg_exact.data.columns import Array
from linreg_exact.engines.rows import RowArithmetic, RowArray, RowFormula
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import ONE, ZERO
from linreg_exact.inference.quiet import quietly, statistic
from linreg_exact.results.defaults import LEVEL
from linreg_exact.results.rows import Dfbetas, RowStatistic, RowValues

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


def per_row(model: Model, statistics: Sequence[RowStatistic], design: Design, level: Fraction) -> list[RowValues]:
    """A column for each statistic. `design` is the model's own, or holds new rows."""
    constants = _Constants(model, level)
    return model.solution.per_row(design, lambda rows: RowStatistics(constants, design, rows).read, statistics)


def formula_of(model: Model, design: Design, formula: Callable[[RowStatistics, RowArithmetic], RowArray]) -> RowFormula:
    """A formula that is written in terms of these statistics, as an engine can sum it."""
    constants = _Constants(model, LEVEL)
    return quietly(lambda rows: formula(RowStatistics(constants, design, rows), rows))


class _Constants:
    """What every batch of rows shares."""

    def __init__(self, model: Model, level: Fraction) -> None:
        self.model, self._level = model, level
        self.is_perfect = bool(model.solution.residual_norm == 0)
        self.undefined = model.engine.number(math.nan)

    @statistic
    def root_df(self) -> Scalar:
        return sqrt(self.model.engine.number(self.model.sigma_df))

    @statistic
    def root_df_without_row(self) -> Scalar:
        return sqrt(self.model.engine.number(self.model.residual_df - 1))

    @statistic
    def unit_margin(self) -> Scalar:
        return self.model.critical_t(self._level) * self.model.sigma


class RowStatistics:
    """The statistics of one batch of rows. Each member of `PerRow` names an attribute here."""

    def __init__(self, constants: _Constants, design: Design, rows: RowArithmetic) -> None:
        self._constants, self._model, self._design, self._rows = constants, constants.model, design, rows
        self._constant, self._narrowed, self._sqrt = rows.constant, rows.narrowed, rows.sqrt

    @quietly
    def read(self, which: RowStatistic) -> RowArray:
        """One statistic's values."""
        if isinstance(which, Dfbetas):
            return self._select_dfbetas(which.coefficient)
        values: RowArray = getattr(self, which)
        return values

    @statistic
    def _zero(self) -> RowArray:
        return self._rows.evaluate(ZERO)

    @statistic
    def _root_weight(self) -> RowArray:
        return self._sqrt(self._rows.evaluate(self._design.weights or ONE))

    def _zero_where(self, rows: Array, values: RowArray) -> RowArray:
        return values * self._rows.flags(~rows) if rows.any() else values

    def _one_where(self, rows: Array, values: RowArray) -> RowArray:
        return self._zero_where(rows, values) + self._rows.flags(rows) if rows.any() else values

    def _undefined(self, values: RowArray) -> RowArray:
        return values * self._constant(self._constants.undefined)

    # Fitted values and residuals

    @statistic
    def fitted(self) -> RowArray:
        """x'b, plus any offset."""
        return self._rows.fitted

    @statistic
    def residual(self) -> RowArray:
        """y - fitted."""
        if self._constants.is_perfect and not self._design.zero_weights:
            return self._zero
        return self._rows.residual

    @statistic
    def weighted_residual(self) -> RowArray:
        """e = sqrt(w) (y - fitted)."""
        if self._constants.is_perfect:
            return self._zero
        return self.residual * self._root_weight if self._design.weights else self.residual

    @statistic
    def unit_residual(self) -> RowArray:
        """(y - fitted) / sqrt(SSE), or zero for a perfect fit."""
        return self._zero if self._constants.is_perfect else self.residual / self._rows.residual_norm()

    # Influence

    @statistic
    def _leverage(self) -> RowArray:
        is_saturated = len(self._model.solution.kept) == self._model.design.sample.length
        if is_saturated and not self._design.zero_weights:  # the fit passes through every row
            return self._zero + 1
        return self._rows.leverage(self._design.weights) if self._model.rank else self._zero

    @statistic
    def _raw_one_minus_h(self) -> RowArray:
        return 1 - self._leverage

    @statistic
    def _has_leverage_one(self) -> Array:
        return self._rows.is_zero(self._raw_one_minus_h)

    @statistic
    def hat(self) -> RowArray:
        """The leverage, h = w x' inv(X'WX) x."""
        return self._one_where(self._has_leverage_one, self._leverage)

    @statistic
    def one_minus_h(self) -> RowArray:
        """Exactly zero at leverage 1."""
        return self._narrowed(self._zero_where(self._has_leverage_one, self._raw_one_minus_h))

    @statistic
    def _deletion_divisor(self) -> RowArray:
        """1 - h, but 1 at leverage 1, where R defines a row's removal to change nothing."""
        return self._one_where(self._has_leverage_one, self._raw_one_minus_h)

    @statistic
    def _residual_share(self) -> RowArray:
        """e / sqrt(SSE)."""
        if self._constants.is_perfect:
            return self._zero
        return self._zero_where(self._has_leverage_one, self.weighted_residual / self._rows.residual_norm())

    @statistic
    def _loo_sigma_share(self) -> RowArray:
        """s(i) / sqrt(SSE)."""
        whole = 0 if self._constants.is_perfect else 1
        left = whole - self._residual_share * self._residual_share / self._deletion_divisor
        left = self._narrowed(self._zero_where(self._rows.is_zero(left), left))
        share = self._sqrt(left) / self._constant(self._constants.root_df_without_row)
        return share if self._model.residual_df > 1 else self._undefined(share)

    def _if_counted(self, values: RowArray) -> RowArray:
        """NaN for a row of weight zero, which has no influence to measure."""
        if not self._design.zero_weights:
            return values
        root = self._narrowed(self._root_weight)
        return values * (root / root)

    @statistic
    def loo_sigma(self) -> RowArray:
        """s(i) = sqrt((SSE - e² / (1 - h)) / (n - p - 1)). With no columns, R defines it as s."""
        if not self._model.rank:
            return self._narrowed(self._zero) + self._constant(self._model.sigma)
        return self._if_counted(self._loo_sigma_share * self._narrowed(self._rows.residual_norm()))

    @statistic
    def _standardized_share(self) -> RowArray:
        share = self._narrowed(self._residual_share)
        return (self._undefined(share) if self._constants.is_perfect else share) / self._sqrt(self.one_minus_h)

    @statistic
    def rstandard(self) -> RowArray:
        """e / (s sqrt(1 - h))."""
        return self._if_counted(self._standardized_share * self._constant(self._constants.root_df))

    @statistic
    def rstudent(self) -> RowArray:
        """e / (s(i) sqrt(1 - h))."""
        return self._standardized_share / self._loo_sigma_share if self._model.rank else self.rstandard

    @statistic
    def _leverage_odds(self) -> RowArray:
        return self._narrowed(self.hat) / self.one_minus_h

    @statistic
    def cooks_distance(self) -> RowArray:
        """rstandard² h / ((1 - h) p)."""
        standardized = self._standardized_share * self._constant(self._constants.root_df)
        rank = self._model.definitions.cooks_distance_rank or self._model.counted_rank
        return standardized * standardized * self._leverage_odds / rank

    @statistic
    def dffits(self) -> RowArray:
        """rstudent sqrt(h / (1 - h))."""
        return self.rstudent * self._sqrt(self._leverage_odds)

    @statistic
    def covratio(self) -> RowArray:
        """(s(i) / s)^(2p) / (1 - h). It is NaN, not Inf, at leverage 1."""
        ratio = self.loo_sigma / self._constant(self._model.sigma)
        one_or_nan = self.one_minus_h / self.one_minus_h
        return ratio ** (2 * self._model.counted_rank) * one_or_nan / self.one_minus_h

    @statistic
    def dfbetas(self) -> RowArray:
        """inv(X'WX) x sqrt(w) e / (1 - h), each over s(i) times the root of its diagonal entry of inv(X'WX)."""
        change = self._narrowed(self._rows.changes(self._design.weights)) / self._rows.unit_errors()
        divisor = self._narrowed(self._deletion_divisor) * self._loo_sigma_share
        return change * (self._narrowed(self._residual_share) / divisor)[:, None]

    def _select_dfbetas(self, coefficient: int) -> RowArray:
        """Return the column for one reported coefficient, which may be a combination of the solution's."""
        model = self._model
        if model.projection is None:
            return self.dfbetas[:, coefficient]
        weights = model.solution.unit_errors * model.projection[coefficient] / model.reported.unit_errors[coefficient]
        return reduce(add, (self.dfbetas[:, index] * self._constant(weight) for index, weight in enumerate(weights)))

    # Prediction

    @statistic
    def _unit_variance(self) -> RowArray:
        """x' inv(X'WX) x."""
        return self._narrowed(self._rows.leverage(None) if self._model.rank else self._zero)

    @statistic
    def se_fit(self) -> RowArray:
        """s sqrt(x' inv(X'WX) x)."""
        return self._sqrt(self._unit_variance) * self._constant(self._model.sigma)

    @statistic
    def _confidence_margin(self) -> RowArray:
        return self._sqrt(self._unit_variance) * self._constant(self._constants.unit_margin)

    @statistic
    def _prediction_margin(self) -> RowArray:
        weights = self._design.weights
        noise = 1 / self._narrowed(self._rows.evaluate(weights)) if weights else 1
        return self._sqrt(self._unit_variance + noise) * self._constant(self._constants.unit_margin)

    @statistic
    def confidence_low(self) -> RowArray:
        """fitted - t × se.fit."""
        return self._narrowed(self.fitted) - self._confidence_margin

    @statistic
    def confidence_high(self) -> RowArray:
        """fitted + t × se.fit."""
        return self._narrowed(self.fitted) + self._confidence_margin

    @statistic
    def prediction_low(self) -> RowArray:
        """fitted - t sqrt(se.fit² + s² / w)."""
        return self._narrowed(self.fitted) - self._prediction_margin

    @statistic
    def prediction_high(self) -> RowArray:
        """fitted + t sqrt(se.fit² + s² / w)."""
        return self._narrowed(self.fitted) + self._prediction_margin
