"""Balls computed from data columns contain the exact values. Roots and logs come from Arb at far higher precision."""

import math
from fractions import Fraction

import numpy as np
import pytest
from containment import (
    TWO,
    assert_between,
    assert_enclosure_contains,
    assert_fixed_contains,
    get_ball_endpoints,
    get_fixed_endpoints,
    to_fraction,
    to_fractions,
)
from flint import arb, fmpq

from linreg_exact import lm
from linreg_exact.data.read.sources import from_arrays
from linreg_exact.engines.compensated import SLICE_BITS
from linreg_exact.engines.exact.log_weights import log_total
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import real_array
from linreg_exact.engines.exact.rows import pooled, sharp
from linreg_exact.engines.exact.rows.enclosed_columns import EnclosedColumns
from linreg_exact.engines.exact.rows.enclosure import Enclosure
from linreg_exact.engines.exact.rows.fixed import LIMB_BITS
from linreg_exact.engines.exact.sums.atoms import SlicedBatch, SlicedBlock
from linreg_exact.engines.exact.sums.cross_products import FEWEST_GROUPS, CrossProducts
from linreg_exact.engines.exact.sums.pointwise import approximate
from linreg_exact.engines.exact.sums.polynomials import Expansion
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, Indicator, Pointwise, Transform, Variable, square_root
from linreg_exact.formula.sample import Sample

REFERENCE_BITS = 3000
X, Z = Variable("x"), Variable("z")
EXP_X = Transform("exp", (X,), Pointwise(np.exp, lambda values, elementary: elementary.exp(values)))
LOG_X = Transform("log", (X,), Pointwise(np.log, lambda values, elementary: elementary.log(values)))


def generate_columns():
    """For each name, an atom, the data for x, and the atom's definition in Arb if it is not x itself."""
    rng = np.random.default_rng(0)

    def draw_doubles(min_exponent, max_exponent):
        return np.r_[0, np.ldexp(rng.uniform(-1, 1, 29), rng.integers(min_exponent, max_exponent, 29))]

    def draw_decimals(max_exponent):
        pairs = rng.integers([-(10**18), -max_exponent], [10**18, max_exponent + 1], (29, 2)).tolist()
        return ["0", *(f"{mantissa}1234567890123e{exponent - 31}" for mantissa, exponent in pairs)]

    return {
        "integers": (X, np.arange(-15.0, 15), None),
        "doubles": (X, draw_doubles(0, 2), None),
        "subnormal doubles": (X, draw_doubles(-1074, -1000), None),
        "doubles over the full range": (X, draw_doubles(-1074, 1000), None),
        "decimals": (X, draw_decimals(0), None),
        "decimals over 60 decades": (X, draw_decimals(30), None),
        "decimals over 500 decades": (X, draw_decimals(250), None),
        "log": (LOG_X, np.r_[1, rng.lognormal(size=29)], arb.log),
        "root": (square_root(X), np.abs(draw_doubles(-1074, 1000)), arb.sqrt),
        "exp that rounds to 1": (EXP_X, draw_doubles(-500, -400), arb.exp),
        "negative logs whose slices cancel": (LOG_X, np.r_[1e300, 1 - np.abs(draw_doubles(-50, -20))], arb.log),
    }


COLUMNS = generate_columns()
ORDINARY_COLUMNS = ["integers", "doubles", "decimals", "log"]


def make_sample(**columns):
    return Sample.complete(from_arrays(columns), {})


def compute_reference(function, values):
    """Fractions that are exact if `function` is None, and otherwise good to about `REFERENCE_BITS`."""
    exact = to_fractions(np.asarray(values, dtype=object))
    if function is None:
        return exact
    with working_precision(REFERENCE_BITS):
        return np.array([to_fraction(function(arb(fmpq(*value.as_integer_ratio()))).mid()) for value in exact])


def load_column(name):
    atom, values, function = COLUMNS[name]
    return atom, make_sample(x=values).block(0), compute_reference(function, values)


