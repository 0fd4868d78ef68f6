"""A model's numbers at the working precision: its design, response, offset and weights."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np

from linreg_exact.common.progress import tracked
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import (
    ONE,
    ZERO,
    Apply,
    Choice,
    Constant,
    Evaluator,
    Expression,
    Transform,
    Variable,
)
from linreg_exact.formula.sample import Sample
from linreg_exact.reference import arithmetic
from linreg_exact.reference.arithmetic import Context, Mpf, number
from linreg_exact.reference.number import FIRST_DIGITS, Converged

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": arithmetic.divide, "^": arithmetic.power}


@dataclass(frozen=True, eq=False)
class Row:
    """One row of a model. Rows that are the same in every column are held once, with their count."""

    x: Sequence[Mpf]  # its entries in every column of the design, aliased or not
    y: Mpf
    offset: Mpf
    weight: Mpf
    count: int


class DistinctRows:
    """The rows of a sample that differ in the columns that some expressions read."""

    def __init__(self, sample: Sample, expressions: Sequence[Expression]) -> None:
        self._names = list(dict.fromkeys(name for expression in expressions for name in expression.names))
        self._blocks: list[Block] = []
        groups = [np.arange(0)]
        for block in sample.blocks():
            first, group = block.distinct(self._names)
            groups.append(group + sum(map(len, self._blocks)))
            self._blocks.append(block.take(first))
        self.index: Array = np.concatenate(groups)  # of the distinct row that each row of the sample is
        self.counts: list[int] = np.bincount(self.index).tolist()
        constants = (node.value for each in expressions for node in each.walk() if isinstance(node, Constant))
        self._least = max((value.least for value in constants if isinstance(value, Converged)), default=FIRST_DIGITS)

    def columns(self, mp: Context, expressions: Sequence[Expression]) -> list[list[Mpf]]:
        """Each expression's value on each distinct row."""
        evaluators = [_Columns(mp, block) for block in self._blocks]
        return [[value for each in evaluators for value in each(column)] for column in tracked(expressions, "columns")]

    def least_digits(self) -> int:
        """A working precision that holds a product of two inputs with room to spare, so that none of it is lost."""
        columns = (block.columns[name] for block in self._blocks for name in self._names)
        longest = max((_length(column) for column in columns if isinstance(column, Numbers)), default=0)
        digits = self._least
        while digits < FIRST_DIGITS / 2 + 2 * longest:
            digits *= 2
        return digits


def _length(column: Numbers) -> float:
    """The digits of its largest value, in the largest unit that makes every value a whole number."""
    values = {abs(value) for value in column.fractions() if value}
    if not values:
        return 0
    scale = math.lcm(*(value.denominator for value in values))
    return math.log10(max(values) * scale // math.gcd(*(value.numerator for value in values)))


class _Columns(Evaluator):
    def __init__(self, mp: Context, block: Block) -> None:
        super().__init__()
        self._mp, self._block, self._doubles = mp, block, Doubles(block)
        own = {name: getattr(arithmetic, name) for name in ("log", "sqrt", "sin", "cos")}
        self._functions: Any = SimpleNamespace(number=mp.mpf, exp=mp.exp, atan=mp.atan, **own)

    def leaf(self, expression: Expression) -> list[Mpf]:
        mp = self._mp
        if isinstance(expression, Constant):
            return [Converged.of(expression.value).at(mp)] * len(self._block)
        column = self._block.columns[expression.name] if isinstance(expression, Variable) else None
        if isinstance(column, Numbers) and column.exact:
            return [mp.nan if value is None else number(mp, value) for value in column.fractions()]
        # A double, or else a level or a comparison, which is worth 0 or 1.
        return list(map(cache(mp.mpf), self._doubles.column(expression).tolist()))

    def apply(self, expression: Apply) -> list[Mpf]:
        operands = [self(operand) for operand in expression.operands]
        if isinstance(expression, Transform):
            return [expression.pointwise.definition(value, self._functions) for value in operands[0]]
        if isinstance(expression, Choice):
            return [test if test != test else yes if test else no for test, yes, no in zip(*operands, strict=True)]
        return list(map(partial(reduce, _OPERATORS[expression.function]), zip(*operands, strict=True)))


class Problem:
    """The rows of a design. New rows, which are to be predicted, have no response."""

    def __init__(self, design: Design, has_response: bool = True) -> None:
        response = design.response if has_response else ZERO
        self._expressions = [response, design.offset or ZERO, design.weights or ONE]
        self._expressions += [column.values for column in design.columns]
        self.distinct = DistinctRows(design.sample, self._expressions)
        self._rows: dict[Context, list[Row]] = {}

    def rows(self, mp: Context) -> list[Row]:
        """R: `model.matrix(fit)`, with the response, the offset and the weights."""
        if mp not in self._rows:
            cells = zip(self.distinct.counts, *self.distinct.columns(mp, self._expressions), strict=True)
            self._rows[mp] = [Row(x, y, offset, weight, count) for count, y, offset, weight, *x in cells]
        return self._rows[mp]
