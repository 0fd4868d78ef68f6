"""First-order bounds on the error of a backward-stable algorithm, for every entry of an array quantity.

Such an algorithm solves a problem in which each weighted column, and the response, has moved by at most `epsilon` times
its norm. Below, r is the weighted residual vector, h a leverage, and kappa the condition number of the design with
unit columns. Weights are divided by the largest weight, and the response by `_unit`, so that no square overflows.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property

import numpy as np

from linreg_exact.cases.definition import Rule
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import Precision
from linreg_exact.common.scalars import Scalar, to_float
from linreg_exact.data.columns import Array
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import ONE, Expression
from linreg_exact.grading.digits import ARITHMETIC, to_decimal
from linreg_exact.grading.intervals import Intervals
from linreg_exact.grading.perturbation import ROUNDINGS, ROWS_PER_ROUNDING, SAFETY_FACTOR
from linreg_exact.results.rows import PerRow

_LEVERAGE_POWERS = {"HC2": 0.5, "HC3": 1.0, "HC4": 2.0}  # the greatest power of 1 - h that divides a residual


class ErrorBounds:
    """The bounds for one problem. `truth` holds its exact answers."""

    def __init__(self, truth: Values, precision: Precision) -> None:
        self._truth, self._model, self._design = truth, truth.model, truth.model.design
        self._rounding = SAFETY_FACTOR * ROUNDINGS * precision.roundoff  # of a short sum
        row_count = self._design.sample.length
        self._epsilon = SAFETY_FACTOR * (ROUNDINGS + row_count / ROWS_PER_ROUNDING) * precision.roundoff
        root_weights = np.sqrt(self._design.sample.doubles(self._design.weights or ONE))
        self._weight_unit = float(root_weights.max())
        self._root_weights = root_weights / self._weight_unit
        self._responses = [each for each in (self._design.response, self._design.offset) if each]
        self._unit = max(float(np.abs(self._weigh(each)).max()) for each in self._responses) or 1.0

    @np.errstate(all="ignore")
    def get_intervals(self, rule: Rule, exact: Array) -> Intervals:
        """Return the interval of stable results for each entry of `exact`, a quantity that has `rule`."""
        radii: dict[Rule, Callable[[], Array]] = {
            Rule.FITTED: lambda: self._fitted_error * self._unit,
            Rule.DFBETAS: self._bound_dfbetas,
            Rule.PREDICTION: lambda: self._prediction_error * self._unit,
            Rule.PREDICTION_ERROR: lambda: self._bound_spread(noise=0) * self._unit,
            Rule.CONFIDENCE_LIMIT: lambda: self._bound_limit(noise=0),
            Rule.PREDICTION_LIMIT: lambda: self._bound_limit(noise=self._weight_unit),
            Rule.COVARIANCE: lambda: self._bound_covariance(exact),
            Rule.ROBUST_COVARIANCE: lambda: self._bound_robust_covariance(exact),
        }
        if rule in radii:
            return Intervals.from_radius(exact, radii[rule]())
        rank = self._model.rank
        formulas: dict[Rule, Callable[[], Intervals]] = {
            Rule.LEVERAGE: lambda: self._hat,
            Rule.STANDARDIZED: lambda: self._standardize(self._sigma),
            Rule.COOKS_DISTANCE: lambda: (
                abs(self._standardize(self._sigma)) ** 2 * self._hat / (self._complement * rank)
            ),
            Rule.LOO_SIGMA: lambda: self._loo_sigma * self._unit * self._weight_unit,
            Rule.STUDENTIZED: lambda: self._standardize(self._loo_sigma),
            Rule.DFFITS: lambda: self._standardize(self._loo_sigma) * (self._hat / self._complement) ** 0.5,
            Rule.COVRATIO: lambda: (self._loo_sigma / self._sigma) ** (2 * rank) / self._complement,
        }
        return formulas[rule]()

    # The fit as a whole

    def _weigh(self, column: Expression) -> Array:
        return np.asarray(self._design.sample.doubles(column) * self._root_weights)

    def _get_norm(self, column: Expression) -> Decimal:
        values = self._weigh(column)
        peak = float(np.abs(values).max()) or 1.0
        return Decimal(peak) * Decimal(float(np.linalg.norm(values / peak)))

    def _normalize(self, value: Decimal) -> float:
        return float(ARITHMETIC.divide(value, Decimal(self._unit)))

    @cached_property
    def _columns(self) -> list[Expression]:
        return [self._design.columns[index].values for index in self._model.kept]

    @cached_property
    def _column_norms(self) -> list[Decimal]:
        return list(map(self._get_norm, self._columns))

    @cached_property
    def _unit_errors(self) -> list[Decimal]:
        """The roots of the diagonal of inv(X'WX), with the normalized weights."""
        return [to_decimal(error) * Decimal(self._weight_unit) for error in self._model.solution.unit_errors]

    @cached_property
    def _kappa_error(self) -> float:
        """epsilon times kappa, which bounds the relative change in inv(R)."""
        pairs = zip(self._column_norms, self._unit_errors, strict=True)
        return self._epsilon * float(sum(norm * error for norm, error in pairs))

    @cached_property
    def _residual_norm(self) -> float:
        return self._normalize(to_decimal(self._model.solution.residual_norm) / Decimal(self._weight_unit))

    @cached_property
    def _input_error(self) -> float:
        """The norm of the change in y - Xb, at the exact b."""
        pairs = zip(self._column_norms, self._model.estimates, strict=True)
        sizes = [*map(self._get_norm, self._responses), *(norm * abs(to_decimal(each)) for norm, each in pairs)]
        return self._epsilon * self._normalize(sum(sizes, Decimal(0)))

    @cached_property
    def _effect_error(self) -> float:
        """The norm of the change in Rb."""
        return self._input_error + self._kappa_error * self._residual_norm

    @cached_property
    def _norm(self) -> Intervals:
        """That of r. An error in b is orthogonal to r, so it counts only to second order."""
        radius = self._input_error + self._kappa_error**2 * self._residual_norm
        return Intervals(max(0, self._residual_norm - radius), self._residual_norm + radius)

    @property
    def min_residual_ratio(self) -> float:
        """The least ratio of the computed norm of r to the exact one, if only short sums err along r."""
        error = self._input_error * self._rounding / self._epsilon
        return 1 - error / self._residual_norm if error < self._residual_norm else 0

    def _divide_by_root(self, norm: Intervals, degrees_of_freedom: float) -> Intervals:
        return norm * (1 / math.sqrt(degrees_of_freedom) if degrees_of_freedom > 0 else math.nan)

    @cached_property
    def _sigma(self) -> Intervals:
        return self._divide_by_root(self._norm, float(self._model.residual_df))

    # Fitted rows

    def _sum_terms(self, design: Design, factors: list[Decimal]) -> Array:
        """Return, for each row of `design`, the sum of |x| times `factors` over the unaliased columns."""
        total = np.zeros(design.sample.length)
        for column, norm, factor in zip(self._columns, self._column_norms, factors, strict=True):
            total += np.abs(design.sample.doubles(column)) / float(norm) * float(norm * abs(factor))
        return total

    def _bound_evaluation(self, design: Design) -> Array:
        """Return the rounding error of x'b plus the offset."""
        total = self._sum_terms(design, [to_decimal(each) / Decimal(self._unit) for each in self._model.estimates])
        offset = np.abs(design.sample.doubles(design.offset)) / self._unit if design.offset else 0
        return np.asarray(self._rounding * (total + offset))

    def _get_unit_spread(self, design: Design) -> Array:
        """Return sqrt(x' inv(X'WX) x) for each row of `design`."""
        if not self._model.rank:
            return np.zeros(design.sample.length)
        (variance,) = self._model.solution.per_row(design, lambda rows: lambda _: rows.leverage(None), [PerRow.HAT])
        return np.asarray(np.sqrt(np.asarray(variance)) * self._weight_unit)

    @cached_property
    def _root_hat(self) -> Array:
        return np.asarray(np.sqrt(np.asarray(self._model.per_row(PerRow.HAT)[0])))

    @cached_property
    def _fitted_error(self) -> Array:
        """The whole backward error may lie in any one row, and dividing by its root weight magnifies it."""
        design, root_weights = self._design, self._root_weights
        spread = self._get_unit_spread(design) if design.zero_weights else self._root_hat / root_weights
        own_error = np.where(root_weights > 0, self._input_error / root_weights, 0)
        response = self._rounding * np.abs(design.sample.doubles(design.response)) / self._unit
        return np.asarray(spread * self._effect_error + own_error + self._bound_evaluation(design) + response)

    @cached_property
    def _residual(self) -> Intervals:
        centre = np.asarray(self._model.per_row(PerRow.RESIDUAL)[0]) / self._unit
        return Intervals.from_radius(centre * self._root_weights, self._fitted_error * self._root_weights)

    @cached_property
    def _hat(self) -> Intervals:
        """R has no influence measures for a row of weight zero, so those are unbounded."""
        radius = np.where(self._root_weights > 0, 2 * self._kappa_error, np.nan)
        return abs(Intervals.from_radius(self._root_hat, radius)) ** 2

    @cached_property
    def _complement(self) -> Intervals:
        """1 - h."""
        return Intervals.from_radius(1.0, self._rounding) - self._hat

    def _standardize(self, sigma: Intervals) -> Intervals:
        return self._residual / (sigma * self._complement**0.5)

    @cached_property
    def _loo_sigma(self) -> Intervals:
        if not self._model.rank:  # R defines it as sigma
            return self._sigma * (Intervals(1, 1) - self._hat)
        squares = self._norm**2 - abs(self._residual) ** 2 / self._complement
        return self._divide_by_root(squares**0.5, float(self._model.residual_df) - 1)

    def _bound_dfbetas(self) -> Array:
        """Each is a factor of its row, times a component of the row of Q, whose norm is sqrt(h)."""
        factor = self._residual / (self._complement * self._loo_sigma)
        component_error = 2 * self._kappa_error * (1 + self._root_hat)
        radius = component_error * abs(factor).high + self._root_hat * (factor.high - factor.low)
        return np.asarray(radius[:, None])

    # New rows

    @property
    def _new(self) -> Design:
        assert self._truth.new
        return self._truth.new

    @cached_property
    def _new_spread(self) -> Array:
        return self._get_unit_spread(self._new)

    @cached_property
    def _prediction_error(self) -> Array:
        return np.asarray(self._new_spread * self._effect_error + self._bound_evaluation(self._new))

    def _bound_spread(self, noise: float) -> Array:
        """Return the error of sigma times hypot(the unit spread, `noise`)."""
        error = 2 * self._kappa_error * self._new_spread + self._rounding * self._sum_terms(
            self._new, self._unit_errors
        )
        sigma_error = (self._sigma.high - self._sigma.low) / (2 if np.all(self._sigma.low) else 1)
        return np.asarray(error * self._sigma.high + np.hypot(self._new_spread, noise) * sigma_error)

    def _bound_limit(self, noise: float) -> Array:
        critical: Scalar = self._model.critical_t(self._truth.settings.level)
        return np.asarray((self._prediction_error + to_float(critical) * self._bound_spread(noise)) * self._unit)

    # Covariances

    def _to_standard_errors(self, norm: float) -> Array:
        """Return `norm` times each coefficient's unit error, in the units of that coefficient."""
        errors = np.zeros(len(self._design.columns))
        factor = Decimal(norm) * Decimal(self._unit)
        errors[list(self._model.kept)] = [float(ARITHMETIC.multiply(error, factor)) for error in self._unit_errors]
        return errors

    def _bound_covariance(self, exact: Array) -> Array:
        sigma = float(self._sigma.high)
        errors = self._to_standard_errors(sigma * math.sqrt(4 * self._kappa_error))
        if self._residual_norm > 2 * self._input_error:  # sigma scales every entry, so a zero stays zero
            return np.asarray(
                np.outer(errors, errors) + np.abs(exact) * ((self._norm.high / self._residual_norm) ** 2 - 1)
            )
        noise = self._to_standard_errors(sigma)
        return np.asarray(np.outer(errors, errors) + np.outer(noise, noise))

    @cached_property
    @np.errstate(all="ignore")
    def leverage_error(self) -> float:
        """The relative error that 1 - h brings to a robust standard error, or Inf if 1 - h can be zero."""
        robust = self._truth.posed.questions.robust
        if not robust or robust.kind not in _LEVERAGE_POWERS:
            return 0
        low, high = (np.asarray(end)[self._root_weights > 0] for end in (self._complement.low, self._complement.high))
        return (
            float(((low + high) / (2 * low)).max() ** _LEVERAGE_POWERS[robust.kind] - 1) if low.min() > 0 else math.inf
        )

    def _bound_robust_covariance(self, exact: Array) -> Array:
        """Each entry is an inner product of two vectors of pooled scores, whose errors are bounded by that of r."""
        sandwich, model = self._truth.posed.sandwich, self._model
        assert sandwich
        if math.isinf(self.leverage_error):
            return np.full(exact.shape, np.nan)
        # The small-sample factors are at most n / (n - p) and G / (G - 1), and a window holds lag + 1 rows.
        gain = math.sqrt(2 * (1 + sandwich.lag) * model.nobs / max(1, model.residual_df))
        if sandwich.kind in _LEVERAGE_POWERS:
            gain /= float(np.nanmin(self._complement.low)) ** _LEVERAGE_POWERS[sandwich.kind]
        score_error = self._input_error + self._effect_error + 4 * self._kappa_error * self._residual_norm
        if len(sandwich.clusters) == 2:  # three terms cancel, and each may be as large as this
            norms = self._to_standard_errors(2 * gain * self._residual_norm)
            errors = self._to_standard_errors(2 * gain * score_error)
        else:
            norms = np.nan_to_num(np.sqrt(np.diag(exact)), posinf=np.inf)
            errors = self._to_standard_errors(gain * score_error) + norms * self.leverage_error
        return np.asarray(np.outer(norms, errors) + np.outer(errors, norms + errors))
