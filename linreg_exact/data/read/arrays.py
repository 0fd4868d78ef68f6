"""Python sequences and numpy, pandas, polars and Arrow arrays as columns."""

import math
import numbers
from collections.abc import Mapping, Set
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
lazy import pyarrow as pa

from linreg_exact.common.errors import DataError
from linreg_exact.common.numerals import as_character
from linreg_exact.common.precision import DOUBLE, PRECISIONS
from linreg_exact.data.columns import Array, Column, Decimals, Labels, Numbers
from linreg_exact.data.read.flaws import Flaw
from linreg_exact.data.wanted import Text
lazy from linreg_exact.data.read.dates import read_dates
lazy from linreg_exact.data.read.text import read_cells

COPIED_ROWS = 2**15  # a longer array is read in place, and Frame.seal guards it


def to_column(values: Any, name: str, text: Text = Text.INFERRED) -> tuple[Column, Flaw | None]:
    """The column, and a flaw if it holds text that was likely meant as numbers."""
    if isinstance(values, Numbers | Labels):
        return values, None
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__iter__"):
        raise DataError(f"Column {name!r} must be a sequence of values, not {type(values).__name__}.")
    if getattr(values, "ndim", 1) != 1:
        raise DataError(f"Column {name!r} must have one dimension, not the shape {np.shape(values)}.")
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "fiub" and dtype.itemsize <= 8:
        missing = np.ma.getmaskarray(values) if isinstance(values, np.ma.MaskedArray) else None
        return _from_numpy(np.asarray(values), missing), None
    if isinstance(values, np.ma.MaskedArray):
        return _from_objects(values.tolist(), name, text)
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return _from_arrow(np.asarray(values), name, text)
    if isinstance(dtype, np.dtype) or (dtype is None and not hasattr(values, "null_count")):
        return _from_objects(list(values), name, text)
    return _from_arrow(values, name, text)


def _from_numpy(values: Array, missing: Array | None = None) -> Column:
    def marked(present: Array) -> Array:
        return present if missing is None else np.where(missing, np.nan, present)

    if len(values) <= COPIED_ROWS:
        values = values.copy()
    if values.dtype.kind == "b":
        return Labels.from_truth(marked(values))
    if values.dtype.kind == "f":
        return Numbers(marked(values), precision=PRECISIONS[values.dtype.name])
    if not len(values) or max(-int(values.min()), int(values.max())) <= 2**53:
        return Numbers(marked(values), integer=True)
    mantissas = values if values.dtype == np.int64 else values.astype(object)
    exact = Decimals(mantissas, np.zeros(len(values), dtype=np.int16))
    return Numbers(marked(values.astype(np.float64)), exact, integer=True, precision=None)


def _from_arrow(values: Any, name: str, text: Text) -> tuple[Column, Flaw | None]:
    is_lexical = type(getattr(values, "dtype", None)).__name__ == "Categorical"  # polars' has no order of its own
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = values.to_arrow() if hasattr(values, "to_arrow") else pa.array(values)
        except pa.ArrowException:
            raise _unsupported(name, getattr(values, "dtype", "mixed")) from None
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    kind = values.type
    if pa.types.is_dictionary(kind):
        return replace(_from_categories(values), sort=is_lexical), None
    if pa.types.is_null(kind):
        return Numbers(np.full(len(values), np.nan)), None
    if pa.types.is_floating(kind):
        return _from_numpy(values.to_numpy(zero_copy_only=False)), None
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        missing = values.is_null().to_numpy(zero_copy_only=False) if values.null_count else None
        present = values.fill_null(pa.scalar(0).cast(kind)).to_numpy(zero_copy_only=False)
        return _from_numpy(present, missing), None
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return read_dates(values)
    if pa.types.is_decimal(kind):
        return _from_text(values.cast(pa.large_string()), Text.INFERRED)
    if kind in (pa.string(), pa.large_string(), pa.string_view()):
        return _from_text(values.cast(pa.large_string()), text)
    raise _unsupported(name, kind)


def _get_categories(dictionary: Any) -> list[Any]:
    """Return the Python values of an Arrow `dictionary`. Only pandas can decode its intervals and periods."""
    is_from_pandas = getattr(dictionary.type, "extension_name", "").startswith("pandas.")
    return list(dictionary.to_pandas() if is_from_pandas else dictionary.to_pylist())


