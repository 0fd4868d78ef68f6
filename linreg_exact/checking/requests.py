"""A case as an implementation is asked it: as an x and a y, as a design matrix, or as a formula with columns."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from linreg_exact.adapters.messages import SYNTAX, Declaration, FactorLevels, Preconditions, Request
from linreg_exact.cases.case import Case
from linreg_exact.cases.values import Values
from linreg_exact.checking.plain import PlainModel, has_plain_form
from linreg_exact.common.precision import SINGLE
from linreg_exact.data.columns import Array, Labels, Numbers
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.sources import load
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Apply, Expression, Variable
from linreg_exact.formula.functions import features_of
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Call
from linreg_exact.inference.model import Model
from linreg_exact.results.defaults import ALTERNATIVES, LEVEL
from linreg_exact.results.sandwich import cluster_codes


def is_plain(declaration: Declaration) -> bool:
    """Whether it takes formulas, but not R's."""
    return declaration.takes == "formula" and declaration.dialect == "plain"


def is_r_formula(declaration: Declaration) -> bool:
    """Whether it takes R's formulas. Any other is sent a subset's rows alone, and factors that are already coded."""
    return declaration.takes == "formula" and not is_plain(declaration)


def unmet(case: Case, declaration: Declaration) -> set[str]:
    """The inputs that some of the case's values rest on, and that this implementation is never sent."""
    features, is_r = declaration.features, is_r_formula(declaration)
    is_met = {
        "level": "level" in features or case.level == LEVEL,
        "alternative": "alternative" in features or case.alternative == ALTERNATIVES[0],
        "nested": declaration.takes == "formula",
        "missing": "missing" in features and (is_r or not case.specification.condition),
        "vcov": case.questions.covariance_features <= set(features),
        "hypothesis": "hypothesis" in features and not is_plain(declaration),
        "emmeans": "emmeans" in features and is_r,
    }
    return {need for need, met in is_met.items() if not met}


def needs(case: Case, declaration: Declaration) -> list[str] | None:
    """The features that it must have to take the case, or None if the case has no form that it takes."""
    design, takes = case.in_doubles.exact.model.design, declaration.takes
    if takes != "formula" and (not design.columns or (takes == "xy" and len(design.columns) != 1 + design.intercept)):
        return None
    if is_plain(declaration) and not has_plain_form(design):
        return None
    present: dict[str, object] = {
        "weights": design.weights,
        "offset": design.offset,
        "no-intercept": takes != "design" and not design.intercept,
    }
    if takes == "formula" and (terms := design.terms):
        functions = {node.function for node in terms.variables if isinstance(node, Call)} - {"factor", "offset"}
        found = (design.factors, any(len(term) > 1 for term in terms.terms), functions and not is_plain(declaration))
        present |= dict(zip(SYNTAX, found, strict=True))
    if is_r_formula(declaration):
        specification = case.specification
        texts = (specification.formula.whole, case.nested and case.nested.whole, specification.condition)
        present |= dict.fromkeys(sorted({feature for text in texts if text for feature in features_of(text)}), True)
        present |= {"subset": specification.condition, "contrasts": design.contrasts}
    return [feature for feature, is_present in present.items() if is_present]


def meets_preconditions(case: Case, requires: Preconditions) -> bool:
    """Return whether the model of `case` satisfies every precondition in `requires`."""
    model = case.in_doubles.exact.model
    return (
        model.nobs >= requires.min_rows
        and model.residual_df >= requires.min_residual_df
        and not (requires.positive_weights and model.design.zero_weights)
        and not (requires.full_rank and (model.rank < len(model.design.columns) or model.beyond_r))
    )


def truth_for(case: Case, takes: str) -> Values:
    """The exact answer for the very numbers that are sent."""
    return case.in_doubles.exact if takes == "formula" else _matrix_truth(case.in_doubles)


