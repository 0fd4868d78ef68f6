"""Arrays in fixed point at any precision, with one bound on the error of every entry.

A number is a sum of limbs: small whole numbers, held as doubles, each 22 bits above the last. numpy and BLAS add and
multiply those without rounding, so a million rows cost a few passes and no Python loop.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb, ctx

from linreg_exact.data.columns import Array
from linreg_exact.engines.compensated import shifted
from linreg_exact.engines.exact.number.precision import magnitude
from linreg_exact.engines.pooling import run_sums

LIMB_BITS = 22
_BASE, _HALF = 2.0**LIMB_BITS, 2.0 ** (LIMB_BITS - 1)
_EXACT = 2.0**53  # doubles hold every whole number up to this
_MOST_TERMS = int(_EXACT / _HALF**2)  # products of two limbs that add up exactly
_STRETCH = 2**13
_NO_ERROR = arb(0)


class Unsure(Exception):
    """These rows are too near to zero, beside the largest, to be divided by."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows


def _power_of_two(exponent: int) -> arb:
    return arb((1, exponent))


def _log2(bound: arb) -> float:
    """At least the log of an upper bound."""
    return -math.inf if bound.is_zero() else magnitude(bound.upper())


class Fixed:
    """Entry j is within `radius` of the sum over i of limbs[i, j] * 2**(low + 22 i).

    The limbs have the array's axes in reverse, so that its rows lie side by side in memory. `bound` is at least the
    size of every limb. Carries wait until a product needs short limbs.
    """

    __slots__ = ("_reciprocal", "_size", "bound", "limbs", "low", "radius")

    def __init__(self, limbs: Array, low: int, bound: float, radius: arb = _NO_ERROR) -> None:
        self.limbs, self.low, self.bound, self.radius = limbs, low, bound, radius
        self._size: arb | None = None
        self._reciprocal: Fixed | None = None

    @classmethod
    def of(cls, values: Any, exponents: Any = 0) -> Fixed:
        """Doubles times 2**exponents, with the array's axes already in reverse."""
        if isinstance(values, Fixed):
            return values
        rest = np.array(values, dtype=np.float64)
        axis = -1 if np.ndim(exponents) else None
        peaks = np.maximum(rest.max(axis, keepdims=True), -rest.min(axis, keepdims=True))
        tops = (np.frexp(peaks)[1] + exponents)[peaks > 0]
        low, limbs = int(tops.max()) + 1 if tops.size else 0, np.empty((ctx.prec // LIMB_BITS + 1, *rest.shape))
        for count, limb in enumerate(limbs[::-1, None], 1):
            low -= LIMB_BITS
            np.rint(shifted(rest, exponents - low), out=limb)
            rest -= shifted(limb[0], low - exponents)
            if not rest.any():
                return cls(limbs[-count:], low, _HALF)
        if not np.isfinite(rest).all():  # the largest doubles round up to infinity
            raise Unsure(np.arange(0))
        return cls(limbs, low, _HALF, _power_of_two(low))

    @classmethod
    def of_balls(cls, balls: Array) -> Fixed:
        """From an array of FLINT's balls, with its axes as they are."""
        if not all(ball.is_finite() for ball in balls.flat):
            raise Unsure(np.arange(0))
        top = max(_log2(abs(ball)) for ball in balls.flat)
        if top == -math.inf:
            return cls.of(np.zeros(balls.T.shape))
        count = ctx.prec // LIMB_BITS + 1
        low = int(top) + 2 - count * LIMB_BITS
        pairs = (ball.mid().man_exp() for ball in balls.T.flat)
        whole = (int(value << (at - low) if at >= low else value >> (low - at)) for value, at in pairs)
        radius = max(ball.rad() for ball in balls.flat) + _power_of_two(low)
        return cls(_limbs_of(whole, count).reshape(count, *balls.T.shape), low, _HALF, radius)

    @classmethod
    def of_integers(cls, whole: Array) -> Fixed:
        """From an array of Python's integers, with its axes as they are."""
        count = (max(map(int.bit_length, whole.flat)) + 1) // LIMB_BITS + 1
        return cls(_limbs_of(whole.T.flat, count).reshape(count, *whole.T.shape), 0, _HALF)

    @classmethod
    def stack(cls, columns: Sequence[Fixed]) -> Fixed:
        """A matrix of these columns."""
        parts, low, count = _aligned(columns)
        limbs = np.zeros((count, len(parts), max(part.limbs.shape[-1] for _, part in parts)))
        for column, (start, part) in enumerate(parts):
            limbs[start : start + len(part.limbs), column] = part.limbs
        return cls(limbs, low, max(part.bound for _, part in parts), max(part.radius.upper() for _, part in parts))

    @classmethod
    def concatenate(cls, matrices: Sequence[Fixed]) -> Fixed:
        """One above another."""
        parts, low, count = _aligned(matrices)
        padded = [
            np.pad(part.limbs, ((start, count - start - len(part.limbs)), (0, 0), (0, 0))) for start, part in parts
        ]
        bound, radius = max(part.bound for _, part in parts), max(part.radius.upper() for _, part in parts)
        return cls(np.concatenate(padded, axis=-1), low, bound, radius)

    def balls(self) -> Array:
        """As an array of FLINT's."""
        whole = np.zeros(self.limbs.shape[1:], dtype=object)
        for limb in self.limbs[::-1]:
            whole = (whole << LIMB_BITS) + limb.astype(np.int64).astype(object)
        radius = self.radius.upper()
        return np.asarray(np.frompyfunc(lambda value: arb((value, self.low), radius), 1, 1)(whole)).T

    def exact_limbs(self) -> Array:
        """The short limbs of whole numbers that have no error."""
        self._carry()
        assert self.radius.is_zero()
        assert not self.low
        return self.limbs

    def shifted(self, exponent: int) -> Fixed:
        """Times a power of two."""
        return Fixed(self._carry().limbs, self.low + exponent, self.bound, self.radius * _power_of_two(exponent))

    def widened(self, error: arb) -> Fixed:
        """With a further error."""
        return Fixed(self._carry().limbs, self.low, self.bound, self.radius + error)

    # Carrying

    def _carry(self) -> Fixed:
        """Makes every limb short, in place, and drops those that are zero or are below the error."""
        if self.bound > _HALF:
            room = self.limbs.base
            if room is None or room.shape != (len(self.limbs) + 2, *self.limbs.shape[1:]):
                room = np.concatenate([self.limbs, np.zeros((2, *self.limbs.shape[1:]))])
            self.limbs, self.bound = _carried(room), _HALF
        while len(self.limbs) > 1 and not self.limbs[-1].any():
            self.limbs = self.limbs[:-1]
        top = self.low + LIMB_BITS * len(self.limbs)
        lowest = max(_log2(self.radius), top - ctx.prec - LIMB_BITS)
        if (dropped := min(len(self.limbs) - 1, int((lowest - self.low) // LIMB_BITS))) > 0:
            self.limbs, self.low = self.limbs[dropped:], self.low + LIMB_BITS * dropped
            self.radius += _power_of_two(self.low)
        return self

    @property
    def size(self) -> arb:
        """At least the size of every entry. Reading it makes the limbs short."""
        if self._size is None:
            top = self._carry().limbs[-1]
            peak = float(max(top.max(), -top.min())) + 0.51 * (len(self.limbs) > 1)
            self._size = peak * _power_of_two(self.low + LIMB_BITS * (len(self.limbs) - 1)) + self.radius
        return self._size

    def combined(self, combine: Callable[[Array], Array], gain: int) -> Fixed:
        """By a function of the limbs that only adds and subtracts, up to `gain` values at once."""
        if self.bound * gain > _EXACT / 2:
            self._carry()
        return Fixed(combine(self.limbs), self.low, self.bound * gain, self.radius * gain)

    # Arithmetic

    def __getitem__(self, index: Any) -> Fixed:
        return Fixed(self._carry().limbs.T[index].T, self.low, self.bound, self.radius)

    def sum(self, axis: int) -> Fixed:
        return self.combined(lambda limbs: limbs.sum(axis=-1 - axis), self.limbs.shape[-1 - axis])

    def __neg__(self) -> Fixed:
        return Fixed(-self.limbs, self.low, self.bound, self.radius)

    def __add__(self, other: Fixed | int) -> Fixed:
        parts, low, count = _aligned([self, Fixed.of(other)])
        limbs = np.zeros((count, *np.broadcast_shapes(*(part.limbs.shape[1:] for _, part in parts))))
        for start, part in parts:
            limbs[start : start + len(part.limbs)].T[...] += part.limbs.T
        (_, first), (_, second) = parts
        return Fixed(limbs, low, first.bound + second.bound, first.radius + second.radius)

    __radd__ = __add__

    def __sub__(self, other: Fixed | int) -> Fixed:
        return self + -Fixed.of(other)

    def __rsub__(self, other: int) -> Fixed:
        return -self + other

    def _plan(self, other: Fixed, terms: int) -> tuple[range, arb]:
        """For a sum of products: the places of the limbs that are worth finding, and the error."""
        size = self.size * other.size
        error, low = self.size * other.radius + self.radius * other.size, self.low + other.low
        count, overlap = len(self.limbs) + len(other.limbs) - 1, min(len(self.limbs), len(other.limbs))
        lowest = max(_log2(size) - ctx.prec, _log2(error), low) - LIMB_BITS
        if (first := min(count - 1, int((lowest - low) // LIMB_BITS))) > 0:
            error += overlap * _power_of_two(low + LIMB_BITS * (first + 1) - 1)
        return range(max(first, 0), count), error * terms

    def __mul__(self, other: Fixed | int) -> Fixed:
        return self._times(Fixed.of(other))

    def squared_lengths(self) -> Fixed:
        """Of the rows of a matrix."""
        if self._carry().limbs.shape[1] * len(self.limbs) > _MOST_TERMS // 2:
            return (self * self).sum(axis=1)
        return self._times(self, is_summed=True)

    def _times(self, other: Fixed, is_summed: bool = False) -> Fixed:
        terms = self.limbs.shape[1] if is_summed else 1
        places, error = self._plan(other, terms)
        left, right, axes = self.limbs, other.limbs, "lk...,lk...->..." if is_summed else "l...,l...->..."
        limbs = _with_room(len(places), np.broadcast_shapes(left.shape[1:], right.shape[1:])[is_summed:])
        for limb, place in zip(limbs[:, None], places, strict=True):
            start, stop = max(0, place - len(right) + 1), min(len(left), place + 1)
            if other is self:  # each product off the diagonal comes twice
                stop = (place + 1) // 2
            np.einsum(axes, left[start:stop], right[place - stop + 1 : place - start + 1][::-1], out=limb[0, ...])
            if other is self:
                limb *= 2
                limb += 0 if place % 2 else np.einsum(axes, *[left[place // 2, None]] * 2)
        bound = min(len(left), len(right)) * terms * _HALF**2
        return Fixed(limbs, self.low + other.low + LIMB_BITS * places.start, bound, error)

    __rmul__ = __mul__

    def __matmul__(self, other: Fixed) -> Fixed:
        """Many rows times a small matrix or a vector."""
        inner = self.limbs.shape[1]
        places, error = self._plan(other, inner)
        left, right = self.limbs, other.limbs
        if inner > (most := _MOST_TERMS // 2 // min(len(left), len(right))):
            return self[:, :most] @ other[:most] + self[:, most:] @ other[most:]
        banded = np.zeros((len(places), *right.shape[1:-1], len(left), inner))
        for place in range(len(left)):
            start, stop = max(places.start, place), place + len(right)
            if start < stop:
                banded[start - places.start : stop - places.start, ..., place, :] = right[start - place :]
        limbs, terms = _with_room(len(places), (*right.shape[1:-1], left.shape[-1])), len(left) * inner
        np.matmul(banded.reshape(-1, terms), left.reshape(terms, -1), out=limbs.reshape(-1, left.shape[-1]))
        return Fixed(limbs, self.low + other.low + LIMB_BITS * places.start, _EXACT / 2, error)

    def run_products(self, other: Fixed, starts: Array) -> Fixed:
        """For each run of rows, the sum of each of its columns times each of the other's. The runs come first."""
        length = self.limbs.shape[-1]
        places, error = self._plan(other, length)
        cuts = np.union1d(starts, np.arange(0, length, _MOST_TERMS)).tolist()
        left, right = self.limbs, other.limbs
        limbs = np.zeros((len(places) + 1, right.shape[1], left.shape[1], len(cuts)))
        for place in range(max(0, places.start - len(right) + 1), len(left)):
            first = max(0, places.start - place)
            partners, runs = right[first:].reshape(-1, length), map(slice, cuts, [*cuts[1:], length], strict=True)
            products = np.stack([partners[:, run] @ left[place, :, run].T for run in runs], axis=-1)
            high = np.rint(products / _BASE)
            for offset, part in enumerate((products - high * _BASE, high), first + place - places.start):
                limbs[offset : offset + len(right) - first] += part.reshape(-1, *limbs.shape[1:])
        limbs = run_sums(np.searchsorted(cuts, starts))(limbs)
        return Fixed(limbs, self.low + other.low + LIMB_BITS * places.start, max(_BASE, np.abs(limbs).max()), error)

    def __truediv__(self, other: Fixed | int) -> Fixed:
        other = Fixed.of(other)
        other._reciprocal = other._reciprocal or other.inverse_root(1)  # a constant serves many batches
        return self * other._reciprocal

    def rough(self) -> tuple[Array, int]:
        """The entries as doubles, and the even power of two that they are in units of. None may be near to zero."""
        unit = 2 * (int(max(_log2(self.size), self.low)) // 2)
        scales = np.ldexp(1.0, self.low - unit + LIMB_BITS * np.arange(len(self.limbs)))
        values = np.tensordot(scales, self.limbs, 1)
        least = max(_log2(self.radius) - unit + 8, -min(ctx.prec // 2, 400))
        if (is_small := np.abs(values) < 2.0 ** min(least, 8)).any():
            raise Unsure(np.flatnonzero(is_small))
        return values, unit

    def inverse_root(self, degree: int) -> Fixed:
        """1 / x for degree 1, and 1 / sqrt(x) for degree 2, by Newton's method."""
        values, unit = self.rough()
        root = Fixed.of(values ** (-1 / degree), -unit // degree)
        for _ in range(ctx.prec.bit_length()):
            shortfall = 1 - self * (root if degree == 1 else root * root)
            better = root + (root * shortfall).shifted(1 - degree)
            left_out = 2 * root.size * shortfall.size * shortfall.size  # bounds the series' later terms
            if shortfall.size < 0.25 and _log2(left_out) < max(_log2(better.radius), _log2(root.size) - ctx.prec):
                return better.widened(left_out)
            root = Fixed(better._carry().limbs, better.low, _HALF)
        raise Unsure(np.arange(0))


def _limbs_of(whole: Iterable[int], count: int) -> Array:
    """A row for each limb of these integers."""
    halves = int(_HALF) * ((1 << LIMB_BITS * count) - 1) // (int(_BASE) - 1)  # which makes every limb positive
    length = LIMB_BITS * count // 8 + 4
    packed = b"".join((value + halves).to_bytes(length, "little") for value in whole)
    words = np.ndarray((len(packed) // length, length - 3), "<u4", packed, strides=(length, 1))  # one at every byte
    first_bytes, shifts = np.divmod(LIMB_BITS * np.arange(count), 8)
    return np.ascontiguousarray((((words[:, first_bytes] >> shifts) & (int(_BASE) - 1)) - _HALF).T)


def _carried(limbs: Array) -> Array:
    """The same numbers in short limbs, in place, with the two highest limbs free to take the last carries.

    It works on a stretch at a time, which stays in a core's own cache.
    """
    flat = limbs.reshape(len(limbs), -1)
    for start in range(0, flat.shape[1], _STRETCH):
        stretch = flat[:, start : start + _STRETCH]
        carry = np.empty(stretch.shape[1])
        for limb, higher in pairwise(stretch):
            np.rint(np.multiply(limb, 1 / _BASE, out=carry), out=carry)
            higher += carry
            carry *= _BASE
            limb -= carry
    return flat.reshape(limbs.shape)


def _with_room(count: int, shape: tuple[int, ...]) -> Array:
    """Limbs to be filled in, below two of zeros."""
    limbs = np.empty((count + 2, *shape))
    limbs[count:] = 0
    return limbs[:count]


def _aligned(values: Sequence[Fixed]) -> tuple[list[tuple[int, Fixed]], int, int]:
    """On the largest one's grid of bits: each with the place of its lowest limb, that grid's low, and its limbs."""
    grid, parts = max(values, key=lambda value: value.limbs.size).low, []
    for value in values:
        if value.bound > _EXACT / 4 or (value.low - grid) % LIMB_BITS:
            value._carry()
        if excess := (value.low - grid) % LIMB_BITS:
            value = Fixed(value.limbs * 2.0**excess, value.low - excess, _HALF * 2.0**excess, value.radius)
        parts.append(value)
    low = min(part.low for part in parts)
    placed = [((part.low - low) // LIMB_BITS, part) for part in parts]
    return placed, low, max(start + len(part.limbs) for start, part in placed)
