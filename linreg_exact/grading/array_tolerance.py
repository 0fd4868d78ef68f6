"""The rule of `Tolerance`, applied to every entry of an array at once."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np

from linreg_exact.cases.definition import Quantity
from linreg_exact.common.precision import Precision
from linreg_exact.data.columns import Array
from linreg_exact.grading.intervals import Intervals
from linreg_exact.grading.tolerance import OPEN, Tolerance, limit_to, possible_values, round_scale


@dataclass(frozen=True, eq=False)
class ArrayTolerance:
    """A tolerance for each entry of one quantity. All the arrays have the shape of `exact`."""

    quantity: Quantity
    precision: Precision
    exact: Array
    low: Array  # of the results of stable algorithms; NaN if they are unbounded
    high: Array
    may_be_undefined: Array
    scale: Array  # 0 unless the entry is zero to the precision of the inputs
    max_digits: int
    min_variance: float = 0  # on the diagonal of a covariance matrix

    @classmethod
    @np.errstate(all="ignore")
    def build(cls, quantity: Quantity, precision: Precision, exact: Array, stable: Intervals, scale: Array) -> Self:
        """Return the tolerance for the results in `stable`. `scale` stands in for the size of an entry that is zero."""
        low, high = (np.broadcast_to(end, exact.shape) for end in (stable.low, stable.high))
        is_zero = (low <= 0) & (high >= 0) & (np.abs(exact) <= scale * 10.0**-precision.pass_digits)
        may_be_undefined = np.broadcast_to(stable.may_be_undefined, exact.shape)
        scale = np.where(is_zero, scale, 0)
        return cls(quantity, precision, exact, low, high, may_be_undefined, scale, precision.pass_digits)

    def fix_entries(self, mask: Array) -> Self:
        """Return a tolerance in which the entries in `mask` need `max_digits`, whatever their conditioning."""
        centre = np.where(np.isfinite(self.exact), self.exact, 0)
        low, high = (np.where(mask, centre, end) for end in (self.low, self.high))
        return replace(self, low=low, high=high, may_be_undefined=self.may_be_undefined & ~mask)

    @cached_property
    def is_open(self) -> Array:
        """Whether the data determine nothing about each entry."""
        possible = self.quantity.range
        return np.asarray(~((self.low > possible.low) | (self.high < possible.high)) | np.isnan(self.high - self.low))

    @cached_property
    def _size(self) -> Array:
        return np.asarray(np.maximum(np.abs(self.exact), self.scale))

    @np.errstate(all="ignore")
    def _count_digits(self, error: Array) -> Array:
        digits = np.where(error == 0, np.inf, -np.log10(error / self._size))
        return np.asarray(np.clip(np.nan_to_num(digits, nan=0), 0, self.precision.most_digits))

    @cached_property
    @np.errstate(all="ignore")
    def attainable(self) -> Array:
        """The correct digits that every stable algorithm gives."""
        error = np.where(np.isfinite(self.exact), np.maximum(self.exact - self.low, self.high - self.exact), 0)
        return np.where(self.is_open | self.may_be_undefined, 0, self._count_digits(error))

    @cached_property
    def required(self) -> Array:
        """The digits that each entry needs, or 0 where it must lie from `low` to `high`."""
        digits = np.minimum(np.floor(self.attainable), self.max_digits)
        return np.where((self.scale > 0) & (digits < min(self.precision.pass_digits, self.max_digits)), 0, digits)

    @cached_property
    @np.errstate(all="ignore")
    def allowed(self) -> tuple[Array, Array, Array]:
        """The least and the greatest number that passes, which are NaN if none does, and whether NaN passes."""
        has_digits, smallest = self.required > 0, float(self.precision.smallest)
        margin = self._size * 10.0 ** -np.where(has_digits, self.required, self.precision.pass_digits)
        margin = np.where(np.isinf(self.exact), 0, margin)
        low = np.minimum(self.exact - margin, np.where(has_digits, np.inf, self.low))
        high = np.maximum(self.exact + margin, np.where(has_digits, -np.inf, self.high))
        # A number may underflow or overflow. A signed zero in `exact` may itself be an underflow.
        low = np.where(np.abs(low) < smallest, np.where(low > 0, 0, -smallest), low)
        high = np.where(np.abs(high) < smallest, np.where(high < 0, 0, smallest), high)
        largest = float(self.precision.largest)
        low = np.where(self.is_open | (low < -largest), -np.inf, low)
        high = np.where(self.is_open | (high > largest), np.inf, high)
        possible = possible_values(self.quantity, self.precision)
        least = np.full(self.exact.shape, float(possible.low))
        if self.quantity.is_covariance:
            np.fill_diagonal(least, self.min_variance)
        is_undefined = self.is_open | self.may_be_undefined | np.isnan(self.exact)
        return np.maximum(low, least), np.minimum(high, float(possible.high)), is_undefined

    def contains(self, got: Array) -> Array:
        """Return whether each entry of `got` passes."""
        low, high, is_undefined = self.allowed
        return np.where(np.isnan(got), is_undefined, (low <= got) & (got <= high))

    @np.errstate(all="ignore")
    def count_correct_digits(self, got: Array) -> Array:
        """Return the correct digits of each entry of `got`."""
        is_underflow = np.maximum(np.abs(got), np.abs(self.exact)) < float(self.precision.smallest)
        is_overflow = np.isinf(got) & (self.exact * np.sign(got) > float(self.precision.largest))
        is_equal = is_underflow | is_overflow | (np.isnan(got) & np.isnan(self.exact))
        return self._count_digits(np.where(is_equal, 0, np.abs(got - self.exact)))

    def get_entry(self, index: tuple[int, ...]) -> Tolerance:
        """Return the tolerance of one entry. One that also allows NaN has no such form, so it is open."""
        if self.is_open[index] or self.may_be_undefined[index]:
            return OPEN
        scale, digits = round_scale(Decimal(self.scale[index])), int(self.required[index])
        if digits:
            return Tolerance(digits, scale, attainable=float(self.attainable[index]))
        low, high, _ = self.allowed
        return limit_to(self.quantity, self.precision, Decimal(low[index]), Decimal(high[index]), scale)
