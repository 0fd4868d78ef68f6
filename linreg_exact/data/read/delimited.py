"""CSV and its relatives, read by Arrow a piece at a time."""

import atexit
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakSet

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Column, Labels
from linreg_exact.data.frame import Frame
from linreg_exact.data.read import marks, text
from linreg_exact.data.read.assembly import Assembly, Parse, assemble
from linreg_exact.data.read.flaws import Flaw, UnusableCell
from linreg_exact.data.read.layout import Layout
from linreg_exact.data.read.options import FileOptions
from linreg_exact.data.read.quoted_rows import find_merged_row
from linreg_exact.data.read.summary_rows import SummaryRowDetector
from linreg_exact.data.wanted import Wanted

_PIECE_BYTES = limits.ROW_BYTES
_LENT: WeakSet[Any] = WeakSet()  # Python objects that a thread of Arrow's may still hold


@atexit.register
def _wait_for_arrow() -> None:
    """Its thread releases them just after a read fails. If Python is finalizing by then, the process hangs."""
    deadline = time.monotonic() + 0.2
    while _LENT and time.monotonic() < deadline:
        time.sleep(0.001)


def read_delimited(layout: Layout, wanted: Wanted, options: FileOptions) -> Frame:
    """Read the `wanted` columns of the table that `layout` describes."""
    summary_rows = SummaryRowDetector()

    def read(selection: Wanted) -> Assembly:
        selected = selection.select(layout.header, layout.source)
        if messages := [message for index, message in layout.unreadable_cells.items() if index in selected.values()]:
            raise DataError(messages[0])
        assembly = Assembly(layout.source, layout.locate)
        used = set(selected if selection.names else ()).difference(selection.factors)  # no names: no model yet
        finder = marks.MarkFinder(options.decimal, layout.separator, used)
        for piece in _pieces(layout):
            piece = _without_empty_rows(piece, list(selected.values()))
            if selection is wanted and not options.is_literal:
                _check_merged_rows(piece, layout, assembly.row_count)
                summary_rows.add_batch(piece)
            columns = {name: piece.column(position) for name, position in selected.items()}
            assembly.add(_parsers(columns, piece.columns, selection, finder, assembly, options.is_literal))
        return assembly

    frame = assemble(read, wanted)
    summary_rows.check_frame(frame)
    return frame


def _check_merged_rows(batch: Any, layout: Layout, first_index: int) -> None:
    if cell := find_merged_row(batch, layout.separator):
        raise DataError(
            f"{layout.source}, {layout.locate(first_index + cell[0])}, column {layout.header[cell[1]]!r}: a quote "
            "opens a cell that spans several lines, and those lines also parse as rows of the table. Remove the quote "
            "if they are rows, or the line breaks if they are one cell."
        )


def _parsers(
    columns: dict[str, text.Cells],
    everything: list[text.Cells],
    wanted: Wanted,
    finder: marks.MarkFinder,
    assembly: Assembly,
    is_literal: bool,
) -> dict[str, Parse]:
    markers = () if is_literal else text.MISSING_IN_FILES
    inferred = {name: text.cleaned(cells, markers) for name, cells in columns.items() if name not in wanted.text}
    if not is_literal:
        inferred = {name: text.remove_grouping_spaces(cells) for name, cells in inferred.items()}
    try:
        mark = finder.mark(inferred, everything)
    except marks.AmbiguousMark as error:
        raise DataError(error.flaw.describe(assembly.place(error.flaw, error.name))) from None

    def parse_column(name: str) -> tuple[Column, Flaw | None]:
        if name in inferred:
            column, flaw = _infer(inferred[name], mark)
        else:  # a file has no null, so an empty cell stands for one
            cells = text.replace_with_null(pc.utf8_trim_whitespace(columns[name]), ("", *markers))
            column, flaw = text.read_cells(cells, wanted.text[name])
        if isinstance(column, Labels) and not is_literal and (name in wanted.factors or not flaw):
            _check_error_cells(column)
        return column, flaw

    return {name: partial(parse_column, name) for name in columns}


def _check_error_cells(column: Labels) -> None:
    """Raise UnusableCell for a spreadsheet's error value, which would otherwise become a level."""
    for error in text.SPREADSHEET_ERRORS:
        if error in column.levels:
            index = int((column.codes == column.levels.index(error)).argmax())
            raise UnusableCell(Flaw(index, error, "is a spreadsheet's error value"))


def _infer(cells: text.Cells, mark: str | None) -> tuple[Column, Flaw | None]:
    cells, misfit = marks.with_points(cells, mark)
    column, flaw = text.infer_column(cells)
    if flaw and flaw.text.startswith('"'):
        flaw = replace(flaw, problem="has a space before its opening quote")
    return column, misfit or flaw


def _pieces(layout: Layout) -> Iterator[Any]:
    if next(layout.records(), None) is None:
        return
    names = [str(position) for position in range(len(layout.header))]
    last_cell = ""

    def skip_if_blank(row: Any) -> str:
        return "error" if row.text.strip(f' \t"{layout.separator}') else "skip"

    try:
        with layout.reopen() as stream:
            _LENT.update([stream, skip_if_blank])
            for piece in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=layout.header_line, block_size=_PIECE_BYTES, use_threads=False
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=skip_if_blank
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                if piece.num_rows:
                    last_cell = piece.columns[-1][-1].as_py()
                    yield piece
    except pa.ArrowInvalid as error:
        layout.check_records()
        raise DataError(f"{layout.source} cannot be read as a table: {error}") from None
    if "\n" in last_cell or "\r" in last_cell:  # an unclosed quote takes in the rest of the file
        layout.check_records()


def _without_empty_rows(piece: Any, likely_filled: list[int]) -> Any:
    empty = None
    for position in dict.fromkeys([*likely_filled, *range(piece.num_columns)]):
        blank = pc.equal(pc.utf8_trim_whitespace(piece.column(position)), "")
        empty = blank if empty is None else pc.and_(empty, blank)
        if not empty.true_count:
            return piece
    return piece.filter(pc.invert(empty))
