"""Comparing a run with a baseline. A change is excused only if the baseline saw that value vary."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from linreg_exact.cases.catalogue import FIRST_VERSION, is_later
from linreg_exact.cases.quantities import ARGUMENTS, QUANTITIES, QuantityId, name_in, order_of
from linreg_exact.checking.baselines import FAILING, WHOLE_CASE, Baseline, Entry, RecordedCase, whole_digits
from linreg_exact.checking.counting import group_by_name, is_whole_array
from linreg_exact.common.errors import ErrorKind
from linreg_exact.common.numerals import rounding_to
from linreg_exact.grading.digits import agreement, is_undefined, to_text
from linreg_exact.grading.levels import Level
from linreg_exact.grading.outcomes import Outcome, Verdict

# A few variants do not show the whole range of the last bits. tools/measure_slack.py checks that this covers the rest.
SLACK = 2
# The first suite version that grades values which a fixture does not store, and records digits for a pass in a range.
WHOLE_REPLY_VERSION = "1.3.0"


@dataclass(frozen=True)
class Change:
    """One difference from the baseline."""

    case: str
    message: str
    outcome: Outcome  # the value, or one of the values, that it is about

    @property
    def order(self) -> tuple[int, int, float]:
        """The plainest first, causes before their effects, and then the worst."""
        return self.outcome.level, order_of(self.outcome.name), self.outcome.digits or 0


@dataclass
class Comparison:
    """How a run stands against a baseline."""

    compared: list[str] = field(default_factory=list)  # the cases that both have
    regressions: list[Change] = field(default_factory=list)
    known: list[Outcome] = field(default_factory=list)  # failures that it has recorded
    newer: list[Outcome] = field(default_factory=list)  # failures that its version of the suite could not have shown
    newer_digits: list[Change] = field(default_factory=list)  # low digits that its version did not record
    improvements: list[Change] = field(default_factory=list)
    unrecorded: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)

    def of_cases(self, ids: Collection[str]) -> Comparison:
        """The part that concerns these cases."""
        return Comparison(
            compared=[case for case in self.compared if case in ids],
            regressions=[change for change in self.regressions if change.case in ids],
            known=[outcome for outcome in self.known if outcome.case.id in ids],
            newer=[outcome for outcome in self.newer if outcome.case.id in ids],
            newer_digits=[change for change in self.newer_digits if change.case in ids],
            improvements=[change for change in self.improvements if change.case in ids],
            unrecorded=[case for case in self.unrecorded if case in ids],
        )


def compare(
    baseline: Baseline,
    cases: Mapping[str, list[Outcome]],
    is_selected: Callable[[str], bool],
    required: Level = Level.EXTREME,
) -> Comparison:
    """Values above the required level cannot regress."""
    comparison = Comparison(stale=[case for case in baseline.cases if case not in cases and is_selected(case)])
    for case, outcomes in cases.items():
        if case in baseline.cases:
            comparison.compared.append(case)
        elif any(outcome.is_graded for outcome in outcomes):
            comparison.unrecorded.append(case)
        _compare_case(case, baseline.cases.get(case, RecordedCase(baseline.suite)), outcomes, comparison)
    comparison.regressions = sorted(
        (each for each in comparison.regressions if each.outcome.level <= required), key=lambda each: each.order
    )
    return comparison


def _compare_case(case: str, recorded: RecordedCase, outcomes: list[Outcome], comparison: Comparison) -> None:
    entries, groups = recorded.entries, group_by_name(outcomes)
    comparable = [outcome for outcome in outcomes if not _is_unrecordable(outcome, recorded)]
    regressions = _find_missing_values(case, recorded, comparable)
    accounted_names = {ARGUMENTS.name, *groups, *(change.outcome.name for change in regressions)}
    names = dict.fromkeys(name_in(key) for key in entries if key != WHOLE_CASE)
    comparison.stale += [f"{case} {name}" for name in names if name not in accounted_names]
    recovered_names = _find_recovered_quantities(entries, groups)
    known: list[Outcome] = []
    newer: list[Outcome] = []
    for outcome in (outcome for outcome in outcomes if outcome.verdict is not Verdict.UNSUPPORTED):
        message = None if outcome.name in recovered_names else _regression(outcome, recorded)
        if _is_unrecordable(outcome, recorded) or _is_newer(outcome, recorded.suite):
            is_known_error = outcome.verdict is Verdict.ERROR and message is None
            (known if is_known_error else newer).extend([outcome] if outcome.fails else [])
        elif message and _has_unrecordable_digits(outcome, recorded):
            digits = math.floor(10 * (outcome.digits or 0)) / 10
            comparison.newer_digits.append(Change(case, f"{outcome.id} has {digits} correct digits", outcome))
        elif message:
            regressions.append(Change(case, f"{outcome.id} {message}", outcome))
        elif outcome.fails:
            (newer if _is_reclassified(outcome, recorded) else known).append(outcome)
    array_names = {outcome.name for outcome in outcomes if is_whole_array(outcome)}
    comparison.regressions += _keep_one_per_array(regressions, array_names, lambda change: change.outcome)
    regressed_arrays = array_names & {change.outcome.name for change in regressions}
    known = [outcome for outcome in known if outcome.name not in regressed_arrays]
    comparison.known += _keep_one_per_array(known, array_names, lambda outcome: outcome)
    counted_arrays = regressed_arrays | (array_names & {outcome.name for outcome in known})
    newer = [outcome for outcome in newer if outcome.name not in counted_arrays]
    comparison.newer += _keep_one_per_array(newer, array_names, lambda outcome: outcome)
    comparison.improvements += [] if regressions else _improvements(case, entries, comparable)


def _keep_one_per_array[T](
    items: list[T], array_names: Collection[str], get_outcome: Callable[[T], Outcome]
) -> list[T]:
    """Return `items` with one for each of `array_names`: that of the `[*]` outcome, or else the first."""
    selected: dict[str, T] = {}
    for item in items:
        outcome = get_outcome(item)
        key = outcome.name if outcome.name in array_names else outcome.id
        if key not in selected or is_whole_array(outcome):
            selected[key] = item
    return list(selected.values())


def _is_unrecordable(outcome: Outcome, recorded: RecordedCase) -> bool:
    """Return whether the baseline's suite version graded only stored values, and `outcome` is not one."""
    is_unstored = outcome.id.quantity.is_asked and not outcome.is_stored
    has_array_line = is_whole_array(outcome) and outcome.id in recorded.entries
    return is_unstored and is_later(WHOLE_REPLY_VERSION, recorded.suite) and not has_array_line


