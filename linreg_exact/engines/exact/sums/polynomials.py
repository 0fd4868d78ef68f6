"""Columns as polynomials in a few atoms, so that only products of raw data need be summed over rows."""

import operator
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from linreg_exact.engines.exact.number.real import Real
from linreg_exact.formula.expressions import (
    ONE,
    Apply,
    Constant,
    Evaluator,
    Expression,
    Logical,
    Lookup,
    OnObjects,
    Pointwise,
    Variable,
    is_binary,
)

# An atom is a data column, a column of 0 and 1, or an expression such as log(x) that is not a polynomial.
type Monomial = frozenset[tuple[Expression, int]]  # atoms and their powers

type Constants = dict[tuple[Expression, bool], Real | None]  # the value of each, or its reciprocal

UNIT: Monomial = frozenset()
_MOST_PRODUCTS = 512  # past these, a column is cheaper as one atom
_HIGHEST_DEGREE = 128


def is_computed(atom: Expression) -> bool:
    """Whether its values have to be approximated, to whatever precision is needed."""
    return not is_binary(atom) and not isinstance(atom, Variable | Lookup)


def computed_factors(monomial: Monomial) -> int:
    """How many of its factors are approximated, each with its own rounding."""
    return sum(power for atom, power in monomial if is_computed(atom))


def monomial_product(left: Monomial, right: Monomial) -> Monomial:
    """The product of two monomials."""
    if not left or not right:
        return left or right
    powers = Counter(dict(left)) + Counter(dict(right))
    return frozenset((atom, 1 if is_binary(atom) else power) for atom, power in powers.items())


class Polynomial(dict[Monomial, Real]):
    """A column as a sum of monomials in raw columns, each with its coefficient."""

    @classmethod
    def atom(cls, expression: Expression) -> Polynomial:
        return cls({frozenset([(expression, 1)]): Real.of(1)})

    @property
    def degree(self) -> int:
        return max(sum(power for _, power in monomial) for monomial in self)

    def include(self, monomial: Monomial, coefficient: Real) -> None:
        self[monomial] = self[monomial] + coefficient if monomial in self else coefficient

    def __add__(self, other: Polynomial) -> Polynomial:
        result = Polynomial(self)
        for monomial, coefficient in other.items():
            result.include(monomial, coefficient)
        return result

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + Polynomial({monomial: -coefficient for monomial, coefficient in other.items()})

    def __mul__(self, other: Polynomial) -> Polynomial:
        if len(self) * len(other) > _MOST_PRODUCTS or self.degree + other.degree > _HIGHEST_DEGREE:
            raise OverflowError
        result = Polynomial()
        for left, first in self.items():
            for right, second in other.items():
                result.include(monomial_product(left, right), first * second)
        return result


class ConstantValue(Evaluator):
    """An expression that reads no column, as a `Real`."""

    def transform(self, function: Pointwise, values: Any) -> Any:
        return function.definition(values, OnObjects(Real.of))

    def leaf(self, expression: Expression) -> Real:
        assert isinstance(expression, Constant)
        return Real.of(expression.value)


def _constant(expression: Expression) -> Real | None:
    if expression.names or any(isinstance(node, Logical) for node in expression.walk()):
        return None
    with np.errstate(all="ignore"):
        value: Real = ConstantValue()(expression)
    return value if value.special is None else None


class Stepwise(Evaluator):
    """Does an expression's sums, products and whole powers in the arithmetic of its atoms and constants."""

    def __init__(
        self, atom: Callable[[Expression], Any], constant: Callable[[Real], Any], constants: Constants | None = None
    ) -> None:
        """Evaluators that share `constants` are given the very same `Real` for each."""
        super().__init__()
        self._atom, self._constant, self._constants = atom, constant, {} if constants is None else constants

    def _value(self, expression: Expression, inverted: bool = False) -> Real | None:
        if (expression, inverted) not in self._constants:
            value = _constant(expression)
            self._constants[expression, inverted] = (1 / value if value else None) if inverted else value
        return self._constants[expression, inverted]

    def leaf(self, expression: Expression) -> Any:
        value = self._value(expression)
        return self._atom(expression) if value is None else self._constant(value)

    def apply(self, expression: Apply) -> Any:
        first, last = expression.operands[0], expression.operands[-1]
        with suppress(OverflowError):
            match expression.function if expression.names else None:
                case "+" | "-" | "*":
                    return super().apply(expression)
                case "/" if (reciprocal := self._value(last, inverted=True)) is not None:
                    return self(first) * self._constant(reciprocal)
                case "^" if (power := self._value(last)) is not None and power.fraction in range(_HIGHEST_DEGREE):
                    return reduce(operator.mul, [self(first)] * int(power.fraction or 0) or [self(ONE)])
        return self.leaf(expression)


class Expansion(Stepwise):
    """Turns an expression into its polynomial."""

    def __init__(self) -> None:
        super().__init__(Polynomial.atom, lambda value: Polynomial({UNIT: value}))
