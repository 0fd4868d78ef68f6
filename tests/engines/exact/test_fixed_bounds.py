"""Each operation of `Fixed` contains the exact result, for operands at the endpoints of their own balls."""

import itertools
import operator
from fractions import Fraction

import numpy as np
import pytest
from containment import (
    TWO,
    assert_between,
    assert_fixed_contains,
    get_ball_endpoints,
    get_fixed_endpoints,
    to_fractions,
)
from flint import arb, ctx

from linreg_exact.data.read.sources import from_arrays
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.rows.fixed import LIMB_BITS, Fixed, Unsure
from linreg_exact.engines.pooling import Clusters, Differences, Windows
from linreg_exact.formula.sample import Sample

TRIAL_COUNT = 40
SHORT_LIMB = 2 ** (LIMB_BITS - 1)


@pytest.fixture(autouse=True, params=[70, 200])
def precision(request):
    with working_precision(request.param):
        yield request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def draw_fixed(rng, shape, exponent=None):
    """A `Fixed` and its endpoints. Entries are below about 2**exponent, and may be zero, extreme or uncarried."""
    limb_count, bound = int(rng.integers(1, 14)), int(rng.choice([SHORT_LIMB, SHORT_LIMB, 2**30, 2**52]))
    limbs = rng.integers(-bound, bound + 1, (limb_count, *shape[::-1])).astype(float)
    match rng.integers(8):
        case 0:
            limbs[:] = 0
        case 1 | 2:  # no truncation error cancels
            limbs[:] = bound - 1
        case 3:  # the lower limbs are a large share of the value
            limbs[-1] = 1
    exponent = int(rng.integers(-3000, 3000)) if exponent is None else exponent + int(rng.integers(-30, 30))
    radius = arb((int(rng.integers(1, 1000)), exponent - int(rng.choice([5, 30, 60, 150])))) * int(rng.integers(2))
    fixed = Fixed(limbs, exponent - LIMB_BITS * (limb_count - 1) - bound.bit_length(), float(bound), radius)
    return fixed, get_fixed_endpoints(fixed)


def draw_positive(rng, length, accuracy_bits=None):
    values, exponent = rng.uniform(1, 2, length), int(rng.integers(-3000, 3000))
    fixed = Fixed.of(values, exponent).widened(arb((1, exponent - accuracy_bits)) if accuracy_bits else arb(0))
    return fixed, get_fixed_endpoints(fixed)


def compute_product_range(left_endpoints, right_endpoints):
    products = np.array([left * right for left in left_endpoints for right in right_endpoints])
    return products.min(axis=0), products.max(axis=0)


@pytest.mark.parametrize("exponents", [(0, 1), (-300, 300), (-1074, -1000), (-1074, 1023)])
def test_conversion_contains_doubles(exponents, rng):
    values = np.ldexp(rng.uniform(-1, 1, (3, 30)), rng.integers(*exponents, (3, 30))) * (rng.random((3, 30)) < 0.9)
    scales = np.array([[-40], [0], [2000]])
    assert_fixed_contains(Fixed.of(values), [to_fractions(values).T])
    assert_fixed_contains(Fixed.of(values, scales), [(to_fractions(values) * TWO ** scales.astype(object)).T])


@pytest.mark.parametrize("accuracy_bits", [None, 2, 50, 400])
@pytest.mark.parametrize("exponent", [-3000, 0, 3000])
def test_conversion_contains_balls(exponent, accuracy_bits, rng):
    radius = (1, exponent - accuracy_bits) if accuracy_bits else 0
    mantissas = [0, *(int(value) ** 9 for value in rng.integers(-(2**60), 2**60, 11))]
    balls = np.array([arb((mantissa, exponent - 540), radius) for mantissa in mantissas]).reshape(4, 3)
    assert_fixed_contains(Fixed.of_balls(balls), np.frompyfunc(get_ball_endpoints, 1, 2)(balls))


