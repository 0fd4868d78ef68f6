"""Whole figures, and saving them."""

import io
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.common.errors import LinregError
from linreg_exact.common.writing import write_atomically
from linreg_exact.results.fitted import FittedModel

try:
    import matplotlib
    from matplotlib.figure import Figure

    from linreg_exact.plots.diagnostics import Diagnostics
    from linreg_exact.plots.fit import draw_fit
except ImportError as error:
    raise LinregError(f"Plots need {error.name}. Install the plot extra: pip install matplotlib statsmodels") from None


def draw(model: FittedModel, which: str, level: Fraction) -> Figure:
    """The "fit", the "diagnostics" or "all" of them."""
    panels = [["a", "b", "c"], ["d", "e", "f"]]
    mosaic: Any = {"fit": [["fit"]], "diagnostics": panels, "all": [["fit"] * 3, *panels]}[which]
    with matplotlib.rc_context({"text.parse_math": False, "text.usetex": False}), np.errstate(all="ignore"):
        figure = Figure(figsize=(8, 5) if which == "fit" else (13, 3.7 * len(mosaic)), layout="constrained")
        axes = figure.subplot_mosaic(mosaic)
        if "fit" in axes:
            draw_fit(axes.pop("fit"), model, level)
        if axes:
            Diagnostics(model).draw(*axes.values())
    return figure


def save(figure: Figure, path: Path) -> None:
    """In the format that the name's ending gives."""
    if (file_format := path.suffix.lower().lstrip(".")) not in figure.canvas.get_supported_filetypes():
        raise LinregError(f"{path}: end the name in .png, .svg or .pdf, to choose the format.")
    figure.savefig(buffer := io.BytesIO(), format=file_format, dpi=110)
    write_atomically(path, buffer.getvalue())
