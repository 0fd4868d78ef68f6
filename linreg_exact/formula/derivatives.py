"""Forward-mode differentiation of expressions, in doubles."""

from typing import Any

import numpy as np

from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Apply, Choice, Evaluator, Expression, Transform, Variable

_RELATIVE_STEP = 2.0**-20


class Derivative(Evaluator):
    """Evaluates the derivative of an expression by the raw column `name`, on the rows of `evaluate`."""

    def __init__(self, evaluate: Doubles, name: str) -> None:
        super().__init__()
        self._evaluate, self._name = evaluate, name

    def leaf(self, expression: Expression) -> float:
        return float(isinstance(expression, Variable) and expression.name == self._name)

    def apply(self, expression: Apply) -> Any:
        if self._name not in expression.names:
            return 0.0
        values, slopes = list(map(self._evaluate, expression.operands)), list(map(self, expression.operands))
        if isinstance(expression, Choice):
            return np.where(values[0] != 0, slopes[1], slopes[2])
        if isinstance(expression, Transform):  # by a central difference, so that a function needs no second definition
            function, step = expression.pointwise.on_doubles, _RELATIVE_STEP * values[0]
            rise = function(values[0] + step) - function(values[0] - step)
            return np.where(step == 0, 0, rise / (2 * step)) * slopes[0]
        match expression.function:
            case "+":
                return sum(slopes)
            case "-":
                return slopes[0] - slopes[1]
            case "*":
                return slopes[0] * values[1] + values[0] * slopes[1]
            case "/":
                return (slopes[0] - self._evaluate(expression) * slopes[1]) / values[1]
        by_exponent = np.where(slopes[1] == 0, 0, self._evaluate(expression) * np.log(values[0]) * slopes[1])
        return np.where(values[0] == 0, 0, values[1] * values[0] ** (values[1] - 1) * slopes[0] + by_exponent)