def evaluate_combination(parts, group_values, bits, block, codes=None):
    """`parts` pairs each expression with its weight."""
    weighted = [(Expansion()(expression), real_array([weight])) for expression, weight in parts]
    combination = sharp.Combination(weighted, None if codes is None else real_array(group_values)[:, None], bits)
    with np.errstate(all="ignore"):
        return combination(SlicedBatch(SlicedBlock(block, bits), slice(None)), codes)[:, 0]


@pytest.mark.parametrize("name", COLUMNS)
def test_enclosed_column_contains_exact_values(name):
    atom, block, expected = load_column(name)
    column = EnclosedColumns(block, {}, Enclosure.of).evaluator(slice(None))(atom)
    assert_enclosure_contains(column, [expected])
    if name in ORDINARY_COLUMNS:
        assert (column.radius < 2.0**-90).all()


@pytest.mark.parametrize("bits", [70, 200])
@pytest.mark.parametrize("name", COLUMNS)
def test_fixed_point_column_contains_exact_values(name, bits):
    atom, block, expected = load_column(name)
    with working_precision(bits):
        column = pooled._atom(Doubles(block), SlicedBatch(SlicedBlock(block, bits), slice(None)), atom)
    assert_fixed_contains(column, [expected])
    lower, upper = get_fixed_endpoints(column)
    assert (upper - lower <= abs(expected).max() * TWO ** (10 - bits)).all()


@pytest.mark.parametrize("weight", [1, Fraction(-1, 3)], ids=["binary weight", "rounded weight"])
@pytest.mark.parametrize("bits", [64, 256])
@pytest.mark.parametrize("name", COLUMNS)
def test_combination_contains_exact_values(name, bits, weight):
    atom, block, expected = load_column(name)
    result = evaluate_combination([(atom, weight)], None, bits, block)
    if name in ORDINARY_COLUMNS:  # a column's magnitude is known only to within one slice
        assert (result.radius < 2.0 ** max(SLICE_BITS + 8 - bits, -90)).all()
    assert_enclosure_contains(result, [expected * weight])


@pytest.mark.parametrize("bits", [0, 128, 256], ids=["exact", "128 bits", "256 bits"])
@pytest.mark.parametrize("exponent", [-1000, -500, 0, 500])
@pytest.mark.parametrize("difference", [0, TWO**-100 / 3, TWO**-400 / 3], ids=["zero", "2**-100", "2**-400"])
def test_combination_contains_exact_values_under_cancellation(difference, exponent, bits):
    values = np.ldexp(np.random.default_rng(0).uniform(-1, 1, 10), exponent)
    block = make_sample(x=values, z=values).block(0)
    result = evaluate_combination([(X, 1 + difference), (Z, -1)], None, bits, block)
    assert_enclosure_contains(result, [to_fractions(values) * difference])


@pytest.mark.parametrize("bits", [0, 64, 256])
def test_combination_contains_exact_values_with_groups(bits):
    codes, group_values = np.array([0, 1, -1, 1]), [1 + TWO**-300 / 3, Fraction(1, 7)]
    result = evaluate_combination([(X, -1)], group_values, bits, make_sample(x=np.ones(4)).block(0), codes)
    assert_enclosure_contains(result, [np.array([*group_values, 0])[codes] - 1])
    assert (result.radius < 2.0**-60).all()


@pytest.mark.parametrize("limb_count", [1, 2, 5, 12, 41, 60])
def test_sum_of_limbs_contains_exact_values(limb_count):
    """Row i has i limbs that are not zero, so the rows cover every magnitude."""
    limbs = np.random.default_rng(0).integers(-(2**21), 2**21, (limb_count, limb_count + 1))
    limbs = np.triu(limbs, 1)
    expected = sum(limb.astype(object) * TWO ** (LIMB_BITS * (index - limb_count)) for index, limb in enumerate(limbs))
    result = sharp._sum_of_limbs(limbs.astype(float))
    assert_enclosure_contains(result, [expected])
    assert (result.radius <= 2.0**-95 * result.size + 2.0**-990).all()


