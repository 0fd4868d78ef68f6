"""Choosing a new case's quantities, and working out each one's exact value and tolerance."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.cases.case import Case, Expected
from linreg_exact.cases.definition import Quantity
from linreg_exact.cases.quantities import COEFFICIENT, QUANTITIES, ROW, QuantityId, names_with
from linreg_exact.cases.questions import FIELDS
from linreg_exact.cases.values import Values
from linreg_exact.cases.yaml_files import Inline, write_yaml
from linreg_exact.grading.conditioning import Conditioning
from linreg_exact.grading.digits import EXACT_DIGITS, to_text, to_value
from linreg_exact.results.rows import PerRow

_SECTIONS = (
    *("format", "title", "since", "catches", "ladder", "origin", "terms", "rows", "data", "factors", "storage"),
    *(
        "formula",
        "weights",
        "subset",
        "contrasts",
        *FIELDS,
        "nested",
        "new",
        "level",
        "alternative",
        "recorded_with",
        "sources",
    ),
)
_FIELD_ORDER = (
    *("steps", "printed", "certified", "certified_digits", "r", "r_is", "exact"),
    *("digits", "attainable", "scale", "low", "high", "since", "note"),
)
TOLERANCE_FIELDS = ("digits", "scale", "low", "high")
_PAIRS = 3


def telling_rows(case: Case) -> list[int]:
    """The first and last rows, and those of most leverage and most influence."""
    model = case.exact.model
    positions = model.design.sample.positions()
    counted = np.flatnonzero(np.isin(positions, model.design.counted_rows()))
    columns = model.per_row(PerRow.HAT, PerRow.COOKS_DISTANCE)
    extremes = [int(np.argmax(np.nan_to_num(np.asarray(column)[counted]))) for column in columns]
    return sorted(set((positions[counted[[0, -1, *extremes]]] + 1).tolist()))


def with_quantities(case: Case, rows: list[int], names: Collection[str] | None = None, every_key: bool = False) -> Case:
    """With every quantity of these names that the model has, after those that the case holds already.

    Covariances and dfbetas are sampled, unless `every_key` is set.
    """
    values = replace(case.exact, settings=replace(case.settings, rows=rows))
    quantities = (QUANTITIES[name] for name in (names_with() if names is None else names))
    ids = [QuantityId.of(quantity, key) for quantity in quantities for key in _keys(quantity, values, every_key)]
    added = {id_: Expected() for id_ in ids if id_ not in case.quantities}
    return replace(case, quantities={**case.quantities, **added}, graded_names=names)


def _keys(quantity: Quantity, values: Values, every_key: bool) -> list[str]:
    if not quantity.applies(values):
        return []
    keys = values.keys(quantity)
    if quantity.axes == (COEFFICIENT, COEFFICIENT) and not every_key:
        return [key for key, (first, second) in keys.items() if first < second][:_PAIRS]
    if quantity.axes == (ROW, COEFFICIENT) and not every_key:
        return list(keys)[-len(values.model.design.columns) :]
    return [key for key in keys if key not in quantity.lacks]


def worked_out(case: Case) -> dict[str, dict[str, Any]]:
    """Each quantity's exact value on the decimal data, and its tolerance on the doubles."""
    conditioning = Conditioning(case.in_doubles.exact, measures_attainable=True)
    entries: dict[str, dict[str, Any]] = {}
    for id_, expected in case.quantities.items():
        tolerance = conditioning.tolerance(id_)
        entry = {"exact": to_text(to_value(case.exact[id_], EXACT_DIGITS)), "digits": tolerance.digits}
        if tolerance.attainable is not None:
            entry["attainable"] = math.floor(10 * tolerance.attainable) / 10
        if scale := expected.scale if expected.steps else tolerance.scale:
            entry["scale"] = to_text(scale)
        if tolerance.limits:
            entry["low"], entry["high"] = map(to_text, tolerance.limits)
        entries[id_] = entry
    return entries


def write_fixture(path: Path, document: Mapping[str, Any]) -> None:
    """With its fields in their usual order, and a short entry on one line."""

    def line(entry: Mapping[str, Any]) -> Mapping[str, Any]:
        convert: dict[str, Any] = {"printed": Inline, "digits": int}
        fields = {name: convert.get(name, str)(entry[name]) for name in _FIELD_ORDER if name in entry}
        return fields if {"printed", "steps", "note"} & entry.keys() else Inline(fields)

    fields = {name: document[name] for name in _SECTIONS if name in document}
    if "factors" in fields:
        fields["factors"] = {name: Inline(factor) for name, factor in fields["factors"].items()}
    fields |= {name: Inline(fields[name]) for name in ("ladder", "contrasts") if isinstance(fields.get(name), dict)} | {
        "format": 1
    }
    write_yaml(
        path,
        fields | {"quantities": {str(quantity): line(entry) for quantity, entry in document["quantities"].items()}},
    )
