"""Expressions in doubles. This also settles, for both engines, which rows are missing and each row's level."""

from functools import lru_cache
from typing import Any

import numpy as np

from linreg_exact.common.numerals import as_character
from linreg_exact.data.columns import Array, Labels, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.formula.expressions import (
    Apply,
    Constant,
    Evaluator,
    Expression,
    Indicator,
    Labelled,
    Logical,
    Lookup,
    Variable,
)

COMPARISONS: dict[str, np.ufunc] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}

_level_name = lru_cache(maxsize=2**12)(as_character)


class Doubles(Evaluator):
    """Evaluates expressions on one block's doubles."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block
        self._labels: dict[Expression, Labels] = {}

    def column(self, expression: Expression) -> Array:
        """With one value per row, even for a constant."""
        values: Array = self(expression)
        return values if np.ndim(values) else np.broadcast_to(values, len(self.block))

    def apply(self, expression: Apply) -> Any:
        with np.errstate(all="ignore"):  # a NaN is a missing row, and the caller reports an Inf
            return super().apply(expression)

    def leaf(self, expression: Expression) -> Any:
        match expression:
            case Variable(name=name):
                return self.block.columns[name].doubles
            case Constant(value=value):
                return np.float64(float(value))
            case Indicator(operands=[factor], level=level):
                labels = self.labels(factor)
                return (labels.codes == labels.positions.get(level, -2)).astype(np.float64)
            case Labelled():
                return self.labels(expression).doubles
            case Lookup(operands=[factor], get_value=get_value):
                labels = self.labels(factor)
                codes, inverse = np.unique(labels.codes, return_inverse=True)
                return np.array([get_value(labels.levels[code]) if code >= 0 else np.nan for code in codes])[inverse]
        assert isinstance(expression, Logical)
        return self._decide(expression)

    def _decide(self, logical: Logical) -> Any:
        if logical.function == "is":  # a label's comparison with text, which is missing where the label is
            (indicator,) = logical.operands
            return np.where(self.labels(indicator.operands[0]).missing, np.nan, self(indicator))
        left, right = self(logical.operands[0]), self(logical.operands[-1])
        if logical.function == "is.na":
            return np.isnan(left).astype(np.float64)
        if logical.function == "%in%":
            return self._is_among(logical) * ~np.isnan(left) * 1.0
        unknown = np.isnan(left) | np.isnan(right)
        if logical.function == "&":
            return np.where((left == 0) | (right == 0), 0, np.where(unknown, np.nan, 1))
        if logical.function == "|":
            return np.where((abs(left) > 0) | (abs(right) > 0), 1, np.where(unknown, np.nan, 0))
        if _needs_whole_numbers(logical, self.block):
            left, right = map(_WholeNumbers(self.block), logical.operands)
        return np.where(unknown, np.nan, COMPARISONS[logical.function](left, right))

    def _is_among(self, logical: Logical) -> Array:
        evaluate = _WholeNumbers(self.block) if _needs_whole_numbers(logical, self.block) else self
        values, *choices = map(evaluate, logical.operands)
        return np.isin(values, np.array(choices))

    def labels(self, expression: Expression) -> Labels:
        """The expression taken as a factor."""
        if expression not in self._labels:
            self._labels[expression] = self._as_labels(expression)
        return self._labels[expression]

    def _as_labels(self, expression: Expression) -> Labels:
        column = self.block.columns[expression.name] if isinstance(expression, Variable) else None
        if isinstance(column, Labels):
            return column
        if isinstance(expression, Labelled):
            return Labels(expression.codes(self), expression.levels)
        if isinstance(expression, Logical):
            return Labels.from_truth(self.column(expression))
        numbers = column or Numbers(self.column(expression))
        present = ~numbers.missing
        integers = numbers.exact.mantissas if numbers.integer and numbers.exact else None
        values, codes = np.unique((numbers.doubles if integers is None else integers)[present], return_inverse=True)
        names = [_name_level(value, numbers.integer) for value in values.tolist()]
        levels = {name: position for position, name in enumerate(dict.fromkeys(names))}  # 15 digits tell them apart
        all_codes = np.full(len(numbers), -1)
        all_codes[present] = np.array([levels[name] for name in names], dtype=int)[codes]
        return Labels(all_codes, tuple(levels))


class _WholeNumbers(Evaluator):
    """Sums and products of integer columns, in Python's integers."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self._block = block

    def leaf(self, expression: Expression) -> Any:
        if isinstance(expression, Constant):
            return np.array(expression.value, dtype=object)
        column = self._block.columns[expression.names[0]]
        assert isinstance(column, Numbers)
        if column.exact and column.integer:
            return column.exact.mantissas.astype(object)
        return np.array([value or 0 for value in column.fractions()], dtype=object)


def _needs_whole_numbers(comparison: Logical, block: Block) -> bool:
    """Whether it compares integers that are too long for doubles to tell apart. R has no such integers."""
    columns = [block.columns[name] for name in comparison.names]
    if not all(isinstance(column, Numbers) and (column.integer or not column.precision) for column in columns):
        return False
    nodes = [node for operand in comparison.operands for node in operand.walk()]
    if not all(
        isinstance(node, Variable | Constant) or getattr(node, "function", "") in ("+", "-", "*") for node in nodes
    ):
        return False
    sizes = [np.nanmax(np.abs(column.doubles), initial=0) for column in columns]
    return bool(max(sizes, default=0) >= 2**53)


def _name_level(value: float, integer: bool) -> str:
    return str(int(value)) if integer else _level_name(value)
