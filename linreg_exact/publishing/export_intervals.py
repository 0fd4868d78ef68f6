"""Acceptance intervals as JSON, for one value and for every entry of an array quantity."""

import math
from typing import Any

import numpy as np

from linreg_exact.cases.definition import Axis, Quantity
from linreg_exact.cases.entries import get_row_positions, get_shape
from linreg_exact.cases.quantities import COEFFICIENT, NEW_ROW, QUANTITIES, ROW
from linreg_exact.checking.replies import list_unstored_ids
from linreg_exact.common.numerals import rounding_to
from linreg_exact.data.columns import Array
from linreg_exact.grading.digits import to_text
from linreg_exact.grading.grader import Grader
from linreg_exact.grading.levels import level_of
from linreg_exact.grading.tolerance import Allowed

_BOUND_DIGITS = 20
_ARRAY_NAMES = [name for name, quantity in QUANTITIES.items() if quantity.read_array]


def encode_interval(allowed: Allowed) -> dict[str, Any]:
    """Return `allowed` as a `passes` object. `low` and `high` are omitted if no number passes."""
    bounds = {"low": allowed.low, "high": allowed.high} if allowed.low <= allowed.high else {}
    texts = {name: to_text(rounding_to(_BOUND_DIGITS).plus(bound)) for name, bound in bounds.items()}
    return texts | {"undefined": allowed.undefined}


def encode_arrays(grader: Grader, rows: Array, new_rows: Array) -> dict[str, Any]:
    """Return the `arrays` of a request. `rows` and `new_rows` are the positions of its rows in the case's data."""
    truth, arrays = grader.truth, {}
    coefficients = list(COEFFICIENT.labels(truth))
    indices: dict[Axis, list[int | None]] = {COEFFICIENT: list(range(len(coefficients)))}
    for axis, positions in ((ROW, rows), (NEW_ROW, new_rows)):
        index_by_position = {position: index for index, position in enumerate(get_row_positions(truth, axis).tolist())}
        indices[axis] = [index_by_position.get(position) for position in positions.tolist()]
    for id_ in list_unstored_ids(grader.case, truth, dict.fromkeys(_ARRAY_NAMES, ())):
        quantity, axis = id_.quantity, id_.quantity.axes[0]
        if not all(get_shape(truth, quantity)):
            continue
        entry: dict[str, Any] = {"axis": axis.noun, "level": str(level_of(grader.case, id_))}
        if len(quantity.axes) == 2:
            entry["columns"] = coefficients
        entry["passes"] = _encode_array_intervals(grader, quantity, indices[axis])
        if grader.by_r_rule:
            entry["passes_as_r"] = _encode_array_intervals(grader.by_r_rule, quantity, indices[axis])
        arrays[quantity.name] = entry
    return arrays


@np.errstate(invalid="ignore")
def _encode_array_intervals(grader: Grader, quantity: Quantity, indices: list[int | None]) -> dict[str, Any]:
    """`indices` has each request row's index in the exact array, or None for a row that is not fitted."""
    low, high, undefined = grader.tolerances.get_array(quantity).allowed
    format_bounds = np.vectorize(_format_bound, otypes=[object])
    fields = {
        "low": format_bounds(np.where(low <= high, low, np.nan)).tolist(),
        "high": format_bounds(np.where(low <= high, high, np.nan)).tolist(),
        "undefined": undefined.tolist(),
    }
    return {name: [None if index is None else cells[index] for index in indices] for name, cells in fields.items()}


def _format_bound(bound: float) -> str | None:
    """Return the shortest text that parses back to `bound`, or None for NaN."""
    if math.isnan(bound):
        return None
    return ("Inf" if bound > 0 else "-Inf") if math.isinf(bound) else repr(float(bound))
