"""Everything that says which model to fit, apart from the data."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from linreg_exact.common.arguments import as_written
from linreg_exact.common.errors import FormulaError, LinregError
from linreg_exact.data.wanted import Wanted
from linreg_exact.formula.contrasts import Contrast, parse_contrasts
from linreg_exact.formula.deparse import R_WIDTH, deparse
from linreg_exact.formula.functions import check_functions
from linreg_exact.formula.subset import Subset, parse_subset
from linreg_exact.formula.syntax import Call, Literal, Name, Node, Place, names_in, parse
from linreg_exact.formula.terms import WEIGHTS, Formula
from linreg_exact.formula.uses import wanted_by

OPTIONS = ("weights", "subset", "contrasts", "tol")  # what `Specification.parse` takes besides the formula


@dataclass(frozen=True, eq=False)
class Specification:
    """A formula and the options of R's `lm`. The command line, `lm`, fixtures and requests all pass this one record."""

    formula: Formula
    weights: Node | None = None
    tol: Fraction | None = None  # of R's rule for rank; None for our own rule
    subset: Subset | None = None
    contrasts: Mapping[str, Contrast] = field(default_factory=dict)  # by the factor's name, or "" for every factor
    is_derived: bool = False  # from another model's, so `contrasts` may name a factor that this formula lacks
    # The rank rule that some stored fixtures need: each design column has its own rounding error, as a float.
    has_independent_errors: bool = False

    @classmethod
    def parse(
        cls, formula: str, weights: Any = None, tol: Any = None, subset: Any = None, contrasts: Any = None
    ) -> Self:
        """From the arguments as a user gives them."""
        parsed = Formula.parse(formula)
        tolerance = None if tol is None else as_written(tol, "tol")
        if tolerance is not None and not 0 <= tolerance < 1:
            raise LinregError(f"tol must be at least 0 and below 1, not {tol}.")
        rows = None if subset is None else parse_subset(subset)
        if isinstance(rows, Call):
            check_functions(rows)
        return cls(parsed, weights_node(weights), tolerance, rows, parse_contrasts(contrasts))

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        """From a fixture or from the command line's options, which may hold other things too."""
        return cls.parse(fields["formula"], **{name: fields[name] for name in OPTIONS if name in fields})

    def to_fields(self) -> dict[str, Any]:
        """Those of its options that a fixture can hold, as text."""
        contrasts = {name: contrast.text() for name, contrast in self.contrasts.items()}
        fields = {
            "weights": self.weights and deparse(self.weights),
            "subset": self.condition and deparse(self.condition),
            "contrasts": contrasts[""] if contrasts.keys() == {""} else contrasts,
        }
        return {name: value for name, value in fields.items() if value}

    def with_formula(self, formula: Formula) -> Self:
        """Another model with the same options."""
        return self if formula is self.formula else replace(self, formula=formula, is_derived=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """As text, since a long formula's tree is too deep to pickle."""
        subset = self.condition.place.text if self.condition else self.subset
        given = self.formula.whole.place.text, self.weights and self.weights.place.text, self.tol, subset
        return _unpickled, (given, self.contrasts, self.is_derived)

    @property
    def condition(self) -> Node | None:
        """The subset, if it is given as text."""
        return None if isinstance(self.subset, np.ndarray) else self.subset

    @cached_property
    def wanted(self) -> Wanted:
        """The columns that it reads."""
        return with_weights(wanted_by(self.formula.whole, self.condition), self.weights)

    def call(self, data_name: str, contrasts: Mapping[str, str]) -> str:
        """The call that R would print for it. `contrasts` are its design's."""
        place = self.formula.whole.place
        is_array = isinstance(self.weights, Name) and self.weights.name == WEIGHTS
        given: dict[str, Node | None] = {
            "formula": self.formula.whole,
            "data": Name(place, data_name) if data_name else None,
            "subset": Name(place, "subset") if isinstance(self.subset, np.ndarray) else self.subset,
            "weights": Name(place, "weights") if is_array else self.weights,
            "contrasts": _as_list(contrasts, place) if contrasts else None,
            "tol": None if self.tol is None else Literal(place, self.tol),
        }
        arguments = {keyword: node for keyword, node in given.items() if node}
        return deparse(Call(place, "lm", tuple(arguments.values()), tuple(arguments)), R_WIDTH)


def _unpickled(given: tuple[Any, ...], contrasts: Mapping[str, Contrast], is_derived: bool) -> Specification:
    return replace(Specification.parse(*given), contrasts=contrasts, is_derived=is_derived)


def _as_list(contrasts: Mapping[str, str], place: Place) -> Call:
    def shown(text: str) -> Node:
        with suppress(FormulaError):  # a long matrix, or a level that holds a quote
            return parse(text)
        return Name(place, "contrasts")

    return Call(place, "list", tuple(map(shown, contrasts.values())), tuple(contrasts))


def weights_node(weights: Any) -> Node | None:
    """Text is an expression or, if it does not parse as one, a column's name. An array is the column "(weights)"."""
    if weights is None:
        return None
    text = weights if isinstance(weights, str) else WEIGHTS
    if text != WEIGHTS:
        with suppress(FormulaError):
            return parse(text)
    return Name(Place(text, 0), text)


def with_weights(wanted: Wanted, weights: Node | None) -> Wanted:
    """With the columns that the weights read, too."""
    return wanted.including(name.name for name in names_in(weights) if name.name != WEIGHTS) if weights else wanted
