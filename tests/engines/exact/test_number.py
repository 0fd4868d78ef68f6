"""Real numbers: correct rounding, exact zeros, and the distributions against Arb."""

import math
from decimal import Context, Decimal
from fractions import Fraction

import mpmath
import pytest
from flint import acb, arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from linreg_exact import LinregError, Real, lm, pf, pt, qt


def confirms(ball, text, digits=50):
    """Whether every point of an Arb ball rounds to the text."""
    return abs(ball - arb(text)) < arb(f"5e{Decimal(text).adjusted() - digits}")


def lazily(value):
    """The same number, by a route that balls alone cannot round."""
    root = Real.of(2).sqrt()
    return root * root * value / 2


@given(value=st.fractions(), digits=st.integers(1, 60))
def test_rounding_is_that_of_the_exact_fraction(value, digits):
    assert lazily(value).decimal(digits) == Context(digits).divide(value.numerator, value.denominator)
    assert float(lazily(value)) == float(value)
    assert lazily(value).fraction == value


@pytest.mark.parametrize(("text", "expected"), [("0.125", "0.12"), ("0.375", "0.38"), ("-995", "-1.0e+3"), ("0", "0")])
def test_a_tie_goes_to_the_even_digit(text, expected):
    assert lazily(Fraction(text)).digits(2) == expected


def test_a_value_just_off_a_tie_is_not_taken_for_one():
    assert lazily(Fraction(1, 8) + Fraction(1, 10**2000)).digits(2) == "0.13"
    assert float(lazily(1 + Fraction(1, 2**53))) == 1
    assert float(lazily(1 + Fraction(1, 2**53) + Fraction(1, 10**300))) == 1 + 2**-52


def test_doubles_at_the_ends_of_their_range():
    assert [float(lazily(Fraction(text))) for text in ("3e-324", "2e-324", "1e309", "-1e-320")] == [
        5e-324,
        0,
        math.inf,
        -1e-320,
    ]


def test_division_by_an_exact_zero_follows_r():
    zero = lazily(1) - 1
    assert [str(value) for value in (1 / zero, -1 / zero, zero / zero, (zero - 1).sqrt())] == [
        "Inf",
        "-Inf",
        "NaN",
        "NaN",
    ]


def test_a_transcendental_zero_is_zero():
    fit = lm("log(y) ~ x", {"x": [1, 2, 3, 5], "y": [2, 4, 8, 32]})
    assert (str(fit.coefficients["(Intercept)"]), str(fit.glance()["sigma"])) == ("0", "0")
    assert fit.coefficients["x"].fraction is None


def test_a_long_sum_needs_no_recursion():
    assert sum(lazily(Fraction(1, 3)) for _ in range(6_000)) == 2_000


def test_formats_and_conversions():
    third = lazily(Fraction(100, 3))
    assert (f"{third:.3f}", f"{third:.2e}", round(third, 1), round(third)) == ("33.333", "3.33e+1", Decimal("33.3"), 33)
    with mpmath.workdps(80):
        assert mpmath.mpmathify(third) == mpmath.mpf(100) / 3
    with pytest.raises(LinregError, match="from 1 to 1,000"):
        third.digits(1001)


def test_no_global_precision_is_changed():
    before = (ctx.prec, mpmath.mp.prec)
    qt(0.3, 11).digits(300)
    assert (ctx.prec, mpmath.mp.prec) == before


@pytest.mark.parametrize("df2", [1, 2, 13, 270, 20_000])
@pytest.mark.parametrize("df1", [1, 3, 200])
@pytest.mark.parametrize("f", ["1e-12", "0.4", "1", "3.7", "900", "1e40"])
def test_the_f_tail_against_mpmath(f, df1, df2):
    assert str(pf(f, df1, df2, lower_tail=False)) == str(pf(f, df1, df2, lower_tail=False, engine="mpmath"))
    expected = float(pf(f, df1, df2, lower_tail=False, log_p=True, engine="mpmath"))
    assert pf(float(f), df1, df2, lower_tail=False, log_p=True, engine="float64") == pytest.approx(
        expected, rel=1e-11, abs=1e-100
    )


@pytest.mark.parametrize("df", [3, 5_000_000])
def test_the_t_tail_is_the_integral_of_the_density(df):
    with ctx.workprec(300):
        height = ((arb(df + 1) / 2).lgamma() - (arb(df) / 2).lgamma()).exp() / (arb.pi() * df).sqrt()
        area = acb.integral(lambda t, analytic: (1 + t * t / df).pow(-acb(df + 1) / 2, analytic=analytic), 0, 7).real
        assert confirms(0.5 - height * area, str(pt(-7, df)))


