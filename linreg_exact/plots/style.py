"""The colours, and how points are drawn."""

from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from linreg_exact.data.columns import Array

MOST_POINTS = 5_000  # beyond this, points are binned and the smoother sees an even sample
INK, LINE, FAINT = "#2b5c8a", "#d55e00", "#888888"
_DENSITY = LinearSegmentedColormap.from_list("density", ["#9dbbd6", "#0b2540"])


def draw_points(axes: Any, x: Array, y: Array) -> None:
    """Each point or, if there are too many to see, their density."""
    if len(x) <= MOST_POINTS:
        axes.scatter(x, y, s=16 if len(x) < 500 else 7, color=INK, alpha=0.65, linewidths=0)
    elif (shown := np.isfinite(x) & np.isfinite(y)).any():
        box = axes.get_position(original=True)
        cells = (round(300 * box.width), 55)  # more across a wide panel, to keep them round
        axes.hexbin(x[shown], y[shown], gridsize=cells, bins="log", mincnt=1, cmap=_DENSITY, linewidths=0.2)
