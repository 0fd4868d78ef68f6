"""Which levels a run reaches. A level needs both conformance and coverage, so declining a case earns nothing."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from linreg_exact.cases.quantities import QUANTITIES, QuantityId, order_of
from linreg_exact.checking.counting import group_by_name
from linreg_exact.grading.levels import Level, level_of
from linreg_exact.grading.outcomes import Outcome, Verdict

MIN_ANSWERED_FRACTION = Fraction(9, 10)
_INTERCEPT = QuantityId.of(QUANTITIES["estimate"], "(Intercept)")
_COUNT_NAMES = ("nobs", "dropped", "df.residual", "df.model")


@dataclass
class LevelAssessment:
    """The evidence for each level, of a whole run or of one quantity."""

    admitted_counts: Counter[Level] = field(default_factory=Counter)  # of cases
    answered_counts: Counter[Level] = field(default_factory=Counter)  # of admitted cases
    graded_levels: set[Level] = field(default_factory=set)
    failures: list[Outcome] = field(default_factory=list)

    def add_case(self, outcomes: Sequence[Outcome], admitted_levels: Iterable[Level], is_answered: bool) -> None:
        """Add one case's `outcomes`, and count the case towards the coverage of each of `admitted_levels`."""
        self.failures += [outcome for outcome in outcomes if outcome.fails]
        self.graded_levels |= {outcome.level for outcome in outcomes if outcome.is_graded}
        for level in admitted_levels:
            self.admitted_counts[level] += 1
            self.answered_counts[level] += is_answered

    def count_failures(self, level: Level, with_conventions: bool = False) -> int:
        """Return the number of failures up to `level`. `with_conventions` omits those that a convention explains."""
        return sum(
            outcome.level <= level and not (with_conventions and outcome.conventions) for outcome in self.failures
        )

    def find_coverage_gap(self, level: Level) -> str | None:
        """Return why the answered cases do not establish `level`, or None if they do."""
        if not self.admitted_counts[level]:
            return f"the selection has no {level} case that its declaration admits"
        for lower in (lower for lower in Level if lower <= level):
            answered, admitted = self.answered_counts[lower], self.admitted_counts[lower]
            if answered < MIN_ANSWERED_FRACTION * admitted:
                return (
                    f"it gives the estimates or the correlation on {answered:,} of {admitted:,} admitted {lower} "
                    f"{'case' if admitted == 1 else 'cases'}, and {float(MIN_ANSWERED_FRACTION):.0%} are required"
                )
        return None if level in self.graded_levels else f"no value of the {level} level was graded"

    def get_level(self, with_conventions: bool = False) -> Level | None:
        """Return the highest level that is reached."""
        reached = (
            level
            for level in Level
            if not self.count_failures(level, with_conventions) and not self.find_coverage_gap(level)
        )
        return max(reached, default=None)

    def list_conventions_to_accept(self) -> list[str]:
        """Return the conventions that must also be accepted to reach `get_level(with_conventions=True)`."""
        level = self.get_level(with_conventions=True)
        failures = (outcome for outcome in self.failures if level is not None and outcome.level <= level)
        return sorted({name for outcome in failures for name in outcome.conventions})


def assess_run(cases: Mapping[str, Sequence[Outcome]], not_admitted: Collection[str]) -> LevelAssessment:
    """Assess all quantities together. A case counts towards each level that one of its values has.

    It never counts below the level of its estimates, since those are what must be answered.
    """
    assessment = LevelAssessment()
    for case_id, outcomes in cases.items():
        levels = {max(outcome.level, level_of(outcome.case, _INTERCEPT)) for outcome in outcomes}
        assessment.add_case(outcomes, () if case_id in not_admitted else levels, _is_case_answered(outcomes))
    return assessment


def assess_quantities(
    cases: Mapping[str, Sequence[Outcome]], not_admitted: Collection[str]
) -> dict[str, LevelAssessment]:
    """Assess each quantity that was graded, on the admitted cases that have it."""
    assessments: dict[str, LevelAssessment] = {}
    for case_id, outcomes in cases.items():
        for name, group in group_by_name(outcomes).items():
            levels = () if case_id in not_admitted else {outcome.level for outcome in group}
            assessments.setdefault(name, LevelAssessment()).add_case(group, levels, any(map(_is_answered, group)))
    names = [name for name in sorted(assessments, key=order_of) if name in QUANTITIES]
    return {name: assessments[name] for name in names if assessments[name].graded_levels}


def _is_answered(outcome: Outcome) -> bool:
    """Return True for a returned value, and for a refusal that the grader found justified."""
    return outcome.verdict not in (Verdict.UNSUPPORTED, Verdict.ERROR)


def _is_case_answered(outcomes: Sequence[Outcome]) -> bool:
    """Return whether `cor`, or every estimate apart from the intercept, was answered."""
    groups = group_by_name(outcomes)
    estimates, correlations = groups.get("estimate", []), groups.get("cor", [])
    if not estimates and not correlations:  # a results file can hold only what the fixture stores
        return any(_is_answered(outcome) for outcome in outcomes if outcome.name not in _COUNT_NAMES)
    slopes = [outcome for outcome in estimates if outcome.id != _INTERCEPT] or estimates
    return any(group and all(map(_is_answered, group)) for group in (slopes, correlations))
