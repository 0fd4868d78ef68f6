"""The source of each tolerance in a case: its fixture, its conditioning, or a fixed number of digits."""

import math
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, lru_cache

import numpy as np

from linreg_exact.cases.case import Case, Expected
from linreg_exact.cases.definition import Quantity
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import DOUBLE, Precision
from linreg_exact.grading.array_tolerance import ArrayTolerance
from linreg_exact.grading.conditioning import Conditioning
from linreg_exact.grading.digits import Value
from linreg_exact.grading.tolerance import Tolerance


@lru_cache(maxsize=2)  # recording a baseline grades each case several times in a row
def _get_conditioning(truth: Values, precision: Precision, measures_attainable: bool) -> Conditioning:
    return Conditioning(truth, precision, measures_attainable=measures_attainable)


class Tolerances:
    """A case's tolerances: those that its fixture stores, and otherwise ones that are worked out when needed."""

    def __init__(self, case: Case, truth: Values | None = None, use_stored: bool = True) -> None:
        """`truth` is the exact answer for the numbers that were sent, if those are not the case's own doubles."""
        self._case, self._truth = case, truth
        self._use_stored = use_stored and case.precision is DOUBLE
        self._digits = case.digits or case.precision.pass_digits
        self._arrays: dict[Quantity, ArrayTolerance] = {}

    @cached_property
    def _conditioning(self) -> Conditioning:
        truth, precision = self._truth or self._case.in_doubles.exact, self._case.precision
        return _get_conditioning(truth, precision, self._digits > precision.pass_digits)

    def _get_stored(self, id_: QuantityId) -> Tolerance | None:
        expected = self._case.quantities.get(id_)
        if not self._use_stored or expected is None or expected.digits is None:
            return None
        if expected.digits == DOUBLE.pass_digits < self._digits and expected.attainable is None:
            return None
        limits = (Decimal(expected.low), Decimal(expected.high)) if expected.low and expected.high else None
        return Tolerance(expected.digits, expected.scale, limits, expected.attainable)

    def __getitem__(self, id_: QuantityId) -> Tolerance:
        tolerance = self._get_stored(id_) or self._conditioning.tolerance(id_)
        return tolerance.require_digits(self._case.digits) if self._case.digits else tolerance

    def for_answer(self, id_: QuantityId, got: Value, truth: Value) -> Tolerance:
        """The same, but with no work for an answer that would pass on any data."""
        if self._get_stored(id_):
            return self[id_]
        scale = self._case.quantities.get(id_, Expected()).scale if self._use_stored else Decimal(0)
        strictest = Tolerance(self._digits, scale)
        return strictest if got in strictest.allowed(truth, id_.quantity, self._case.precision) else self[id_]

    def get_array(self, quantity: Quantity) -> ArrayTolerance:
        """Return the tolerance of every entry of an array quantity."""
        if quantity not in self._arrays:
            self._arrays[quantity] = replace(self._conditioning.get_array_tolerance(quantity), max_digits=self._digits)
        return self._arrays[quantity]

    def get_attainable(self, id_: QuantityId) -> float | None:
        """Return the attainable digits that the fixture stores for `id_`, less those that a narrower format lacks."""
        expected = self._case.quantities.get(id_)
        if expected is None or expected.attainable is None:
            return None
        return max(0, expected.attainable - math.log10(self._case.precision.roundoff / DOUBLE.roundoff))


class FixedTolerances(Tolerances):
    """Requires the case's `digits` of every value, whatever its conditioning. A zero is judged on its scale."""

    def __getitem__(self, id_: QuantityId) -> Tolerance:
        return Tolerance(self._digits, self._conditioning.zero_scale(id_))

    def get_array(self, quantity: Quantity) -> ArrayTolerance:
        tolerance = super().get_array(quantity)
        return tolerance.fix_entries(np.ones(tolerance.exact.shape, dtype=bool))
