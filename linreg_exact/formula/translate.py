"""From parsed arithmetic, such as `log(x + 1)` or `x > 2`, to an expression on the data."""

from decimal import Decimal
from fractions import Fraction
from typing import cast

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError, Notice, suggestion
from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import LOGICAL_LEVELS, TRUTH_OF, Labels, Numbers
from linreg_exact.data.frame import Frame
from linreg_exact.formula import conditions, factors
from linreg_exact.formula.arguments import Item, unwrapped, vector
from linreg_exact.formula.deparse import deparse, quoted
from linreg_exact.formula.doubles import COMPARISONS, Doubles
from linreg_exact.formula.expressions import (
    ARITHMETIC,
    PI,
    ZERO,
    Apply,
    Constant,
    Expression,
    Indicator,
    Labelled,
    Logical,
    Variable,
)
from linreg_exact.formula.functions import FUNCTIONS, unsupported
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import MEMBERSHIP_OPERATORS, Call, Literal, Name, Node
from linreg_exact.formula.totals import Totals
from linreg_exact.formula.variables import Factor, Numeric
lazy from linreg_exact.data.read.coercion import list_labels

_LARGEST_POWER = 1_000


class Translator:
    """Turns parsed text into expressions on one frame's columns."""

    def __init__(self, frame: Frame, totals: Totals | None = None) -> None:
        """`totals` is needed only for whole variables, since scale() and poly() sum their columns."""
        self.frame, self._totals = frame, totals
        self._variables = {name: Variable(name) for name in frame.heads}
        self._depth = 0
        self.notices: list[Notice] = []

    @property
    def totals(self) -> Totals:
        """Sums in the engine's own numbers."""
        assert self._totals
        return self._totals

    def values(self, column: Expression, sample: Sample) -> list[Scalar]:
        """A column's values in the engine's own numbers, from the smallest up. It is for rows that mostly repeat."""
        counted: list[tuple[Scalar, int]] = []
        for block in sample.blocks():
            first, groups = block.distinct(column.names)
            rows = (Sample.at(sample.frame, block.position_array()[[row]]) for row in first)
            counted += zip((self.totals.total(column, row) for row in rows), np.bincount(groups).tolist(), strict=True)
        return [value for value, count in sorted(counted) for _ in range(count)]

    def variable(self, node: Node) -> Numeric | Factor:
        """One of the things that a formula's terms are made of."""
        if isinstance(node, Call) and (entry := FUNCTIONS.get(node.function)) and entry.variable:
            return entry.variable(node, entry.bind(node), self)
        return self.as_variable(node, self.value(node))

    def labels_head(self, expression: Expression) -> Labels | None:
        """The column with no rows, if the expression is a column of labels."""
        if isinstance(expression, Labelled):
            return Labels(np.arange(0), expression.levels)
        head = self.frame.heads[expression.name] if isinstance(expression, Variable) else None
        return head if isinstance(head, Labels) else None

    def as_variable(self, node: Node, source: Expression) -> Numeric | Factor:
        """Labels and logical values make a factor, and anything else one column."""
        if not source.names:
            raise node.place.error("This is a constant. A variable needs a column of the data.")
        label, head = deparse(node), self.labels_head(source)
        if head is not None or isinstance(source, Logical):
            return Factor(
                label,
                source,
                always_logical=head is None or head.logical,
                is_ordered=bool(head is not None and head.ordered),
            )
        return Numeric(label, source, [(label, source)])

    def is_factor(self, node: Node) -> bool:
        """Whether it is labels already, other than logical values."""
        if _makes_factor(node := unwrapped(node)):
            return True
        head = self.labels_head(self.factor(node).source)
        return head is not None and not head.logical

    def is_text(self, node: Node) -> bool:
        """Return whether `node` is text or dates, as opposed to a factor, numbers or logical values."""
        if _makes_factor(unwrapped(node)):
            return False
        source = self.factor(node).source
        head = self.labels_head(source)
        return isinstance(source, Labelled) or (head is not None and head.is_text)

    def factor(self, node: Node) -> Factor:
        """A value of any kind, taken as a factor."""
        node = unwrapped(node)
        if _makes_factor(node):
            return cast(Factor, self.variable(node))
        source = (
            self._variables[node.name] if isinstance(node, Name) and node.name in self._variables else self.value(node)
        )
        head = self.labels_head(source)
        return Factor(deparse(node), source, is_ordered=head is not None and head.ordered)

    def levels(self, factor: Factor, sample: Sample | None = None, used_only: bool = False) -> list[str]:
        """In order: those that a sample's rows have or, with no sample, all that the factor has."""
        head = self.labels_head(factor.source)
        if factor.always_logical:
            return list(LOGICAL_LEVELS)
        if not (sample or used_only or head is None or head.sort or head.logical):
            return list(factor.order or head.levels)
        used: set[str] = set()
        for block in (sample or self.frame).blocks():
            used.update(Doubles(block).labels(factor.source).used_levels())
            if len(used) > limits.COLUMNS:
                raise DataError(f"{factor.label} has more than {limits.COLUMNS:,} levels, the limit on columns.")
        if factor.order or isinstance(factor.source, Logical):
            return [level for level in factor.order or LOGICAL_LEVELS if level in used]
        return sorted(used, key=Decimal) if head is None else head.in_order(used)

    def level_named(self, source: Expression, item: Item) -> str:
        """The level that a constant stands for."""
        head, text = self.labels_head(source), factors.as_text(item)
        if head is not None and head.logical and text in TRUTH_OF:  # it may have been spelled T or true
            return LOGICAL_LEVELS[TRUTH_OF[text]]
        if head is not None and head.time_unit and text not in list_labels(self.frame, source.names[0]):
            # R would parse another spelling of the date, and a comparison of labels would not match it.
            choices = suggestion(text, list_labels(self.frame, source.names[0])[:1000])
            raise DataError(f"Column {source.names[0]!r} has no date that is spelled {text!r}. {choices}")
        column = self.frame.heads[source.name] if isinstance(source, Variable) else None
        is_whole = isinstance(item, Fraction | int) and not isinstance(item, bool) and not item % 1
        return str(item) if is_whole and isinstance(column, Numbers) and column.integer else text

    def value(self, node: Node) -> Expression:
        """A value of any kind: numbers, logicals or labels."""
        if self._depth > limits.FORMULA_DEPTH:
            raise node.place.error(f"The expression has more than {limits.FORMULA_DEPTH} steps in a row.")
        match node := unwrapped(node):
            case Name():
                return self.name(node)
            case Literal(value=str()):
                raise node.place.error("Text can only be compared with a column of labels, by ==, != or %in%.")
            case Literal(value=value):
                return Constant(value if isinstance(value, float) else Fraction(value))
        self._depth += 1
        try:
            return self.call(node)
        finally:
            self._depth -= 1

    def number(self, node: Node) -> Expression:
        """A value that must be numbers or logicals."""
        expression = self.value(node)
        if (head := self.labels_head(expression)) is not None and not head.logical:
            what = f"Column {expression.name!r} holds" if isinstance(expression, Variable) else "This gives"
            raise node.place.error(f"{what} labels, where numbers are needed.")
        return expression

    def column(self, name: str) -> Expression:
        """A column of numbers, named outside any formula."""
        if name in self.frame.doubts:
            raise DataError(self.frame.doubts[name]())
        if (head := self.labels_head(self._variables[name])) is not None and not head.logical:
            raise DataError(f"Column {name!r} holds labels, where numbers are needed.")
        return self._variables[name]

    def name(self, node: Name) -> Expression:
        """What a name stands for."""
        if node.name in self.frame.doubts:
            advice = f"If the column really holds labels, write factor({quoted(node.name)})."
            raise DataError(f"{self.frame.doubts[node.name]()} {advice}")
        if node.name in self._variables:
            return self._variables[node.name]
        if node.name in ("T", "F"):
            return Constant(Fraction(node.name == "T"))
        if node.name == "pi":
            return PI
        raise node.place.error(f"There is no column {node.name!r}. {suggestion(node.name, self._variables)}")

    def call(self, call: Call) -> Expression:
        """The value of an operator or a function."""
        function = call.function
        if function in ("==", "!=") and (test := self._label_test(call)):
            return test if function == "==" else Logical("==", (test, ZERO))
        if function in MEMBERSHIP_OPERATORS:
            test = conditions.is_among(call, self)
            return test if function == "%in%" else Logical("==", (test, ZERO))
        if entry := FUNCTIONS.get(function):
            if not entry.value:
                raise call.place.error(f"{function}() must stand as a whole variable, not inside another call.")
            return entry.value(call, entry.bind(call), self)
        if function not in (*ARITHMETIC, *COMPARISONS, "&", "|", "!"):
            raise unsupported(call)
        operands = tuple(self.number(argument) for argument in call.arguments)
        if function == "!":
            return Logical("==", (operands[0], ZERO))
        if function not in ARITHMETIC:
            return Logical(function, operands)
        if function == "^" and isinstance(operands[1], Constant) and operands[1].value > _LARGEST_POWER:
            raise call.place.error(f"A power is at most {_LARGEST_POWER:,}.")
        return Apply(function, operands if len(operands) == 2 else (ZERO, *operands))

    def _label_test(self, call: Call) -> Expression | None:
        for column, text in (call.arguments, call.arguments[::-1]):
            is_text = isinstance(text, Literal) and isinstance(text.value, str)
            if is_text and (isinstance(unwrapped(column), Name) or self.is_factor(column)):
                source = self.factor(column).source
                return Logical("is", (Indicator((source,), self.level_named(source, vector(text)[0])),))
        return None


def _makes_factor(node: Node) -> bool:
    return isinstance(node, Call) and node.function in FUNCTIONS and FUNCTIONS[node.function].makes_factor
