"""A design's columns in compensated arithmetic, so that a product such as x * z is not rounded to a double."""

from collections.abc import Mapping
from fractions import Fraction
from functools import reduce

import numpy as np

from linreg_exact.data.columns import Array, Column, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.engines.compensated import Compensated
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ARITHMETIC, Apply, Constant, Expression, Variable, is_binary


class CompensatedColumns:
    """Arithmetic and whole powers keep about 100 bits. Other functions are numpy's own, on doubles."""

    def __init__(self, block: Block) -> None:
        self._block, self._doubles = block, Doubles(block)
        self._values: dict[Expression, Compensated] = {}

    def __call__(self, expression: Expression) -> Compensated:
        if expression not in self._values:
            with np.errstate(all="ignore"):
                self._values[expression] = self._evaluate(expression)
        return self._values[expression]

    def matrix(self, expressions: list[Expression]) -> Compensated:
        """With one row for each expression."""
        matrix = Compensated(np.empty((len(expressions), len(self._block))))
        for row, expression in enumerate(expressions):
            if is_a_double(expression, self._block.columns):
                matrix.high[row] = self._doubles(expression)
            else:
                matrix[row] = self(expression)
        return matrix

    def _evaluate(self, expression: Expression) -> Compensated:
        plain = self._doubles.column(expression)
        if is_a_double(expression, self._block.columns):
            return Compensated(plain)
        if isinstance(expression, Constant):
            return Compensated(plain, np.full_like(plain, float(Fraction(expression.value) - Fraction(plain[0]))))
        if isinstance(expression, Variable):
            return Compensated(plain, _tail(self._block.columns[expression.name]))
        assert isinstance(expression, Apply)
        result = self._apply(expression)
        if result is None:
            return Compensated(plain)
        is_finite = np.isfinite(result.high)  # an overflow on the way makes NaN of what doubles can still give
        return (
            result
            if is_finite.all()
            else Compensated(np.where(is_finite, result.high, plain), np.where(is_finite, result.low, 0))
        )

    def _apply(self, step: Apply) -> Compensated | None:
        last = step.operands[-1]
        if step.function == "^":
            is_whole = isinstance(last, Constant) and float(last.value).is_integer() and last.value >= 1
            return self(step.operands[0]) ** int(last.value) if isinstance(last, Constant) and is_whole else None
        if step.function == "sqrt":
            return self(last).sqrt()
        if step.function == "abs":
            return self(last) * np.sign(self(last).high)
        return reduce(ARITHMETIC[step.function], map(self, step.operands)) if step.function in ARITHMETIC else None


def is_a_double(expression: Expression, columns: Mapping[str, Column]) -> bool:
    """Whether doubles hold the expression's values in full. This engine takes decimal text as doubles."""
    if isinstance(expression, Variable):
        column = columns[expression.name]
        return not (isinstance(column, Numbers) and column.exact and column.precision is None)
    if isinstance(expression, Constant):
        return not isinstance(expression.value, Fraction) or expression.value == float(expression.value)
    if isinstance(expression, Apply):
        rest = [operand for operand in expression.operands if not is_binary(operand)]
        return expression.function == "*" and len(rest) <= 1 and all(is_a_double(each, columns) for each in rest)
    return True


def _tail(column: Column) -> Array:
    """What the nearest doubles leave out of long integers and of fractions."""
    assert isinstance(column, Numbers)
    assert column.exact
    if column.integer and column.exact.mantissas.dtype == np.int64:
        last_bits = column.exact.mantissas & 2047  # a double holds the other 53
        return np.asarray((column.exact.mantissas - last_bits).astype(np.float64) - column.doubles + last_bits)
    pairs = zip(column.fractions(), column.doubles.tolist(), strict=True)
    return np.array([0.0 if exact is None else float(exact - Fraction(double)) for exact, double in pairs])
