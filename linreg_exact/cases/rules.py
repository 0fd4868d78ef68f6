"""Columns that a fixture gives by a rule on the row's number, so that large data need not be stored."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.errors import FixtureError
from linreg_exact.data.columns import Array
from linreg_exact.formula.expressions import ARITHMETIC
from linreg_exact.formula.syntax import Call, Literal, Name, Node, parse

# Only what every machine rounds alike.
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {name: ARITHMETIC[name] for name in "+-*/"} | {
    "mod": np.mod,
    "div": np.floor_divide,
}


def make_columns(rules: Mapping[str, str], rows: int, storage: str | None) -> dict[str, Array]:
    """A rule is arithmetic in doubles on `i`, which counts rows from 0, and on earlier columns."""
    if rows * len(rules) > limits.RULE_CELLS:
        raise FixtureError(f"The rules would make more than {limits.RULE_CELLS:,} values.")
    columns: dict[str, Array] = {}
    index = np.arange(rows, dtype=np.float64)
    for name, rule in rules.items():
        with np.errstate(all="ignore"):
            values = np.broadcast_to(_evaluate(parse(rule), {"i": index} | columns, 0), rows)
        columns[name] = values.astype(np.float32).astype(np.float64) if storage == "float32" else values
    return columns


def _evaluate(node: Node, columns: Mapping[str, Array], depth: int) -> Array:
    match node:
        case Literal(value=Fraction() as value):
            return np.asarray(float(value))
        case Name(name=name) if name in columns:
            return columns[name]
        case Call(function="(", arguments=[inner]):
            return _evaluate(inner, columns, depth)
        case Call(function=function, arguments=[left, right]) if (
            function in _OPERATIONS and depth < limits.FORMULA_DEPTH
        ):
            return np.asarray(
                _OPERATIONS[function](_evaluate(left, columns, depth + 1), _evaluate(right, columns, depth + 1))
            )
    raise node.place.error(
        f"A rule has up to {limits.FORMULA_DEPTH} steps of + - * /, mod and div, on i and earlier columns."
    )
