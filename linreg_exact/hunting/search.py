"""A search for inputs on which an implementation is wrong, each shrunk to a few readable rows."""

import itertools
import math
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.cases.fixtures import case_from
from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.checking.experiments import Cause, Laboratory, describe, draft_for
from linreg_exact.checking.implementations import Implementation
from linreg_exact.checking.replies import SHORTHANDS
from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Numbers
from linreg_exact.formula.design import Design
from linreg_exact.grading.authoring import telling_rows, with_quantities, worked_out, write_fixture
from linreg_exact.grading.conditioning import Conditioning
from linreg_exact.grading.findings import Finding, group_failures, kind_of, symptom
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.hunting.strategies import documents
from linreg_exact.inference.model import Model

_EVERY_ROW = 12


@dataclass(frozen=True)
class Catch:
    """One fault, with the least input that shows it."""

    cause: str
    evidence: Cause


class Hunt:
    """It stops after `inputs` or after `seconds`, whichever comes first."""

    def __init__(
        self, implementation: Implementation, seed: int, inputs: int | None, seconds: float = math.inf
    ) -> None:
        self._implementation, self._seed, self._inputs, self._seconds = implementation, seed, inputs, seconds
        declared = set(implementation.declaration.quantities) or {"estimate"}
        declared |= {"estimate"} if declared.intersection(SHORTHANDS) else set()
        self._names = [name for name in QUANTITIES if name in declared]
        self._catches: dict[str, Catch] = {}
        self.tried = 0  # inputs on which something was graded

    def search(self, progress: Callable[[float, float], None] = lambda done, total: None) -> None:
        """`progress` is told the share that is done."""
        start = time.monotonic()
        inputs = itertools.islice(documents(self._seed, self._implementation.declaration), self._inputs)
        for count, document in enumerate(inputs):
            done = max((time.monotonic() - start) / self._seconds, count / (self._inputs or math.inf))
            if done >= 1:
                return
            progress(done, 1)
            outcomes = self._outcomes(document)
            self.tried += any(outcome.is_graded for outcome in outcomes)
            for finding in group_failures(_clear_faults(outcomes)):
                self._pursue(finding.example, outcomes)

    def _outcomes(self, document: dict[str, Any]) -> list[Outcome]:
        try:
            case = case_from("hunt/input", document)
            model = case.in_doubles.exact.model
            if _has_arguable_rank(model) or not _fits_in_doubles(model.design):
                return []
            rows = (model.design.counted_rows() + 1).tolist() if case.frame.length <= _EVERY_ROW else telling_rows(case)
            case = with_quantities(case.in_doubles, rows, self._names)
        except DataError:  # such as a design with no complete rows, or with a single cluster
            return []
        return self._implementation.grade(case)

    def _pursue(self, failure: Outcome, beside: list[Outcome]) -> None:
        draft = draft_for(failure)
        known = (catch.evidence for catch in self._catches.values())
        if any(kind_of(each.outcome) == kind_of(failure) and each.could_explain(draft) for each in known):
            return
        evidence = Laboratory(self._implementation).cause_of(failure)
        cause = describe(evidence, beside) if evidence else symptom(failure)
        self._catches.setdefault(cause, Catch(cause, evidence or Cause((), draft, failure)))

    def save(self, folder: Path) -> Iterator[Finding]:
        """Writes each catch as a fixture, never over another, and gives its finding under the fixture's id."""
        for catch in self._catches.values():
            words = re.findall(r"[a-z0-9]+", f"{self._implementation.declaration.name[:20]} {catch.cause}".lower())
            names = ("-".join(words[:12]) + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
            name = next(name for name in names if not (folder / "hunt" / f"{name}.yaml").exists())
            path, draft, outcome = folder / "hunt" / f"{name}.yaml", catch.evidence.smallest, catch.evidence.outcome
            about = {"format": 1, "title": f"Found by a hunt with seed {self._seed}", "catches": catch.cause}
            document = about | draft.to_document()
            case = replace(case_from(f"hunt/{name}", document), quantities=draft.case.quantities)
            write_fixture(path, document | {"quantities": worked_out(case)})
            outcome = replace(outcome, case=replace(outcome.case, id=case.id))
            yield Finding(outcome.verdict, catch.cause, [outcome], smallest=outcome)


def _clear_faults(outcomes: list[Outcome]) -> list[Outcome]:
    """Only where the conditioning lets a stable method have all its digits."""
    errors = [outcome for outcome in outcomes if outcome.verdict is Verdict.ERROR]
    if errors:
        case = errors[0].case
        conditioning = Conditioning(case.exact, case.precision)
        tolerances = (conditioning.tolerance(error.id) for error in errors if error.name == "estimate")
        return errors if all(tolerance.digits == case.precision.pass_digits for tolerance in tolerances) else []
    wrong = (outcome for outcome in outcomes if outcome.verdict is Verdict.WRONG)
    return [each for each in wrong if each.required == each.case.precision.pass_digits or not each.id.quantity.is_asked]


def _has_arguable_rank(model: Model) -> bool:
    """Whether a column is aliased only by the allowance for rounding."""
    return (
        model.rank < len(model.design.columns) and Model.fit(model.design, model.engine, Fraction(0)).rank > model.rank
    )


def _fits_in_doubles(design: Design) -> bool:
    """Whether each product of columns is one that a double can hold."""
    frame = design.sample.frame
    for column in design.columns:
        sizes = [np.abs(frame.values(name)) for name in column.values.names if isinstance(frame.heads[name], Numbers)]
        powers = [np.log10(size[size > 0]) for size in sizes if (size > 0).any()]
        if sum(np.abs(power).max() for power in powers) > 300:
            return False
    return True
