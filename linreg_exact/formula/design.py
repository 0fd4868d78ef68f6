"""The design matrix: R's columns, names and rows for a formula on a frame."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError, FormulaError, LinregError, Notice
from linreg_exact.data.columns import Array, Labels
from linreg_exact.data.frame import Frame
from linreg_exact.data.wanted import Text, Wanted
from linreg_exact.formula.coding import Coder
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, ZERO, Apply, Expression, Logical, Variable, total_of
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.specification import Specification
from linreg_exact.formula.subset import chosen_rows
from linreg_exact.formula.syntax import Name, Node
from linreg_exact.formula.terms import WEIGHTS, Term, Terms, expand_terms
from linreg_exact.formula.totals import Totals
from linreg_exact.formula.translate import Translator
from linreg_exact.formula.variables import CodedFactor, Columns, Factor, Numeric

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class DesignColumn:
    """One column of the design: its coefficient's name, the term that it belongs to, and its values."""

    name: str
    term: str
    values: Expression
    parts: tuple[tuple[str, str], ...] = ()  # for each variable in the term, its label and its own column's name


INTERCEPT_COLUMN = DesignColumn(INTERCEPT, INTERCEPT, ONE)


@dataclass(frozen=True, eq=False)
class Design:
    """A model's columns, response, offset and weights, as expressions on the rows that it uses."""

    columns: Sequence[DesignColumn]
    response: Expression
    sample: Sample
    response_name: str = "y"
    offset: Expression | None = None
    weights: Expression | None = None
    zero_weights: int = 0
    predictors: Mapping[Expression, str] = field(default_factory=dict)  # what a new row must supply
    factors: Sequence[CodedFactor] = ()
    notices: Sequence[Notice] = ()
    terms: Terms | None = None  # the formula's, if it came from one
    variables: Mapping[int, Numeric | CodedFactor] = field(default_factory=dict)  # those in its terms, by position
    contrasts: Mapping[str, str] = field(default_factory=dict)  # as R's `contrasts` list, by the factor's name
    has_independent_errors: bool = False  # see `Specification`

    @property
    def intercept(self) -> bool:
        """Whether the first column is the intercept."""
        return bool(self.columns) and self.columns[0].term == INTERCEPT

    @property
    def is_line(self) -> bool:
        """Whether it is an intercept and one column, with no weights or offset. Then it has a correlation."""
        return self.intercept and len(self.columns) == 2 and not self.weights and not self.offset

    @property
    def dropped(self) -> int:
        """How many rows were left out as incomplete."""
        return self.sample.incomplete

    def counted_rows(self) -> Array:
        """The positions in the frame of the rows that count: those that are complete and of non-zero weight."""
        positions = self.sample.positions()
        return positions[self.sample.doubles(self.weights) > 0] if self.weights else positions

    def counted(self) -> Self:
        """The same model without its rows of weight zero."""
        return (
            replace(self, sample=self.sample.only(self.counted_rows()), zero_weights=0) if self.zero_weights else self
        )

    @cached_property
    def term_columns(self) -> dict[str, list[int]]:
        """The columns of each term. The intercept is a term here."""
        found: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            found.setdefault(column.term, []).append(index)
        return found

    def containing(self, term: str) -> list[str]:
        """The terms that have all of this one's variables and more, as a:b has for a."""
        own = self._term_variables[term]
        return [other for other, variables in self._term_variables.items() if own < variables]

    @cached_property
    def _term_variables(self) -> dict[str, frozenset[str]]:
        return {column.term: frozenset(label for label, _ in column.parts) for column in self.columns}

    def with_columns(self, chosen: Sequence[int]) -> Self:
        """With only these columns, in this order."""
        return replace(self, columns=[self.columns[index] for index in chosen])

    def everywhere(self, expression: Expression) -> Array:
        """A column's doubles on every row of the frame. A row that is left out has NaN if it lacks an input."""
        parts, is_used = [], np.zeros(self.sample.frame.length, dtype=bool)
        is_used[self.sample.positions()] = True  # is.na() makes use of a missing value
        for block in self.sample.frame.blocks():
            missing = np.any([block.columns[name].missing for name in expression.names], axis=0)
            parts.append(
                np.where(missing & ~is_used[block.position_array()], np.nan, Doubles(block).column(expression))
            )
        return np.concatenate(parts)

    def with_aliased[Value](self, kept: Sequence[int], values: Iterable[Value]) -> list[Value | None]:
        """Values for the kept columns, spread over all the columns. An aliased one has None, which is R's NA."""
        by_column = dict(zip(kept, values, strict=True))
        return [by_column.get(column) for column in range(len(self.columns))]

    @property
    def target(self) -> Expression:
        """What the columns are fitted to."""
        return self.response - self.offset if self.offset else self.response

    @property
    def wanted_for_prediction(self) -> Wanted:
        """The columns that new rows need, with their text read as the fitted rows' was."""
        heads = self.sample.frame.heads.items()
        labels = {name: head for name, head in heads if isinstance(head, Labels) and not head.logical}
        text = {
            name: Text.VERBATIM if head.verbatim or "NA" in head.levels else Text.LABELS
            for name, head in labels.items()
        }
        names = dict.fromkeys(name for source in self.predictors for name in source.names)
        coerced = tuple(name for name in self.sample.frame.coercions if name in names)
        return Wanted(text=text, coerced=coerced).including(names)

    def recoded(self, contrasts: Callable[[CodedFactor], Columns]) -> Self:
        """The same model, with other contrasts for its factors."""
        assert self.terms
        variables = {
            position: replace(variable, contrasts=contrasts(variable))
            if isinstance(variable, CodedFactor)
            else variable
            for position, variable in self.variables.items()
        }
        return replace(self, columns=_columns(self.terms, variables), variables=variables)

    def has_unequal_weights(self) -> bool:
        """Which decides whether R calls the residuals weighted."""
        if not self.weights:
            return False
        columns = (Doubles(block).column(self.weights) for block in self.sample.blocks())
        return len({end for column in columns for end in (column.min(), column.max())}) > 1

    def on(self, frame: Frame, weights: Node | None = None) -> Self:
        """The same columns on new rows, which have no response."""
        for name, head in frame.heads.items():
            fitted = self.sample.frame.heads.get(name, head)
            if _is_text(head) and not _is_text(fitted):
                raise DataError(frame.doubts[name]() if name in frame.doubts else f"{name!r} must hold numbers.")
        for name, coercion in frame.coercions.items():
            fitted_unit = self.sample.frame.coercions.get(name, coercion).time_unit
            if coercion.time_unit not in (None, fitted_unit):
                kinds = {"days": "dates", "seconds": "date-times", None: "numbers"}
                raise DataError(f"{name!r} was fitted as {kinds[fitted_unit]}, but holds {kinds[coercion.time_unit]}.")
        frame = frame.like(self.sample.frame) if self.factors else frame
        weighting = _weighting(weights, Translator(frame))
        sample = Sample.complete(frame, {**self.predictors, **({weighting: WEIGHTS} if weighting else {})})
        for factor, block in itertools.product(self.factors, sample.blocks() if self.factors else ()):
            if new := set(Doubles(block).labels(factor.source).used_levels()).difference(factor.levels):
                raise DataError(f"Factor {factor.label} has the new level {min(new)!r}, which was not fitted.")
        zeros = _count_zero_weights(weighting, sample) if weighting else 0
        return replace(self, sample=sample, weights=weighting, zero_weights=zeros)


