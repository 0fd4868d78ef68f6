"""The columns that errors are clustered by. A fit reads only its formula's columns, so these are fetched later."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.arrays import to_column
from linreg_exact.data.read.options import FileOptions
from linreg_exact.data.read.sources import load
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.design import Design
from linreg_exact.results.sandwich import Robust, Sandwich

type Reload = Callable[[Sequence[str]], Frame]  # reads further columns of the data that was fitted


def ways_of(cluster: Any) -> list[Any]:
    """`cluster` is a column's name or its values, or a list of those. A list of two cannot be a column's values."""
    if cluster is None:
        return []
    is_list = isinstance(cluster, list | tuple) and (len(cluster) <= 2 or np.ndim(cluster[0]))
    return list(cluster) if is_list else [cluster]


def cluster_names(cluster: Any) -> list[str]:
    """With a made-up name for values that were given as they are."""
    return [way if isinstance(way, str) else f"(cluster {number})" for number, way in enumerate(ways_of(cluster), 1)]


def sandwich_for(robust: Robust, cluster: Any, design: Design, reload: Reload | None) -> Sandwich:
    """The covariance, with its clusters looked up."""
    ways, frame = ways_of(cluster), design.sample.frame
    for way in ways:
        if isinstance(way, list | tuple) and len(way) != frame.length and all(isinstance(name, str) for name in way):
            raise DataError(
                f"cluster must be one or two column names, or a label for each of the {frame.length:,} rows, "
                f"but it has {len(way):,} strings. Errors are clustered by two columns at most."
            )
    if absent := [way for way in ways if isinstance(way, str) and way not in frame.heads]:
        if reload is None:
            raise DataError(f"This fit no longer has the column {absent[0]!r}. Pass the clusters' values instead.")
        frame = reload([way for way in ways if isinstance(way, str)])
    for name, way in zip(robust.cluster, ways, strict=True):
        if not isinstance(way, str):
            frame = frame.with_column(name, to_column(way, name)[0])
    return robust.on(design, frame)


def reloader(data: Any, fitted: Frame, wanted: Wanted, options: FileOptions) -> Reload:
    """It reads the fitted columns again too, since the rows may have been sorted or changed in the meantime."""

    def reload(names: Sequence[str]) -> Frame:
        fresh = load(data, wanted.grouping_by(names), options)
        shared = (name for name in fitted.heads if name in fresh.heads)
        if fresh.length != fitted.length or not all(
            _are_alike(fresh.values(name), fitted.values(name)) for name in shared
        ):
            raise DataError("The data have changed since they were fitted. Fit again, or pass the clusters' values.")
        return fresh

    return reload


def _are_alike(first: Array, second: Array) -> bool:
    return np.array_equal(first, second, equal_nan=first.dtype != object and second.dtype != object)
