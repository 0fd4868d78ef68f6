"""A case's data as CSV."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from linreg_exact.common.numerals import rounding_to, trimmed
from linreg_exact.data.columns import Column, Labels
from linreg_exact.data.frame import Frame


def as_text_cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """The rows, with the same line endings on every system."""
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows(rows)
    return stream.getvalue()


def cells(column: Column, label: Callable[[str], str] = str) -> list[str]:
    """A column as text, with every digit of each number."""
    if isinstance(column, Labels):
        return ["NA" if text is None else label(text) for text in column.texts()]
    if column.integer and not column.exact:
        return ["NA" if value != value else str(int(value)) for value in column.nearest.tolist()]
    return ["NA" if value is None else _decimal(value) for value in column.fractions()]


def _decimal(value: Fraction) -> str:
    return trimmed(rounding_to(1_100).divide(value.numerator, value.denominator))


def frame_rows(frame: Frame, most: int | None = None) -> list[Sequence[str]]:
    """The header, then the values exactly as given."""
    rows: list[Sequence[str]] = [list(map(as_text_cell, frame.heads))]
    for block in frame.blocks():
        if most is None or len(rows) == 1:
            rows += zip(
                *(cells(column.take(slice(most)), as_text_cell) for column in block.columns.values()), strict=True
            )
    return rows
