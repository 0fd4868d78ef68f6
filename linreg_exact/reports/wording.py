"""How outcomes are put into words, for every kind of report."""

import math

from linreg_exact.adapters.registry import setting_for
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.checking.counting import is_whole_array
from linreg_exact.checking.run import Run
from linreg_exact.common.numerals import rounding_to
from linreg_exact.common.precision import DOUBLE
from linreg_exact.common.text import printable
from linreg_exact.data.columns import Column, Labels
from linreg_exact.formula.deparse import deparse
from linreg_exact.grading.digits import Value, to_text
from linreg_exact.grading.findings import Finding
from linreg_exact.grading.outcomes import Outcome
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL

_MOST_CELLS = 150
_MOST_ROWS = 24
_WHY_R_DIFFERS = {
    "noise": "which is rounding noise",
    "rule": "because it drops a column as collinear",
    "wrong": "which is wrong",
}


def safe(text: str, most: int = 2_000) -> str:
    """Other people's text, cut short and with control characters spelled out."""
    return printable(text[:most], keep="\n") + ("..." if len(text) > most else "")


def counted(count: int, noun: str) -> str:
    """Such as "1 case" or "2 cases"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def digits_text(digits: float | None) -> str:
    """Rounded down, so that 6.99 is not shown as the 7 that would pass."""
    return "-" if digits is None else f"{math.floor(digits * 10) / 10:.1f}"


def percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return "<1%" if 0 < share < 0.01 else f"{math.floor(100 * share)}%"


def _short(value: Value) -> str:
    return to_text(value and rounding_to(20).plus(value))


def got_text(outcome: Outcome) -> str:
    """The value that came back."""
    is_double = outcome.got is not None and outcome.got.is_finite() and outcome.required <= DOUBLE.most_digits
    return repr(float(outcome.got or 0)) if is_double else to_text(outcome.got)


def get_example_id(outcome: Outcome) -> QuantityId:
    """Return the id of the value that `outcome.got` and `outcome.truth` belong to."""
    return outcome.entries.example if outcome.entries else outcome.id


def three_values(outcome: Outcome) -> dict[str, str]:
    """R's value if it is recorded, the exact value and the one that came back."""
    if not (outcome.is_stored or outcome.id.quantity.is_asked):  # printed text, or mutated arguments
        return {}
    if is_whole_array(outcome) and outcome.entries is None:
        return {"got": "nothing"}
    expected = outcome.case.quantities.get(get_example_id(outcome))
    why = f", {_WHY_R_DIFFERS[expected.r_is]}" if expected and expected.r_is else ""
    return ({"R": expected.r_text + why} if expected and expected.r_text else {}) | {
        "exact": to_text(outcome.truth) if outcome.required > DOUBLE.most_digits else _short(outcome.truth),
        "got": got_text(outcome) if outcome.is_returned else "nothing",
    }


def accuracy_text(outcome: Outcome) -> str:
    """How near the value came, and how near it had to."""
    if limits := outcome.tolerance.limits:
        return f"a stable method gives from {_short(limits[0])} to {_short(limits[1])}"
    if outcome.digits is None or not outcome.required:
        return ""
    scale = f", on a scale of {_short(outcome.scale)}" if outcome.scale else ""
    return f"{digits_text(outcome.digits)} correct digits, {outcome.required} required{scale}"


def input_lines(case: Case) -> list[str]:
    """The model and, if they are few, its data. The columns can be pasted into Python."""
    weights, frame = case.specification.weights, case.frame
    settings = {
        "weights": weights and deparse(weights),
        "compared with": case.nested and deparse(case.nested.whole),
        "level": case.level != LEVEL and float(case.level),
        "alternative": case.alternative != ALTERNATIVES[0] and case.alternative,
        "stored as": case.storage,
    }
    lines = [
        ", ".join(
            [
                deparse(case.specification.formula.whole),
                *(f"{name} {value}" for name, value in settings.items() if value),
            ]
        )
    ]
    if frame.length > _MOST_ROWS or frame.length * len(frame.heads) > _MOST_CELLS:
        return [f"{lines[0]}; on {counted(frame.length, 'row')}"]
    for prefix, table in (("", frame), ("new_", case.new)):
        for name in (name for name in table.heads if name in frame.heads) if table else ():
            assert table
            lines.append(f"{prefix}{name} = {_list_text(table.column(name), shows_levels=not prefix)}")
    return lines


def _list_text(column: Column, shows_levels: bool) -> str:
    if not isinstance(column, Labels):
        cells = ("None" if value != value else repr(value).removesuffix(".0") for value in column.doubles.tolist())
        return f"[{', '.join(cells)}]"
    order = f"  # {'ordered ' if column.ordered else ''}levels: {', '.join(column.levels)}"
    return repr(column.texts()) + (order if shows_levels else "")


def setting_text(run: Run, finding: Finding) -> str:
    """For a convention of a built-in peer, the setting that changes it."""
    name = next((name for name in finding.example.conventions if finding.cause.endswith(f"({name})")), None)
    return setting_for(run.arguments[0], name) if name and run.arguments else ""
