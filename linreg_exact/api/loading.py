"""A caller's data and weights as one frame."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from linreg_exact.common.errors import DataError
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.arrays import COPIED_ROWS, to_column
from linreg_exact.data.read.options import DEFAULTS, FileOptions
from linreg_exact.data.read.sources import check_aligned, load
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.terms import WEIGHTS


def broadcast(new: Any) -> Any:
    """In a mapping of new values, a single value stands for every row."""
    if not isinstance(new, Mapping):
        return new
    columns = {
        name: values for name, values in new.items() if hasattr(values, "__len__") and not isinstance(values, str)
    }
    rows = max(map(len, columns.values()), default=1)
    return {name: columns[name] if name in columns else [values] * rows for name, values in new.items()}


def seal_if_borrowed(frame: Frame, data: Any, weights: Any) -> None:
    """Guards a frame that reads the caller's long arrays in place."""
    is_ours = isinstance(data, Frame | str | os.PathLike) and isinstance(weights, str | None)
    if frame.length > COPIED_ROWS and not is_ours:
        frame.seal()


def load_weighted(data: Any, wanted: Wanted, weights: Any, options: FileOptions = DEFAULTS) -> Frame:
    """The wanted columns and, if the weights are an array, those as one more."""
    frame = load(data, wanted if wanted.names else replace(wanted, others=True), options)
    if weights is None or isinstance(weights, str):
        return frame
    check_aligned([data, weights])
    column, flaw = to_column(weights, WEIGHTS)
    if flaw:
        raise DataError(flaw.describe(f"Weight {flaw.position + 1}"))
    return frame.with_column(WEIGHTS, column)
