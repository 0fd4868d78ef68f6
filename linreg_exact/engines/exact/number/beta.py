"""The regularized incomplete beta function I_x(a, b) in ball arithmetic, where x = odds / (1 + odds).

Every result is a proved enclosure. The choice of method, the term count and the precision affect only its radius.
"""

import math
from itertools import count

from flint import acb, arb, ctx, fmpq

from linreg_exact.engines.exact.number.precision import magnitude, working_precision

_SERIES_LIMIT = 1000  # of min(a, b) / bits. Near the mean the series has about sqrt(min(a, b) * bits) terms.


def enclose_density(a: fmpq, b: fmpq, odds: arb) -> arb:
    """x**a (1 - x)**b / B(a, b): the derivative of I_x(a, b) with respect to log(odds)."""
    log_beta = arb(a).lgamma() + arb(b).lgamma() - arb(a + b).lgamma()
    return (a * odds.log() - (a + b) * odds.log1p() - log_beta).exp()


def enclose_beta(a: fmpq, b: fmpq, odds: arb, bits: int) -> tuple[arb, arb]:
    """I_x(a, b) to about `bits` relative bits, and `enclose_density`. `odds` must be exact."""
    density, smaller, is_above_mean = enclose_density(a, b, odds), min(a, b), odds * b > a
    depth = -magnitude(density / min(smaller, fmpq(1)))  # about -log2 of the smaller tail
    if 2 * depth > bits or smaller > _SERIES_LIMIT * bits:
        if is_above_mean:
            return 1 - density * _evaluate_fraction(b, a, 1 / odds, bits - depth), density
        return density * _evaluate_fraction(a, b, odds, bits), density
    if odds <= 1:
        return density * _sum_series(a, b, odds, bits), density
    # The complement's series converges faster, but the subtraction cancels.
    lost_bits = max(0, -magnitude(density / (min(smaller, fmpq(1)) if is_above_mean else a)))
    with working_precision(ctx.prec + lost_bits):
        return 1 - enclose_density(a, b, odds) * _sum_series(b, a, 1 / odds, bits + lost_bits), density


def _sum_series(a: fmpq, b: fmpq, odds: arb, bits: int) -> arb:
    """I_x(a, b) / density for x <= 1/2, by DLMF 8.17.8. Arb adds its own bound on the omitted terms."""
    x = odds / (1 + odds)
    # Without `n`, Arb may choose a transformation that is slower by orders of magnitude.
    return acb(x).hypgeom([arb(a + b), 1], [arb(a + 1)], n=_estimate_term_count(a, b, x, bits)).real / a


def _estimate_term_count(a: fmpq, b: fmpq, x: arb, bits: int) -> int:
    """The index at which the terms of 2F1(a + b, 1; a + 1; x) are below 2**-bits of the largest."""
    log_x, upper, lower = float(x.log()), float(a + b), float(a + 1)
    term_count, log_decay = 0, 0.0
    while log_decay > -(bits + 12) * math.log(2):
        block_size = 1 + term_count // 4
        index = term_count + (block_size - 1) / 2
        log_decay = min(0, log_decay + block_size * (log_x + math.log((upper + index) / (lower + index))))
        term_count += block_size
    return term_count


def _evaluate_fraction(a: fmpq, b: fmpq, odds: arb, bits: int) -> arb:
    """I_x(a, b) / density for x below the mean, by the even part of the continued fraction DLMF 8.17.22.

    Let M[n] be the integral over 0 < v < 1 of v**(a - 1) (1 - x v)**(b - 1) (v (1 - v) / (1 - x v))**n / (1 - x)**b.
    The result is M[0]. Integration by parts gives a tridiagonal system, with 1 on the left for n = 0:

        lower[n] M[n - 1] = diagonal[n] M[n] + upper[n] M[n + 1].

    Elimination through row n gives M[0] = sum(term[:n]) + term[n] / (1 + ratio[n] M[n + 1] / M[n]).
    Since 0 < M[n + 1] / M[n] < 1, that bounds the remainder.
    """
    first, second, x = arb(a), arb(b), odds / (1 + odds)
    both, square, tolerance = first + second, x * x, arb((1, -bits - 4))
    offset, slope = (first - second * odds) / (1 + odds) + 1, 2 - x
    pivot = first * offset / (first + 1)
    total, term = arb(0), 1 / pivot
    for n in count(1):
        denominator = first + (2 * n - 1)
        ratio = (both + (n - 1)) * (second - n) * square / denominator / pivot
        if not abs(term) > tolerance * total and not ratio <= -1:
            break
        fill = ratio * (n * (first + (n - 1))) / denominator
        pivot = fill + n + n * (second - n) * x / denominator + (first + n) * (offset + n * slope) / (denominator + 2)
        total, term = total + term, -term * fill / pivot
    return total + term.union(term / (1 + ratio).nonnegative_part())
