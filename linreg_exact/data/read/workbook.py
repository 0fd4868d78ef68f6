"""An Excel workbook's sheet, as the delimited text that it shows."""

import csv
import io
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import IO, Any

lazy import openpyxl
lazy from openpyxl.styles.numbers import is_datetime

from linreg_exact.common.errors import DataError, suggestion
from linreg_exact.data.read.layout import Layout, find_layout
from linreg_exact.data.wanted import Wanted, matching


@dataclass(frozen=True)
class _UncachedFormula:
    """A formula cell that no spreadsheet program has computed."""

    coordinate: str

    def __str__(self) -> str:
        return f"uncached formula in {self.coordinate}"


def read_sheet(reopen: Callable[[], IO[bytes]], source: str, wanted: Wanted, name: str | None) -> Layout:
    """The sheet of this name or, with none, the only one that holds the wanted columns."""
    tables = _tables(reopen, source)
    if name is not None and name not in tables:
        raise DataError(f"{source} has no sheet {name!r} with anything in it. {suggestion(name, tables)}")
    if not tables:
        raise DataError(f"{source} is empty. It needs a header row and at least one row of data.")
    sheets = {title: _sheet(rows, source, wanted) for title, rows in tables.items() if name in (None, title)}
    found = {
        title: sum(bool(matching(column, sheet.header)) for column in wanted.names) for title, sheet in sheets.items()
    }
    best = [title for title in sheets if found[title] == max(found.values())]
    if len(best) > 1 and found[best[0]] == len(wanted.names):
        listed = " and ".join(map(repr, best))
        raise DataError(
            f"{source}: the table could be on the sheets {listed}. Name one with --sheet, or sheet= in Python."
        )
    return sheets[best[0]]


def _tables(reopen: Callable[[], IO[bytes]], source: str) -> dict[str, list[list[Any]]]:
    """Return the rows of each sheet that is not empty, by its title."""
    try:
        sheets = _read_cells(reopen, has_values=True)
        # A formula with no cached value reads like an empty cell, until the formulas themselves are loaded.
        has_empty_cell = any(_could_be_uncached(cell) for rows in sheets.values() for row in rows for cell in row)
        formulas = _read_cells(reopen, has_values=False) if has_empty_cell else sheets
        tables = {
            title: [list(map(_get_value, *pair, strict=True)) for pair in zip(rows, formulas[title], strict=True)]
            for title, rows in sheets.items()
        }
    except ImportError:
        raise DataError(f"{source}: a workbook needs the xlsx extra. Install it with: pip install openpyxl") from None
    except (KeyError, TypeError, ValueError, SyntaxError) as error:
        raise DataError(f"{source} cannot be read as a workbook: {error}") from None
    return {title: rows for title, rows in tables.items() if any(cell is not None for row in rows for cell in row)}


def _read_cells(reopen: Callable[[], IO[bytes]], has_values: bool) -> dict[str, list[tuple[Any, ...]]]:
    """Return openpyxl's cells by sheet title. With `has_values`, a formula's cell holds its cached value."""
    sheets = {}
    with reopen() as stream, warnings.catch_warnings(action="ignore"):  # it warns of styles that we never use
        for sheet in openpyxl.load_workbook(stream, read_only=True, data_only=has_values).worksheets:
            sheet.reset_dimensions()  # some programs state a wrong size
            sheets[sheet.title] = list(sheet.rows)
    return sheets


def _could_be_uncached(cell: Any) -> bool:
    """A formula whose cached value is the empty string has the data type "str"."""
    return cell.value is None and cell.data_type == "n" and hasattr(cell, "coordinate")


def _get_value(cell: Any, formula_cell: Any) -> Any:
    if _could_be_uncached(cell) and formula_cell.data_type == "f":
        return _UncachedFormula(cell.coordinate)
    value = cell.value
    # openpyxl gives a datetime for every date cell, so only the number format tells the two types apart.
    if isinstance(value, datetime) and value.time() == time.min and is_datetime(cell.number_format.lower()) == "date":
        return value.date()
    return value


def _sheet(rows: list[list[Any]], source: str, wanted: Wanted) -> Layout:
    width = max(map(len, rows))
    stream = io.StringIO()
    csv.writer(stream).writerows([*_shown(row), *[""] * (width - len(row))] for row in rows)
    data = stream.getvalue().encode()
    layout = find_layout(lambda: io.BytesIO(data), source, wanted, separators=",")
    cells = [(index, cell) for row in rows[layout.header_line :] for index, cell in enumerate(row)]
    typed = {index for index, cell in cells if not isinstance(cell, str | None)}
    messages = {
        index: f"{source}, cell {cell.coordinate}, column {layout.header[index]!r}: the formula has no cached value. "
        "Open the workbook in a spreadsheet program and save it, which computes the formulas."
        for index, cell in reversed(cells)
        if isinstance(cell, _UncachedFormula)
    }
    return replace(layout, text_columns=frozenset(range(len(layout.header))) - typed, unreadable_cells=messages)


def _shown(row: Iterable[Any]) -> list[str]:
    """A number becomes the shortest decimal that gives its double, which is what was typed. A row stays one line."""
    return ["" if cell is None else " ".join(str(cell).splitlines()) for cell in row]
