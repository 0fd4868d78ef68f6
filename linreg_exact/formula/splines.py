"""bs() and ns(): splines as a polynomial on each interval between knots. New rows use the fitted knots.

The basis follows the recurrence of Cox and de Boor, as in de Boor's A Practical Guide to Splines (1978).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from linreg_exact.common import limits
from linreg_exact.common.errors import DataError, Notice
from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.formula.arguments import Arguments, finite_numbers, flag, whole_number
from linreg_exact.formula.deparse import deparse
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import ONE, ZERO, Constant, Expression, Indicator, Labelled, square_root, total_of
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.syntax import Call
from linreg_exact.formula.variables import Numeric

if TYPE_CHECKING:
    from linreg_exact.formula.translate import Translator


@dataclass(frozen=True)
class _Knots:
    """The two boundary knots with the interior ones between them, in order."""

    values: Sequence[Any]  # fractions, or an engine's own numbers

    def intervals(self, x: Expression, with_outside: bool) -> list[Expression]:
        """A column of 0 and 1 for each interval. Without the two outside, the first and the last have no end."""
        breaks = [float(value) for value in (self.values if with_outside else self.values[1:-1])]
        if not with_outside:  # a knot on the boundary makes an empty interval, which no row may fall in
            breaks = [math.inf if value == float(self.values[-1]) else value for value in breaks]
            breaks = [-math.inf if value == float(self.values[0]) else value for value in breaks]
        names = tuple(map(str, range(len(breaks) + 1)))

        def codes(doubles: Doubles) -> Array:
            return np.searchsorted(breaks, doubles.column(x), side="right")

        interval = Labelled((x,), names, codes)
        return [Indicator((interval,), name) for name in names] if breaks else [ONE]

    def basis(
        self, x: Expression, intervals: Sequence[Expression], degree: int, derivative: int = 0
    ) -> list[Expression]:
        """Every B-spline of this degree, or a derivative of each."""
        values = [*[self.values[0]] * degree, *self.values, *[self.values[-1]] * degree]
        knots = [Constant(value) for value in values]
        splines = [*[ZERO] * degree, *intervals, *[ZERO] * degree]
        for order in range(1, degree + 1):
            raised: list[list[Expression]] = [[] for _ in range(len(splines) + 1)]
            for i, spline in enumerate(splines):
                if spline is not ZERO and values[i] != values[i + order]:
                    rising, falling = x - knots[i], knots[i + order] - x
                    if order > degree - derivative:
                        rising, falling = Constant(Fraction(order)), Constant(Fraction(-order))
                    share = spline / (knots[i + order] - knots[i])
                    raised[i].append(falling * share)
                    raised[i + 1].append(rising * share)
            splines = [total_of(parts) for parts in raised[1:-1]]
        return splines

    def cubics_at(self, end: int, derivative: int) -> list[Expression]:
        """The cubic B-splines, or a derivative of each, at the first or the last knot."""
        intervals: list[Expression] = [ZERO] * (len(self.values) - 1)
        intervals[end] = ONE
        return self.basis(Constant(self.values[end]), intervals, 3, derivative)


def bs(call: Call, bound: Arguments, translator: Translator) -> Numeric:
    """B-splines. Beyond a boundary knot, the nearest interval's polynomial goes on."""
    x, skipped = translator.number(bound["x"]), not flag(bound.get("intercept"), False)
    degree = whole_number(bound["degree"], 1, limits.SPLINE_DEGREE) if "degree" in bound else 3
    knots = _knots(call, bound, x, degree + 1 - skipped, translator)
    columns = knots.basis(x, knots.intervals(x, with_outside=False), degree)
    return Numeric.numbered(deparse(call), x, columns[skipped:])


def ns(call: Call, bound: Arguments, translator: Translator) -> Numeric:
    """Natural cubic splines, which are straight beyond the boundary knots."""
    x, skipped = translator.number(bound["x"]), not flag(bound.get("intercept"), False)
    knots = _knots(call, bound, x, 2 - skipped, translator)
    below, *inside, above = knots.intervals(x, with_outside=True)
    columns = knots.basis(x, inside, 3)
    for end, outside in ((0, below), (-1, above)):
        distance = x - Constant(knots.values[end])
        lines = zip(columns, knots.cubics_at(end, 0), knots.cubics_at(end, 1), strict=True)
        columns = [
            each if value is ZERO else each + outside * (value + slope * distance) for each, value, slope in lines
        ]
    # R turns the basis by the two reflections that put all the curvature at the boundary into its first two columns.
    first, last = (knots.cubics_at(end, 2)[skipped:] for end in (0, -1))
    last, columns = (_reflected(each, first)[1:] for each in (last, columns[skipped:]))
    return Numeric.numbered(deparse(call), x, _reflected(columns, last)[1:])


