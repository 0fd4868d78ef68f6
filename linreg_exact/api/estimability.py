"""Which new rows a rank-deficient fit cannot really predict."""

import numpy as np

from linreg_exact.data.columns import Array
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.results.fitted import FittedModel

_R_TOLERANCE = 1e-6


def non_estimable(model: FittedModel, new: Design) -> Array:
    """The positions of rows that reach into the design's null space, by R's test."""
    if model.rank == len(new.columns):
        return np.arange(0)
    basis, _ = np.linalg.qr(model.null_vectors())
    found = [np.arange(0)]
    for batch in new.sample.batches():
        evaluate = Doubles(batch)
        rows = np.array([evaluate.column(column.values) for column in new.columns]).T
        doubtful = np.linalg.norm(rows @ basis, axis=1) >= _R_TOLERANCE * np.linalg.norm(rows, axis=1)
        found.append(batch.position_array()[doubtful])
    return np.concatenate(found)
