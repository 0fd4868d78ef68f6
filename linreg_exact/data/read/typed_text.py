"""Text from a typed source, such as a data frame. It stays text unless the formula does arithmetic on it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linreg_exact.data.columns import Column, Labels
from linreg_exact.data.frame import Frame
from linreg_exact.data.read import text
from linreg_exact.data.read.assembly import Assembly
from linreg_exact.data.read.flaws import Flaw
from linreg_exact.data.wanted import Text, Wanted

_CODE = r"^0\d+$"  # nobody writes an amount as 007


def settle_text(frame: Frame, names: list[str], wanted: Wanted) -> Frame:
    """Reads those of these columns that arithmetic needs as numbers, and doubts any other that looks numeric."""
    numeric = [name for name in names if name in wanted.names and name not in wanted.terms]
    flaws = {name: _numeric_look(frame, name) for name in names if name not in numeric}
    doubts = {name: partial(flaw.describe, frame.place(flaw.position, name)) for name, flaw in flaws.items() if flaw}
    frame = replace(frame, doubts={**frame.doubts, **doubts})
    if not numeric or not frame.length:
        return frame
    assembly = Assembly(frame.source, frame.locate)
    for block in frame.blocks():
        assembly.add({name: partial(_as_numbers, block.columns[name]) for name in numeric})
    return frame.updated(assembly.frame())


def _as_numbers(column: Column) -> tuple[Column, Flaw | None]:
    assert isinstance(column, Labels)
    cells = pa.array(column.levels, pa.large_string()).take(pa.array(column.codes, mask=column.missing))
    return text.read_cells(cells, Text.INFERRED)


def _numeric_look(frame: Frame, name: str) -> Flaw | None:
    """The first label that could as well be a number, unless some label shows that the column holds codes."""
    flaw = None
    for block in frame.blocks():
        column = block.columns[name]
        assert isinstance(column, Labels)
        words = pc.utf8_trim_whitespace(pa.array(column.levels, pa.string()))
        if pc.match_substring_regex(words, _CODE).true_count:
            return None
        if flaw is None and text.look_numeric(words):
            level = pc.index(pc.match_substring_regex(words, r"\d|(?i:inf)"), True).as_py()
            position = block.positions[int(np.argmax(column.codes == level))]
            advice = "If the column holds amounts, convert it to numbers."
            flaw = Flaw(position, column.levels[level], "is text that looks like a number", advice)
    return flaw
