"""Each term given the others. `smaller` and `larger` are fits of some of the model's columns."""

from collections.abc import Sequence

from linreg_exact.reference.arithmetic import Mpf, log, unless_noise
from linreg_exact.reference.least_squares import LeastSquares


def partial_sum_of_squares(smaller: LeastSquares, larger: LeastSquares) -> Mpf:
    """`anova2.sumsq`, `anova3.sumsq`, `drop1.sumsq`: the rise in SSE when a term's columns are taken out.

    For Type III and drop1, the larger fit is the whole model. For Type II, it lacks the terms that contain this one
    (Fox, 2016, chapter 8). `anova2.df`, `anova3.df` and `drop1.df` are the fall in rank, and `drop1.rss` is the smaller
    fit's SSE. R: `car::Anova(fit, type = 2)`, `drop1(fit, test = "F")`.

    >>> show(partial_sum_of_squares(smaller, fit))
    16.9000
    """
    return unless_noise(smaller.sse - larger.sse, smaller.sse)


def step_aic(fit: LeastSquares) -> Mpf:
    """`drop1.AIC`: n log(SSE / n) + 2 p, which differs from AIC by a constant. R: `extractAIC(fit)[2]`.

    >>> show(step_aic(fit))
    3.24589
    """
    return fit.n * log(fit.sse / fit.n) + 2 * fit.p


def inflation(fit: LeastSquares, own: Sequence[int]) -> Mpf:
    """`vif`: det(R1) det(R2) / det(R), where R holds the correlations of the coefficients other than the intercept.

    R1 is the part for a term's own columns, and R2 that for the rest (Fox and Monette, 1992). For one column, it is
    1 / (1 - R²) of that column on the others. R: `car::vif(fit)`.

    >>> show(inflation(fit, [1]))
    1.00000
    """

    def determinant(places: Sequence[int]) -> Mpf:
        rows = [
            [fit.inverse(i, j) / fit.mp.sqrt(fit.inverse(i, i) * fit.inverse(j, j)) for j in places] for i in places
        ]
        return fit.mp.det(rows) if places else fit.mp.one

    every = range(fit.k, fit.p)
    return determinant(own) * determinant([j for j in every if j not in own]) / determinant(every)
