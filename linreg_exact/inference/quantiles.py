"""Order statistics of a model's residuals."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from linreg_exact.common.scalars import Count, Scalar
from linreg_exact.inference.quiet import quietly
from linreg_exact.results.rows import PerRow

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


# For each of Hyndman and Fan's types, a quantile's position among the sorted values, from 1.
_POSITIONS: dict[int, Callable[[int, Fraction], Count]] = {
    1: lambda count, probability: math.ceil(count * probability),
    2: lambda count, probability: Fraction(math.ceil(count * probability) + math.floor(count * probability + 1), 2),
    3: lambda count, probability: round(count * probability),
    4: lambda count, probability: count * probability,
    5: lambda count, probability: count * probability + Fraction(1, 2),
    6: lambda count, probability: (count + 1) * probability,
    7: lambda count, probability: (count - 1) * probability + 1,
    8: lambda count, probability: (count + Fraction(1, 3)) * probability + Fraction(1, 3),
    9: lambda count, probability: (count + Fraction(1, 4)) * probability + Fraction(3, 8),
}
QUANTILE_TYPES = tuple(_POSITIONS)


def compute_residual_quantiles(model: Model, probabilities: Sequence[Fraction]) -> list[Scalar]:
    """Return quantiles of the weighted residuals, of the type that the model's definitions give."""
    count, get_position = model.design.sample.length, _POSITIONS[model.definitions.quantile_type]
    return residuals_at(model, [Fraction(min(max(get_position(count, each), 1), count)) - 1 for each in probabilities])


@quietly
def residuals_at(model: Model, places: Sequence[Fraction]) -> list[Scalar]:
    """The sorted residuals at places from 0, interpolated where a place falls between two."""
    if model.solution.residual_norm == 0:
        return [model.engine.number(0)] * len(places)
    ranks = sorted({rank for place in places for rank in (math.floor(place), math.ceil(place))})
    (residuals,) = model.per_row(PerRow.WEIGHTED_RESIDUAL)
    values = dict(zip(ranks, model.engine.ranked(residuals, ranks), strict=True))

    def between(place: Fraction) -> Scalar:
        low, high, share = values[math.floor(place)], values[math.ceil(place)], model.engine.number(place % 1)
        return low if low is high else (1 - share) * low + share * high

    return [between(place) for place in places]
