"""Exact values: rationals, and rational multiples of a square root, such as a standard error."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, fmpq


class NotExact(Exception):
    """The value has no exact form here, so only enclosures can be had."""


@dataclass(frozen=True, slots=True)
class Surd:
    """factor * sqrt(radicand), where the factor is not zero and the radicand is not a square."""

    factor: fmpq
    radicand: fmpq

    def __neg__(self) -> Surd:
        return Surd(-self.factor, self.radicand)

    def __add__(self, other: Exact) -> Exact:
        if other == 0:
            return self
        ratio = other / self
        if isinstance(ratio, Surd):
            raise NotExact
        return self * (1 + ratio)

    __radd__ = __add__

    def __sub__(self, other: Exact) -> Exact:
        return self + -other

    def __rsub__(self, other: Exact) -> Exact:
        return -self + other

    def __mul__(self, other: Exact) -> Exact:
        if not isinstance(other, Surd):
            return Surd(self.factor * other, self.radicand) if other else fmpq()
        root = self.radicand if self.radicand == other.radicand else sqrt(self.radicand * other.radicand)
        return root * (self.factor * other.factor)

    __rmul__ = __mul__

    def __truediv__(self, other: Exact) -> Exact:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: Exact) -> Exact:
        return Surd(1 / (self.factor * self.radicand), self.radicand) * other


type Exact = fmpq | Surd


def sqrt(value: Exact) -> Exact:
    """The exact root of a rational."""
    if isinstance(value, Surd):
        raise NotExact
    if value.p.is_square() and value.q.is_square():
        return fmpq(value.p.isqrt(), value.q.isqrt())
    return Surd(fmpq(1), value)


def enclose(value: Exact | Fraction | arb) -> arb:
    """A ball that holds the value, at the working precision."""
    if isinstance(value, Surd):
        return arb(value.factor) * arb(value.radicand).sqrt()
    return arb(fmpq(value.numerator, value.denominator) if isinstance(value, Fraction) else value)


def with_common_root(values: Sequence[Exact]) -> tuple[Exact, list[fmpq]]:
    """A positive scale, and the rationals that it takes to these values. Raises NotExact if there is none."""
    scale = next((sqrt(value.radicand) for value in values if isinstance(value, Surd)), fmpq(1))
    return scale, [rational(value / scale) for value in values]


def rational(value: Exact) -> fmpq:
    """Raises NotExact for a surd."""
    if isinstance(value, Surd):
        raise NotExact
    return value