def _from_categories(values: Any) -> Labels:
    def label(level: object) -> str:
        if isinstance(level, bool):
            return str(level).upper()
        return as_character(level) if isinstance(level, float) else str(level)

    names = [None if _is_missing(level) else label(level) for level in _get_categories(values.dictionary)]
    levels = {name: code for code, name in enumerate(dict.fromkeys(name for name in names if name is not None))}
    recoded = np.array([*(-1 if name is None else levels[name] for name in names), -1], dtype=np.int32)
    codes = recoded[values.indices.cast("int32").fill_null(-1).to_numpy()]
    return Labels(codes, tuple(levels), ordered=values.type.ordered)


def _from_text(cells: Any, text: Text) -> tuple[Column, Flaw | None]:
    return read_cells(pa.array(cells, pa.large_string()), text)


def _is_missing(value: object) -> bool:
    # pandas.NA has no truth value, and pandas need not be installed.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _from_objects(values: list[Any], name: str, text: Text) -> tuple[Column, Flaw | None]:
    kinds = set(map(type, values))
    are_doubles = kinds <= {float, np.float64, type(None)} or (
        kinds <= {float, int, type(None)} and float in kinds and all(abs(v) <= 2**53 for v in values if type(v) is int)
    )
    if are_doubles:
        return Numbers(np.array(values, dtype=np.float64)), None
    if kinds == {int} and -(2**63) <= min(values) <= max(values) < 2**63:
        return _from_numpy(np.array(values, dtype=np.int64)), None
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
        raise DataError(f"Column {name!r} must have one dimension, but it holds sequences.")
    values = [None if _is_missing(value) else value for value in values]
    kinds = {type(value) for value in values if value is not None}
    if kinds <= {bool, np.bool_}:
        return Labels.from_truth(np.array(values, dtype=np.float64)), None
    if all(issubclass(kind, date | np.datetime64) for kind in kinds):
        if len({issubclass(kind, datetime) for kind in kinds}) > 1:
            raise DataError(f"Column {name!r} mixes dates with date-times. Convert them to one type.")
        return _from_arrow(np.array(values, dtype="datetime64") if np.datetime64 in kinds else values, name, text)
    if kinds in ({np.float32}, {np.float16}):
        return _from_numpy(np.array(values, dtype=kinds.pop())), None
    has_text = any(issubclass(kind, str) for kind in kinds)
    if has_text or kinds <= {Decimal, int}:
        # Decimal(float) keeps the binary value, as str(float) would not.
        exact = [Decimal(value) if isinstance(value, float) else value for value in values]
        return _from_text(
            [None if value is None else str(value) for value in exact], text if has_text else Text.INFERRED
        )
    column = _from_ratios([None if value is None else to_fraction(value, name) for value in values])
    are_rational = all(issubclass(kind, numbers.Rational) for kind in kinds)
    return replace(column, precision=None if are_rational else DOUBLE), None


def to_fraction(value: Any, name: str) -> Fraction:
    """Any one number, exactly."""
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, str | Decimal):
        column, _ = _from_text([str(value)], Text.INFERRED)
        if isinstance(column, Numbers) and (fraction := column.fractions()[0]) is not None:
            return fraction
    elif not (hasattr(value, "as_integer_ratio") or hasattr(value, "_mpf_")):
        raise _unsupported(name, type(value).__name__)
    elif math.isfinite(value) and (float(value) or not value):
        if hasattr(value, "as_integer_ratio"):
            return Fraction(*value.as_integer_ratio())
        negative, mantissa, exponent, _ = value._mpf_
        return (-1 if negative else 1) * int(mantissa) * Fraction(2) ** int(exponent)
    raise DataError(f"{name}: {value!r} is not a finite number within the range of a double.")


def _from_ratios(values: list[Fraction | None]) -> Numbers:
    try:
        nearest = np.array([math.nan if value is None else float(value) for value in values])
    except OverflowError:
        raise DataError("A value is not a finite number below 1.8e308.") from None
    if all(value is None or value == double for value, double in zip(values, nearest.tolist(), strict=True)):
        return Numbers(nearest)
    denominator = math.lcm(*(value.denominator for value in values if value is not None))
    mantissas = np.array([int((value or 0) * denominator) for value in values], dtype=object)
    return Numbers(nearest, Decimals(mantissas, np.zeros(len(values), dtype=np.int16), denominator))


def _unsupported(name: str, kind: object) -> DataError:
    return DataError(f"Column {name!r} holds {kind} values. Convert them to numbers or to text.")
