"""An implementation's results, in any of the shapes that the protocol allows, as values by quantity id."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import cached_property
from types import NoneType
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import UNSUPPORTED
from linreg_exact.cases.case import Case
from linreg_exact.cases.definition import Axis, Quantity
from linreg_exact.cases.entries import get_row_positions, get_shape
from linreg_exact.cases.quantities import COEFFICIENT, EVERY_ENTRY, NEW_ROW, QUANTITIES, ROW, TERM, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.errors import AdapterError, suggestion
from linreg_exact.data.columns import Array
from linreg_exact.formula.design import INTERCEPT
from linreg_exact.grading.arrays import ReturnedArray
from linreg_exact.grading.digits import Value, agreement, to_value
from linreg_exact.grading.grader import Answer
from linreg_exact.inference.recoding import map_last_level_names

SHORTHANDS = ("intercept", "slope")


class _Gap(Enum):
    ABSENT = "the results do not hold it"
    OUT_OF_SHAPE = "their shape has no place for it"


class Malformed(Exception):
    """The results cannot be read. The message says why."""

    quantity: str | None = None  # the name of the one that cannot be read


def check_names(names: Iterable[str], owner: str) -> None:
    """Raises an error for a name that is no quantity's."""
    known = [*SHORTHANDS, *(name for name, quantity in QUANTITIES.items() if quantity.is_asked)]
    for name in names:
        if name not in known:
            raise AdapterError(
                f"{owner} names the unknown quantity {name[:60]!r}. {suggestion(name[:60], known)}"
                " `linreg-exact list quantities` shows them all."
            )


