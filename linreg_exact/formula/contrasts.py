"""The ways of coding a factor's levels as columns: R's contr.* functions, or a matrix."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, Self

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.arguments import as_written
from linreg_exact.common.errors import DataError, LinregError, suggestion
from linreg_exact.common.numerals import rounding_to, trimmed
from linreg_exact.formula.arguments import bind, finite_numbers, flag, whole_number
from linreg_exact.formula.deparse import quoted
from linreg_exact.formula.expressions import Constant, Expression, square_root, total_of
from linreg_exact.formula.syntax import Call, Literal, Name, Node, parse

KINDS = ("contr.treatment", "contr.sum", "contr.helmert", "contr.SAS", "contr.poly")
type _Named = list[tuple[str, Expression]]  # each column, with the ending of its name


@dataclass(frozen=True)
class Contrast:
    """One of `KINDS`, or a matrix."""

    kind: str = KINDS[0]
    base: int = 1  # the reference level of contr.treatment, from 1
    level_count: int | None = None  # if it is given, as in contr.treatment(3), R names the levels by number
    matrix: tuple[tuple[str, tuple[Fraction, ...]], ...] = ()  # its columns, each with its name or ""
    how_many: int | None = None  # of the columns to use

    @classmethod
    def of(cls, given: Any) -> Self:
        """From R's text, from a matrix with a row for each level, or from a mapping of its columns."""
        if isinstance(given, str):
            return cls.from_node(parse(given))
        if hasattr(given, "keys"):
            named = [(name if isinstance(name, str) else "", np.ravel(given[name])) for name in given]
        elif (rows := np.array(given, dtype=object)).ndim in (1, 2):
            named = [("", column) for column in np.atleast_2d(rows.T)]
        else:
            raise LinregError("A contrast is text such as 'contr.sum', or a matrix with a row for each level.")
        return cls._of_matrix([(name, [as_written(each, "A contrast") for each in column]) for name, column in named])

    @classmethod
    def from_node(cls, node: Node) -> Self:
        """From R's text for one, such as sum, "contr.sum", contr.treatment(3, base = 2) or cbind(a = c(1, -1, 0))."""
        match node:
            case Name(name=name) | Literal(value=str(name)):
                if (kind := "contr." + name.removeprefix("contr.")) not in KINDS:
                    raise node.place.error(f"There are no contrasts {name!r}. {suggestion(name, KINDS)}")
                return cls(kind)
            case Call(function=kind) if kind in KINDS:
                bound = bind(node, ("n", "base") if kind == KINDS[0] else ("n",), required=0)
                given = {name: whole_number(value, 1, limits.COLUMNS) for name, value in bound.items()}
                return cls(kind, given.get("base", 1), given.get("n"))
            case Call(function="cbind"):
                pairs = zip(node.keywords, node.arguments, strict=True)
                return cls._of_matrix([(name or "", finite_numbers(column)) for name, column in pairs])
            case Call(function="matrix"):
                return cls._of_matrix([("", column) for column in _matrix_columns(node)])
            case Call(function="c"):
                return cls._of_matrix([("", finite_numbers(node))])
        raise node.place.error(f"Expected one of {', '.join(KINDS)}, or a matrix made by cbind() or matrix().")

    @classmethod
    def _of_matrix(cls, columns: Sequence[tuple[str, Sequence[Fraction]]]) -> Self:
        names = [name or str(number) for number, (name, _) in enumerate(columns, 1)]
        if len({len(column) for _, column in columns}) != 1 or len(set(names)) < len(names):
            raise LinregError("A matrix of contrasts needs columns of one length, with different names.")
        return cls("matrix", 1, len(columns[0][1]), tuple((name, tuple(column)) for name, column in columns))

    def text(self, levels: Sequence[str] = ()) -> str:
        """As `of` reads it. Given the factor's levels, it gives the same columns and names in R's `contrasts` list."""
        if self.matrix:
            columns = (
                f"{quoted(name)} = " * bool(name) + f"c({', '.join(map(_number_text, column))})"
                for name, column in self.matrix
            )
            return f"cbind({', '.join(columns)})"
        if not self.level_count and self.base == 1:
            return f'"{self.kind}"'
        named = ", ".join(json.dumps(level, ensure_ascii=False) for level in levels)
        arguments = [str(self.level_count or (named and f"c({named})")), f"base = {self.base}" * (self.base > 1)]
        return f"{self.kind}({', '.join(filter(None, arguments))})"

    def columns(self, label: str, levels: Sequence[str], indicators: Sequence[Expression]) -> _Named:
        """The columns for a factor, given one that is 1 for each of its levels."""
        count = len(levels)
        if self.level_count not in (None, count) or self.base > count or len(self.matrix) > count:
            raise DataError(f"The contrasts for {label} do not fit its {count} levels: {', '.join(levels[:12])}.")
        numbers = [str(number) for number in range(1, count + 1)]
        match self.kind:
            case "contr.treatment" | "contr.SAS":
                columns = list(zip(numbers if self.level_count else levels, indicators, strict=True))
                del columns[self.base - 1 if self.kind == "contr.treatment" else -1]
            case "contr.sum":
                columns = [(numbers[j], indicators[j] - indicators[-1]) for j in range(count - 1)]
            case "contr.helmert":
                columns = list(zip(numbers, _helmert(indicators), strict=False))
            case "contr.poly":
                columns = _polynomials(label, indicators)
            case _:
                named = zip(numbers, self.matrix, strict=False)
                columns = [(name or number, _weighted(weights, indicators)) for number, (name, weights) in named]
        if (self.how_many or 0) > len(columns):
            raise DataError(f"{label} asks for {self.how_many} contrasts, and there are only {len(columns)}.")
        return columns[: self.how_many]