@pytest.mark.parametrize("bits", [30, 110, 256])
def test_approximation_has_the_relative_accuracy_under_cancellation(bits):
    values = np.ldexp(np.random.default_rng(0).uniform(-1, 1, 120), -5 * np.arange(120))
    integers, exponent = approximate(EXP_X - ONE, make_sample(x=values).block(0), bits)
    expected = compute_reference(arb.expm1, values)
    assert (abs(integers * TWO**exponent - expected) <= abs(expected) * TWO**-bits).all()


@pytest.mark.parametrize("bits", [64, 256])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("group_count", [0, FEWEST_GROUPS])
@pytest.mark.parametrize("exponent", [-900, 0, 900])
def test_cross_products_contain_exact_sums(exponent, group_count, is_weighted, bits):
    """The working precision is far above `bits`, so Arb's own radii cannot hide the error of the rows."""
    x, z = np.ldexp(np.random.default_rng(0).uniform(0.5, 2, (2, 12)), exponent)
    labels, group = np.array([f"g{row % FEWEST_GROUPS}" for row in range(12)]), Variable("g")
    indicators = [Indicator((group,), level) for level in labels[:group_count].tolist()]
    sample = make_sample(x=x, z=z, g=labels.tolist())
    sums = CrossProducts([*indicators, X, LOG_X, LOG_X * LOG_X], square_root(Z) if is_weighted else None, sample)
    with working_precision(1000):
        balls = sums.balls(bits).ungrouped().dense
    with working_precision(REFERENCE_BITS):
        logs, weights = [arb(value).log() for value in x], [arb(value).sqrt() if is_weighted else 1 for value in z]
        columns = np.array([*(labels == each.level for each in indicators), x, logs, np.square(logs)], dtype=object)
        columns = np.frompyfunc(lambda value: arb(value * 1), 1, 1)(columns)
        for ball, expected in zip(balls.flat, ((columns * weights) @ columns.T).flat, strict=True):
            assert ball.contains(expected)
        assert all(ball.rel_accuracy_bits() > bits - 8 for ball in balls.diagonal())


@pytest.mark.parametrize("bits", [256, 512])
@pytest.mark.parametrize("exponent", [-700, -265, 0])
def test_log_total_contains_exact_sum_of_computed_weights(exponent, bits):
    """The sum of the logs of exp(x) is the sum of x."""
    values = np.ldexp(np.random.default_rng(0).uniform(0, 1, 20), exponent)
    lower, upper = get_ball_endpoints(log_total(EXP_X, make_sample(x=values)).ball(bits))
    assert_between((lower, upper), [to_fractions(values).sum()])
    assert upper - lower < TWO ** (12 - bits)


@pytest.mark.parametrize("row_count", [10, 4500])
def test_log_total_contains_exact_sum_of_double_weights(row_count):
    values = np.random.default_rng(0).lognormal(size=row_count)
    ball = log_total(X, make_sample(x=values)).ball(256)
    with working_precision(REFERENCE_BITS):
        assert ball.contains(math.prod(map(arb, values)).log())
    assert ball.rad() < 2.0**-180


@pytest.mark.parametrize("tol", [1e-20, 1e-90, 1e-110, 1e-200])
def test_column_is_aliased_only_if_its_exact_remainder_is_below_tol(tol, no_notices):
    """To 256 bits, exp(x) equals the intercept. Its exact remainder is about 1e-100 of its norm."""
    values = np.arange(1.0, 6) * 1e-100
    column = compute_reference(arb.exp, values)
    is_kept = ((column - column.sum() / 5) ** 2).sum() >= Fraction(tol) ** 2 * (column**2).sum()
    fit = lm("y ~ exp(x)", {"x": values, "y": [1, 3, 2, 5, 4]}, tol=tol)
    assert fit.model.kept == ([0, 1] if is_kept else [0])
