"""Failures in groups, so that one fault reads as one finding. This says only what was seen, and not why."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import ARGUMENTS, TEXT, causes_of, order_of
from linreg_exact.grading.conventions import CONVENTIONS
from linreg_exact.grading.digits import is_undefined
from linreg_exact.grading.levels import Level
from linreg_exact.grading.outcomes import Outcome, Verdict

SEVERITY = (Verdict.ERROR, Verdict.WRONG, Verdict.CONVENTION, Verdict.AS_R)
ROUGH_DIGITS = 3  # a value with as many as these is the right thing, roughly computed


@dataclass(frozen=True)
class Finding:
    """Values that fail in the same way."""

    verdict: Verdict
    cause: str
    outcomes: list[Outcome]  # the example comes first
    smallest: Outcome | None = None  # the same failure, on the least input that experiments found for it
    after: tuple[str, ...] = ()  # the cases that must be run first for the example to fail

    @property
    def example(self) -> Outcome:
        """The first wrong value of the plainest case."""
        return self.outcomes[0]

    @property
    def level(self) -> Level:
        """The lowest at which it shows."""
        return min(outcome.level for outcome in self.outcomes)

    @property
    def cases(self) -> list[str]:
        """Their ids, the plainest first."""
        return list(dict.fromkeys(outcome.case.id for outcome in self.outcomes))

    @property
    def names(self) -> list[str]:
        """Of its quantities, causes before effects."""
        return sorted({outcome.name for outcome in self.outcomes}, key=order_of)

    def by_case(self) -> list[list[Outcome]]:
        """Its outcomes in each case, the most telling first."""
        groups: dict[Case, list[Outcome]] = defaultdict(list)
        for outcome in self.outcomes:
            groups[outcome.case].append(outcome)
        return list(groups.values())


def group_failures(outcomes: Iterable[Outcome]) -> list[Finding]:
    """A wrong value is grouped with the first wrong one in its case that it is made from."""
    groups: dict[tuple[Verdict, str], list[Outcome]] = defaultdict(list)
    wrong: dict[Case, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.verdict is Verdict.WRONG:
            wrong[outcome.case].append(outcome)
        elif outcome.verdict is Verdict.ERROR:
            groups[outcome.verdict, symptom(outcome)].append(outcome)
        elif outcome.verdict is Verdict.AS_R:
            groups[outcome.verdict, "A nearly collinear column is dropped, by R's rule"].append(outcome)
        for name in outcome.conventions:
            groups[outcome.verdict, f"{CONVENTIONS[name].meaning} ({name})"].append(outcome)
    for others in wrong.values():
        roots = {name: _root(name, others) for name in {outcome.name for outcome in others}}
        for outcome in others:
            groups[Verdict.WRONG, kind_of(roots[outcome.name])].append(outcome)
    findings = []
    for (verdict, cause), members in groups.items():
        members = plainest_first(members)
        findings.append(Finding(verdict, symptom(members[0]) if verdict is Verdict.WRONG else cause, members))
    return in_order(findings)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """From the core level upwards, and within a level the worst first."""
    return sorted(findings, key=lambda each: (each.level, SEVERITY.index(each.verdict), -len(each.cases), each.cause))


def plainest_first(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """By case, the easiest and smallest first. Within a case, causes come before their effects, and the worst first."""
    groups: dict[Case, list[Outcome]] = defaultdict(list)
    for outcome in sorted(
        outcomes, key=lambda each: (len(each.conventions), order_of(each.name), not each.entries, each.digits or 0)
    ):
        groups[outcome.case].append(outcome)

    def plainness(group: list[Outcome]) -> tuple[object, ...]:
        first, case = group[0], group[0].case
        is_marginal = first.verdict is Verdict.WRONG and (first.digits or 0) > first.required - 2 > 0
        size = case.frame.length * len(case.in_doubles.exact.model.design.columns)
        return min(each.level for each in group), len(first.conventions), is_marginal, size, case.id

    return [outcome for group in sorted(groups.values(), key=plainness) for outcome in group]


def _root(name: str, others: list[Outcome]) -> Outcome:
    causes = (other for other in others if other.name in causes_of(name))
    return min(causes, key=lambda other: (order_of(other.name), other.digits or 0))


def kind_of(outcome: Outcome) -> str:
    """The same as its symptom, but with no difference between a wrong value and a rough one."""
    if outcome.verdict is Verdict.ERROR:  # the first sentence; what differs from case to case comes after it
        return re.split(r"(?<=\.) |\n| \(in ", outcome.detail)[0][:160].removesuffix(".")
    if outcome.id.quantity is TEXT:
        return "The printed text is not R's"
    if outcome.id.quantity is ARGUMENTS:
        return "It changes the arguments that it is passed"
    if not outcome.basis:
        return "A value contradicts its fixture"
    if not outcome.is_returned:
        return f"{outcome.name} is declared but not returned"
    if is_undefined(outcome.truth):
        return f"{outcome.name} is a number where it is undefined"
    if (outcome.digits or 0) >= outcome.required > 0:
        return f"{outcome.name} is just outside its possible range"
    return f"{outcome.name} is wrong"


def symptom(outcome: Outcome) -> str:
    """What is seen, in a few words."""
    kind = kind_of(outcome)
    is_rough = kind == f"{outcome.name} is wrong" and (outcome.digits or 0) >= ROUGH_DIGITS
    return f"{outcome.name} has too few correct digits" if is_rough else kind
