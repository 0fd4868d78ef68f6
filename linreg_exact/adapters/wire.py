"""Requests and results as JSON. Numbers travel as strings that read back to the same double."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import Request

_NON_FINITE = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}
_NUMERIC_FIELDS = ("x", "y", "design", "weights", "offset", "new", "new_offset", "restrictions", "rhs")


def _encode_array(values: Any) -> Any:
    if not isinstance(values, np.ndarray):
        raise TypeError(type(values))
    if values.dtype == object:
        return values.tolist()
    texts = np.array(list(map(repr, values.ravel().tolist())), dtype=object).reshape(values.shape)
    texts[np.isnan(values)] = None
    return texts.tolist()


def encode_request(request: Request, **extras: Any) -> str:
    """One line of JSON, with further fields such as the `id`."""
    return json.dumps(extras | request.given(), default=_encode_array, separators=(",", ":"))


def decode_request(line: str) -> tuple[int, Request]:
    """The id and the request."""
    message: dict[str, Any] = json.loads(line)

    def numbers(values: Any, kind: str = "float64") -> Any:
        return np.array(values, dtype=np.float64).astype(kind, copy=False)

    def column(name: str, values: list[Any], kind: str) -> Any:
        is_label = name in message["factors"] or any(isinstance(value, bool) for value in values)
        return np.array(values, dtype=object) if is_label else numbers(values, kind)

    for field in (*_NUMERIC_FIELDS, "data"):
        kind = message.get("precision", "float64")
        kind = message.get("storage", kind) if field in ("x", "y", "design", "data") else kind
        if isinstance(values := message.get(field), dict):
            message[field] = {name: column(name, cells, kind) for name, cells in values.items()}
        elif values is not None:
            message[field] = numbers(values, kind)
    return message.pop("id"), Request(**message)


def encode_result(value: Any) -> Any:
    """Whatever a Python function returned, as the protocol has it. A list is told from a mapping by its type."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {str(key): encode_result(item) for key, item in value.items()}
    if hasattr(value, "__array__") and np.ndim(value):
        if hasattr(value, "items") and np.ndim(value) == 1 and all(isinstance(key, str) for key, _ in value.items()):
            return encode_result(dict(value.items()))  # a labelled pandas series
        array = np.asarray(value)
        if array.dtype.kind == "f":  # a finite double is a JSON number already
            cells, is_finite = array.astype(np.float64).astype(object), np.isfinite(array)
            cells[~is_finite] = [_NON_FINITE[repr(cell)] for cell in cells[~is_finite]]
            return cells.tolist()
        value = array.tolist()
    if isinstance(value, Iterable) and not hasattr(value, "__array__"):
        return [encode_result(item) for item in value]
    text = repr(float(value))
    return _NON_FINITE.get(text, text)
