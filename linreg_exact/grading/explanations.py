"""Which conventions explain an implementation's differences from R.

One value can match a convention by chance. So a convention is named only if it gives every value of that quantity in
the case, and if the implementation follows it on the small cases that tell it from R's definition. One that changes
the coefficients must also give those, and one fit must serve for the whole reply.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from enum import IntEnum
from functools import cache, lru_cache

from linreg_exact.cases.case import Case
from linreg_exact.cases.catalogue import find_cases
from linreg_exact.cases.definition import ANY, Rule
from linreg_exact.cases.fixtures import load_case
from linreg_exact.cases.quantities import causes_of
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import Precision
from linreg_exact.grading.array_predictions import predicts_array
from linreg_exact.grading.conditioning import Conditioning
from linreg_exact.grading.conventions import TABLE, Convention
from linreg_exact.grading.digits import ARITHMETIC, Value, to_value
from linreg_exact.grading.fit_tolerance import is_within_fit_tolerance
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.grading.rank_variants import describe_lost_coefficients
from linreg_exact.grading.tolerance import INFINITY, OPEN, SURE_DIGITS, Allowed, Tolerance

type Group = tuple[Convention, ...]  # one convention, or two together

_PLAINEST = "hard/plain"


class Evidence(IntEnum):
    """What the small cases say about a convention."""

    AGAINST = -1
    NONE = 0
    FOR = 1


class Explainer:
    """For one implementation. `grade` gives its plain verdicts on any case; without it, there is no evidence."""

    def __init__(self, grade: Callable[[Case], list[Outcome]] | None = None) -> None:
        self._grade = grade
        self._shown: dict[str, _Matches] = {}
        self._evidence: dict[tuple[Convention, str], Evidence] = {}

    def explained(self, outcomes: list[Outcome]) -> list[Outcome]:
        """One case's outcomes, with the verdict `convention` where that is established."""
        matches = _Matches(outcomes)
        found: dict[str, list[Group]] = {}
        for name in matches.wrong_names():
            evidence = {each: self._weighed(each, name) for each in matches.candidates(name)}
            possible = [each for each, says in evidence.items() if says is not Evidence.AGAINST]
            groups = matches.groups(name, possible, [each for each in possible if evidence[each] is Evidence.FOR])
            found[name] = sorted(groups, key=lambda group: -sum(map(self._support, group))) if groups[1:] else groups
        details = {name: matches.describe(groups[0]) for name, groups in found.items() if groups}
        return [
            _explained(outcome, found[outcome.name], details[outcome.name]) if outcome.name in details else outcome
            for outcome in map(Outcome.release_arrays, outcomes)
        ]

    def evidence(self, convention: Convention, name: str) -> Evidence:
        """Whether the implementation follows a convention in this quantity, on the cases that show it."""
        if (convention, name) not in self._evidence:
            says = {matches.says(convention, name) for matches in self._graded(convention.shown_by)} - {Evidence.NONE}
            self._evidence[convention, name] = min(says, default=Evidence.NONE)
        return self._evidence[convention, name]

    def _weighed(self, convention: Convention, name: str) -> Evidence:
        """The evidence, unless the quantity is simply wrong on the plainest case, which makes any match a chance one.

        Where it says nothing, the quantities that the convention redefines can still rule it out.
        """
        if convention.fits and self.evidence(convention, "estimate") is Evidence.AGAINST:
            return Evidence.AGAINST
        if any(plain.is_unexplained(name) for plain in self._graded([_PLAINEST])):
            return Evidence.AGAINST
        if convention.fits:  # the selected fit accounts for the whole reply, which is evidence enough
            return Evidence.NONE
        if says := self.evidence(convention, name):
            return says
        roots = (root for root in convention.changes if root in causes_of(name))
        return min(Evidence.NONE, *(self.evidence(convention, root) for root in roots))

    def _support(self, convention: Convention) -> int:
        """Of two conventions that give the same value, the likelier is the one that the other quantities bear out."""
        names = {
            name
            for matches in self._graded(convention.shown_by)
            for name in matches.names
            if _bears_on(convention, name)
        }
        return sum(self.evidence(convention, name) for name in names)

    def _graded(self, cases: Sequence[str]) -> Iterable[_Matches]:
        for case in cases:
            if self._grade and case not in self._shown:
                self._shown[case] = _Matches(self._grade(_bundled(case)))
        return [self._shown[case] for case in cases if case in self._shown]


@cache
def _bundled(case: str) -> Case:
    return load_case(case, find_cases(patterns=[case])[case])


def _bears_on(convention: Convention, name: str) -> bool:
    return not causes_of(name).isdisjoint(convention.changes)


def _explained(outcome: Outcome, groups: list[Group], detail: str) -> Outcome:
    if outcome.verdict is not Verdict.WRONG:
        return outcome
    names = dict.fromkeys(tuple(convention.name for convention in group) for group in groups)
    return replace(outcome, verdict=Verdict.CONVENTION, explanations=tuple(names), detail=detail)