def _has_unrecordable_digits(outcome: Outcome, recorded: RecordedCase) -> bool:
    """Return whether `outcome` passes within a range, for which the baseline's suite version recorded no digits."""
    is_in_range = outcome.verdict is Verdict.PASS and not outcome.required
    return is_in_range and is_later(WHOLE_REPLY_VERSION, recorded.suite)


def _is_reclassified(outcome: Outcome, recorded: RecordedCase) -> bool:
    """Return whether a wrong value was recorded as a convention before conventions had to predict their values."""
    entry = recorded.entries.get(outcome.id) or recorded.entries.get(outcome.name)
    was_convention = entry is not None and entry.verdicts == {Verdict.CONVENTION}
    return outcome.verdict is Verdict.WRONG and was_convention and is_later(WHOLE_REPLY_VERSION, recorded.suite)


def _find_recovered_quantities(entries: Mapping[str, Entry], groups: Mapping[str, list[Outcome]]) -> set[str]:
    """Return the quantities that only ever ended in an error, and that belong to a partly right answer now."""

    def has_pass(outcome: Outcome) -> bool:
        counts = outcome.entries
        return outcome.verdict is Verdict.PASS or bool(counts and counts.graded_count > counts.failure_count > 0)

    partly_right = {name for name, group in groups.items() if any(map(has_pass, group))}
    if _is_error_only(entries):
        return set(groups) if partly_right else set()
    answered = {name_in(key) for key, entry in entries.items() if entry.verdicts != {Verdict.ERROR}}
    return (partly_right & set(map(name_in, entries))) - answered


