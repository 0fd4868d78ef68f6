"""The uncertainty of a prediction, at a fitted row or a new one."""

from linreg_exact.reference.arithmetic import Mpf, divide, sqrt
from linreg_exact.reference.distributions import t_critical
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.problem import Row
from linreg_exact.reference.summary import variance


def unit_variance(fit: LeastSquares, row: Row) -> Mpf:
    """x' inv(X'WX) x, which is the prediction's variance if sigma is 1. R: `predict(fit, new, TRUE, 1)$se.fit^2`.

    >>> show(unit_variance(fit, new))
    1.10000
    """
    return fit.mp.fdot(fit.kept_entries(row), fit.times_inverse(row))


def se_fit(fit: LeastSquares, row: Row) -> Mpf:
    """`predict.se`: s sqrt(x' inv(X'WX) x). R: `predict(fit, new, se.fit = TRUE)$se.fit`.

    >>> show(se_fit(fit, new))
    1.25565
    """
    return sqrt(variance(fit) * unit_variance(fit, row))


def confidence_limits(fit: LeastSquares, row: Row, level: Mpf) -> tuple[Mpf, Mpf]:
    """`predict.conf.low`, `predict.conf.high`: fitted ± t × se.fit. R: `predict(fit, new, interval = "confidence")`.

    >>> show(*confidence_limits(fit, new, level))
    4.30395 12.2961
    """
    margin = t_critical(1 - level, fit.df) * se_fit(fit, row)
    return fit.fitted(row) - margin, fit.fitted(row) + margin


def prediction_limits(fit: LeastSquares, row: Row, level: Mpf) -> tuple[Mpf, Mpf]:
    """`predict.pred.low`, `predict.pred.high`: fitted ± t sqrt(se.fit² + s² / w).

    R: `predict(fit, new, interval = "prediction")`.

    >>> show(*prediction_limits(fit, new, level))
    2.77866 13.8213
    """
    margin = t_critical(1 - level, fit.df) * sqrt(se_fit(fit, row) ** 2 + divide(variance(fit), row.weight))
    return fit.fitted(row) - margin, fit.fitted(row) + margin
