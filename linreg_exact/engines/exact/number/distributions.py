"""The t, F and normal tails and quantiles, as balls with a proved radius.

Let u = log(odds). The log of the density dI/du of I_x(a, b) has the derivative a - (a + b) x, which lies between
-b and a. So over a distance d in u the density changes by a factor of at most exp(max(a, b) d). Integrating that
bounds both the tail of an inexact statistic and the error of a quantile.
"""

import math
from fractions import Fraction
from functools import lru_cache, partial
from statistics import NormalDist

from flint import arb, ctx, fmpq

from linreg_exact.engines.exact.number.beta import enclose_beta
from linreg_exact.engines.exact.number.precision import magnitude, working_precision
from linreg_exact.engines.exact.number.real import Real, Rule
from linreg_exact.engines.exact.number.rounding import accurate

_GUARD_BITS = 24  # keep the radius small; no bound depends on them


def _halve_df(df: Fraction) -> fmpq:
    return fmpq(df.numerator, 2 * df.denominator)


def _choose_precision(a: fmpq, b: fmpq, odds: arb, bits: int) -> int:
    """The log of the density cancels terms as large as (a + b) log(odds), and long sums lose about bits / 32."""
    return bits + bits // 32 + _GUARD_BITS + (a + b).ceil().bit_length() + abs(magnitude(odds)).bit_length()


def _enclose_f_tail(a: fmpq, b: fmpq, lower: bool, f: arb) -> arb:
    """P(F > f), or with `lower` P(F < f), on 2 a and 2 b degrees of freedom."""
    bits, rate = ctx.prec, max(a, b)
    if not (f > 0 and f.rad() * rate < f):
        return arb(0.5, 0.5)
    with working_precision(_choose_precision(a, b, f, bits)):
        a, b, odds = (a, b, f * (a / b)) if lower else (b, a, b / a / f)
        tail, density = enclose_beta(a, b, odds.mid(), bits)
        distance = odds.rad() / odds.abs_lower()  # at least |log(odds / odds.mid())|
        return tail + density * arb(0, (rate * distance).expm1() / rate)


def _enclose_normal_tails(square: arb) -> arb:
    if not (square > 0 and square.rad() < 1):
        return arb(0.5, 0.5)
    with working_precision(ctx.prec + _GUARD_BITS + max(0, magnitude(square))):
        if square < 2**20:  # for a larger inexact argument, the radius of Arb's erfc exceeds the value
            return (square / 2).sqrt().erfc()
        return (square / 2).gamma_upper(0.5, regularized=1)


def f_tail(f: Real, df1: Fraction, df2: Fraction, lower: bool, log: bool) -> Real:
    """P(F > f), or with `lower` P(F < f)."""
    if f != f or df1 <= 0 or df2 <= 0:
        return Real.of(math.nan)
    if f.special is not None or f.sign() <= 0:
        tail = Real.of((f.sign() > 0) == lower)
    else:
        tail = Real(Rule(partial(_enclose_f_tail, _halve_df(df1), _halve_df(df2), lower)), f)
        if log and float(tail) > 0.999:  # the other tail may be far below any working precision
            return (-f_tail(f, df1, df2, not lower, log=False)).log1p()
    return tail.log() if log else tail


def normal_tails(z: Real) -> Real:
    """P(|Z| > |z|)."""
    if z.special is not None or not z.sign():
        return z if z != z else Real.of(z.special is None)
    return Real(Rule(_enclose_normal_tails), z * z)


@lru_cache(maxsize=256)
def t_critical(tails: Fraction, df: Fraction | None) -> Real:
    """The positive t for which P(|T| > t) has this value. With no `df`, for the normal distribution."""
    return t_with_tails(Real.of(tails), Real.of(1 - tails), df)


def t_with_tails(tails: Real, centre: Real, df: Fraction | None) -> Real:
    """`centre` is 1 - `tails`. The smaller of the two is solved for, since it keeps its digits."""
    if df is not None and df <= 0:
        return Real.of(math.nan)
    if not tails or not centre:
        return Real.of(0 if tails else math.inf)
    is_inner = float(centre) < 0.5
    target = centre if is_inner else tails
    if df is None:
        return Real(Rule(partial(_enclose_normal_quantile, target, is_inner)))
    return Real(Rule(partial(_enclose_t_quantile, target, is_inner, df)))


def _enclose_normal_quantile(target: Real, is_inner: bool) -> arb:
    probability = accurate(target.ball, ctx.prec)
    with working_precision(ctx.prec + _GUARD_BITS):
        return (probability.erfinv() if is_inner else probability.erfcinv()) * arb(2).sqrt()


def _enclose_t_quantile(target: Real, is_inner: bool, df: Fraction) -> arb:
    """Newton's method on log(I_x) against log(odds). That is concave, so any start converges."""
    a, b = (fmpq(1, 2), _halve_df(df)) if is_inner else (_halve_df(df), fmpq(1, 2))
    # A large df amplifies the last step's error, and a small df amplifies the error of the probability.
    bits = ctx.prec + 8 + abs(magnitude(arb(a / b)))
    probability, correct_bits = accurate(target.ball, bits), 0
    guess = arb(_estimate_t_quantile(target, is_inner, df)) ** 2 / (4 * a * b)
    odds = (guess if is_inner else 1 / guess).mid()
    while True:  # each step doubles the correct bits, and needs no more precision than that
        precision = min(max(48, 2 * correct_bits + 8), bits)
        with working_precision(_choose_precision(a, b, odds, precision)):
            tail, density = enclose_beta(a, b, odds, precision)
            step = (probability.mid() / tail).log() * tail / density
            correct_bits = min(precision, -2 * magnitude(step) - 4) if step.mid() != 0 else precision
            if correct_bits >= bits:
                odds *= _enclose_log_step((probability - tail) / density, max(a, b)).exp()
                return (4 * a * b * (odds if is_inner else 1 / odds)).sqrt()
            odds = (odds * step.mid().exp()).mid()


def _enclose_log_step(newton_step: arb, rate: fmpq) -> arb:
    """The change in log(odds) that changes I_x by `newton_step` times the density. `rate` is max(a, b).

    The two ends are for a density that grows, and one that decays, at that rate. NaN if the step is too long.
    """
    return (rate * newton_step).log1p().union(-(-rate * newton_step).log1p()) / rate


def _estimate_t_quantile(target: Real, is_inner: bool, df: Fraction) -> float:
    """The normal quantile, with the first two Cornish-Fisher terms."""
    size = float(target)
    if is_inner:
        z = max(NormalDist().inv_cdf((1 + size) / 2), size, 1e-300)
    else:
        z = -NormalDist().inv_cdf(size / 2) if size > 1e-300 else math.sqrt(-float(target.log())) * math.sqrt(2)
    if z > 40:
        return z
    return z + (z**3 + z) / (4 * float(df)) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * float(df) ** 2)


def chi_square_tail(statistic: Real, df: int) -> Real:
    """P(X > statistic), which is the regularized upper incomplete gamma function."""
    if statistic.special is not None or statistic.sign() <= 0:
        return statistic if statistic != statistic else Real.of(statistic.sign() <= 0)
    return Real(Rule(lambda value: (value / 2).gamma_upper(arb(df) / 2, regularized=1)), statistic)