def rows_sent(case: Case, declaration: Declaration) -> Array:
    """Their positions in the case's data. Incomplete rows go only to an implementation that handles them."""
    # scale() and poly() see every row, so a formula's rows cannot be dropped on its behalf.
    has_transforms = "transforms" in (needs(case, declaration) or ())
    is_whole = is_r_formula(declaration) if case.specification.condition else "missing" in declaration.features
    if is_whole or has_transforms:
        return np.arange(case.frame.length)
    return case.in_doubles.exact.model.design.sample.positions()


def new_rows_sent(case: Case, declaration: Declaration) -> Array:
    """The same for the rows to predict."""
    new = case.in_doubles.exact.new
    if new is None:
        return np.arange(0)
    return np.arange(new.sample.frame.length) if "missing" in declaration.features else new.sample.positions()


def build_request(case: Case, declaration: Declaration, rows: Array | None = None) -> Request:
    """The case in the form that this implementation takes. `rows` may give the rows that are sent in another order."""
    sent, new_rows = case.in_doubles, new_rows_sent(case, declaration)
    rows = rows_sent(case, declaration) if rows is None else rows
    design = sent.exact.model.design
    if declaration.takes != "formula":
        fields = _matrix_fields(sent.exact, rows, new_rows, declaration.takes) | _offsets(sent.exact, rows, new_rows)
    elif is_plain(declaration):
        fields = PlainModel(sent.exact).fields(rows, new_rows) | _offsets(sent.exact, rows, new_rows)
    else:
        fields = _formula_fields(sent, rows, new_rows)
    fields["weights"] = design.everywhere(design.weights)[rows] if design.weights else None
    if case.precision is SINGLE or case.storage == SINGLE.name:
        fields = {name: _held_in(SINGLE.name, value) for name, value in fields.items()} | {"precision": SINGLE.name}
    if case.storage and case.storage != SINGLE.name:
        held = {name: _held_in(case.storage, fields.get(name)) for name in ("x", "y", "design", "data")}
        # A computed column, such as a product or a log, may not fit the integer type.
        if all(np.array_equal(held[name], fields[name]) for name in ("x", "y", "design") if name in fields):
            fields |= held | {"storage": case.storage}
    fields |= _further_fields(sent, declaration, rows)
    graded = np.flatnonzero(np.isin(rows + 1, case.settings.rows)) + 1
    return Request(design.intercept, repr(float(case.level)), case.alternative, graded.tolist(), **fields)


def _further_fields(case: Case, declaration: Declaration, rows: Array) -> dict[str, Any]:
    """Only what the implementation has declared a use for."""
    questions, lacking = case.questions, unmet(case, declaration)
    declared = {name.partition(".")[0] for name in declaration.quantities}
    fields: dict[str, Any] = {"tables": [table for table in case.tables if table in declared] or None}
    if "vcov" in lacking:
        return fields
    if robust := questions.robust:
        ways = (cluster_codes(case.frame, name)[rows].tolist() for name in robust.cluster)
        clusters = [[None if code < 0 else code + 1 for code in codes] for codes in ways]
        fields |= {"vcov": robust.kind, "cluster": clusters or None, "lag": robust.lag}
    if questions.hypothesis and "hypothesis" not in lacking:
        restrictions = case.exact.posed.restrictions
        matrix, values = (np.array(each, dtype=np.float64) for each in (restrictions.matrix, restrictions.values))
        fields |= {"hypothesis": list(restrictions.texts), "restrictions": matrix, "rhs": values}
    if questions.emmeans and "emmeans" not in lacking:
        fields |= {"emmeans": case.exact.posed.grid.factors, "adjust": questions.adjust}
    return fields


@np.errstate(all="ignore")
def _held_in(kind: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _held_in(kind, column) for name, column in value.items()}
    return value.astype(kind) if isinstance(value, np.ndarray) and value.dtype != object else value


def _offsets(truth: Values, rows: Array, new_rows: Array) -> dict[str, Any]:
    design, new = truth.model.design, truth.new
    if not design.offset:
        return {}
    return {
        "offset": design.everywhere(design.offset)[rows],
        "new_offset": new and new.everywhere(design.offset)[new_rows],
    }


