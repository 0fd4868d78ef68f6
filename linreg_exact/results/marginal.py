"""Marginal means as combinations of the coefficients, from the reference grid of Searle, Speed and Milliken (1980).

The grid has every combination of the factors' levels. As in emmeans, a numeric column stands at its mean, unless it
has only two values: then it has both. A marginal mean is the plain average of the predictions at one level.
"""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError, LinregError, suggestion
from linreg_exact.common.scalars import to_float
from linreg_exact.data.columns import Array, Column, Labels, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import (
    ZERO,
    Constant,
    Evaluator,
    Expression,
    Logical,
    OnObjects,
    Pointwise,
    Variable,
)
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Call, names_in, nodes_in
from linreg_exact.results.fitted import Backend
from linreg_exact.results.tables import Combinations

ADJUSTMENTS = ("none", "bonferroni", "holm")


@dataclass(frozen=True)
class _Axis:
    """The values that one column of the data has in the grid."""

    labels: list[str]
    column: Column
    rows: Array | None  # of the data, that hold these values; None for a mean


class Grid:
    """For the marginal means of some factors, each named by its column or as the formula has it."""

    def __init__(self, design: Design, factors: Sequence[str], backend: Backend) -> None:
        self._design, self._backend = design, backend
        names = dict.fromkeys(name for source in design.predictors for name in source.names)
        self._axes = {name: self._axis(name) for name in names}
        self.factors = [self._column_named(factor) for factor in factors]
        if not self.factors or len(set(self.factors)) < len(self.factors):
            raise LinregError("Marginal means need one factor, or several different ones.")
        if math.prod(len(self._axes[name].labels) for name in self.factors) > limits.COLUMNS:
            raise DataError(f"There would be more than {limits.COLUMNS:,} marginal means.")
        self._evaluators: dict[tuple[str, ...], _OnGrid] = {}

    def _column_named(self, factor: str) -> str:
        known = {name: name for name, axis in self._axes.items() if axis.rows is not None}
        known |= {each.label: each.source.names[0] for each in self._design.factors if each.source.names[0] in known}
        if factor not in known:
            raise LinregError(f"{factor!r} is not a factor of the model. {suggestion(str(factor), known)}")
        return known[factor]

    def _axis(self, name: str) -> _Axis:
        sample, variable = self._design.sample, Variable(name)
        factors = [each for each in self._design.factors if name in each.source.names]
        factors = [each for each in factors if not isinstance(each.source, Logical)]
        block = sample.frame.only(name).take(sample.positions())
        if block.columns[name].missing.any():
            raise DataError(f"{name!r} has missing values that the formula fills in, so it has no place in a grid.")
        if isinstance(block.columns[name], Labels) and self._is_taken_as_numbers(name):
            raise DataError(f"For marginal means, make as.numeric({name}) a column of the data first.")
        values = block.columns[name].doubles
        if (
            not factors
            and isinstance(block.columns[name], Numbers)
            and ((values > values.min()) & (values < values.max())).any()
        ):
            return _Axis([""], Numbers(np.array([to_float(self._mean(name))])), None)
        block = block.take(np.unique(values, return_index=True)[1])
        labels = Doubles(block).labels(variable)
        texts, order = [str(text) for text in labels.texts()], np.arange(len(block))
        if isinstance(block.columns[name], Labels):
            order = np.array([*map(texts.index, labels.in_order(set(texts)))])
        for factor in reversed(factors):  # the first names the levels. As in emmeans, the column alone orders them.
            if len(block) == 1:
                raise DataError(f"{name!r} has only one value in the fitted rows, so it has no marginal means.")
            if factor.source.names != (name,) or len(factor.levels) != len(block):
                raise DataError(f"For marginal means, make {factor.label} a column of the data first.")
            texts = [str(text) for text in Doubles(block).labels(factor.source).texts()]
        return _Axis([texts[row] for row in order], block.columns[name].take(order), block.position_array()[order])

    def _is_taken_as_numbers(self, name: str) -> bool:
        """emmeans holds such a factor at the mean of its codes, which is none of its levels."""
        nodes = (
            node for each in (self._design.terms.variables[1:] if self._design.terms else ()) for node in nodes_in(each)
        )
        return any(
            isinstance(node, Call) and node.function == "as.numeric" and name in (each.name for each in names_in(node))
            for node in nodes
        )

    def _mean(self, name: str) -> Any:
        sample = self._design.sample
        return self._backend.total(Variable(name), sample) / sample.length

    def numbers(self, name: str) -> Array:
        """A column's values in the grid, in the backend's own numbers."""
        rows, frame = self._axes[name].rows, self._design.sample.frame
        if rows is None:
            return np.array([self._mean(name)], dtype=object)
        samples = (Sample.at(frame, np.array([row])) for row in rows)
        return np.array([self._backend.total(Variable(name), sample) for sample in samples], dtype=object)

    @property
    def levels(self) -> list[tuple[str, ...]]:
        """Those of each mean. The first factor varies fastest."""
        backwards = itertools.product(*(self._axes[name].labels for name in reversed(self.factors)))
        return [combination[::-1] for combination in backwards]

    @property
    def averaged(self) -> list[str]:
        """The columns over whose levels the means are taken."""
        return [name for name, axis in self._axes.items() if len(axis.labels) > 1 and name not in self.factors]

    @np.errstate(all="ignore")
    def _average(self, expression: Expression) -> Array:
        """An expression's average at each level. It is evaluated only along the axes that it reads."""
        others = [name for name in self._axes if name in expression.names and name not in self.factors]
        names = (*reversed(self.factors), *others)
        shape = [len(self._axes[name].labels) for name in names]
        if math.prod(shape) > limits.GRID_ROWS:
            raise DataError(f"The reference grid has more than {limits.GRID_ROWS:,} rows.")
        if names not in self._evaluators:
            places = dict(zip(names, np.indices(shape).reshape(len(shape), -1), strict=True))
            block = Block({name: self._axes[name].column.take(places[name]) for name in names}, range(math.prod(shape)))
            self._evaluators[names] = _OnGrid(self, block, places, self._backend)
        values = np.broadcast_to(np.asarray(self._evaluators[names](expression), dtype=object), math.prod(shape))
        by_level = values.reshape(math.prod(shape[: len(self.factors)]), -1)
        return np.asarray(by_level.sum(axis=1) / by_level.shape[1] if by_level.shape[1] > 1 else by_level[:, 0])

    @cached_property
    def means(self) -> Combinations:
        """One for each level."""
        design = self._design
        columns = [
            self._average(each) for each in (*(column.values for column in design.columns), design.offset or ZERO)
        ]
        return Combinations([" ".join(levels) for levels in self.levels], np.array(columns[:-1]).T, columns[-1])

    @cached_property
    def pairs(self) -> Combinations:
        """Each mean less each later one."""
        means, names = self.means, self._contrast_names()
        first, second = np.triu_indices(len(names), 1)
        if len(first) > limits.PAIRS:
            raise DataError(f"There would be more than {limits.PAIRS:,} pairs.")
        zero = self._backend.number(0)
        less = np.frompyfunc(lambda left, right: zero if left is right else left - right, 2, 1)
        labels = [f"{names[left]} - {names[right]}" for left, right in zip(first, second, strict=True)]
        return Combinations(labels, *(less(each[first], each[second]) for each in (means.matrix, means.offsets)))

    def _contrast_names(self) -> list[str]:
        """emmeans puts a factor's name before levels that are numbers, and brackets a name that holds an operator."""
        are_numbers = (
            all(re.fullmatch(r"-?[0-9.]+(e[+-]?[0-9]+)?", each) for each in self._axes[name].labels)
            for name in self.factors
        )
        prefixes = [name * is_numeric for name, is_numeric in zip(self.factors, are_numbers, strict=True)]
        names = (" ".join(map(str.__add__, prefixes, levels, strict=True)) for levels in self.levels)
        return [f"({name})" if re.search(r"[-+*/]", name) else name for name in names]


class _OnGrid(Evaluator):
    """Evaluates expressions on part of a grid, as arrays of a backend's numbers."""

    def __init__(self, grid: Grid, block: Block, places: dict[str, Array], backend: Backend) -> None:
        super().__init__()
        self._grid, self._doubles, self._places, self._number = grid, Doubles(block), places, backend.number
        self._convert_double = cache(backend.number)  # equal values share one object, which `pairs` cancels by identity

    def leaf(self, expression: Expression) -> Any:
        if isinstance(expression, Constant):
            return self._number(expression.value)
        if isinstance(expression, Variable):
            return self._grid.numbers(expression.name)[self._places[expression.name]]
        values, inverse = np.unique(self._doubles.column(expression), return_inverse=True)
        return np.array(list(map(self._convert_double, values.tolist())), dtype=object)[inverse]

    def transform(self, function: Pointwise, values: Any) -> Any:
        return np.frompyfunc(lambda value: function.definition(value, OnObjects(self._number)), 1, 1)(values)
