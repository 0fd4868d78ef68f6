"""R's own answers to a case, from really running R, for its fixture."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from linreg_exact.adapters.messages import FEATURES, Declaration
from linreg_exact.adapters.programs import ProgramAdapter
from linreg_exact.adapters.registry import R_ADAPTER, rscript
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import TABLES
from linreg_exact.checking.replies import Malformed, Reader
from linreg_exact.checking.requests import build_request, new_rows_sent, rows_sent
from linreg_exact.common.errors import AdapterError
from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.columns import Labels
from linreg_exact.formula.deparse import deparse
from linreg_exact.grading.digits import correct_digits, from_text
from linreg_exact.grading.grader import Grader
from linreg_exact.grading.outcomes import Outcome, Verdict

SCRIPT = Path(__file__).with_name("record.R")

_TAKES_EVERYTHING = Declaration("r", "formula", TABLES, FEATURES)
_SECONDS = 600


def start_r(script: Path = SCRIPT) -> ProgramAdapter:
    """A running R that gives its printed text as well as its values."""
    return ProgramAdapter([rscript(), "--vanilla", str(script), str(R_ADAPTER), str(SCRIPT)], "r", _SECONDS)


def ask_r(r: ProgramAdapter, case: Case, data_name: str) -> tuple[list[Outcome], Mapping[str, Any]]:
    """R's values, graded, and its whole reply, which also has `texts`, `terms` and `about`."""
    extras = {
        "data_name": data_name,
        "augment": any("augment" in source.call for source in case.sources.values()),
        "plain_text": [name for name, head in case.frame.heads.items() if isinstance(head, Labels) and head.sort],
        **({"weights_text": deparse(case.specification.weights)} if case.specification.weights else {}),
    }
    reply = r.ask(build_request(case, _TAKES_EVERYTHING), **extras)
    if not reply.results:
        raise AdapterError(f"R did not fit {case.id}: {reply.refused or reply.error}")
    truth = case.in_doubles.exact
    reader = Reader(truth, rows_sent(case, _TAKES_EVERYTHING), new_rows_sent(case, _TAKES_EVERYTHING))
    try:
        answer = reader.read(reply.results, case.quantities, reply.results)
    except Malformed as error:
        raise AdapterError(f"R's answer for {case.id} does not match the model: {error}") from None
    return Grader(case, truth).outcomes(answer), reply.results


def with_r(r: ProgramAdapter, case: Case, document: Mapping[str, Any]) -> dict[str, Any]:
    """A case's fixture, with R's values to 17 digits, and with the printed blocks that no document gives."""
    outcomes, reply = ask_r(r, case, document["data"] if case.data_file else "data")
    entries = dict(document["quantities"])
    for outcome in outcomes:
        value = "NA" if outcome.got is None else f"{float(outcome.got):.17g}"
        entry = {name: text for name, text in entries[outcome.id].items() if name != "r_is"}
        entry["r"] = value.replace("nan", "NaN").replace("inf", "Inf")
        entries[outcome.id] = entry | ({"r_is": reason} if (reason := _why_r_differs(outcome)) else {})
    sources = {name: dict(source) for name, source in document.get("sources", {}).items()}
    for source in sources.values():
        if "shows" in source and "document" not in source:
            lines = reply["texts"][source["shows"]].strip("\n").replace("\t", " ").splitlines()
            source["text"] = "".join(line.rstrip() + "\n" for line in lines)
    return {**document, "recorded_with": reply["about"], "quantities": entries} | (
        {"sources": sources} if sources else {}
    )


def _why_r_differs(outcome: Outcome) -> str | None:
    if outcome.fails:
        return "wrong"
    if outcome.verdict is Verdict.AS_R or (outcome.basis and outcome.basis is not outcome.case.in_doubles.exact):
        return "rule"
    exact = from_text(outcome.case.quantities[outcome.id].exact or "NA")
    return None if correct_digits(outcome.got, exact) >= (outcome.required or DOUBLE.pass_digits) else "noise"
