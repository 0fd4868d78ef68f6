"""R's `as.numeric` on text and on dates."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

import pyarrow as pa

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Column, Labels
from linreg_exact.data.frame import Coercion, Frame
from linreg_exact.data.read import text
from linreg_exact.data.read.assembly import Assembly
from linreg_exact.data.read.dates import ISO_DATE, count_since_epoch
from linreg_exact.data.read.flaws import Flaw

_NUMBER, _DIGIT = re.compile(text.NUMBER, re.ASCII), re.compile(r"\d")


def coerce_labels(labels: Collection[str], head: Labels, name: str) -> tuple[dict[str, str], Coercion]:
    """Return the decimal text for each of `labels` that has one, and a record of the conversion.

    `head` is the type of their column, and `name` is its name. As in R, a word becomes a missing value. Other text that
    has a digit, such as $10, is refused, since R would lose a value there.
    """
    unit = head.time_unit or (None if head.verbatim else _infer_time_unit(labels))
    numbers, words = {}, []
    for label in labels:
        cell = label.strip()
        if not _DIGIT.search(cell) and not _NUMBER.match(cell):
            words.append(label)
        elif not unit and _NUMBER.match(cell):
            numbers[label] = cell
        else:
            numbers[label] = _convert_date(cell, unit, name)
    if words and not numbers:
        raise DataError(
            f"as.numeric({name}) is missing in every row, as in R, because it is given text such as {words[0][:40]!r} "
            f"and not a factor. For the codes of the levels, write as.numeric(factor({name}))."
        )
    notices = [f"as.numeric({name}) counts seconds since 1970, as it is given date-times."] * (unit == "seconds")
    if words:
        notices.append(f"as.numeric({name}) turns text such as {words[0][:40]!r} into missing values, as in R.")
    return numbers, Coercion(unit, tuple(notices))


def _infer_time_unit(labels: Iterable[str]) -> str | None:
    matches = [match for label in labels if (match := ISO_DATE.fullmatch(label))]
    return "seconds" if any(match[2] for match in matches) else "days" if matches else None


def _convert_date(cell: str, unit: str | None, name: str) -> str:
    try:
        if unit:
            return count_since_epoch(cell, unit)
    except ValueError:
        pass
    expected = (
        "a valid date in the form 2020-01-31"
        if unit
        else "a number. Dates need a date type, or a file with dates in the form 2020-01-31"
    )
    raise DataError(f"as.numeric({name}) is given the text {cell[:40]!r}, which is not {expected}.")


def list_labels(frame: Frame, name: str) -> list[str]:
    """Return the distinct labels in the column `name`."""
    columns = (block.columns[name] for block in frame.blocks())
    return list(dict.fromkeys(label for each in columns if isinstance(each, Labels) for label in each.used_levels()))


def coerce_column(frame: Frame, name: str, head: Labels) -> Frame:
    """Return `frame` with numbers in place of the text or dates in the column `name`, whose type is `head`."""
    numbers, coercion = coerce_labels(list_labels(frame, name), head, name)

    def parse_block(column: Column) -> tuple[Column, Flaw | None]:
        assert isinstance(column, Labels)
        levels = pa.array([numbers.get(label) for label in column.levels], pa.large_string())
        return text.infer_column(levels.take(pa.array(column.codes, mask=column.missing)))

    assembly = Assembly(frame.source, frame.locate)
    for block in frame.blocks():
        assembly.add({name: partial(parse_block, block.columns[name])})
    doubts = {other: doubt for other, doubt in frame.doubts.items() if other != name}
    return replace(frame.updated(assembly.frame()), doubts=doubts, coercions={**frame.coercions, name: coercion})
