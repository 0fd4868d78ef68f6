"""Whatever is being checked, behind one interface: give it a case, and get outcomes."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from linreg_exact.adapters import registry
from linreg_exact.adapters.callables import CallableAdapter
from linreg_exact.adapters.messages import EVERY_QUANTITY, FEATURES, UNSUPPORTED, Adapter, Declaration
from linreg_exact.adapters.programs import ProgramAdapter
from linreg_exact.api.backends import ENGINES
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import ARGUMENTS, COEFFICIENT, TERM_AXES, QuantityId
from linreg_exact.checking.drafts import Draft
from linreg_exact.checking.own_engines import OwnEngine
from linreg_exact.checking.plain import PlainModel, splits_terms
from linreg_exact.checking.replies import Malformed, Reader, check_names, list_unstored_ids
from linreg_exact.checking.requests import (
    build_request,
    is_plain,
    meets_preconditions,
    needs,
    new_rows_sent,
    rows_sent,
    truth_for,
    unmet,
)
from linreg_exact.checking.results_file import ResultsFile
from linreg_exact.checking.traits import easy_twin
from linreg_exact.common.errors import AdapterError, ErrorKind, LinregError, suggestion
from linreg_exact.common.precision import SINGLE
from linreg_exact.data.columns import Array
from linreg_exact.grading.explanations import Explainer
from linreg_exact.grading.grader import Answer, Grader, in_full
from linreg_exact.grading.levels import is_ordinary
from linreg_exact.grading.outcomes import Outcome, Verdict

TIMEOUT = 30.0

type Order = Callable[[Array], Array]


class Implementation(Protocol):
    """One of our engines, someone's function or program, or a file of results."""

    declaration: Declaration
    arguments: tuple[str, ...]  # those that name it on the command line

    def grade(self, case: Case) -> list[Outcome]:
        """One outcome for each of the case's values."""

    def admits(self, case: Case) -> bool:
        """Return whether its declared input form, features and preconditions allow `case`."""

    def restart(self) -> bool:
        """Gives it a fresh process, and says whether it could."""

    def close(self) -> None:
        """Releases whatever it holds."""


@dataclass(frozen=True)
class Command:
    """A shell command whose program speaks the protocol."""

    text: str


type Target = str | Callable[..., Any] | Command | ResultsFile


def open_implementation(target: Target, timeout: float = TIMEOUT) -> Implementation:
    """Text is a built-in name, or module:function."""
    if isinstance(target, ResultsFile):
        return target
    if isinstance(target, Command):
        return External(ProgramAdapter(target.text, target.text, timeout), ("--command", target.text))
    if isinstance(target, str):
        return OwnEngine(target) if target in ENGINES else External(registry.start(target, timeout), (target,))
    name = _importable_name(target)
    return External(CallableAdapter(target, timeout, name), (name or "MODULE:FUNCTION",))


def _importable_name(function: Callable[..., Any]) -> str | None:
    module, name = getattr(function, "__module__", "__main__"), getattr(function, "__qualname__", "")
    return f"{module}:{name}" if name and "<" not in name and module != "__main__" else None


