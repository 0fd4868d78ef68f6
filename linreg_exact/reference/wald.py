"""Estimates and tests from any covariance V of the coefficients b. A combination c has an entry for each of them."""

from collections.abc import Sequence

from linreg_exact.reference.arithmetic import Mpf, divide, sqrt, unless_noise
from linreg_exact.reference.coefficients import covariance
from linreg_exact.reference.distributions import Tail, f_tail, t_critical, t_tails
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.sandwich import Matrix


def usual(fit: LeastSquares) -> Matrix:
    """s² inv(X'WX), which is V unless a robust one is asked for."""
    return [[covariance(fit, i, j) for j in range(fit.p)] for i in range(fit.p)]


def _form(fit: LeastSquares, v: Matrix, left: Sequence[Mpf], right: Sequence[Mpf]) -> Mpf:
    rows, columns = ([(index, weight) for index, weight in enumerate(each) if weight] for each in (left, right))
    terms = [first * v[i][j] * second for i, first in rows for j, second in columns]
    return unless_noise(fit.mp.fsum(terms), fit.mp.fsum(terms, absolute=True))


def estimate(fit: LeastSquares, c: Sequence[Mpf], offset: Mpf = 0) -> Mpf:
    """`emmeans.estimate`, `pairs.estimate`: c'b, plus any offset.

    For a marginal mean, c is the average row of the design over the reference grid, at one level (Searle, Speed and
    Milliken, 1980). For a pair, it is the difference of two such rows. R: `emmeans(fit, "g")`, and `pairs` of that.

    >>> show(estimate(fit, new.x))
    8.30000
    """
    terms = [offset, *(weight * value for weight, value in zip(c, fit.coefficients, strict=True))]
    return unless_noise(fit.mp.fsum(terms), fit.mp.fsum(terms, absolute=True))


def std_error(fit: LeastSquares, v: Matrix, c: Sequence[Mpf]) -> Mpf:
    """`robust.std.error`, `emmeans.std.error`, `pairs.std.error`: sqrt(c'Vc). R: `lmtest::coeftest(fit, V)[, 2]`.

    >>> show(std_error(fit, usual(fit), new.x))
    1.25565
    """
    return sqrt(_form(fit, v, c, c))


def t_value(fit: LeastSquares, v: Matrix, c: Sequence[Mpf], offset: Mpf = 0) -> Mpf:
    """`robust.t.value`, `pairs.t.value`: the estimate over its standard error. R: `lmtest::coeftest(fit, V)[, 3]`.

    >>> show(t_value(fit, usual(fit), [0, 1]))
    3.43376
    """
    return divide(estimate(fit, c, offset), std_error(fit, v, c))


def p_value(fit: LeastSquares, v: Matrix, c: Sequence[Mpf], offset: Mpf = 0) -> Tail:
    """`robust.p.value`: P(|T| > |t|) on n - p degrees of freedom. R: `lmtest::coeftest(fit, V)[, 4]`.

    >>> show(p_value(fit, usual(fit), [0, 1]).p)
    0.0414242
    """
    return t_tails(t_value(fit, v, c, offset), fit.df)


def confidence_limits(fit: LeastSquares, v: Matrix, c: Sequence[Mpf], offset: Mpf, level: Mpf) -> tuple[Mpf, Mpf]:
    """`robust.conf.low`, `robust.conf.high`, `emmeans.conf.low`, `emmeans.conf.high`: estimate ± t × standard error.

    R: `lmtest::coefci(fit, vcov. = V)`.

    >>> show(*confidence_limits(fit, usual(fit), [0, 1], 0, level))
    0.0951453 2.50485
    """
    margin = t_critical(1 - level, fit.df) * std_error(fit, v, c)
    return estimate(fit, c, offset) - margin, estimate(fit, c, offset) + margin


def adjusted(p_values: Sequence[Mpf], method: str) -> list[Mpf]:
    """`pairs.p.value`: each pair's p-value, as it is or adjusted for their count m, and at most 1.

    Bonferroni's is m p. Holm's (1979) multiplies the k-th smallest by m + 1 - k, and then raises each to the one
    before it. R: `p.adjust(p, method)`.

    >>> show(*adjusted([mp.mpf("0.01"), mp.mpf("0.04"), mp.mpf("0.03")], "holm"))
    0.0300000 0.0600000 0.0600000
    """
    ordered = sorted(p for p in p_values if p == p)
    steps = {"none": 0, "bonferroni": 0, "holm": 1}[method]
    count, highest, found = 1 if method == "none" else len(ordered), 0, {}
    for place, p in enumerate(ordered):
        highest = max(highest, p * (count - place * steps))
        found[p] = min(highest, p.context.one)
    return [found.get(p, p) for p in p_values]


def _inverse_form(fit: LeastSquares, matrix: Matrix, vector: Sequence[Mpf]) -> Mpf:
    """v' inv(M) v, by Gaussian elimination with pivoting. It is NaN if M is singular."""
    mp, size = fit.mp, len(vector)
    rows = [[*row, value] for row, value in zip(matrix, vector, strict=True)]
    for column in range(size):
        rows[column:] = sorted(rows[column:], key=lambda row: -abs(row[column]))
        if not (pivot := rows[column][column]) or mp.isnan(pivot):
            return mp.nan
        rows[column] = own = [entry / pivot for entry in rows[column]]
        for row in (row for row in rows if row is not own):
            share = row[column]
            row[:] = [unless_noise(entry - share * other, abs(entry)) for entry, other in zip(row, own, strict=True)]
    return mp.fdot(vector, [row[-1] for row in rows])


def _quadratic(fit: LeastSquares, v: Matrix, matrix: Matrix, values: Sequence[Mpf]) -> Mpf:
    gaps = [estimate(fit, c, -value) for c, value in zip(matrix, values, strict=True)]
    return _inverse_form(fit, [[_form(fit, v, left, right) for right in matrix] for left in matrix], gaps)


def sum_of_squares(fit: LeastSquares, matrix: Matrix, values: Sequence[Mpf]) -> Mpf:
    """`hypothesis.sumsq`: the rise in SSE under the hypothesis Cb = r, which is (Cb - r)' inv(C inv(X'WX) C') (Cb - r).

    `hypothesis.df` is the number of rows of C. R: `car::linearHypothesis(fit, C, r)$"Sum of Sq"`.

    >>> show(sum_of_squares(fit, [[0, 1]], [1]))
    0.900000
    """
    return _quadratic(fit, [[fit.inverse(i, j) for j in range(fit.p)] for i in range(fit.p)], matrix, values)


def f_value(fit: LeastSquares, v: Matrix, matrix: Matrix, values: Sequence[Mpf]) -> Mpf:
    """`hypothesis.f.value`, `robust.f.value`: (Cb - r)' inv(C V C') (Cb - r) / q, for q restrictions (Wald, 1943).

    The model's own test is that every coefficient but the intercept is zero.
    R: `car::linearHypothesis(fit, C, r, vcov. = V)$F`, `lmtest::waldtest(fit, vcov = V)$F`.

    >>> show(f_value(fit, usual(fit), [[0, 1]], [1]))
    0.627907
    """
    return _quadratic(fit, v, matrix, values) / len(matrix)


def f_p_value(fit: LeastSquares, f: Mpf, count: int) -> Mpf:
    """`hypothesis.p.value`, `robust.f.p.value`: P(F > f) on q and n - p degrees of freedom. R: `pf(f, q, df, FALSE)`.

    >>> show(f_p_value(fit, f_value(fit, usual(fit), [[0, 1]], [1]), 1))
    0.486004
    """
    return f_tail(f, count, fit.df).p
