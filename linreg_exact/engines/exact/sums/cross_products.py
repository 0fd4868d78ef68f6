"""X'WX with no rounding: the only step of a fit that touches the rows."""

import copy
import itertools
import operator
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, cast

import numpy as np
from flint import arb, ctx, fmpq

from linreg_exact.data.columns import Array
from linreg_exact.engines.exact.number.real import Real, Rule, real_array
from linreg_exact.engines.exact.number.surd import Exact, NotExact, rational, with_common_root
from linreg_exact.engines.exact.sums.atoms import scaled_integers
from linreg_exact.engines.exact.sums.block_sums import summed
from linreg_exact.engines.exact.sums.gram import Gram, product
from linreg_exact.engines.exact.sums.pointwise import Reals
from linreg_exact.engines.exact.sums.polynomials import UNIT, Expansion, Monomial, Polynomial, computed_factors
from linreg_exact.engines.grouping import Grouping
from linreg_exact.formula.expressions import ONE, Apply, Constant, Expression, Variable
from linreg_exact.formula.sample import Sample

_MOST_QUOTIENTS = 2_000  # rows for which an exact sum of quotients, such as 1/x, has a size worth having

_SHORT_POLYNOMIAL = 4  # terms, on average
_SPARE_MONOMIALS = 150
FEWEST_GROUPS = 12  # from this many columns, a factor is worth holding apart
NEAR_BITS = 256

to_balls = np.frompyfunc(arb, 1, 1)


@dataclass(frozen=True)
class Rationals:
    """Each column is a rational one times a scale, which may be a surd. `gram` is that of the rational columns."""

    gram: Gram
    scales: Array
    are_exact: Array  # for each column; otherwise it holds approximations


class CrossProducts:
    """The weighted cross-products of some columns, as balls at any precision or as exact values."""

    def __init__(self, columns: Sequence[Expression], weights: Expression | None, sample: Sample) -> None:
        # `column_total` reads the one entry of a pair of columns from the dense part.
        self._grouping = Grouping.find(columns[:-1] if len(columns) > 2 else (), FEWEST_GROUPS)
        self._polynomials = _expanded([columns[index] for index in self._grouping.others(len(columns))])
        monomials = (monomial for column in self._polynomials for monomial in column)
        self._basis = list(dict.fromkeys([*[UNIT] * bool(self._grouping), *monomials]))
        self._weights = _as_monomial(weights) if weights else UNIT
        self._sample = sample
        self._sums: dict[int, Array] = {}
        self._balls: dict[tuple[int, int], Gram] = {}  # of all the columns, by precision
        self._chosen = list(range(len(columns)))
        self._rationals: dict[bool, Rationals | None] = {}  # of the chosen columns, by whether they are exact
        self._computed = np.array([computed_factors(monomial) for monomial in self._basis])
        self._is_approximate = bool(self._computed.any() or computed_factors(self._weights))

    def of_columns(self, chosen: Sequence[int]) -> CrossProducts:
        """Those of some of the columns, with no further pass over the rows."""
        part = copy.copy(self)
        part._chosen, part._rationals = [self._chosen[index] for index in chosen], {}
        return part

    def _basis_sums(self, bits: int) -> Array:
        bits = bits if self._is_approximate else 0
        if bits not in self._sums:
            self._sums[bits] = summed(self._sample, self._basis, self._weights, bits, self._grouping)
        return self._sums[bits]

    def balls(self, bits: int) -> Gram:
        """Combined at the working precision, from rows that are good to `bits`."""
        if (bits, ctx.prec) not in self._balls:
            self._balls[bits, ctx.prec] = self._all_balls(bits)
        return self._balls[bits, ctx.prec].take(self._chosen)

    def _all_balls(self, bits: int) -> Gram:
        sums = np.asarray(to_balls(self._basis_sums(bits)))
        if self._is_approximate:  # each term is off by at most 2**-bits per computed factor; then Cauchy-Schwarz
            norms = np.sqrt(np.concatenate([sums.diagonal(), sums[len(self._basis) :, 0]]))
            computed = np.pad(self._computed, (0, len(self._grouping)))
            factors = np.add.outer(computed, self._computed) + computed_factors(self._weights)
            errors = np.outer(norms, norms[: len(self._basis)]) * factors.astype(object)
            sums = sums + errors * np.asarray(arb(0, (1, 1 - bits)))
        return self._combined(
            sums, [[each.ball(bits) for each in column.values()] for column in self._polynomials], arb
        )

    def exact(self) -> Rationals:
        """Raises NotExact if some column has no rational form."""
        rationals = self._in_rationals(is_exact=True)
        if rationals is None or not rationals.scales.all():
            raise NotExact
        return rationals

    def nearly_exact(self) -> Rationals:
        """From computed atoms that are good to `NEAR_BITS`. A column that has no rational form has a scale of zero."""
        rationals = self._in_rationals(is_exact=not self._is_approximate)
        assert rationals
        return rationals

    def _in_rationals(self, is_exact: bool) -> Rationals | None:
        if is_exact not in self._rationals:
            self._rationals[is_exact] = None
            with suppress(NotExact):
                sums = self._row_by_row() if is_exact and self._is_approximate else self._basis_sums(NEAR_BITS)
                # The exact form of a column can be long, so it is found only for those that are chosen.
                others = self._grouping.others(len(self._polynomials) + len(self._grouping))
                is_chosen = np.isin(others, self._chosen).tolist()
                forms = [_rational_form(*each) for each in zip(self._polynomials, is_chosen, strict=True)]
                gram, count = self._combined(sums, [form[1] for form in forms], fmpq), len(self._grouping)
                scales = gram.in_order(np.array([form[0] for form in forms], dtype=object), np.full(count, fmpq(1)))
                are_exact = [is_exact or not any(map(computed_factors, column)) for column in self._polynomials]
                exactness = gram.in_order(np.array(are_exact), np.ones(count, dtype=bool))
                self._rationals[is_exact] = Rationals(
                    gram.take(self._chosen), scales[self._chosen], exactness[self._chosen]
                )
        return self._rationals[is_exact]

    def input_bits(self) -> int:
        """The length of the longest number that goes into the sums."""
        return self._input_bits

    @cached_property
    def _input_bits(self) -> int:
        atoms = {atom for monomial in (*self._basis, self._weights) for atom, _ in monomial}
        leaves = {node for atom in atoms for node in atom.walk()}
        constants = [Real.of(node.value) for node in leaves if isinstance(node, Constant)]
        constants += [coefficient for column in self._polynomials for coefficient in column.values()]
        lengths = [constant.input_bits() for constant in constants]
        for block in self._sample.blocks():
            for variable in (node for node in leaves if isinstance(node, Variable)):
                present = np.flatnonzero(~block.columns[variable.name].missing)  # `a | b` can do without one of them
                lengths += [scaled_integers(variable, block.take(present), 0).height_bits()] if len(present) else []
        return max(lengths)

    def _combined(self, sums: Array, coefficients: Sequence[Sequence[Any]], number: type) -> Gram:
        """From the monomials' sums to the columns', given the coefficients of each column's polynomial."""
        positions = {monomial: position for position, monomial in enumerate(self._basis)}
        places = [[positions[monomial] for monomial in column] for column in self._polynomials]

        def combine(rows: Array) -> Array:
            if sum(map(len, places)) > _SHORT_POLYNOMIAL * len(places):
                matrix = np.full((len(places), len(self._basis)), number(0))
                for row, own, factors in zip(matrix, places, coefficients, strict=True):
                    row[own] = factors
                return product(matrix, rows)

            def scaled(position: int, factor: Any) -> Any:
                return rows[position] if factor == 1 else rows[position] * np.asarray(factor, dtype=object)

            return np.array(
                [reduce(np.add, map(scaled, *column, strict=True)) for column in zip(places, coefficients, strict=True)]
            )

        half, count = combine(sums.T).T, len(self._basis)
        return Gram(combine(half[:count]), half[count:], sums[count:, 0], self._grouping, number)

    def _row_by_row(self) -> Array:
        if self._sample.length > _MOST_QUOTIENTS:
            raise NotExact
        sums: Any = 0
        for block in self._sample.blocks():
            evaluate = Reals(block)
            *columns, weights = (_exact_monomial(evaluate, monomial) for monomial in (*self._basis, self._weights))
            weighted, totals = (np.array(columns) * weights).T, np.full((len(self._grouping) + 1, len(columns)), fmpq())
            np.add.at(totals, self._grouping.codes(block), weighted)
            sums = sums + np.vstack([np.array(columns) @ weighted, totals[:-1]])
        return np.asarray(np.frompyfunc(rational, 1, 1)(sums))

    def entry(self, row: int, column: int) -> Real:
        """One cross-product of dense columns."""

        def exact() -> Exact:
            rationals = self.exact()
            return cast(Exact, rationals.gram.dense[row, column] * rationals.scales[row] * rationals.scales[column])

        return Real(Rule(lambda: self.balls(max(ctx.prec, NEAR_BITS)).dense[row, column], exact, self.input_bits))


