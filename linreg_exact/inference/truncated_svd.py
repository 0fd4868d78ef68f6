"""The truncated-SVD solution: the least-squares fit on X V, where V holds the leading right singular vectors."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import cast

import numpy as np

from linreg_exact.common.scalars import Scalar, sqrt
from linreg_exact.data.columns import Array
from linreg_exact.engines.contract import Engine, Solution
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import ONE
from linreg_exact.inference.eigen import decompose_symmetric
from linreg_exact.inference.projection import project_design
from linreg_exact.results.definitions import Truncation


@dataclass(frozen=True, eq=False)
class TruncatedSvd:
    """The retained part of a design's SVD, and the solution that the truncation replaces."""

    basis: Array  # V, with a row for each design column
    singular_values: list[Scalar]  # the retained ones, in descending order
    is_centred: bool
    untruncated: Solution

    def reduce_design(self, design: Design) -> Design:
        """Return the design whose columns are X V. Only a centred decomposition preserves the intercept."""
        indices = list(range(self.basis.shape[1]))
        columns = list(project_design(design, self.basis, indices).with_columns(indices).columns)
        columns[0] = columns[0] if self.is_centred else replace(columns[0], term="(singular vector)")
        return replace(design, columns=columns)


def truncate_svd(design: Design, engine: Engine, truncation: Truncation, untruncated: Solution) -> TruncatedSvd:
    """Return the `truncation.rank` leading dimensions of the weighted design."""
    is_centred = truncation.is_centred and design.intercept
    singular_values, vectors = compute_svd(design, engine, is_centred)
    basis = np.full((len(design.columns), truncation.rank), Fraction(0))
    basis[0, 0], retained_count = Fraction(1), truncation.rank - is_centred
    basis[is_centred:, is_centred:] = vectors[:, :retained_count]
    basis = np.vectorize(engine.number, otypes=[object])(basis)
    return TruncatedSvd(basis, singular_values[:retained_count], is_centred, untruncated)


def compute_svd(design: Design, engine: Engine, is_centred: bool) -> tuple[list[Scalar], Array]:
    """Return the singular values and right singular vectors of the weighted design, or of its centred predictors."""
    return _compute_cached_svd(design, cast(Hashable, engine), is_centred)


@lru_cache(maxsize=2)  # each rank of one design needs the same decomposition
def _compute_cached_svd(design: Design, engine: Engine, is_centred: bool) -> tuple[list[Scalar], Array]:
    columns, weights = [column.values for column in design.columns], design.weights or ONE
    gram = np.empty((len(columns), len(columns)), dtype=object)
    for row, column in itertools.combinations_with_replacement(range(len(columns)), 2):
        gram[row, column] = gram[column, row] = engine.total(columns[row] * columns[column] * weights, design.sample)
    if is_centred:
        gram = gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:] / gram[0, 0])
    eigenvalues, vectors = decompose_symmetric(gram)
    return [sqrt(engine.number(max(value, Fraction(0)))) for value in eigenvalues], vectors
