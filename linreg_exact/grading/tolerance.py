"""Which answers pass. This is the one rule that `check`, the export and the fixtures share."""

import decimal
import math
from dataclasses import dataclass, replace
from decimal import Decimal

from linreg_exact.cases.definition import Quantity
from linreg_exact.common.numerals import rounding_to
from linreg_exact.common.precision import Precision
from linreg_exact.grading.digits import ARITHMETIC, Value, is_undefined

INFINITY = Decimal("Inf")
SURE_DIGITS = 5  # that a convention must predict with no other evidence; fewer could match by chance
_SLIP = 32  # roundings past the end of a range. A leverage is a sum of many squares, each with its own error.


@dataclass(frozen=True)
class Allowed:
    """The answers that pass: the numbers from `low` to `high`, and perhaps NA or NaN."""

    low: Decimal
    high: Decimal
    undefined: bool = False

    def __contains__(self, got: Value) -> bool:
        return self.undefined if got is None or got.is_nan() else self.low <= got <= self.high


ONLY_UNDEFINED = Allowed(INFINITY, -INFINITY, undefined=True)


@dataclass(frozen=True)
class Tolerance:
    """How far from the exact answer a value may be.

    With `digits`, its error may be 10**-digits of its own size, or of `scale` if that is larger. Where the data
    determine no digit, `digits` is 0 and it must lie between the `limits`. With neither, any possible value will do.
    """

    digits: int
    scale: Decimal = Decimal(0)
    limits: tuple[Decimal, Decimal] | None = None
    attainable: float | None = None  # the digits that every backward-stable algorithm gives, if they were measured

    def require_digits(self, digits: int) -> Tolerance:
        """Return a tolerance that requires `digits` correct digits, or as many of them as are attainable."""
        most = max(self.digits, math.floor(self.attainable or 0))
        return replace(self, digits=min(digits, most)) if self.digits else self

    @property
    def is_open(self) -> bool:
        """Whether the data determine nothing about the value."""
        return not self.digits and not self.limits

    def allowed(self, truth: Value, quantity: Quantity, precision: Precision) -> Allowed:
        """The answers that pass, given the exact one."""
        possible = possible_values(quantity, precision)
        if self.is_open:
            return possible
        if self.digits and is_undefined(truth):
            return ONLY_UNDEFINED
        intervals = [self.limits] if self.limits else []
        if truth is not None and not truth.is_nan():
            intervals.append(around(truth, self.digits or precision.pass_digits, self.scale))
        low, high = _as_held(min(low for low, _ in intervals), max(high for _, high in intervals), precision)
        return Allowed(max(low, possible.low), min(high, possible.high))


OPEN = Tolerance(0)


def around(truth: Decimal, digits: int, scale: Decimal = Decimal(0)) -> tuple[Decimal, Decimal]:
    """The ends of the values that have this many correct digits."""
    if truth.is_infinite():
        return truth, truth
    margin = max(truth.copy_abs(), scale).scaleb(-digits, ARITHMETIC)
    return ARITHMETIC.subtract(truth, margin), ARITHMETIC.add(truth, margin)


def possible_values(quantity: Quantity, precision: Precision) -> Allowed:
    """What the quantity can be on any data at all."""
    slip = Decimal(_SLIP * precision.roundoff if quantity.range.may_slip else 0)
    return Allowed(Decimal(quantity.range.low) - slip, Decimal(quantity.range.high) + slip, undefined=True)


def limit_to(
    quantity: Quantity, precision: Precision, low: Decimal, high: Decimal, scale: Decimal = Decimal(0)
) -> Tolerance:
    """Return the tolerance of a value that has no determined digit, and lies from `low` to `high`."""
    if low <= quantity.range.low and high >= quantity.range.high:
        return OPEN
    possible = possible_values(quantity, precision)
    ends = (max(low, possible.low), decimal.ROUND_FLOOR), (min(high, possible.high), decimal.ROUND_CEILING)
    low, high = (_round_limit(*end) for end in ends)
    return Tolerance(0, scale, (low, high))


def _round_limit(value: Decimal, direction: str) -> Decimal:
    context = rounding_to(4).copy()
    context.rounding = direction
    return context.plus(value)


def round_scale(scale: Decimal) -> Decimal:
    """Return `scale` to the two digits that a fixture stores."""
    return rounding_to(2).plus(scale)


def _as_held(low: Decimal, high: Decimal, precision: Precision) -> tuple[Decimal, Decimal]:
    """Widened to what a number in this interval may underflow or overflow to."""
    smallest, largest = precision.smallest, precision.largest
    if 0 < low < smallest:
        low, high = Decimal(0), max(high, smallest)
    if -smallest < high < 0:
        low, high = min(low, -smallest), Decimal(0)
    return -INFINITY if low < -largest else low, INFINITY if high > largest else high
