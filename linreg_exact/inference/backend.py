"""An engine and the statistics that are built on it, as a `Backend`."""

from fractions import Fraction

from linreg_exact.common.scalars import Scalar
from linreg_exact.engines.contract import Engine, Freedom
from linreg_exact.formula.design import Design
from linreg_exact.inference.distributions import t_probability, t_quantile, t_quantile_of_log
from linreg_exact.inference.model import Model


class EngineBackend:
    """See `Backend` for what each method gives."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.number, self.total, self.recurrence = engine, engine.number, engine.total, engine.recurrence

    def fit(self, design: Design, tol: Fraction | None = None) -> Model:
        return Model.fit(design, self._engine, tol)

    def pt(self, t: Scalar, df: Freedom, *, lower: bool, log: bool = False) -> Scalar:
        return t_probability(self._engine, t, df, lower=lower, log=log)

    def pf(self, f: Scalar, df1: Fraction, df2: Fraction, *, lower: bool, log: bool = False) -> Scalar:
        return self._engine.f_tail(f, df1, df2, lower=lower, log=log)

    def qt(self, p: Fraction, df: Freedom, *, lower: bool) -> Scalar:
        return t_quantile(self._engine, p, df, lower=lower)

    def qt_of_log(self, log: Scalar, df: Freedom, *, lower: bool) -> Scalar:
        return t_quantile_of_log(self._engine, log, df, lower=lower)