def test_conversion_to_balls_contains_the_endpoints(rng):
    for _ in range(TRIAL_COUNT):
        fixed, endpoints = draw_fixed(rng, (3, 2))
        assert_between(np.frompyfunc(get_ball_endpoints, 1, 2)(fixed.balls()), endpoints)


def test_stack_and_concatenate_contain_their_parts(rng):
    for _ in range(TRIAL_COUNT):
        columns, endpoints = zip(*(draw_fixed(rng, (4,), 0) for _ in range(3)), strict=True)
        assert_fixed_contains(Fixed.stack(columns), np.stack(endpoints, axis=-1))
        matrices, endpoints = zip(*(draw_fixed(rng, (length, 2), 0) for length in (1, 2, 3)), strict=True)
        assert_fixed_contains(Fixed.concatenate(matrices), np.concatenate(endpoints, axis=1))


@pytest.mark.parametrize(
    ("operation", "exact_operation"),
    [
        (operator.neg, operator.neg),
        (operator.itemgetter(slice(1, 3)), operator.itemgetter(slice(1, 3))),
        (lambda fixed: fixed.shifted(77), lambda values: values * TWO**77),
        (lambda fixed: fixed.shifted(-77), lambda values: values * TWO**-77),
        (lambda fixed: fixed.sum(axis=0), lambda values: values.sum(axis=0)),
        (lambda fixed: fixed.sum(axis=1), lambda values: values.sum(axis=1)),
        (lambda fixed: 1 - fixed, lambda values: 1 - values),
        (lambda fixed: fixed * fixed, lambda values: values * values),
    ],
    ids=["negate", "index", "shift left", "shift right", "sum columns", "sum rows", "subtract from 1", "square"],
)
def test_unary_operation_contains_exact_result(operation, exact_operation, rng):
    for _ in range(TRIAL_COUNT):
        fixed, endpoints = draw_fixed(rng, (4, 3))
        assert_fixed_contains(operation(fixed), list(map(exact_operation, endpoints)))


def test_widening_contains_both_errors(rng):
    for _ in range(TRIAL_COUNT):
        fixed, (lower, upper) = draw_fixed(rng, (4,), 0)
        assert_fixed_contains(fixed.widened(arb((1, -40))), [lower - TWO**-40, upper + TWO**-40])


def test_size_is_at_least_every_entry(rng):
    for _ in range(4 * TRIAL_COUNT):
        fixed, endpoints = draw_fixed(rng, (4,))
        assert np.abs(endpoints).max() <= get_ball_endpoints(fixed.size)[1]


@pytest.mark.parametrize("exponent", [0, None], ids=["similar magnitudes", "any magnitudes"])
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul])
def test_binary_operation_contains_exact_result(operation, exponent, rng):
    for _ in range(TRIAL_COUNT):
        (left, left_endpoints), (right, right_endpoints) = (draw_fixed(rng, (4,), exponent) for _ in range(2))
        expected = list(itertools.starmap(operation, itertools.product(left_endpoints, right_endpoints)))
        assert_fixed_contains(operation(left, right), expected)


@pytest.mark.parametrize(("width", "trial_count"), [(1, TRIAL_COUNT), (9, TRIAL_COUNT), (400, 4)])
def test_sums_of_products_contain_exact_result(width, trial_count, rng):
    for _ in range(trial_count):
        (matrix, endpoints), (vector, vector_endpoints) = draw_fixed(rng, (2, width), 0), draw_fixed(rng, (width,), 0)
        expected = compute_product_range(endpoints, vector_endpoints)
        assert_fixed_contains(matrix @ vector, [each.sum(axis=1) for each in expected])
        assert_fixed_contains(matrix.squared_lengths(), [(each * each).sum(axis=1) for each in endpoints])


