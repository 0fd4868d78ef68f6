"""The eigendecomposition of a symmetric matrix, by the cyclic Jacobi method in decimal arithmetic."""

import decimal
import itertools
from decimal import Decimal
from fractions import Fraction

import numpy as np

from linreg_exact.common.numerals import rounding_to
from linreg_exact.common.scalars import Precise, Scalar, to_float
from linreg_exact.data.columns import Array

_WORKING_DIGITS = 80
_RESULT_DIGITS = 40
_OFF_DIAGONAL_TOLERANCE = Decimal("1e-60")  # relative to the geometric mean of the two diagonal entries
_MAX_SWEEPS = 30  # convergence is quadratic, but the rounding errors in a null space need not meet the tolerance


def decompose_symmetric(matrix: Array) -> tuple[list[Fraction], Array]:
    """Return the eigenvalues in descending order, and a matrix of fractions whose columns are the eigenvectors."""
    with decimal.localcontext(rounding_to(_WORKING_DIGITS)):
        work = np.vectorize(_to_decimal, otypes=[object])(matrix)
        vectors = np.vectorize(Decimal, otypes=[object])(np.eye(len(work)))
        for _ in range(_MAX_SWEEPS):
            rotations = [_rotate(work, vectors, *pair) for pair in itertools.combinations(range(len(work)), 2)]
            if not any(rotations):
                break
    order = np.argsort(np.diagonal(work))[::-1]
    to_fractions = np.vectorize(lambda value: Fraction(rounding_to(_RESULT_DIGITS).plus(value)), otypes=[object])
    return list(to_fractions(np.diagonal(work)[order])), to_fractions(vectors[:, order])


def _to_decimal(value: Scalar) -> Decimal:
    return value.decimal(_WORKING_DIGITS) if isinstance(value, Precise) else Decimal(to_float(value))


def _rotate(work: Array, vectors: Array, row: int, column: int) -> bool:
    """Annihilate `work[row, column]` in place by a plane rotation. Return False if it is already negligible."""
    entry, first, second = work[row, column], work[row, row], work[column, column]
    if entry * entry <= _OFF_DIAGONAL_TOLERANCE**2 * abs(first * second):
        return False
    cotangent = (second - first) / (2 * entry)  # of twice the angle
    tangent = (1 / (abs(cotangent) + (cotangent * cotangent + 1).sqrt())).copy_sign(cotangent)
    cosine = 1 / (tangent * tangent + 1).sqrt()
    rotation, pair = np.array([[cosine, tangent * cosine], [-tangent * cosine, cosine]]), [row, column]
    vectors[:, pair] = vectors[:, pair] @ rotation
    work[:, pair] = work[:, pair] @ rotation
    work[pair] = work[:, pair].T
    work[np.ix_(pair, pair)] = [[first - tangent * entry, Decimal(0)], [Decimal(0), second + tangent * entry]]
    return True
