"""Matching a call's arguments to its parameters, as R does, and reading those that are constants."""

import sys
from collections.abc import Mapping
from fractions import Fraction

from linreg_exact.common import limits
from linreg_exact.formula.expressions import ARITHMETIC
from linreg_exact.formula.syntax import Call, Literal, Name, Node

type Arguments = Mapping[str, Node]  # by parameter name
type Item = Fraction | int | float | str | bool  # of a vector. The only floats are NA and the infinities.


def bind(call: Call, parameters: tuple[str, ...], required: int = 1, positional: int = 9) -> Arguments:
    """A call's arguments by parameter name. The first `positional` parameters need no keyword."""
    bound: dict[str, Node] = {}
    pairs = list(zip(call.keywords, call.arguments, strict=True))
    for keyword, argument in sorted(pairs, key=lambda pair: pair[0] is None):
        name = keyword or next((name for name in parameters[:positional] if name not in bound), None)
        if name is None or name not in parameters or name in bound:
            raise argument.place.error(f"This argument does not fit {call.function}({', '.join(parameters)}).")
        bound[name] = argument
    if absent := [name for name in parameters[:required] if name not in bound]:
        raise call.place.error(f"{call.function}() needs its argument {absent[0]!r}.")
    return bound


def flag(node: Node | None, default: bool) -> bool:
    """An argument that is TRUE or FALSE."""
    match node:
        case None:
            return default
        case Literal(value=bool(value)):
            return value
        case Name(name="T" | "F" as name):
            return name == "T"
    raise node.place.error("Expected TRUE or FALSE.")


def unwrapped(node: Node) -> Node:
    """Without any parentheses or I() around it."""
    while isinstance(node, Call) and node.function in ("(", "I"):
        node = bind(node, ("x",))["x"] if node.function == "I" else node.arguments[0]
    return node


def vector(node: Node, depth: int = 0) -> list[Item]:
    """A constant argument, such as 3, c("a", "b"), -(1:5) or c(1, 2) / 3."""
    if depth > limits.FORMULA_DEPTH:
        raise node.place.error(f"The expression has more than {limits.FORMULA_DEPTH} steps in a row.")
    match node:
        case Literal(value=value):
            return [value]
        case Call(function="c" | "(", arguments=parts):
            items: list[Item] = []
            for part in parts:
                items += vector(part, depth + 1)
                _check_length(len(items), node)
            return items
        case Call(function="-", arguments=[operand]):
            return [-value for value in numbers(operand, depth + 1)]
        case Call(function=":", arguments=ends):
            first, last = (whole_number(end, -(2**53), 2**53, depth + 1) for end in ends)
            _check_length(abs(last - first) + 1, node)
            return list(range(first, last + 1) if first <= last else range(first, last - 1, -1))
        case Call(function="+" | "-" | "*" | "/" as operator, arguments=operands) if len(operands) == 2:
            left, right = (numbers(operand, depth + 1) for operand in operands)
            if 1 in (len(left), len(right)) and (operator != "/" or all(right)):
                return [ARITHMETIC[operator](first * Fraction(1), second) for first in left for second in right]
    raise node.place.error("Expected a constant, such as 3, 1:5 or c(1, 2.5).")


def _check_length(length: int, node: Node) -> None:
    if length > limits.VECTOR_LENGTH:
        raise node.place.error(f"This has more than {limits.VECTOR_LENGTH:,} values.")


def numbers(node: Node, depth: int = 0) -> list[Fraction | int | float]:
    """A vector with no text and no NA."""
    items = vector(node, depth)
    found = [item for item in items if not isinstance(item, str) and item == item]
    if len(found) < len(items):
        raise node.place.error("Expected numbers, with no text and no NA.")
    return found


def finite_numbers(node: Node) -> list[Fraction]:
    """A vector of numbers that a double could hold."""
    values = numbers(node)
    if not all(-sys.float_info.max <= value <= sys.float_info.max for value in values):
        raise node.place.error("Expected finite numbers.")
    return [Fraction(value) for value in values]


def whole_number(node: Node, lowest: int, highest: int, depth: int = 0) -> int:
    """One whole number within these bounds."""
    values = numbers(node, depth)
    if len(values) != 1 or not lowest <= values[0] <= highest or values[0] % 1:
        raise node.place.error(f"Expected a whole number from {lowest:,} to {highest:,}.")
    return int(values[0])