def parse_contrasts(given: Any) -> Mapping[str, Contrast]:
    """By the factor's name. The name "" stands for every factor."""
    if not isinstance(given, Mapping):
        return {} if given is None else {"": Contrast.of(given)}
    return {str(name): Contrast.of(each) for name, each in given.items()}


def _number_text(value: Fraction) -> str:
    decimal = rounding_to(17).divide(value.numerator, value.denominator)
    return trimmed(decimal) if decimal == value else str(value)


def _matrix_columns(call: Call) -> list[list[Fraction]]:
    bound = bind(call, ("data", "nrow", "ncol", "byrow"))
    values = np.array(finite_numbers(bound["data"]), dtype=object)
    rows, columns = (whole_number(bound[name], 1, limits.COLUMNS) if name in bound else -1 for name in ("nrow", "ncol"))
    try:
        matrix = values.reshape(
            rows, 1 if rows == columns == -1 else columns, order="C" if flag(bound.get("byrow"), False) else "F"
        )
    except ValueError:
        raise call.place.error(f"{len(values)} values do not fill this matrix.") from None
    return list(matrix.T.tolist())


def _weighted(weights: Sequence[Fraction | int], indicators: Sequence[Expression]) -> Expression:
    pairs = zip(weights, indicators, strict=False)
    return total_of([Constant(Fraction(weight)) * indicator for weight, indicator in pairs if weight])


def _helmert(indicators: Sequence[Expression]) -> list[Expression]:
    """Each level against those before it. Their sums are shared, in halves, so that no column takes many steps."""

    @cache
    def between(start: int, stop: int) -> Expression:
        middle = start + (1 << (stop - start - 1).bit_length() >> 1)
        return indicators[start] if stop - start == 1 else between(start, middle) + between(middle, stop)

    return [Constant(Fraction(j)) * indicators[j] - between(0, j) for j in range(1, len(indicators))]


def _polynomials(label: str, indicators: Sequence[Expression]) -> _Named:
    """Orthonormal polynomials on equally spaced scores, by the discrete Chebyshev recurrence."""
    count = len(indicators)
    if count > limits.POLY_DEGREE + 1:
        raise DataError(f"The ordered factor {label} has more than {limits.POLY_DEGREE + 1} levels.")
    scores = np.array([Fraction(2 * level + 1 - count, 2) for level in range(count)])
    previous, current, columns = scores * 0 + 1, scores, []
    for degree in range(1, count):
        ending = {1: ".L", 2: ".Q", 3: ".C"}.get(degree, f"^{degree}")
        columns.append((ending, _weighted(current.tolist(), indicators) / square_root(Constant(current @ current))))
        previous, current = current, scores * current - (current @ current) / (previous @ previous) * previous
    return columns
