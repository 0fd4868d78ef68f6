"""A fitted model's value for any quantity id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from linreg_exact.cases.definition import Axis, Quantity, Table
from linreg_exact.cases.quantities import ROW, QuantityId
from linreg_exact.cases.questions import Posed
from linreg_exact.cases.steps import calculate
from linreg_exact.common.errors import FixtureError, suggestion
from linreg_exact.common.scalars import Number, Scalar, Scalars
from linreg_exact.formula.design import Design, check_comparable
from linreg_exact.inference.anova_tables import compute_anova_table
from linreg_exact.inference.correlation import Correlation
from linreg_exact.inference.model import Model
from linreg_exact.inference.wald import Wald
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL, QUARTILES
from linreg_exact.results.preconditions import against_hypothesis, against_type_3
from linreg_exact.results.rows import PREDICTIONS, Dfbetas, PerRow, RowStatistic, RowValues
from linreg_exact.results.tables import Estimate, ModelTest, TermTest, Test


@dataclass(frozen=True)
class Settings:
    """What a case asks of its model."""

    level: Fraction = LEVEL
    alternative: str = ALTERNATIVES[0]
    rows: Sequence[int] = ()  # the rows that have quantities, numbered from 1
    steps: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Values:
    """`values["sigma"]` is a number, or None for NA. The table of quantities reads the attributes below."""

    model: Model
    settings: Settings
    posed: Posed
    new: Design | None = None  # the rows to predict
    smaller: Model | None = None  # the nested model
    _tables: dict[Quantity, Table] = field(default_factory=dict, init=False)
    _keys: dict[tuple[Axis, ...], Mapping[str, tuple[str, ...]]] = field(default_factory=dict, init=False)

    def __getitem__(self, text: str) -> Number | None:
        id_ = QuantityId.parse(text)
        quantity, keys = id_.quantity, self.keys(id_.quantity)
        if id_.key not in keys:
            is_row = quantity.axes == (ROW,)
            hint = "Rows are numbered from 1, and must be complete." if is_row else suggestion(id_.key, keys)
            raise FixtureError(f"{id_}: the model has no {quantity.per} {id_.key!r}. {hint}")
        if quantity not in self._tables:
            self._tables[quantity] = quantity.read(self)
        return self._tables[quantity].get(id_.key)

    def keys(self, quantity: Quantity) -> Mapping[str, tuple[str, ...]]:
        """Each key that the quantity has here, and the labels that the key is made of."""
        if quantity.axes not in self._keys:
            self._keys[quantity.axes] = quantity.keys(self)
        return self._keys[quantity.axes]

    def redefine(self, **changes: Any) -> Values:
        """Return the values with these fields of the model's `Definitions` changed."""
        definitions = replace(self.model.definitions, **changes)
        model, new = self.model.redefine(definitions), self.new
        if new and model.design.columns is not self.model.design.columns:
            new = replace(new, columns=model.design.columns)
        return replace(self, model=model, new=new, smaller=self.smaller and self.smaller.redefine(definitions))

    # The model as a whole

    @property
    def model_df(self) -> int | None:
        """NA where there is no F test."""
        return self.model.model_df or (0 if self.model.definitions.reports_zero_model_df else None)

    @property
    def sigma(self) -> Scalar:
        """The value that is reported as sigma."""
        return self.model.rmse if self.model.definitions.reports_rmse_as_sigma else self.model.sigma

    @property
    def terms(self) -> list[str]:
        """The formula's terms, without the intercept."""
        design = self.model.design
        return list(dict.fromkeys(column.term for column in design.columns[design.intercept :]))

    @cached_property
    def anova(self) -> Sequence[TermTest]:
        """The ANOVA table."""
        return compute_anova_table(self.model, self.model.definitions.anova_sums)

    @property
    def quartiles(self) -> list[Scalar]:
        """Of the weighted residuals, with the smallest and the largest."""
        return self.model.residual_quantiles(QUARTILES)

    @cached_property
    def confidence_limits(self) -> tuple[Scalars, Scalars]:
        """Of the coefficients, at the case's level."""
        return self.model.confidence_limits(self.settings.level)

    @cached_property
    def comparison(self) -> list[ModelTest]:
        """Of the nested model with this one."""
        if self.smaller is None:
            raise FixtureError("A nested.* quantity needs a `nested` formula.")
        check_comparable(self.smaller.design, self.model.design)
        return self.smaller.compared_with([self.model])

    @cached_property
    def correlation(self) -> Correlation:
        """Of a plain line's two columns."""
        if not self.model.design.is_line:
            raise FixtureError("A correlation needs a plain line: an intercept and one column, with no weights.")
        return self.model.correlation(self.settings.level, self.settings.alternative)

    @property
    def correlation_limits(self) -> tuple[Scalar | None, Scalar | None]:
        """NA with fewer than four rows."""
        return self.correlation.interval or (None, None)

    @property
    def calculations(self) -> Table:
        """The result of each of a document's own calculations."""
        return {key: calculate(steps, self.model, self.__getitem__) for key, steps in self.settings.steps.items()}

    # Further questions. Where a model cannot answer one, its values are NA.

    @cached_property
    def type_2(self) -> Sequence[TermTest]:
        """The ANOVA table of Type II."""
        return self.model.partial_anova(2)

    @cached_property
    def type_3(self) -> Sequence[TermTest]:
        """That of Type III."""
        return [] if against_type_3(self.model) else compute_anova_table(self.model, self.model.definitions.type_3_sums)

    @cached_property
    def wald(self) -> Wald:
        """The tests that follow from the case's covariance, robust or not."""
        return self.model.wald(self.posed.sandwich)

    @property
    def robust(self) -> Wald:
        """The same, which must be robust."""
        if not self.posed.sandwich:
            raise FixtureError("A robust.* quantity needs a `vcov`.")
        return self.wald

    @cached_property
    def robust_limits(self) -> tuple[Scalars, Scalars]:
        """Of the coefficients, at the case's level."""
        return self.robust.confidence_limits(self.settings.level)

    @cached_property
    def hypothesis(self) -> Test | None:
        """The test of the case's hypothesis."""
        restrictions = self.posed.restrictions
        return (
            None
            if against_hypothesis(self.model, np.array(restrictions.matrix))
            else self.wald.hypothesis(restrictions)
        )

    @cached_property
    def means(self) -> list[Estimate]:
        """The marginal means."""
        return self.wald.estimates(self.posed.grid.means, self.settings.level)

    @cached_property
    def pairs(self) -> list[Estimate]:
        """Their differences."""
        return self.wald.estimates(self.posed.grid.pairs, self.settings.level, self.posed.questions.adjust)

    # Rows

    @cached_property
    def _chosen_rows(self) -> Design:
        design = self.model.design
        return replace(design, sample=design.sample.only(np.array(self.settings.rows, dtype=int) - 1))

    @cached_property
    def row_numbers(self) -> list[str]:
        """Those of the chosen rows that are complete."""
        return _numbers(self._chosen_rows)

    @cached_property
    def new_row_numbers(self) -> list[str]:
        """Of the new rows that are complete."""
        return _numbers(self.new) if self.new else []

    @cached_property
    def _row_columns(self) -> dict[RowStatistic, RowValues]:
        statistics: list[RowStatistic] = [
            *(each for each in PerRow if each not in PREDICTIONS[1:]),
            *map(Dfbetas, range(len(self.model.terms))),
        ]
        return dict(zip(statistics, self.model.per_row(*statistics, new=self._chosen_rows), strict=True))

    @cached_property
    def _new_row_columns(self) -> dict[PerRow, RowValues]:
        return dict(
            zip(PREDICTIONS, self.model.per_row(*PREDICTIONS, new=self.new, level=self.settings.level), strict=True)
        )

    def of_rows(self, statistic: RowStatistic) -> Table:
        """A statistic on the chosen rows."""
        return dict(zip(self.row_numbers, self._row_columns[statistic], strict=True))

    def of_new_rows(self, statistic: PerRow) -> Table:
        """A statistic on the new rows."""
        return dict(zip(self.new_row_numbers, self._new_row_columns[statistic], strict=True))

    @property
    def residual_statistic(self) -> PerRow:
        """The statistic that is reported as the residual."""
        return PerRow.WEIGHTED_RESIDUAL if self.model.definitions.reports_weighted_residuals else PerRow.RESIDUAL

    @property
    def residuals(self) -> Table:
        """The values that are reported as residuals."""
        return self.of_rows(self.residual_statistic)

    @property
    def dfbetas(self) -> Table:
        """By row and coefficient."""
        columns = {term: self.of_rows(Dfbetas(index)) for index, term in enumerate(self.model.terms)}
        return {f"{row}, {term}": value for term, column in columns.items() for row, value in column.items()}


def _numbers(design: Design) -> list[str]:
    return [str(position + 1) for position in design.sample.positions()]
