"""Pearson's correlation of x and y and its test, from the fit of the line `y ~ x`."""

import math

from linreg_exact.reference.arithmetic import Mpf, divide, sqrt
from linreg_exact.reference.distributions import Tail, t_below, t_quantile, t_tails
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.summary import sst


def correlation(line: LeastSquares) -> Mpf:
    """`cor`: Sxy / sqrt(Sxx Syy), where S is a sum of products about the means. R: `cor(x, y)`.

    The slope's effect is Sxy / sqrt(Sxx), and SST is Syy. A constant x has no effect, and gives NaN.

    >>> show(correlation(fit))
    0.892844
    """
    return divide(line.effects[1], sqrt(sst(line))) if line.p == 2 else line.mp.nan


def t_value(line: LeastSquares) -> Mpf:
    """`cor.t.value`: r sqrt((n - 2) / (1 - r²)), where 1 - r² = SSE / SST. R: `cor.test(x, y)$statistic`.

    >>> show(t_value(fit))
    3.43376
    """
    return correlation(line) * sqrt(divide((line.n - 2) * sst(line), line.sse))


def p_value(line: LeastSquares, alternative: str) -> Tail:
    """`cor.p.value`: one tail or both of t, on n - 2 degrees of freedom. R: `cor.test(x, y, alternative)$p.value`.

    >>> show(p_value(fit, "two.sided").p, p_value(fit, "less").p)
    0.0414242 0.979288
    """
    t, df = t_value(line), line.n - 2
    return t_tails(t, df) if alternative == "two.sided" else t_below(t if alternative == "less" else -t, df)


def confidence_limits(line: LeastSquares, level: Mpf, alternative: str) -> tuple[Mpf, Mpf]:
    """`cor.conf.low`, `cor.conf.high`: tanh(atanh(r) ± z / sqrt(n - 3)), for the normal quantile z.

    A one-sided interval runs to -1 or 1. R: `cor.test(x, y, alternative)$conf.int`.

    >>> show(*confidence_limits(fit, level, "two.sided"))
    0.0498282 0.992943
    """
    mp = line.mp
    z = t_quantile(Tail.of((1 + level) / 2 if alternative == "two.sided" else level), math.inf)
    centre = mp.asinh(t_value(line) / mp.sqrt(line.n - 2))  # which is atanh(r), and is infinite if |r| = 1
    low, high = (mp.tanh(centre + sign * z / mp.sqrt(line.n - 3)) for sign in (-1, 1))
    return -mp.one if alternative == "less" else low, mp.one if alternative == "greater" else high
