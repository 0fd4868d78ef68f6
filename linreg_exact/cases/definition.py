"""What the suite knows about a quantity, such as `std.error`, apart from its values."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import product
from typing import TYPE_CHECKING

from linreg_exact.common.scalars import Number
from linreg_exact.data.columns import Array

if TYPE_CHECKING:
    from linreg_exact.cases.values import Values

type Table = Mapping[str, Number | None]  # by key. What it leaves out is NA.


@dataclass(frozen=True)
class Axis:
    """What a quantity has one value for, such as each coefficient."""

    noun: str
    labels: Callable[[Values], Sequence[str]]
    unaliased: Callable[[Values], Sequence[str]] | None = None  # a list of values may have only these


class Size(Enum):
    """What a value is compared with when it is zero, and so has no size of its own."""

    NONE = "nothing"
    UNIT = "1"
    RESPONSE = "the size of the response"
    WEIGHTED_RESPONSE = "the size of the response, times the root of a typical weight"
    SQUARES = "the response's sum of squares"
    COEFFICIENT = "the largest coefficient that a response of this size could give"


class Rule(Enum):
    """How the tolerance of a quantity is found."""

    # From exact solutions of nearby problems, in `grading.conditioning`
    FIXED = auto()  # it is not asked of an implementation
    NEARBY = auto()
    OVER_SIGMA = auto()  # it divides by sigma or takes its log, so that a perfect fit leaves only noise
    RESIDUAL_NORM = auto()  # it is proportional to the norm of the residuals, or to its square
    QUARTILE = auto()
    ROOT_OF_VARIANCE = auto()  # it contains the root of a robust variance, the standard error that `spread` names
    RATIO = auto()  # it divides by the measure of the residuals that `spread` names
    BREUSCH_PAGAN = auto()
    # From error bounds on whole arrays, in `grading.error_bounds`
    FITTED = auto()
    LEVERAGE = auto()
    STANDARDIZED = auto()
    COOKS_DISTANCE = auto()
    LOO_SIGMA = auto()
    STUDENTIZED = auto()
    DFFITS = auto()
    COVRATIO = auto()
    DFBETAS = auto()
    PREDICTION = auto()
    PREDICTION_ERROR = auto()
    CONFIDENCE_LIMIT = auto()
    PREDICTION_LIMIT = auto()
    COVARIANCE = auto()
    ROBUST_COVARIANCE = auto()


@dataclass(frozen=True)
class Range:
    """The values that are possible at all."""

    low: float = -math.inf
    high: float = math.inf
    may_slip: bool = False  # whether rounding may take it just past an end


ANY, NOT_NEGATIVE, PROBABILITY = Range(), Range(0), Range(0, 1)


@dataclass(frozen=True, eq=False)
class Quantity:
    """One entry in the table of quantities."""

    name: str
    meaning: str
    read: Callable[[Values], Table]
    axes: tuple[Axis, ...] = ()  # none if the model has one value of it
    size: Size = Size.UNIT
    range: Range = ANY
    follows: tuple[str, ...] = ()  # it is made from these, so a fault in one of them is a fault in this too
    applies: Callable[[Values], object] = lambda values: True  # whether a model has it
    needs: tuple[str, ...] = ()  # the inputs that an implementation must take in order to be asked for it
    rule: Rule = Rule.NEARBY
    spread: str = ""  # the quantity that its rule refers to
    read_array: Callable[[Values], Array] | None = None  # every entry as a double, if it is graded as an array
    table: str = ""  # the further table that it belongs to, which a case has only if it asks for it
    is_tail: bool = False  # it is the p-value of the statistic that it follows first
    is_correlation: bool = False  # it is of the two columns, and does not depend on how a fit treats rank
    lacks: tuple[str, ...] = ()  # keys that its table has, and for which it has no value
    is_asked: bool = True  # of other implementations

    @property
    def is_covariance(self) -> bool:
        """Whether it is a symmetric matrix with variances on its diagonal."""
        return len(self.axes) == 2 and self.axes[0] is self.axes[1]

    @property
    def per(self) -> str:
        """What it has one value for, in words."""
        if self.is_covariance:
            return f"pair of {self.axes[0].noun}s"
        return " and ".join(axis.noun for axis in self.axes) or "model"

    def keys(self, values: Values) -> dict[str, tuple[str, ...]]:
        """Each key that it has in a model, and the labels that the key is made of."""
        return {", ".join(labels): labels for labels in product(*(axis.labels(values) for axis in self.axes))}
