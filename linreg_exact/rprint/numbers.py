"""How R rounds and formats the numbers in its tables. None stands for NA."""

import math
import sys
from collections.abc import Sequence
from decimal import Decimal

from linreg_exact.common.numerals import common_format, fixed, non_finite, rounding_to, scientific
from linreg_exact.common.scalars import Number, Precise, to_float

type Cell = Decimal | None

_EPSILON = Decimal(sys.float_info.epsilon)
_DOUBLE_DIGITS = 10  # a table can show a few more digits than it is asked for, and a double holds 15


def to_cell(value: Number | None, digits: int) -> Cell:
    """The double that R would hold, unless a double has too few digits or too little range."""
    if value is None:
        return None
    if isinstance(value, Precise) and (digits > _DOUBLE_DIGITS or not 1e-300 < abs(float(value)) < 1e300):
        return value.decimal(2 * digits + 30)
    return Decimal(to_float(value))


def rounded(value: Cell, decimals: int) -> Cell:
    """R's round: of the two candidates, the nearer in double arithmetic, and the even one on a tie."""
    if value is None or not value.is_finite():
        return value
    size = abs(float(value))
    if value.copy_abs() != size or decimals > 300 or decimals + value.adjusted() >= 15:
        return Decimal(fixed(value, decimals))
    scale = 10.0**decimals
    below, above = math.floor(size * scale), math.ceil(size * scale)
    to_below, to_above = size - below / scale, above / scale - size
    nearer = below if to_below < to_above or (to_below == to_above and below % 2 == 0) else above
    return Decimal(math.copysign(nearer / scale, value))


def zap_small(values: Sequence[Cell], digits: int) -> list[Cell]:
    """R's `zapsmall`: rounds so that values far below the largest become zero."""
    largest = max((value.copy_abs() for value in values if value is not None and not value.is_nan()), default=0)
    if largest and not Decimal(largest).is_finite():
        return [rounded(value, 0) for value in values]
    decimals = max(0, math.floor(digits - float(Decimal(largest).log10()) + 0.5)) if largest else digits
    return [rounded(value, decimals) for value in values]


def group(values: Sequence[Cell], digits: int, missing: str = "NA") -> list[str]:
    """R's `format` on a vector: all in one notation, with the same decimals."""
    texts = iter(common_format([value for value in values if value is not None], digits))
    width = len("NA") if any(value is None for value in values) else 0  # even if it is then left blank
    return [missing if value is None else next(texts).rjust(width) for value in values]


def alone(value: Cell, digits: int) -> str:
    """R's `format` on one number."""
    return group([value], digits)[0]


def c_format(value: Decimal, digits: int) -> str:
    """C's %g, in the width that R's formatC gives it."""
    short = rounding_to(digits).normalize(value)
    length = len(short.as_tuple().digits)
    if not value.is_finite():
        text = non_finite(value)
    elif -4 <= short.adjusted() < digits:
        text = fixed(short, max(0, length - 1 - short.adjusted()))
    else:
        text = scientific(short, length - 1)
    return text.rjust(digits + 1)


def p_values(values: Sequence[Cell], digits: int, missing: str = "NA") -> list[str]:
    """In three groups: plain, scientific, and below the machine epsilon."""
    known = [(row, value) for row, value in enumerate(values) if value is not None and not value.is_nan()]
    texts = [missing if value is None else "NaN" for value in values]
    width = 0
    for is_plain in (True, False):
        members = {
            row: value
            for row, value in known
            if value >= _EPSILON and (value.adjusted() >= -3 - (digits > 1)) == is_plain
        }
        for row, text in zip(members, common_format(list(members.values()), digits), strict=True):
            texts[row], width = text, max(width, len(text))
    digits = max(1, digits - 2)
    if width and digits > 1 and digits + 6 > width:
        digits = max(1, width - 7)
    bound = ("<" if digits == 1 and width <= 6 else "< ") + alone(_EPSILON, digits)
    for row, value in known:
        if value < _EPSILON:
            texts[row] = bound
    return texts
