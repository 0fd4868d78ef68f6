"""One case as JSON: its request in each input form, and the answers that pass."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from linreg_exact.adapters.messages import FEATURES, TAKES, Declaration
from linreg_exact.adapters.wire import encode_request
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import TABLES, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.checking.requests import build_request, needs, new_rows_sent, rows_sent, truth_for, unmet
from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.columns import Array
from linreg_exact.grading.digits import EXACT_DIGITS, to_text, to_value
from linreg_exact.grading.grader import Grader
from linreg_exact.grading.levels import level_of
from linreg_exact.publishing.export_conventions import encode_conventions
from linreg_exact.publishing.export_intervals import encode_arrays, encode_interval

SMALL_CASE_MAX_ROWS = 100  # a larger case is exported without `arrays` and `conventions`


def encode_case(case: Case) -> dict[str, Any]:
    """Return the `data`, `inputs` and `quantities` of `case`."""
    grader, is_small = Grader(case, case.in_doubles.exact), case.frame.length <= SMALL_CASE_MAX_ROWS
    ids = [id_ for id_ in case.quantities if id_.quantity.is_asked]
    quantities = {id_: exported_quantity(grader, id_) for id_ in ids}
    for id_, conventions in encode_conventions(grader, ids if is_small else []).items():
        quantities[id_]["conventions"] = conventions

    @cache
    def get_grader(truth: Values) -> Grader:
        return grader if truth is grader.truth else Grader(case, truth)

    @cache
    def get_overrides(truth: Values, asked_ids: tuple[QuantityId, ...]) -> dict[str, Any]:
        return _encode_overrides(get_grader(truth), () if truth is grader.truth else asked_ids, is_small)

    inputs: dict[str, dict[str, Any]] = {}
    for takes in TAKES:
        declaration = Declaration("", takes, TABLES, FEATURES)
        if (features := needs(case, declaration)) is None:
            continue
        truth, unmet_inputs = truth_for(case, takes), unmet(case, declaration)
        rows, new_rows = rows_sent(case, declaration), new_rows_sent(case, declaration)
        asked_ids = tuple(id_ for id_ in ids if unmet_inputs.isdisjoint(id_.quantity.needs))
        has_incomplete_rows = truth.model.design.dropped and "missing" not in unmet_inputs
        has_incomplete_new_rows = truth.new and truth.new.sample.length < len(new_rows)
        entry = {
            "needs": [*features, "missing"] if has_incomplete_rows or has_incomplete_new_rows else features,
            "request": json.loads(encode_request(build_request(case, declaration))),
            "not_asked": [id_ for id_ in ids if not unmet_inputs.isdisjoint(id_.quantity.needs)],
            "keys": _renumber_keys(truth, asked_ids, rows),
            **get_overrides(truth, asked_ids),
        }
        if is_small:
            arrays = encode_arrays(get_grader(truth), rows, new_rows)
            source = next((form for form, other in inputs.items() if other.get("arrays") == arrays), None)
            entry |= {"same_arrays_as": source} if source else {"arrays": arrays}
        inputs[takes] = entry
    return {"data": f"{case.id}.csv", "inputs": inputs, "quantities": quantities}


def _encode_overrides(grader: Grader, ids: Sequence[QuantityId], has_conventions: bool) -> dict[str, Any]:
    """Return the fields of an input that replace those of the quantities `ids`."""
    rule = grader.by_r_rule
    return {
        "doubles": {id_: _format_exact(grader.truth, id_) for id_ in ids},
        "passes": {id_: _encode_passes(grader, id_) for id_ in ids},
        "passes_as_r": {id_: _encode_passes(rule, id_) for id_ in ids} if rule else {},
        "conventions": encode_conventions(grader, ids) if has_conventions else {},
    }


def _renumber_keys(truth: Values, ids: Sequence[QuantityId], rows: Array) -> dict[QuantityId, list[str]]:
    """Return the keys of the row values that a request with `rows` numbers differently from the data.

    A row that a subset repeats has the number of its last copy, which is the one that `check` reads.
    """
    numbers = {position + 1: number for number, position in enumerate(rows.tolist(), 1)}
    return {
        id_: [str(numbers[id_.row]), *truth.keys(id_.quantity)[id_.key][1:]]
        for id_ in ids
        if id_.row is not None and numbers[id_.row] != id_.row
    }


def _format_exact(values: Values, id_: QuantityId) -> str | None:
    value = to_value(values[id_], EXACT_DIGITS)
    return None if value is None else to_text(value)


def _encode_passes(grader: Grader, id_: QuantityId) -> dict[str, Any]:
    truth, tolerances = grader.exact(id_), grader.tolerances
    allowed = tolerances[id_].allowed(truth, id_.quantity, DOUBLE)
    # `for_answer` passes NA for an undefined value even where the tolerance itself has only numeric limits.
    allows_undefined = None in tolerances.for_answer(id_, None, truth).allowed(truth, id_.quantity, DOUBLE)
    return encode_interval(replace(allowed, undefined=allows_undefined))


def exported_quantity(grader: Grader, id_: QuantityId) -> dict[str, Any]:
    """One value's entry, with the answers that pass."""
    case, tolerance, rule = grader.case, grader.tolerances[id_], grader.by_r_rule
    entry: dict[str, Any] = {
        "name": id_.name,
        "keys": grader.truth.keys(id_.quantity)[id_.key],
        "level": str(level_of(case, id_)),
        "exact": _format_exact(case.exact, id_),
        "doubles": _format_exact(grader.truth, id_),
        "digits": tolerance.digits,
        "scale": to_text(tolerance.scale),
        "passes": _encode_passes(grader, id_),
    }
    if rule:
        entry["passes_as_r"] = _encode_passes(rule, id_)
        if _format_exact(rule.truth, id_) != entry["doubles"]:
            entry["as_r"] = _format_exact(rule.truth, id_)
    if r_text := case.quantities[id_].r_text:
        entry["r"] = r_text
    return entry
