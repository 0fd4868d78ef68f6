"""Sums, moments and quantiles of a column."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from linreg_exact.common.errors import DataError
from linreg_exact.common.scalars import Scalar
from linreg_exact.data.frame import Frame
from linreg_exact.formula.design import INTERCEPT_COLUMN, Design
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.sample import Sample
from linreg_exact.results.fitted import Backend, FittedModel


class Description:
    """Of the values that are not missing."""

    def __init__(self, values: Expression, frame: Frame, backend: Backend) -> None:
        self._values, self._backend = values, backend
        self._sample = Sample.complete(frame, {values: ", ".join(values.names)})
        self.count = self._sample.length
        self.missing = frame.length - self.count
        if not self.count:
            raise DataError("There are no values that are not missing.")

    @cached_property
    def _about_mean(self) -> FittedModel:
        return self._backend.fit(Design([INTERCEPT_COLUMN], self._values, self._sample))

    @cached_property
    def sum(self) -> Scalar:
        """The sum of x."""
        return self._backend.total(self._values, self._sample)

    @cached_property
    def mean(self) -> Scalar:
        """sum / n."""
        return next(iter(self._about_mean.estimates))

    @cached_property
    def sd(self) -> Scalar:
        """The root of the variance."""
        return self._about_mean.sigma

    @cached_property
    def var(self) -> Scalar:
        """The sum of (x - mean)², over n - 1."""
        with np.errstate(over="ignore"):
            return self.sd**2

    def quantiles(self, probabilities: Sequence[Fraction]) -> list[Scalar]:
        """Of type 7. A model with no columns has the values themselves as its residuals."""
        return self._backend.fit(Design([], self._values, self._sample)).residual_quantiles(probabilities)
