"""Counting outcomes, where one outcome such as `residual[*]` stands for every entry of an array."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from linreg_exact.cases.quantities import EVERY_ENTRY
from linreg_exact.grading.outcomes import Outcome, Verdict


def is_whole_array(outcome: Outcome) -> bool:
    """Return whether `outcome` stands for all the entries of an array quantity."""
    return outcome.id.quantity.read_array is not None and outcome.id.key == EVERY_ENTRY


def merge_array_entries(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Return `outcomes` without the stored entries that their array's `[*]` outcome already accounts for."""
    outcomes = list(outcomes)
    arrays = {(outcome.case.id, outcome.name): outcome for outcome in outcomes if is_whole_array(outcome)}

    def is_redundant(outcome: Outcome) -> bool:
        array = arrays.get((outcome.case.id, outcome.name))
        if array is None or array is outcome:
            return False
        if array.verdict is Verdict.UNSUPPORTED:
            return outcome.verdict is Verdict.UNSUPPORTED
        return array.fails or not outcome.fails

    return [outcome for outcome in outcomes if not is_redundant(outcome)]


def group_by_name(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """Return `outcomes` by quantity name."""
    groups: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.name].append(outcome)
    return dict(groups)


def count_graded_values(outcome: Outcome) -> int:
    """Return the number of graded values that `outcome` stands for."""
    if not outcome.is_graded:
        return 0
    return max(1, outcome.entries.graded_count) if outcome.entries else 1


def count_verdicts(outcomes: Iterable[Outcome]) -> Counter[Verdict]:
    """Return the number of values with each verdict. The failing entries of one array count as one value."""
    counts: Counter[Verdict] = Counter()
    for outcome in outcomes:
        if (entries := outcome.entries) is None:
            counts[outcome.verdict] += 1
            continue
        is_flagged = outcome.verdict not in (Verdict.PASS, Verdict.NOT_GRADED)
        counts[outcome.verdict] += is_flagged
        counts[Verdict.PASS] += max(0, entries.graded_count - max(entries.failure_count, is_flagged))
        counts[Verdict.NOT_GRADED] += max(0, entries.returned_count - entries.graded_count)
    return +counts


def compute_coverage(outcome: Outcome) -> float:
    """Return the fraction of the values behind `outcome` that the implementation answers for."""
    if outcome.verdict is Verdict.UNSUPPORTED:
        return 0.0
    entries = outcome.entries
    return entries.returned_count / entries.total_count if entries and entries.total_count else 1.0
