"""How near a stable method can be asked to come to each value, from how the value moves on nearby problems."""

import copy
import decimal
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np

from linreg_exact.cases.definition import NOT_NEGATIVE, Quantity, Rule, Size
from linreg_exact.cases.entries import get_index
from linreg_exact.cases.quantities import COEFFICIENT, QuantityId, causes_of
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import DOUBLE, Precision
from linreg_exact.grading.array_tolerance import ArrayTolerance
from linreg_exact.grading.digits import ARITHMETIC, Value, agreement, is_undefined, to_decimal, to_value
from linreg_exact.grading.error_bounds import ErrorBounds
from linreg_exact.grading.intervals import Intervals
from linreg_exact.grading.perturbation import ROUNDINGS, SAFETY_FACTOR, Perturbations
from linreg_exact.grading.scales import Scales
from linreg_exact.grading.tolerance import OPEN, Tolerance, limit_to

type Interval = tuple[Decimal, Decimal]

_TRIALS = 5
_SPARE_DIGITS = 5  # a value that one trial leaves with this many more than it needs can do without the others
_ROUGH = Decimal("0.01")  # beyond this share of itself, an error in sigma no longer acts in proportion


class Conditioning:
    """Works out tolerances for one problem. With `measures_attainable`, no trial is skipped."""

    def __init__(self, truth: Values, precision: Precision = DOUBLE, *, measures_attainable: bool = False) -> None:
        self._truth, self._model, self._precision = truth, truth.model, precision
        self._measures_attainable = measures_attainable
        self._scales, self._full = Scales(truth, precision), Tolerance(precision.pass_digits)
        self._solved: list[Values] = []
        self._with_norm: dict[Decimal, list[Values]] = {}
        self._arrays: dict[Quantity, ArrayTolerance] = {}

    @cached_property
    def _bounds(self) -> ErrorBounds:
        return ErrorBounds(self._truth, self._precision)

    @cached_property
    def _perturbations(self) -> Perturbations:
        return Perturbations(self._truth, self._precision)

    def _trials(self) -> Iterator[Values]:
        for seed in range(_TRIALS):
            if seed == len(self._solved):
                self._solved.append(self._perturbations.solved(seed))
            yield self._solved[seed]

    def tolerance(self, id_: QuantityId) -> Tolerance:
        """That of one value."""
        quantity = id_.quantity
        if quantity.rule is Rule.FIXED:
            return self._full
        if quantity.read_array:
            return self.get_array_tolerance(quantity).get_entry(get_index(self._truth, id_))
        with decimal.localcontext(ARITHMETIC):
            if self._is_rank_in_doubt:
                return OPEN
            truth = to_value(self._truth[id_])
            if truth is None and not quantity.applies(self._truth):  # R refuses this table once it drops a column
                return OPEN
            # A saturated fit has no sigma, but it has robust variances, which are zero.
            if truth is None or (truth.is_nan() and not self._model.residual_df and quantity.rule is not Rule.RATIO):
                return self._full
            return _RULES[quantity.rule](self, id_, truth)

    def get_array_tolerance(self, quantity: Quantity) -> ArrayTolerance:
        """Return the tolerance of every entry of an array quantity."""
        if quantity not in self._arrays:
            with decimal.localcontext(ARITHMETIC):
                self._arrays[quantity] = self._build_array_tolerance(quantity)
        return self._arrays[quantity]

    def _build_array_tolerance(self, quantity: Quantity) -> ArrayTolerance:
        assert quantity.read_array
        exact, model = quantity.read_array(self._truth), self._model
        stable = (
            Intervals(np.nan, np.nan) if self._is_rank_in_doubt else self._bounds.get_intervals(quantity.rule, exact)
        )
        scale = self._scales.get_array_scale(quantity, exact)
        tolerance = ArrayTolerance.build(quantity, self._precision, exact, stable, scale)
        if quantity.rule is Rule.ROBUST_COVARIANCE and self._is_two_way:
            tolerance = replace(tolerance, min_variance=-math.inf)
        if self._is_rank_in_doubt:
            return tolerance
        # An aliased coefficient's entries are undefined, and so is whatever needs sigma in a saturated fit.
        is_undefined = np.isnan(exact) & (not model.residual_df and "loo.sigma" not in causes_of(quantity.name))
        is_aliased = ~np.isin(np.arange(len(model.design.columns)), model.kept)
        for dimension, axis in enumerate(quantity.axes):
            if axis is COEFFICIENT:
                np.moveaxis(is_undefined, dimension, 0)[is_aliased] = True
        is_overflow = np.isinf(exact) & (quantity.size not in (Size.UNIT, Size.NONE))
        return tolerance.fix_entries(is_undefined | is_overflow)

    def zero_scale(self, id_: QuantityId) -> Decimal:
        """The scale that stands in for a value that is zero to the precision of the inputs, and 0 for any other."""
        truth, scale = to_value(self._truth[id_]), self._scales.get_scale(id_)
        with decimal.localcontext(ARITHMETIC):
            if truth is None or not truth.is_finite() or abs(truth) > scale.scaleb(-self._precision.pass_digits):
                return Decimal(0)
            if not truth:
                return scale
            interval = _spread(id_.quantity, truth, [to_value(trial[id_]) for trial in self._trials()])
            return scale if interval and interval[0] <= 0 <= interval[1] else Decimal(0)

    # One method for each rule

    def _bound_by_trials(self, id_: QuantityId, truth: Decimal, slack: Decimal = Decimal(0)) -> Tolerance:
        """`slack` is an absolute error that the trials do not show."""
        share = self._bounds.leverage_error if "robust.std.error" in causes_of(id_.name) else 0
        if share >= 1:
            return OPEN
        if not truth.is_finite():
            return self._full
        most, trials = self._precision.pass_digits, self._trials()
        first = to_value(next(trials)[id_])
        slack += abs(truth) * Decimal(share + SAFETY_FACTOR * ROUNDINGS * self._precision.roundoff)
        is_easy = truth and min(agreement(first, truth), agreement(truth + slack, truth)) >= most + _SPARE_DIGITS
        if is_easy and not self._measures_attainable:
            return self._full
        interval = _spread(id_.quantity, truth, [first, *(to_value(trial[id_]) for trial in trials)])
        if interval is None:
            return OPEN
        low, high, scale = interval[0] - slack, interval[1] + slack, self._scales.get_scale(id_)
        is_zero = low <= 0 <= high and abs(truth) <= scale.scaleb(-most)  # to the precision of the inputs
        scale = scale if is_zero else Decimal(0)
        attainable = min(self._precision.most_digits, agreement(low, truth, scale), agreement(high, truth, scale))
        if attainable >= (most if is_zero else 1):
            return Tolerance(min(most, math.floor(attainable)), scale, attainable=attainable)
        if is_zero:
            low, high = min(low, -scale.scaleb(-most)), max(high, scale.scaleb(-most))
        return limit_to(id_.quantity, self._precision, low, high, scale)

    def _bound_over_sigma(self, id_: QuantityId, truth: Decimal) -> Tolerance:
        return self._between_norms(id_, self._rough_norm) if self._rough_norm else self._bound_by_trials(id_, truth)

    def _bound_residual_norm(self, id_: QuantityId, truth: Decimal) -> Tolerance:
        """The error of a long sum is nearly orthogonal to the residuals, so it cannot cancel their norm."""
        tolerance = self._bound_by_trials(id_, truth)
        if not tolerance.limits or tolerance.scale:
            return tolerance
        ratio = Decimal(self._bounds.min_residual_ratio) / SAFETY_FACTOR
        low, high = tolerance.limits
        least = truth * ratio ** (2 if id_.quantity.size is Size.SQUARES else 1)
        return limit_to(id_.quantity, self._precision, max(low, least), high)

    def _bound_quartile(self, id_: QuantityId, truth: Decimal) -> Tolerance:
        """A quartile may be any row's residual, and the trials move only a few single rows."""
        return self._bound_by_trials(id_, truth, SAFETY_FACTOR * self._perturbations.row_rounding())

    def _bound_root_of_variance(self, id_: QuantityId, truth: Decimal) -> Tolerance:
        """Two-way clusters subtract one variance from others. If the result is zero, rounding can leave it no root."""
        may_be_negative = self._is_two_way and self.zero_scale(id_.beside(id_.quantity.spread))
        return OPEN if may_be_negative else self._bound_by_trials(id_, truth)

    def _bound_ratio(self, id_: QuantityId, truth: Decimal) -> Tolerance:
        """It is only noise if its divisor is zero to the precision of the inputs."""
        divisor = self.tolerance(id_.beside(id_.quantity.spread))
        is_saturated = not self._model.residual_df and self._truth.posed.sandwich
        if is_saturated or self._rough_norm or divisor.scale or not divisor.digits:
            return OPEN
        return self._bound_by_trials(id_, truth)

    def _bound_breusch_pagan(self, id_: QuantityId, truth: Decimal) -> Tolerance:
        """Squared residuals that are all alike give 0/0 too, but no nearby problem does."""
        return OPEN if truth.is_nan() else self._bound_ratio(id_, truth)

    @property
    def _is_two_way(self) -> bool:
        return len(self._truth.posed.questions.clusters) == 2

    # Where the residuals are mostly rounding error

    @cached_property
    def _rough_norm(self) -> Interval | None:
        """The least and the most that a stable method could give as the residuals' norm, if they are far apart."""
        norm = to_decimal(self._model.solution.residual_norm)
        changes = (abs(to_decimal(trial.model.solution.residual_norm) - norm) for trial in self._trials())
        first = next(changes)
        if first < (norm * _ROUGH).scaleb(-_SPARE_DIGITS):
            return None
        margin = SAFETY_FACTOR * max(first, *changes)
        if margin < norm * _ROUGH:
            return None
        if margin < norm:
            return norm - margin, norm + margin
        return Decimal(0), max(norm + margin, self._scales.response_norm.scaleb(-self._precision.pass_digits))

    def _between_norms(self, id_: QuantityId, norms: Interval) -> Tolerance:
        """What the value could be with either end as the residuals' norm, or anything between."""
        ends: list[Decimal] = []
        for norm in norms:
            if norm not in self._with_norm:
                self._with_norm[norm] = [_with_norm(each, norm) for each in (self._truth, *self._trials())]
            centre, *others = (to_value(each[id_]) for each in self._with_norm[norm])
            interval = _spread(id_.quantity, centre, others)
            if interval is None or (not norms[0] and interval[0] < 0 < interval[1]):  # it could be 0/0
                return OPEN
            ends += interval
        return limit_to(id_.quantity, self._precision, min(ends), max(ends))

    @cached_property
    def _is_rank_in_doubt(self) -> bool:
        """Whether a kept column is so near to being aliased that rounding could decide it."""
        model = self._model
        norms = [self._scales.get_norm(model.design.columns[column].values) for column in model.kept]
        limit = to_decimal(1 / (2 * self._precision.input_rounding))
        if sum(norm * to_decimal(error) for norm, error in zip(norms, model.solution.unit_errors, strict=True)) < limit:
            return False  # which spares working out the whole inverse
        columns = (model.solution.r_inverse[:, column] for column in range(model.rank))
        return any(
            sum(norm * abs(to_decimal(entry)) for norm, entry in zip(norms, column, strict=True)) > limit
            for column in columns
        )


