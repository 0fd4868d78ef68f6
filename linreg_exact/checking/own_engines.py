"""Our own engines under test. More is asked of them than of others: R's printed text, and every exact digit."""

import difflib
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from linreg_exact import __version__
from linreg_exact.adapters.messages import FEATURES, Declaration
from linreg_exact.api import further
from linreg_exact.api.tables import Record, Table
from linreg_exact.cases.case import Case, Source
from linreg_exact.cases.quantities import EVERY_ENTRY, QUANTITIES, TEXT, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.checking.stored_values import against_stored
from linreg_exact.data.columns import Numbers
from linreg_exact.grading.arrays import ReturnedArray
from linreg_exact.grading.digits import to_value
from linreg_exact.grading.grader import Answer, Grader
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.rprint import blocks, packages

PRECISE = ("exact", "mpmath")


class OwnEngine:
    """An `Implementation` that needs no adapter."""

    def __init__(self, name: str) -> None:
        self.declaration = Declaration(name, "formula", tuple(QUANTITIES), FEATURES, __version__)
        self.arguments: tuple[str, ...] = (name,)

    def grade(self, case: Case) -> list[Outcome]:
        if is_precise := self.declaration.name in PRECISE:
            fitted = case.exact if self.declaration.name == "exact" else case.evaluate("mpmath")
            outcomes = against_stored(case, fitted)
        else:
            fitted = _in_storage(case.in_doubles).evaluate("float64")
            values = {id_: to_value(fitted[id_]) for id_ in case.quantities}
            answer = Answer(values, values, arrays=_read_arrays(case, fitted))
            outcomes = [
                _held_to_print(each.release_arrays()) for each in Grader(case, case.in_doubles.exact).outcomes(answer)
            ]
        # Where R prints noise or a tie, float64 is no more bound to the exact text than R is.
        sources = {name: source for name, source in case.sources.items() if is_precise or not source.differs}
        return outcomes + [_grade_text(case, name, source, fitted) for name, source in sources.items() if source.shows]

    def admits(self, case: Case) -> bool:
        return True

    def restart(self) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to release."""


def _read_arrays(case: Case, fitted: Values) -> dict[QuantityId, ReturnedArray]:
    quantities = dict.fromkeys(id_.quantity for id_ in case.quantities)
    arrays = {QuantityId.of(each, EVERY_ENTRY): each.read_array(fitted) for each in quantities if each.read_array}
    return {id_: ReturnedArray(got, np.ones(got.shape, dtype=bool)) for id_, got in arrays.items()}


def _in_storage(case: Case) -> Case:
    if not case.storage:
        return case
    is_integer = case.storage.startswith("int")
    columns = {
        name: Numbers(case.frame.values(name).astype(case.storage), integer=is_integer) for name in case.frame.heads
    }
    return replace(case, frame=case.frame.of(columns))


def _held_to_print(outcome: Outcome) -> Outcome:
    if outcome.misprint is None or outcome.fails:
        return outcome
    return replace(outcome, verdict=Verdict.WRONG, detail=f"It does not round to R's {outcome.misprint}.")


def printed_text(case: Case, source: Source, fitted: Values) -> str:
    """The block that a source shows, as we print it."""
    model = fitted.model
    match source.shows:
        case "fit" | "summary":
            call = case.specification.call(source.data_name, model.design.contrasts)
            return blocks.fit_text(model, call) if source.shows == "fit" else blocks.summary_text(model, call)
        case "anova":
            return blocks.anova_text(model.design.response_name, fitted.anova)
        case "nested":
            rows = fitted.comparison
            formulas = [
                formula.as_compared(list(case.frame.heads))
                for formula in (case.nested, case.specification.formula)
                if formula
            ]
            return blocks.comparison_text(formulas, rows)
        case "cor.test":
            return blocks.correlation_text(fitted.correlation, source.data_name)
    return _further_text(case, str(source.shows), fitted)


def _further_text(case: Case, shows: str, fitted: Values) -> str:
    model, posed, formula = fitted.model, fitted.posed, case.specification.formula.as_compared(list(case.frame.heads))
    answers: dict[str, Callable[[], Table | Record]] = {
        "anova2": lambda: further.partial_anova(model, 2),
        "anova3": lambda: further.partial_anova(model, 3),
        "drop1": lambda: further.drop1(model, formula),
        "vif": lambda: further.vif(model),
        "waldtest": lambda: further.waldtest(model, formula, fitted.wald),
        "hypothesis": lambda: further.hypothesis(model, formula, fitted.wald, posed.questions.hypothesis),
        "emmeans": lambda: further.emmeans(model, fitted.wald, posed.grid, case.level),
        "pairs": lambda: further.pairs(model, fitted.wald, posed.grid, posed.questions.adjust),
        "bptest": lambda: further.bptest(model),
    }
    return packages.coeftest_text(model, fitted.wald) if shows == "coeftest" else answers[shows]().text()


def comparable(text: str) -> list[str]:
    """Without what copying changes: trailing spaces, tabs and the style of quotes."""
    plain = re.sub("[‘’]", "'", text).replace("\t", " ")
    return [re.sub(r", +Adjusted", ", Adjusted", line.rstrip()) for line in plain.strip("\n").splitlines()]


def _grade_text(case: Case, name: str, source: Source, fitted: Values) -> Outcome:
    ours, theirs = comparable(printed_text(case, source, fitted)), comparable(source.exact_text or source.text)
    changes = [line for line in difflib.ndiff(theirs, ours) if line[0] in "+-"] if ours != theirs else []
    detail = "\n".join(["The printed text differs (- R, + ours):", *changes]) if changes else ""
    return Outcome(case, QuantityId.of(TEXT, name), Verdict.WRONG if changes else Verdict.PASS, detail=detail)
