"""Dates and date-times. They are held as ISO 8601 labels until `as.numeric` converts them."""

import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from linreg_exact.data.columns import Column, Labels
from linreg_exact.data.read.flaws import Flaw
from linreg_exact.data.read.text import read_cells
from linreg_exact.data.wanted import Text

ISO_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:([ T]\d\d:\d\d(?::\d\d)?)(\.\d{1,9})?(Z|[+-]\d\d(?::?\d\d)?)?)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def read_dates(values: Any) -> tuple[Column, Flaw | None]:
    """Return an Arrow array of dates or timestamps as R spells them, with the flaw that refuses them as a term."""
    cells = values.cast(pa.large_string())
    for pattern, replacement in ((r"(\.\d*?)0+($|[Z+-])", r"\1\2"), (r"\.($|[Z+-])", r"\1"), ("( 00:00:00)?Z?$", "")):
        cells = pc.replace_substring_regex(cells, pattern, replacement, max_replacements=1)
    column, _ = read_cells(cells, Text.LABELS)
    assert isinstance(column, Labels)
    column = replace(column, time_unit="days" if pa.types.is_date(values.type) else "seconds")
    if not column.levels:
        return column, None
    advice = f"Dates cannot be terms. Convert them with as.numeric(), which counts {column.time_unit} since 1970."
    return column, Flaw(int(column.missing.argmin()), column.levels[0], "is a date, and not a number", advice)


def count_since_epoch(label: str, unit: str) -> str:
    """Return the "days" or "seconds" from 1970 to the ISO 8601 `label`, as decimal text. The default zone is UTC.

    Raise ValueError if `label` is not a valid date.
    """
    if not (match := ISO_DATE.fullmatch(label)):
        raise ValueError(label)
    day, time, fraction, zone = match.groups("")
    elapsed = datetime.fromisoformat(day + (time or " 00:00") + (zone or "Z")) - _EPOCH
    return str(elapsed // timedelta(**{unit: 1}) + Decimal("0" + fraction))
