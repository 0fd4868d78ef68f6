"""The algebra of `+ - * : / ^ . %in%`: from a formula to R's list of terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce

from linreg_exact.common import limits
from linreg_exact.common.errors import Notice
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.deparse import R_WIDTH, deparse
from linreg_exact.formula.functions import check_functions
from linreg_exact.formula.syntax import Call, Literal, Name, Node, chain, names_in, parse
from linreg_exact.formula.uses import TERM_OPERATORS, wanted_by

type Term = frozenset[int]  # positions in the list of variables

WEIGHTS = "(weights)"  # R's name for the column, in a model frame
_CROSSINGS = 250_000  # pairs of terms in all, which bounds the time that a formula can take


@dataclass(frozen=True)
class Formula:
    """A parsed `response ~ terms`."""

    whole: Call

    @classmethod
    def parse(cls, text: str) -> Formula:
        node = parse(text)
        if not isinstance(node, Call) or node.function != "~":
            raise node.place.error("A formula needs a response, a '~' and terms, as in 'y ~ x'.")
        check_functions(node)
        return cls(node)

    @cached_property
    def wanted(self) -> Wanted:
        return wanted_by(self.whole)

    def dot(self, columns: Sequence[str]) -> list[str]:
        """The columns that `.` stands for."""
        taken = {WEIGHTS, *(node.name for node in names_in(self.whole.arguments[0]))}
        return [name for name in columns if name not in taken]

    def as_compared(self, columns: Sequence[str]) -> str:
        """The text that R shows when it compares models, with `.` written out."""
        place = self.whole.place
        names: list[Node] = [Name(place, name) for name in self.dot(columns)]

        def expanded(node: Node, parent: str) -> Node:
            if isinstance(node, Name) and node.name == "." and names:
                total = reduce(lambda left, right: Call(place, "+", (left, right)), names)
                return total if parent in ("~", "+", "(") or len(names) == 1 else Call(place, "(", (total,))
            if isinstance(node, Call) and node.function == "(":
                return replace(node, arguments=(expanded(node.arguments[0], "("),))
            first, operations = chain(node)
            result = expanded(first, operations[0].function) if operations else first
            for operation in operations:
                right = expanded(operation.arguments[1], "~" if operation.function == "~" else "")
                result = replace(operation, arguments=(result, right))
            return result

        return deparse(expanded(self.whole, ""), R_WIDTH)


@dataclass(frozen=True)
class Terms:
    """A formula once its operators are expanded, like the result of R's `terms`."""

    variables: list[Node]  # in order of first mention; the response is first
    terms: list[Term]  # by degree, then by appearance
    offsets: list[int]
    intercept: bool
    notices: list[Notice]

    def label(self, term: Term) -> str:
        return ":".join(deparse(self.variables[variable]) for variable in sorted(term))


def expand_terms(formula: Formula, columns: Sequence[str]) -> Terms:
    """A formula's terms, in R's order. `columns` are what a dot stands for."""
    response, right = formula.whole.arguments
    expander = _Expander(response, formula.dot(columns))
    terms = expander.expand(right, keeping=True)
    offsets = [
        position
        for position, node in enumerate(expander.variables)
        if position and isinstance(node, Call) and node.function == "offset" and not node.package  # as in R
    ]
    notices = []
    if frozenset([0]) in terms:
        notices.append(Notice("The response appeared on the right-hand side and was dropped."))
    kept = [term for term in terms if term != {0} and term.isdisjoint(offsets)]
    return Terms(expander.variables, sorted(kept, key=len), offsets, expander.intercept, notices)


class _Expander:
    def __init__(self, response: Node, dot: Sequence[str]) -> None:
        self.variables: list[Node] = []
        self.intercept = True
        self._positions: dict[str, int] = {}
        self._crossings = 0
        self._variable(response)
        self._dot = dot

    def _variable(self, node: Node) -> Term:
        position = self._positions.setdefault(deparse(node), len(self.variables))
        if position == len(self.variables):
            self.variables.append(node)
        return frozenset([position])

    def expand(self, node: Node, keeping: bool) -> list[Term]:
        """`keeping` is false under a minus sign, where 1 and 0 swap their meanings."""
        first, operations = chain(node)
        if operations and operations[0].function == "%notin%":  # it binds tightly, and R takes it as one variable
            first, operations = operations[0], operations[1:]
        terms = self._operand(first, keeping)
        for operation in operations:
            terms = self._apply(operation, terms, keeping)
            if len(terms) > limits.TERMS:
                raise _too_many(operation)
        return terms

    def _operand(self, node: Node, keeping: bool) -> list[Term]:
        match node:
            case Literal(value=0 | 1 as value):
                self.intercept = bool(value) == keeping
                return []
            case Literal():
                raise node.place.error("Only 0 and 1 can stand as terms. Put arithmetic inside I().")
            case Name(name="."):
                self._spend(len(self._dot), node)
                if len(self._dot) > limits.TERMS:
                    raise _too_many(node)
                return [self._variable(Name(node.place, name)) for name in self._dot]
            case Call(function="(" | "+", arguments=[inner]):
                return self.expand(inner, keeping)
            case Call(function="-", arguments=[inner]):
                self.expand(inner, not keeping)
                return []
        return [self._variable(node)]

    def _apply(self, operation: Call, left: list[Term], keeping: bool) -> list[Term]:
        operator, operand = operation.function, operation.arguments[1]
        if operator == "^":
            return self._power(left, operand)
        if operator not in TERM_OPERATORS:
            raise operation.place.error(
                "A formula has only one '~'."
                if operator == "~"
                else f"{operator!r} does not join terms. Put a comparison or a logical operation inside I()."
            )
        right = self.expand(operand, keeping != (operator == "-"))
        if operator == "+":
            return _distinct(left + right)
        if operator == "-":
            removed = set(right)
            return [term for term in left if term not in removed]
        if not left or not right:
            raise operation.place.error(f"{operator!r} needs a variable on each side.")
        if operator == ":":
            return self._cross(left, right, operation)
        if operator == "*":
            return _distinct(left + right + self._cross(left, right, operation))
        if operator == "/":
            return _distinct(left + self._cross([frozenset().union(*left)], right, operation))
        return self._cross(left, [frozenset().union(*right)], operation)

    def _power(self, base: list[Term], exponent: Node) -> list[Term]:
        value = exponent.value if isinstance(exponent, Literal) else None
        if not isinstance(value, Fraction) or value.denominator != 1 or value < 2:
            raise exponent.place.error("Terms are crossed to a whole power of 2 or more. For arithmetic, use I().")
        terms = base
        for _ in range(min(int(value) - 1, len(base))):  # beyond that, crossing adds nothing
            terms = self._cross(base, terms, exponent)
        return terms

    def _cross(self, left: list[Term], right: list[Term], node: Node) -> list[Term]:
        self._spend(len(left) * len(right), node)
        terms = _distinct(first | second for first in left for second in right)
        if len(terms) > limits.TERMS:
            raise _too_many(node)
        if max(map(len, terms), default=0) > limits.FORMULA_DEPTH:
            raise node.place.error(f"An interaction joins more than {limits.FORMULA_DEPTH} variables.")
        return terms

    def _spend(self, crossings: int, node: Node) -> None:
        self._crossings += crossings
        if self._crossings > _CROSSINGS:
            raise _too_many(node)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    return list(dict.fromkeys(terms))


def _too_many(node: Node) -> Exception:
    return node.place.error(f"The formula expands to more than {limits.TERMS:,} terms.")
