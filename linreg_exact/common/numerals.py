"""R's way of writing a number. Term names, factor levels and printed tables all rest on it."""

import decimal
from collections.abc import Sequence
from decimal import Decimal
from functools import cache

from linreg_exact.common import limits
from linreg_exact.common.errors import LinregError


@cache
def rounding_to(digits: int) -> decimal.Context:
    """Half-even rounding to significant digits, with room for the exponent of any p-value."""
    return decimal.Context(prec=digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])


def checked_digits(count: int) -> int:
    """The count itself, unless it is outside the limit."""
    if not isinstance(count, int) or not 1 <= count <= limits.DIGITS:
        raise LinregError(f"The number of digits must be from 1 to {limits.DIGITS:,}, not {count!r}.")
    return count


def non_finite(value: Decimal) -> str:
    """NaN, Inf or -Inf, as R spells them."""
    return "NaN" if value.is_nan() else "Inf" if value > 0 else "-Inf"


def spelled(value: Decimal) -> str:
    """Text that any language reads as a number, with every digit kept."""
    if not value.is_finite():
        return non_finite(value)
    if not value:
        return "0"
    return f"{value:f}" if -5 <= value.adjusted() < len(value.as_tuple().digits) else f"{value:e}"


def scientific(value: Decimal, decimals: int) -> str:
    """Like C's %e: the exponent has a sign and at least two digits."""
    mantissa, _, exponent = f"{rounding_to(decimals + 1).plus(value):.{decimals}e}".partition("e")
    return f"{mantissa}e{int(exponent) if value else 0:+03d}"


def fixed(value: Decimal, decimals: int) -> str:
    """Like C's %f, with this many decimals."""
    rounded = value.quantize(Decimal((0, (1,), -decimals)), context=rounding_to(decimal.MAX_PREC))
    return f"{rounded if value else rounded.copy_abs():f}"


def common_format(values: Sequence[Decimal], digits: int) -> list[str]:
    """A group of numbers in one notation and width, each showing up to `digits` significant digits."""
    shown = [rounding_to(digits).normalize(value) for value in values if value.is_finite()] or [Decimal(0)]
    lengths = [len(value.as_tuple().digits) for value in shown]
    decimals = max(0, *(length - value.adjusted() - 1 for value, length in zip(shown, lengths, strict=True)))
    whole = max((value < 0) + max(1, value.adjusted() + 1) for value in shown)
    fixed_width = whole + decimals + (decimals > 0)
    exponent_width = max(2, *(len(str(abs(value.adjusted()))) for value in shown))
    scientific_width = (min(shown) < 0) + max(lengths) + (max(lengths) > 1) + 2 + exponent_width

    def write(value: Decimal) -> str:
        if not value.is_finite():
            return non_finite(value)
        if fixed_width <= scientific_width:
            return fixed(value, decimals)
        return scientific(value, max(lengths) - 1)

    cells = [write(value) for value in values]
    width = max(map(len, cells), default=0)
    if any(value.is_finite() for value in values):
        width = max(width, min(fixed_width, scientific_width))
    return [cell.rjust(width) for cell in cells]


def as_character(value: float) -> str:
    """A number as R names it in a term or a factor level."""
    return common_format([Decimal(value)], 15)[0]


def trimmed(value: Decimal) -> str:
    """As `spelled`, but with no trailing zeros."""
    if not value.is_finite():
        return spelled(value)
    short = rounding_to(len(value.as_tuple().digits)).normalize(value)
    return str(int(short)) if 0 <= short.adjusted() < 21 and short == int(short) else spelled(short)
