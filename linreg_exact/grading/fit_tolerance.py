"""The tolerance around a value that another fit predicts, from how that fit moves under its solver's backward error.

The tolerance is always a bounded interval, so a convention cannot leave a value ungraded.
"""

import decimal
from collections.abc import Hashable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from typing import cast

from linreg_exact.cases.definition import ANY, Size
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import Precision
from linreg_exact.grading.digits import ARITHMETIC, Value, to_value
from linreg_exact.grading.outcomes import Outcome
from linreg_exact.grading.perturbation import SAFETY_FACTOR, Perturbations
from linreg_exact.grading.tolerance import Tolerance

_TRIAL_COUNT = 5
_REJECTION_FACTOR = 10**4  # an error this many times the change in one trial needs no further trials


def is_within_fit_tolerance(outcome: Outcome, fit: Values) -> bool:
    """Whether the value is the fit's, to the required digits or within a backward-stable solver's error."""
    predicted, got, precision = to_value(fit[outcome.id]), outcome.got, outcome.case.precision
    quantity = replace(outcome.id.quantity, range=ANY)  # a truncated fit's R² can be negative
    if got in Tolerance(max(outcome.required, precision.pass_digits)).allowed(predicted, quantity, precision):
        return True
    if got is None or predicted is None or not got.is_finite():
        return False
    if not predicted.is_finite():
        return _is_ratio_to_zero_sigma(outcome, fit)
    with decimal.localcontext(ARITHMETIC):
        is_logarithmic = quantity.size is Size.NONE and predicted > 0

        def measure_error(value: Decimal) -> Decimal:
            return abs((max(value, precision.smallest) / predicted).ln() if is_logarithmic else value - predicted)

        for trial in _generate_trial_values(outcome, fit):
            change = measure_error(trial) if trial is not None and trial.is_finite() else Decimal(0)
            if not SAFETY_FACTOR * change < measure_error(got) <= _REJECTION_FACTOR * change:
                return measure_error(got) <= SAFETY_FACTOR * change and (got >= 0 or not is_logarithmic)
    return False


def _is_ratio_to_zero_sigma(outcome: Outcome, fit: Values) -> bool:
    """Whether the value is a perfect fit's estimate over its standard error, both as the solver may round them."""
    if outcome.name != "t.value" or not fit.model.residual_df or fit.model.sigma != 0 or outcome.got is None:
        return False
    sizes = [trial.copy_abs() for trial in _generate_trial_values(outcome, fit) if trial and trial.is_finite()]
    return bool(sizes) and outcome.got.copy_abs() >= min(sizes) / SAFETY_FACTOR


def _generate_trial_values(outcome: Outcome, fit: Values) -> Iterator[Value]:
    return (to_value(trial[outcome.id]) for trial in generate_trials(fit, outcome.case.precision))


def generate_trials(fit: Values, precision: Precision) -> Iterator[Values]:
    """Yield the values of `fit` on problems that differ by its solver's backward error."""
    return (_solve_trial(fit, precision, seed) for seed in range(_TRIAL_COUNT))


@lru_cache(maxsize=8 * _TRIAL_COUNT)
def _solve_trial(fit: Values, precision: Precision, seed: int) -> Values:
    solved = _get_solved_trials(cast(Hashable, fit.model.solution), precision)
    if seed not in solved:
        solved[seed] = Perturbations(fit, precision).solved(seed)
    return solved[seed].redefine(**vars(fit.model.definitions))


@lru_cache(maxsize=4)
def _get_solved_trials(_solution: Hashable, _precision: Precision) -> dict[int, Values]:
    """Return the trials by seed. Variants that differ only in their statistics share a solution, and so share these."""
    return {}
