"""is.na(), %in% and ifelse()."""

import math
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common import limits
from linreg_exact.data.collation import in_english_order
from linreg_exact.data.columns import Array
from linreg_exact.formula.arguments import Arguments, unwrapped, vector
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, ZERO, Choice, Constant, Expression, Labelled, Logical
from linreg_exact.formula.syntax import Call, Literal, Node

if TYPE_CHECKING:
    from linreg_exact.formula.translate import Translator


def is_na(call: Call, bound: Arguments, translator: Translator) -> Expression:
    """Whether each value is missing."""
    return Logical("is.na", (translator.factor(bound["x"]).source,))


def is_among(call: Call, translator: Translator) -> Expression:
    """x %in% c(...). Unlike a comparison, it is never NA."""
    column, choices = call.arguments
    source, items = translator.factor(column).source, vector(choices)
    if not items or len(items) > limits.CHOICES or any(item != item for item in items):
        raise choices.place.error(f"%in% needs from 1 to {limits.CHOICES:,} values. For NA, use is.na().")
    numbers = [item for item in items if not isinstance(item, str)]
    if len(numbers) == len(items) and not translator.is_factor(column):
        constants = (Constant(value if isinstance(value, float) else Fraction(value)) for value in numbers)
        return Logical("%in%", (translator.number(column), *constants))
    wanted = {translator.level_named(source, item) for item in items}

    def codes(doubles: Doubles) -> Array:
        labels = doubles.labels(source)
        return np.asarray(np.array([*(level in wanted for level in labels.levels), False], dtype=np.int8)[labels.codes])

    return Logical("==", (Labelled((source,), ("no", "yes"), codes), ONE))


def ifelse(call: Call, bound: Arguments, translator: Translator) -> Expression:
    """Numbers, logical values or text, according to its two branches."""
    if "no" not in bound or "yes" not in bound:
        raise call.place.error("ifelse() needs a test and two values.")
    test = Logical("!=", (translator.number(bound["test"]), ZERO))
    nodes = [unwrapped(bound[name]) for name in ("yes", "no")]
    yes, no = branches = [_branch(node, translator) for node in nodes]
    if any(isinstance(branch, Labelled) for branch in branches):
        return _choice_of_text(call, test, branches)
    is_constant = not any(branch.names or any(map(_is_special, branch.walk())) for branch in branches)
    value = test * yes + (ONE - test) * no if is_constant else Choice("ifelse", (test, yes, no))
    are_logical = (
        isinstance(branch, Logical) or translator.labels_head(branch) is not None or _is_logical_word(node)
        for node, branch in zip(nodes, branches, strict=True)
    )
    return Logical("!=", (value, ZERO)) if all(are_logical) else value


def _branch(node: Node, translator: Translator) -> Expression:
    if isinstance(node, Literal) and isinstance(node.value, str):
        return Labelled((), (node.value,), lambda doubles: np.zeros(len(doubles.block), dtype=int))
    value = translator.value(node)
    return value if isinstance(value, Labelled) else translator.number(node)


def _is_special(node: Expression) -> bool:
    return isinstance(node, Constant) and isinstance(node.value, float)


def _is_logical_word(node: Node) -> bool:
    """TRUE, FALSE or NA."""
    return isinstance(node, Literal) and (isinstance(node.value, bool) or node.value != node.value)


def _choice_of_text(call: Call, test: Expression, branches: list[Expression]) -> Labelled:
    texts = [branch for branch in branches if isinstance(branch, Labelled)]
    if any(
        branch not in texts and not (isinstance(branch, Constant) and math.isnan(branch.value)) for branch in branches
    ):
        raise call.place.error("ifelse() cannot mix text with numbers.")
    levels = tuple(in_english_order({level for branch in texts for level in branch.levels}))

    def codes_of(branch: Expression, doubles: Doubles) -> Array:
        if not isinstance(branch, Labelled):
            return np.array(-1)
        return np.asarray(np.array([*map(levels.index, branch.levels), -1])[doubles.labels(branch).codes])

    def codes(doubles: Doubles) -> Array:
        truth = doubles.column(test)
        return np.where(np.isnan(truth), -1, np.where(truth == 1, *(codes_of(branch, doubles) for branch in branches)))

    return Labelled((test, *texts), levels, codes)
