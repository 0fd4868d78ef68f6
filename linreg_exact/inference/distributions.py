"""R's pt and qt, from an engine's two-sided tails."""

import math
from fractions import Fraction

from linreg_exact.common import scalars
from linreg_exact.common.scalars import Scalar
from linreg_exact.engines.contract import Engine, Freedom
from linreg_exact.inference.quiet import quietly


@quietly
def t_probability(engine: Engine, t: Scalar, df: Freedom, *, lower: bool, log: bool = False) -> Scalar:
    """P(T < t), or without `lower` P(T > t)."""
    is_smaller_tail = (t < 0) == lower
    if is_smaller_tail and log:
        return engine.t_tails(t, df, log=True) - scalars.log(engine.number(2))
    tail = engine.t_tails(t, df) / 2
    if is_smaller_tail:
        return tail
    return scalars.log1p(-tail) if log else 1 - tail


def t_quantile(engine: Engine, probability: Fraction, df: Freedom, *, lower: bool) -> Scalar:
    """The t for which `t_probability` has this value."""
    size = engine.t_critical(2 * min(probability, 1 - probability), df)
    is_negative = probability < Fraction(1, 2) if lower else probability > Fraction(1, 2)
    return -size if is_negative else size


@quietly
def t_quantile_of_log(engine: Engine, log: Scalar, df: Freedom, *, lower: bool) -> Scalar:
    """The t for which the natural log of `t_probability` has this value."""
    log_two = scalars.log(engine.number(2))
    is_below_half = log < -log_two
    smaller_tail = log if is_below_half else scalars.log(-scalars.expm1(log))
    size = engine.t_critical_of_log(smaller_tail + log_two, df)
    return -size if is_below_half == lower else size


def normal_quantile(engine: Engine, probability: Fraction) -> Scalar:
    """The z for which P(Z < z) has this value."""
    return t_quantile(engine, probability, math.inf, lower=True)
