"""Robust covariances of the coefficients.

A row's score is w e x, for its raw residual e, and its influence is inv(X'WX) times its score. Every covariance here is
a sum of products of influences. `rows` are those of non-zero weight, in their order, and with any repeats.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from linreg_exact.reference.arithmetic import Mpf, divide, power, unless_noise
from linreg_exact.reference.influence import hat, one_minus_h
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.problem import Row

type Matrix = list[list[Mpf]]


def _influence(fit: LeastSquares, row: Row) -> list[Mpf]:
    score = row.weight * fit.residual(row)
    return [score * entry for entry in fit.times_inverse(row)]


def _products(fit: LeastSquares, left: Sequence[Sequence[Mpf]], right: Sequence[Sequence[Mpf]]) -> Matrix:
    """The sum of u v' over the pairs of vectors."""
    firsts, seconds = (list(zip(*vectors, strict=True)) for vectors in (left, right))
    return [[fit.mp.fdot(first, second) for second in seconds] for first in firsts]


def _combined(fit: LeastSquares, parts: Sequence[tuple[Mpf, Matrix]]) -> Matrix:
    """The sum of some matrices, each times its factor."""

    def entry(i: int, j: int) -> Mpf:
        scale = fit.sse * fit.mp.sqrt(fit.inverse(i, i) * fit.inverse(j, j))
        return unless_noise(sum(factor * matrix[i][j] for factor, matrix in parts), scale)

    return [[entry(i, j) for j in range(fit.p)] for i in range(fit.p)]


def heteroskedastic(fit: LeastSquares, kind: str) -> Matrix:
    """`robust.vcov`: the sum over the rows of u u' / (1 - h)^d, where u is the row's influence and h its leverage.

    d is 0 for HC0 (White, 1980). HC1 is n / (n - p) times that, and HC2 has d = 1 (MacKinnon and White, 1985). HC3 has
    2 (Long and Ervin, 2000), and HC4 min(4, n h / p) (Cribari-Neto, 2004). R: `sandwich::vcovHC(fit, kind)`.

    >>> show(heteroskedastic(fit, "HC0")[1][1], heteroskedastic(fit, "HC3")[1][1])
    0.0706000 0.319184
    """
    rows, discounted = [row for row in fit.rows if row.weight], []
    for row in rows:
        d = {"HC2": 1, "HC3": 2, "HC4": min(4, fit.n * hat(fit, row) / fit.p)}.get(kind, 0)
        divisor = (power(one_minus_h(fit, row), fit.mp.mpf(d)) or fit.mp.nan) if d else 1
        discounted.append([entry * row.count / divisor for entry in _influence(fit, row)])
    factor = divide(fit.mp.mpf(fit.n), fit.df) if kind == "HC1" else 1
    return _combined(fit, [(factor, _products(fit, discounted, [_influence(fit, row) for row in rows]))])


def clustered(fit: LeastSquares, rows: Sequence[Row], kind: str, *ways: Sequence[Hashable]) -> Matrix:
    """G / (G - 1) times the sum of U U' over the G clusters, where U adds up a cluster's influences.

    This is HC0 (Liang and Zeger, 1986), and HC1 is (n - 1) / (n - p) times it. For two ways of clustering, add the
    matrix for each and take off that for their intersections (Cameron, Gelbach and Miller, 2011).
    R: `sandwich::vcovCL(fit, cluster, kind)`.

    >>> show(clustered(fit, rows, "HC1", "aabbb")[1][1])
    0.00480000
    """
    scale = divide(fit.mp.mpf(fit.n - 1), fit.df) if kind == "HC1" else fit.mp.one

    def part(sign: int, clusters: Iterable[Hashable]) -> tuple[Mpf, Matrix]:
        members = defaultdict(list)
        for row, cluster in zip(rows, clusters, strict=True):
            members[cluster].append(_influence(fit, row))
        totals = [list(map(fit.mp.fsum, zip(*vectors, strict=True))) for vectors in members.values()]
        return sign * scale * len(totals) / (len(totals) - 1), _products(fit, totals, totals)

    parts = [part(1, clusters) for clusters in ways]
    return _combined(fit, [*parts, part(-1, zip(*ways, strict=True))] if len(ways) == 2 else parts)


def newey_west(fit: LeastSquares, rows: Sequence[Row], lag: int) -> Matrix:
    """The sum of (1 - l / (lag + 1)) u v' over the pairs of rows that are l apart, for l up to the lag.

    See Newey and West (1987). R: `sandwich::NeweyWest(fit, lag, prewhite = FALSE)`.

    >>> show(newey_west(fit, rows, 1)[1][1])
    0.0362000
    """
    influences, parts = [_influence(fit, row) for row in rows], []
    for gap in range(lag + 1):
        weight = 1 - fit.mp.mpf(gap) / (lag + 1)
        products = _products(fit, influences[: len(rows) - gap], influences[gap:])
        parts += [(weight, products), (weight * bool(gap), list(map(list, zip(*products, strict=True))))]
    return _combined(fit, parts)
