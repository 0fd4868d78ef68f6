"""Interval arithmetic on arrays of doubles, for first-order error bounds. It does not round outwards."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linreg_exact.data.columns import Array

type Operand = Array | float


@dataclass(frozen=True, eq=False)
class Intervals:
    """An interval for each entry. An endpoint of NaN means that the entry is unbounded."""

    low: Operand
    high: Operand
    may_be_undefined: Array | bool = False  # the entry can also be NaN

    @classmethod
    def from_radius(cls, centre: Operand, radius: Operand) -> Self:
        """Return the intervals from `centre - radius` to `centre + radius`."""
        return cls(centre - radius, centre + radius)

    def __sub__(self, other: Intervals) -> Intervals:
        return Intervals(self.low - other.high, self.high - other.low, self.may_be_undefined | other.may_be_undefined)

    def __mul__(self, other: Intervals | float) -> Intervals:
        other = other if isinstance(other, Intervals) else Intervals(other, other)
        products = np.array([first * second for first in (self.low, self.high) for second in (other.low, other.high)])
        return Intervals(products.min(axis=0), products.max(axis=0), self.may_be_undefined | other.may_be_undefined)

    def __truediv__(self, other: Intervals) -> Intervals:
        """Divide by a quantity that cannot be negative. If it can be zero, the quotient is unbounded."""
        smallest = np.where(np.greater(other.low, 0), other.low, np.nan)
        return self * Intervals(np.divide(1, other.high), 1 / smallest, other.may_be_undefined)

    def __abs__(self) -> Intervals:
        low = np.maximum(0, np.maximum(self.low, -self.high))
        return Intervals(low, np.maximum(-self.low, self.high), self.may_be_undefined)

    def __pow__(self, exponent: float) -> Intervals:
        """Raise to a positive power. Only the part that is not negative has a power, and the rest is undefined."""
        low, high = (np.maximum(end, 0) ** exponent for end in (self.low, self.high))
        return Intervals(low, high, self.may_be_undefined | np.asarray(self.low < 0))