@pytest.mark.parametrize(("starts", "length", "trial_count"), [([0, 1, 3], 12, TRIAL_COUNT), ([0], 2100, 1)])
def test_run_products_contain_exact_result(starts, length, trial_count, rng):
    for _ in range(trial_count):
        (left, left_endpoints), (right, right_endpoints) = (draw_fixed(rng, (length, width), 0) for width in (2, 1))
        expected = compute_product_range(left_endpoints, right_endpoints)
        result = left.run_products(right, np.array(starts))
        assert_fixed_contains(result, [np.add.reduceat(each, starts)[:, :, None] for each in expected])


@pytest.mark.parametrize(
    "pooling", [Clusters(np.arange(12) % 3), Windows(4), Differences()], ids=["clusters", "windows", "differences"]
)
def test_pools_contain_exact_result(pooling, rng):
    sample = Sample.complete(from_arrays({"x": np.arange(12.0)}), {})
    for piece in itertools.chain(*pooling.steps(sample, 8)):
        for _ in range(5):
            fixed, (lower, upper) = draw_fixed(rng, (len(piece.block),), 0)
            alternating = np.where(np.arange(len(lower)) % 2, lower, upper)
            expected = list(map(piece.combine, (lower, upper, alternating)))
            assert_fixed_contains(fixed.combined(piece.combine, piece.gain), expected)


@pytest.mark.parametrize("accuracy_bits", [None, 12, 20, 45, 100])
@pytest.mark.parametrize("degree", [1, 2])
def test_inverse_root_contains_exact_result(degree, accuracy_bits, rng):
    for length in [1, 1, 1, 5] * 5:
        fixed, (lower, upper) = draw_positive(rng, length, accuracy_bits)
        root_lower, root_upper = get_fixed_endpoints(fixed.inverse_root(degree))
        assert (root_lower**degree * upper <= 1).all()
        assert (root_upper**degree * lower >= 1).all()
        assert (root_upper - root_lower < root_lower * TWO ** (8 - min(accuracy_bits or ctx.prec, ctx.prec))).all()


@pytest.mark.parametrize("degree", [1, 2])
def test_inverse_root_contains_exact_result_at_every_precision(degree, rng):
    """The remainder of Newton's method matters most where one step only just reaches the working precision."""
    for bits in range(60, 230):
        with working_precision(bits):
            fixed, (value, _) = draw_positive(rng, 5)
            root_lower, root_upper = get_fixed_endpoints(fixed.inverse_root(degree))
        assert_between((root_lower**degree, root_upper**degree), [1 / value])


@pytest.mark.parametrize("accuracy_bits", [None, 12, 45])
def test_quotient_contains_exact_result(accuracy_bits, rng):
    for _ in range(TRIAL_COUNT // 4):
        (left, left_endpoints), (right, right_endpoints) = draw_fixed(rng, (3,)), draw_positive(rng, 3, accuracy_bits)
        assert_fixed_contains(left / right, compute_product_range(left_endpoints, 1 / np.array(right_endpoints)))


@pytest.mark.parametrize("exponent", [-1, -10, -30, -60])
def test_rough_rejects_an_entry_whose_ball_contains_zero(exponent):
    with pytest.raises(Unsure) as raised:
        Fixed.of([1.0, 2.0**exponent]).widened(arb((1, exponent))).rough()
    assert 1 in raised.value.rows


@pytest.mark.parametrize(
    "operation",
    [
        operator.add,
        operator.mul,
        operator.truediv,
        operator.matmul,
        lambda left, right: left.sum(axis=0),
        lambda left, right: left.squared_lengths(),
        lambda left, right: left.run_products(right, np.array([0, 2])),
        lambda left, right: Fixed.concatenate([left, right]).shifted(1),
    ],
    ids=["add", "multiply", "divide", "matmul", "sum", "squared lengths", "run products", "concatenate"],
)
def test_radius_is_tight_on_ordinary_input(operation, precision, rng):
    left, right = (Fixed.of_balls(np.frompyfunc(arb, 1, 1)(rng.uniform(3, 6, (4, 4))) / 3) for _ in range(2))
    lower, upper = get_fixed_endpoints(operation(left, right))
    assert (upper - lower < lower * Fraction(2**12, 2**precision)).all()