def _reflected(entries: Sequence[Expression], target: Sequence[Expression]) -> list[Expression]:
    """By the Householder reflection that takes `target` to the first axis, with LINPACK's choice of sign."""
    norm = square_root(total_of([each * each for each in target if each is not ZERO]))
    norm = ZERO - norm if Doubles(Block({}, range(1)))(target[0]) < 0 else norm
    mirror = [target[0] + norm, *target[1:]]
    pairs = list(zip(entries, mirror, strict=True))
    share = total_of([entry * weight for entry, weight in pairs if weight is not ZERO]) / (norm * mirror[0])
    return [entry if weight is ZERO else entry - weight * share for entry, weight in pairs]


def _knots(call: Call, bound: Arguments, x: Expression, least_df: int, translator: Translator) -> _Knots:
    """As they are given. Otherwise the boundary is the range of x, and `df` puts knots at its quantiles."""
    label = deparse(call)
    sample = Sample.complete(translator.frame, {x: label})
    if not sample.length:
        raise DataError(f"{label} has no values that are not missing.")
    if "Boundary.knots" in bound:
        ends: list[Any] = sorted(finite_numbers(bound["Boundary.knots"]))
        if len(ends) != 2:
            raise bound["Boundary.knots"].place.error("Expected two boundary knots.")
        values = sample.doubles(x)
        sample = sample.only(sample.positions()[(values >= float(ends[0])) & (values <= float(ends[1]))])
    else:
        ends = _quantiles(x, sample, [Fraction(0), Fraction(1)], translator)
    inner: list[Any] = []
    if "knots" in bound:
        inner = sorted(finite_numbers(bound["knots"]))
    elif "df" in bound and sample.length:
        count = whole_number(bound["df"], least_df, least_df + limits.SPLINE_KNOTS) - least_df
        shares = [Fraction(step, count + 1) for step in range(1, count + 1)]
        inner = _moved_inside(_quantiles(x, sample, shares, translator), *ends)
    if len(inner) > limits.SPLINE_KNOTS:
        raise call.place.error(f"A spline has at most {limits.SPLINE_KNOTS} interior knots.")
    is_on_boundary = any(knot in ends for knot in inner)
    is_inside = ends[0] < ends[1] and all(ends[0] <= knot <= ends[1] for knot in inner)
    if not is_inside or (is_on_boundary and call.function == "ns"):
        span = " and ".join(f"{float(end):g}" for end in ends)
        raise DataError(f"{label}: the knots must lie strictly between the boundary knots, which are {span}.")
    if is_on_boundary:
        translator.notices.append(Notice(f"{label} has an interior knot on its boundary, so a column is redundant."))
    return _Knots([ends[0], *inner, ends[1]])


def _moved_inside(knots: list[Any], low: Any, high: Any) -> list[Any]:
    """R moves a knot that falls on the boundary an eighth of the way to the next knot."""
    for end in (low, high):
        if others := [knot for knot in knots if knot != end]:
            moved = end + (others[0 if end is low else -1] - end) / 8
            knots = [moved if knot == end else knot for knot in knots]
    return knots


def _quantiles(x: Expression, sample: Sample, shares: Sequence[Fraction], translator: Translator) -> list[Any]:
    """Of type 7, in the engine's own numbers."""
    values = sample.doubles(x)
    ordered, positions = np.sort(values), sample.positions()

    def ranked(rank: int) -> Any:
        """Rounding keeps order, so only the rows that share a double need be compared exactly."""
        tied = translator.values(x, sample.only(positions[values == ordered[rank]]))
        return tied[rank - int(np.searchsorted(ordered, ordered[rank]))]

    def at(place: Fraction) -> Any:
        low, high = ranked(math.floor(place)), ranked(math.ceil(place))
        return low + (high - low) * (place % 1).numerator / place.denominator

    return [at((len(values) - 1) * share) for share in shares]