class _Matches:
    """One case's outcomes, compared with each convention's answers."""

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self._outcomes = [outcome for outcome in outcomes if outcome.basis]
        self.names: dict[str, list[Outcome]] = {}
        for outcome in self._outcomes:
            self.names.setdefault(outcome.name, []).append(outcome)
        self._variants: dict[tuple[Values, Group], list[Values]] = {}
        self._applies: dict[Convention, bool] = {}
        self._fits: dict[Convention, list[Values]] = {}
        self._predicted_counts: dict[Values, int] = {}
        self._details: dict[Values, str] = {}

    def _failures(self, name: str) -> list[Outcome]:
        return [outcome for outcome in self.names.get(name, ()) if outcome.verdict is Verdict.WRONG]

    def wrong_names(self) -> list[str]:
        """The names of the quantities that have a wrong value."""
        return [name for name in self.names if self._failures(name)]

    def _basis(self, name: str) -> Values:
        basis = (self._failures(name) or self.names[name])[0].basis
        assert basis
        return basis

    def candidates(self, name: str) -> list[Convention]:
        """The conventions that could change this quantity here."""
        bearing = [convention for convention in TABLE if _bears_on(convention, name)]
        for convention in (convention for convention in bearing if convention not in self._applies):
            self._applies[convention] = bool(convention.applies(self._basis(name).model))
        return [convention for convention in bearing if self._applies[convention]]

    def groups(self, name: str, possible: Sequence[Convention], attested: Sequence[Convention] = ()) -> list[Group]:
        """The conventions that each give all this quantity's values or, failing that, the pairs that do."""
        possible = self._exclude_other_fits(name, possible)
        singles: list[Group] = [(each,) for each in possible if self._gives((each,), name, each in attested)]
        return singles or [pair for pair in _pairs(possible) if self._gives(pair, name, set(pair) <= set(attested))]

    def _exclude_other_fits(self, name: str, conventions: Sequence[Convention]) -> list[Convention]:
        """Keep only one of the conventions that select a fit, so that the same fit serves every quantity."""
        basis = self._basis(name)
        fits = {each: fit for each in conventions if each.fits for fit in self._select_fit(basis, each)}
        best = max(fits, key=lambda each: self._count_predicted(fits[each]), default=None)
        return [each for each in conventions if not each.fits or each is best]

    def is_unexplained(self, name: str) -> bool:
        """Whether the quantity is wrong here, in a way that no convention gives."""
        return bool(self._failures(name)) and not self.groups(name, self.candidates(name))

    def says(self, convention: Convention, name: str) -> Evidence:
        """Whether this case shows the convention at work in this quantity, or shows that it is not."""
        if name not in self.names or not convention.applies(self._basis(name).model):
            return Evidence.NONE
        if not self._failures(name):
            if convention.signature:
                return Evidence.AGAINST if convention.signature.is_refuted(self.names[name]) else Evidence.NONE
            return Evidence.NONE if self._gives((convention,), name, is_attested=True) else Evidence.AGAINST
        groups = self.groups(name, self.candidates(name))
        if any(convention in group for group in groups):
            return Evidence.FOR
        # Another convention may be all that is at work here, if this one would change nothing on top of it.
        pairs = (pair for group in groups if len(group) == 1 for pair in _pairs([*group, convention]))
        is_idle = any(self._gives(pair, name, is_attested=False) for pair in pairs)
        return Evidence.NONE if is_idle else Evidence.AGAINST

    def describe(self, group: Group) -> str:
        """Return the detail for a value that the group explains: the coefficients that a truncation loses, if any."""
        fit = next((fit for convention in group for fit in self._fits.get(convention, ()) if fit.model.svd), None)
        if fit and fit not in self._details:
            outcome = self._outcomes[0]
            self._details[fit] = describe_lost_coefficients(self._basis(outcome.name), fit, outcome.case.precision)
        return self._details[fit] if fit else ""

    def _gives(self, group: Group, name: str, is_attested: bool) -> bool:
        if signature := group[0].signature:
            return all(map(signature.predicts, self._failures(name))) and not signature.is_refuted(self.names[name])
        changes_estimates = any("estimate" in convention.changes and convention.variants for convention in group)
        names = dict.fromkeys(["estimate", name] if changes_estimates else [name])
        variants = self._variants_of(self._basis(name), group)
        return any(all(self._predicts(variant, each, is_attested) for each in names) for variant in variants)

    def _predicts(self, variant: Values, name: str, is_attested: bool) -> bool:
        """Whether the variant gives every graded value of the quantity."""
        own = (outcome for outcome in self.names.get(name, ()) if outcome.verdict is not Verdict.AS_R)
        return all(_matches(each, variant, is_attested) for each in own if each.is_graded or each.truth is None)

    def _count_predicted(self, fit: Values) -> int:
        if fit not in self._predicted_counts:
            self._predicted_counts[fit] = sum(self._predicts(fit, name, is_attested=False) for name in self.names)
        return self._predicted_counts[fit]

    def _variants_of(self, basis: Values, group: Group) -> list[Values]:
        if not group:
            return [basis]
        if group[-1].fits:
            return self._select_fit(basis, group[-1])
        if (basis, group) not in self._variants:
            change = group[-1].variants
            assert change
            self._variants[basis, group] = [new for old in self._variants_of(basis, group[:-1]) for new in change(old)]
        return self._variants[basis, group]

    def _select_fit(self, basis: Values, convention: Convention) -> list[Values]:
        """Return the one fit that gives the reply's coefficients and most of its other quantities, if any does."""
        if convention not in self._fits:
            assert convention.fits
            is_r_fit = any(outcome.verdict is Verdict.AS_R for outcome in self._outcomes)
            candidates = () if is_r_fit else convention.fits(basis, self._outcomes)
            fits = [fit for fit in candidates if self._predicts(fit, "estimate", is_attested=False)]
            self._fits[convention] = [max(fits, key=self._count_predicted)] if fits else []
        return self._fits[convention]


