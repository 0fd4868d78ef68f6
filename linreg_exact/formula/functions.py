"""The functions that a formula may call. To add one, add an entry to `FUNCTIONS`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common.errors import FormulaError
from linreg_exact.formula import bases, conditions, factors, splines
from linreg_exact.formula.arguments import Arguments, bind
from linreg_exact.formula.contrasts import KINDS
from linreg_exact.formula.expressions import SQRT, Expression, Pointwise, Transform
from linreg_exact.formula.syntax import IDENTIFIER, MEMBERSHIP_OPERATORS, Call, Literal, Node, nodes_in
from linreg_exact.formula.variables import Factor, Numeric

if TYPE_CHECKING:
    from linreg_exact.formula.translate import Translator


_MORE = "more-functions"
_CONSTANTS = ("c", "cbind", "matrix", *KINDS)  # they make only arguments


@dataclass(frozen=True)
class Function:
    """It has `value` if it can stand inside other arithmetic, or `variable` if it must be a whole variable."""

    parameters: tuple[str, ...]
    value: Callable[[Call, Arguments, Translator], Expression] | None = None
    variable: Callable[[Call, Arguments, Translator], Numeric | Factor] | None = None
    positional: int = 9  # how many parameters need no keyword
    makes_factor: bool = False
    takes_labels: bool = False  # so its first argument's text need not be numbers
    feature: str = ""  # that an implementation must declare, beyond "transforms", to be sent it

    def bind(self, call: Call) -> Arguments:
        """The call's arguments, by parameter name."""
        return bind(call, self.parameters, positional=self.positional)


def _of_each_value(pointwise: Pointwise, feature: str = "") -> Function:
    def value(call: Call, bound: Arguments, translator: Translator) -> Expression:
        return Transform(call.function, (translator.number(bound["x"]),), pointwise)

    return Function(("x",), value=value, feature=feature)


def _log(call: Call, bound: Arguments, translator: Translator) -> Expression:
    natural = Pointwise(np.log, lambda x, m: m.log(x))
    logs = {name: Transform("log", (translator.number(node),), natural) for name, node in bound.items()}
    return logs["x"] / logs["base"] if "base" in logs else logs["x"]


def _of_factor(
    make: Callable[[Call, Arguments, Translator], Factor], *parameters: str, feature: str = _MORE
) -> Function:
    return Function(parameters, variable=make, makes_factor=True, takes_labels=True, feature=feature, positional=3)


def _offset(call: Call, bound: Arguments, translator: Translator) -> Numeric | Factor:
    return translator.as_variable(call, translator.number(bound["object"]))


FUNCTIONS = {
    "I": Function(("x",), value=lambda call, bound, translator: translator.number(bound["x"])),
    "log": Function(("x", "base"), value=_log),
    "log10": _of_each_value(Pointwise(np.log10, lambda x, m: np.divide(m.log(x), m.log(m.number(10))))),
    "log2": _of_each_value(Pointwise(np.log2, lambda x, m: np.divide(m.log(x), m.log(m.number(2))))),
    "exp": _of_each_value(Pointwise(np.exp, lambda x, m: m.exp(x))),
    "sqrt": _of_each_value(SQRT),
    "abs": _of_each_value(Pointwise(np.abs, lambda x, m: abs(x))),
    "log1p": _of_each_value(Pointwise(np.log1p, lambda x, m: m.log(x + 1)), _MORE),
    "sin": _of_each_value(Pointwise(np.sin, lambda x, m: m.sin(x)), _MORE),
    "cos": _of_each_value(Pointwise(np.cos, lambda x, m: m.cos(x)), _MORE),
    "ifelse": Function(("test", "yes", "no"), value=conditions.ifelse, feature=_MORE),
    "is.na": Function(("x",), value=conditions.is_na, takes_labels=True, feature=_MORE),
    "as.numeric": Function(("x",), value=factors.as_numeric, takes_labels=True, feature=_MORE),
    "factor": _of_factor(factors.factor, "x", "levels", "labels", "ordered", feature=""),
    "as.factor": _of_factor(factors.factor, "x", feature=""),
    "ordered": _of_factor(factors.factor, "x", "levels", "labels"),
    "relevel": _of_factor(factors.relevel, "x", "ref"),
    "C": _of_factor(factors.with_contrasts, "object", "contr", "how.many", "base"),
    "cut": Function(
        ("x", "breaks", "labels", "include.lowest", "right", "dig.lab", "ordered_result"),
        variable=factors.cut,
        makes_factor=True,
        feature=_MORE,
    ),
    "bs": Function(
        ("x", "df", "knots", "degree", "intercept", "Boundary.knots"), variable=splines.bs, feature="splines"
    ),
    "ns": Function(("x", "df", "knots", "intercept", "Boundary.knots"), variable=splines.ns, feature="splines"),
    "poly": Function(("x", "degree", "raw"), variable=bases.poly, positional=2),
    "scale": Function(("x", "center", "scale"), variable=bases.scale),
    "offset": Function(("object",), variable=_offset),
}


def check_functions(node: Node) -> None:
    """Refuses an unknown function, before any of its arguments can be taken for a missing column."""
    for call in nodes_in(node):
        is_named = isinstance(call, Call) and re.fullmatch(IDENTIFIER, call.function)
        if isinstance(call, Call) and is_named and call.function not in (*FUNCTIONS, *_CONSTANTS):
            raise unsupported(call)


def features_of(node: Node) -> set[str]:
    """Those that an implementation must declare to be sent this text, because the first protocol had no such syntax."""
    found = set()
    for each in nodes_in(node):
        if isinstance(each, Call) and each.function in FUNCTIONS:
            feature = FUNCTIONS[each.function].feature
            has_options = each.function == "factor" and len(each.arguments) > 1
            found.add(feature or _MORE * bool(each.package or has_options))
        is_new_word = (isinstance(each, Literal) and isinstance(each.value, float)) or getattr(each, "name", "") == "pi"
        found.add(_MORE * (is_new_word or getattr(each, "function", "") in MEMBERSHIP_OPERATORS))
    return found - {""}


def unsupported(call: Call) -> FormulaError:
    """Only a slip of the fingers earns a suggestion. R has thousands of functions with names near to ours."""
    if call.function in _CONSTANTS:
        return call.place.error(f"{call.function}() can stand only as an argument, as in cut(x, c(0, 5, 10)).")
    letters = sorted(call.function.casefold())
    meant = next((name for name in FUNCTIONS if sorted(name.casefold()) == letters), None)
    hint = f"Did you mean {meant!r}?" if meant else f"The functions are {', '.join(FUNCTIONS)}."
    return call.place.error(f"{call.function!r} is not supported here. {hint}")
