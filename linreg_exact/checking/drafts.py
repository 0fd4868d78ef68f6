"""A case in a form that can be changed a little at a time, for experiments on an implementation."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from linreg_exact.cases.case import Case
from linreg_exact.cases.fixtures import fits_storage
from linreg_exact.cases.quantities import QUANTITIES, ROW
from linreg_exact.cases.questions import Questions
from linreg_exact.common.errors import DataError
from linreg_exact.common.precision import SINGLE
from linreg_exact.data.columns import Array, Column, Labels, Numbers
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.sources import load
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression, Indicator, Logical, Transform
from linreg_exact.formula.specification import Specification
from linreg_exact.formula.syntax import Node
from linreg_exact.formula.terms import Formula, Terms
from linreg_exact.grading.authoring import telling_rows, with_quantities
from linreg_exact.inference.model import Model

_EVERY_ROW = 30  # up to this many, all the rows' values are graded


@dataclass(frozen=True, eq=False)
class Draft:
    """Its numbers are doubles. Asking for its `case` raises a `LinregError` if a change has left no model."""

    names: Sequence[str]  # of the quantities to ask for
    columns: Mapping[str, Column]
    formula: str
    weights: str | None
    nested: str | None
    new: Mapping[str, Column] | None
    level: Fraction
    alternative: str
    storage: str | None
    subset: str | None = None
    contrasts: Any = None
    questions: Questions = field(default_factory=Questions)
    digits: int | None = None

    @classmethod
    def of(cls, case: Case, names: Sequence[str]) -> Self:
        """With only what these quantities need."""
        case, weights = case.in_doubles, case.specification.weights
        has_nested = case.nested and any("nested" in QUANTITIES[name].needs for name in names)
        needed, asked = {need for name in names for need in QUANTITIES[name].needs}, case.questions
        questions = Questions(
            asked.robust if "vcov" in needed else None,
            asked.hypothesis if "hypothesis" in needed else (),
            *((asked.emmeans, asked.adjust) if "emmeans" in needed else ()),
        )
        return cls(
            names,
            {name: case.frame.column(name) for name in case.frame.heads},
            deparse(case.specification.formula.whole),
            deparse(weights) if weights else None,
            deparse(case.nested.whole) if case.nested and has_nested else None,
            {name: case.new.column(name) for name in case.new.heads} if case.new else None,
            case.level,
            case.alternative,
            case.storage,
            case.options.get("subset"),
            case.options.get("contrasts"),
            questions,
            case.digits,
        )

    @cached_property
    def _bare_case(self) -> Case:
        specification = Specification.parse(self.formula, self.weights, None, self.subset, self.contrasts)
        specification = replace(specification, is_derived=True)
        nested = Formula.parse(self.nested) if self.nested else None
        wanted = specification.wanted.including(nested.wanted.names if nested else ())
        frame = load(Frame.of(self.columns), wanted.grouping_by(self.questions.clusters))
        if self.storage and not fits_storage(frame, self.storage):
            raise DataError(f"The data do not fit {self.storage}.")
        new = None if self.new is None else Frame.of(self.new)
        settings: dict[str, Any] = {"level": self.level, "alternative": self.alternative, "storage": self.storage}
        settings["digits"] = self.digits
        return Case(
            "experiment", specification, frame, {}, new=new, nested=nested, questions=self.questions, **settings
        )

    @cached_property
    def case(self) -> Case:
        """The case that it describes."""
        rows: list[int] = []
        if any(ROW in QUANTITIES[name].axes for name in self.names):
            rows = (
                (self.design.counted_rows() + 1).tolist()
                if self.length <= _EVERY_ROW
                else telling_rows(self._bare_case)
            )
        return with_quantities(self._bare_case, rows, self.names, every_key=self.length <= _EVERY_ROW)

    @property
    def model(self) -> Model:
        """Its exact fit."""
        return self._bare_case.exact.model

    @property
    def design(self) -> Design:
        """Its design."""
        return self.model.design

    @property
    def new_design(self) -> Design | None:
        """That of the rows to predict."""
        return self._bare_case.exact.new

    @property
    def terms(self) -> Terms:
        """Its formula's."""
        assert self.design.terms
        return self.design.terms

    @property
    def length(self) -> int:
        """How many rows it has, complete or not."""
        return len(next(iter(self.columns.values())))

    # Rows

    def take(self, rows: Array) -> Self:
        """With these rows, in this order."""
        return replace(self, columns={name: column.take(rows) for name, column in self.columns.items()})

    # Numbers

    def numbers_in(self, *expressions: Expression | None) -> list[str]:
        """The columns that these read as amounts, and not as levels or in a comparison."""
        nodes = [node for expression in expressions if expression for node in expression.walk()]
        fixed = {name for node in nodes if isinstance(node, Indicator | Logical) for name in node.names}
        names = dict.fromkeys(name for node in nodes for name in node.names)
        return [name for name in names if name not in fixed and isinstance(self.columns[name], Numbers)]

    @cached_property
    def predictors(self) -> list[str]:
        """The columns of amounts that the design is made from."""
        return self.numbers_in(*(column.values for column in self.design.columns))

    @cached_property
    def responses(self) -> list[str]:
        """The same for the response and the offset."""
        return [name for name in self.numbers_in(self.design.target) if name not in self.predictors]

    def values(self, name: str) -> Array:
        """A column's doubles."""
        return self.columns[name].doubles

    def mapped(self, changes: Mapping[str, Callable[[Array], Array]], in_new_rows: bool = True) -> Self:
        """With each of these columns changed. Missing values stay missing."""

        def changed(columns: Mapping[str, Column]) -> dict[str, Column]:
            return {
                name: self._changed(column, changes[name]) if name in changes else column
                for name, column in columns.items()
            }

        return replace(
            self, columns=changed(self.columns), new=changed(self.new) if self.new and in_new_rows else self.new
        )

    def _changed(self, column: Column, change: Callable[[Array], Array]) -> Numbers:
        with np.errstate(all="ignore"):
            values = np.where(column.missing, np.nan, change(column.doubles))
            return Numbers(values.astype(np.float32).astype(np.float64) if self.storage == SINGLE.name else values)

    def with_easy(self, names: Sequence[str]) -> Self:
        """With small, unrelated numbers in these columns. They are positive if a function such as log reads them."""
        design, random = self.design, np.random.default_rng(0)
        nodes = (
            node for each in (design.target, *(column.values for column in design.columns)) for node in each.walk()
        )
        positive = {name for node in nodes if isinstance(node, Transform) for name in node.names}

        def easy(low: float, high: float) -> Callable[[Array], Array]:
            return lambda values: random.uniform(low, high, len(values)).round(2)

        return self.mapped({name: easy(1, 9) if name in positive else easy(-1.5, 1.5) for name in names})

    def with_easy_weights(self) -> Self:
        """With weights of 1, 2 and 3."""
        name = self.fresh_name("w")
        return replace(self, columns={**self.columns, name: Numbers(1.0 + np.arange(self.length) % 3)}, weights=name)

    # The formula

    def fresh_name(self, stem: str, taken: Sequence[str] = ()) -> str:
        """A name that no column has."""
        names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in self.columns and name not in taken)

    @property
    def term_labels(self) -> list[str]:
        """Its terms, each written out."""
        return [self.terms.label(term) for term in self.terms.terms]

    def rewritten(
        self,
        labels: Sequence[str] | None = None,
        *,
        intercept: bool | None = None,
        offsets: bool = True,
        response: str | None = None,
    ) -> Self:
        """With the formula as a plain sum of terms, and with any of its parts replaced."""
        terms = self.terms
        parts = [] if (terms.intercept if intercept is None else intercept) else ["0"]
        parts += self.term_labels if labels is None else labels
        parts += [deparse(terms.variables[position]) for position in terms.offsets if offsets]
        return replace(self, formula=f"{response or deparse(terms.variables[0])} ~ {' + '.join(parts) or '1'}")

    def computed(self, is_chosen: Callable[[list[Node]], bool]) -> Self:
        """With plain numeric columns in place of the response and of each term whose variables are chosen."""
        design, new_design, terms = self.design, self.new_design, self.terms
        columns, new = dict(self.columns), dict(self.new or {})

        def add(stem: str, values: Expression, is_response: bool = False) -> str:
            name = self.fresh_name(stem, list(columns))
            columns[name] = Numbers(design.everywhere(values))
            if new_design and not is_response:
                new[name] = Numbers(new_design.everywhere(values))
            return name

        labels = []
        for term, label in zip(terms.terms, self.term_labels, strict=True):
            if is_chosen([terms.variables[position] for position in sorted(term)]):
                labels += [add("x", column.values) for column in design.columns if column.term == label]
            else:
                labels.append(label)
        response = add("y", design.response, is_response=True) if is_chosen(terms.variables[:1]) else None
        return replace(self.rewritten(labels, response=response), columns=columns, new=new or None)

    def to_document(self) -> dict[str, Any]:
        """Its inputs, as a fixture holds them."""
        case = self._bare_case
        columns = {name: self.columns[name] for name in case.frame.heads}
        factors = {
            name: {"levels": list(column.levels)} | ({"ordered": "true"} if column.ordered else {})
            for name, column in columns.items()
            if isinstance(column, Labels) and not column.logical
        }
        new = {name: _texts(column) for name, column in (self.new or {}).items() if name in columns}
        document = {"data": {name: _texts(column) for name, column in columns.items()}, "formula": self.formula}
        optional = {
            "factors": factors,
            "weights": self.weights,
            "subset": self.subset,
            "contrasts": dict(self.design.contrasts),
            **self.questions.to_fields(),
            "nested": self.nested,
            "new": new,
            "storage": self.storage,
        }
        settings = {"level": str(float(self.level)), "alternative": self.alternative}
        return document | {name: value for name, value in optional.items() if value} | settings


def _texts(column: Column) -> list[str]:
    if isinstance(column, Labels):
        return ["NA" if text is None else text for text in column.texts()]
    return ["NA" if value != value else repr(value).removesuffix(".0") for value in column.doubles.tolist()]
