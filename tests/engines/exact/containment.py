"""Exact conversions and containment assertions for the tests of the error bounds."""

from fractions import Fraction

import numpy as np

from linreg_exact.engines.exact.rows.fixed import LIMB_BITS

TWO = Fraction(2)
to_fractions = np.frompyfunc(Fraction, 1, 1)


def to_fraction(point):
    """Converts an arb of radius zero."""
    mantissa, exponent = point.man_exp()
    return int(mantissa) * TWO ** int(exponent)


def get_ball_endpoints(ball):
    midpoint, radius = to_fraction(ball.mid()), to_fraction(ball.rad())
    return midpoint - radius, midpoint + radius


def get_enclosure_endpoints(enclosure):
    centre = to_fractions(enclosure.centre.high) + to_fractions(enclosure.centre.low)
    return centre - to_fractions(enclosure.radius), centre + to_fractions(enclosure.radius)


def get_fixed_endpoints(fixed):
    """Reads the limbs without carrying them, so that `fixed` is unchanged."""
    limbs = np.frompyfunc(int, 1, 1)(fixed.limbs)
    integers = np.asarray(sum(limb << LIMB_BITS * index for index, limb in enumerate(limbs)), dtype=object).T
    centre, radius = integers * TWO**fixed.low, get_ball_endpoints(fixed.radius)[1]
    return centre - radius, centre + radius


def find_finite(enclosure):
    """A mask of the entries that claim a bound."""
    return np.isfinite(enclosure.centre.high) & np.isfinite(enclosure.centre.low) & np.isfinite(enclosure.radius)


def assert_between(endpoints, expected_arrays):
    lower, upper = endpoints
    for expected in expected_arrays:
        is_outside = np.asarray((expected < lower) | (expected > upper), dtype=bool)
        assert not is_outside.any(), f"{is_outside.sum()} of {is_outside.size} exact values are outside their balls"


def assert_enclosure_contains(enclosure, expected_arrays, min_finite_share=1.0):
    is_finite = find_finite(enclosure)
    assert is_finite.mean() >= min_finite_share
    assert_between(get_enclosure_endpoints(enclosure[is_finite]), [each[is_finite] for each in expected_arrays])


def assert_fixed_contains(fixed, expected_arrays):
    assert (fixed.limbs == np.rint(fixed.limbs)).all()
    assert np.abs(fixed.limbs).max() <= fixed.bound <= 2**53
    assert_between(get_fixed_endpoints(fixed), expected_arrays)
