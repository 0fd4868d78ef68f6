"""A block's atoms as integers, and its monomials as slices of them, a batch of rows at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from flint import fmpq

from linreg_exact.data.columns import Array, Decimals, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.sums import slices
from linreg_exact.engines.exact.sums.pointwise import approximate
from linreg_exact.engines.exact.sums.polynomials import Monomial, is_computed
from linreg_exact.engines.exact.sums.slices import Slices
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Expression, Variable, is_binary


@dataclass(frozen=True)
class SlicedAtom:
    """One raw column, ready to be cut into slices."""

    cut: Callable[[slice, list[Array] | None], Slices]  # given rows, and where to list any that it leaves out
    unit: fmpq  # the atom is its slices times this


@dataclass(frozen=True)
class ScaledIntegers:
    """Row i is integers[i] * base**steps[i] * unit."""

    integers: Array
    steps: Array
    base: int
    unit: fmpq

    def height_bits(self) -> int:
        """At least the length of any row's numerator or denominator."""
        largest = max(int(self.integers.max()), -int(self.integers.min())) * self.base ** int(self.steps.max())
        return int(max((largest * self.unit.p).bit_length(), self.unit.q.bit_length()))

    def whole(self) -> Array:
        """As Python ints on one scale."""
        return np.asarray(self.integers.astype(object) * self.base ** self.steps.astype(object))


def scaled_integers(atom: Expression, block: Block, bits: int) -> ScaledIntegers:
    """Exactly, unless the atom is computed: then each row is within 2**-bits of itself."""
    if is_computed(atom):
        integers, exponent = approximate(atom, block, bits)
        return ScaledIntegers(integers, np.zeros(len(block), dtype=int), 2, fmpq(2) ** exponent)
    if decimals := _decimals(atom, block):
        lowest = int(decimals.exponents.min())
        return ScaledIntegers(
            decimals.mantissas, decimals.exponents - lowest, 10, fmpq(10) ** lowest / decimals.denominator
        )
    fractions, exponents = np.frexp(Doubles(block).column(atom))
    lowest = int(exponents.min())
    return ScaledIntegers((fractions * 2**53).astype(np.int64), exponents - lowest, 2, fmpq(2) ** (lowest - 53))


def _decimals(atom: Expression, block: Block) -> Decimals | None:
    column = block.columns[atom.name] if isinstance(atom, Variable) else None
    return column.exact if isinstance(column, Numbers) else None


def _slice_atom(atom: Expression, block: Block, bits: int) -> SlicedAtom:
    if is_computed(atom):  # real data repeat their values, and a log takes far longer than a sort
        first, groups = block.distinct(atom.names)
        distinct = scaled_integers(atom, block.take(first), bits)
        table = slices.cut_integers(distinct.integers)
        return SlicedAtom(lambda rows, _: slices.gather(table, groups[rows]), distinct.unit)
    if _decimals(atom, block):
        return _slice_decimals(scaled_integers(atom, block, bits))
    values = Doubles(block).column(atom)
    top = int(np.frexp(max(values.max(), -values.min()))[1])
    return SlicedAtom(lambda rows, leftovers: slices.cut_doubles(values[rows], top, leftovers), fmpq(1))


def _slice_decimals(column: ScaledIntegers) -> SlicedAtom:
    mantissas, steps = column.integers, column.steps
    powers = [10**step for step in range(int(steps.max()) + 1)]
    if max(int(mantissas.max()), -int(mantissas.min()), 1) * powers[-1] < 2**63:
        integers = mantissas * np.array(powers)[steps]
        return SlicedAtom(lambda rows, _: slices.cut_integers(integers[rows]), column.unit)
    table = slices.cut_integers(np.array(powers, dtype=object))
    return SlicedAtom(
        lambda rows, _: slices.multiply(slices.cut_integers(mantissas[rows]), slices.gather(table, steps[rows])),
        column.unit,
    )


class SlicedBlock:
    """A block's raw columns, each prepared once."""

    def __init__(self, block: Block, bits: int) -> None:
        self.block, self._bits = block, bits
        self._atoms: dict[Expression, SlicedAtom] = {}

    def atom(self, atom: Expression) -> SlicedAtom:
        if atom not in self._atoms:
            self._atoms[atom] = _slice_atom(atom, self.block, self._bits)
        return self._atoms[atom]

    def unit(self, monomial: Monomial) -> fmpq:
        units = (self.atom(atom).unit ** power for atom, power in monomial if not is_binary(atom))
        return math.prod(units, start=fmpq(1))


class SlicedBatch:
    """The slices of some of a block's rows."""

    def __init__(self, sliced: SlicedBlock, rows: slice, may_leave_rows: bool = False) -> None:
        self.sliced, self._rows = sliced, rows
        self.leftovers: list[Array] | None = [] if may_leave_rows else None
        self._powers: dict[tuple[Expression, int], Slices] = {}
        self.length = len(sliced.block.positions[rows])

    @cached_property
    def _doubles(self) -> Doubles:
        return Doubles(self.sliced.block.take(self._rows))

    def _power(self, atom: Expression, power: int) -> Slices:
        """Only powers are kept for reuse. Plain columns are quick to cut again, and would crowd the cache."""
        if power == 1:
            return self.sliced.atom(atom).cut(self._rows, self.leftovers)
        if (atom, power) not in self._powers:
            self._powers[atom, power] = slices.multiply(self._power(atom, power - 1), self._power(atom, 1))
        return self._powers[atom, power]

    def monomial(self, monomial: Monomial) -> Slices:
        factors = [self._power(atom, power) for atom, power in monomial if not is_binary(atom)]
        result = reduce(slices.multiply, factors) if factors else None
        for indicator in (self._doubles.column(atom) for atom, _ in monomial if is_binary(atom)):
            result = {0: indicator} if result is None else slices.mask(result, indicator)
        return {0: np.ones(self.length)} if result is None else result