def _is_text(head: object) -> bool:
    return isinstance(head, Labels) and not head.logical


def build_design(specification: Specification, frame: Frame, totals: Totals) -> Design:
    """R's columns and rows for a model."""
    terms = expand_terms(specification.formula, list(frame.heads))
    translator = Translator(frame, totals)
    if isinstance(response := terms.variables[0], Name) and response.name in frame.doubts:
        raise DataError(frame.doubts[response.name]())  # with no advice to make it a factor
    variables = [translator.variable(node) for node in terms.variables]
    weighting = _weighting(specification.weights, translator)
    needed = {variable.source: variable.label for variable in variables}
    chosen = None if specification.subset is None else chosen_rows(specification.subset, translator)
    if chosen and not chosen.length:
        raise DataError("There is nothing to fit: the subset has no rows.")
    sample = Sample.complete(frame, {**({weighting: _weights_name(weighting)} if weighting else {}), **needed}, chosen)
    if not sample.length:
        raise DataError(f"There is nothing to fit: {frame.source} has {_why_empty(frame, needed)}.")
    zeros = _count_zero_weights(weighting, sample) if weighting else 0
    if zeros == sample.length:
        raise DataError("Every weight is zero, so there is nothing to fit.")

    in_use = sorted(frozenset().union(*terms.terms))
    coder = Coder(translator, sample, specification.contrasts)
    used = {position: variables[position] for position in in_use}
    coded = {position: coder.code(each) if isinstance(each, Factor) else each for position, each in used.items()}
    if not specification.is_derived:
        coder.check_names()
    factors = [variable for variable in coded.values() if isinstance(variable, CodedFactor)]
    offsets = [variables[position].source for position in terms.offsets]
    coercion_notices = [Notice(text) for coercion in frame.coercions.values() for text in coercion.notices]
    return Design(
        columns=_columns(terms, coded),
        response=_response(variables[0], terms.variables[0], translator),
        sample=sample,
        response_name=variables[0].label.strip("`"),
        offset=total_of(offsets) if offsets else None,
        weights=weighting,
        zero_weights=zeros,
        predictors={variables[position].source: variables[position].label for position in in_use + terms.offsets},
        factors=factors,
        notices=[*coercion_notices, *terms.notices, *translator.notices, *coder.notices],
        terms=terms,
        variables=coded,
        contrasts=coder.given,
        has_independent_errors=specification.has_independent_errors,
    )