class External:
    """An implementation that is sent requests through an adapter."""

    def __init__(self, adapter: Adapter, arguments: tuple[str, ...]) -> None:
        self._adapter, self.declaration, self.arguments = adapter, adapter.declaration, arguments
        self._explainer = Explainer(self._plain_outcomes)
        try:
            check_names(self.declaration.quantities, self.declaration.name)
            if unknown := [feature for feature in self.declaration.features if feature not in FEATURES]:
                raise AdapterError(f"There is no feature {unknown[0]!r}. {suggestion(unknown[0], FEATURES)}")
        except AdapterError:
            adapter.close()
            raise

    def grade(self, case: Case, order: Order | None = None) -> list[Outcome]:
        """`order` may rearrange the rows that are sent."""
        return self._explainer.explained(self._plain_outcomes(case, order))

    def _plain_outcomes(self, case: Case, order: Order | None = None) -> list[Outcome]:
        sent = self._as_sent(case)
        if sent is None or not self.admits(sent):
            return in_full(case, [])
        answer, changed = self._answer(sent, order)
        if answer.withdrawn:
            answer = replace(answer, withdrawn=self._answered_on_easy_data(sent, answer.withdrawn))
        outcomes = Grader(sent, truth_for(sent, self.declaration.takes)).outcomes(answer)
        if changed:
            detail = f"After the call, {' and '.join(changed)} held other values."
            outcomes.append(Outcome(sent, QuantityId.of(ARGUMENTS), Verdict.WRONG, detail=detail))
        return in_full(sent, outcomes)

    def _as_sent(self, case: Case) -> Case | None:
        return case.in_singles if self.declaration.precision == SINGLE.name and case.precision is not SINGLE else case

    def admits(self, case: Case) -> bool:
        sent = self._as_sent(case)
        return sent is not None and self.lacks(sent) == [] and meets_preconditions(sent, self.declaration.requires)

    def lacks(self, case: Case) -> list[str] | None:
        """The features that it would have to declare to take the case, or None if it could not take it anyway."""
        needed = needs(case, self.declaration)
        return None if needed is None else [feature for feature in needed if feature not in self.declaration.features]

    def _answer(self, case: Case, order: Order | None = None) -> tuple[Answer, Sequence[str]]:
        """And the arguments that the call changed."""
        declaration, truth = self.declaration, truth_for(case, self.declaration.takes)
        rows = rows_sent(case, declaration)
        rows = order(rows) if order and not case.depends_on_order else rows
        aliases = {}
        if is_plain(declaration):
            coefficients, terms = PlainModel(truth).aliases()
            aliases = {COEFFICIENT: coefficients} | dict.fromkeys(TERM_AXES, terms)
        reader = Reader(truth, rows, new_rows_sent(case, declaration), aliases)
        lacking = unmet(case, declaration)
        eligible = [id_ for id_ in case.quantities if self._can_be_asked(case, id_, lacking)]
        # With no declaration, because its trial call failed, it still answers for the coefficients.
        owed = reader.read({}, eligible, declaration.quantities or ["estimate"])
        if not owed.asked:
            return owed, ()
        reply = self._adapter.ask(build_request(case, declaration, rows))
        if reply.error is not None or reply.refused is not None:
            return replace(owed, error=reply.error, error_kind=reply.error_kind, refused=reply.refused), ()
        if reply.results.get(EVERY_QUANTITY) == UNSUPPORTED:
            return Answer((), withdrawn=owed.asked), ()
        if not reply.results and not reply.refusals:
            return replace(owed, error="It returned nothing.", error_kind=ErrorKind.MALFORMED), ()
        try:
            check_names([*reply.results, *reply.refusals], "It")
            refusals = {
                id_: reason
                for name, reason in reply.refusals.items()
                for id_ in reader.read({}, eligible, [name]).asked
            }
            unstored = list_unstored_ids(case, truth, reply.results)
            answer = reader.read(
                reply.results,
                [id_ for id_ in eligible if id_ not in refusals],
                declaration.quantities,
                [id_ for id_ in unstored if self._can_be_asked(case, id_, lacking)],
            )
        except (Malformed, AdapterError) as error:
            name = error.quantity if isinstance(error, Malformed) else None
            return replace(owed, error=str(error), error_kind=ErrorKind.MALFORMED, error_quantity=name), ()
        return replace(answer, refusals=refusals), reply.changed

    def _answered_on_easy_data(self, case: Case, withdrawn: Collection[QuantityId]) -> list[QuantityId]:
        """A quantity is unsupported only if it is withdrawn for the model, and not for the numbers in it."""
        names = list(dict.fromkeys(id_.name for id_ in withdrawn))
        if is_ordinary(case):
            return []
        try:
            twin = self._as_sent(easy_twin(Draft.of(case, names)).case)
            answered = {id_.name for id_ in self._answer(twin)[0].values} if twin else set()
        except LinregError:
            return []
        return [id_ for id_ in withdrawn if id_.name in answered]

    def _can_be_asked(self, case: Case, id_: QuantityId, lacking: set[str]) -> bool:
        """Not if the value rests on an input that the implementation is never sent."""
        is_by_term = is_plain(self.declaration) and not set(TERM_AXES).isdisjoint(id_.quantity.axes)
        is_split = is_by_term and splits_terms(case.in_doubles.exact.model.design)
        return not is_split and lacking.isdisjoint(id_.quantity.needs)

    def restart(self) -> bool:
        return self._adapter.restart()

    def close(self) -> None:
        self._adapter.close()
