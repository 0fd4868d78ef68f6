"""Compensated arrays with a bound on their error: enough to round most per-row results to doubles at once."""

from typing import Any

import numpy as np
from flint import arb

from linreg_exact.data.columns import Array
from linreg_exact.engines.compensated import Compensated, balanced_product, shifted
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import Real
from linreg_exact.engines.exact.number.rounding import accurate

_STEP_ERROR = 2.0**-99  # a compensated step errs by under 2**-102 of its operands
# Radii are computed in round-to-nearest, from sizes that omit `centre.low`. This factor covers 15 such relative errors.
_ROUND_UP = 1 + 2.0**-49
_UNDERFLOW = 2.0**-1000


class Enclosure:
    """The true value is within `radius` of `centre`. A radius of NaN or Inf means that nothing is known.

    Where `is_nan` is set, the true value is known to be NaN.
    """

    __slots__ = ("centre", "is_nan", "radius")
    __array_priority__ = 1000

    def __init__(self, centre: Compensated, radius: Any = 0.0, is_nan: Any = False) -> None:
        self.centre, self.radius, self.is_nan = centre, np.broadcast_to(radius, centre.shape), is_nan

    @classmethod
    def of(cls, value: Any) -> Enclosure:
        if isinstance(value, Enclosure):
            return value
        values = np.asarray(value)
        if values.dtype != object:
            return cls(Compensated(values))
        with working_precision(256):
            parts = np.array(list(map(_split, values.flat))).reshape(*values.shape, 3)
        is_nan = not values.ndim and bool(value != value)
        return cls(Compensated(parts[..., 0].copy(), parts[..., 1].copy()), parts[..., 2], is_nan)

    @classmethod
    def stack(cls, columns: list[Enclosure], length: int) -> Enclosure:
        high, low, radius = np.empty((3, len(columns), length))
        for index, column in enumerate(columns):
            high[index], low[index], radius[index] = column.centre.high, column.centre.low, column.radius
        return cls(Compensated(high.T, low.T), radius.T)

    def on_rows(self, length: int) -> Enclosure:
        """With a value for each row, even if it is a constant."""
        high, low = (np.broadcast_to(part, length) for part in (self.centre.high, self.centre.low))
        return Enclosure(Compensated(high, low), self.radius)

    @property
    def size(self) -> Array:
        return np.abs(self.centre.high)

    @property
    def is_zero(self) -> Array:
        return np.asarray(self.size + self.radius == 0)

    @property
    def T(self) -> Enclosure:
        return Enclosure(self.centre.T, self.radius.T)

    def __getitem__(self, index: Any) -> Enclosure:
        is_nan = self.is_nan is not False and np.broadcast_to(self.is_nan, self.centre.shape)[index]
        return Enclosure(self.centre[index], self.radius[index], is_nan)

    def __neg__(self) -> Enclosure:
        return Enclosure(-self.centre, self.radius, self.is_nan)

    def __add__(self, other: Any) -> Enclosure:
        other = Enclosure.of(other)
        radius = self.radius + other.radius + _STEP_ERROR * (self.size + other.size)
        return Enclosure(self.centre + other.centre, radius * _ROUND_UP, self.is_nan | other.is_nan)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Enclosure:
        return self + -Enclosure.of(other)

    def __rsub__(self, other: Any) -> Enclosure:
        return -self + Enclosure.of(other)

    def __mul__(self, other: Any) -> Enclosure:
        other = Enclosure.of(other)
        size, other_size = self.size, other.size
        reach = size + self.radius
        # _STEP_ERROR is applied last: times one tiny factor it could underflow, though the product does not.
        radius = reach * other.radius + self.radius * other_size + _STEP_ERROR * (size * other_size)
        underflow = _UNDERFLOW * ((reach > 0) & (other_size + other.radius > 0))
        return Enclosure(self.centre * other.centre, radius * _ROUND_UP + underflow, self.is_nan | other.is_nan)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Enclosure:
        other = Enclosure.of(other)
        quotient = self.centre / other.centre
        size, clearance = np.abs(quotient.high), other.size - 2 * other.radius
        slack = _UNDERFLOW * (self.size + self.radius > 0)
        radius = (self.radius + slack + size * other.radius) / np.maximum(clearance, 0) + _STEP_ERROR * size
        radius, is_nan = radius * _ROUND_UP + slack, self.is_nan | other.is_nan
        return Enclosure(quotient, radius, is_nan if clearance.all() else is_nan | self.is_zero & other.is_zero)

    def __rtruediv__(self, other: Any) -> Enclosure:
        return Enclosure.of(other) / self

    def __pow__(self, power: int) -> Enclosure:
        if power < 2:
            return self if power else Enclosure(Compensated(np.ones(self.centre.shape)))
        half = self ** (power // 2)
        return half * half * self if power % 2 else half * half

    def sqrt(self) -> Enclosure:
        root = self.centre.sqrt()
        spread = (self.radius + _UNDERFLOW * (self.size > 0)) / np.where(self.size + self.radius > 0, root.high, 1)
        radius = np.where(self.size >= 2 * self.radius, spread + _STEP_ERROR * root.high, np.inf)
        return Enclosure(root, radius, self.is_nan)

    def sum(self, axis: int) -> Enclosure:
        term_count = self.centre.shape[axis]
        radius = self.radius.sum(axis) + 2 * term_count.bit_length() * _STEP_ERROR * self.size.sum(axis)
        return Enclosure(self.centre.sum(axis), radius * _ROUND_UP**term_count)

    def __matmul__(self, other: Enclosure) -> Enclosure:
        if not other.radius.size:
            return Enclosure(Compensated(np.zeros((len(self.radius), *other.centre.shape[1:]))))
        if len(other.centre.shape) == 1:
            return (self * other).sum(axis=1)
        centre, scale = balanced_product(self.centre, other.centre)
        inherited = (self.size + self.radius) @ other.radius + self.radius @ other.size
        own = shifted(4 * _STEP_ERROR * len(other.radius), scale) + _UNDERFLOW
        radius = inherited * _ROUND_UP ** len(other.radius) + own * ~self.is_zero.all(axis=1, keepdims=True)
        return Enclosure(centre, radius)

    def rounded(self) -> tuple[Array, Array]:
        """The nearest doubles, and which of them are certain."""
        high, low = self.centre.high, self.centre.low
        margin = 2 * self.radius + np.abs(low) * 2.0**-50
        is_certain = (high + (low + margin) == high) & (high + (low - margin) == high) & np.isfinite(high)
        return high + 0.0 if self.is_nan is False else np.where(
            self.is_nan, np.nan, high + 0.0
        ), is_certain | self.is_nan


def _split(value: Any) -> tuple[float, float, float]:
    """A ball or a `Real` as two doubles and a radius."""
    if not isinstance(value, arb):
        real = Real.of(value)
        if real.special is not None or not real.sign():
            return real.special or 0.0, 0.0, 0.0 if real.special is None else np.inf
        value = accurate(real.ball, 130)
    high = float(value)
    low = float(rest := value - high)
    error = abs(rest - low)
    return high, low, 0.0 if error.is_zero() else 2 * float(error.upper()) + _UNDERFLOW
