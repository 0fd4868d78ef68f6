"""A case: a model on some data, and what is known of its quantities."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np

from linreg_exact.api.backends import fit_model
from linreg_exact.cases.catalogue import FIRST_VERSION, suite_of
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.questions import Posed, Questions
from linreg_exact.cases.values import Settings, Values
from linreg_exact.common.precision import DOUBLE, SINGLE, Precision
from linreg_exact.data.columns import Column, Numbers
from linreg_exact.data.frame import Block, Frame
from linreg_exact.data.read.sources import load
from linreg_exact.formula.design import Design
from linreg_exact.formula.specification import Specification
from linreg_exact.formula.syntax import names_in
from linreg_exact.formula.terms import Formula
from linreg_exact.inference.model import Model
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL


@dataclass(frozen=True)
class Expected:
    """A fixture's entry for one quantity. Values are text, as written."""

    exact: str | None = None
    digits: int | None = None
    attainable: float | None = None  # the correct digits that every backward-stable algorithm gives
    scale: Decimal = Decimal(0)
    low: str | None = None
    high: str | None = None
    since: str | None = None  # the version of the suite that added the value, or that last changed its tolerance
    r: str | None = None
    r_is: str | None = None
    certified: str | None = None
    certified_digits: str | None = None
    printed: Mapping[str, str] = field(default_factory=dict)
    steps: str | None = None
    note: str | None = None

    @property
    def fullest_print(self) -> str | None:
        """The printed form with the most digits."""
        return max(self.printed.values(), key=lambda text: (text[0] != "<", len(text)), default=None)

    @property
    def r_text(self) -> str | None:
        """R's value, as fully as it is known."""
        return self.r or self.fullest_print


@dataclass(frozen=True)
class Source:
    """A call to R that printed some of a case's values."""

    call: str
    document: str = ""
    section: str = ""
    shows: str | None = None
    data_name: str = ""
    text: str = ""
    differs: str | None = None
    exact_text: str = ""


@dataclass(frozen=True)
class Rung:
    """A case's place in a ladder, which is a series of cases of rising difficulty."""

    name: str  # of the ladder
    step: float
    quantity: QuantityId  # the one that shows the difficulty


@dataclass(frozen=True, eq=False)
class Case:
    """A model on some data, the questions to ask of it, and what is known of their answers."""

    id: str
    specification: Specification
    frame: Frame
    quantities: Mapping[QuantityId, Expected]
    title: str = ""
    catches: str = ""
    new: Frame | None = None
    nested: Formula | None = None
    level: Fraction = LEVEL
    alternative: str = ALTERNATIVES[0]
    storage: str | None = None
    ladder: Rung | None = None
    sources: Mapping[str, Source] = field(default_factory=dict)
    data_file: Path | None = None
    data_source: Mapping[str, str] = field(default_factory=dict)  # the origin and terms of data inside the fixture
    path: Path | None = None
    since: str = FIRST_VERSION  # the version of the suite that added it
    precision: Precision = DOUBLE  # of the implementation that is to take it
    questions: Questions = field(default_factory=Questions)
    digits: int | None = None  # required wherever they are attainable; None for the default of `precision`
    graded_names: Collection[str] | None = None  # None grades every quantity that is returned

    @property
    def suite(self) -> str:
        """The first part of its id."""
        return suite_of(self.id)

    @cached_property
    def settings(self) -> Settings:
        """What it asks of its model."""
        rows = sorted({id_.row for id_ in self.quantities if id_.row is not None})
        steps = {id_.key: expected.steps for id_, expected in self.quantities.items() if expected.steps}
        return Settings(self.level, self.alternative, rows, steps)

    @property
    def options(self) -> dict[str, Any]:
        """Its model's options and its further questions, as a fixture holds them."""
        return self.specification.to_fields() | self.questions.to_fields()

    @property
    def tables(self) -> list[str]:
        """The further tables that it has quantities of."""
        return list(dict.fromkeys(id_.quantity.table for id_ in self.quantities if id_.quantity.table))

    @property
    def depends_on_order(self) -> bool:
        """Whether some value would change if its rows were shuffled."""
        subset = self.specification.condition
        return "dwtest" in self.tables or "lag" in self.options or bool(subset and not names_in(subset))

    def evaluate(self, engine: str) -> Values:
        """Its values by one of our engines."""

        def fit(formula: Formula) -> Model:
            # Reading a value needs only a `FittedModel`. Grading needs more, and grades against the exact engine alone.
            return cast(Model, fit_model(self.specification.with_formula(formula), self.frame, engine))

        model = fit(self.specification.formula)
        smaller = fit(self.nested) if self.nested else None
        return Values(model, self.settings, Posed(self.questions, model), self._new_design(model.design), smaller)

    def _new_design(self, design: Design) -> Design | None:
        return design.on(load(self.new, design.wanted_for_prediction)) if self.new else None

    @cached_property
    def exact(self) -> Values:
        """Its true values."""
        return self.evaluate("exact")

    @cached_property
    def outline(self) -> Values:
        """A quick fit in doubles, for questions about the model's shape. It is no evidence of any value."""
        return self.in_doubles.evaluate("float64")

    @cached_property
    def in_doubles(self) -> Case:
        """The case as an implementation receives it."""
        frames = [self.frame, *([self.new] if self.new else [])]
        columns = (column for frame in frames for block in frame.blocks() for column in block.columns.values())
        if not any(isinstance(column, Numbers) and column.exact for column in columns):
            return self
        return replace(self, frame=self.frame.rounded(), new=self.new and self.new.rounded())

    @cached_property
    def in_singles(self) -> Case | None:
        """The case as a float32 implementation receives it, or None if that type cannot hold its data."""
        frames = [self.frame, *([self.new] if self.new else [])]
        numbers = (
            frame.values(name) for frame in frames for name, head in frame.heads.items() if isinstance(head, Numbers)
        )
        sizes = np.abs(np.concatenate([[1.0], *numbers]))
        if np.nanmax(sizes) > SINGLE.largest or sizes[sizes > 0].min() < SINGLE.smallest:
            return None
        frame, new = self.frame.mapped(_in_singles).in_memory(), self.new and self.new.mapped(_in_singles)
        return replace(self, frame=frame, new=new, precision=SINGLE)


def _in_singles(block: Block) -> dict[str, Column]:
    return {
        name: Numbers(column.doubles.astype(np.float32), integer=column.integer, precision=SINGLE)
        if isinstance(column, Numbers)
        else column
        for name, column in block.columns.items()
    }
