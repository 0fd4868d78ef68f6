"""The t and F distributions, from the incomplete beta function. Infinite degrees of freedom make t normal."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from linreg_exact.reference.arithmetic import Context, Mpf, log, number

type Freedom = Fraction | float

_QUICK = 0.8  # mpmath sums the hypergeometric series as it stands up to this argument
_MOST_LOST_BITS = 2_000


class Tail(NamedTuple):
    """A probability p, and q = 1 - p. Both are held, since taking a tiny one from 1 would lose it."""

    p: Mpf
    q: Mpf

    @classmethod
    def of(cls, p: Mpf) -> Tail:
        """For a p that is not too near to 1."""
        return cls(p, 1 - p)

    @property
    def other(self) -> Tail:
        """The opposite tail."""
        return Tail(self.q, self.p)

    @property
    def log(self) -> Mpf:
        """The natural log of p. R: `log.p = TRUE`."""
        return self.p.context.log1p(-self.q) if self.q < 0.5 else log(self.p)


def _beta_series(mp: Context, a: Mpf, b: Mpf, x: Mpf, y: Mpf) -> Mpf:
    """I(x; a, b) = x^a y^b / (a B(a, b)) × 2F1(a + b, 1; a + 1; x), where y = 1 - x. See DLMF 8.17.8."""
    front = x**a * y**b / (a * mp.beta(a, b))
    if x <= _QUICK:
        return front * mp.hyp2f1(a + b, 1, a + 1, x, maxterms=10**7, maxprec=10**7)
    total, term, index = mp.zero, mp.one, 0
    while term > total * mp.eps * y:
        total, term, index = total + term, term * x * (a + b + index) / (a + 1 + index), index + 1
    return front * total


@lru_cache(maxsize=64)
def _incomplete_beta(mp: Context, a: Mpf, b: Mpf, odds: Mpf) -> Tail:
    """I(x; a, b) at x = 1 / (1 + odds). The series is summed for the smaller tail, unless it would crawl."""
    if odds < b / a:
        return _incomplete_beta(mp, b, a, 1 / odds).other if odds else Tail(mp.one, mp.zero)
    if mp.isinf(odds):
        return Tail(mp.zero, mp.one)
    x = 1 / (1 + odds)
    lost_bits = int(-mp.mag(x**a * (odds * x) ** b / (a * mp.beta(a, b)))) if x > _QUICK else _MOST_LOST_BITS
    if lost_bits >= _MOST_LOST_BITS:
        return Tail.of(_beta_series(mp, a, b, x, odds * x))
    with mp.extraprec(max(0, lost_bits) + 50):  # which the subtraction from 1 uses up
        return Tail.of(_beta_series(mp, b, a, odds / (1 + odds), 1 / (1 + odds))).other


def f_tail(f: Mpf, df1: Freedom, df2: Freedom) -> Tail:
    """P(F > f) = I(df2 / (df2 + df1 f); df2 / 2, df1 / 2). R: `pf(f, df1, df2, lower.tail = FALSE)`.

    >>> show(f_tail(mp.mpf(4), 2, 10).p)
    0.0529221
    """
    mp = f.context
    if mp.isnan(f) or df2 <= 0:
        return Tail.of(mp.nan)
    a, b = number(mp, df2) / 2, number(mp, df1) / 2
    return _incomplete_beta(mp, a, b, max(f, mp.zero) * b / a)


def t_tails(t: Mpf, df: Freedom) -> Tail:
    """P(|T| > |t|) = P(F > t²) on 1 and df degrees of freedom. R: `2 * pt(-abs(t), df)`.

    >>> show(t_tails(mp.mpf(2), 10).p, t_tails(mp.mpf(2), math.inf).p)
    0.0733880 0.0455003
    """
    mp = t.context
    return Tail(mp.erfc(abs(t) / mp.sqrt(2)), mp.erf(abs(t) / mp.sqrt(2))) if df == math.inf else f_tail(t * t, 1, df)


def t_below(t: Mpf, df: Freedom) -> Tail:
    """P(T < t), which is half of both tails if t is negative. R: `pt(t, df)`.

    >>> show(t_below(mp.mpf(2), 10).p)
    0.963306
    """
    smaller = Tail.of(t_tails(t, df).p / 2)
    return smaller if t < 0 else smaller.other


def t_density(t: Mpf, df: Freedom) -> Mpf:
    """(1 + t² / df)^(-(df + 1) / 2) / (sqrt(df) B(df / 2, 1/2)). R: `dt(t, df)`.

    >>> show(t_density(mp.mpf(2), 10))
    0.0611458
    """
    mp, count = t.context, number(t.context, df)
    if df == math.inf:
        return mp.npdf(t)
    return (1 + t * t / count) ** (-(count + 1) / 2) / (mp.sqrt(count) * mp.beta(count / 2, 0.5))


def t_critical(tails: Mpf, df: Freedom) -> Mpf:
    """The positive t for which P(|T| > t) has this value. R: `qt(tails / 2, df, lower.tail = FALSE)`.

    >>> show(t_critical(1 - level, 3))
    3.18245
    """
    return _solve_for_t(tails.context, tails, df)


@lru_cache(maxsize=1024)
def _solve_for_t(mp: Context, tails: Mpf, df: Freedom) -> Mpf:
    """By Newton's method on log P against log t. That curve is concave, so the method converges from anywhere."""
    if not df or not 0 < tails < 1:
        return mp.nan if not df else mp.zero if tails else mp.inf
    t, step = 1 + mp.sqrt(-2 * mp.log(tails)), mp.inf
    while abs(step) > mp.sqrt(mp.eps):  # each step doubles the correct digits
        tail = t_tails(t, df)
        step = (tail.log - mp.log(tails)) * tail.p / (2 * t * t_density(t, df))
        t *= mp.exp(step)
    return t


def t_quantile(below: Tail, df: Freedom) -> Mpf:
    """The t for which P(T < t) has this value. R: `qt(p, df)`.

    >>> show(t_quantile(Tail.of(mp.mpf("0.025")), 3))
    -3.18245
    """
    return -t_critical(2 * below.p, df) if below.p < below.q else t_critical(2 * below.q, df)
