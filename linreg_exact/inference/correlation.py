"""Pearson's correlation and its test, read off the regression of y on x."""

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common.scalars import Scalar, arcsinh, sqrt, tanh
from linreg_exact.inference.distributions import normal_quantile, t_probability
from linreg_exact.inference.quiet import statistic

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


@dataclass(frozen=True)
class Correlation:
    """Of the two columns of a plain line."""

    model: Model
    level: Fraction
    alternative: str

    @property
    def df(self) -> int:
        """n - 2."""
        return self.model.design.sample.length - 2

    @statistic
    def _effect(self) -> Scalar:
        return next(iter(self.model.solution.effects)) if self.model.model_df else self.model.engine.number(np.nan)

    @statistic
    def r(self) -> Scalar:
        """The signed root of SSR / SST."""
        return self._effect / self.model.total_norm

    @statistic
    def t(self) -> Scalar:
        """r sqrt((n - 2) / (1 - r²)), which is the slope's own t."""
        return self._effect / self.model.sigma

    @statistic
    def p(self) -> Scalar:
        """The tail or tails of t on n - 2 degrees of freedom."""
        return self._p_value(log=False)

    @statistic
    def log_p(self) -> Scalar:
        """The natural log of the p-value."""
        return self._p_value(log=True)

    def _p_value(self, log: bool) -> Scalar:
        if self.alternative == "two.sided":
            return self.model.engine.t_tails(self.t, self.df, log=log)
        return t_probability(self.model.engine, self.t, self.df, lower=self.alternative == "less", log=log)

    @statistic
    def interval(self) -> tuple[Scalar, Scalar] | None:
        """tanh(atanh(r) ± z / sqrt(n - 3)), by Fisher's transformation. It needs four pairs."""
        if self.df < 2:
            return None
        engine = self.model.engine
        centre = arcsinh(self._effect / self.model.solution.residual_norm)  # atanh(r), without forming 1 - r
        probability = (1 + self.level) / 2 if self.alternative == "two.sided" else self.level
        margin = normal_quantile(engine, probability) / sqrt(engine.number(self.df - 1))
        return (
            engine.number(-1) if self.alternative == "less" else tanh(centre - margin),
            engine.number(1) if self.alternative == "greater" else tanh(centre + margin),
        )
