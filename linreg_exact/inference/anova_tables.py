"""The ANOVA table for each definition of the sums of squares."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from linreg_exact.inference.recoding import use_sum_contrasts
from linreg_exact.results.definitions import SumsOfSquares
from linreg_exact.results.tables import TermTest

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


def compute_anova_table(model: Model, sums: SumsOfSquares) -> list[TermTest]:
    """Return the tests of the model's terms, followed by the row of residuals."""
    match sums:
        case SumsOfSquares.SEQUENTIAL:
            order = model.definitions.term_order
            return (_reorder_terms(model, order) if order else model).anova
        case SumsOfSquares.TYPE_2:
            return model.partial_anova(2)
        case SumsOfSquares.TYPE_2_UNALIASED:
            return _remove_aliased(model).partial_anova(2)
        case SumsOfSquares.TYPE_2_WITH_INTERCEPT:
            return [*_remove_aliased(model).partial_anova(3)[: model.design.intercept], *model.partial_anova(2)]
        case SumsOfSquares.TYPE_3:
            return _remove_aliased(model).partial_anova(3)
        case SumsOfSquares.TYPE_3_SUM_CONTRASTS:
            return _remove_aliased(model.fit_design(use_sum_contrasts(model.design))).partial_anova(3)


def _reorder_terms(model: Model, terms: Sequence[str]) -> Model:
    design = model.design
    ordered = [column for term in terms for column in design.columns if column.term == term]
    return model.fit_design(replace(design, columns=[*design.columns[: design.intercept], *ordered]))


def _remove_aliased(model: Model) -> Model:
    return model if model.rank == len(model.design.columns) else model.refitted(model.kept)
