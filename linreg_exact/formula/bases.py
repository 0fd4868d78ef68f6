"""scale() and poly(): columns that depend on all the rows, and that carry over to new rows as they were fitted."""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError
from linreg_exact.common.scalars import sqrt
from linreg_exact.formula.arguments import Arguments, flag
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, Apply, Constant, Expression
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Call, Literal
from linreg_exact.formula.totals import Recurrence
from linreg_exact.formula.variables import Numeric

if TYPE_CHECKING:
    from linreg_exact.formula.translate import Translator


def scale(call: Call, bound: Arguments, translator: Translator) -> Numeric:
    """(x - mean) / sd. Without centring, R divides by the root mean square on n - 1."""
    label, total = deparse(call), translator.totals.total
    column = source = translator.number(bound["x"])
    sample = Sample.complete(translator.frame, {source: label})  # R scales before it drops other rows
    if sample.length and flag(bound.get("center"), True):
        column = source - Constant(total(source, sample) / sample.length)
    if sample.length and flag(bound.get("scale"), True):
        squares = total(column * column, sample)
        if not squares > 0 or squares * 0 != 0:  # infinity times zero is NaN
            raise DataError(f"{label} is undefined: the column is constant, or too large to square.")
        column = column / Constant(sqrt(squares / max(1, sample.length - 1)))
    return Numeric(label, source, [(label, column)])


def poly(call: Call, bound: Arguments, translator: Translator) -> Numeric:
    """Orthonormal polynomials in x up to a degree or, with `raw`, its plain powers."""
    label = deparse(call)
    source = translator.number(bound["x"])
    given = bound.get("degree", Literal(call.place, Fraction(1)))
    value = given.value if isinstance(given, Literal) else None
    if not isinstance(value, Fraction) or value not in range(1, limits.POLY_DEGREE + 1):
        raise given.place.error(f"The degree must be a whole number from 1 to {limits.POLY_DEGREE}.")
    degree = int(value)
    if flag(bound.get("raw"), False):
        columns = [source, *(Apply("^", (source, Constant(Fraction(power)))) for power in range(2, degree + 1))]
    else:
        sample = Sample.complete(translator.frame, {source: label})
        if sample.length < translator.frame.length:
            raise DataError(f"{label} needs a column with no missing values. Remove those rows, or add raw = TRUE.")
        if not _has_more_values_than(degree, source, sample):
            raise DataError(f"{label}: the degree must be less than the number of distinct values.")
        columns = _orthonormal(translator.totals.recurrence(source, degree, sample))
    return Numeric.numbered(label, source, columns)


def _has_more_values_than(count: int, source: Expression, sample: Sample) -> bool:
    seen: set[float] = set()
    for batch in sample.batches():
        seen.update(np.unique(Doubles(batch).column(source))[: count + 1].tolist())
        if len(seen) > count:
            return True
    return False


def _orthonormal(recurrence: Recurrence) -> list[Expression]:
    """By the three-term recurrence, which carries over to new data."""
    polynomials: list[Expression] = [ONE]
    for _ in recurrence.centres:
        polynomials.append(recurrence.following(polynomials))
    return [each / Constant(sqrt(squares)) for each, squares in zip(polynomials, recurrence.squares, strict=True)][1:]
