"""The t and F distributions from SciPy, with logs for the tails that a double cannot hold."""

import bisect
import math
from fractions import Fraction

import numpy as np
from scipy import special

from linreg_exact.engines.float64.beta import beta_fraction

_DEEP_TAIL = 1e-300  # below this SciPy's tails lose digits to underflow


def _log_beta_tail(a: float, b: float, log_odds: float) -> float:
    log_x, log_rest = -np.logaddexp(0, -log_odds), -np.logaddexp(0, log_odds)
    fraction = beta_fraction(a, b, math.exp(log_x), 1e-15)
    return float(a * log_x + b * log_rest - special.betaln(a, b) + math.log(fraction / a))


def _beta_tail(a: float, b: float, odds: float, log_odds: float, log: bool) -> np.float64:
    """I_x(a, b) for x = odds / (1 + odds), given x or 1 - x according to which is held more exactly."""
    if not (a > 0 and b > 0):
        return np.float64(np.nan)
    tail = special.betainc(a, b, odds / (1 + odds)) if odds <= 1 else special.betaincc(b, a, 1 / (1 + odds))
    if (tail < _DEEP_TAIL or odds < _DEEP_TAIL) and math.isfinite(log_odds):
        deep = _log_beta_tail(a, b, log_odds)
        return np.float64(deep if log else math.exp(deep))
    if log and tail > 0.5:
        return np.float64(np.log1p(-_beta_tail(b, a, 1 / odds, -log_odds, log=False)) + 0.0)
    return np.float64(float(np.log(tail) if log else tail))


@np.errstate(all="ignore")
def f_tail(f: np.float64, df1: float, df2: float, lower: bool, log: bool) -> np.float64:
    """P(F > f), or with `lower` P(F < f)."""
    f, ratio = np.maximum(f, 0), np.float64(df1) / df2
    log_odds = np.log(f) + np.log(ratio)
    if lower:
        return _beta_tail(df1 / 2, df2 / 2, f * ratio, log_odds, log)
    return _beta_tail(df2 / 2, df1 / 2, df2 / (f * df1), -log_odds, log)


@np.errstate(all="ignore")
def t_tails(t: np.float64, df: float, log: bool) -> np.float64:
    """P(|T| > |t|)."""
    if df == math.inf:
        return np.float64(float(special.log_ndtr(-abs(t)) + math.log(2) if log else 2 * special.ndtr(-abs(t))))
    return _beta_tail(df / 2, 0.5, df / t / t, np.log(df) - 2 * np.log(abs(t)), log)


@np.errstate(all="ignore")
def t_critical(tails: Fraction, df: float) -> np.float64:
    """The positive t for which `t_tails` has this value."""
    inner, outer = float(1 - tails), float(tails)
    if df == math.inf:
        return np.float64(math.sqrt(2) * float(special.erfinv(inner) if inner < 0.5 else special.erfcinv(outer)))
    # The share t**2 / (df + t**2) and its complement, each solved for directly so that neither cancels.
    if inner < 0.5:
        share, rest = special.betaincinv(0.5, df / 2, inner), special.betainccinv(df / 2, 0.5, inner)
    else:
        share, rest = special.betainccinv(0.5, df / 2, outer), special.betaincinv(df / 2, 0.5, outer)
    t = np.sqrt(df * share / rest) if df > 0 else np.nan
    if df > 0 and not rest > _DEEP_TAIL:  # so far out that the tail is its leading term
        t = np.sqrt(df) * (np.float64(outer) * df / 2 * special.beta(df / 2, 0.5)) ** (-1 / df)
    return np.float64(t)


@np.errstate(all="ignore")
def t_critical_of_log(log_tails: np.float64, df: float) -> np.float64:
    """The positive t for which the log of `t_tails` has this value."""
    if log_tails > math.log(_DEEP_TAIL):
        is_central = log_tails > -0.5
        return t_critical(1 + Fraction(math.expm1(log_tails)) if is_central else Fraction(math.exp(log_tails)), df)
    # Doubles are in the order of their bit patterns, so 64 halvings find the nearest.
    patterns = range(np.float64(np.inf).view(np.int64))
    found = bisect.bisect(patterns, -log_tails, key=lambda bits: -t_tails(_from_bit_pattern(bits), df, True))
    return _from_bit_pattern(found)


def _from_bit_pattern(bits: int) -> np.float64:
    return np.int64(bits).view(np.float64)
