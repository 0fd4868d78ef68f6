"""Matrices of `Real` whose entries share one evaluation, which FLINT does at once."""

import math
import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq

from linreg_exact.data.columns import Array
from linreg_exact.engines.exact.number.real import Real, Rule, real_array
from linreg_exact.engines.exact.number.surd import Exact


def entries(
    shape: tuple[int, int],
    balls: Callable[[int], Any],
    exact: Callable[[int, int], Exact],
    input_bits: Callable[[], int],
) -> Array:
    """`balls` gives the whole matrix at a precision, and `exact` gives one entry."""
    at_precision = cache(balls)

    def ball(row: int, column: int) -> arb:
        value: arb = at_precision(ctx.prec)[row, column]
        return value

    rules = (Rule(partial(ball, *index), partial(exact, *index), input_bits) for index in np.ndindex(shape))
    return np.fromiter(map(Real, rules), dtype=object, count=math.prod(shape)).reshape(shape)


def _balls(matrix: Array, bits: int) -> arb_mat:
    return arb_mat(len(matrix), matrix.shape[1], [value.ball(bits) for value in matrix.flat])


def _has_special(*arrays: Array) -> bool:
    return any(value.special is not None for array in arrays for value in array.flat)


def exact_dot(left: Array, right: Array) -> Exact:
    """A factor that is zero spares its partner, which may have no exact value."""
    pairs = ((first, second) for first, second in zip(left, right, strict=True) if second and first)
    return reduce(operator.add, (first.exact() * second.exact() for first, second in pairs), fmpq())


def matmul(left: Array, right: Array) -> Array:
    """The product of two matrices."""
    left, right = left.copy(), right.copy()  # they are read later, and the caller may have written to them by then
    if _has_special(left, right):
        return np.full((len(left), right.shape[1]), Real.of(math.nan))
    return entries(
        (len(left), right.shape[1]),
        lambda bits: _balls(left, bits) * _balls(right, bits),
        lambda row, column: exact_dot(left[row], right[:, column]),
        cache(lambda: max((value.input_bits() for value in (*left.flat, *right.flat)), default=0)),
    )


def dots(left: Array, right: Array) -> Array:
    """Of each row of one matrix with the same row of another."""
    products = (matmul(first[None], second[:, None])[0, 0] for first, second in zip(left, right, strict=True))
    return np.asarray(real_array(products))


def inverse_form(matrix: Array, vector: Array) -> Real:
    """v' inv(M) v, or NaN if M is singular."""
    size = len(vector)

    def determinant(square: Array) -> Real:
        def ball(*values: arb) -> arb:
            return arb_mat(len(square), len(square), values).det()

        return Real(
            Rule(ball, lambda *values: _exact_determinant(np.array(values).reshape(square.shape))), *square.flat
        )

    if _has_special(matrix, vector) or not (divisor := determinant(matrix)):
        return Real.of(math.nan)
    bordered = np.full((size + 1, size + 1), Real.of(0))
    bordered[:size, :size], bordered[size, :size], bordered[:size, size] = matrix, vector, vector
    return -determinant(bordered) / divisor


def _exact_determinant(rows: Array) -> Exact:
    """By elimination in Python, since the entries may be surds."""
    product: Exact = fmpq(1)
    while len(rows):
        pivot = next((index for index, value in enumerate(rows[:, 0]) if value != 0), None)
        if pivot is None:
            return fmpq()
        row, rest = rows[pivot], np.delete(rows, pivot, axis=0)
        product = product * row[0] * (-1) ** pivot
        rows = rest[:, 1:] - np.outer(rest[:, 0] / row[:1], row[1:])
    return product
