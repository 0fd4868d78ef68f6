"""Analysis of variance: of one model's terms in turn, and between nested models."""

from collections.abc import Sequence

from linreg_exact.reference.arithmetic import Mpf, divide, unless_noise
from linreg_exact.reference.distributions import f_tail
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.summary import variance


def term_sum_of_squares(fit: LeastSquares, columns: Sequence[int]) -> Mpf:
    """`anova.sumsq`: the fall in SSE when a term joins those before it, which is the sum of its squared effects.

    `anova.df` is the number of its columns that are not aliased. R: `anova(fit)$"Sum Sq"`.

    >>> show(term_sum_of_squares(fit, [1]))
    16.9000
    """
    return fit.mp.fsum((fit.effects[j] for j in columns), squared=True)


def nested_sum_of_squares(smaller: LeastSquares, larger: LeastSquares) -> Mpf:
    """`nested.sumsq`: the fall in SSE from one model to another.

    `nested.df` is the fall in n - p. R: `anova(smaller, fit)$"Sum of Sq"`.

    >>> show(nested_sum_of_squares(smaller, fit))
    16.9000
    """
    return unless_noise(smaller.sse - larger.sse, smaller.sse)


def mean_square(sum_of_squares: Mpf, df: int) -> Mpf:
    """`anova.meansq`: a sum of squares over its degrees of freedom. R: `anova(fit)$"Mean Sq"`.

    >>> show(mean_square(fit.sse, fit.df))
    1.43333
    """
    return divide(sum_of_squares, df)


def f_value(fit: LeastSquares, sum_of_squares: Mpf, df: int) -> Mpf:
    """`anova.f.value`, `anova2.f.value`, `anova3.f.value`, `drop1.f.value`, `nested.f.value`: a mean square over s².

    The s² is that of the largest model. R: `anova(fit)$"F value"`.

    >>> show(f_value(fit, term_sum_of_squares(fit, [1]), 1))
    11.7907
    """
    return divide(mean_square(sum_of_squares, df), variance(fit))


def p_value(fit: LeastSquares, sum_of_squares: Mpf, df: int) -> Mpf:
    """`anova.p.value`, `anova2.p.value`, `anova3.p.value`, `drop1.p.value`, `nested.p.value`: P(F > f).

    It has df and n - p degrees of freedom. R: `anova(fit)$"Pr(>F)"`.

    >>> show(p_value(fit, term_sum_of_squares(fit, [1]), 1))
    0.0414242
    """
    return f_tail(f_value(fit, sum_of_squares, df), abs(df), fit.df).p
