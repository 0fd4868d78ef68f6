"""A case asked again in ways that change its rounding errors, and next to nothing else."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linreg_exact.cases.case import Case
from linreg_exact.checking.implementations import External, Order
from linreg_exact.data.columns import Column, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.formula.expressions import Apply, Expression, Indicator, Logical, Transform
from linreg_exact.formula.syntax import names_in
from linreg_exact.grading.levels import is_ordinary
from linreg_exact.grading.outcomes import Outcome

# Other units, but so near to the given ones that no value moves by much, and no cut-off is crossed.
_STEP = math.sqrt(2) * 1e-6
_ORDERS = 2
_UNITS_IF_ORDINARY, _UNITS_IF_HARD = 2, 10  # on hard data the last bit can decide a verdict, and only now and then
_LONG = 1_000


def regraded(implementation: External, case: Case) -> Iterator[list[Outcome]]:
    """The case's outcomes with its rows in other orders, and then in other units too."""
    for seed in range(_ORDERS):
        yield implementation.grade(case, _shuffle(seed))
    is_hard = not is_ordinary(case) and case.frame.length < _LONG
    for step in range(1, 1 + (_UNITS_IF_HARD if is_hard else _UNITS_IF_ORDINARY)):
        yield implementation.grade(in_other_units(case, 1 + step * _STEP), None if step % 2 else _shuffle(step))


def _shuffle(seed: int) -> Order:
    return np.random.default_rng(seed).permutation


def in_other_units(case: Case, factor: float) -> Case:
    """Columns that decide a level, a comparison or whether a function is defined stay as they are."""
    if case.storage:
        return case
    case = case.in_doubles
    designs = [model.design for model in (case.exact.model, case.exact.smaller) if model]
    roots = [root for design in designs for root in (design.target, *(column.values for column in design.columns))]
    fixed = {name for root in roots for node in root.walk() if _depends_on_units(node) for name in node.names}
    subset = case.specification.condition
    fixed.update(name.name for name in (names_in(subset) if subset else ()))
    fixed.update(designs[0].weights.names if designs[0].weights else ())

    @np.errstate(over="ignore")
    def rescale(block: Block) -> dict[str, Column]:
        return {
            name: Numbers(column.doubles * factor) if isinstance(column, Numbers) and name not in fixed else column
            for name, column in block.columns.items()
        }

    return replace(case, frame=case.frame.mapped(rescale).in_memory(), new=case.new and case.new.mapped(rescale))


def _depends_on_units(node: Expression) -> bool:
    is_function = isinstance(node, Transform) or (isinstance(node, Apply) and node.function == "^")
    return isinstance(node, Indicator | Logical) or (is_function and bool(node.operands[0].operands))
