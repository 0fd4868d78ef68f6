"""Correct rounding of a value that is known through ever narrower balls."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from flint import arb

from linreg_exact.common.errors import LinregError, UnwritableError
from linreg_exact.common.numerals import rounding_to
from linreg_exact.engines.exact.number.precision import working_precision

type Enclose = Callable[[int], arb]
type Compare = Callable[[Fraction], int]  # the sign of the value minus a given number

_GUARD_BITS = 24
_MOST_BITS = 2**18
_OVERFLOW_THRESHOLD = 2**1024 - 2**970  # the least magnitude that rounds to infinity


def next_precision(bits: int) -> int:
    """The precision to try when this one has left a value undecided."""
    if bits >= _MOST_BITS:
        raise LinregError(f"A value is still undecided at {bits:,} bits. Rescale the data or simplify the formula.")
    return 2 * bits


def first_precision(digits: int) -> int:
    """The precision to try first for this many digits."""
    return _precision_for(_bits_for(digits))


def _bits_for(digits: int) -> int:
    return digits * 10 // 3 + _GUARD_BITS


def _precision_for(bits: int) -> int:
    """A power of two, so that values made from the same sums share them."""
    return max(128, 1 << bits.bit_length())


def accurate(enclose: Enclose, bits: int) -> arb:
    """A ball of this relative accuracy round a value that is not zero."""
    precision = _precision_for(bits)
    while (ball := enclose(precision)).rel_accuracy_bits() < bits:
        precision = next_precision(precision)
    return ball


def to_decimal(enclose: Enclose, compare: Compare, digits: int) -> Decimal:
    """A value correctly rounded to this many digits. `compare` settles what may be a tie."""
    context = rounding_to(digits)
    middle, radius, exponent = accurate(enclose, _bits_for(digits)).mid_rad_10exp(digits + 12)
    if abs(exponent) > context.Emax // 2:
        raise UnwritableError("The value's exponent is too long to write out. Ask for its log.")
    low, high = (context.create_decimal(f"{end}e{exponent}") for end in (middle - radius, middle + radius))
    if low != high:
        tie = rounding_to(digits + 2).divide(rounding_to(digits + 2).add(low, high), 2)
        low = (context.plus(tie), high, low)[compare(Fraction(tie))]
    return low.quantize(Decimal((0, (1,), low.adjusted() + 1 - digits)), context=context)


def to_double(enclose: Enclose, compare: Compare) -> float:
    """The nearest double to a value. `compare` settles what may be a tie."""
    ball = accurate(enclose, 53 + _GUARD_BITS)
    with working_precision(128):
        lower, upper = ball.lower(), ball.upper()
        if abs(ball) < arb((1, -1080)) or abs(ball) > arb((1, 1030)):
            return math.copysign(0 if abs(ball) < 1 else math.inf, 1 if ball > 0 else -1)
    low, high = _round_endpoint(lower), _round_endpoint(upper)
    if low == high:
        return low
    if math.isinf(low) or math.isinf(high):
        tie = Fraction(_OVERFLOW_THRESHOLD if high > 0 else -_OVERFLOW_THRESHOLD)
    else:
        tie = (Fraction(low) + Fraction(high)) / 2
    return (_round_fraction(tie), high, low)[compare(tie)]


def _round_endpoint(endpoint: arb) -> float:
    """The nearest double to an arb of radius zero."""
    if 1e-300 < abs(double := float(endpoint)) < 1e300:  # Arb rounds a subnormal twice
        return double
    mantissa, exponent = endpoint.man_exp()
    return _round_fraction(int(mantissa) * Fraction(2) ** int(exponent))


def _round_fraction(value: Fraction) -> float:
    """The nearest double, with overflow to an infinity."""
    if abs(value) >= _OVERFLOW_THRESHOLD:
        return math.inf if value > 0 else -math.inf
    return float(value)


def formatted(to_digits: Callable[[int], Decimal], compare: Compare, spec: str) -> str:
    """Python's format, rounding once."""
    match = re.search(r"\.(\d+)([eEfFgG%]?)$", spec)
    if not match:
        return format(to_digits(50), spec)
    precision, kind = int(match[1]), match[2].lower()
    digits = precision + (kind == "e")
    if kind in ("f", "%"):
        digits += to_digits(precision + 340).adjusted() + (3 if kind == "%" else 1)
    if digits > 0 or kind not in ("f", "%"):
        return format(to_digits(max(digits, 1)), spec)
    # The value is below one unit of the last printed place, so it rounds to that unit or to zero.
    unit = Decimal(1).scaleb(-precision - 2 * (kind == "%")).copy_sign(to_digits(1))
    is_past_half = compare(Fraction(unit) / 2) == (1 if unit > 0 else -1)
    return format(unit * is_past_half, spec)
