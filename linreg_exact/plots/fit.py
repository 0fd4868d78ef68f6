"""The data with the fitted model drawn through them."""

from fractions import Fraction
from typing import Any

import numpy as np

from linreg_exact.data.columns import Numbers
from linreg_exact.data.frame import Frame
from linreg_exact.plots.style import LINE, draw_points
from linreg_exact.results.fitted import FittedModel
from linreg_exact.results.rows import PerRow

_MOST_GROUPS = 40  # more labels than this would overprint


def draw_fit(axes: Any, model: FittedModel, level: Fraction) -> None:
    """A line for one numeric predictor, groups for one factor, and otherwise observed against fitted values."""
    design = model.design
    names, factors = design.wanted_for_prediction.names, design.factors
    if len(names) == 1 and not factors:
        _draw_line(axes, model, level)
    elif len(design.predictors) == len(factors) == 1 and len(factors[0].levels) <= _MOST_GROUPS:
        _draw_groups(axes, model, level)
    else:
        fitted = np.asarray(model.per_row(PerRow.FITTED)[0])
        draw_points(axes, fitted, design.sample.doubles(design.response))
        axes.plot(*[[fitted.min(), fitted.max()]] * 2, color=LINE)
        axes.set(title="Observed against fitted", xlabel="Fitted values", ylabel=design.response_name)


def _draw_groups(axes: Any, model: FittedModel, level: Fraction) -> None:
    design = model.design
    (factor,) = design.factors
    places = np.argmax([design.sample.doubles(indicator) for _, indicator in factor.indicators], axis=0)
    jitter = np.random.default_rng(0).uniform(-0.15, 0.15, len(places))
    draw_points(axes, places + jitter, design.sample.doubles(design.response))
    groups, first = np.unique(places, return_index=True)
    columns = model.per_row(PerRow.FITTED, PerRow.CONFIDENCE_LOW, PerRow.CONFIDENCE_HIGH, level=level)
    means, low, high = (np.array(column[first], dtype=float) for column in columns)
    label = f"mean, with {float(100 * level):g}% confidence"
    axes.errorbar(groups + 0.3, means, abs(means - [low, high]), fmt="D", color=LINE, capsize=4, label=label)
    axes.set_xticks(range(len(factor.levels)), factor.levels, rotation=0 if len(factor.levels) <= 8 else 90)
    axes.set(xlabel=factor.label, ylabel=design.response_name)
    axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1))


def _draw_line(axes: Any, model: FittedModel, level: Fraction) -> None:
    design = model.design
    names, response = design.wanted_for_prediction.names, design.sample.doubles(design.response)
    x = design.sample.frame.values(names[0])[design.sample.positions()].astype(float)
    grid = np.linspace(x.min(), x.max(), 200)
    new = design.on(Frame.of({names[0]: Numbers(grid)}))
    bands = [PerRow.PREDICTION_LOW, PerRow.PREDICTION_HIGH, PerRow.CONFIDENCE_LOW, PerRow.CONFIDENCE_HIGH]
    *limits, fitted = map(np.asarray, model.per_row(*bands, PerRow.FITTED, new=new, level=level))
    grid, percent = grid[new.sample.positions()], f"{float(100 * level):g}%"
    at_unit_weight = ", at weight 1" if design.weights else ""
    axes.fill_between(grid, *limits[:2], color=LINE, alpha=0.13, lw=0, label=f"{percent} prediction{at_unit_weight}")
    draw_points(axes, x, response)
    axes.plot(grid, limits[0], grid, limits[1], color=LINE, lw=0.7, ls="--")  # dense points would hide the band
    axes.fill_between(grid, *limits[2:], color=LINE, alpha=0.35, lw=0, label=f"{percent} confidence")
    axes.plot(grid, fitted, color=LINE, label="fit")
    axes.set(xlabel=names[0], ylabel=design.response_name)
    axes.legend(frameon=False, loc="upper left" if fitted[-1] >= fitted[0] else "upper right")