def column_total(expression: Expression, sample: Sample) -> Real:
    """The exact sum of a column."""
    is_product = isinstance(expression, Apply) and expression.function == "*"  # its factors have half the degree
    return CrossProducts(expression.operands if is_product else [ONE, expression], None, sample).entry(0, 1)


def power_sums(x: Expression, degree: int, sample: Sample) -> list[Real]:
    """The sums of the powers of x, from 0 to twice the degree."""
    sums = CrossProducts(list(itertools.accumulate([ONE, *[x] * degree], operator.mul)), None, sample)
    return [sums.entry(power // 2, power - power // 2) for power in range(2 * degree + 1)]


def _expanded(columns: Sequence[Expression]) -> list[Polynomial]:
    """Products of splines and the like can have far more monomials than columns. Then each column is an atom."""
    expand, monomials = Expansion(), set[Monomial]()
    for column in columns:
        monomials.update(expand(column))
        if len(monomials) > _SPARE_MONOMIALS + 2 * len(columns):
            return [expand(each) if _is_monomial(each) else Polynomial.atom(each) for each in columns]
    return list(map(expand, columns))


def _as_monomial(column: Expression) -> Monomial:
    """A product of raw columns stays one. Anything else is a single atom."""
    (monomial, coefficient), *others = Expansion()(column).items()
    return cast(Monomial, monomial) if not others and coefficient == 1 else next(iter(Polynomial.atom(column)))


def _is_monomial(column: Expression) -> bool:
    return all(node.function == "*" for node in column.walk() if isinstance(node, Apply))


def _rational_form(column: Polynomial, is_wanted: bool) -> tuple[Exact, list[fmpq]]:
    with suppress(NotExact):
        if is_wanted:
            return with_common_root([coefficient.exact() for coefficient in column.values()])
    return fmpq(), [fmpq()] * len(column)


def _exact_monomial(evaluate: Reals, monomial: Monomial) -> Array:
    values = real_array([1] * len(evaluate.block))
    for atom, power in monomial:
        values = values * evaluate.column(atom) ** power
    return np.fromiter((value.exact() for value in values), dtype=object)
