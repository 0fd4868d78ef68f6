"""Whatever a caller passes as data, as a frame."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.common.bundled import data_sets
from linreg_exact.common.errors import DataError, suggestion
from linreg_exact.data.columns import Column, Labels, Numbers
from linreg_exact.data.frame import Block, Frame
from linreg_exact.data.read.arrays import to_column
from linreg_exact.data.read.flaws import Flaw, UnusableCell
from linreg_exact.data.read.options import DEFAULTS, FileOptions
from linreg_exact.data.wanted import EVERYTHING, Text, Wanted
lazy from linreg_exact.data.read.coercion import coerce_column
lazy from linreg_exact.data.read.files import read_file
lazy from linreg_exact.data.read.typed_text import settle_text


def find_file(name: str | os.PathLike[str]) -> Path:
    """A file if there is one by that name, and otherwise a bundled data set."""
    path = Path(os.path.expanduser(name))
    if str(name) == "-" or (os.path.exists(path) and not path.is_dir()):
        return path
    bundled = data_sets()
    if str(name) in bundled:
        return bundled[str(name)]
    hint = "" if path.suffix or len(path.parts) > 1 else " " + suggestion(str(name), bundled)
    raise DataError(f"There is no file or bundled data set {str(name)[:200]!r}.{hint}")


def load(data: Any, wanted: Wanted, options: FileOptions = DEFAULTS) -> Frame:
    """The wanted columns of a frame of ours or of another library, of a mapping, or of a file."""
    if isinstance(data, Frame):
        frame = _narrowed(data, wanted)
    elif isinstance(data, str | os.PathLike):
        frame = read_file(find_file(data), wanted, options)
    else:
        frame = _from_foreign(data, wanted)
    for name in wanted.coerced if frame.length else ():
        if isinstance(head := frame.heads[name], Labels) and head.is_text:
            frame = coerce_column(frame, name, head)
    typed = [name for name, head in frame.heads.items() if isinstance(head, Labels) and head.verbatim]
    if unsettled := [name for name in typed if name not in wanted.text]:
        return settle_text(frame, unsettled, wanted)
    return frame


def _from_foreign(data: Any, wanted: Wanted) -> Frame:
    data = data.collect() if hasattr(data, "collect_schema") and hasattr(data, "collect") else data  # a lazy frame
    keys = _column_keys(data)
    selected = wanted.select([str(key) for key in keys], "the data")
    arrays = {name: data[keys[position]] for name, position in selected.items()}
    if not isinstance(data, Mapping):
        return from_arrays(arrays, wanted.reading(arrays, Text.VERBATIM))
    return from_arrays(arrays, wanted)


def from_arrays(arrays: Mapping[str, Any], wanted: Wanted = EVERYTHING) -> Frame:
    """Every one of these sequences as a column. `wanted` says only how to read their text."""
    check_aligned(arrays.values())
    columns: dict[str, Column] = {}
    doubts: dict[str, Callable[[], str]] = {}
    for name, values in arrays.items():
        try:
            columns[name], flaw = to_column(values, name, wanted.text_of(name))
        except UnusableCell as error:
            raise DataError(_explain(error.flaw, name)) from None
        if flaw:
            doubts[name] = partial(_explain, flaw, name)
        if name in wanted.factors:
            columns[name] = _with_spellings_apart(columns[name], values, name)
    return replace(Frame.of(columns), doubts=doubts)


def _with_spellings_apart(column: Column, values: Any, name: str) -> Column:
    """For factor(): labels, if reading the text as numbers has merged two of them, such as 1.1 and 1.10."""
    first = next(iter(values), None) if isinstance(column, Numbers) else None
    if not isinstance(column, Numbers) or isinstance(first, Number):
        return column
    labels, _ = to_column(values, name, Text.LABELS)
    distinct = len(np.unique(column.doubles[~column.missing]))
    return labels if isinstance(labels, Labels) and len(labels.levels) > distinct else column


def check_aligned(objects: Iterable[Any]) -> None:
    """Rows are matched by position, so pandas objects that their indexes would match otherwise are refused."""
    indexes = [item.index for item in objects if hasattr(getattr(item, "index", None), "equals")]
    if any(len(index) == len(indexes[0]) and not index.equals(indexes[0]) for index in indexes[1:]):
        raise DataError("The pandas indexes differ, and rows are matched by position. Align them, or use .to_numpy().")


def _explain(flaw: Flaw, name: str) -> str:
    return flaw.describe(Frame.of({}).place(flaw.position, name))


def _column_keys(data: Any) -> list[Any]:
    if isinstance(data, Mapping):
        return list(data)
    if getattr(getattr(data, "dtype", None), "names", None):
        return list(data.dtype.names)
    for attribute in ("column_names", "columns"):
        if hasattr(data, attribute):
            return list(getattr(data, attribute))
    raise DataError(f"The data must be a mapping of columns, a data frame or a path, not {type(data).__name__}.")


def _narrowed(frame: Frame, wanted: Wanted) -> Frame:
    header = list(frame.heads)
    names = {name: header[position] for name, position in wanted.select(header, frame.source).items()}

    def narrow(block: Block) -> dict[str, Column]:
        return {name: block.columns[original] for name, original in names.items()}

    doubts = {name: frame.doubts[original] for name, original in names.items() if original in frame.doubts}
    coercions = {name: frame.coercions[original] for name, original in names.items() if original in frame.coercions}
    return replace(frame.mapped(narrow), doubts=doubts, coercions=coercions)
