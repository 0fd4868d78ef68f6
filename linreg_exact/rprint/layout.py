"""R's layout of vectors and matrices in 80 columns, and the stars beside p-values."""

from collections.abc import Sequence

from rich.cells import cell_len

from linreg_exact.common.text import printable
from linreg_exact.rprint.numbers import Cell, p_values

WIDTH = 80
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = ["---", "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"]

type Columns = Sequence[tuple[str, Sequence[str]]]


def _padding(text: str, width: int) -> str:
    return " " * (width - cell_len(text))


def named_vector(names: Sequence[str], cells: Sequence[str], gap: int = 1) -> list[str]:
    """Values under their names, wrapped at R's width."""
    names = [printable(name) for name in names]
    width = max(map(cell_len, [*names, *cells]))
    per_line = max(1, WIDTH // (width + gap))
    return [
        "".join(_padding(text, width) + text + " " * gap for text in texts[start : start + per_line])
        for start in range(0, len(names), per_line)
        for texts in (names, cells)
    ]


def matrix(row_names: Sequence[str], columns: Columns, page: float = WIDTH) -> list[str]:
    """Columns that do not fit go into further blocks below."""
    labels = ["", *map(printable, row_names)]
    margin = max(map(cell_len, labels))
    blocks: list[list[str]] = []
    for header, cells in columns:
        texts = [printable(text) for text in (header, *cells)]
        width = 1 + max(map(cell_len, texts))
        if not blocks or cell_len(blocks[-1][0]) + width >= page:
            blocks.append([label + _padding(label, margin) for label in labels])
        blocks[-1] = [line + _padding(text, width) + text for line, text in zip(blocks[-1], texts, strict=True)]
    return [line for block in blocks for line in block]


def with_p_values(
    row_names: Sequence[str], columns: Columns, header: str, p: Sequence[Cell], digits: int, missing: str
) -> list[str]:
    """A table that ends in p-values, with their stars and the legend."""
    sizes = [None if value is None or value.is_nan() else float(value) for value in p]
    columns = [*columns, (header, p_values(p, digits, missing))]
    if not any(size is not None and size < 0.1 for size in sizes):
        return matrix(row_names, columns)
    stars = [next((mark for limit, mark in _STARS if size is not None and size <= limit), "") for size in sizes]
    width = max(map(len, stars))
    return matrix(row_names, [*columns, ("", [mark.ljust(width) for mark in stars])]) + _LEGEND
