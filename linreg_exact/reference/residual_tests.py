"""Tests of the residuals of a fit without weights."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from linreg_exact.reference.arithmetic import Mpf, divide
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.problem import Row
from linreg_exact.reference.summary import r_squared


def breusch_pagan(fit: LeastSquares) -> Mpf:
    """`bptest.statistic`: n R², from the regression of the squared residuals on X (Koenker, 1981).

    `bptest.df` is p - 1. R: `lmtest::bptest(fit)$statistic`.

    >>> show(breusch_pagan(fit))
    1.99122
    """
    rows = [replace(row, x=fit.kept_entries(row), y=fit.residual(row) ** 2, offset=fit.mp.zero) for row in fit.rows]
    return fit.n * r_squared(LeastSquares(fit.mp, rows, intercept=True))


def breusch_pagan_p_value(fit: LeastSquares) -> Mpf:
    """`bptest.p.value`: the upper tail of chi-square on p - 1 degrees of freedom. R: `lmtest::bptest(fit)$p.value`.

    >>> show(breusch_pagan_p_value(fit))
    0.158213
    """
    mp, statistic = fit.mp, breusch_pagan(fit)
    return statistic if mp.isnan(statistic) else mp.gammainc(mp.mpf(fit.p - 1) / 2, statistic / 2, regularized=True)


def durbin_watson(fit: LeastSquares, rows: Sequence[Row]) -> Mpf:
    """`dwtest.statistic`: the sum of the squared differences between neighbouring residuals, over SSE.

    See Durbin and Watson (1950). R: `lmtest::dwtest(fit)$statistic`.

    >>> show(durbin_watson(fit, rows))
    3.06047
    """
    steps = (later - earlier for earlier, later in pairwise(map(fit.residual, rows)))
    return divide(fit.mp.fsum(steps, squared=True), fit.sse)
