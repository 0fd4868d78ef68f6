"""Parquet files, with the types that the frame had when it was saved."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Column, Labels
from linreg_exact.data.frame import BLOCK_ROWS, Frame
from linreg_exact.data.read.arrays import to_column
from linreg_exact.data.read.assembly import Assembly
from linreg_exact.data.wanted import Text, Wanted, matching


def read_parquet(path: Path, source: str, wanted: Wanted, progress: Callable[[int, int], None] | None) -> Frame:
    """The wanted columns, a block at a time."""
    assembly, done = Assembly(source), 0
    try:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
            schema = file.schema_arrow
            selected = wanted.select(_header(schema, wanted), source)
            fields = {name: schema.field(position) for name, position in selected.items()}
            stripped, is_from_polars = _stripped_categories(schema), "Polars" in str(file.metadata.created_by)
            for piece in file.iter_batches(BLOCK_ROWS, columns=[field.name for field in fields.values()]):
                arrays = {name: piece[field.name] for name, field in fields.items()}
                arrays |= {name: arrays[name].dictionary_encode() for name in arrays if fields[name].name in stripped}
                assembly.add({name: partial(to_column, array, name, Text.VERBATIM) for name, array in arrays.items()})
                done += piece.num_rows
                if progress:
                    progress(done, file.metadata.num_rows)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise DataError(f"{source} cannot be read as Parquet: {error}") from None
    frame = assembly.frame()
    heads = {
        name: _with_level_order(head, fields[name], stripped, is_from_polars) for name, head in frame.heads.items()
    }
    return replace(frame, heads=heads)


def _header(schema: Any, wanted: Wanted) -> list[str]:
    """A pandas index holds row names, so it is a column only for a caller who names it."""
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    return ["" if name in index and not matching(name, wanted.names) else name for name in schema.names]


def _stripped_categories(schema: Any) -> dict[str, bool]:
    """pandas' categories of numbers, which Parquet stores as plain numbers, and whether each is ordered."""
    return {
        column["field_name"]: column["metadata"]["ordered"]
        for column in (schema.pandas_metadata or {}).get("columns", [])
        if column["pandas_type"] == "categorical"
        and column["field_name"] in schema.names
        and not pa.types.is_dictionary(schema.field(column["field_name"]).type)
    }


def _with_level_order(head: Column, field: Any, stripped: dict[str, bool], is_from_polars: bool) -> Column:
    if not isinstance(head, Labels):
        return head
    marks = b" ".join(key + value for key, value in (field.metadata or {}).items())
    if b"_PL_CATEGORICAL" in marks or (is_from_polars and b"ENUM" not in marks):  # only its Enum has an order
        return replace(head, sort=True)
    if field.name not in stripped:
        return head
    is_numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
    levels = sorted(head.levels, key=Decimal) if is_numeric else sorted(head.levels)
    return replace(head, levels=tuple(levels), ordered=stripped[field.name])