class Reader:
    """Reads the results for one case."""

    def __init__(
        self, truth: Values, rows: Array, new_rows: Array, aliases: Mapping[Axis, Mapping[str, str]] | None = None
    ) -> None:
        """`rows` and `new_rows` are the positions of those that were sent. `aliases` are other names for R's."""
        self._truth, self._positions, self._new_rows, self._aliases = truth, rows, new_rows, aliases or {}
        self._coefficients = COEFFICIENT.labels(truth)

    def read(
        self,
        results: Mapping[str, Any],
        ids: Iterable[QuantityId],
        declared: Collection[str],
        optional_ids: Iterable[QuantityId] = (),
    ) -> Answer:
        """Those of the ids that the results answer for. One of `optional_ids` is never missing, even if declared."""
        self._results = results
        arrays: dict[QuantityId, ReturnedArray] = {}
        self._tables: dict[tuple[int, Axis], Mapping[str, Any]] = {}
        asked, withdrawn, values = [], [], {}
        is_owed = {id_: True for id_ in ids if id_.quantity.is_asked} | dict.fromkeys(optional_ids, False)
        for id_, must_be_returned in is_owed.items():
            try:
                if id_.is_array:
                    arrays |= {id_: array} if (array := self._read_array(id_.quantity)) else {}
                    continue
                found, shorthand = self._find(id_), self._shorthand(id_)
                given = [each for each in (found, results.get(shorthand, _Gap.ABSENT)) if each is not _Gap.ABSENT]
                is_declared = must_be_returned and (id_.name in declared or shorthand in declared)
                if UNSUPPORTED in given:
                    withdrawn += [id_] * must_be_returned
                elif _Gap.OUT_OF_SHAPE not in given and (given or is_declared):
                    asked.append(id_)
                    if given:
                        values[id_] = self._worst([_value(each, id_) for each in given], id_)
            except Malformed as error:
                error.quantity = id_.name
                raise
        return Answer(asked, values, withdrawn, arrays=arrays)

    def _read_array(self, quantity: Quantity) -> ReturnedArray | None:
        """Return every entry of `quantity` that the results hold, or None if they hold none."""
        given, shape = self._results.get(quantity.name, UNSUPPORTED), get_shape(self._truth, quantity)
        if given == UNSUPPORTED or not all(shape):
            return None
        got, is_returned = np.full(shape, np.nan), np.full(shape, given is None)
        if given is None:
            return ReturnedArray(got, is_returned)
        targets, sources = self._align(given, quantity.axes[0], quantity)
        cells = _list_cells(given)
        cells = [cells[source] for source in sources.tolist()]
        if len(shape) == 1:
            got[targets], is_returned[targets] = _to_doubles(cells, quantity)
        else:  # rows of the same layout are read together
            layouts: dict[Any, list[int]] = defaultdict(list)
            for index, cell in enumerate(cells):
                layouts[
                    tuple(cell) if isinstance(cell, dict) else len(cell) if isinstance(cell, list) else cell
                ].append(index)
            is_returned[targets[layouts.pop(None, [])]] = True
            layouts.pop(UNSUPPORTED, None)
            for indexes in layouts.values():
                columns, sources = self._align(cells[indexes[0]], quantity.axes[1], quantity)
                flat = [cell for index in indexes for cell in _list_cells(cells[index])]
                for array, read in zip((got, is_returned), _to_doubles(flat, quantity), strict=True):
                    array[np.ix_(targets[indexes], columns)] = read.reshape(len(indexes), -1)[:, sources]
        return ReturnedArray(got, is_returned) if is_returned.any() else None

    def _align(self, given: Any, axis: Axis, quantity: Quantity) -> tuple[Array, Array]:
        """Return indexes along `axis` of the exact array, and the index in `given` of the cell for each."""
        if axis is not ROW:
            offsets = {key: index for index, key in enumerate(given)} if isinstance(given, dict) else None
            table = self._read_table(
                list(range(len(_list_cells(given)))) if offsets is None else offsets, axis, quantity
            )
            pairs = [(index, table[label]) for index, label in enumerate(axis.labels(self._truth)) if label in table]
            targets, sources = np.array(pairs, dtype=int).reshape(-1, 2).T
            return targets, sources
        rows, positions = self._find_rows(given, quantity), get_row_positions(self._truth, ROW)
        sources, order = np.argsort(rows, kind="stable"), np.argsort(positions, kind="stable")
        rows, positions = rows[sources], positions[order]
        # A subset can repeat a row, so the k-th copy in the reply is matched with the k-th in the sample.
        matches = np.searchsorted(positions, rows) + np.arange(len(rows)) - np.searchsorted(rows, rows)
        is_fitted = matches < np.searchsorted(positions, rows, side="right")
        return order[matches[is_fitted]], sources[is_fitted]

    def _find_rows(self, given: Any, quantity: Quantity) -> Array:
        """Return the position in the case's data of the row of each cell in `given`."""
        name, row_count = quantity.name, len(self._positions)
        if isinstance(given, dict):
            for key in given:
                if not (key.isdecimal() and len(key) < 18 and 1 <= int(key) <= row_count):
                    raise Malformed(
                        f"{name} has a key that is not a row. Rows go from 1 to {row_count}, and it has {key!r}."
                    )
            return self._positions[[int(key) - 1 for key in given]]
        length = len(_list_cells(given))
        for rows in self._row_orders:
            if len(rows) == length:
                return rows
        raise Malformed(f"{name} has the wrong length. It has {length} values for {row_count} rows.")

    def _worst(self, values: list[Value], id_: QuantityId) -> Value:
        """A value that is given under two names must be right under both."""
        return min(values, key=lambda value: agreement(value, to_value(self._truth[id_]))) if values[1:] else values[0]

    def _is_slope(self, id_: QuantityId) -> bool:
        return id_.key != INTERCEPT and len(self._coefficients) - (INTERCEPT in self._coefficients) == 1

    def _shorthand(self, id_: QuantityId) -> str:
        if id_.name != "estimate":
            return ""
        return "slope" if self._is_slope(id_) else "intercept" if id_.key == INTERCEPT else ""

    def _find(self, id_: QuantityId) -> Any:
        quantity, count = id_.quantity, len(self._coefficients)
        found = self._results.get(id_.name, _Gap.ABSENT)
        if found in (None, _Gap.ABSENT, UNSUPPORTED):
            return found
        if quantity.axes == (COEFFICIENT,) and not isinstance(found, list | dict) and count < 3:
            return found if self._is_slope(id_) or count == 1 else _Gap.OUT_OF_SHAPE  # one number is the slope's
        for axis, label in zip(quantity.axes, self._truth.keys(quantity)[id_.key], strict=True):
            if found not in (None, _Gap.ABSENT, UNSUPPORTED):
                found = self._table(found, axis, quantity).get(label, _Gap.ABSENT)
        return found

    def _table(self, given: Any, axis: Axis, quantity: Quantity) -> Mapping[str, Any]:
        if (id(given), axis) not in self._tables:
            self._tables[id(given), axis] = self._read_table(given, axis, quantity)
        return self._tables[id(given), axis]

    def _read_table(self, given: Any, axis: Axis, quantity: Quantity) -> Mapping[str, Any]:
        if axis is ROW:
            cells = _list_cells(given)
            return {label: cells[index] for label, index in self._indexes(self._find_rows(given, quantity))}
        return (self._from_mapping if isinstance(given, dict) else self._from_list)(given, axis, quantity)

    def _from_mapping(self, given: Any, axis: Axis, quantity: Quantity) -> Mapping[str, Any]:
        name = quantity.name
        if axis is NEW_ROW:
            sent = {str(number): str(row + 1) for number, row in enumerate(self._new_rows, 1)}
            given = {sent.get(key, f"{key} of those sent"): value for key, value in given.items()}
        labels, aliases = self._labels(axis), {"Intercept": INTERCEPT, **self._aliases.get(axis, {})}
        table = {aliases.get(key, key): value for key, value in given.items()}
        if axis is COEFFICIENT and not table.keys() <= set(labels):
            recoded = map_last_level_names(self._truth.model.design)
            table = {recoded[key]: value for key, value in table.items()} if table.keys() <= recoded.keys() else table
        for key in table:
            if key not in labels and (axis, key) != (TERM, INTERCEPT):
                raise Malformed(f"{name} has a key that is no {axis.noun}. It has {key!r}. {suggestion(key, labels)}")
        return table

    def _from_list(self, given: Any, axis: Axis, quantity: Quantity) -> Mapping[str, Any]:
        given = _list_cells(given)
        problem = f"{quantity.name} has the wrong length. It has {len(given)}"
        labels = self._labels(axis)
        for order in (labels, axis.unaliased(self._truth) if axis.unaliased else labels):
            if len(given) in (len(order), len(order) - len(quantity.lacks)):
                present = order if len(given) == len(order) else [each for each in order if each not in quantity.lacks]
                return dict(zip(present, given, strict=False))
        raise Malformed(f"{problem}; one per {axis.noun} makes {len(labels)}.")

    def _labels(self, axis: Axis) -> Sequence[str]:
        return [str(row + 1) for row in self._new_rows] if axis is NEW_ROW else axis.labels(self._truth)

    def _indexes(self, rows: Array) -> Iterable[tuple[str, int]]:
        """The number of each row that is graded, and where it stands among these."""
        indexes = np.flatnonzero(np.isin(rows + 1, self._truth.settings.rows))
        return zip(map(str, (rows[indexes] + 1).tolist()), indexes.tolist(), strict=True)

    @cached_property
    def _row_orders(self) -> list[Array]:
        """The rows sent; those less the incomplete ones; and those less the ones of weight zero too."""
        design, sent = self._truth.model.design, self._positions
        if len(sent) == design.sample.frame.length and (np.diff(design.sample.positions()) <= 0).any():
            return [design.sample.positions(), design.counted_rows()]  # a subset has put them in its own order
        return [sent, sent[np.isin(sent, design.sample.positions())], sent[np.isin(sent, design.counted_rows())]]


