"""Tests of each term given the others: Types II and III, single deletions, and variance inflation."""

from collections.abc import Collection
from functools import reduce
from operator import mul
from typing import TYPE_CHECKING

from linreg_exact.common.progress import tracked
from linreg_exact.common.scalars import Scalar, exp, log
from linreg_exact.inference.anova import term_test
from linreg_exact.inference.quiet import quietly
from linreg_exact.results.preconditions import against_type_3, against_vif, require
from linreg_exact.results.tables import WHOLE_MODEL, Deletion, Inflation, TermTest

if TYPE_CHECKING:
    from linreg_exact.inference.model import Model


def _entered_last(model: Model, term: str, absent: Collection[str] = ()) -> tuple[Model, int]:
    """The model without the absent terms and with this one last, and how many columns it then has of its own."""
    columns = model.design.term_columns
    before = [index for other, own in columns.items() if other != term and other not in absent for index in own]
    refit = model.refitted([*before, *columns[term]])
    return refit, sum(index >= len(before) for index in refit.kept)


def _is_plain(model: Model, term: str) -> bool:
    """Whether the term's test given all the others is its one coefficient's t test, which needs no further fit."""
    return len(model.design.term_columns[term]) == 1 and model.rank == len(model.design.columns)


def _gain(model: Model, term: str, absent: Collection[str] = ()) -> tuple[Scalar, int]:
    """The root of the fall in SSE when a term joins all the others that are not absent, and its degrees of freedom."""
    if _is_plain(model, term) and not absent:
        return abs(list(model.untruncated.solution.unit_t)[model.design.term_columns[term][0]]), 1
    refit, df = _entered_last(model, term, absent)
    return refit.solution.gain(refit.rank - df, refit.rank), df


@quietly
def partial_anova(model: Model, kind: int) -> list[TermTest]:
    """Type III takes each term after all the others. Type II leaves out the terms that contain it."""
    require(against_type_3(model) if kind == 3 else "")
    design, rows = model.design, []
    for term in tracked(list(design.term_columns)[design.intercept and kind == 2 :], "testing terms"):
        norm, df = _gain(model, term, design.containing(term) if kind == 2 else ())
        rows.append(term_test(model, term, norm, df) if df else TermTest(term, 0, None, None))
    return [*rows, model.anova[-1]]


@quietly
def drop1(model: Model) -> list[Deletion]:
    """For each term that no other contains. Its AIC is n log(RSS / n) + 2 p, which leaves out a constant."""
    engine, design = model.engine, model.design

    def aic(norm: Scalar, rank: int) -> Scalar:
        count = engine.number(model.nobs)
        return count * (2 * log(norm) - log(count)) + 2 * rank

    rows = [Deletion(WHOLE_MODEL, model.sse, aic(model.solution.residual_norm, model.rank))]
    terms = [term for term in list(design.term_columns)[design.intercept :] if not design.containing(term)]
    for term in tracked(terms, "testing terms"):
        norm, df = _gain(model, term)
        left, test = engine.norm([model.solution.residual_norm, norm]), term_test(model, term, norm, df or 1)
        rows.append(Deletion(term, left**2, aic(left, model.rank - df), df, norm**2, *((test.f, test.p) if df else ())))
    return rows


@quietly
def inflation(model: Model) -> list[Inflation]:
    """How much a term's columns shrink in volume when the other terms are taken out of them, squared."""
    require(against_vif(model))
    design, rows = model.design, []
    for term, own in tracked(list(design.term_columns.items())[design.intercept :], "testing terms"):
        alone = model.refitted([*range(design.intercept), *own]).solution.remainders[-len(own) :]
        if _is_plain(model, term):
            ratios = alone * model.solution.unit_errors[own]
        else:
            ratios = alone / _entered_last(model, term)[0].solution.remainders[-len(own) :]
        root = reduce(mul, ratios)
        rows.append(Inflation(term, len(own), root**2, root if len(own) == 1 else exp(log(root) / len(own))))
    return rows
