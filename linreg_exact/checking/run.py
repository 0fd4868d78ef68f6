"""One implementation's outcomes on some cases, with its findings and its standing against a baseline."""

import shlex
import statistics
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from linreg_exact.adapters.messages import Declaration
from linreg_exact.cases.case import Case
from linreg_exact.cases.catalogue import suite_of
from linreg_exact.checking.counting import compute_coverage, count_graded_values, count_verdicts, merge_array_entries
from linreg_exact.checking.experiments import Laboratory
from linreg_exact.checking.implementations import External, Implementation
from linreg_exact.checking.level_assessment import LevelAssessment, assess_quantities, assess_run
from linreg_exact.checking.regressions import Change, Comparison
from linreg_exact.common.progress import Track, silently
from linreg_exact.grading.conventions import accepting
from linreg_exact.grading.findings import Finding, group_failures
from linreg_exact.grading.levels import Level
from linreg_exact.grading.outcomes import Outcome, Verdict


@dataclass(frozen=True)
class DigitsLost:
    """How many fewer correct digits a run has than a backward-stable algorithm can give."""

    median: float
    worst: float
    worst_outcome: Outcome


@dataclass(frozen=True)
class Run:
    """Iterating gives every outcome."""

    declaration: Declaration
    cases: Mapping[str, list[Outcome]]  # by case id
    arguments: Sequence[str] = ()  # those of `linreg-exact check` that select the implementation and the fixtures
    comparison: Comparison | None = None  # with a baseline
    findings: Sequence[Finding] = ()
    required: Level = Level.EXTREME  # failures above this level do not count
    undeclared: Sequence[str] = ()  # the features for lack of which it was not sent some case
    must_reach_level: bool = False  # whether `required` was given explicitly, so that it needs coverage too
    not_admitted: Collection[str] = ()  # the ids of the cases that its declaration excludes
    digits: int | None = None  # the value of --digits
    grading_arguments: Sequence[str] = ()  # the options of `linreg-exact check` that can change a verdict
    baseline_path: Path | None = None
    selection_arguments: Sequence[str] | None = None  # set if a regression needs the earlier cases to reproduce

    def __iter__(self) -> Iterator[Outcome]:
        return (outcome for outcomes in self.cases.values() for outcome in outcomes)

    def of_cases(self, ids: Collection[str]) -> Run:
        """The part of the run that concerns these cases."""
        cases = {case: outcomes for case, outcomes in self.cases.items() if case in ids}
        findings = [
            replace(finding, outcomes=own)
            for finding in self.findings
            if (own := [outcome for outcome in finding.outcomes if outcome.case.id in ids])
        ]
        return replace(
            self, cases=cases, comparison=self.comparison and self.comparison.of_cases(ids), findings=findings
        )

    def by_suite(self) -> dict[str, Run]:
        """Its part in each suite."""
        suites = dict.fromkeys(map(suite_of, self.cases))
        return {suite: self.of_cases({case for case in self.cases if suite_of(case) == suite}) for suite in suites}

    @cached_property
    def counted_outcomes(self) -> list[Outcome]:
        """Its outcomes, with each array represented once."""
        return merge_array_entries(self)

    @cached_property
    def counts(self) -> Counter[Verdict]:
        """How many values got each verdict. The failing entries of one array count as one."""
        return count_verdicts(self.counted_outcomes)

    @property
    def graded(self) -> int:
        """How many values were graded, including every entry of an array."""
        return sum(map(count_graded_values, self.counted_outcomes))

    @property
    def cases_graded(self) -> int:
        """How many cases had a value graded."""
        return len({outcome.case for outcome in self if outcome.is_graded})

    @property
    def coverage(self) -> float:
        """The fraction of the values that the implementation answers for. An array has the weight of one value."""
        return statistics.fmean(map(compute_coverage, self.counted_outcomes)) if self.counted_outcomes else 1.0

    @property
    def fewest_digits(self) -> float | None:
        """Among values that aim at the same definition as ours."""
        aimed = (outcome for outcome in self if outcome.verdict in (Verdict.PASS, Verdict.WRONG))
        return min((outcome.digits for outcome in aimed if outcome.digits is not None), default=None)

    @property
    def digits_lost(self) -> DigitsLost | None:
        """Among values that aim at the same definition as ours. None if no loss was measured."""
        losses = [
            (outcome.digits_lost, outcome)
            for outcome in self.counted_outcomes
            if outcome.verdict in (Verdict.PASS, Verdict.WRONG) and outcome.digits_lost is not None
        ]
        if not losses:
            return None
        return DigitsLost(statistics.median(loss for loss, _ in losses), *max(losses, key=lambda pair: pair[0]))

    @property
    def failures(self) -> list[Outcome]:
        """The values that do not conform, with one outcome for the failing entries of an array."""
        return [outcome for outcome in self.counted_outcomes if outcome.fails]

    @property
    def accepted(self) -> list[str]:
        """The conventions that were accepted, and that it follows."""
        return list(dict.fromkeys(name for outcome in self if outcome.accepted for name in outcome.conventions))

    @cached_property
    def assessment(self) -> LevelAssessment:
        """The evidence for each level."""
        return assess_run(self._counted_outcomes_by_case, self.not_admitted)

    @cached_property
    def quantity_assessments(self) -> dict[str, LevelAssessment]:
        """The same for each quantity that was graded, by name."""
        return assess_quantities(self._counted_outcomes_by_case, self.not_admitted)

    @cached_property
    def _counted_outcomes_by_case(self) -> dict[str, list[Outcome]]:
        return {case_id: merge_array_entries(outcomes) for case_id, outcomes in self.cases.items()}

    @property
    def level(self) -> Level | None:
        """The highest level that it covers, and up to which nothing fails."""
        return self.assessment.get_level()

    @property
    def level_with_conventions(self) -> Level | None:
        """The level that it reaches if `conventions_for_level` are accepted."""
        return self.assessment.get_level(with_conventions=True)

    @property
    def conventions_for_level(self) -> list[str]:
        """Those that were accepted, and those that `level_with_conventions` needs as well."""
        return sorted({*self.accepted, *self.assessment.list_conventions_to_accept()})

    @property
    def required_coverage_gap(self) -> str | None:
        """Why it lacks the coverage for an explicitly required level. A baseline requires no level."""
        is_enforced = self.must_reach_level and self.comparison is None
        return self.assessment.find_coverage_gap(self.required) if is_enforced else None

    @property
    def faults(self) -> list[Outcome]:
        """The failures up to the required level."""
        return [outcome for outcome in self.failures if outcome.level <= self.required]

    @property
    def has_faults(self) -> bool:
        """Whether there are any or, against a baseline, whether anything is worse than before."""
        return bool(self.comparison.regressions if self.comparison else self.faults)

    @property
    def first_fault(self) -> str:
        """A line about the first of them."""
        if self.comparison:
            return self.comparison.regressions[0].message
        return next(finding.cause for finding in self.findings if any(outcome.fails for outcome in finding.outcomes))

    @property
    def is_empty(self) -> bool:
        """Whether nothing up to the required level was graded."""
        return not any(outcome.is_graded and outcome.level <= self.required for outcome in self)

    @property
    def is_unrecorded(self) -> bool:
        """Whether there is a baseline, and it holds none of the cases."""
        return self.comparison is not None and not self.comparison.compared

    @property
    def passed(self) -> bool:
        """Whether the command exits 0 for it."""
        return not (self.is_empty or self.is_unrecorded or self.has_faults or self.required_coverage_gap)

    def command(self, outcome: Outcome, after: Sequence[str] = ()) -> str:
        """The command that repeats an outcome, after any cases that must come first.

        It omits --require, which could fail on coverage alone, and --baseline, which excuses a known failure.
        """
        cases = (word for case in (*after, outcome.case.id) for word in ("--case", case))
        return self._format_command(*cases)

    def format_regression_command(self, change: Change) -> str:
        """Return the command that repeats a regression against the baseline."""
        selection = ("--case", change.case) if self.selection_arguments is None else self.selection_arguments
        return self._format_command(*selection, "--baseline", str(self.baseline_path))

    def _format_command(self, *arguments: str) -> str:
        return shlex.join(["linreg-exact", "check", *self.arguments, *arguments, *self.grading_arguments])


def run_cases(
    implementation: Implementation,
    cases: Sequence[Case],
    accept: Collection[str] = (),
    track: Track = silently,
    experiment: bool = True,
) -> Run:
    """Grades an implementation on these cases and, if it can be asked again, looks for each failure's cause."""
    name = implementation.declaration.name
    graded = {case.id: accepting(implementation.grade(case), accept) for case in track(cases, name)}
    findings = group_failures(outcome for outcomes in graded.values() for outcome in merge_array_entries(outcomes))
    undeclared: list[str] = []
    if isinstance(implementation, External):
        undeclared = list(dict.fromkeys(feature for case in cases for feature in implementation.lacks(case) or ()))
        if experiment and findings:
            findings = Laboratory(implementation).with_causes(track(findings, f"{name}: finding causes"), graded)
    return Run(
        implementation.declaration,
        graded,
        implementation.arguments,
        findings=findings,
        undeclared=undeclared,
        not_admitted=frozenset(case.id for case in cases if not implementation.admits(case)),
    )