def _is_error_only(entries: Mapping[str, Entry]) -> bool:
    """Return whether the case ended in an error every time that it was recorded."""
    return list(entries) == [WHOLE_CASE] and Verdict.ERROR in entries[WHOLE_CASE].verdicts


def _is_newer(outcome: Outcome, version: str) -> bool:
    """Whether the value has been added, or has been graded differently, since that version of the suite."""
    expected = outcome.case.quantities.get(outcome.id)
    if is_later((expected and expected.since) or outcome.case.since, version):
        return True
    if version != FIRST_VERSION:
        return False
    # The first version passed Inf for NA, recorded no digits for a zero, and knew nothing of these other faults.
    is_inf_for_na = is_undefined(outcome.truth) and outcome.got is not None and outcome.got.is_infinite()
    is_worked_out = (
        expected is not None and expected.digits is None and outcome.required < outcome.case.precision.pass_digits
    )
    is_out_of_range = outcome.verdict is Verdict.WRONG and (outcome.digits or 0) >= outcome.required
    is_new_fault = outcome.is_quantity_error or expected is None or (is_out_of_range and not outcome.tolerance.limits)
    return is_inf_for_na or is_worked_out or is_new_fault or (bool(outcome.scale) and not outcome.fails)


def _find_missing_values(case: str, recorded: RecordedCase, outcomes: list[Outcome]) -> list[Change]:
    """Return a change for each quantity that has fewer values than its lines in the baseline."""
    groups = group_by_name(outcomes)
    changes: dict[str, Change] = {}
    for key, entry in recorded.entries.items():
        name = name_in(key)
        group = groups.get(name, [])
        returned = [outcome for outcome in group if outcome.verdict is not Verdict.UNSUPPORTED]
        unsupported = [outcome for outcome in group if outcome.verdict is Verdict.UNSUPPORTED]
        if key == name:
            is_missing = sum(not is_whole_array(outcome) for outcome in returned) < (entry.values or 1)
            candidates = [outcome for outcome in unsupported if not is_whole_array(outcome)]
        else:
            is_missing = all(outcome.id != key for outcome in returned)
            candidates = [outcome for outcome in unsupported if outcome.id == key]
        if not is_missing:
            continue
        if candidates:
            outcome, subject = candidates[0], str(candidates[0].id)
        elif _expects_unstored_values(name, recorded, outcomes):
            outcome = Outcome(outcomes[0].case, QuantityId.of(QUANTITIES[name]), Verdict.UNSUPPORTED)
            subject = f"a value of {name}" if key == name else key
        else:
            continue
        changes.setdefault(name, Change(case, f"{subject if returned else name} is no longer returned", outcome))
    return list(changes.values())


def _expects_unstored_values(name: str, recorded: RecordedCase, outcomes: list[Outcome]) -> bool:
    """Return whether the reply should hold the quantity `name`. An unstored value that it omits has no outcome."""
    quantity = QUANTITIES.get(name)
    if quantity is None or not quantity.is_asked or is_later(WHOLE_REPLY_VERSION, recorded.suite):
        return False
    case = next((outcome.case for outcome in outcomes if outcome.is_returned), None)  # None after an error or refusal
    return case is not None and quantity.table in ("", *case.tables) and bool(quantity.applies(case.in_doubles.exact))