def list_unstored_ids(case: Case, truth: Values, results: Mapping[str, Any]) -> list[QuantityId]:
    """Return the ids that `results` may answer for, beyond those that the fixture of `case` stores."""
    ids = []
    for name in dict.fromkeys("estimate" if name in SHORTHANDS else name for name in results):
        quantity = QUANTITIES.get(name)
        if not quantity or (case.graded_names is not None and name not in case.graded_names):
            continue
        is_placeholder = quantity.table and quantity.table not in case.tables and results[name] is None
        if not is_placeholder and quantity.applies(truth):
            keys = [EVERY_ENTRY] if quantity.read_array else truth.keys(quantity)
            ids += [QuantityId.of(quantity, key) for key in keys if key not in quantity.lacks]
    return [id_ for id_ in ids if id_ not in case.quantities]


def _list_cells(given: Any) -> list[Any]:
    return list(given.values()) if isinstance(given, dict) else given if isinstance(given, list) else [given]


def _to_doubles(cells: list[Any], quantity: Quantity) -> tuple[Array, Array]:
    """Return `cells` as doubles, with NaN for NA, and a mask of those that are not "unsupported"."""
    if set(map(type, cells)) <= {str, float, int, NoneType}:
        with suppress(ValueError, OverflowError):
            return np.array(cells, dtype=np.float64), np.ones(len(cells), dtype=bool)
    values = [None if cell == UNSUPPORTED else _value(cell, f"An entry of {quantity.name}") for cell in cells]
    return np.array(values, dtype=np.float64), np.array([cell != UNSUPPORTED for cell in cells], dtype=bool)


def _value(found: Any, id_: str) -> Value:
    if isinstance(found, list) and len(found) == 1:
        found = found[0]
    if found is None or found == "NA":
        return None
    try:
        if not isinstance(found, bool):
            return Decimal(float(found))
    except TypeError, ValueError, OverflowError:
        pass
    raise Malformed(f"A value is not a number. {id_} is {repr(found)[:60]}.")
