"""Columns cut into small integers, whose products BLAS adds with no rounding at all."""

import itertools
from collections import defaultdict

import numpy as np

from linreg_exact.data.columns import Array
from linreg_exact.engines.compensated import SLICE_BITS, shifted

# A column is the sum over positions of slice * 2**position. Each slice holds integers within
# 2**SLICE_BITS, as doubles, and the positions are SLICE_BITS apart.
type Slices = dict[int, Array]

_BASE = float(2**SLICE_BITS)
_RARE = 64
_ANCHOR = 1.5 * 2.0 ** (52 + SLICE_BITS)
_NOTHING = np.empty(0)
_MASK = 2**SLICE_BITS - 1


def cut_doubles(values: Array, top: int, leftovers: list[Array] | None = None) -> Slices:
    """`values` are smaller in size than 2**top.

    In most columns a few small values need a fourth slice, which would nearly double the work on every row.
    Given `leftovers`, those rows are listed there instead, and their slices are not to be used.
    """
    position = top - SLICE_BITS
    rest = shifted(values, -position)
    if position > 0 and (lost := shifted(rest, position) != values).any():  # tiny values underflowed
        gap = 40 * SLICE_BITS
        lost |= np.abs(rest) < 2.0 ** (SLICE_BITS - gap)
        large, small = (cut_doubles(np.where(lost, 0, values), top), cut_doubles(np.where(lost, values, 0), top - gap))
        return large | small | {shared: large[shared] + small[shared] for shared in large.keys() & small.keys()}
    slices = {}
    while True:
        slices[position] = whole = np.trunc(rest)
        unfinished = rest != whole
        if not (count := np.count_nonzero(unfinished)):
            return _without_zeros(slices)
        if leftovers is not None and len(slices) >= 3 and count * _RARE < len(values):
            leftovers.append(unfinished)
            return _without_zeros(slices)
        rest -= whole
        rest *= _BASE
        position -= SLICE_BITS


def _without_zeros(slices: Slices) -> Slices:
    """Only a wide-ranging column has enough empty slices to be worth the look."""
    return slices if len(slices) <= 6 else {position: part for position, part in slices.items() if part.any()}


def cut_integers(values: Array) -> Slices:
    """From int64, or from Python ints of any length."""
    slices: Slices = {}
    while values.dtype == object and max(values.max(), -values.min()) >= 2**63:
        word = (values & (2**63 - 1)).astype(np.int64)
        for shift in (0, SLICE_BITS, 2 * SLICE_BITS):
            slices[len(slices) * SLICE_BITS] = ((word >> shift) & _MASK).astype(np.float64)
        values = values >> 63
    values = values.astype(np.int64, copy=False)
    while values.max() > _MASK or values.min() < -_MASK:
        slices[len(slices) * SLICE_BITS] = (values & _MASK).astype(np.float64)
        values = values >> SLICE_BITS
    slices[len(slices) * SLICE_BITS] = values.astype(np.float64)
    return _without_zeros(slices)


def gather(table: Slices, rows: Array) -> Slices:
    """These rows of each slice."""
    return {position: part[rows] for position, part in table.items()}


def mask(slices: Slices, indicator: Array) -> Slices:
    """The slices times a column of 0 and 1."""
    return {position: part * indicator for position, part in slices.items()}


def multiply(left: Slices, right: Slices) -> Slices:
    """Long multiplication, on every row at once."""
    pairs: dict[int, list[tuple[Array, Array]]] = defaultdict(list)
    for (left_position, left_part), (right_position, right_part) in itertools.product(left.items(), right.items()):
        pairs[left_position + right_position].append((left_part, right_part))
    product: Slices = {}
    carry, spare = None, np.empty_like(next(iter(left.values()), _NOTHING))
    for position in range(min(pairs, default=0), max(pairs, default=-1) + 1, SLICE_BITS):
        part = carry
        for first, second in pairs.get(position, ()):
            part = first * second if part is None else np.add(part, np.multiply(first, second, out=spare), out=part)
        assert part is not None
        np.add(part, _ANCHOR, out=spare)
        spare -= _ANCHOR  # what is left is the nearest multiple of the base
        part -= spare
        product[position], carry = part, spare * (1 / _BASE)
    while carry is not None and (size := max(carry.max(), -carry.min())):
        position += SLICE_BITS
        higher = np.trunc(carry * (1 / _BASE)) if size > _BASE else None
        product[position], carry = carry if higher is None else carry - higher * _BASE, higher
    return product if len(product) <= 8 else _without_zeros(product)
