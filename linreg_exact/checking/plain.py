"""The plain dialect: a model in terms that any formula parser can take.

Its columns have safe names, its transforms are already computed, and its formula has only `+`, `:` and `0`.
"""

import itertools
import keyword
import re
from typing import Any

import numpy as np

from linreg_exact.adapters.messages import FactorLevels
from linreg_exact.cases.values import Values
from linreg_exact.data.columns import Array
from linreg_exact.formula.design import Design
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.variables import CodedFactor, Numeric

_RESERVED = ("C", "I", "Q", "Intercept")  # patsy's
_MOST_PERMUTED = 4  # variables in an interaction whose names are looked for in any order


def has_plain_form(design: Design) -> bool:
    """Not if the model crosses factors without their main effects, since parsers differ in how they code that."""
    if not design.columns:
        return False
    first_levels = {(factor.label, factor.indicators[0][0]) for factor in design.factors}
    recoded = {
        part
        for part in first_levels
        for factor in design.factors
        if not factor.has_plain_contrasts and factor.label == part[0]
    }
    in_full = [first_levels.intersection(column.parts) for column in design.columns]
    return not any(parts & recoded or (len(parts) > 1 and design.intercept) for parts in in_full)


def splits_terms(design: Design) -> bool:
    """Whether some term, such as poly(x, 2), becomes several, so that its row of the ANOVA table is lost."""
    return any(
        len(variable.columns) > 1 if isinstance(variable, Numeric) else not variable.has_plain_contrasts
        for variable in design.variables.values()
    )


class PlainModel:
    """One case's model in the plain dialect."""

    def __init__(self, truth: Values) -> None:
        self._truth, self._design = truth, truth.model.design
        self._numbers: dict[str, Expression] = {}
        self._factors: dict[str, CodedFactor] = {}
        self._names: dict[tuple[str, str], str] = {}  # of the plain column behind each part of a coefficient
        self._response = self._fresh(self._design.response_name)
        self._numbers[self._response] = self._design.response
        for model in filter(None, (truth.model, truth.smaller)):
            for variable in model.design.variables.values():
                self._add(variable)

    def _fresh(self, label: str) -> str:
        stem = "_".join(re.findall(r"[A-Za-z0-9]+", label))[:30]
        stem = stem if stem[:1].isalpha() and not keyword.iskeyword(stem) and stem not in _RESERVED else f"v_{stem}"
        names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        return next(name for name in names if name not in self._numbers and name not in self._factors)

    def _add(self, variable: Numeric | CodedFactor) -> None:
        is_factor = isinstance(variable, CodedFactor) and variable.has_plain_contrasts
        columns = (
            variable.columns
            if isinstance(variable, Numeric)
            else variable.indicators
            if is_factor
            else variable.contrasts
        )
        if (variable.label, columns[0][0]) in self._names:
            return
        if isinstance(variable, CodedFactor) and is_factor:
            self._factors[name := self._fresh(variable.label)] = variable
            self._names |= {(variable.label, column): name for column, _ in columns}
            return
        for column, values in columns:
            self._numbers[name := self._fresh(column)] = values
            self._names[variable.label, column] = name

    def _terms(self, design: Design) -> list[str]:
        terms = (":".join(self._names[part] for part in column.parts) for column in design.columns if column.parts)
        return list(dict.fromkeys(terms))

    def _formula(self, design: Design) -> str:
        terms = self._terms(design) if design.intercept else ["0", *self._terms(design)]
        return f"{self._response} ~ {' + '.join(terms) or '1'}"

    def _columns(self, design: Design, rows: Array, is_new: bool) -> dict[str, Array]:
        numbers = {
            name: design.everywhere(values)
            for name, values in self._numbers.items()
            if not (is_new and name == self._response)
        }
        labels = {
            name: np.array(
                [
                    text
                    for block in design.sample.frame.blocks()
                    for text in Doubles(block).labels(factor.source).texts()
                ],
                dtype=object,
            )
            for name, factor in self._factors.items()
        }
        for name, factor in self._factors.items():  # a level that only incomplete rows have is no level
            labels[name][[label not in factor.levels for label in labels[name]]] = None
        return {name: values[rows] for name, values in (numbers | labels).items()}

    def fields(self, rows: Array, new_rows: Array) -> dict[str, Any]:
        """Those of a request."""
        truth, design = self._truth, self._design
        factors = {
            name: FactorLevels(levels=list(factor.levels), ordered=False) for name, factor in self._factors.items()
        }
        return {
            "formula": self._formula(design),
            "terms": self._terms(design),
            "factors": factors,
            "data": self._columns(design, rows, is_new=False),
            "new": truth.new and self._columns(truth.new, new_rows, is_new=True),
            "nested": truth.smaller and self._formula(truth.smaller.design),
        }

    def aliases(self) -> tuple[dict[str, str], dict[str, str]]:
        """The names that a reply may use for each coefficient, and for each term, with R's name for it."""
        coefficients, terms = {}, {}
        for column in (column for column in self._design.columns if column.parts):
            orders = itertools.permutations(column.parts) if len(column.parts) <= _MOST_PERMUTED else [column.parts]
            for parts in orders:
                terms[":".join(self._names[part] for part in parts)] = column.term
                for spellings in itertools.product(*map(self._spellings, parts)):
                    coefficients[":".join(spellings)] = column.name
        return coefficients, terms

    def _spellings(self, part: tuple[str, str]) -> list[str]:
        name, level = self._names[part], part[1].removeprefix(part[0])
        return [name + level, f"{name}[T.{level}]", f"{name}[{level}]"] if name in self._factors else [name]
