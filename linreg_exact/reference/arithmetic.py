"""Arithmetic that gives NaN and Inf where R does. mpmath would raise an error or give a complex number."""

from fractions import Fraction
from typing import Any

# mpmath has no type annotations, so these two only tell the reader what a value is.
type Context = Any  # an `mpmath.MPContext`, which fixes the working precision. It is always called `mp`.
type Mpf = Any  # one of its numbers, which knows its context


def number(mp: Context, value: Fraction | float) -> Mpf:
    """A fraction, an integer or a double, at the working precision."""
    return mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else mp.mpf(value)


def divide(top: Mpf, bottom: Mpf | int) -> Mpf:
    """1/0 is Inf, and 0/0 is NaN.

    >>> show(divide(mp.mpf(-1), 0), divide(mp.mpf(0), 0))
    -inf nan
    """
    return top / bottom if bottom else top * top.context.inf


def sqrt(value: Mpf) -> Mpf:
    """NaN for a negative number."""
    return value.context.nan if value < 0 else value.context.sqrt(value)


def log(value: Mpf) -> Mpf:
    """The natural log: -Inf for zero, and NaN for a negative number."""
    return value.context.nan if value < 0 else value.context.log(value)


def sin(angle: Mpf) -> Mpf:
    """Exactly zero at a multiple of pi."""
    return unless_noise(angle.context.sin(angle), abs(angle))


def cos(angle: Mpf) -> Mpf:
    """Exactly zero halfway between two multiples of pi."""
    return unless_noise(angle.context.cos(angle), abs(angle))


def power(base: Mpf, exponent: Mpf) -> Mpf:
    """Inf for a negative power of zero, and NaN for a fractional power of a negative number."""
    mp = base.context
    if base < 0 and not mp.isint(exponent):
        return mp.nan
    return mp.inf if not base and exponent < 0 else base**exponent


def unless_noise(value: Mpf, scale: Mpf | int) -> Mpf:
    """Zero, if the value is so far below the scale of its inputs that it may be only rounding error.

    A true zero matters, because 0/0 and 1/0 differ. A value that is merely small comes back in the next, longer run.

    >>> show(unless_noise(mp.sqrt(2) ** 2 - 2, scale=2))
    0.0
    """
    mp = value.context
    return mp.zero if abs(value) < mp.ldexp(scale, -mp.prec // 2) else value
