"""From an implementation's values to verdicts. Conventions are looked for afterwards, in `explanations`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property

from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import COEFFICIENT, EVERY_ENTRY, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.errors import ErrorKind
from linreg_exact.common.precision import DOUBLE
from linreg_exact.grading.arrays import ReturnedArray, grade_array
from linreg_exact.grading.case_tolerances import Tolerances
from linreg_exact.grading.digits import Value, correct_digits, is_undefined, rounds_to, to_value
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.grading.tolerance import possible_values
from linreg_exact.inference.model import Model
from linreg_exact.results.defaults import R_TOLERANCE

_DOUBLE_SLACK = Decimal("1e-13")  # a double may fall just the wrong side of a tie in print


@dataclass(frozen=True)
class Answer:
    """What an implementation said about one case."""

    asked: Collection[QuantityId]  # the values that it answers for
    values: Mapping[QuantityId, Value] = field(default_factory=dict)
    withdrawn: Collection[QuantityId] = ()  # those that it calls unsupported for this case
    refused: str | None = None
    error: str | None = None
    error_kind: ErrorKind = ErrorKind.CRASH  # meaningful only with `error`
    error_quantity: str | None = None
    arrays: Mapping[QuantityId, ReturnedArray] = field(default_factory=dict)  # by ids such as `residual[*]`
    refusals: Mapping[QuantityId, str] = field(default_factory=dict)  # the reason for each value that it refuses


class Grader:
    """Grades answers to one case, given the exact answer for the numbers that were sent."""

    def __init__(self, case: Case, truth: Values, tolerances: Tolerances | None = None) -> None:
        self.case, self.truth, self.tolerances = case, truth, tolerances or Tolerances(case, truth)
        self._decimals: dict[QuantityId, Value] = {}

    def exact(self, id_: QuantityId) -> Value:
        """One exact value."""
        if id_ not in self._decimals:
            self._decimals[id_] = to_value(self.truth[id_])
        return self._decimals[id_]

    def outcomes(self, answer: Answer) -> list[Outcome]:
        """One for each value that the answer speaks of."""
        if answer.error is not None:
            errors = (self._error(id_, answer.error, answer.error_kind) for id_ in answer.asked)
            return [replace(error, error_quantity=answer.error_quantity) for error in errors]
        if answer.refused is not None:
            detail = f"It refused a well-defined problem: {answer.refused}"
            return self._grade_refusal(answer.asked, answer.asked, detail, ErrorKind.REFUSAL)
        outcomes, every_id = self.against_truth(answer), [*answer.asked, *answer.withdrawn, *answer.refusals]
        outcomes = self._as_r(outcomes, answer) or outcomes
        if answer.withdrawn and not self._is_undefined(every_id):
            detail = "It withdrew a quantity that it gives for the same model on easy data."
            outcomes += [self._error(id_, detail, ErrorKind.WITHDRAWAL) for id_ in answer.withdrawn]
        for id_, reason in answer.refusals.items():
            detail = f"It refused a well-defined quantity: {reason}"
            outcomes += self._grade_refusal([id_], every_id, detail, ErrorKind.QUANTITY_REFUSAL)
        return outcomes

    def against_truth(self, answer: Answer) -> list[Outcome]:
        """The values alone, with no allowance for R's rule for rank."""
        outcomes = [self._grade(id_, answer.values) for id_ in answer.asked]
        for id_, returned in answer.arrays.items():
            stored = [outcome for outcome in outcomes if outcome.name == id_.name]
            tolerance = self.tolerances.get_array(id_.quantity)
            outcomes.append(grade_array(self.case, self.truth, tolerance, returned, stored))
        return outcomes

    def _error(self, id_: QuantityId, detail: str, kind: ErrorKind) -> Outcome:
        return Outcome(self.case, id_, Verdict.ERROR, truth=self.exact(id_), detail=detail, error_kind=kind)

    def _grade_refusal(
        self, refused: Collection[QuantityId], asked: Collection[QuantityId], detail: str, kind: ErrorKind
    ) -> list[Outcome]:
        """A refusal is no error if the problem is degenerate, or is singular to the implementation's precision."""
        is_degenerate = self._is_undefined(asked)
        if not is_degenerate and not all(self.tolerances[id_].is_open or self.exact(id_) is None for id_ in refused):
            return [self._error(id_, detail, kind) for id_ in refused]
        verdicts = {id_: is_degenerate and is_undefined(self.exact(id_)) for id_ in refused}
        return [
            Outcome(self.case, id_, Verdict.PASS if passes else Verdict.NOT_GRADED, truth=self.exact(id_))
            for id_, passes in verdicts.items()
        ]

    def _is_undefined(self, asked: Collection[QuantityId]) -> bool:
        """Whether the problem is degenerate, and some statistic of the whole fit that was asked for has no value."""
        model = self.truth.model
        if model.rank == len(model.design.columns) and model.residual_df and model.total_norm != 0:
            return False
        return any(is_undefined(self.exact(id_)) for id_ in asked if id_.quantity.axes in ((), (COEFFICIENT,)))

    def _grade(self, id_: QuantityId, values: Mapping[QuantityId, Value]) -> Outcome:
        got, truth, precision = values.get(id_), self.exact(id_), self.case.precision
        tolerance = self.tolerances.for_answer(id_, got, truth)
        passes, detail = got in tolerance.allowed(truth, id_.quantity, precision), ""
        digits = correct_digits(got, truth, tolerance.scale, precision) if not (tolerance.is_open and passes) else None
        if not passes and id_ not in values:
            digits, detail = None, "It was declared, but not returned."
        elif not passes and got not in possible_values(id_.quantity, precision):
            detail = "No data could give this value."
        verdict = Verdict.WRONG if not passes else Verdict.NOT_GRADED if tolerance.is_open else Verdict.PASS
        attainable = self.tolerances.get_attainable(id_)
        digits_lost = None if digits is None or attainable is None else max(0, attainable - digits)
        return Outcome(
            self.case, id_, verdict, digits, tolerance, got, truth, self.truth, digits_lost=digits_lost,
            is_returned=id_ in values, detail=detail, misprint=self._misprint(id_, got),
        )  # fmt: skip

    def _misprint(self, id_: QuantityId, got: Value) -> str | None:
        expected = self.case.quantities.get(id_)
        if expected is None or expected.r_is or self.case.precision is not DOUBLE:
            return None
        return next((text for text in expected.printed.values() if not rounds_to(got, text, _DOUBLE_SLACK)), None)

    # R's rule for rank

    @cached_property
    def by_r_rule(self) -> Grader | None:
        """A grader for the fit without the columns that R drops as collinear, if it drops any that we keep."""
        truth = self.truth
        if not truth.model.beyond_r:
            return None

        def refit(model: Model) -> Model:
            return Model.fit(model.design, model.engine, R_TOLERANCE)

        reduced = replace(truth, model=refit(truth.model), smaller=truth.smaller and refit(truth.smaller))
        return Grader(self.case, reduced, Tolerances(self.case, reduced, use_stored=False))

    def _as_r(self, outcomes: list[Outcome], answer: Answer) -> list[Outcome] | None:
        """If the coefficients are R's, the whole answer is held to R's fit. With none, every value decides."""
        deciding = [outcome for outcome in outcomes if outcome.name == "estimate"] or outcomes
        if not any(outcome.verdict is Verdict.WRONG for outcome in deciding) or not (rule := self.by_r_rule):
            return None
        by_rule = {outcome.id: outcome for outcome in rule.against_truth(answer)}
        if any(by_rule[outcome.id].fails for outcome in deciding):
            return None
        return [self._beside_r(own, by_rule[own.id]) for own in outcomes]

    @staticmethod
    def _beside_r(own: Outcome, by_rule: Outcome) -> Outcome:
        if by_rule.fails:
            note = "It drops a column as R does, so it is held to R's fit."
            return replace(by_rule, detail=f"{by_rule.detail} {note}".strip())
        if own.verdict is Verdict.WRONG and by_rule.verdict is Verdict.PASS:
            return replace(own, verdict=Verdict.AS_R, detail="")
        return by_rule if own.verdict is Verdict.WRONG else own


def in_full(case: Case, outcomes: Collection[Outcome]) -> list[Outcome]:
    """In the case's order, with every other value that it asks for as unsupported."""
    by_id = {outcome.id: outcome for outcome in outcomes}
    ids = [id_ for id_ in case.quantities if id_.quantity.is_asked]
    ids += dict.fromkeys(QuantityId.of(id_.quantity, EVERY_ENTRY) for id_ in ids if id_.quantity.read_array)
    listed = [by_id.pop(id_) if id_ in by_id else Outcome(case, id_, Verdict.UNSUPPORTED) for id_ in ids]
    return listed + list(by_id.values())
