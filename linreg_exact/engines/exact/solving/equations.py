"""One set of normal equations, from which any value can be read as a `Real`."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from flint import ctx, fmpq

from linreg_exact.data.columns import Array
from linreg_exact.engines.exact.number import matrices, rounding
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import Real, Rule, real_array
from linreg_exact.engines.exact.number.surd import Exact, rational
from linreg_exact.engines.exact.solving.systems import BallSystem, RationalSystem, System
from linreg_exact.engines.exact.sums.cross_products import CrossProducts
from linreg_exact.engines.exact.sums.gram import Gram

_ROW_BITS = 130  # somewhat more than a pair of doubles holds


class Equations:
    """`sums` are of the kept columns and the response. `first` is their system at the lowest precision worth using."""

    def __init__(self, sums: CrossProducts, first: BallSystem) -> None:
        self._sums, self._lowest, self._systems = sums, first.bits, {first.bits: first}
        self.grouping, self.rank = first.gram.grouping, len(first.gram) - 1
        self.input_bits = sums.input_bits

    @cached_property
    def ungrouped(self) -> Equations:
        """The same equations with every column dense, so that they are eliminated in their own order."""
        if not self.grouping:
            return self
        with working_precision(self._lowest):
            return Equations(self._sums, BallSystem(self._sums.balls(self._lowest).ungrouped()))

    def _arranged(self, gram: Gram) -> Gram:
        return gram if self.grouping or not gram.grouping else gram.ungrouped()

    def in_balls(self, pick: Callable[[BallSystem], Any]) -> Any:
        """Something from the system at the working precision or better."""
        with working_precision(bits := max(ctx.prec, self._lowest)):
            if bits not in self._systems:
                self._systems[bits] = BallSystem(self._arranged(self._sums.balls(bits)))
            return pick(self._systems[bits])

    @cached_property
    def row_bits(self) -> int:
        """The precision at which enough digits survive the solve to round the results for rows."""
        bits = self._lowest
        while True:
            with working_precision(bits):
                if all(variance.rel_accuracy_bits() > _ROW_BITS for variance in self.in_balls(lambda it: it.variances)):
                    return bits
            bits = rounding.next_precision(bits)

    @cached_property
    def rationals(self) -> RationalSystem:
        """Of the columns over their scales. Raises NotExact if there is none."""
        return RationalSystem(self._arranged(self._sums.exact().gram))

    @cached_property
    def scales(self) -> Array:
        """Those of the columns, and then that of the response."""
        return self._sums.exact().scales

    def read(self, pick: Callable[[BallSystem], Any], exact: Callable[[], Any]) -> Real:
        """A value, given how to find it in each kind of system."""
        return Real(Rule(lambda: self.in_balls(pick), exact, self.input_bits))

    @cached_property
    def _perfect_fit(self) -> dict[int, Exact] | None:
        """The coefficients that are not zero, if those columns alone are proved to fit perfectly.

        That spares the other columns, which may be long in rationals or, like a log, have no exact form.
        """
        with working_precision(self._lowest):
            if not self.in_balls(lambda system: system.residual_squares(self.rank)).contains(0):
                return None
            used = [
                column for column, ball in enumerate(self.in_balls(lambda it: it.coefficients)) if not ball.contains(0)
            ]
        rationals = self._sums.of_columns([*used, -1]).nearly_exact()  # any positive weights leave a fit perfect
        if not (rationals.scales.all() and rationals.are_exact.all()):
            return None
        system = RationalSystem(rationals.gram)
        if system.residual_squares(len(used)):
            return None
        values = system.linear(*system.axes(range(len(used)))) * rationals.scales[-1:] / rationals.scales[:-1]
        return dict(zip(used, values, strict=True))

    def coefficient(self, column: int) -> Real:
        """Of one column."""

        def exact() -> Any:
            if self._perfect_fit is not None:
                return self._perfect_fit.get(column, fmpq())
            return self.rationals.linear(*self.rationals.axes([column]))[0] * self.scales[-1] / self.scales[column]

        return self.read(lambda system: system.coefficients[column], exact)

    def variance(self, column: int) -> Real:
        """On the diagonal of inv(X'WX)."""

        def exact() -> Any:
            scale = self.scales[column]
            return self.rationals.unit_variances(*self.rationals.axes([column]))[0] / scale / scale

        return self.read(lambda system: system.variances[column], exact)

    def residual_squares(self, count: int) -> Real:
        """The SSE of the first so many columns."""

        def exact() -> Any:
            if self._perfect_fit is not None and count > max(self._perfect_fit, default=-1):
                return fmpq()
            return self.rationals.residual_squares(count) * self.scales[-1] * self.scales[-1]

        return self.read(lambda system: system.residual_squares(count), exact)

    @cached_property
    def inverse(self) -> Array:
        """inv(X'WX)."""
        return matrices.entries(
            (self.rank, self.rank),
            lambda _: self.in_balls(lambda system: system.inverse),
            lambda row, column: self.rationals.inverse[row, column] / self.scales[row] / self.scales[column],
            self.input_bits,
        )

    # Some rows, given as their dense values and their groups' codes

    def linear(self, values: Array, codes: Array) -> Array:
        """x'b."""
        return self._of_rows(System.linear, values, codes, lambda: self.scales[-1:])[:, 0]

    def unit_variances(self, values: Array, codes: Array) -> Array:
        """x' inv(X'WX) x."""
        return self._of_rows(System.unit_variances, values, codes, lambda: [1])[:, 0]

    def changes(self, values: Array, codes: Array) -> Array:
        """x' inv(X'WX)."""
        return self._of_rows(System.changes, values, codes, cache(lambda: 1 / self.scales[:-1]), self.rank)

    def _of_rows(
        self,
        method: Callable[[System, Array, Array], Array],
        values: Array,
        codes: Array,
        scales: Callable[[], Sequence[Any] | Array],
        width: int = 1,
    ) -> Array:
        is_defined = np.array([all(value.special is None for value in row) for row in values], dtype=bool)
        values = np.where(is_defined[:, None], values, real_array([0]))

        def balls(system: BallSystem) -> Array:
            given = np.frompyfunc(lambda value: value.ball(system.bits), 1, 1)(values)
            return method(system, given, codes).reshape(len(values), width)

        @cache
        def exact_row(row: int) -> Array:
            divisors = self.scales[self.grouping.others(self.rank)]
            given = [rational(value.exact() / scale) for value, scale in zip(values[row], divisors, strict=True)]
            return method(self.rationals, np.array([given], dtype=object), codes[row : row + 1]).ravel()

        def exact(row: int, column: int) -> Exact:
            value: Exact = exact_row(row)[column] * scales()[column]
            return value

        input_bits = cache(lambda: max([self.input_bits(), *(value.input_bits() for value in values.flat)]))
        results = matrices.entries((len(values), width), lambda _: self.in_balls(balls), exact, input_bits)
        results[~is_defined] = Real.of(np.nan)
        return results
