"""The statistics of a whole model."""

from linreg_exact.reference.arithmetic import Mpf, divide, log, sqrt
from linreg_exact.reference.distributions import Tail, f_tail
from linreg_exact.reference.least_squares import LeastSquares


def counts(fit: LeastSquares) -> tuple[int, int, int]:
    """`nobs`, `df.residual`, `df.model`: n, n - p and p - k. R: `nobs(fit)`, `summary(fit)$fstatistic[3:2]`.

    `dropped` counts the rows that were left out for a missing value. R: `length(fit$na.action)`.

    >>> counts(fit)
    (5, 3, 1)
    """
    return fit.n, fit.n - fit.p, fit.p - fit.k


def ssr(fit: LeastSquares) -> Mpf:
    """`ssr`: the sum of w (fitted - mean)², which is that of the squared effects after the intercept's.

    The offset is taken off first, and the mean is 0 if there is no intercept. R: `sum(anova(fit)$"Sum Sq") - sse`.

    >>> show(ssr(fit))
    16.9000
    """
    return fit.mp.fsum(fit.effects[fit.k :], squared=True)


def sst(fit: LeastSquares) -> Mpf:
    """`sst`: SSR + SSE, which is the sum of w (y - mean)². R: `sum(anova(fit)$"Sum Sq")`.

    >>> show(sst(fit))
    21.2000
    """
    return ssr(fit) + fit.sse


def variance(fit: LeastSquares) -> Mpf:
    """s² = SSE / (n - p). R: `sigma(fit)^2`.

    >>> show(variance(fit))
    1.43333
    """
    return divide(fit.sse, fit.df)


def sigma(fit: LeastSquares) -> Mpf:
    """`sigma`: s = sqrt(SSE / (n - p)). R: `sigma(fit)`.

    >>> show(sigma(fit))
    1.19722
    """
    return sqrt(variance(fit))


def rmse(fit: LeastSquares) -> Mpf:
    """`rmse`: sqrt(SSE / n). R: `sqrt(deviance(fit) / nobs(fit))`.

    >>> show(rmse(fit))
    0.927362
    """
    return sqrt(fit.sse / fit.n)


def r_squared(fit: LeastSquares) -> Mpf:
    """`r.squared`: SSR / SST, or 0 if there is no predictor. R: `summary(fit)$r.squared`.

    >>> show(r_squared(fit))
    0.797170
    """
    return divide(ssr(fit), sst(fit)) if fit.p > fit.k else fit.mp.zero


def adj_r_squared(fit: LeastSquares) -> Mpf:
    """`adj.r.squared`: 1 - s² / (SST / (n - k)), or 0 if there is no predictor. R: `summary(fit)$adj.r.squared`.

    >>> show(adj_r_squared(fit))
    0.729560
    """
    return 1 - divide(variance(fit), divide(sst(fit), fit.n - fit.k)) if fit.p > fit.k else fit.mp.zero


def f_value(fit: LeastSquares) -> Mpf:
    """`f.value`: (SSR / (p - k)) / s². R: `summary(fit)$fstatistic[1]`.

    >>> show(f_value(fit))
    11.7907
    """
    return divide(ssr(fit) / (fit.p - fit.k), variance(fit))


def f_p_value(fit: LeastSquares) -> Tail:
    """`f.p.value`, `f.log.p.value`: P(F > f) on p - k and n - p degrees of freedom. R: `broom::glance(fit)$p.value`.

    >>> show(f_p_value(fit).p, f_p_value(fit).log)
    0.0414242 -3.18389
    """
    return f_tail(f_value(fit), fit.p - fit.k, fit.df)


def log_likelihood(fit: LeastSquares) -> Mpf:
    """`logLik`: (the sum of log w - n (log(2 pi SSE / n) + 1)) / 2, over rows with w > 0. R: `logLik(fit)`.

    >>> show(log_likelihood(fit))
    -6.71764
    """
    log_weights = fit.mp.fsum(row.count * log(row.weight) for row in fit.rows if row.weight)
    return (log_weights - fit.n * (log(2 * fit.mp.pi * fit.sse / fit.n) + 1)) / 2


def aic(fit: LeastSquares) -> Mpf:
    """`AIC`: 2 (p + 1) - 2 logLik. The 1 is for sigma. R: `AIC(fit)`.

    >>> show(aic(fit))
    19.4353
    """
    return 2 * (fit.p + 1) - 2 * log_likelihood(fit)


def bic(fit: LeastSquares) -> Mpf:
    """`BIC`: log(n) (p + 1) - 2 logLik. R: `BIC(fit)`.

    >>> show(bic(fit))
    18.2636
    """
    return fit.mp.log(fit.n) * (fit.p + 1) - 2 * log_likelihood(fit)
