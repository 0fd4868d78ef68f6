"""The verdict on all the entries of an array quantity."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from linreg_exact.cases.case import Case
from linreg_exact.cases.entries import get_id, get_index
from linreg_exact.cases.quantities import EVERY_ENTRY, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.data.columns import Array
from linreg_exact.grading.array_tolerance import ArrayTolerance
from linreg_exact.grading.outcomes import Entries, GradedArrays, Outcome, Verdict


@dataclass(frozen=True, eq=False)
class ReturnedArray:
    """An implementation's entries, in the shape of the exact array."""

    got: Array
    is_returned: Array


def grade_array(
    case: Case, truth: Values, tolerance: ArrayTolerance, returned: ReturnedArray, stored: Sequence[Outcome]
) -> Outcome:
    """Return one outcome for the whole array. `stored` are those of the entries that the fixture holds."""
    got, quantity = returned.got, tolerance.quantity
    fails = returned.is_returned & ~tolerance.contains(got)
    stored_failures = {get_index(truth, outcome.id): outcome for outcome in stored if outcome.fails}
    for index in stored_failures:
        fails[index] = True
    is_graded = fails | (returned.is_returned & ~tolerance.is_open)
    digits = np.where(is_graded, tolerance.count_correct_digits(got), np.inf)
    index = tuple(map(int, np.unravel_index(np.argmax(fails) if fails.any() else np.argmin(digits), got.shape)))
    counts = (int(np.count_nonzero(mask)) for mask in (returned.is_returned, is_graded, fails))
    returned_count, graded_count, failure_count = counts
    example = get_id(truth, quantity, index)
    arrays = GradedArrays(got, is_graded, fails, tolerance)
    entries = Entries(got.size, returned_count, graded_count, failure_count, example, arrays)
    verdict = Verdict.WRONG if failure_count else Verdict.PASS if graded_count else Verdict.NOT_GRADED
    detail = f"{failure_count:,} of {graded_count:,} entries fail. The first is {example}." if failure_count else ""
    return Outcome(
        case,
        QuantityId.of(quantity, EVERY_ENTRY),
        verdict,
        digits=float(digits.min()) if graded_count else None,
        tolerance=stored_failures[index].tolerance if index in stored_failures else tolerance.get_entry(index),
        got=Decimal(got[index]),
        truth=Decimal(repr(float(tolerance.exact[index]))),
        basis=truth,
        is_returned=bool(returned.is_returned[index]) or not failure_count,
        entries=entries,
        digits_lost=max(0, float((tolerance.attainable - digits).max())) if graded_count else None,
        detail=detail,
    )
