"""Finding a failure's cause by experiment: take one trait of the input away, and ask again.

A trait is named only if taking it away cures the failure. Whatever is not needed is left out, and so are as many
rows and terms as can be, which gives a small input for a bug report.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.checking.drafts import Draft
from linreg_exact.checking.implementations import Implementation
from linreg_exact.checking.traits import SPELLING, TRAITS, Kind, Trait, traits_of
from linreg_exact.common.errors import ErrorKind, LinregError
from linreg_exact.data.columns import Array
from linreg_exact.grading.findings import ROUGH_DIGITS, Finding, in_order, kind_of, symptom
from linreg_exact.grading.outcomes import Outcome, Verdict

# Work is counted in small requests, so that a result does not depend on the machine. The clock stops only a slow one.
_MOST_WORK = 3_000
_MOST_SHRINKING = 500  # for one failure
_MOST_SECONDS = 60
_MOST_RESTARTS = 3
_CURE_MARGIN = 2  # digits; a smaller gain could be luck
_FEW_ROWS, _FEW_COLUMNS = 40, 6
_TRIES_PER_SIZE = 4

EARLIER_CALLS = "after earlier calls, though not in a fresh process"
_EARLIER_CALLS_HERE = "on one call and not on another, so its answer depends on earlier calls"


class _Result(Enum):
    FAILS = auto()  # in the same way, and as badly
    CURED = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class Cause:
    """What experiments showed about one failure."""

    traits: Sequence[Trait]  # taking any of these away cures it
    smallest: Draft
    outcome: Outcome  # on that input

    @property
    def _least_rows(self) -> int:
        rows = self.smallest.length
        return rows if rows > _FEW_ROWS + len(self.smallest.design.columns) else 0

    @property
    def _least_columns(self) -> int:
        columns = len(self.smallest.design.columns)
        return columns if columns > _FEW_COLUMNS and self.is_on_plain_data else 0

    @property
    def _needs_several_terms(self) -> bool:
        return not self.traits and self.is_on_plain_data and len(self.smallest.term_labels) > 1

    @property
    def phrases(self) -> list[str]:
        """What sets it off, in words."""
        broader = {trait.narrows for trait in self.traits}
        sizes = {"rows": self._least_rows, "columns": self._least_columns}
        named = [trait.phrase for trait in self.traits if trait not in broader]
        named += [f"with as many as {count:,} {noun}" for noun, count in sizes.items() if count]
        return named or ["with more than one predictor"] * self._needs_several_terms

    @property
    def is_on_plain_data(self) -> bool:
        """Whether nothing about the smallest input is hard or degenerate."""
        return not traits_of(self.smallest, Kind.DEGENERATE, Kind.DIFFICULTY)

    def could_explain(self, draft: Draft) -> bool:
        """Whether another input has all that this failure needs."""
        is_large = draft.length >= self._least_rows and len(draft.design.columns) >= self._least_columns
        is_large &= len(draft.design.columns) > 2 or not self._needs_several_terms
        return is_large and set(self.traits) <= set(traits_of(draft, *{trait.kind for trait in self.traits}))


def draft_for(failure: Outcome) -> Draft:
    """With the quantities that are needed to tell the failure from a convention."""
    quantity = failure.id.quantity
    names = ["estimate", *quantity.follows[: quantity.is_tail], quantity.name, failure.error_quantity or ""]
    return Draft.of(failure.case, [name for name in dict.fromkeys(names) if name in QUANTITIES])


class Laboratory:
    """Runs experiments on one implementation, within a budget."""

    def __init__(self, implementation: Implementation) -> None:
        self._implementation = implementation
        self._work, self._restarts, self._deadline = 0.0, 0, time.monotonic() + _MOST_SECONDS
        self._has_memory = False

    @property
    def _has_budget(self) -> bool:
        return self._work < _MOST_WORK and time.monotonic() < self._deadline and not self._has_memory

    def with_causes(self, findings: Iterable[Finding], cases: Mapping[str, list[Outcome]]) -> list[Finding]:
        """The findings, each divided by its causes. `cases` is the whole run, in order."""
        merged: dict[tuple[Verdict, str], Finding] = {}
        for finding in findings:
            is_testable = (
                finding.verdict in (Verdict.WRONG, Verdict.ERROR)
                and finding.example.error_kind is not ErrorKind.WITHDRAWAL
            )
            for part in self._divide(finding, cases) if is_testable else [finding]:
                earlier = merged.get((part.verdict, part.cause))
                merged[part.verdict, part.cause] = (
                    replace(earlier, outcomes=earlier.outcomes + part.outcomes) if earlier else part
                )
        return in_order(merged.values())

    def _divide(self, finding: Finding, cases: Mapping[str, list[Outcome]]) -> Iterator[Finding]:
        pending = finding.by_case()
        unexplained: list[list[Outcome]] = []
        # Each repeat of a hang would cost a whole timeout.
        while pending and self._has_budget and finding.example.error_kind is not ErrorKind.TIMEOUT:
            group = pending.pop(0)
            failure = group[0]
            if phrase := self._dependence_on_history(failure):
                rest = [outcome for each in (*unexplained, *pending) for outcome in each]
                yield Finding(
                    finding.verdict, _headline(failure, phrase), group + rest, after=self._needed_first(failure, cases)
                )
                return
            if (cause := self.cause_of(failure)) is None:
                unexplained.append(group)
                continue
            alike = [each for each in pending if self._has_cause(each[0], cause)]
            pending = [each for each in pending if not any(each is other for other in alike)]
            outcomes = group + [outcome for each in alike for outcome in each]
            yield Finding(finding.verdict, describe(cause, cases[failure.case.id]), outcomes, cause.outcome)
        if rest := [outcome for group in (*unexplained, *pending) for outcome in group]:
            yield Finding(finding.verdict, symptom(rest[0]), rest)

    # Earlier calls

    def _fails_again(self, failure: Outcome) -> bool:
        self._work += 1
        return any(_is_like(outcome, failure) for outcome in self._implementation.grade(failure.case))

    def _dependence_on_history(self, failure: Outcome) -> str:
        fails_again = self._fails_again(failure)
        if (not fails_again or self._restarts < _MOST_RESTARTS) and self._implementation.restart():
            self._restarts += 1
            self._has_memory = not self._fails_again(failure)
            return EARLIER_CALLS if self._has_memory else ""
        self._has_memory = not fails_again
        return _EARLIER_CALLS_HERE if self._has_memory else ""

    def _needed_first(self, failure: Outcome, cases: Mapping[str, list[Outcome]]) -> tuple[str, ...]:
        """The fewest of the cases just before it that make it fail again, or else all of them."""
        ids = list(cases)
        earlier = [
            cases[case][0].case
            for case in ids[: ids.index(failure.case.id)]
            if any(each.is_graded for each in cases[case])
        ]
        for count in (1, 2, 4, 8):
            if count < len(earlier) and self._implementation.restart():
                for case in earlier[-count:]:
                    self._implementation.grade(case)
                if self._fails_again(failure):
                    return tuple(case.id for case in earlier[-count:])
        return tuple(case.id for case in earlier)

    # Traits

    def _try(self, change: Callable[[Draft], Draft], draft: Draft, failure: Outcome) -> tuple[_Result, Draft, Outcome]:
        """What comes of one change, with the changed input and its failure if it still fails.

        If the change has made the data degenerate in a new way, a failure may have a new cause, so it is unclear.
        """
        try:
            changed = change(draft)
            columns = len(changed.design.columns)
            self._work += 1 + changed.length * columns / 5_000 + (columns / 25) ** 3
            is_new_problem = not set(traits_of(changed, Kind.DEGENERATE)) <= set(traits_of(draft, Kind.DEGENERATE))
            outcomes = self._implementation.grade(changed.case)
        except LinregError:
            return _Result.UNCLEAR, draft, failure
        if alike := [outcome for outcome in outcomes if _is_like(outcome, failure)]:
            worst = min(alike, key=lambda outcome: outcome.digits or 0)
            is_as_bad = (worst.digits or 0) < (failure.digits or 0) + _CURE_MARGIN and not is_new_problem
            return (_Result.FAILS, changed, worst) if is_as_bad else (_Result.UNCLEAR, draft, failure)
        return _Result.CURED if _is_cure(outcomes, failure) else _Result.UNCLEAR, draft, failure

    def cause_of(self, failure: Outcome) -> Cause | None:
        """None if the failure cannot be had again, or the budget runs out."""
        result, draft, shown = self._try(lambda draft: draft, draft_for(failure), failure)
        if result is not _Result.FAILS:
            return None
        limit, may_rewrite = self._work + _MOST_SHRINKING, True

        def keep_if_it_fails(change: Callable[[Draft], Draft]) -> _Result:
            nonlocal draft, shown
            if self._work > limit or not self._has_budget:
                return _Result.UNCLEAR
            result, changed, outcome = self._try(change, draft, failure)
            if result is _Result.FAILS:
                draft, shown = changed, outcome
            return result

        while draft.length > 10 * _FEW_ROWS and keep_if_it_fails(_first_half) is _Result.FAILS:
            pass
        if SPELLING in traits_of(draft, Kind.FORMULA):
            may_rewrite = keep_if_it_fails(SPELLING.remove) is _Result.FAILS
        for _ in range(2):  # a term or a row may be needed only until a trait has gone
            if may_rewrite:
                _shrink(lambda: len(draft.term_labels), lambda kept: keep_if_it_fails(_with_terms(kept)))
            for trait in (trait for trait in TRAITS if trait.kind is not Kind.DETAIL):
                if (may_rewrite or trait.kind is not Kind.FORMULA) and _has(draft, trait):
                    keep_if_it_fails(trait.remove)
        _shrink(lambda: draft.length, lambda kept: keep_if_it_fails(lambda each: each.take(kept)))
        traits = self._curing(draft, shown, may_rewrite)
        return Cause(traits, draft, shown) if self._has_budget else None

    def _curing(self, draft: Draft, failure: Outcome, may_rewrite: bool) -> list[Trait]:
        found: list[Trait] = []
        for trait in traits_of(draft):
            has_data_cause = any(each.kind in (Kind.DEGENERATE, Kind.DIFFICULTY, Kind.DETAIL) for each in found)
            is_hidden = trait is not SPELLING and not may_rewrite and trait.kind in (Kind.FORMULA, Kind.DETAIL)
            # A small change in the data can hide a rounding error by luck.
            is_hidden |= trait.kind is Kind.DETAIL and (failure.digits or 0) >= ROUGH_DIGITS
            if is_hidden or (has_data_cause and trait.kind not in (Kind.OPTION, Kind.FORMULA)):
                continue
            if self._try(trait.remove, draft, failure)[0] is _Result.CURED:
                found.append(trait)
        return found

    def _has_cause(self, failure: Outcome, cause: Cause) -> bool:
        """Whether the same removal cures this failure too. A fault on plain data needs no other explanation."""
        if not cause.phrases:
            return cause.is_on_plain_data
        draft = draft_for(failure)
        if not self._has_budget or not cause.could_explain(draft):
            return False
        return not cause.traits or self._try(cause.traits[-1].remove, draft, failure)[0] is _Result.CURED


@np.errstate(all="ignore")
def _has(draft: Draft, trait: Trait) -> bool:
    return bool(trait.is_in(draft))


def _is_like(outcome: Outcome, failure: Outcome) -> bool:
    is_same_kind = outcome.verdict is failure.verdict and outcome.error_kind is failure.error_kind
    return is_same_kind and kind_of(outcome) == kind_of(failure)


def _is_cure(outcomes: Sequence[Outcome], failure: Outcome) -> bool:
    """Not if it passes only because the change has made less of it required."""
    if any(outcome.verdict is Verdict.ERROR for outcome in outcomes):
        return False
    if failure.verdict is Verdict.ERROR or not failure.id.quantity.is_asked:
        return any(outcome.is_graded for outcome in outcomes)
    own = [outcome for outcome in outcomes if outcome.name == failure.name and outcome.is_graded]
    least = (failure.digits or 0) + _CURE_MARGIN
    is_sound = (
        each.verdict is Verdict.CONVENTION or (each.verdict is Verdict.PASS and (each.digits or 0) >= least)
        for each in own
    )
    return bool(own) and all(is_sound)


def _first_half(draft: Draft) -> Draft:
    return draft.take(np.arange(draft.length // 2))


def _with_terms(kept: Array) -> Callable[[Draft], Draft]:
    return lambda draft: draft.rewritten([draft.term_labels[index] for index in kept])


def _shrink(count: Callable[[], int], attempt: Callable[[Array], _Result]) -> None:
    """Tries leaving out runs of items, from half of them down to one at a time. `attempt` keeps a change that fails."""
    size = count() // 2
    while size:
        end, misses = count(), 0
        while end > 0 and size < count() and (misses < _TRIES_PER_SIZE or count() <= _FEW_ROWS):
            is_kept = attempt(np.r_[: max(0, end - size), end : count()]) is _Result.FAILS
            end, misses = end - size, 0 if is_kept else misses + 1
        size = (size + 1) // 2 if size > 1 else 0


def _headline(failure: Outcome, trigger: str) -> str:
    """An error's own message comes last, so that it is clear where it ends."""
    seen = symptom(failure)
    if failure.verdict is Verdict.ERROR:
        return f"{trigger[0].upper()}{trigger[1:]}: {seen}"
    return f"{seen} {trigger}"


def describe(cause: Cause, beside: Sequence[Outcome]) -> str:
    """A finding's headline. `beside` are the other outcomes of the case that first showed it."""
    alike = [cause.outcome, *(outcome for outcome in beside if _is_like(outcome, cause.outcome))]
    failure, phrases = min(alike, key=lambda outcome: outcome.digits or 0), cause.phrases
    if phrases:
        return _headline(failure, ", and ".join(phrases))
    if not cause.is_on_plain_data:
        return symptom(failure)
    if symptom(failure) == kind_of(failure):
        return f"{symptom(failure)}, even on plain data"
    got, quantity = float(failure.got or 0), failure.id.quantity
    inputs = [outcome for outcome in beside if outcome.name in quantity.follows and outcome.is_graded]
    if "level" in quantity.needs and inputs and not any(outcome.fails for outcome in inputs):
        return f"{symptom(failure)}, though what it is made from is right, so its quantile is rough"
    if float(f"{got:.9g}") == got:
        return f"{symptom(failure)}, even on plain data: it is rounded"
    is_single = np.float32(got) == np.float64(got)
    return f"{symptom(failure)}, even on plain data{': it is a float32' * bool(is_single)}"
