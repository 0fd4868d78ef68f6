"""Correct digits, and agreement with a printed number."""

import math
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from linreg_exact.common.errors import UnwritableError
from linreg_exact.common.numerals import rounding_to, trimmed
from linreg_exact.common.precision import DOUBLE, Precision
from linreg_exact.common.scalars import Number, Precise, to_float

type Value = Decimal | None  # None is NA

EXACT_DIGITS = 50

ARITHMETIC = rounding_to(70)


def to_value(number: Number | None, digits: int = 25) -> Value:
    """Any engine's number, to this many digits if it has more than a double."""
    if number is None:
        return None
    if isinstance(number, Precise):
        with suppress(UnwritableError):  # then the nearest double, zero, is as good
            return number.decimal(digits)
    if isinstance(number, Fraction):
        return rounding_to(digits).divide(number.numerator, number.denominator)
    return Decimal(number if isinstance(number, int) else to_float(number))


def to_decimal(number: Number) -> Decimal:
    """Return `number`, which is not NA, as a Decimal."""
    return to_value(number) or Decimal(0)


def from_text(text: str) -> Value:
    """From a fixture's spelling."""
    return None if text == "NA" else Decimal(text)


def to_text(value: Value) -> str:
    """With no trailing zeros."""
    return "NA" if value is None else trimmed(value)


def is_undefined(value: Value) -> bool:
    """Whether it is NA or NaN. Inf is neither."""
    return value is None or value.is_nan()


def distance(first: Decimal, second: Decimal) -> Decimal:
    """The size of their difference."""
    return ARITHMETIC.subtract(first, second).copy_abs()


def agreement(got: Value, truth: Value, scale: Decimal = Decimal(0)) -> float:
    """Minus log10 of the error, relative to the larger of the truth and the scale. There is no cap."""
    if truth is None or truth.is_nan():
        return math.inf if is_undefined(got) else 0
    if got is None or got.is_nan():
        return 0
    if got == truth:
        return math.inf
    size = max(truth.copy_abs(), scale)
    if not (size and got.is_finite() and truth.is_finite()):
        return 0
    error = ARITHMETIC.divide(distance(got, truth), size)
    return max(0, -error.adjusted() - math.log10(error.scaleb(-error.adjusted(), ARITHMETIC)))


def correct_digits(got: Value, truth: Value, scale: Decimal = Decimal(0), precision: Precision = DOUBLE) -> float:
    """For a floating-point number, which cannot be blamed for its own range."""
    if got is not None and truth is not None and not (got.is_nan() or truth.is_nan()):
        if max(got.copy_abs(), truth.copy_abs()) < precision.smallest:
            return precision.most_digits
        if got.is_infinite() and truth.copy_abs() > precision.largest and (got < 0) == (truth < 0):
            return precision.most_digits
    return min(precision.most_digits, agreement(got, truth, scale))


def rounds_to(value: Value, printed: str, slack: Decimal = Decimal(0)) -> bool:
    """Within half a unit of the last printed digit, or below a printed bound. `slack` is relative."""
    if printed.startswith("<"):
        return value is not None and not value.is_nan() and value < Decimal(printed[1:])
    shown = from_text(printed)
    if value is None or shown is None or not (value.is_finite() and shown.is_finite()):
        return is_undefined(value) if is_undefined(shown) else value == shown
    half_unit = Decimal((0, (5,), int(shown.as_tuple().exponent) - 1))
    return distance(value, shown) <= ARITHMETIC.fma(slack, value.copy_abs(), half_unit)
