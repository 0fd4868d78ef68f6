"""The exact engine's tails and quantiles: each ball contains the true value, is tight, and does not use mpmath."""

import math
import random
import subprocess
import sys
from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq

from linreg_exact import Real, pt
from linreg_exact.engines.exact.number import beta, distributions
from linreg_exact.engines.exact.number.real import Rule
from linreg_exact.engines.float64.beta import beta_fraction

mp = mpmath.MPContext()
mp.prec = 720
ORACLE_BITS = 340
DF_EXPONENTS = range(-1, 12)


def to_ball(value, bits=ORACLE_BITS):
    """An mpmath value that is accurate to `bits`."""
    sign, mantissa, exponent, _ = value._mpf_
    with ctx.workprec(bits + 64):
        return arb((int(-mantissa if sign else mantissa), int(exponent))) * arb(1, (1, -bits))


def get_endpoints(ball):
    middle, radius = (mp.mpf(tuple(map(int, part.man_exp()))) for part in (ball.mid(), ball.rad()))
    return middle - radius, middle + radius


def compute_tails(a, b, odds):
    """I_x(a, b) and its complement in mpmath, from its hyp2f1 or from Lentz's method."""
    a, b, odds = mp.mpf(a), mp.mpf(b), mp.mpf(odds)
    density = mp.exp(a * mp.log(odds) - (a + b) * mp.log1p(odds)) / mp.beta(a, b)
    uses_series = density > mp.ldexp(1, -200) and min(a, b) < 10**4
    is_reflected = odds > (1 if uses_series else a / b)
    if is_reflected:
        a, b, odds = b, a, 1 / odds
    x = odds / (1 + odds)
    with mp.workprec(ORACLE_BITS + 300):
        if uses_series:
            factor = mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**6)
        else:
            factor = beta_fraction(a, b, x, mp.ldexp(1, -ORACLE_BITS - 40))
    tail = density * factor / a
    return (1 - tail, tail) if is_reflected else (tail, 1 - tail)


def compute_f_tails(f, df1, df2):
    """P(F < f) and P(F > f)."""
    return compute_tails(Fraction(df1) / 2, Fraction(df2) / 2, mp.mpf(f) * df1 / df2)


def compute_t_tails(t, df):
    """P(|T| < t) and P(|T| > t)."""
    if df is not None:
        return compute_f_tails(mp.mpf(t) ** 2, 1, df)
    scaled = mp.mpf(t) / mp.sqrt(2)
    if scaled < 1e100:
        return mp.erf(scaled), mp.erfc(scaled)
    with mp.workprec(3000):  # mpmath's erfc overflows; the second asymptotic term is below 1e-200
        return mp.one, mp.exp(-(mp.mpf(t) ** 2) / 2) / scaled / mp.sqrt(mp.pi)


def assert_encloses(ball, expected, bits, case=None):
    assert ball.overlaps(expected), case
    assert ball.rel_accuracy_bits() >= bits, case


def draw_df(generator, exponent):
    """A df in the decade, usually not dyadic."""
    return Fraction(generator.randint(30, 300), 30) * Fraction(10) ** exponent


def draw_statistic(generator, exponent):
    """A double in the decade. Its square is exact in a ball of 128 bits."""
    return Fraction(10 ** (exponent + generator.random()))


def check_f_tails(f, df1, df2, bits):
    expected = compute_f_tails(f, df1, df2)
    for lower, (tail, complement) in ((True, expected), (False, expected[::-1])):
        case = (float(f) if 1e-300 < f < 1e300 else f, df1, df2, lower, bits)
        ball = distributions.f_tail(Real.of(f), df1, df2, lower, log=False).ball(bits)
        assert_encloses(ball, to_ball(tail), bits - 2, case)
        ball = distributions.f_tail(Real.of(f), df1, df2, lower, log=True).ball(bits)
        assert_encloses(ball, to_ball(mp.log(tail) if tail < 0.5 else mp.log1p(-complement)), bits - 14, case)


@pytest.mark.parametrize("df_exponent", DF_EXPONENTS)
def test_t_tails_at_every_magnitude(df_exponent):
    generator = random.Random(df_exponent)
    for exponent in (-300, generator.randint(-299, -4), -3, -1, -1, 0, 0, 1, 1, 1, 2, generator.randint(3, 298), 299):
        t = draw_statistic(generator, exponent)
        check_f_tails(t * t, Fraction(1), draw_df(generator, df_exponent), generator.choice((128, 256)))


