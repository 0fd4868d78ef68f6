"""Result tables: broom's columns, as text, HTML, JSON or a data frame."""

import html
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, Self, overload

import numpy as np
lazy import pandas
lazy import polars

from linreg_exact.common.errors import suggestion
from linreg_exact.common.numerals import checked_digits, rounding_to, spelled
from linreg_exact.common.scalars import Precise
from linreg_exact.common.text import printable
from linreg_exact.data.columns import Array
from linreg_exact.rprint.layout import matrix
from linreg_exact.rprint.numbers import group, to_cell

_SHOWN_ROWS = 40


def plain(value: Any) -> Any:
    """A Python value in place of a numpy scalar."""
    return value.item() if isinstance(value, np.generic) else value


def to_json_value(value: Any, digits: int | None = None) -> Any:
    """Real numbers become strings, so that no digit is lost. Counts, text and None stay as they are."""
    if isinstance(value, Precise):
        return value.digits(digits or 50)
    if not isinstance(value := plain(value), float):
        return value
    if not math.isfinite(value) or (digits and checked_digits(digits) < 17):
        return spelled(rounding_to(digits or 17).plus(Decimal(value)))
    return repr(value)


def _to_array(column: Any) -> Array:
    if not isinstance(column, list):
        return np.asarray(column)
    if all(isinstance(value, int) for value in column):
        return np.array(column, dtype=np.int64)
    if any(isinstance(value, str) for value in column):
        return np.array(column, dtype=object)
    return np.array([math.nan if value is None else float(value) for value in column])


class Table:
    """Named columns of equal length. `table["estimate"]` is a column, and `table[0]` is a row."""

    def __init__(self, columns: Mapping[str, Any], text: Callable[..., str] | None = None) -> None:
        self._columns = {
            name: [plain(value) for value in column] if isinstance(column, list) else column
            for name, column in columns.items()
        }
        self._text = text
        self.caption = ""  # names the estimator, where the text does not

    def add_caption(self, caption: str) -> Self:
        """Set the line that is printed above the table, and return the table."""
        self.caption = printable(caption, keep="\n")
        return self

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    @overload
    def __getitem__(self, key: str) -> Sequence[Any]: ...

    @overload
    def __getitem__(self, key: int) -> dict[str, Any]: ...

    def __getitem__(self, key: str | int) -> Any:
        if not isinstance(key, str):
            return {name: plain(column[key]) for name, column in self._columns.items()}
        if key not in self._columns:
            raise KeyError(f"There is no column {key!r}. {suggestion(key, self._columns)}")
        return self._columns[key]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for cells in zip(*self._columns.values(), strict=True):
            yield dict(zip(self._columns, map(plain, cells), strict=True))

    def take(self, rows: Sequence[int] | Array) -> Table:
        """These rows, counted from 0."""
        chosen = np.asarray(rows, dtype=int)
        return Table(
            {
                name: [column[row] for row in chosen] if isinstance(column, list) else column[chosen]
                for name, column in self._columns.items()
            }
        ).add_caption(self.caption)

    def largest(self, column: str, count: int = 10) -> Table:
        """The rows with the largest values in a column, largest first."""
        return self.take(np.argsort(-_to_array(self[column]), kind="stable")[:count])

    def to_arrays(self) -> dict[str, Array]:
        """As numpy arrays. Each real number becomes its nearest double, and NA becomes NaN."""
        return {name: _to_array(column) for name, column in self._columns.items()}

    def to_pandas(self) -> Any:
        """As a pandas frame of the nearest doubles."""
        return pandas.DataFrame(self.to_arrays())

    def to_polars(self) -> Any:
        """As a polars frame of the nearest doubles."""
        arrays = self.to_arrays().items()
        return polars.DataFrame({name: array.tolist() if array.dtype == object else array for name, array in arrays})

    def to_json(self, digits: int | None = None) -> Any:
        """As lists and dicts for `json.dumps`. Real numbers are strings, so that no digit is lost."""
        return [{name: to_json_value(value, digits) for name, value in row.items()} for row in self]

    def _cells(self, digits: int, rows: int) -> list[tuple[str, list[str]]]:
        def texts(values: list[Any]) -> list[str]:
            if all(value is None or isinstance(value, str | int) for value in map(plain, values)):
                return ["NA" if value is None else str(value) for value in values]
            return group([to_cell(value, digits) for value in values], digits)

        return [(name, texts(list(column[:rows]))) for name, column in self._columns.items()]

    def _rest(self, rows: int) -> list[str]:
        return [f"... and {len(self) - rows:,} more rows"] if len(self) > rows else []

    def text(self, digits: int | None = None, rows: int = _SHOWN_ROWS) -> str:
        """As it prints, without its caption."""
        if self._text:
            return self._text(checked_digits(digits)) if digits else self._text()
        (first, labels), *others = cells = self._cells(checked_digits(digits or 7), rows)
        lines = matrix(labels, others, 120) if first == "term" else matrix([""] * len(labels), cells, math.inf)
        return "\n".join(lines + self._rest(rows))

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.text()}" if self.caption else self.text()

    def _repr_html_(self) -> str:
        def line(tag: str, texts: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(text.strip())}</{tag}>" for text in texts) + "</tr>"

        names, columns = zip(*self._cells(7, _SHOWN_ROWS), strict=True)
        body = "".join(line("td", cells) for cells in zip(*columns, strict=True))
        rest = "".join(f"<p>{text}</p>" for text in self._rest(_SHOWN_ROWS))
        caption = f"<caption>{html.escape(self.caption)}</caption>" if self.caption else ""
        return f"<table>{caption}<thead>{line('th', names)}</thead><tbody>{body}</tbody></table>{rest}"


