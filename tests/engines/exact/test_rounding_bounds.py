"""Rounding is correct at and near ties, whichever valid balls it is given."""

import math
import sys
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pytest
from containment import TWO, get_ball_endpoints
from flint import arb, fmpq

from linreg_exact import lm
from linreg_exact.engines.exact.number import rounding
from linreg_exact.engines.exact.number.precision import working_precision

TIE_OFFSETS = [0, *(sign * TWO**-bits for bits in (2, 30, 300) for sign in (-1, 1))]  # in units of the last digit
LOST_BITS = [0, 40, *range(48, 130), 200]


def make_callbacks(value, lost_bits, side):
    """`enclose` loses `lost_bits` of its precision, and puts `value` near one endpoint. `compare` is exact."""

    def enclose(bits):
        with working_precision(bits + 64):
            exact = arb(fmpq(*value.as_integer_ratio()))
            radius = abs(exact) * arb((15, lost_bits - bits - 4))
            return exact + side * radius * 31 / 32 + arb(0, radius.upper())

    return enclose, lambda tie: (value > tie) - (value < tie)


def round_fraction(value):
    """Python's division of integers is correctly rounded, but raises an error on overflow."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


@pytest.mark.parametrize("bits", [8, 77, 127, 500])
def test_accurate_reaches_the_relative_accuracy(bits):
    for lost_bits in LOST_BITS:
        lower, upper = get_ball_endpoints(rounding.accurate(make_callbacks(Fraction(1, 3), lost_bits, 1)[0], bits))
        assert lower <= Fraction(1, 3) <= upper
        assert upper - lower <= (upper + lower) * TWO**-bits


@pytest.mark.parametrize(
    "double",
    [1.0, 1 - 2.0**-53, 1.9, 1e22, 0.0, 5e-324, 1e-320, sys.float_info.min, 1e-305, 1e-300, 1e305, sys.float_info.max],
)
def test_to_double_gives_the_nearest_double(double):
    rng = np.random.default_rng(0)
    for offset in TIE_OFFSETS:
        for lost_bits in LOST_BITS:
            sign, side = rng.choice([-1, 1], 2).tolist()
            value = sign * (Fraction(double) + Fraction(math.ulp(double)) * (Fraction(1, 2) + offset))
            assert rounding.to_double(*make_callbacks(value, lost_bits, side)).hex() == round_fraction(value).hex()


@pytest.mark.parametrize("text", ["1", "9", "2.5", "9.99999", "1.23456789012345e-400", "8.7654321098765432109e300"])
def test_to_decimal_gives_the_nearest_decimal(text):
    rng, (_, digits, exponent) = np.random.default_rng(0), Decimal(text).as_tuple()
    for offset in TIE_OFFSETS:
        for lost_bits in LOST_BITS:
            sign, side = rng.choice([-1, 1], 2).tolist()
            value = sign * (Fraction(text) + Fraction(10) ** exponent * (Fraction(1, 2) + offset))
            expected = Context(prec=len(digits)).divide(value.numerator, value.denominator)
            assert rounding.to_decimal(*make_callbacks(value, lost_bits, side), len(digits)) == expected


@pytest.mark.parametrize("start", [1e-320, 1e-305, 1.0, 1e305])
def test_mean_of_adjacent_doubles_rounds_to_even(start, no_notices):
    for step in range(4):
        pair = [start + (step + offset) * math.ulp(start) for offset in (0, 1)]
        (mean,) = lm("y ~ 1", {"y": pair}).coefficients.values()
        assert float(mean) == float(sum(map(Fraction, pair)) / 2)
