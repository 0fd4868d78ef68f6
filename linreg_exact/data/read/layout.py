"""Where a delimited file's table is: its separator, its header row, and the line that each row is on."""

import csv
import io
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError
from linreg_exact.data.read.header import align_header, is_blank
from linreg_exact.data.wanted import Wanted, matching

_SEPARATORS = ";\t,| "  # a lone column takes the first, which leaves its decimal commas alone
_HEAD_LINES = 200

csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))  # the module has only this one setting for it


@dataclass(frozen=True)
class Layout:
    """A table in a delimited file, which `reopen` opens afresh as UTF-8."""

    source: str
    reopen: Callable[[], IO[bytes]]
    separator: str
    header: list[str]  # one name per cell of a data row; "" for row names and a trailing separator
    header_line: int
    text_columns: frozenset[int] = frozenset()  # those that a workbook holds as text, by position
    unreadable_cells: Mapping[int, str] = field(default_factory=dict)  # by column index, the error for reading it

    def records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """The data rows with their line numbers. This is the slow way in, for messages."""
        with _lines(self.reopen) as lines:
            body = itertools.islice(lines, self.header_line, None)
            reader = csv.reader(body, delimiter=self.separator, strict=strict)
            line = self.header_line + 1
            try:
                for cells in reader:
                    if not is_blank(cells):
                        yield line, cells
                    line = self.header_line + reader.line_num + 1
            except csv.Error:
                raise DataError(
                    f"{self.source}, line {line}: a quote is not closed where its cell ends, or the row is longer "
                    f"than {limits.ROW_BYTES // 10**6} MB. Close or remove the quote, or shorten the row."
                ) from None

    def locate(self, position: int) -> str:
        """A row's number and, if the file is still there to look in, its line."""
        try:
            line, _ = next(itertools.islice(self.records(), position, None))
        except OSError, StopIteration:
            return f"row {position + 1}"
        return f"row {position + 1} (line {line})"

    def check_records(self) -> None:
        """Raises an error that names the first row with a fault of form."""
        for line, cells in self.records(strict=True):
            _check_utf8(cells, self.header, f"{self.source}, line {line}")
            if len(cells) != len(self.header):
                raise DataError(
                    f"{self.source}, line {line} has {len(cells)} cell(s), where the table has {len(self.header)}: "
                    f"{self.separator.join(cells)[:60]!r}. Remove the line, or give it one cell per column and "
                    f"put quotes round any cell that contains {self.separator!r}."
                )


def _lines(reopen: Callable[[], IO[bytes]]) -> IO[str]:
    # Bytes that are not UTF-8 are kept, so that the message can say where they are.
    return io.TextIOWrapper(reopen(), encoding="utf-8-sig", errors="surrogateescape", newline="")


def _check_utf8(cells: list[str], header: list[str], place: str) -> None:
    for position, cell in enumerate(cells):
        if any("\udc80" <= char <= "\udcff" or char == "\0" for char in cell):
            name = repr(header[position]) if position < len(header) else position + 1
            raise DataError(
                f"{place}, column {name}: the text is not UTF-8. Save the file in UTF-8, or name its encoding with "
                "--encoding (encoding= in Python). Excel writes Unicode text in utf-16, and CSV often in cp1252."
            )


def find_layout(reopen: Callable[[], IO[bytes]], source: str, wanted: Wanted, separators: str = _SEPARATORS) -> Layout:
    """The header is the row that holds the most of the wanted names: the widest, then the first, of those."""
    with _lines(reopen) as stream:
        lines = list(itertools.islice(iter(lambda: stream.readline(limits.ROW_BYTES), ""), _HEAD_LINES))
    rows = {separator: _head_rows(lines, separator) for separator in separators}
    if not any(rows.values()):
        raise DataError(f"{source} is empty. It needs a header row and at least one row of data.")

    def merit(candidate: tuple[str, int]) -> tuple[object, ...]:
        separator, index = candidate
        table = rows[separator]
        names = [cell.strip() for cell in table[index][1]]
        found = sum(bool(matching(name, names)) for name in wanted.names)
        fits = abs(len(table[-1][1]) - len(names)) <= 1 and len(names) > 1
        return found, fits and separator != " ", sum(map(bool, names)) > 1, -index

    candidates = [(separator, index) for separator, table in rows.items() for index in range(len(table))]
    separator, index = max(candidates, key=merit)
    line, cells = rows[separator][index]
    _check_utf8(cells, [], f"{source}, line {line}")
    body = rows[separator][index + 1 :]
    first_line = body[0][0] if body else line
    quoting = lines[line - 1].lstrip(" ").startswith('"'), lines[first_line - 1].lstrip(" ").startswith('"')
    names, location = [cell.strip() for cell in cells], f"{source}, row 1 (line {first_line})"
    header = align_header(names, [cells for _, cells in body], separator, quoting, location)
    return Layout(source, reopen, separator, header, line)


def _head_rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows: list[tuple[int, list[str]]] = []
    try:
        rows.extend((reader.line_num, cells) for cells in reader if not is_blank(cells))
    except csv.Error:  # an overlong cell: the rows before it are enough to find a header
        return rows
    return rows
