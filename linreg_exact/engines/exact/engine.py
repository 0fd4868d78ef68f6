"""The exact engine, as the statistics see it."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, cast

import numpy as np

from linreg_exact.common.scalars import Count, Scalars
from linreg_exact.engines.contract import EngineOf, Freedom, Solution
from linreg_exact.engines.exact.log_weights import log_total
from linreg_exact.engines.exact.number import distributions, matrices
from linreg_exact.engines.exact.number.real import PI, Real, real_array
from linreg_exact.engines.exact.number.rounding import accurate
from linreg_exact.engines.exact.rows.table import RealColumn
from linreg_exact.engines.exact.solution import ExactSolution
from linreg_exact.engines.exact.sums.cross_products import column_total, power_sums
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.totals import Recurrence
from linreg_exact.results.rows import RowValues

_LONG_NORM = 8  # from this many values, one step in FLINT is quicker than a step for each


class ExactEngine(EngineOf[Real]):
    """`Real` numbers, from sums with no rounding."""

    name = "exact"
    pi = PI

    def number(self, value: Fraction | float) -> Real:
        return Real.of(value)

    def array(self, values: Iterable[Real]) -> Scalars:
        return cast(Scalars, real_array(values))

    def norm(self, values: Iterable[Real]) -> Real:
        row = real_array(values)[None]
        if row.size < _LONG_NORM or any(value.special is not None for value in row.flat):
            return sum((value * value for value in row.flat), Real.of(0)).sqrt()
        return cast(Real, matrices.dots(row, row)[0]).sqrt()

    def product(self, factors: Sequence[Any]) -> Scalars:
        return cast(Scalars, math.prod(factors))

    def matmul(self, left: Scalars, right: Scalars) -> Scalars:
        return cast(Scalars, matrices.matmul(np.asarray(left), np.asarray(right)))

    def dots(self, left: Scalars, right: Scalars) -> Scalars:
        return cast(Scalars, matrices.dots(np.asarray(left), np.asarray(right)))

    def inverse_form(self, matrix: Scalars, vector: Scalars, least: float) -> Real:
        return matrices.inverse_form(np.asarray(matrix), np.asarray(vector))

    def total(self, expression: Expression, sample: Sample) -> Real:
        return column_total(expression, sample)

    def recurrence(self, x: Expression, degree: int, sample: Sample) -> Recurrence:
        """Chebyshev's algorithm, which needs only the sums of the powers of x. Its cancellation does no harm here."""
        current, previous = power_sums(x, degree, sample), [Real.of(0)] * (2 * degree + 1)  # x**(j + i) p(j), summed
        centres, squares, shift, ratio = [], [current[0]], Real.of(0), Real.of(0)
        for _ in range(degree):
            centres.append(current[1] / current[0] - shift)
            steps = zip(current[2:], current[1:], previous[2:], strict=False)
            following = [higher - centres[-1] * same - ratio * earlier for higher, same, earlier in steps]
            shift, ratio = current[1] / current[0], following[0] / current[0]
            previous, current = current, following
            accurate(current[0].ball, 8)  # it is not zero, so a wide ball calls for precision and not for a proof
            squares.append(current[0])
        return Recurrence(x, list(centres), list(squares))

    def log_total(self, weights: Expression, sample: Sample) -> Real:
        return log_total(weights, sample)

    def ranked(self, residuals: RowValues, ranks: Sequence[int]) -> list[Real]:
        assert isinstance(residuals, RealColumn)
        return residuals.ranked(ranks)

    def solve(self, design: Design, tol: Fraction | None) -> Solution:
        return cast(Solution, ExactSolution(design, tol))

    def f_tail(self, f: Real, df1: Count, df2: Count, *, lower: bool = False, log: bool = False) -> Real:
        return distributions.f_tail(f, Fraction(df1), Fraction(df2), lower, log)

    def chi_square_tail(self, statistic: Real, df: int) -> Real:
        return distributions.chi_square_tail(statistic, df)

    def t_tails(self, t: Real, df: Freedom, *, log: bool = False) -> Real:
        if df != math.inf:
            return self.f_tail(t * t, 1, Fraction(df), log=log)
        return distributions.normal_tails(t).log() if log else distributions.normal_tails(t)

    def t_critical(self, tails: Fraction, df: Freedom) -> Real:
        return distributions.t_critical(tails, None if df == math.inf else Fraction(df))

    def t_critical_of_log(self, log_tails: Real, df: Freedom) -> Real:
        return distributions.t_with_tails(log_tails.exp(), -log_tails.expm1(), None if df == math.inf else Fraction(df))


ENGINE = ExactEngine()