def _why_empty(frame: Frame, needed: Mapping[Expression, str]) -> str:
    if not frame.length:
        return "no rows"
    empty = [name for source, name in needed.items() if not Sample.complete(frame, {source: name}).length]
    return f"no complete rows, since {empty[0]} is missing in every one" if empty else "no complete rows"


def _response(variable: Numeric | Factor, node: Node, translator: Translator) -> Expression:
    if isinstance(variable, Factor):
        return translator.number(node)
    if len(variable.columns) > 1:
        raise node.place.error("The response must be a single column.")
    return variable.columns[0][1]


def _weighting(weights: Node | None, translator: Translator) -> Expression | None:
    """A computed weight that is zero in doubles counts as zero, as in R, so it must be exactly that."""
    values = translator.number(weights) if weights else None
    return values * Logical("!=", (values, ZERO)) if isinstance(values, Apply) else values


def _weights_name(weights: Expression) -> str:
    return weights.name if isinstance(weights, Variable) else WEIGHTS


def _count_zero_weights(weights: Expression, sample: Sample) -> int:
    zeros = 0
    for block in sample.blocks():
        values = Doubles(block).column(weights)
        if values.min() < 0:
            place = sample.frame.place(block.positions[int(np.argmax(values < 0))], _weights_name(weights))
            raise DataError(f"{place}: the weight is negative. Correct it, or use 0 to leave the row out.")
        zeros += int(np.count_nonzero(values == 0))
    return zeros


def _columns(terms: Terms, variables: Mapping[int, Numeric | CodedFactor]) -> list[DesignColumn]:
    columns = [INTERCEPT_COLUMN] if terms.intercept else []
    spans_constant = terms.intercept
    for index, term in enumerate(terms.terms):
        parts: list[Columns] = []
        for position in sorted(term):
            variable = variables[position]
            if isinstance(variable, Numeric):
                parts.append(variable.columns)
                continue
            if len(variable.levels) < 2:
                raise DataError(f"Factor {variable.label} has only one level, and contrasts need two or more.")
            # With no intercept, the first factor stands in for it by keeping every level.
            by_contrasts = spans_constant and _is_covered(term - {position}, terms.terms[:index])
            parts.append(variable.contrasts if by_contrasts else variable.indicators)
            spans_constant = True
        if len(columns) + math.prod(map(len, parts)) > limits.COLUMNS:
            raise FormulaError(f"The model has more than {limits.COLUMNS:,} columns.")
        label, labels = terms.label(term), [variables[position].label for position in sorted(term)]
        for combination in itertools.product(*reversed(parts)):  # the first variable varies fastest
            names, factors = zip(*reversed(combination), strict=True)
            values = reduce(Expression.__mul__, factors)
            columns.append(DesignColumn(":".join(names), label, values, tuple(zip(labels, names, strict=True))))
    return columns


def _is_covered(margin: Term, earlier: Sequence[Term]) -> bool:
    """Whether the term that is left without a factor is already in the model."""
    return not margin or any(margin <= term for term in earlier)


def check_comparable(first: Design, second: Design) -> None:
    """Raises an error unless two models are fitted to the same response on the same rows."""
    if second.response_name != first.response_name:
        raise LinregError(f"The models have different responses: {first.response_name} and {second.response_name}.")
    if second.sample.length != first.sample.length:
        counts = f"{first.sample.length} and {second.sample.length}"
        raise LinregError(f"The models use different numbers of rows, {counts}. Remove incomplete rows first.")
    if not np.array_equal(second.sample.doubles(second.response), first.sample.doubles(first.response)):
        raise LinregError("The models were fitted to different values of the response.")


def line_design(x: Expression, y: Expression, frame: Frame) -> Design:
    """The plain line of y on x, on the complete pairs."""
    sample = Sample.complete(frame, {column: ", ".join(column.names) for column in (x, y)})
    if not sample.length:
        raise DataError("There are no complete pairs.")
    return Design([INTERCEPT_COLUMN, DesignColumn("x", "x", x)], y, sample)