def _pairs(conventions: Sequence[Convention]) -> list[Group]:
    """Those that can act together: they have answers of their own, and do not both redefine the same thing.

    A convention that selects a fit comes first, so that the other is applied to that fit.
    """
    exact = sorted(
        (each for each in conventions if not each.signature), key=lambda each: (not each.fits, TABLE.index(each))
    )
    return [
        (first, second)
        for first, second in itertools.combinations(exact, 2)
        if first.changes != second.changes and not all("estimate" in each.changes for each in (first, second))
    ]


def _matches(outcome: Outcome, variant: Values, is_attested: bool) -> bool:
    """Whether the value would pass if the variant's answer were the true one."""
    if outcome.entries:
        return predicts_array(outcome, variant, is_attested)
    value = to_value(variant[outcome.id])
    if str(value) == str(outcome.truth):
        return not outcome.fails or (is_attested and _is_noise(outcome, variant))
    if variant.model.svd or variant.model.definitions.dropped_columns:
        return is_within_fit_tolerance(outcome, variant)
    interval = compute_variant_interval(outcome, value, is_attested)
    return interval is not None and outcome.got in interval


def compute_variant_interval(outcome: Outcome, value: Value, is_attested: bool) -> Allowed | None:
    """Return the answers that match a variant's `value`, which differs from `outcome.truth`, or None if none does."""
    precision = outcome.case.precision
    if is_attested and outcome.truth is None and value is not None and not value.is_finite():
        # An aliased column's value under the variant, which divides by zero.
        return Allowed(-INFINITY, INFINITY, undefined=True) if outcome.is_returned else None
    quantity = replace(outcome.id.quantity, range=ANY)  # another definition has another range
    is_lost = value is not None and not value.is_nan() and 0 < value.copy_abs() < precision.smallest
    if is_lost and not is_attested:  # every definition underflows alike
        return None
    tolerance = _carried_over(outcome, value) if is_attested else Tolerance(max(SURE_DIGITS, outcome.required))
    if value is not None and not value:  # a zero is judged on the size of the value that it replaces
        size = outcome.truth.copy_abs() if outcome.truth and outcome.truth.is_finite() else Decimal(1)
        tolerance = Tolerance(tolerance.digits or 1, outcome.scale or size)
    return tolerance.allowed(value, quantity, precision)


def _is_noise(outcome: Outcome, variant: Values) -> bool:
    interval = compute_zero_sigma_interval(outcome, variant)
    return outcome.is_returned and interval is not None and outcome.got in interval


def compute_zero_sigma_interval(outcome: Outcome, variant: Values) -> Allowed | None:
    """Return the answers that rounding error can give if `variant` divides by a sigma of zero, and otherwise None."""
    quantity, precision, model = outcome.id.quantity, outcome.case.precision, variant.model
    if quantity.rule is not Rule.OVER_SIGMA or not any(error == 0 for error in (model.sigma, *model.std_errors)):
        return None
    tolerance = _get_conditioning(variant, precision).tolerance(outcome.id) if model.residual_df else OPEN
    return tolerance.allowed(outcome.truth, quantity, precision)


@lru_cache(maxsize=1)
def _get_conditioning(variant: Values, precision: Precision) -> Conditioning:
    """Consecutive values of one variant share its perturbed problems."""
    return Conditioning(variant, precision)


def _carried_over(outcome: Outcome, value: Value) -> Tolerance:
    """The tolerance, moved to the other definition's value. That may be harder to get, so it may lose a digit."""
    tolerance, truth = outcome.tolerance, outcome.truth
    if tolerance.digits or not tolerance.limits:
        return replace(tolerance, digits=max(1, tolerance.digits - 1))
    if not (value and truth and value.is_finite() and truth.is_finite()):
        return tolerance
    low, high = sorted(ARITHMETIC.multiply(limit, ARITHMETIC.divide(value, truth)) for limit in tolerance.limits)
    return replace(tolerance, limits=(low, high))
