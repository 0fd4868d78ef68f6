"""R's `subset`: the rows that a condition, a list of row numbers or a mask picks."""

from typing import Any

import numpy as np

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Frame
from linreg_exact.formula.arguments import numbers
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Logical
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Node, names_in, parse
from linreg_exact.formula.translate import Translator

type Subset = Node | Array  # an array is a mask, with NaN for NA, or else whole row numbers


def parse_subset(given: Any) -> Subset:
    """From R's text, from a true or false for each row, or from row numbers."""
    if isinstance(given, str):
        return parse(given)
    values = np.array(given)
    if values.ndim == 1 and values.dtype.kind in "iu":
        return values.astype(np.int64)
    if values.ndim == 1 and values.dtype == bool:
        return values.astype(np.float32)
    cells = values.tolist() if values.ndim == 1 and values.dtype == object else [0]
    if all(isinstance(cell, bool | np.bool_) or str(cell) in ("None", "nan", "<NA>") for cell in cells):
        return np.array([cell if isinstance(cell, bool | np.bool_) else np.nan for cell in cells], dtype=np.float32)
    raise DataError("subset must be text such as 'age > 18', a true or false for each row, or whole row numbers.")


def chosen_rows(subset: Subset, translator: Translator) -> Sample:
    """As in R, a row for which the condition is NA counts as incomplete."""
    frame = translator.frame
    if isinstance(subset, np.ndarray):
        return _by_mask(subset, frame) if subset.dtype.kind == "f" else _by_number(subset, frame)
    if not names_in(subset):
        values = numbers(subset)
        if any(isinstance(value, bool) or not -(2**62) < value < 2**62 or value % 1 for value in values):
            raise subset.place.error("Expected a condition, or whole row numbers.")
        return _by_number(np.array(list(map(int, values)), dtype=np.int64), frame)
    condition = translator.number(subset)
    if not isinstance(condition, Logical) and translator.labels_head(condition) is None:
        raise subset.place.error("This gives numbers, where a condition such as x > 0 is needed.")
    return _by_mask(np.concatenate([[], *(Doubles(block).column(condition) for block in frame.blocks())]), frame)


def _by_mask(mask: Array, frame: Frame) -> Sample:
    if len(mask) != frame.length:
        raise DataError(f"subset has {len(mask):,} values, but the data has {frame.length:,} rows.")
    return Sample.at(frame, np.flatnonzero(mask == 1), incomplete=int(np.isnan(mask).sum()))


def _by_number(rows: Array, frame: Frame) -> Sample:
    if len(outside := rows[(rows == 0) | (np.abs(rows) > frame.length)]):
        raise DataError(f"subset names row {outside[0]}, but rows are numbered from 1 to {frame.length:,}, as in R.")
    if (rows > 0).all():
        return Sample.at(frame, rows - 1)
    if (rows > 0).any():
        raise DataError("subset cannot mix rows to keep with negative ones to leave out.")
    return Sample.at(frame, np.setdiff1d(np.arange(frame.length), -rows - 1))
