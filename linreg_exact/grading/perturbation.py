"""Problems that differ from a given one by no more than a stable method's rounding errors.

A stable method gives the exact answer to a problem whose columns have each moved by a few roundings of their norms.
A move at random would miss the few directions that matter, so the moves here are along those: within the span of the
columns, along the residuals, and in the single rows whose values are graded.

An SVD is only normwise backward stable, so for a truncated SVD every column moves in proportion to the largest
singular value.
"""

import math
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np

from linreg_exact.cases.values import Values
from linreg_exact.common.errors import DataError
from linreg_exact.common.precision import Precision
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import ONE, Constant, Expression, Variable
from linreg_exact.formula.sample import Sample
from linreg_exact.grading.digits import to_value
from linreg_exact.inference.model import Model

ROUNDINGS = 8
SAFETY_FACTOR = 2  # a tolerance is this many times the error that the roundings cause
# In a long sum, errors can all fall one way. Householder QR leaves those in the span and in the first rows.
# The worst case is one rounding per row. A BLAS product U'y reaches one per 23 rows on nist/smls09.
ROWS_PER_ROUNDING = 16
# LAPACK's bidiagonal QR iteration sets an entry to zero at about 100 unit roundoffs, which is its backward error.
_SVD_ROUNDINGS = 100
# Relative to the smallest retained singular value. With a larger perturbation, a truncation would predict no digit.
_MAX_SVD_PERTURBATION = Fraction(1, 100)


class Perturbations:
    """Makes nearby problems, and solves each exactly."""

    def __init__(self, truth: Values, precision: Precision) -> None:
        self._truth, self._design, self._roundoff = truth, truth.model.design, precision.roundoff
        root_weights = np.sqrt(self._design.sample.doubles(self._design.weights or ONE))
        self._max_root_weight = float(root_weights.max())
        self._root_weights = root_weights / self._max_root_weight
        self._long_roundings = ROUNDINGS + self._design.sample.length / ROWS_PER_ROUNDING
        self._directions = self._find_directions()

    def _weighted(self, column: Expression) -> Array:
        values: Array = self._design.sample.doubles(column) * self._root_weights
        if not np.isfinite(values).all():
            raise DataError("A column of the design is too large for a double, so no implementation can take it.")
        return values

    def _find_directions(self) -> Array:
        """The orthonormal columns of Q, with the residuals' direction last."""
        design = self._design
        columns = [*(design.columns[column].values for column in self._truth.model.kept), design.target]
        matrix = np.column_stack([self._weighted(column) for column in columns])
        peaks = np.abs(matrix).max(axis=0)
        return np.linalg.qr(matrix / np.where(peaks > 0, peaks, 1)).Q

    def _noise(self, random: np.random.Generator) -> Array:
        """One column's move, in roundings of its norm."""
        rank, longer = self._truth.model.rank, self._long_roundings
        sizes = np.where(np.arange(self._directions.shape[1]) < rank, longer, ROUNDINGS)
        noise = self._directions @ (sizes * random.uniform(-1, 1, len(sizes)))
        graded = np.flatnonzero(np.isin(self._design.sample.positions() + 1, self._truth.settings.rows))
        single = np.union1d(graded, [0])
        noise[single] += np.where(single <= rank, longer, ROUNDINGS) * random.uniform(-1, 1, len(single))
        return np.asarray(noise / np.where(self._root_weights > 0, self._root_weights, 1))

    def _move(self, column: Expression, noise: Expression, min_norm: Fraction = Fraction(0)) -> Expression:
        values = self._weighted(column)
        peak = float(np.abs(values).max())
        norm = Fraction(peak) * Fraction(float(np.linalg.norm(values / (peak or 1))))
        return Constant(max(norm, min_norm) * Fraction(self._roundoff)) * noise

    def _compute_svd_norm(self, model: Model, column_index: int) -> Fraction:
        """Return the norm to which an SVD's backward error in a column is relative, or 0 if no SVD includes it."""
        if not model.svd or (model.svd.is_centred and not column_index):
            return Fraction(0)
        largest, smallest = (Fraction(to_value(model.svd.singular_values[index]) or 0) for index in (0, -1))
        limit = smallest * _MAX_SVD_PERTURBATION / Fraction(self._long_roundings * self._roundoff)
        return min(largest * Fraction(_SVD_ROUNDINGS, ROUNDINGS), limit) / Fraction(self._max_root_weight)

    def row_rounding(self) -> Decimal:
        """The error that any one weighted residual takes on from its fitted value."""
        design = self._design
        peak = np.abs(self._weighted(design.response)).max()
        heaviest = Decimal(design.sample.doubles(design.weights or ONE).max()).sqrt()
        return Decimal(peak) * heaviest * Decimal(self._long_roundings * self._roundoff)

    def solved(self, seed: int) -> Values:
        """The values of one nearby problem."""
        truth, design, random = self._truth, self._design, np.random.Generator(np.random.PCG64(seed))
        noise = {f"(noise {index})": self._noise(random) for index in range(len(design.columns) + 1)}
        for_response, *for_columns = map(Variable, noise)
        response = design.response + self._move(design.response, for_response)
        if design.offset:
            response = response + self._move(design.offset, for_response)
        sample = _with_columns(design.sample, noise)

        def refit(model: Model) -> Model:
            columns = list(model.design.columns)
            for index, (column, by) in enumerate(zip(model.design.columns, for_columns, strict=False)):
                move = self._move(column.values, by, self._compute_svd_norm(model, index))
                columns[index] = replace(column, values=column.values + move)
            return model.fit_perturbed(replace(model.design, columns=columns, response=response, sample=sample))

        fit = refit(truth.model)
        new = truth.new and self._moved_new_rows(truth.new, fit.design, list(noise), random)
        return replace(truth, model=fit, new=new, smaller=truth.smaller and refit(truth.smaller))

    def _moved_new_rows(self, new: Design, fitted: Design, names: list[str], random: np.random.Generator) -> Design:
        size = ROUNDINGS / math.sqrt(self._design.sample.length)  # a row's share of a column's norm
        noise = {name: size * random.uniform(-1, 1, new.sample.length) for name in names}
        return replace(new, columns=fitted.columns, sample=_with_columns(new.sample, noise))


def _with_columns(sample: Sample, columns: dict[str, Array]) -> Sample:
    frame, positions = sample.frame, sample.positions()
    for name, values in columns.items():
        column = np.zeros(frame.length)
        column[positions] = values
        frame = frame.with_column(name, Numbers(column))
    return replace(sample, frame=frame.in_memory())
