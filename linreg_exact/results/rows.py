"""The statistics that have one value for each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Protocol, overload

from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import Array


class PerRow(StrEnum):
    """Each is the name of the attribute that computes it."""

    FITTED = auto()
    RESIDUAL = auto()
    WEIGHTED_RESIDUAL = auto()
    HAT = auto()
    LOO_SIGMA = auto()
    RSTANDARD = auto()
    RSTUDENT = auto()
    COOKS_DISTANCE = auto()
    DFFITS = auto()
    COVRATIO = auto()
    SE_FIT = auto()
    CONFIDENCE_LOW = auto()
    CONFIDENCE_HIGH = auto()
    PREDICTION_LOW = auto()
    PREDICTION_HIGH = auto()


# Those that new rows have too.
PREDICTIONS = (
    PerRow.FITTED,
    PerRow.SE_FIT,
    PerRow.CONFIDENCE_LOW,
    PerRow.CONFIDENCE_HIGH,
    PerRow.PREDICTION_LOW,
    PerRow.PREDICTION_HIGH,
)


@dataclass(frozen=True)
class Dfbetas:
    """The scaled change in one coefficient when a row is left out."""

    coefficient: int  # its position among those that are not aliased


type RowStatistic = PerRow | Dfbetas


class RowValues(Protocol):
    """One number for each row. `numpy.asarray` gives the nearest doubles."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Scalar]: ...
    @overload
    def __getitem__(self, index: int, /) -> Scalar: ...
    @overload
    def __getitem__(self, index: slice | Array, /) -> Sequence[Scalar]: ...
    def __array__(self) -> Array: ...