@pytest.mark.parametrize("df1_exponent", DF_EXPONENTS)
def test_f_tails_at_every_magnitude(df1_exponent):
    generator = random.Random(100 + df1_exponent)
    for df2_exponent in DF_EXPONENTS:
        df1, df2 = draw_df(generator, df1_exponent), draw_df(generator, df2_exponent)
        deviations = generator.choice((-1, 1)) * generator.uniform(4 if min(df1, df2) > 10**4 else 0, 25)
        near_mean = Fraction(math.exp(deviations * math.sqrt(2 / df1 + 2 / df2)))
        for f in (near_mean, draw_statistic(generator, generator.randint(-300, 299))):
            check_f_tails(f, df1, df2, generator.choice((128, 256)))


@pytest.mark.parametrize("df", [Fraction(1, 10), Fraction(7), Fraction(10**5, 3), Fraction(10**7, 3)])
def test_the_median_of_f_with_equal_df_is_one(df):
    assert_encloses(distributions.f_tail(Real.of(1), df, df, False, log=False).ball(128), arb(0.5), 126)


@pytest.mark.parametrize("df2", [Fraction(1, 10), Fraction(7, 3), Fraction(10**4, 3), Fraction(10**12, 7)])
@pytest.mark.parametrize("f", [2.0**-900, 0.375, 9, 3000, 2.0**900])
def test_a_thousand_digits_against_the_closed_form_for_df1_of_two(f, df2):
    with mp.workprec(5200):
        expected = to_ball(mp.exp(-mp.log1p(2 * mp.mpf(f) / df2) * df2 / 2), 5000)
    assert_encloses(distributions.f_tail(Real.of(f), Fraction(2), df2, False, log=False).ball(4096), expected, 4080)


def test_normal_tails_at_every_magnitude():
    generator = random.Random(1)
    for exponent in (-300, -100, -10, *range(-2, 12), 0, 0, 1, 1, 20, 50, 150, 299):
        z = draw_statistic(generator, exponent)
        bits = 128 if exponent < 50 else 4096
        ball = distributions.normal_tails(Real.of(z)).ball(bits)
        assert_encloses(ball, to_ball(compute_t_tails(z, None)[1]), bits - 2, float(z))


def test_the_log_of_an_extreme_normal_tail_is_finite():
    assert pt("-1e300", math.inf, log_p=True).digits(5) == "-5.0000e+599"


@pytest.mark.parametrize("df_exponent", [*DF_EXPONENTS, None])
def test_quantiles_bracket_the_probability(df_exponent):
    generator = random.Random(str(df_exponent))
    for exponent in (-300, -40, -6, -2, -1):
        for is_inner in (False, True):
            df = None if df_exponent is None else draw_df(generator, df_exponent)
            probability, bits = draw_statistic(generator, exponent), generator.choice((128, 256))
            tails = 1 - probability if is_inner else probability
            ball = distributions.t_with_tails(Real.of(tails), Real.of(1 - tails), df).ball(bits)
            low, high = sorted(compute_t_tails(t, df)[not is_inner] for t in get_endpoints(ball))
            assert low < mp.mpf(probability) < high, (tails, df, bits)
            assert ball.rel_accuracy_bits() >= bits - 4, (tails, df, bits)


def make_off_centre(value, choose_radius_bits):
    """A Real whose ball has the value at its lower end, and a relative radius set by the working precision."""

    def enclose():
        radius = Fraction(value) / 2 ** choose_radius_bits(ctx.prec)
        with ctx.workprec(4 * ctx.prec):
            return arb(fmpq(*(value + radius).as_integer_ratio()), fmpq(*radius.as_integer_ratio()))

    return Real(Rule(enclose))


@pytest.mark.parametrize("radius_bits", [-8, 0, 3, 5, 8, 60])
@pytest.mark.parametrize(("df1", "df2"), [(1, Fraction(1, 3)), (1, 12), (7, 40), (300, 2)])
@pytest.mark.parametrize("f", [Fraction(1, 1024), Fraction(3, 2), Fraction(4096)])
def test_the_f_tail_covers_the_whole_ball_of_the_statistic(f, df1, df2, radius_bits):
    statistic = make_off_centre(f, lambda _: Fraction(radius_bits)).ball(128)
    for lower in (True, False):
        with ctx.workprec(128):
            ball = distributions._enclose_f_tail(
                fmpq(df1, 2), fmpq(*Fraction(df2, 2).as_integer_ratio()), lower, statistic
            )
        assert ball.rel_accuracy_bits() >= 50 or radius_bits < 60
        for endpoint in get_endpoints(statistic):
            if endpoint > 0:
                assert ball.overlaps(to_ball(compute_f_tails(endpoint, df1, df2)[not lower]))


