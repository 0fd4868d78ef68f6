"""Compensated float64 arrays: each value is carried with its own rounding error.

Sums and products use the error-free transformations of Knuth and Dekker, and matrix products use
Ozaki's splitting, so that they run on BLAS.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from linreg_exact.data.columns import Array

# 2,048 products of two 21-bit integers add up within a double's 53 bits, in any order.
SLICE_BITS = 21
EXACT_TERMS = 2048


def two_sum(a: Any, b: Any) -> tuple[Array, Array]:
    """a + b as a double, and the error of that rounding, exactly."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


def _halves(values: Any) -> tuple[Array, Array]:
    # Rounding the bit pattern gives Veltkamp's split without its overflow.
    high = ((np.asarray(values).view(np.int64) + 2**26) & -(2**27)).view(np.float64)
    return high, values - high


def two_product(a: Any, b: Any) -> tuple[Array, Array]:
    """a × b as a double, and the error of that rounding, exactly."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def binade(values: Array, axis: int | None = None) -> Array:
    """The power of two just above the largest size."""
    return np.asarray(np.frexp(np.abs(values).max(axis=axis, initial=0, keepdims=True))[1])


def shifted(values: Any, exponents: Any) -> Any:
    """Times 2**exponents. A product is several times faster than ldexp, where the factor is a double."""
    if np.abs(exponents).max(initial=0) < 1000:
        return values * np.ldexp(1.0, exponents)
    return np.ldexp(values, exponents)


def safe_product(factors: Iterable[Any]) -> Array:
    """Of arrays and numbers, with no overflow on the way."""
    fractions, exponents = zip(*map(np.frexp, factors), strict=True)
    return np.asarray(np.ldexp(math.prod(fractions), sum(exponents)))


class Compensated:
    """An array in which each number is a double and its error, which gives about 32 digits."""

    __slots__ = ("high", "low")
    __array_priority__ = 1000

    def __init__(self, high: Any, low: Any = None) -> None:
        self.high = np.asarray(high, dtype=np.float64)
        self.low = np.zeros_like(self.high) if low is None else low

    @classmethod
    def of(cls, value: Any) -> Self:
        return value if isinstance(value, cls) else cls(value)

    @classmethod
    def stack(cls, matrices: Sequence[Self]) -> Self:
        """One above another."""
        return cls(np.vstack([each.high for each in matrices]), np.vstack([each.low for each in matrices]))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.high.shape)

    @property
    def T(self) -> Compensated:
        return Compensated(self.high.T, self.low.T)

    def __getitem__(self, index: Any) -> Compensated:
        return Compensated(self.high[index], self.low[index])

    def __setitem__(self, index: Any, value: Compensated) -> None:
        self.high[index], self.low[index] = value.high, value.low

    def shifted(self, exponents: Any) -> Compensated:
        return Compensated(shifted(self.high, exponents), shifted(self.low, exponents))

    def __neg__(self) -> Compensated:
        return Compensated(-self.high, -self.low)

    def __add__(self, other: Any) -> Compensated:
        if not isinstance(other, Compensated):
            total, error = two_sum(self.high, other)
            return Compensated(*two_sum(total, error + self.low))
        total, error = two_sum(self.high, other.high)
        return Compensated(*two_sum(total, error + (self.low + other.low)))

    __radd__ = __add__

    def __sub__(self, other: Any) -> Compensated:
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Compensated:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Compensated:
        other = Compensated.of(other)
        product, error = two_product(self.high, other.high)
        return _normalised(product, error + (self.high * other.low + self.low * other.high))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Compensated:
        other = Compensated.of(other)
        quotient = self.high / other.high
        product, error = two_product(quotient, other.high)
        remainder = ((self.high - product) - error) + (self.low - quotient * other.low)
        return _normalised(quotient, remainder / other.high)

    def __pow__(self, power: int) -> Compensated:
        """For a power of 1 or more."""
        if power == 1:
            return self
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def sqrt(self) -> Compensated:
        root = np.sqrt(self.high)
        square, error = two_product(root, root)
        return _normalised(root, ((self.high - square) - error + self.low) / (2 * root + (root == 0)))

    def sum(self, axis: int) -> Compensated:
        """Pairwise, along the last axis of a matrix."""
        assert axis == len(self.shape) - 1
        parts = self
        while (width := parts.shape[-1]) > 1:
            folded = parts[..., : width // 2] + parts[..., width // 2 : width - width % 2]
            if width % 2:
                folded[..., 0] = folded[..., 0] + parts[..., -1]
            parts = folded
        return parts[..., 0] if width else Compensated(np.zeros(self.shape[:-1]))

    def __matmul__(self, other: Compensated) -> Compensated:
        if len(other.shape) == 1:
            return (self * other).sum(axis=len(self.shape) - 1)
        return balanced_product(self, other)[0]


def _normalised(high: Array, low: Array) -> Compensated:
    total = high + low
    return Compensated(total, low - (total - high))


def balanced_product(left: Compensated, right: Compensated) -> tuple[Compensated, Array]:
    """The matrix product, and the powers of two against which each entry is good to about 100 bits."""
    inner = binade(right.high, axis=1)
    left, right = left.shifted(inner.T), right.shifted(-inner)
    rows, columns = binade(left.high, axis=1), binade(right.high, axis=0)
    left, right = left.shifted(-rows), right.shifted(-columns)
    total = _unit_product(left[:, :EXACT_TERMS], right[:EXACT_TERMS])
    for start in range(EXACT_TERMS, left.shape[1], EXACT_TERMS):
        total = total + _unit_product(left[:, start : start + EXACT_TERMS], right[start : start + EXACT_TERMS])
    # Scaling `right` can underflow, with an absolute error of 2**-1074, so a smaller column is no more accurate.
    return total.shifted(rows + columns), rows + np.maximum(columns, -970)


def _unit_product(left: Compensated, right: Compensated) -> Compensated:
    """For entries of at most 1. The six leading products are exact; the rest are below 2**-63."""
    (a1, a2, a3), (_, _, a_rest) = _slices(left)
    (b1, b2, b3), (b_after1, b_after2, b_rest) = _slices(right)
    small = a1 @ b_rest + a2 @ b_after2 + a3 @ b_after1 + a_rest @ right.high
    total, first_error = two_sum(a1 @ b1, a1 @ b2 + a2 @ b1)
    third, third_error = two_sum(a1 @ b3 + a3 @ b1, a2 @ b2)
    total, second_error = two_sum(total, third)
    return Compensated(*two_sum(total, (first_error + second_error) + (third_error + small)))


def _slices(values: Compensated) -> tuple[list[Array], list[Array]]:
    """Three slices, and what is left after each. The later two have a spare bit, so two products add exactly."""
    slices, remainders, rest = [], [], values.high
    for level in (1, 2, 3):
        anchor = 1.5 * 2.0 ** (52 - SLICE_BITS * level)
        slices.append((rest + anchor) - anchor)
        rest = rest - slices[-1]
        remainders.append(rest + values.low)
    return slices, remainders
