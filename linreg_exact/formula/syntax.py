"""A parser for the part of R's expression grammar that formulas use. Nothing is ever evaluated as Python."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from linreg_exact.common import limits
from linreg_exact.common.errors import FormulaError


@dataclass(frozen=True)
class Place:
    """Where something stands in a formula, for an error to point at."""

    text: str
    offset: int

    def error(self, problem: str) -> FormulaError:
        start = max(0, self.offset - 50)
        excerpt = "".join(char if char.isprintable() else " " for char in self.text[start : self.offset + 30])
        return FormulaError(f"{problem}\n  {excerpt}\n  {' ' * (self.offset - start)}^")


@dataclass(frozen=True, eq=False)
class Name:
    """A variable's name."""

    place: Place
    name: str


@dataclass(frozen=True, eq=False)
class Literal:
    """A number, some text, TRUE or FALSE. The only floats are NA and Inf."""

    place: Place
    value: Fraction | float | str | bool
    suffix: str = ""  # the L of an integer


@dataclass(frozen=True, eq=False)
class Call:
    """A function call. Operators and parentheses are calls too, as in R."""

    place: Place
    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[str | None, ...] = ()  # one per argument of a named function
    package: str = ""  # the prefix, as in stats::poly


type Node = Name | Literal | Call

MEMBERSHIP_OPERATORS = ("%in%", "%notin%")
_BINARY = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, "%notin%": 8, ":": 9, "^": 11}
_BINARY |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 5)
_PREFIX = {"!": 4, "-": 10, "+": 10}
_WORDS = {"TRUE": True, "FALSE": False, "NA": math.nan, "Inf": math.inf}
_PACKAGES = ("base", "stats", "splines")

IDENTIFIER = r"(?:[^\W\d_]|\.(?![0-9]))[\w.]*"
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?L?)"
    rf"|(?P<name>{IDENTIFIER}(?:::{IDENTIFIER})?|`(?:\\[\\`]|[^`])+`)"
    r"""|(?P<string>"[^"\\]*"|'[^'\\]*')"""
    r"|(?P<operator>%[^%\s]*%|\*\*|[<>=!]=|[-+*/:^~()\[\],=<>!&|])"
    r"|(?P<end>\Z)|(?P<other>.))",
    re.DOTALL,
)


def parse(text: str) -> Node:
    """The tree of an expression in R's grammar."""
    if not isinstance(text, str):
        raise FormulaError(f"A formula is text such as 'y ~ x', not {type(text).__name__}.")
    if len(text) > limits.FORMULA_LENGTH:
        raise FormulaError(f"The formula is longer than {limits.FORMULA_LENGTH:,} characters.")
    parser = _Parser(text)
    node = parser.expression(0, 0)
    if parser.kind != "end":
        raise parser.unexpected("an operator")
    return node


def is_operator(node: Node) -> bool:
    """Whether it is an operator between two operands."""
    return isinstance(node, Call) and node.function in _BINARY and len(node.arguments) == 2


def chain(node: Node) -> tuple[Node, list[Call]]:
    """`a + b - c` as `a` and its operations in order, so that long sums need no recursion."""
    operations = []
    while isinstance(node, Call) and is_operator(node):
        operations.append(node)
        node = node.arguments[0]
    return node, operations[::-1]


def nodes_in(node: Node) -> Iterator[Node]:
    """Itself and all its parts, from left to right."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, Call):
            pending += reversed(node.arguments)


def names_in(node: Node) -> list[Name]:
    """Every name that an expression mentions."""
    return [each for each in nodes_in(node) if isinstance(each, Name)]


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _TOKEN.finditer(text)
        self._advance()

    def _advance(self) -> None:
        match = next(self._tokens)
        self.kind = str(match.lastgroup)
        self.token = "^" if match[self.kind] == "**" else match[self.kind]
        self.place = Place(self._text, match.start(self.kind))

    def _accept(self, operator: str) -> bool:
        if found := self.token == operator:
            self._advance()
        return found

    def _close(self, bracket: str) -> None:
        if not self._accept(bracket):
            raise self.unexpected(f"an operator or {bracket!r}")

    def unexpected(self, expected: str) -> FormulaError:
        if self.token in ("`", '"', "'"):
            return self.place.error("This quote is not closed, is empty, or holds a backslash.")
        if self.token.startswith("%") and self.token not in MEMBERSHIP_OPERATORS and self.kind == "operator":
            return self.place.error(f"The operator {self.token} is not supported.")
        found = "the end of the formula" if self.kind == "end" else repr(self.token[:40])
        hint = " A name with spaces goes in `back quotes`." if self.kind == "name" else ""
        return self.place.error(f"Expected {expected}, but found {found}.{hint}")

    def expression(self, floor: int, depth: int) -> Node:
        if depth > limits.FORMULA_DEPTH:
            raise self.place.error(f"The formula is nested more than {limits.FORMULA_DEPTH} deep.")
        node = self._operand(depth)
        while (precedence := _BINARY.get(self.token, 0)) > floor:
            place, operator = self.place, self.token
            self._advance()
            right = self.expression(precedence - (operator == "^"), depth + 1)
            node = Call(place, operator, (node, right))
        return node

    def _operand(self, depth: int) -> Node:
        kind, token, place = self.kind, self.token, self.place
        if kind not in ("number", "name", "string") and token not in (*_PREFIX, "("):
            raise self.unexpected("a name or a number")
        self._advance()
        node: Node
        if token in _PREFIX:
            return Call(place, token, (self.expression(_PREFIX[token], depth + 1),))
        if kind == "number":
            return _number(token, place)
        if kind == "string":
            return Literal(place, token[1:-1])
        if token in _WORDS:
            return Literal(place, _WORDS[token])
        if token == "(":
            node = Call(place, "(", (self.expression(0, depth + 1),))
            self._close(")")
        elif not token.startswith("`") and self._accept("("):
            node = self._call(token, place, depth)
        elif "::" in token and not token.startswith("`"):
            raise place.error("A package's prefix belongs before a call, as in stats::poly(x, 2).")
        else:
            # As in R, a backslash escapes itself or a back quote. Any other backslash is part of the name.
            node = Name(place, re.sub(r"\\([\\`])", r"\1", token[1:-1]) if token.startswith("`") else token)
        if self._accept("["):
            node = Call(place, "[", (node, self.expression(0, depth + 1)))
            self._close("]")
        return node

    def _call(self, name: str, place: Place, depth: int) -> Call:
        package, _, function = name.rpartition("::")
        if package and package not in _PACKAGES:
            raise place.error(f"The package {package!r} is not supported. The packages are {', '.join(_PACKAGES)}.")
        arguments: list[Node] = []
        keywords: list[str | None] = []
        while self.token != ")" and (not arguments or self._accept(",")):
            argument, keyword = self.expression(0, depth + 1), None
            if isinstance(argument, Name) and self._accept("="):
                keyword = argument.name
                argument = self.expression(0, depth + 1)
            arguments.append(argument)
            keywords.append(keyword)
        self._close(")")
        return Call(place, function, tuple(arguments), tuple(keywords), package)


def _number(token: str, place: Place) -> Literal:
    digits = token.removesuffix("L")
    is_zero = not digits.lower().partition("e")[0].strip("0.")
    if len(digits) > limits.NUMBER_LENGTH or not (is_zero or 0 < float(digits) < float("inf")):
        raise place.error("This number is too long, or outside the range of a double.")
    return Literal(place, Fraction(0 if is_zero else digits), token[len(digits) :])
