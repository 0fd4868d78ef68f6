"""Whether a convention predicts every entry of an array quantity."""

import numpy as np

from linreg_exact.cases.values import Values
from linreg_exact.data.columns import Array
from linreg_exact.grading.array_tolerance import ArrayTolerance
from linreg_exact.grading.fit_tolerance import generate_trials
from linreg_exact.grading.outcomes import Outcome
from linreg_exact.grading.perturbation import SAFETY_FACTOR
from linreg_exact.grading.tolerance import SURE_DIGITS


@np.errstate(all="ignore")
def predicts_array(outcome: Outcome, variant: Values, is_attested: bool) -> bool:
    """Return whether each graded entry of `outcome` would pass if the array of `variant` were the exact one."""
    arrays, read_array = outcome.entries and outcome.entries.arrays, outcome.id.quantity.read_array
    assert arrays
    assert read_array
    got, tolerance, predicted = arrays.got, arrays.tolerance, read_array(variant)
    is_changed = (predicted != tolerance.exact) & ~(np.isnan(predicted) & np.isnan(tolerance.exact))
    if (arrays.fails & ~is_changed).any():
        return False
    is_tested, error = arrays.is_graded & is_changed, np.abs(got - predicted)
    is_equal = (got == predicted) | (~np.isfinite(predicted) & ~np.isfinite(got) & (np.isnan(got) | is_attested))
    is_equal |= is_attested & (error < float(tolerance.precision.smallest))

    def is_within(radius: Array) -> bool:
        return bool((is_equal | (error <= radius))[is_tested].all())

    if not (variant.model.svd or variant.model.definitions.dropped_columns):
        return is_within(_carry_over(tolerance, predicted, is_attested))
    radius = np.abs(predicted) * 10.0**-tolerance.max_digits
    trials = generate_trials(variant, tolerance.precision)
    while not is_within(radius):
        if (trial := next(trials, None)) is None:
            return False
        change = np.nan_to_num(np.abs(read_array(trial) - predicted), posinf=0) * is_tested
        radius = np.maximum(radius, SAFETY_FACTOR * _get_normwise_size(tolerance, change))
    return True


def _carry_over(tolerance: ArrayTolerance, predicted: Array, is_attested: bool) -> Array:
    """Return the allowed error about `predicted`. An attested convention may lose one more digit."""
    low, high, _ = tolerance.allowed
    ratio = np.where(tolerance.scale > 0, 1, np.abs(predicted / tolerance.exact))
    radius = np.nan_to_num((high - low) / 2 * np.where(predicted == 0, 1, ratio), posinf=0)
    sizes = np.nan_to_num(np.abs(predicted), posinf=0)
    size = _get_normwise_size(tolerance, sizes)
    # An entry that R leaves undefined has no tolerance to carry over, so it is judged on the largest entry.
    largest = max(sizes.max(), tolerance.scale.max()) * 10.0**-tolerance.max_digits
    radius, size = np.where(np.isnan(tolerance.exact), largest, radius), np.where(predicted == 0, np.inf, size)
    if is_attested:
        return np.asarray(radius * np.where(tolerance.required > 1, 10, 1))
    return np.asarray(np.minimum(radius, size * 10.0**-SURE_DIGITS))


def _get_normwise_size(tolerance: ArrayTolerance, sizes: Array) -> Array:
    """Return the size of each entry's column or, for a covariance, of its two variances, if that is larger."""
    if tolerance.quantity.is_covariance:
        return np.asarray(np.maximum(sizes, np.outer(*[np.sqrt(np.diag(sizes))] * 2)))
    return np.broadcast_to(sizes.max(axis=0), sizes.shape)
