"""`lm`."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.api.backends import backend_named
from linreg_exact.api.clusters import Reload, reloader
from linreg_exact.api.fit import Fit
from linreg_exact.api.loading import load_weighted, seal_if_borrowed
from linreg_exact.common.errors import Notice
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.options import FileOptions
from linreg_exact.data.read.sources import check_aligned
from linreg_exact.formula.specification import Specification
from linreg_exact.results.fitted import FittedModel


def lm(
    formula: str,
    data: Any,
    weights: Any = None,
    engine: str = "exact",
    *,
    subset: Any = None,
    contrasts: Any = None,
    tol: Any = None,
    data_name: str | None = None,
    encoding: str | None = None,
) -> Fit:
    """Fits a linear model, as R's `lm` does.

    `data` is a mapping of columns, a data frame, a file's path or a bundled data set's name. `weights` is a
    column's name, an expression such as "1/x", or one value per row.
    `subset` is a condition such as "age > 18", R's row numbers such as "-c(7, 18)", or an array of either kind.
    `contrasts` is a name such as "contr.sum", for every factor, or a mapping from factors to names or matrices.
    `tol=1e-7` aliases columns by R's rule.
    `data_name` is the name that the printed call shows; "" leaves it out. `encoding` is that of a file.
    """
    specification = Specification.parse(formula, weights, tol, subset, contrasts)
    backend_named(engine)  # a mistyped name is refused before a long file is read
    check_aligned([data, subset] if getattr(subset, "dtype", np.dtype(int)).kind not in "iu" else [])
    options = FileOptions(encoding=encoding)
    frame = load_weighted(data, specification.wanted, weights, options)
    if data_name is None:
        data_name = name_of_file(data) if isinstance(data, str | os.PathLike) else "data"
    fit = fit_with_notices(
        frame, specification, engine, data_name, reloader(data, frame, specification.wanted, options)
    )
    seal_if_borrowed(frame, data, weights)
    return fit


def fit_with_notices(
    frame: Frame, specification: Specification, engine: str, data_name: str, reload: Reload | None = None
) -> Fit:
    """Fits a model to a loaded frame, and warns of whatever its caller should know."""
    fit = Fit(frame, specification, engine, data_name, reload)
    warn_of_notices(fit.model, specification)
    return fit


def warn_of_notices(model: FittedModel, specification: Specification) -> None:
    """Issue a `Notice` for each thing that the caller should know about `model`."""
    for notice in model.design.notices:
        warnings.warn(notice, stacklevel=4)
    if specification.tol is None and model.beyond_r:
        names = ", ".join(model.design.columns[column].name for column in model.beyond_r)
        warnings.warn(Notice(f"R would drop {names} as collinear; kept here. A tol of 1e-7 is R's rule."), stacklevel=4)


def name_of_file(path: str | os.PathLike[str]) -> str:
    """The name that the printed call shows for a file."""
    return "stdin" if str(path) == "-" else Path(path).name.partition(".")[0]
