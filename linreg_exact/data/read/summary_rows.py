"""Detects a spreadsheet's summary rows, such as totals and means, which are not observations."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow.compute as pc

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.data.frame import Frame

# Subtotals start near the top of a table, and other summary rows are at its end, so only these rows are searched.
_HEAD_ROW_COUNT, _TAIL_ROW_COUNT = 5_000, 200
_TESTED_ROW_COUNT = 5  # of the rows that share a label
_RELATIVE_TOLERANCE = 0.005  # a total is often computed before its terms are rounded for display


@dataclass(frozen=True)
class _Statistic:
    """A summary statistic, with the regular expression for its row labels."""

    pattern: str
    compute: Callable[[Array], Any]
    needs_every_column: bool = True  # since one column of an observation can match by chance


_TOTAL = _Statistic(
    r"((grand|overall|sub)?[ -]?totals?|totale|totaal|sums?|summe|somme|suma|gesamt\w*|zwischensumme)\b.*"
    r"|.*\b(sub)?totals?",
    np.sum,
    needs_every_column=False,
)
_STATISTICS = (
    _TOTAL,
    _Statistic(r"(grand |overall )?(mean|average|avg)|mittelwert|durchschnitt|moyenne", np.mean, False),
    _Statistic(r"median", np.median),
    _Statistic(r"s\.?d|std|(std?|standard)\W*dev(iation)?", lambda values: np.std(values, ddof=1)),
    _Statistic(r"s\.?e\.?m?|(std|standard)\W*err(or)?", lambda values: np.std(values, ddof=1) / math.sqrt(len(values))),
    _Statistic(r"var(iance)?", lambda values: np.var(values, ddof=1)),
    _Statistic(r"min(imum)?", np.min),
    _Statistic(r"max(imum)?", np.max),
    _Statistic(r"n|count", len),
)


def _build_label_pattern(*statistics: _Statistic) -> str:
    return rf"(?i)^\W*({'|'.join(statistic.pattern for statistic in statistics)})\W*$"


class SummaryRowDetector:
    """Collects the rows whose label names a statistic, and then compares their values with that statistic."""

    def __init__(self) -> None:
        self._row_count = 0
        self._tail: list[tuple[int, Any]] = []  # the last record batches, each with the index of its first row
        self._indices_by_label: defaultdict[str, set[int]] = defaultdict(set)

    def add_batch(self, batch: Any) -> None:
        """Take the next Arrow record batch of text, which has every column of the file."""
        self._collect_labels(self._row_count, batch.slice(0, max(0, _HEAD_ROW_COUNT - self._row_count)))
        self._row_count += batch.num_rows
        tail = batch.slice(max(0, batch.num_rows - _TAIL_ROW_COUNT))
        self._tail = [*self._tail[-1:], (self._row_count - tail.num_rows, tail)]

    def _collect_labels(self, first_index: int, batch: Any) -> None:
        pattern = _build_label_pattern(*_STATISTICS)
        for cells in batch.columns if batch.num_rows else ():
            labels = pc.unique(cells.filter(pc.invert(pc.ascii_is_decimal(cells))))
            for label in labels.filter(pc.match_substring_regex(labels, pattern)).to_pylist():
                indices = pc.indices_nonzero(pc.equal(cells, label)).to_pylist()
                self._indices_by_label[label].update(first_index + index for index in indices)

    def check_frame(self, frame: Frame) -> None:
        """Raise DataError if most rows with one such label hold that statistic in `frame`'s numeric columns.

        A label that other rows share is a factor level, such as a rating of "average".
        """
        for first_index, batch in self._tail if self._row_count > _HEAD_ROW_COUNT else ():
            self._collect_labels(first_index, batch)
        labelled = set[int]().union(*self._indices_by_label.values())
        table = _NumericRows(frame)
        for label, indices in sorted(self._indices_by_label.items(), key=lambda item: min(item[1])):
            statistic = next((each for each in _STATISTICS if re.match(_build_label_pattern(each), label)), _TOTAL)
            tested = sorted(indices)[:_TESTED_ROW_COUNT]
            matches = [(index, name) for index in tested if (name := _find_match(table, index, statistic, labelled))]
            if 2 * len(matches) > len(tested):
                index, name = matches[0]
                raise DataError(
                    f"{frame.source}, {frame.locate(index)} is labelled {label.strip()[:40]!r}, and its "
                    f"{name!r} is that statistic of the other rows. It is not an observation, so remove it."
                )


class _NumericRows:
    """The numeric columns of a frame as one matrix, which is loaded only as far as it is read."""

    def __init__(self, frame: Frame) -> None:
        self.names = [name for name, head in frame.heads.items() if isinstance(head, Numbers)]
        self.row_count, self._blocks, self._matrix = frame.length, frame.blocks(), np.empty((len(self.names), 0))

    def get_rows(self, start: int, stop: int) -> Array:
        """Return rows `start` to `stop`, with one array row for each numeric column."""
        parts = [self._matrix]
        while sum(part.shape[1] for part in parts) < stop:
            block = next(self._blocks)
            parts.append(np.array([block.columns[name].doubles for name in self.names]).reshape(-1, len(block)))
        self._matrix = np.hstack(parts) if len(parts) > 1 else self._matrix
        return self._matrix[:, start:stop]


def _find_match(table: _NumericRows, index: int, statistic: _Statistic, labelled: set[int]) -> str | None:
    """Return the name of a column in which row `index` holds `statistic` of other rows, or None."""
    values = table.get_rows(index, index + 1)[:, 0]
    present = np.flatnonzero(~np.isnan(values))
    for rows in _iterate_summarized_rows(table, index, statistic, labelled) if len(present) else ():
        matches = [column for column in present if _is_statistic(values[column], rows[column], statistic)]
        if len(matches) >= (len(present) if statistic.needs_every_column else 1):
            return table.names[matches[0]]
    return None


def _iterate_summarized_rows(
    table: _NumericRows, index: int, statistic: _Statistic, labelled: set[int]
) -> Iterator[Array]:
    """Yield each range of rows that row `index` could summarize."""
    stop = index
    while stop - 1 in labelled:  # skips the other summary rows of its block
        stop -= 1
    group_start = max((other + 1 for other in labelled if other < stop), default=0)
    for bounds in dict.fromkeys([(0, index), (0, stop), (group_start, stop)]):
        yield table.get_rows(*bounds)
    if statistic is _TOTAL and index == 0:
        yield table.get_rows(1, table.row_count)
    elif statistic is _TOTAL and index >= 4:
        yield table.get_rows(0, index) / 2  # subtotals, whatever their labels, count each observation twice


@np.errstate(all="ignore")
def _is_statistic(value: float, column: Array, statistic: _Statistic) -> bool:
    """Return whether `value` is `statistic` of `column`, to within the rounding of its last decimal place."""
    column = column[~np.isnan(column)]
    if len(column) < 2 or column.min() == column.max() == value:
        return False
    exponent = int(Decimal(repr(float(value))).normalize().as_tuple().exponent)
    rounding = min(0.5 * 10.0**exponent, 0.05 * abs(value)) if exponent < 0 else 0
    return math.isclose(value, statistic.compute(column), rel_tol=_RELATIVE_TOLERANCE, abs_tol=rounding)