@pytest.mark.parametrize("df", [1, 2, 12, 10**7, math.inf])
@pytest.mark.parametrize("p", ["1e-100", "0.025", "0.4999999999", "0.9"])
def test_a_quantile_inverts_the_tail(p, df):
    t = qt(p, df)
    assert pt(t, df).decimal(60) == Decimal(p)
    assert qt(p, df, engine="float64") == pytest.approx(float(t), rel=1e-13)


def test_a_thousand_digits():
    with ctx.workprec(3_600):
        assert confirms((arb.pi() / 40).cot(), qt(0.975, 1).digits(1000), digits=1000)
        assert confirms(arb(-3).atan() / arb.pi() + 0.5, pt(-3, 1).digits(1000), digits=1000)


def test_the_log_of_a_probability_near_one(engine):
    assert float(pt(30, 100, log_p=True, engine=engine)) == pytest.approx(-float(pt(-30, 100)), rel=1e-12)
    assert float(pf(900, 3, 100, log_p=True, engine=engine)) == pytest.approx(
        -float(pf(900, 3, 100, lower_tail=False)), rel=1e-12
    )


def test_a_tiny_rational_is_not_taken_for_zero_at_any_precision():
    assert (lazily(1) + Fraction(1, 10**1400) - 1).decimal(1000) == Decimal("1e-1400")


def test_powers_of_any_size_and_of_columns():
    assert (Real.of(-1) ** 4097, Real.of(-1) ** 5000) == (-1, 1)
    assert lm("y ~ I(2^x)", {"x": [1, 2, 4], "y": [6, 12, 48]}).coefficients["I(2^x)"] == 3


@pytest.mark.parametrize(("p", "df"), [("1e-20", 0.1), ("1e-100", 0.5), ("1e-200", 1)])
def test_a_quantile_far_out_in_a_heavy_tail(p, df):
    assert qt(p, df, engine="float64") == pytest.approx(float(qt(p, df)), rel=1e-12)


def test_tails_at_the_edge_of_what_can_be_written():
    assert pt(-36.5, 10**6, engine="float64") == pytest.approx(float(pt(-36.5, 10**6)), rel=1e-12, abs=0)
    assert float(pt(-1e200, math.inf)) == 0
    with pytest.raises(LinregError, match="its log"):
        str(pt(-1e10, math.inf))


def test_a_long_input_raises_the_bar_for_a_zero():
    fit = lm("log(y) ~ x", {"x": [0, 1, 2, 3], "y": ["1", "2", "4", "8." + "0" * 700 + "1"]})
    # To first order the residuals are 1e-701 / 8 times those of a last unit row, whose leverage is 0.7.
    assert float(fit.glance()["sigma"] * 10**701) == pytest.approx(math.sqrt(0.3 / 2) / 8, rel=1e-15)


@pytest.mark.parametrize("df", [2, 30, math.inf])
@pytest.mark.parametrize("log", ["-1000", "-3", "-0.7", "-0.1", "-1e-30"])
@pytest.mark.parametrize("lower", [True, False])
def test_a_quantile_from_a_log_inverts_the_tail(log, df, lower):
    t = qt(log, df, log_p=True, lower_tail=lower)
    assert pt(t, df, log_p=True, lower_tail=lower).decimal(40) == Decimal(log)
    assert qt(log, df, log_p=True, lower_tail=lower, engine="float64") == pytest.approx(float(t), rel=1e-12)


def test_the_ends_of_a_quantile_from_a_log(engine):
    assert [float(qt(log, 3, log_p=True, engine=engine)) for log in (-math.inf, 0)] == [-math.inf, math.inf]
    with pytest.raises(LinregError, match="at most 0"):
        qt(0.5, 3, log_p=True, engine=engine)


@pytest.mark.parametrize(
    ("value", "spec", "expected"),
    [
        (Fraction(1, 2) + Fraction(1, 10**60), ".0f", "1"),
        (Fraction(1, 2), ".0f", "0"),
        (-Fraction(5, 1000) - Fraction(1, 10**60), ".2f", "-0.01"),
        (-Fraction(4, 1000), ".2f", "-0.00"),
        (Fraction(5, 1000) + Fraction(1, 10**60), ".0%", "1%"),
    ],
)
def test_a_value_below_the_last_printed_place_is_rounded_once(value, spec, expected):
    assert format(Real.of(value), spec) == expected
