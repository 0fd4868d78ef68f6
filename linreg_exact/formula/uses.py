"""Which columns a formula or a condition reads, and whether each must hold numbers."""

from collections.abc import Iterator
from enum import Enum

from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.functions import FUNCTIONS
from linreg_exact.formula.syntax import MEMBERSHIP_OPERATORS, Call, Literal, Name, Node, names_in, nodes_in

TERM_OPERATORS = ("+", "-", "*", ":", "/", "%in%", "^")
_CONSTANTS = ("T", "F", "pi")  # R's own, unless the data have columns of these names


class _Use(Enum):
    TERM = "as a term, which may be numbers or labels"
    AS_GIVEN = "inside I(), or compared with text"
    FACTOR = "inside factor()"
    COERCED = "inside as.numeric()"
    NUMBER = "in arithmetic, or as the response"


def wanted_by(formula: Call, condition: Node | None = None) -> Wanted:
    """The columns that a formula reads, and those of the condition that picks its rows."""
    roots = [*zip(formula.arguments, (_Use.NUMBER, _Use.TERM), strict=True)]
    uses: dict[str, set[_Use]] = {}
    for name, use in _uses(roots + ([(condition, _Use.NUMBER)] if condition else [])):
        uses.setdefault(name, set()).add(use)
    optional = tuple(name for name in uses if name in _CONSTANTS)
    columns = tuple(name for name in uses if name not in (".", *optional))
    terms = tuple(name for name in columns if _Use.NUMBER not in uses[name])
    factors = tuple(name for name in columns if uses[name] == {_Use.FACTOR})
    # A dot makes every column but the response a term too.
    coerced = tuple(
        name
        for name in columns
        if uses[name] - {_Use.NUMBER} == {_Use.COERCED}
        and ("." not in uses or name in (each.name for each in names_in(formula.arguments[0])))
    )
    return Wanted(columns, others="." in uses, optional=optional, terms=terms, factors=factors, coerced=coerced)


def _uses(roots: list[tuple[Node, _Use]]) -> Iterator[tuple[str, _Use]]:
    """Each mention of a column, and what is done with it there."""
    pending = roots[::-1]
    while pending:
        node, use = pending.pop()
        if isinstance(node, Name):
            yield node.name, use
        elif isinstance(node, Call):
            # The other arguments of C() name contrasts, not columns.
            arguments = [FUNCTIONS["C"].bind(node)["object"]] if node.function == "C" else node.arguments
            within = _use_within(node, use)
            pending += [(argument, within) for argument in reversed(arguments)]


def _use_within(call: Call, use: _Use) -> _Use:
    if call.function == "(" or (use is _Use.TERM and call.function in TERM_OPERATORS):
        return use
    if call.function == "I":
        return _Use.AS_GIVEN if use is _Use.TERM else use
    if call.function == "as.numeric":
        return _Use.COERCED
    if function := FUNCTIONS.get(call.function):
        return _Use.NUMBER if not function.takes_labels else _Use.FACTOR if function.makes_factor else _Use.AS_GIVEN
    parts = nodes_in(call.arguments[-1]) if call.function in MEMBERSHIP_OPERATORS else call.arguments
    has_text = any(isinstance(part, Literal) and isinstance(part.value, str) for part in parts)
    return _Use.AS_GIVEN if has_text else _Use.NUMBER
