"""The float64 engine, as the statistics see it."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, cast

import numpy as np
from scipy import special

from linreg_exact.common.scalars import Count, Scalars
from linreg_exact.engines.compensated import Compensated, safe_product
from linreg_exact.engines.contract import EngineOf, Freedom, Solution
from linreg_exact.engines.float64 import distributions
from linreg_exact.engines.float64.solver import FloatSolution
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.totals import Recurrence, Totals, stieltjes
from linreg_exact.results.rows import RowValues

_SINGULAR = 1e-14  # of the smallest eigenvalue to the largest; rounding alone can leave this much


class FloatEngine(EngineOf[np.float64]):
    """Plain doubles, with SciPy's distributions."""

    name = "float64"
    pi = np.float64(np.pi)

    def number(self, value: Fraction | float) -> np.float64:
        return np.float64(float(value))

    def array(self, values: Iterable[np.float64]) -> Scalars:
        return cast(Scalars, np.array(list(values), dtype=np.float64))

    def norm(self, values: Iterable[np.float64]) -> np.float64:
        return np.float64(math.hypot(*values))

    def product(self, factors: Sequence[Any]) -> Scalars:
        return cast(Scalars, safe_product(factors))

    def matmul(self, left: Scalars, right: Scalars) -> Scalars:
        return cast(Scalars, np.asarray(left, dtype=np.float64) @ np.asarray(right, dtype=np.float64))

    def dots(self, left: Scalars, right: Scalars) -> Scalars:
        return cast(Scalars, np.vecdot(np.asarray(left), np.asarray(right)))

    def inverse_form(self, matrix: Scalars, vector: Scalars, least: float) -> np.float64:
        if not np.isfinite(np.asarray(matrix)).all():
            return np.float64(np.nan)
        values, vectors = np.linalg.eigh(np.asarray(matrix))
        if np.abs(values).min() <= max(least, _SINGULAR * np.abs(values).max()):
            return np.float64(np.nan)
        return np.float64(float(((np.asarray(vector) @ vectors) ** 2 / values).sum()))

    @np.errstate(all="ignore")
    def total(self, expression: Expression, sample: Sample) -> np.float64:
        parts = (Compensated(Doubles(batch).column(expression)).sum(axis=0) for batch in sample.batches())
        total = np.float64(float(sum(parts, Compensated(0.0)).high))
        return total if total == total else np.float64(float(sample.doubles(expression).sum()))  # an overflow's sign

    def recurrence(self, x: Expression, degree: int, sample: Sample) -> Recurrence:
        return stieltjes(cast(Totals, self), x, degree, sample)

    def log_total(self, weights: Expression, sample: Sample) -> np.float64:
        columns = (Doubles(block).column(weights) for block in sample.blocks())
        return np.float64(math.fsum(np.log(column if column.all() else column[column > 0]).sum() for column in columns))

    def ranked(self, residuals: RowValues, ranks: Sequence[int]) -> list[np.float64]:
        doubles = np.asarray(residuals)
        doubles.partition(ranks)
        return list(doubles[list(ranks)])

    def solve(self, design: Design, tol: Fraction | None) -> Solution:
        return cast(Solution, FloatSolution(design, tol))

    def f_tail(self, f: np.float64, df1: Count, df2: Count, *, lower: bool = False, log: bool = False) -> np.float64:
        return distributions.f_tail(f, float(df1), float(df2), lower, log)

    def chi_square_tail(self, statistic: np.float64, df: int) -> np.float64:
        return np.float64(float(special.gammaincc(df / 2, statistic / 2)))

    def t_tails(self, t: np.float64, df: Freedom, *, log: bool = False) -> np.float64:
        return distributions.t_tails(t, float(df), log)

    def t_critical(self, tails: Fraction, df: Freedom) -> np.float64:
        return distributions.t_critical(tails, float(df))

    def t_critical_of_log(self, log_tails: np.float64, df: Freedom) -> np.float64:
        return distributions.t_critical_of_log(log_tails, float(df))


ENGINE = FloatEngine()
