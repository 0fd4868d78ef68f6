"""Each operation of `Enclosure` contains the exact result, for operands at the endpoints of their own balls."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from containment import (
    TWO,
    assert_enclosure_contains,
    find_finite,
    get_ball_endpoints,
    get_enclosure_endpoints,
    to_fractions,
)
from flint import arb

from linreg_exact.engines.compensated import Compensated, two_sum
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import Real, real_array
from linreg_exact.engines.exact.rows.enclosed import EnclosedRows
from linreg_exact.engines.exact.rows.enclosure import Enclosure

# Ranges of binary exponents
ORDINARY, TINY, HUGE, FULL_RANGE = (-3, 3), (-1074, -940), (900, 1023), (-1074, 1023)
SQUARE_UNDERFLOWS = (-560, -470)
RELATIVE_RADII = [0, 0, 0, 2.0**-105, 2.0**-70, 2.0**-20, 0.3, 3]
OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv]


@pytest.fixture(autouse=True)
def ignore_floating_point_warnings():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw_enclosure(rng, shape, exponents, relative_radii=RELATIVE_RADII, zero_share=0.05):
    """Includes powers of two, plain doubles, exact zeros and balls centred on zero."""
    scale = np.ldexp(1.0, rng.integers(*exponents, shape))
    mantissas = np.where(rng.random(shape) < 0.1, 1, rng.uniform(1, 2, shape)) * rng.choice([-1, 1], shape)
    high = scale * mantissas * (rng.random(shape) >= zero_share)
    low = high * 2.0**-54 * rng.normal(size=shape) * (rng.random(shape) < 0.8)
    radius = scale * rng.choice(relative_radii, shape) * rng.uniform(0.5, 1, shape)
    return Enclosure(Compensated(*two_sum(high, low)), np.minimum(radius, 1e308))


def apply_to_endpoints(operation, *operands):
    return [operation(*corner) for corner in itertools.product(*map(get_enclosure_endpoints, operands))]


def compute_product_range(left, right):
    """The least and greatest value of each entry of `left @ right`."""
    products = np.array(apply_to_endpoints(operator.mul, left[:, :, None], right[None]))
    return products.min(axis=0).sum(axis=1), products.max(axis=0).sum(axis=1)


@pytest.mark.parametrize(
    "exponents",
    [(ORDINARY,) * 2, (FULL_RANGE,) * 2, (TINY,) * 2, (SQUARE_UNDERFLOWS,) * 2, (HUGE, TINY), (TINY, HUGE)],
    ids=["ordinary", "full range", "tiny", "product underflows", "huge and tiny", "tiny and huge"],
)
@pytest.mark.parametrize("operation", OPERATORS)
def test_binary_operation_contains_exact_result(operation, exponents, rng):
    left, right = (draw_enclosure(rng, 300, each) for each in exponents)
    if operation is operator.truediv:
        lower, upper = get_enclosure_endpoints(right)
        excludes_zero = lower * upper > 0
        assert not find_finite(left / right)[~excludes_zero].any()
        left, right = left[excludes_zero], right[excludes_zero]
    overflows = operation is operator.truediv and exponents == (HUGE, TINY)  # all but the zero numerators
    expected = apply_to_endpoints(operation, left, right)
    assert_enclosure_contains(operation(left, right), expected, min_finite_share=0 if overflows else 0.6)


def test_difference_contains_exact_result_under_cancellation(rng):
    left = draw_enclosure(rng, 300, FULL_RANGE)
    right = Enclosure(Compensated(left.centre.high, left.centre.low * rng.random(300) ** 20))
    assert_enclosure_contains(left - right, apply_to_endpoints(operator.sub, left, right))


@pytest.mark.parametrize("power", [0, 1, 2, 3, 7])
def test_power_contains_exact_result(power, rng):
    base = draw_enclosure(rng, 100, (-200, 100))
    assert_enclosure_contains(base**power, apply_to_endpoints(lambda values: values**power, base))


@pytest.mark.parametrize("exponents", [ORDINARY, TINY, FULL_RANGE])
def test_square_root_contains_exact_result(exponents, rng):
    operand = draw_enclosure(rng, 600, exponents)
    root = operand.sqrt()
    is_finite = find_finite(root)
    assert is_finite.mean() > 0.3
    lower, upper = get_enclosure_endpoints(operand[is_finite])
    root_lower, root_upper = get_enclosure_endpoints(root[is_finite])
    assert (lower >= 0).all()
    assert (np.maximum(root_lower, 0) ** 2 <= lower).all()
    assert (root_upper * abs(root_upper) >= upper).all()


@pytest.mark.parametrize("relative_radii", [[0], RELATIVE_RADII], ids=["points", "balls"])
@pytest.mark.parametrize("exponents", [ORDINARY, TINY, (-1074, 1000)])
@pytest.mark.parametrize("width", [1, 2, 7, 64])
def test_sum_contains_exact_result(width, exponents, relative_radii, rng):
    terms = draw_enclosure(rng, (12, width), exponents, relative_radii)
    assert_enclosure_contains(terms.sum(axis=1), apply_to_endpoints(lambda values: values.sum(axis=1), terms))


def test_sum_contains_exact_result_when_the_error_of_each_term_underflows(rng):
    high = np.ldexp(rng.uniform(1, 1.5, (1, 2**17)), -982)
    low = np.ldexp(rng.uniform(-1, 1, high.shape), -1036)
    expected = sum(map(int, np.ldexp([high, low], 1074).flat)) * TWO**-1074
    assert_enclosure_contains(Enclosure(Compensated(high, low)).sum(axis=1), [np.array([expected])])


@pytest.mark.parametrize("relative_radii", [[0], RELATIVE_RADII], ids=["points", "balls"])
@pytest.mark.parametrize(
    "exponents",
    [(ORDINARY,) * 2, (SQUARE_UNDERFLOWS,) * 2, (HUGE, TINY), (TINY, HUGE), ((-500, 500),) * 2],
    ids=["ordinary", "product underflows", "huge and tiny", "tiny and huge", "wide range"],
)
@pytest.mark.parametrize("inner_length", [1, 2, 9])
def test_matrix_product_contains_exact_result(inner_length, exponents, relative_radii, rng):
    left = draw_enclosure(rng, (8, inner_length), exponents[0], relative_radii)
    right = draw_enclosure(rng, (inner_length, 4), exponents[1], relative_radii)
    expected = compute_product_range(left, right)
    assert_enclosure_contains(left @ right, expected, min_finite_share=0.9)
    assert_enclosure_contains(left @ right[:, 0], [each[:, 0] for each in expected], min_finite_share=0.9)


@pytest.mark.parametrize("span", [900, 980, 1020, 1060, 1100])
def test_matrix_product_contains_exact_result_when_scaling_a_row_underflows(span, rng):
    left = draw_enclosure(rng, (5, 3), ORDINARY, [0])
    columns = [draw_enclosure(rng, 3, (top - 2, top), [0], zero_share=0) for top in (500, 500 - span)]
    right = Enclosure.stack(columns, 3)
    assert_enclosure_contains(left @ right, compute_product_range(left, right))


def test_rearranging_preserves_the_balls(rng):
    columns = [draw_enclosure(rng, 20, ORDINARY) for _ in range(3)]
    matrix = Enclosure.stack([column.on_rows(20) for column in columns], 20)
    lower, upper = np.array(list(map(get_enclosure_endpoints, columns))).transpose(1, 0, 2)
    assert_enclosure_contains(matrix.T, [lower, upper])
    assert_enclosure_contains(-matrix[:, 1], [-lower[1], -upper[1]])


def test_indexing_preserves_the_radius():
    assert Enclosure(Compensated([1.0, 2.0]), [0.5, 0.25])[1].radius == 0.25


def test_conversion_contains_rationals_of_every_magnitude():
    values = [0, *(Fraction(top, 21) * TWO**exponent for exponent in range(-1200, 1020, 13) for top in (-1, 21))]
    assert_enclosure_contains(Enclosure.of(real_array(values)), [np.array(values)])


def test_conversion_contains_balls_of_every_magnitude():
    with working_precision(300):
        balls = [
            arb((1, exponent)) / 3 * arb(1, (1, -accuracy))
            for exponent in range(-1200, 1000, 37)
            for accuracy in (1, 60, 250)
        ]
    expected = np.array(list(map(get_ball_endpoints, balls))).T
    assert_enclosure_contains(Enclosure.of(np.array(balls)), expected)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_conversion_of_a_non_finite_value_claims_no_bound(value):
    assert not np.isfinite(Enclosure.of(real_array([value])).radius).any()


def test_mapped_function_does_not_certify_a_wrong_value():
    values, is_certain = EnclosedRows.mapped(None, np.log2, Enclosure.of([1.0, 2.0, 8.0])).rounded()
    assert ((values == [0, 1, 3]) | ~is_certain).all()


@pytest.mark.parametrize("exponents", [ORDINARY, TINY, FULL_RANGE])
def test_certain_rounding_is_the_nearest_double_to_both_endpoints(exponents, rng):
    high = draw_enclosure(rng, 2000, exponents).centre.high
    half_gap = (np.nextafter(high, rng.choice([-np.inf, np.inf], 2000)) - high) / 2
    low = half_gap * rng.choice([0, 0.5, 1 - 2.0**-30, 1 - 2.0**-53, 1], 2000)
    radius = np.abs(half_gap) * rng.choice([0, 2.0**-200, 2.0**-53, 2.0**-29, 0.1, 0.6, 3], 2000)
    enclosure = Enclosure(Compensated(*two_sum(high, low)), radius)
    values, is_certain = enclosure.rounded()
    assert is_certain.mean() > 0.2
    for endpoints in get_enclosure_endpoints(enclosure[is_certain]):
        np.testing.assert_array_equal(values[is_certain], list(map(float, endpoints)))


@pytest.mark.parametrize(
    "operation",
    [
        *OPERATORS,
        lambda left, right: (left * left).sqrt(),
        lambda left, right: left.sum(axis=1),
        lambda left, right: left @ right,
        lambda left, right: Enclosure.of(np.array([Real.of(2).sqrt()])),
    ],
    ids=["add", "subtract", "multiply", "divide", "sqrt", "sum", "matmul", "convert"],
)
def test_radius_is_tight_on_ordinary_input(operation, rng):
    left, right = (draw_enclosure(rng, (10, 10), (-1, 1), [0, 2.0**-105], zero_share=0) for _ in range(2))
    result = operation(left, right)
    assert (result.radius < 2.0**-90).all()
    assert result.rounded()[1].mean() > 0.9


@pytest.mark.parametrize("operation", OPERATORS)
def test_inherited_radius_is_tight(operation, rng):
    left, right = (draw_enclosure(rng, 50, ORDINARY, [2.0**-20], zero_share=0) for _ in range(2))
    expected = np.array(apply_to_endpoints(operation, left, right))
    assert (to_fractions(operation(left, right).radius) < expected.max(axis=0) - expected.min(axis=0)).all()