_RULES: dict[Rule, Callable[[Conditioning, QuantityId, Decimal], Tolerance]] = {
    Rule.NEARBY: Conditioning._bound_by_trials,
    Rule.OVER_SIGMA: Conditioning._bound_over_sigma,
    Rule.RESIDUAL_NORM: Conditioning._bound_residual_norm,
    Rule.QUARTILE: Conditioning._bound_quartile,
    Rule.ROOT_OF_VARIANCE: Conditioning._bound_root_of_variance,
    Rule.RATIO: Conditioning._bound_ratio,
    Rule.BREUSCH_PAGAN: Conditioning._bound_breusch_pagan,
}


def _with_norm(values: Values, norm: Decimal) -> Values:
    model = values.model
    solution = copy.copy(model.solution)
    solution.residual_norm = model.engine.number(Fraction(norm))
    return replace(values, model=replace(model, solution=solution))


def _spread(quantity: Quantity, centre: Value, others: Sequence[Value]) -> Interval | None:
    """An interval round `centre` that holds the others with room to spare, or None if some have no value."""
    values = [value for value in (centre, *others) if value is not None and not is_undefined(value)]
    if centre is None or len(values) <= len(others):
        return None
    if all(value == centre for value in values):
        return centre, centre
    there, back = _even_scale(quantity)
    margin = SAFETY_FACTOR * max(abs(there(value) - there(centre)) for value in values)
    return (back(there(centre) - margin), back(there(centre) + margin)) if margin.is_finite() else None


def _even_scale(quantity: Quantity) -> tuple[Callable[[Decimal], Decimal], Callable[[Decimal], Decimal]]:
    """A transformation under which errors are as likely to go up as down, and its inverse."""
    if quantity.size is Size.NONE:
        return Decimal.ln, Decimal.exp
    if quantity.size is Size.SQUARES or (quantity.rule is Rule.OVER_SIGMA and quantity.range == NOT_NEGATIVE):
        return lambda square: abs(square).sqrt().copy_sign(square), lambda root: root * abs(root)
    return lambda value: value, lambda value: value
