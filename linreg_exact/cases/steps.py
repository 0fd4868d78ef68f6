"""A document's own arithmetic, such as a sum of squares from rounded coefficients, repeated step by step."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from linreg_exact.api.backends import backend_named
from linreg_exact.cases.quantities import name_in
from linreg_exact.common.scalars import Number, Scalar
from linreg_exact.formula.arguments import bind, flag
from linreg_exact.formula.design import line_design
from linreg_exact.formula.expressions import Constant, Evaluator, Expression, OnObjects, Pointwise, total_of
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Call, Literal, Name, Node, parse
from linreg_exact.formula.translate import Translator
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL
from linreg_exact.results.description import Description
from linreg_exact.results.fitted import Backend, FittedModel


def calculate(steps: str, model: FittedModel, quantity: Callable[[str], Number | None]) -> Scalar:
    """Steps are R's arithmetic on the data's columns, on `predicted` and `residuals`, and on quantity ids."""
    return _Calculator(model, quantity).scalar(parse(steps))


class _Scalars(Evaluator):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend

    def transform(self, function: Pointwise, values: Any) -> Any:
        return function.definition(values, OnObjects(self._backend.number))

    def leaf(self, expression: Expression) -> Scalar:
        return self._backend.number(expression.value if isinstance(expression, Constant) else np.nan)


class _Calculator(Translator):
    def __init__(self, model: FittedModel, quantity: Callable[[str], Number | None]) -> None:
        super().__init__(model.design.sample.frame)
        self._model, self._backend, self._quantity = model, backend_named(model.engine_name), quantity

    @np.errstate(all="ignore")
    def scalar(self, node: Node) -> Scalar:
        if (expression := self.number(node)).names:
            raise node.place.error("This is a column, where one number is needed.")
        value: Scalar = _Scalars(self._backend)(expression)
        return value

    def name(self, node: Name) -> Expression:
        design = self._model.design
        if node.name in self.frame.heads:
            return super().name(node)
        if node.name not in ("predicted", "residuals"):
            if name_in(node.name) == "steps":
                raise node.place.error("One calculation cannot use another. Write its steps out.")
            return Constant(np.nan if (value := self._quantity(node.name)) is None else value)
        columns = (design.columns[column].values for column in self._model.kept)
        parts = [Constant(estimate) * column for estimate, column in zip(self._model.estimates, columns, strict=True)]
        predicted = total_of(parts + ([design.offset] if design.offset else []))
        return predicted if node.name == "predicted" else design.response - predicted

    def call(self, call: Call) -> Expression:
        match call.function:
            case "sum" | "mean" | "var" | "sd":
                return Constant(getattr(self._describe(bind(call, ("x",))["x"]), call.function))
            case "quantile":
                bound = bind(call, ("x", "probs"), required=2)
                return Constant(self._describe(bound["x"]).quantiles([_literal(bound["probs"], 0, 1)])[0])
            case "cor":
                bound = bind(call, ("x", "y"), required=2)
                line = line_design(self.number(bound["x"]), self.number(bound["y"]), self.frame)
                return Constant(self._backend.fit(line, Fraction(0)).correlation(LEVEL, ALTERNATIVES[0]).r)
            case "pt" | "qt":
                bound = bind(call, ("x", "df", "lower.tail"), required=2)
                df, lower = _literal(bound["df"], 1, 10**12), flag(bound.get("lower.tail"), True)
                if call.function == "pt":
                    return Constant(self._backend.pt(self.scalar(bound["x"]), df, lower=lower))
                return Constant(self._backend.qt(_literal(bound["x"], 0, 1), df, lower=lower))
            case "[":
                column, row = (self.number(call.arguments[0]), int(_literal(call.arguments[1], 1, self.frame.length)))
                sample = Sample.complete(self.frame, {column: "the column"}).only(np.array([row - 1]))
                return Constant(self._backend.total(column, sample) if sample.length else np.nan)
        return super().call(call)

    def _describe(self, node: Node) -> Description:
        return Description(self.number(node), self.frame, self._backend)


def _literal(node: Node, lowest: int, highest: int) -> Fraction:
    if not isinstance(node, Literal) or not isinstance(node.value, Fraction) or not lowest <= node.value <= highest:
        raise node.place.error(f"Expected a number from {lowest} to {highest}.")
    return node.value
