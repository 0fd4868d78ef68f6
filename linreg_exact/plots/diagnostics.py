"""R's six diagnostic panels."""

from typing import Any

import matplotlib
import numpy as np
from scipy.special import ndtri
from statsmodels.nonparametric.smoothers_lowess import lowess

from linreg_exact.data.columns import Array
from linreg_exact.plots.style import FAINT, INK, LINE, MOST_POINTS, draw_points
from linreg_exact.results.fitted import FittedModel
from linreg_exact.results.rows import PerRow

_LABELLED = 3


class Diagnostics:
    """The per-row values that the panels share."""

    def __init__(self, model: FittedModel) -> None:
        design = model.design
        columns = model.per_row(
            PerRow.FITTED, PerRow.WEIGHTED_RESIDUAL, PerRow.HAT, PerRow.RSTANDARD, PerRow.COOKS_DISTANCE
        )
        counted = design.sample.doubles(design.weights) > 0 if design.weights else slice(None)
        self.fitted, self.residual, self.hat, self.standard, self.cook = (
            np.asarray(column)[counted] for column in columns
        )
        self.rows, self.rank = design.sample.positions()[counted] + 1, model.rank

    def draw(self, residuals: Any, normal: Any, spread: Any, cook: Any, leverage: Any, cook_leverage: Any) -> None:
        self._scatter(residuals, self.fitted, self.residual, abs(self.residual))
        residuals.axhline(0, color=FAINT, ls=":", lw=1)
        residuals.set(title="Residuals vs fitted", xlabel="Fitted values", ylabel="Residuals")
        self._normal(normal)
        self._scatter(spread, self.fitted, np.sqrt(abs(self.standard)), abs(self.standard))
        spread.set(title="Scale-location", xlabel="Fitted values", ylabel="√|standardized residuals|", ylim=(0, None))
        self._cook(cook)
        self._scatter(leverage, self.hat, self.standard, self.cook)
        self._cook_contours(leverage)
        self._scatter(cook_leverage, self.hat / (1 - self.hat), self.cook, self.cook, smooth=False)
        self._residual_rays(cook_leverage)

    def _label_extremes(self, axes: Any, x: Array, y: Array, size: Array) -> None:
        extremes = [row for row in np.argsort(-size)[:_LABELLED] if size[row] > 0]
        left, right = np.nanmin(x), np.nanmax(x)
        # Neighbours take turns above and below, so that their numbers do not overprint.
        for order, row in enumerate(sorted(extremes, key=lambda row: -y[row])):
            side = -1 if x[row] > (left + right) / 2 else 1
            placing = {"xytext": (5 * side, 5 - 7 * order), "ha": "left" if side > 0 else "right", "va": "center"}
            axes.annotate(str(self.rows[row]), (x[row], y[row]), textcoords="offset points", fontsize=8, **placing)
        axes.scatter(x[extremes], y[extremes], s=16, color=INK, linewidths=0)
        axes.margins(0.08)

    def _scatter(self, axes: Any, x: Array, y: Array, size: Array, smooth: bool = True) -> None:
        draw_points(axes, x, y)
        shown = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        shown = shown[np.argsort(x[shown])]
        if len(shown) > MOST_POINTS:
            shown = shown[np.linspace(0, len(shown) - 1, MOST_POINTS).astype(int)]
        if smooth and len(np.unique(x[shown])) > 2:
            axes.plot(*lowess(y[shown], x[shown], delta=0.01 * np.ptp(x[shown])).T, color=LINE)
        if len(shown):
            self._label_extremes(axes, x, y, size)

    def _normal(self, axes: Any) -> None:
        axes.set(title="Normal Q-Q", xlabel="Theoretical quantiles", ylabel="Standardized residuals")
        order = np.argsort(self.standard)[: np.isfinite(self.standard).sum()]
        if not (count := len(order)):
            return
        margin = 3 / 8 if count <= 10 else 1 / 2  # R's plotting positions
        theory = np.full(len(self.rows), np.nan)
        theory[order] = ndtri((np.arange(1, count + 1) - margin) / (count + 1 - 2 * margin))
        # In the crowded middle, points that would overprint are left out.
        _, distinct = np.unique(np.round(theory[order] * MOST_POINTS / 10), return_index=True)
        draw_points(axes, theory[order[distinct]], self.standard[order[distinct]])
        low, high = np.quantile(self.standard[order], [0.25, 0.75])
        axes.axline((0, (low + high) / 2), slope=(high - low) / (2 * ndtri(0.75)), color=FAINT, ls=":")
        self._label_extremes(axes, theory, self.standard, abs(self.standard))

    def _cook(self, axes: Any) -> None:
        tallest = np.argsort(-self.cook)[:MOST_POINTS]
        axes.vlines(self.rows[tallest], 0, self.cook[tallest], color=INK, lw=1)
        self._label_extremes(axes, self.rows, self.cook, self.cook)
        axes.set(title="Cook's distance", xlabel="Row", ylabel="Cook's distance", ylim=(0, None))
        axes.locator_params(axis="x", integer=True, nbins=5)

    def _cook_contours(self, axes: Any) -> None:
        axes.set(title="Residuals vs leverage", xlabel="Leverage", ylabel="Standardized residuals")
        axes.set(xlim=(0, max(axes.get_xlim()[1], 1e-9)), ylim=axes.get_ylim())
        axes.axhline(0, color=FAINT, ls=":", lw=1)
        axes.locator_params(axis="x", nbins=5)
        hat = np.linspace(0, min(1, axes.get_xlim()[1]), 200)[1:]
        for distance in (0.5, 1):
            height = np.sqrt(distance * self.rank * (1 - hat) / hat)
            axes.plot(hat, height, hat, -height, color=FAINT, ls="--", lw=1)
            for end in (height[-1], -height[-1]):
                axes.annotate(f"D = {distance} ", (hat[-1], end), ha="right", va="bottom", color=FAINT, fontsize=8)

    def _residual_rays(self, axes: Any) -> None:
        """Along each ray the standardized residual has one size."""
        axes.set(title="Cook's distance vs leverage", xlabel="Leverage h / (1 − h)", ylabel="Cook's distance")
        right, top = max(axes.get_xlim()[1], 1e-9), max(axes.get_ylim()[1], 1e-9)
        axes.set(xlim=(0, right), ylim=(0, top))
        axes.locator_params(axis="x", nbins=5)
        largest = np.nanmax(abs(self.standard), initial=0)
        for size in (
            matplotlib.ticker.MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, largest)[1:]
            if largest and self.rank
            else ()
        ):
            reach = min(right, top * self.rank / size**2)
            axes.plot([0, reach], [0, reach * size**2 / self.rank], color=FAINT, ls="--", lw=0.8)
            end = (0.97 * reach, 0.97 * reach * size**2 / self.rank)
            axes.annotate(f"{size:g}", end, ha="right", va="center", color=FAINT, fontsize=8)