class Record(Mapping[str, Any]):
    """A table of one row, so that `record["sigma"]` is the value itself."""

    def __init__(self, values: Mapping[str, Any], text: Callable[..., str] | None = None) -> None:
        self._table = Table({name: [value] for name, value in values.items()}, text)

    def text(self, digits: int | None = None) -> str:
        """As it prints, without its caption."""
        return self._table.text(digits)

    @property
    def caption(self) -> str:
        """The line that names the estimator, where the text does not."""
        return self._table.caption

    def add_caption(self, caption: str) -> Self:
        """Set the line that is printed above the record, and return the record."""
        self._table.add_caption(caption)
        return self

    def __getitem__(self, name: str) -> Any:
        return self._table[name][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table.columns)

    def __len__(self) -> int:
        return len(self._table.columns)

    def to_pandas(self) -> Any:
        """As a pandas frame of the nearest doubles."""
        return self._table.to_pandas()

    def to_polars(self) -> Any:
        """As a polars frame of the nearest doubles."""
        return self._table.to_polars()

    def to_json(self, digits: int | None = None) -> Any:
        """As lists and dicts for `json.dumps`. Real numbers are strings, so that no digit is lost."""
        return self._table.to_json(digits)[0]

    def __repr__(self) -> str:
        return repr(self._table)

    def _repr_html_(self) -> str:
        return self._table._repr_html_()


def fields_of(rows: Sequence[Any], names: Mapping[str, str]) -> dict[str, list[Any]]:
    """Columns from records. `names` maps each column's name to the field that it holds."""
    return {name: [getattr(row, field) for row in rows] for name, field in names.items()}


class WithGaps(Sequence[Any]):
    """Values for some rows, and NA for the others."""

    def __init__(self, values: Any, positions: Array, length: int) -> None:
        self._values, self._sources = values, np.full(length, -1)
        self._sources[positions] = np.arange(len(positions))

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, index: Any) -> Any:
        sources = self._sources[index]
        if not np.ndim(sources):
            return None if sources < 0 else plain(self._values[int(sources)])
        present = iter(self._values[sources[sources >= 0]])
        return [None if source < 0 else plain(next(present)) for source in sources]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(np.append(np.asarray(self._values), np.nan)[self._sources], dtype=dtype)
