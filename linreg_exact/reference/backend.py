"""The reference as a `Backend`: what `engine="mpmath"` selects."""

from fractions import Fraction
from typing import Any

from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.totals import Recurrence, stieltjes
from linreg_exact.reference import distributions
from linreg_exact.reference.arithmetic import Context, Mpf, number
from linreg_exact.reference.distributions import Freedom, Tail
from linreg_exact.reference.model import Model
from linreg_exact.reference.number import Converged
from linreg_exact.reference.problem import DistinctRows


class ReferenceBackend:
    """See `Backend` for what each method gives."""

    def number(self, value: Any) -> Converged:
        return Converged.of(value)

    def total(self, expression: Expression, sample: Sample) -> Converged:
        rows = DistinctRows(sample, [expression])
        return Converged(lambda mp: mp.fdot(rows.counts, *rows.columns(mp, [expression])), least=rows.least_digits())

    def recurrence(self, x: Expression, degree: int, sample: Sample) -> Recurrence:
        return stieltjes(self, x, degree, sample)

    def fit(self, design: Design, tol: Fraction | None = None) -> Model:
        return Model(design, tol)

    def pt(self, t: Any, df: Freedom, *, lower: bool, log: bool = False) -> Converged:
        return Converged(lambda mp, t: _reported(distributions.t_below(t, df), lower, log), t)

    def pf(self, f: Any, df1: Freedom, df2: Freedom, *, lower: bool, log: bool = False) -> Converged:
        return Converged(lambda mp, f: _reported(distributions.f_tail(f, df1, df2).other, lower, log), f)

    def qt(self, p: Fraction, df: Freedom, *, lower: bool) -> Converged:
        return Converged(lambda mp: _quantile(Tail(number(mp, p), number(mp, 1 - p)), df, lower))

    def qt_of_log(self, log: Any, df: Freedom, *, lower: bool) -> Converged:
        def run(mp: Context, log: Mpf) -> Mpf:
            return _quantile(Tail(mp.exp(log), -mp.expm1(log)), df, lower)

        return Converged(run, log)


def _reported(below: Tail, lower: bool, log: bool) -> Mpf:
    tail = below if lower else below.other
    return tail.log if log else tail.p


def _quantile(tail: Tail, df: Freedom, lower: bool) -> Mpf:
    return distributions.t_quantile(tail if lower else tail.other, df)
