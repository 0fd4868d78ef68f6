"""Sequential analysis of variance, and the comparison of nested models."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from linreg_exact.common.scalars import Scalar
from linreg_exact.inference.quiet import quietly
from linreg_exact.results.tables import RESIDUALS, ModelTest, TermTest

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


@quietly
def sequential_anova(model: Model) -> list[TermTest]:
    """A term's sum of squares is the fall in SSE when it joins the terms before it."""
    rows, solution = [], model.untruncated.solution
    first = int(model.design.intercept and 0 in model.kept)
    for term, df in Counter(model.design.columns[column].term for column in model.kept[first:]).items():
        rows.append(term_test(model, term, solution.gain(first, first + df), df))
        first += df
    return [*rows, TermTest(RESIDUALS, model.residual_df, model.sse, model.sigma**2)]


def term_test(model: Model, term: str, norm: Scalar, df: int) -> TermTest:
    """F = (sum of squares / df) / sigma², for a sum of squares that is given as its root."""
    return TermTest(term, df, norm**2, norm**2 / df, (norm / model.sigma) ** 2 / df, model.f_p_value(norm, df))


@quietly
def compare_models(models: Sequence[Model]) -> list[ModelTest]:
    """F = (fall in SSE / fall in df) / sigma², with the sigma of the largest model. A negative F is NA."""
    largest = min(models, key=lambda model: model.residual_df)
    rows = [ModelTest(models[0].residual_df, models[0].sse)]
    for earlier, later in pairwise(models):
        before, after = earlier.solution.residual_norm, later.solution.residual_norm
        df, f, p = earlier.residual_df - later.residual_df, None, None
        if df:
            ratio = (before - after) / largest.sigma * ((before + after) / largest.sigma) / df
            if not ratio < 0:
                f, p = ratio, largest.engine.f_tail(ratio, max(df, -df), largest.residual_df)
        rows.append(ModelTest(later.residual_df, later.sse, df, (before - after) * (before + after), f, p))
    return rows