@pytest.mark.parametrize("radius", [2.0**-60, 0.125, 4])
@pytest.mark.parametrize("square", [0.5, 30, 2**22])
def test_the_normal_tails_cover_the_whole_ball_of_the_statistic(square, radius):
    with ctx.workprec(128):
        ball = distributions._enclose_normal_tails(arb(square, radius))
    for endpoint in (mp.mpf(square) - radius, mp.mpf(square) + radius):
        assert ball.overlaps(to_ball(mp.erfc(mp.sqrt(max(endpoint, mp.zero) / 2))))


@pytest.mark.parametrize("df", [Fraction(2), Fraction(7, 3), None])
@pytest.mark.parametrize("tails", [Fraction(1, 20), Fraction(9, 10)])
def test_a_quantile_covers_the_whole_ball_of_the_probability(tails, df):
    targets = (make_off_centre(value, lambda precision: precision // 2 + 12) for value in (tails, 1 - tails))
    low, high = get_endpoints(distributions.t_with_tails(*targets, df).ball(128))
    assert compute_t_tails(high, df)[1] < mp.mpf(tails) < compute_t_tails(low, df)[1]


@pytest.mark.parametrize("log_step", [-0.03125, 0.03125])
@pytest.mark.parametrize(("a", "b", "odds"), [(8, 1, 2.0**-20), (1, 8, 2.0**20)])
def test_the_last_newton_step_encloses_the_root_where_the_density_changes_fastest(a, b, odds, log_step):
    with ctx.workprec(256):
        change = to_ball(compute_tails(a, b, odds * mp.exp(log_step))[0] - compute_tails(a, b, odds)[0])
        newton_step = change / beta.enclose_density(fmpq(a), fmpq(b), arb(odds))
        assert distributions._enclose_log_step(newton_step, fmpq(8)).contains(arb(log_step))


@pytest.mark.parametrize("method", [beta._sum_series, beta._evaluate_fraction])
def test_an_early_truncation_still_encloses_the_tail(method):
    generator = random.Random(2)
    for _ in range(60):
        a, b = (draw_df(generator, generator.randint(-1, 2)) for _ in range(2))
        odds, bits = generator.uniform(0.2, 1) * float(min(1, a / b)), generator.randint(1, 30)
        with ctx.workprec(256):
            arguments = fmpq(*a.as_integer_ratio()), fmpq(*b.as_integer_ratio()), arb(odds)
            ball = beta.enclose_density(*arguments) * method(*arguments, bits)
        assert_encloses(ball, to_ball(compute_tails(a, b, odds)[0]), bits - 2, (a, b, odds, bits))


PRINT_DIGITS = """
import math
from linreg_exact import pf, pt, qt
values = [pt(-2, 10), pt(-9, 7.5), pt(-40, 10**6), pf(3, 4, 20), pt(-2, math.inf), qt(0.975, 9), qt(0.6, math.inf)]
print(*(value.digits(50) for value in values))
"""
SCALE_HYPSUM = """
import mpmath
hypsum = mpmath.MPContext.hypsum
mpmath.MPContext.hypsum = lambda mp, *args, **kwargs: hypsum(mp, *args, **kwargs) * (1 + mp.mpf("1e-20"))
"""
BLOCK_MPMATH = "import sys; sys.modules['mpmath'] = None"


@pytest.mark.parametrize("setup", [SCALE_HYPSUM, BLOCK_MPMATH], ids=["scaled_hypsum", "unimportable"])
def test_the_digits_do_not_depend_on_mpmath(setup, capsys):
    exec(PRINT_DIGITS, {})
    process = subprocess.run([sys.executable, "-c", setup + PRINT_DIGITS], capture_output=True, text=True)
    assert process.stdout == capsys.readouterr().out, process.stderr


def test_mpmath_converts_a_real_at_the_requested_precision():
    third = Real.of(Fraction(1, 3))
    assert (mpmath.mpf(third), mpmath.sqrt(third)) == (mpmath.mpf(1) / 3, mpmath.sqrt(mpmath.mpf(1) / 3))
    assert mpmath.mpf(third, dps=80) == mpmath.fdiv(1, 3, dps=80)
    assert mpmath.mpf(Real.of(-math.inf)) == -mpmath.inf
