"""The further questions that a case asks of its model: a robust covariance, a hypothesis and marginal means."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from linreg_exact.api.backends import backend_named
from linreg_exact.common.arguments import one_of
from linreg_exact.common.errors import FixtureError, LinregError
from linreg_exact.formula.restrictions import Restrictions
from linreg_exact.results.fitted import FittedModel
from linreg_exact.results.marginal import ADJUSTMENTS, Grid
from linreg_exact.results.sandwich import Robust, Sandwich

FIELDS = ("vcov", "cluster", "lag", "hypothesis", "emmeans", "adjust")


@dataclass(frozen=True)
class Questions:
    """As a fixture or the command line gives them. The hypothesis and the means use the robust covariance, if any."""

    robust: Robust | None = None
    hypothesis: tuple[str, ...] = ()
    emmeans: tuple[str, ...] = ()
    adjust: str = ADJUSTMENTS[0]

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        """From a mapping that may hold other things too."""

        def listed(name: str) -> tuple[str, ...]:
            return (fields[name],) if isinstance(fields.get(name), str) else tuple(fields.get(name) or ())

        if fields.get("adjust") and not listed("emmeans"):
            raise LinregError("adjust is for the pairs of marginal means, so it needs emmeans too.")
        adjust = one_of(fields.get("adjust") or ADJUSTMENTS[0], ADJUSTMENTS, "adjust")
        robust = Robust.parse(fields.get("vcov"), listed("cluster"), fields.get("lag"))
        return cls(robust, listed("hypothesis"), listed("emmeans"), adjust)

    def to_fields(self) -> dict[str, Any]:
        """Those that it has, as text."""
        robust = self.robust
        fields = {
            "vcov": robust and robust.kind,
            "cluster": list(self.clusters),
            "lag": robust and robust.lag is not None and str(robust.lag),
            "hypothesis": list(self.hypothesis),
            "emmeans": list(self.emmeans),
            "adjust": self.adjust != ADJUSTMENTS[0] and self.adjust,
        }
        return {name: value for name, value in fields.items() if value}

    @property
    def clusters(self) -> tuple[str, ...]:
        """The names of their columns."""
        return self.robust.cluster if self.robust else ()

    @property
    def covariance_features(self) -> set[str]:
        """Those that an implementation must declare to be asked for this covariance."""
        return self.to_fields().keys() & {"vcov", "cluster", "lag"}


@dataclass(frozen=True, eq=False)
class Posed:
    """The same questions, in terms of one model's rows and columns. They carry over to nearby models as they are."""

    questions: Questions
    model: FittedModel

    @cached_property
    def sandwich(self) -> Sandwich | None:
        """The robust covariance."""
        design, robust = self.model.design, self.questions.robust
        return robust.on(design, design.sample.frame) if robust else None

    @cached_property
    def restrictions(self) -> Restrictions:
        """The hypothesis."""
        if not self.questions.hypothesis:
            raise FixtureError("A hypothesis.* quantity needs a `hypothesis`.")
        return Restrictions.parse(self.questions.hypothesis, [column.name for column in self.model.design.columns])

    @cached_property
    def grid(self) -> Grid:
        """That of the marginal means."""
        if not self.questions.emmeans:
            raise FixtureError("An emmeans.* or pairs.* quantity needs `emmeans`, which names a factor.")
        return Grid(self.model.design, self.questions.emmeans, backend_named(self.model.engine_name))


def option_text(value: Any) -> str:
    """Any option's value on one line."""
    if isinstance(value, Mapping):
        value = [f"{name} = {each}" if name else each for name, each in value.items()]
    return "; ".join(value) if isinstance(value, list | tuple) else str(value)
