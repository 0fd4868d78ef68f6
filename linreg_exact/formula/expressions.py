"""Columns described rather than computed, so that each engine can evaluate them in its own arithmetic."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from linreg_exact.data.columns import Array

if TYPE_CHECKING:
    from linreg_exact.formula.doubles import Doubles


class Expression:
    """Expressions are compared by identity, and shared where a column is used twice."""

    operands: tuple[Expression, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The data columns that it reads."""
        return tuple(dict.fromkeys(name for operand in self.operands for name in operand.names))

    def __add__(self, other: Expression) -> Expression:
        return Apply("+", (self, other))

    def __sub__(self, other: Expression) -> Expression:
        return Apply("-", (self, other))

    def __mul__(self, other: Expression) -> Expression:
        return other if self is ONE else self if other is ONE else Apply("*", (self, other))

    def __truediv__(self, other: Expression) -> Expression:
        return Apply("/", (self, other))

    def walk(self) -> Iterator[Expression]:
        """Itself and every expression within it, once each."""
        seen, pending = {self}, [self]
        while pending:
            yield (node := pending.pop())
            pending += (fresh := [operand for operand in node.operands if operand not in seen])
            seen.update(fresh)


@dataclass(frozen=True, eq=False)
class Variable(Expression):
    """A column of the data."""

    name: str

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    """The same number in every row."""

    value: Any  # a Fraction, or one of an engine's own numbers


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    """An arithmetic operator on its operands."""

    function: str
    operands: tuple[Expression, ...] = field()


class Elementary(Protocol):
    """The functions from which the others are defined, on some kind of precise number."""

    def number(self, value: int) -> Any: ...
    def log(self, values: Any) -> Any: ...
    def exp(self, values: Any) -> Any: ...
    def sqrt(self, values: Any) -> Any: ...
    def sin(self, values: Any) -> Any: ...
    def cos(self, values: Any) -> Any: ...
    def atan(self, value: Any) -> Any: ...


class OnObjects:
    """`Elementary` for numbers that have those functions as methods, which numpy then calls."""

    log, exp, sqrt, sin, cos = np.log, np.exp, np.sqrt, np.sin, np.cos

    def __init__(self, convert: Callable[[int], Any]) -> None:
        self._convert = convert

    def number(self, value: int) -> Any:
        """A whole number as one of that kind."""
        return self._convert(value)

    def atan(self, value: Any) -> Any:
        """Of one number. It is needed only for pi."""
        return np.arctan(value) if isinstance(value, float) else value.atan()


@dataclass(frozen=True)
class Pointwise:
    """A function of one number."""

    on_doubles: Callable[[Any], Any]
    definition: Callable[[Any, Elementary], Any]


@dataclass(frozen=True, eq=False)
class Transform(Apply):
    """A function, such as a log, on each value of its one operand."""

    pointwise: Pointwise


@dataclass(frozen=True, eq=False)
class Choice(Apply):
    """Its second operand where its first is true, and its third elsewhere. The one that is not chosen may be NaN."""


@dataclass(frozen=True, eq=False)
class Labelled(Expression):
    """Labels that are made from other columns, as by cut(). Like a comparison, they are decided on doubles."""

    operands: tuple[Expression, ...] = field()
    levels: tuple[str, ...]
    codes: Callable[[Doubles], Array]  # each row's position in `levels`, or -1 for a missing value


@dataclass(frozen=True, eq=False)
class Lookup(Expression):
    """A number for each label of the operand. Each is exact as a double."""

    operands: tuple[Expression] = field()
    get_value: Callable[[str], float]


@dataclass(frozen=True, eq=False)
class Logical(Expression):
    """A comparison or a logical operation. It is decided on doubles, as in R, and is worth 0 or 1."""

    function: str
    operands: tuple[Expression, ...] = field()


@dataclass(frozen=True, eq=False)
class Indicator(Expression):
    """1 where the operand, taken as a factor, has this level, and 0 elsewhere."""

    operands: tuple[Expression] = field()
    level: str


ONE, ZERO = Constant(Fraction(1)), Constant(Fraction(0))

ARITHMETIC: Mapping[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}
SQRT = Pointwise(np.sqrt, lambda x, elementary: elementary.sqrt(x))
PI = Constant(Fraction(4)) * Transform("atan", (ONE,), Pointwise(np.arctan, lambda x, elementary: elementary.atan(x)))


def is_binary(column: Expression) -> bool:
    """Whether every value is 0 or 1."""
    if isinstance(column, Apply):
        return column.function == "*" and all(map(is_binary, column.operands))
    return column is ONE or isinstance(column, Indicator | Logical)


def square_root(operand: Expression) -> Expression:
    """The root of each value."""
    return Transform("sqrt", (operand,), SQRT)


def total_of(parts: list[Expression]) -> Expression:
    """The sum, as one step however many parts it has."""
    return ZERO if not parts else parts[0] if len(parts) == 1 else Apply("+", tuple(parts))


class Evaluator:
    """Evaluates expressions on any kind of value that numpy's operators and functions accept."""

    def __init__(self) -> None:
        self._values: dict[Expression, Any] = {}

    def __call__(self, expression: Expression) -> Any:
        if expression not in self._values:
            self._values[expression] = (
                self.apply(expression) if isinstance(expression, Apply) else self.leaf(expression)
            )
        return self._values[expression]

    def leaf(self, expression: Expression) -> Any:
        """The value of anything but an operator or a function."""
        raise NotImplementedError

    def apply(self, expression: Apply) -> Any:
        """The value of an operator or a function."""
        operands = [self(operand) for operand in expression.operands]
        if isinstance(expression, Transform):
            return self.transform(expression.pointwise, *operands)
        if isinstance(expression, Choice):
            test, yes, no = operands
            return np.where(test != test, test, np.where(test != 0, yes, no))
        return reduce(ARITHMETIC[expression.function], operands)

    def transform(self, function: Pointwise, values: Any) -> Any:
        """A function of each value."""
        return function.on_doubles(values)
