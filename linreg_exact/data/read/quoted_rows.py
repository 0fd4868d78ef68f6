"""Detects rows that a pair of stray quotes has merged into one cell."""

import re
from typing import Any

import pyarrow.compute as pc

from linreg_exact.data.read.text import NUMBER, get_text_bytes


def find_merged_row(batch: Any, separator: str) -> tuple[int, int] | None:
    """Return the row and column index of a multi-line cell in `batch` whose lines also parse as table rows."""
    for column_index, cells in enumerate(batch.columns):
        data = get_text_bytes(cells)
        if b"\n" not in data and b"\r" not in data:
            continue
        for row_index in pc.indices_nonzero(pc.match_substring_regex(cells, "[\r\n]")).to_pylist():
            lines = [line.split(separator) for line in re.split(r"\r\n?|\n", cells[row_index].as_py())]
            # With the quotes taken as text, the cell's first line ends one row and its last line starts another.
            is_aligned = (len(lines[0]), len(lines[-1])) == (batch.num_columns - column_index, column_index + 1)
            fields = (field.strip().replace(",", ".") for line in lines for field in line)
            if is_aligned and any(re.match(NUMBER, field) for field in fields):
                return row_index, column_index
    return None
