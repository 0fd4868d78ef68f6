"""Aligns a header with its data rows, which may have row names or a trailing separator."""

import re
from collections.abc import Sequence
from itertools import pairwise

from linreg_exact.common.errors import DataError


def is_blank(cells: Sequence[str]) -> bool:
    """Return whether `cells` hold nothing but spaces."""
    return not any(cell.strip() for cell in cells)


def align_header(
    names: list[str], rows: list[list[str]], separator: str, quoting: tuple[bool, bool], location: str
) -> list[str]:
    """Return one name for each cell of `rows`, with "" for row names and for a trailing separator.

    `quoting` says whether the header and the first row start with a quote. `location` names that row in an error.
    If the rows differ from the header in any other way, `names` is returned, and the reader reports the row.
    """
    widths = {len(cells) for cells in rows}
    if len(widths) != 1:
        return names
    extra_count = widths.pop() - len(names)
    if extra_count <= 0:
        return names[:extra_count] if extra_count and is_blank(names[extra_count:]) else names
    ends_blank = all(is_blank(cells[-extra_count:]) for cells in rows)
    first_cells = [cells[0].strip() for cells in rows]
    # R's write.table gives the row names no header cell, and quotes them if and only if it quotes the header.
    if extra_count > 1 or quoting[0] != quoting[1] or not _could_be_row_names(first_cells, quoting[1]):
        return names + [""] * extra_count if ends_blank else names
    are_numbers = all(map(str.isdecimal, first_cells))
    if not ends_blank:
        # Among unquoted commas, the extra cell may be the fraction of a number with a decimal comma.
        is_clear = quoting[1] or (separator != "," and (not are_numbers or _are_row_numbers(first_cells)))
        return ["", *names] if is_clear else names
    if quoting[1] and are_numbers and _are_row_numbers(first_cells):
        return ["", *names]
    raise DataError(
        f"{location} has {len(names) + 1} cells under {len(names)} column names, and its last cell is empty. Either "
        f"{first_cells[0][:40]!r} is a row name, as R's write.table writes it, or the rows end with an extra "
        f"{separator!r}. Add {separator!r} to the start of the header for the former, or to its end for the latter."
    )


def _could_be_row_names(cells: list[str], are_quoted: bool) -> bool:
    """Row names are distinct. Unquoted ones are taken to be labels or positive integers, and not other numbers."""
    has_measurement = any(
        re.fullmatch(r"[-+.,\deE]*|NA", cell) and not re.fullmatch(r"[1-9]\d*", cell) for cell in cells
    )
    return len(set(cells)) == len(cells) and (are_quoted or not has_measurement)


def _are_row_numbers(cells: list[str]) -> bool:
    """Return whether the integers in `cells` are mostly consecutive, as R's row numbers are in any order."""
    steps = [later - earlier for earlier, later in pairwise(sorted(int(cell[:18]) for cell in cells))]
    return 2 * steps.count(1) >= len(steps)