def _regression(outcome: Outcome, recorded: RecordedCase) -> str | None:
    entries, verdict = recorded.entries, outcome.verdict
    entry = entries.get(outcome.id) or (None if is_whole_array(outcome) else entries.get(outcome.name))
    if verdict is Verdict.ERROR:
        line = entry if outcome.is_quantity_error and not _is_error_only(entries) else entries.get(WHOLE_CASE)
        # An erratic fit has a pivot that is mere rounding error. On another machine that pivot may be exactly zero.
        is_known = line and (
            Verdict.ERROR in line.verdicts or (outcome.error_kind is ErrorKind.REFUSAL and line.steady == 0)
        )
        return None if is_known else "now ends in an error"
    if entry is None:
        return "is a new failure" if outcome.fails else None
    if (counts := outcome.entries) and counts.returned_count < min(entry.values or 0, counts.total_count):
        return f"had {entry.values:,} entries, and now has {counts.returned_count:,} of {counts.total_count:,}"
    if verdict is Verdict.NOT_GRADED:
        # Format 1 did not record this verdict, so its line for a quantity says nothing about such a value.
        had_passed = entry.verdicts <= {Verdict.PASS, Verdict.AS_R} and recorded.suite != FIRST_VERSION
        return "passed, and is now not graded" if had_passed and not _is_open_in_fixture(outcome) else None
    if outcome.accepted and entry.verdicts.isdisjoint(FAILING):
        return f"passed, and now follows the accepted convention {' with '.join(outcome.conventions)}"
    if verdict is Verdict.AS_R:
        return None if entry.verdicts & {Verdict.AS_R, *FAILING} else "was right, and now follows R's rule for rank"
    if outcome.fails and entry.verdicts.isdisjoint(FAILING) and not _is_near_miss(outcome, entry):
        return "is a new failure"
    if verdict is Verdict.WRONG and entry.verdicts == {Verdict.CONVENTION} and not _is_reclassified(outcome, recorded):
        return "followed a convention, and is now wrong"
    if outcome.fails and entry.pinned and agreement(outcome.got, entry.pinned_value) < (entry.steady or 0) - SLACK:
        return f"was {entry.pinned}, and has changed to {to_text(outcome.got and rounding_to(17).plus(outcome.got))}"
    if (
        verdict is not Verdict.CONVENTION
        and outcome.digits is not None
        and outcome.digits < (entry.digits or 0) - SLACK
    ):
        return f"fell from {entry.digits} correct digits to {math.floor(10 * outcome.digits) / 10}"
    return None


def _is_open_in_fixture(outcome: Outcome) -> bool:
    """Return whether the fixture requires nothing of this returned value, whatever the implementation does."""
    expected = outcome.case.quantities.get(outcome.id)
    return outcome.is_returned and expected is not None and expected.digits == 0 and not expected.low


def _is_near_miss(outcome: Outcome, entry: Entry) -> bool:
    """Whether it was seen so near to the line that the slack takes it over. It must still be roughly right."""
    digits = outcome.digits or 0
    is_in_slack = entry.digits is not None and digits >= max(entry.digits - SLACK, outcome.required / 2, 1)
    is_inaccurate_only = outcome.entries is not None or not outcome.detail  # an array's detail only counts its failures
    return outcome.verdict is Verdict.WRONG and is_inaccurate_only and is_in_slack


def _improvements(case: str, entries: Mapping[str, Entry], outcomes: list[Outcome]) -> list[Change]:
    graded = [outcome for outcome in outcomes if outcome.is_graded]
    if _is_error_only(entries) and any(outcome.verdict is not Verdict.ERROR for outcome in graded):
        return [Change(case, "no longer ends in an error", graded[0])]
    by_line: dict[str, list[Outcome]] = {}
    for outcome in graded:
        has_own_line = outcome.id in entries or is_whole_array(outcome)
        by_line.setdefault(outcome.id if has_own_line else outcome.name, []).append(outcome)
    changes = []
    for key, now in by_line.items():
        entry, digits = entries.get(key), whole_digits(now)
        if entry is None or any(outcome.verdict is not Verdict.PASS for outcome in now):
            continue
        if entry.verdicts.isdisjoint((Verdict.PASS, Verdict.NOT_GRADED)):
            changes.append(Change(case, f"{key} now passes", now[0]))
        elif digits is not None and entry.digits is not None and digits > (entry.best or entry.digits) + SLACK:
            changes.append(
                Change(case, f"{key} rose from {entry.best or entry.digits} correct digits to {digits}", now[0])
            )
    return changes
