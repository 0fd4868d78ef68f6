"""Reads the fixtures that releases up to 0.3.0 recorded, where the current rules would contradict them."""

import math
import re
from dataclasses import replace

from linreg_exact.cases.case import Case, Expected
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.common.scalars import to_float
from linreg_exact.data.columns import Labels
from linreg_exact.data.frame import Frame
lazy from linreg_exact.data.read.coercion import list_labels
lazy from linreg_exact.data.read.text import SPELLED_DATE_OR_DURATION

_SIGNED_PAIR_QUANTITIES = ("pairs.estimate", "pairs.t.value")


def has_spelled_dates(frame: Frame, name: str) -> bool:
    """Return whether the column `name` has labels such as Jan-20, which a fixture need not list under `factors`."""
    labels = list_labels(frame, name) if isinstance(frame.heads.get(name), Labels) else []
    return any(re.match(SPELLED_DATE_OR_DURATION, label) for label in labels)


def migrate_case(case: Case) -> Case:
    """Return `case` with the meaning that its stored values were recorded with."""
    if case.path and case.path.is_relative_to(FIXTURES):
        return case
    return _restore_rank_rule(_reorder_pairs(_escape_backslashes(case)))


def _escape_backslashes(case: Case) -> Case:
    """Those releases left a backslash in a column's name single, where R doubles it in a term's name."""

    def rename(id_: QuantityId) -> QuantityId:
        is_stale = "\\" in id_.key and id_.key not in case.outline.keys(id_.quantity)
        return QuantityId.of(id_.quantity, id_.key.replace("\\", "\\\\")) if is_stale else id_

    return _replace_quantities(case, {rename(id_): expected for id_, expected in case.quantities.items()})


def _replace_quantities(case: Case, quantities: dict[QuantityId, Expected]) -> Case:
    """Return `case` itself if no id has changed, so that it keeps its cached fits."""
    return case if quantities.keys() == case.quantities.keys() else replace(case, quantities=quantities)


def _reorder_pairs(case: Case) -> Case:
    """Those releases ordered marginal means as the formula orders the levels, so a pair may be stored reversed."""
    if not case.questions.emmeans:
        return case
    labels = case.outline.posed.grid.pairs.labels
    by_reversed_label = {" - ".join(label.split(" - ")[::-1]): label for label in labels}
    quantities = {}
    for id_, expected in case.quantities.items():
        if id_.name.startswith("pairs.") and id_.key not in labels and id_.key in by_reversed_label:
            expected = _negate_entry(expected) if id_.name in _SIGNED_PAIR_QUANTITIES else expected
            id_ = QuantityId.of(id_.quantity, by_reversed_label[id_.key])
        quantities[id_] = expected
    return _replace_quantities(case, quantities)


def _negate_entry(expected: Expected) -> Expected:
    def negate(text: str | None) -> str | None:
        return text if text in (None, "NA", "NaN", "0") else f"-{text}".removeprefix("--")

    exact, r, low, high = map(negate, (expected.exact, expected.r, expected.high, expected.low))
    return replace(expected, exact=exact, r=r, low=low, high=high)


def _restore_rank_rule(case: Case) -> Case:
    """Those releases gave each design column its own rounding error, and took no account of decimal places."""
    model = case.outline.model
    if not model.beyond_r and model.rank == len(model.design.columns):
        return case
    earlier = replace(case, specification=replace(case.specification, has_independent_errors=True))
    if earlier.exact.model.kept == case.exact.model.kept:
        return case
    return max(case, earlier, key=_count_matching_values)


def _count_matching_values(case: Case) -> int:
    def is_match(id_: QuantityId, stored: str) -> bool:
        if id_.key not in case.exact.keys(id_.quantity) or not id_.quantity.applies(case.exact):
            return False
        value = case.exact[id_]
        return stored == "NA" if value is None else stored != "NA" and math.isclose(to_float(value), float(stored))

    return sum(is_match(id_, expected.exact) for id_, expected in case.quantities.items() if expected.exact)
