"""The rounding error that a model's raw columns carry, which decides when a design column is aliased.

A combination is an array with a coefficient for each design column up to the candidate, whose coefficient is 1.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.formula.derivatives import Derivative
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, Apply, Constant, Expression, Variable

# Derivatives are evaluated in doubles, so a cancellation beyond this factor cannot be measured.
MIN_CANCELLATION_FACTOR = 2.0**-48
# A column is involved in a near-dependency if its term has at least this fraction of the candidate's norm.
_MIN_INVOLVEMENT = 1e-4


class InputError:
    """The rounding error of the inputs of `design`, on the rows that it uses."""

    def __init__(self, design: Design) -> None:
        self._design, self._columns = design, [column.values for column in design.columns]
        self._get_raw_error, self._get_decimal_unit = cache(self._find_raw_error), cache(self._find_decimal_unit)
        self._get_error, self._is_explained = cache(self._find_error), cache(self._fit_unweighted)

    def get_relative_error(self, index: int) -> Fraction:
        """Return the error of design column `index` taken alone, as a fraction of its norm."""
        return self._get_error(self._columns[index], True)

    def _find_error(self, expression: Expression, includes_inputs: bool) -> Fraction:
        if isinstance(expression, Variable):
            return self._get_raw_error(expression.name) if includes_inputs else Fraction(0)
        if not isinstance(expression, Apply) or not expression.names:  # a constant, or a column of 0 and 1
            return Fraction(0)
        own_error = Fraction(0) if _is_polynomial(expression) else DOUBLE.input_rounding
        return max(own_error, *(self._get_error(operand, includes_inputs) for operand in expression.operands))

    def _iterate_numbers(self, name: str) -> Iterator[Numbers]:
        columns = (block.columns[name] for block in self._design.sample.blocks())
        is_numeric = isinstance(self._design.sample.frame.heads[name], Numbers)
        return (column for column in (columns if is_numeric else ()) if isinstance(column, Numbers))

    def _find_raw_error(self, name: str) -> Fraction:
        return next(filter(None, (column.rounding() for column in self._iterate_numbers(name))), Fraction(0))

    def _find_decimal_unit(self, name: str) -> float:
        """Return the unit in the finest decimal place of a column of decimal text, or 0 for any other column."""
        decimals = (column.exact for column in self._iterate_numbers(name) if column.exact)
        exponent = min((int(each.exponents.min()) for each in decimals if each.denominator == 1), default=0)
        return 10.0**exponent if exponent < 0 and self._get_raw_error(name) else 0

    def _iterate_batches(self) -> Iterator[tuple[Doubles, Array]]:
        """Yield an evaluator for each batch of rows, with the square roots of the weights."""
        for evaluate in map(Doubles, self._design.sample.batches()):
            yield evaluate, np.sqrt(evaluate.column(self._design.weights or ONE))

    def _compute_sensitivity(
        self, terms: Sequence[tuple[float, Expression]], name: str, get_scale: Callable[[Doubles, Array], Array]
    ) -> float:
        """Return the norm of the derivative of the sum of `terms` by raw column `name`, times `get_scale`'s rows."""
        norms = []
        for evaluate, root_weights in self._iterate_batches():
            differentiate = Derivative(evaluate, name)
            slopes = sum(coefficient * differentiate(column) for coefficient, column in terms if name in column.names)
            norms.append(_compute_norm(slopes * get_scale(evaluate, root_weights)))
        return math.hypot(*norms)

    @np.errstate(all="ignore")
    def compute_cancellation_factor(self, combination: Array, term_norms: Array) -> float:
        """Return the fraction of its columns' separate errors that remains in `combination`.

        The error of a raw column is common to every column that is computed from it, so it can cancel, as between x
        and its square. `term_norms` are the norms of the combination's terms, in any common unit.
        """
        indices = np.flatnonzero(term_norms > MIN_CANCELLATION_FACTOR**2 * term_norms.max()).tolist()
        terms = [(float(combination[index]), self._columns[index]) for index in indices]
        names = [name for _, column in terms for name in column.names if self._get_raw_error(name)]
        if self._design.has_independent_errors or len(names) == len(set(names)):
            return 1.0
        separate = joint = 0.0
        for coefficient, column in terms:
            batches = self._iterate_batches()
            norm = abs(coefficient) * math.hypot(*(_compute_norm(each.column(column) * root) for each, root in batches))
            separate += float(self._get_error(column, True)) * norm
            joint += float(self._get_error(column, False)) * norm
        for name in dict.fromkeys(names):

            def get_error_scale(evaluate: Doubles, root_weights: Array, name: str = name) -> Array:
                return np.asarray(np.nan_to_num(evaluate.block.columns[name].doubles) * root_weights)

            joint += float(self._get_raw_error(name)) * self._compute_sensitivity(terms, name, get_error_scale)
        return max(joint / separate, MIN_CANCELLATION_FACTOR) if joint < separate < math.inf else 1.0

    def is_explained_by_decimal_rounding(self, term_norms: Array) -> bool:
        """Return whether the candidate is decimal text whose unweighted remainder is within the text's rounding.

        `term_norms` are the norms of the terms of its combination. The rounding is half a unit in the finest decimal
        place of the columns involved.
        """
        involved = tuple(np.flatnonzero(term_norms >= _MIN_INVOLVEMENT * term_norms[-1]).tolist())
        if self._design.has_independent_errors or len(involved) < 2 or involved[-1] != len(term_norms) - 1:
            return False
        *others, candidate = (self._columns[index] for index in involved)
        names = set(filter(self._get_decimal_unit, candidate.names))
        return bool(names) and all(names.isdisjoint(other.names) for other in others) and self._is_explained(involved)

    @np.errstate(all="ignore")
    def _fit_unweighted(self, indices: tuple[int, ...]) -> bool:
        """Regress the last of these design columns on the others, and compare its remainder with their rounding."""
        columns, factor = [self._columns[index] for index in indices], np.zeros((len(indices),) * 2)
        for evaluate, root_weights in self._iterate_batches():
            rows = np.column_stack([evaluate.column(column) for column in columns])[root_weights > 0]
            factor = np.asarray(np.linalg.qr(np.vstack([factor, rows]), mode="r"))
        if not np.isfinite(factor).all() or not factor.diagonal()[:-1].all():
            return False
        combination = [*(-np.linalg.solve(factor[:-1, :-1], factor[:-1, -1])).tolist(), 1.0]
        terms = list(zip(combination, columns, strict=True))
        names = dict.fromkeys(name for column in columns for name in column.names if self._get_decimal_unit(name))
        sensitivity = sum(self._compute_sensitivity(terms, name, lambda _, root: root > 0) for name in names)
        # The margin keeps a column that is exactly on the limit, such as two values that are one unit apart.
        return bool(abs(factor[-1, -1]) < 0.99 * sensitivity * min(map(self._get_decimal_unit, names)) / 2)


def _compute_norm(values: Array) -> float:
    """Return the Euclidean norm of `values`, with no overflow in their squares."""
    peak = float(np.abs(values).max())
    return peak * float(np.linalg.norm(values / peak)) if peak else 0.0


def _is_polynomial(step: Apply) -> bool:
    """Whether the step keeps exact inputs exact. A log or a quotient of columns is held only to a double's digits."""
    last = step.operands[-1]
    if step.function == "^":
        return isinstance(last, Constant) and float(last.value).is_integer() and last.value >= 0
    return step.function in ("+", "-", "*", "ifelse") or (step.function == "/" and not last.names)
