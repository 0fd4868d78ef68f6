"""A parsed expression written back as R writes it, for term names and the printed call."""

import math
import re
from fractions import Fraction

from linreg_exact.common.numerals import as_character
from linreg_exact.formula.syntax import IDENTIFIER, Call, Literal, Name, Node, chain

R_WIDTH = 60  # where R starts to look for a line break in a printed call
_TIGHT = ("/", "^", ":")  # written with no spaces, and never followed by a line break
_RESERVED = frozenset(
    ("if", "else", "repeat", "while", "function", "for", "in", "next", "break")  # noqa: RUF005
    + ("TRUE", "FALSE", "NULL", "Inf", "NaN", "NA")
)


def quoted(name: str) -> str:
    """A name, in back-quotes if R would need them."""
    return (
        name
        if re.fullmatch(IDENTIFIER, name) and name not in _RESERVED
        else "`" + re.sub(r"([\\`])", r"\\\1", name) + "`"
    )


def deparse(node: Node, width: float = math.inf) -> str:
    """R starts a new line at the first operator or comma after `width` bytes."""
    writer = _Writer(width)
    writer.write(node)
    return "\n".join(writer.lines)


class _Writer:
    def __init__(self, width: float) -> None:
        self.lines, self._width, self._indent = [""], width, 0

    def _put(self, text: str) -> None:
        self.lines[-1] += text

    def _break_if_long(self, indent: int) -> None:
        if self._width < math.inf and len(self.lines[-1].encode(errors="replace")) > self._width:
            self._indent = indent + 1
            self.lines.append("    " * min(self._indent, 4) + "  " * max(self._indent - 4, 0))

    def write(self, node: Node) -> None:
        first, operations = chain(node)
        self._write_operand(first)
        indent = self._indent
        for operation in operations:
            if operation.function in _TIGHT:
                self._put(operation.function)
            else:
                self._put(f" {operation.function} ")
                self._break_if_long(indent)
            self.write(operation.arguments[1])
            self._indent = indent

    def _write_operand(self, node: Node) -> None:
        match node:
            case Name(name=name):
                self._put(quoted(name))
            case Literal(value=bool(value)):
                self._put(str(value).upper())
            case Literal(value=float(value)):
                self._put("NA" if math.isnan(value) else "Inf")
            case Literal(value=str(value)):
                self._put('"' + value.replace('"', '\\"') + '"')
            case Literal(value=Fraction() as value, suffix=suffix):
                is_long = 2**53 < value < 2**64 and value % 1 == 0 and value != float(value)  # no double holds it
                self._put(f"{value}{suffix}" if suffix or is_long else as_character(float(value)))
            case Call(function="!" | "-" | "+" | "(" as prefix, arguments=[operand]):
                self._put(prefix)
                self.write(operand)
                self._put(")" * (prefix == "("))
            case Call(function="[", arguments=[operand, index]):
                self._put(f"{deparse(operand)}[{deparse(index)}]")
            case Call():
                self._write_call(node)

    def _write_call(self, call: Call) -> None:
        indent = self._indent
        self._put(f"{call.package}::" * bool(call.package) + call.function + "(")
        for position, (keyword, argument) in enumerate(zip(call.keywords, call.arguments, strict=True)):
            if position:
                self._put(", ")
                self._break_if_long(indent)
            if keyword:
                self._put(f"{quoted(keyword)} = ")
            self.write(argument)
        self._put(")")
        self._indent = indent
