"""The table of coefficients. Each is named by its place j among the columns that are not aliased, from 0."""

from linreg_exact.reference.arithmetic import Mpf, divide, sqrt
from linreg_exact.reference.distributions import Tail, t_critical, t_tails
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.summary import variance


def estimate(fit: LeastSquares, j: int) -> Mpf:
    """`estimate`: an entry of inv(X'WX) X'W(y - offset). R: `coef(fit)`.

    >>> show(estimate(fit, 0), estimate(fit, 1))
    0.500000 1.30000
    """
    return fit.coefficients[j]


def covariance(fit: LeastSquares, i: int, j: int) -> Mpf:
    """`vcov`: an entry of s² inv(X'WX). R: `vcov(fit)`.

    >>> show(covariance(fit, 0, 1))
    -0.430000
    """
    return variance(fit) * fit.inverse(i, j)


def std_error(fit: LeastSquares, j: int) -> Mpf:
    """`std.error`: the root of the estimate's variance. R: `coef(summary(fit))[, 2]`.

    >>> show(std_error(fit, 1))
    0.378594
    """
    return sqrt(covariance(fit, j, j))


def t_value(fit: LeastSquares, j: int) -> Mpf:
    """`t.value`: the estimate over its standard error. R: `coef(summary(fit))[, 3]`.

    >>> show(t_value(fit, 1))
    3.43376
    """
    return divide(estimate(fit, j), std_error(fit, j))


def p_value(fit: LeastSquares, j: int) -> Tail:
    """`p.value`, `log.p.value`: P(|T| > |t|) on n - p degrees of freedom. R: `coef(summary(fit))[, 4]`.

    >>> show(p_value(fit, 1).p)
    0.0414242
    """
    return t_tails(t_value(fit, j), fit.df)


def confidence_limits(fit: LeastSquares, j: int, level: Mpf) -> tuple[Mpf, Mpf]:
    """`conf.low`, `conf.high`: estimate ± t × standard error, where P(|T| < t) is the level. R: `confint(fit)`.

    >>> show(*confidence_limits(fit, 1, level))
    0.0951453 2.50485
    """
    margin = t_critical(1 - level, fit.df) * std_error(fit, j)
    return estimate(fit, j) - margin, estimate(fit, j) + margin
