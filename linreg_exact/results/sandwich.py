"""Which robust covariance is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from linreg_exact.common.errors import DataError, LinregError
from linreg_exact.data.columns import Array, Labels
from linreg_exact.data.frame import Frame
from linreg_exact.formula.design import Design

NEWEY_WEST = "NeweyWest"
KINDS = ("HC0", "HC1", "HC2", "HC3", "HC4", NEWEY_WEST)


@dataclass(frozen=True)
class Robust:
    """A robust covariance as a user names it."""

    kind: str
    cluster: tuple[str, ...] = ()  # the names of one column or two
    lag: int | None = None

    @classmethod
    def parse(cls, vcov: Any = None, cluster: Sequence[str] = (), lag: Any = None) -> Self | None:
        """None for R's usual covariance. As in sandwich, clusters alone mean HC1."""
        if vcov is None and not cluster and lag is None:
            return None
        name = str(vcov) if vcov is not None else "HC1" if cluster else NEWEY_WEST
        kind = next((kind for kind in KINDS if kind.casefold() == name.casefold()), None)
        if kind is None:
            raise LinregError(f"vcov cannot be {name!r}. Choose from: {', '.join(KINDS)}.")
        if cluster and (kind not in KINDS[:2] or len(cluster) > 2):
            given = f"{len(cluster)} columns" if len(cluster) > 2 else f"vcov={kind!r}"
            raise LinregError(f"Clustered errors are of kind HC0 or HC1, by one column or by two, but got {given}.")
        if (kind == NEWEY_WEST) != (lag is not None):
            raise LinregError(f"{NEWEY_WEST} needs a lag, and no other covariance takes one.")
        if lag is not None and not (str(lag).isdecimal() and len(str(lag)) < 18):
            raise LinregError(f"The lag must be a whole number from 0 up, not {lag!r}.")
        return cls(kind, tuple(cluster), None if lag is None else int(lag))

    def __str__(self) -> str:
        clustered = f", clustered by {' and '.join(self.cluster)}" * bool(self.cluster)
        return self.kind + clustered + f", lag {self.lag}" * (self.lag is not None)

    def on(self, design: Design, frame: Frame) -> Sandwich:
        """For a model's rows. `frame` has the same rows as the model's own, and holds the clusters' columns."""
        rows = design.counted_rows()
        if (self.lag or 0) >= len(rows):
            raise DataError(f"The lag must be less than the number of rows, which is {len(rows):,}.")
        return Sandwich(self.kind, tuple(_clusters(frame, name, rows) for name in self.cluster), self.lag or 0)


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The same, ready to compute."""

    kind: str
    clusters: tuple[Array, ...] = ()  # for each row of non-zero weight, its cluster's number, from 0 with no gaps
    lag: int = 0

    def groupings(self) -> list[tuple[int, Array]]:
        """Each grouping of the rows, with its sign. Two ways of clustering count their intersections twice."""
        if len(self.clusters) < 2:
            return [(1, codes) for codes in self.clusters]
        first, second = self.clusters
        return [(1, first), (1, second), (-1, _numbered(first * (second.max() + 1) + second))]


def cluster_codes(frame: Frame, name: str) -> Array:
    """For every row, a number that it shares with the rest of its cluster, or -1 if it has none."""
    column = frame.only(name).columns[name]
    if isinstance(column, Labels):
        return column.codes
    values = column.exact.mantissas if column.exact and column.integer else column.nearest
    return np.where(column.missing, -1, _numbered(values))


def _clusters(frame: Frame, name: str, rows: Array) -> Array:
    codes = cluster_codes(frame, name)[rows]
    if codes.min() < 0:
        place = frame.place(rows[np.argmin(codes)], name)
        raise DataError(f"{place}: the cluster is missing. Fill it in, or leave the row out with a subset.")
    codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    if not codes.any():
        raise DataError(f"Clustered errors need at least two clusters, and {name!r} has one.")
    return codes


def _numbered(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]