def _matrix_fields(truth: Values, rows: Array, new_rows: Array, takes: str) -> dict[str, Any]:
    design = truth.model.design

    def matrix(design: Design) -> Array:
        columns = np.column_stack([design.everywhere(column.values) for column in design.columns])
        return columns[:, -1] if takes == "xy" else columns

    columns, response = matrix(design), design.everywhere(design.response)
    # A row can be incomplete in a variable that no column shows, such as z in `y ~ . - z`.
    hidden = np.asarray(~np.isnan(columns.reshape(len(response), -1)).any(axis=1))
    hidden[design.sample.positions()] = False
    fields: dict[str, Any] = {
        "x" if takes == "xy" else "design": columns[rows],
        "y": np.where(hidden, np.nan, response)[rows],
    }
    if takes == "design":
        fields |= {"terms": [column.name for column in design.columns], "assign": [c.term for c in design.columns]}
    return fields | {"new": truth.new and matrix(truth.new)[new_rows]}


def _formula_fields(case: Case, rows: Array, new_rows: Array) -> dict[str, Any]:
    def columns(frame: Frame, positions: Array) -> dict[str, Array]:
        given = {name: frame.values(name)[positions] for name in frame.heads}
        logical = (name for name, head in frame.heads.items() if isinstance(head, Labels) and head.logical)
        return given | {
            name: np.array([text and text == "TRUE" for text in given[name]], dtype=object) for name in logical
        }

    def levels(name: str, head: Labels) -> list[str]:
        # A level with no rows still counts in as.numeric() and C(), which come with this feature.
        unused = head.levels if "more-functions" in features_of(case.specification.formula.whole) else ()
        return head.in_order({*case.frame.values(name), *unused} - {None})

    factors = {
        name: FactorLevels(levels=levels(name, head), ordered=head.ordered)
        for name, head in case.frame.heads.items()
        if isinstance(head, Labels) and not head.logical
    }
    # R also wants the new rows to have the variables that `-` removed.
    new = case.new and load(case.new, Wanted(optional=tuple(case.frame.heads)))
    return {
        "formula": deparse(case.specification.formula.whole),
        "factors": factors,
        "data": columns(case.frame, rows),
        "new": new and columns(new, new_rows),
        "nested": case.nested and deparse(case.nested.whole),
        "subset": case.options.get("subset"),
        "contrasts": dict(case.exact.model.design.contrasts) or None,
    }


_matrix_truths: WeakKeyDictionary[Case, Values] = WeakKeyDictionary()


def _matrix_truth(case: Case) -> Values:
    """The exact answer for the design once its computed columns are rounded."""
    truth = case.exact
    design = truth.model.design
    computed = (design.response, design.offset, design.weights, *(column.values for column in design.columns))
    if not any(isinstance(expression, Apply) for expression in computed):
        return truth
    if case not in _matrix_truths:
        model = Model.fit(_rounded(design, case), truth.model.engine)
        new = truth.new and _rounded(replace(truth.new, response=design.columns[0].values), case)
        _matrix_truths[case] = replace(truth, model=model, new=new, smaller=None)
    return _matrix_truths[case]


def _rounded(design: Design, case: Case) -> Design:
    dtype = SINGLE.name if case.storage == SINGLE.name else case.precision.name
    arrays: dict[str, Numbers] = {}

    def stored(expression: Expression) -> Variable:
        arrays[name := str(len(arrays))] = Numbers(
            _held_in(dtype, design.everywhere(expression)), precision=case.precision
        )
        return Variable(name)

    rounded = replace(
        design,
        columns=[replace(column, values=stored(column.values)) for column in design.columns],
        response=stored(design.response),
        offset=design.offset and stored(design.offset),
        weights=design.weights and stored(design.weights),
        terms=None,
    )
    return replace(rounded, sample=Sample.at(Frame.of(arrays), design.sample.positions(), design.dropped))
