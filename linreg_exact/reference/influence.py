"""Residuals, leverage and influence. Here e is a row's weighted residual, and s(i) is sigma without that row.

A row of leverage 1 cannot be left out without losing a column. R defines its removal to change nothing.
"""

from fractions import Fraction

from linreg_exact.reference.arithmetic import Mpf, divide, sqrt, unless_noise
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.prediction import unit_variance
from linreg_exact.reference.problem import Row
from linreg_exact.reference.quantiles import in_order, quantile
from linreg_exact.reference.summary import sigma, variance


def weighted_residual(fit: LeastSquares, row: Row) -> Mpf:
    """e = sqrt(w) (y - fitted). R: `weighted.residuals(fit, drop0 = FALSE)`.

    >>> show(weighted_residual(fit, row))
    0.200000
    """
    return sqrt(row.weight) * fit.residual(row)


def residual_quantiles(fit: LeastSquares, shares: tuple[Fraction, ...]) -> list[Mpf]:
    """`residual.quantile`: quantiles of e. R: `quantile(summary(fit)$residuals)`.

    >>> show(*residual_quantiles(fit, (Fraction(0), Fraction(1, 2))))
    -1.70000 0.200000
    """
    pairs = zip(fit.rows, fit.residuals, strict=True)
    ordered = in_order([(sqrt(row.weight) * residual, row.count) for row, residual in pairs])
    return [quantile(ordered, share) for share in shares]


def hat(fit: LeastSquares, row: Row) -> Mpf:
    """`hat`: the leverage, h = w x' inv(X'WX) x. R: `hatvalues(fit)`.

    >>> show(hat(fit, row))
    0.600000
    """
    return row.weight * unit_variance(fit, row)


def one_minus_h(fit: LeastSquares, row: Row) -> Mpf:
    """Exactly zero at leverage 1."""
    return unless_noise(1 - hat(fit, row), scale=1)


def _deleted_residual(fit: LeastSquares, row: Row) -> Mpf:
    """e / (1 - h), which is the row's weighted residual from the fit to all the other rows."""
    return weighted_residual(fit, row) / (one_minus_h(fit, row) or fit.mp.inf)


def _sigma_without(fit: LeastSquares, row: Row) -> Mpf:
    if not fit.p:  # as R defines it for a model with no columns
        return sigma(fit)
    sse = unless_noise(fit.sse - weighted_residual(fit, row) * _deleted_residual(fit, row), fit.sse)
    return sqrt(sse / (fit.df - 1)) if fit.df > 1 else fit.mp.nan


def loo_sigma(fit: LeastSquares, row: Row) -> Mpf:
    """`loo.sigma`: s(i) = sqrt((SSE - e² / (1 - h)) / (n - p - 1)), or NaN if w = 0. R: `influence(fit)$sigma`.

    >>> show(loo_sigma(fit, row))
    1.44914
    """
    return _sigma_without(fit, row) if row.weight or not fit.p else fit.mp.nan


def rstandard(fit: LeastSquares, row: Row) -> Mpf:
    """`rstandard`: e / (s sqrt(1 - h)), or NaN if w = 0. R: `rstandard(fit)`.

    >>> show(rstandard(fit, row))
    0.264135
    """
    return divide(weighted_residual(fit, row), sigma(fit) * sqrt(one_minus_h(fit, row))) if row.weight else fit.mp.nan


def rstudent(fit: LeastSquares, row: Row) -> Mpf:
    """`rstudent`: e / (s(i) sqrt(1 - h)). R: `rstudent(fit)`.

    >>> show(rstudent(fit, row))
    0.218218
    """
    return divide(weighted_residual(fit, row), _sigma_without(fit, row) * sqrt(one_minus_h(fit, row)))


def cooks_distance(fit: LeastSquares, row: Row) -> Mpf:
    """`cooks.distance`: e² h / (p s² (1 - h)²). R: `cooks.distance(fit)`.

    >>> show(cooks_distance(fit, row))
    0.0523256
    """
    spread = fit.p * variance(fit) * one_minus_h(fit, row) ** 2
    return divide(weighted_residual(fit, row) ** 2 * hat(fit, row), spread)


def dffits(fit: LeastSquares, row: Row) -> Mpf:
    """`dffits`: rstudent × sqrt(h / (1 - h)). R: `dffits(fit)`.

    >>> show(dffits(fit, row))
    0.267261
    """
    return rstudent(fit, row) * sqrt(divide(hat(fit, row), one_minus_h(fit, row)))


def covratio(fit: LeastSquares, row: Row) -> Mpf:
    """`covratio`: (s(i) / s)^(2p) / (1 - h), or NaN at leverage 1. R: `covratio(fit)`.

    >>> show(covratio(fit, row))
    5.36641
    """
    return divide(loo_sigma(fit, row), sigma(fit)) ** (2 * fit.p) / (one_minus_h(fit, row) or fit.mp.nan)


def dfbetas(fit: LeastSquares, row: Row, j: int) -> Mpf:
    """`dfbetas`: the change in b[j] without the row, over s(i) sqrt(inv(X'WX)[j, j]). R: `dfbetas(fit)`.

    The change in b is inv(X'WX) x sqrt(w) e / (1 - h).

    >>> show(dfbetas(fit, row, 1))
    -0.218218
    """
    unit_error = sqrt(fit.inverse(j, j))
    pull = unless_noise(fit.times_inverse(row)[j] * sqrt(row.weight), unit_error)
    return divide(pull * _deleted_residual(fit, row), _sigma_without(fit, row) * unit_error)
