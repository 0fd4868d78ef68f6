"""What the per-row statistics may ask of an engine."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Protocol, cast

from linreg_exact.common.scalars import Scalar
from linreg_exact.data.columns import Array
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression


def batch_rows(columns: int) -> int:
    """How many rows to take at once, so that the temporaries stay in cache."""
    return max(256, 2**14 // max(1, columns))


class RowArray(Protocol):
    """A value or a row of values for each of some rows of the data, in the arithmetic that an engine uses on rows."""

    def __add__(self, other: RowArray | int, /) -> RowArray: ...
    def __radd__(self, other: RowArray | int, /) -> RowArray: ...
    def __sub__(self, other: RowArray | int, /) -> RowArray: ...
    def __rsub__(self, other: RowArray | int, /) -> RowArray: ...
    def __mul__(self, other: RowArray | int, /) -> RowArray: ...
    def __rmul__(self, other: RowArray | int, /) -> RowArray: ...
    def __truediv__(self, other: RowArray | int, /) -> RowArray: ...
    def __rtruediv__(self, other: RowArray | int, /) -> RowArray: ...
    def __pow__(self, power: int, /) -> RowArray: ...
    def __matmul__(self, other: RowArray, /) -> RowArray: ...
    def __getitem__(self, index: Any, /) -> RowArray: ...
    def sum(self, axis: int) -> RowArray: ...
    @property
    def T(self) -> RowArray: ...


class RowArithmeticOf[Rows: Any]:
    """Some rows of a design, and its solution, in an arithmetic that survives cancellation.

    An engine may rescale the columns, with the changes and the unit errors to match. Leverage and changes are
    asked for only if some column is kept.
    """

    design: Design

    def linear(self) -> Rows:
        """x'b."""
        raise NotImplementedError

    def leverage(self, weights: Expression | None) -> Rows:
        """w x' inv(X'WX) x."""
        raise NotImplementedError

    def changes(self, weights: Expression | None) -> Rows:
        """sqrt(w) x' inv(X'WX): how the coefficients move with a row's weighted response."""
        raise NotImplementedError

    @cached_property
    def fitted(self) -> Rows:
        """x'b, plus any offset."""
        return cast(Rows, self.linear() + self.evaluate(self.design.offset) if self.design.offset else self.linear())

    @cached_property
    def residual(self) -> Rows:
        """y - fitted."""
        return cast(Rows, self.evaluate(self.design.response) - self.fitted)

    def times_root(self, weights: Expression | None, matrix: Rows) -> Rows:
        """Each row times the root of its weight."""
        return cast(Rows, matrix * self.sqrt(self.evaluate(weights))[:, None] if weights else matrix)

    def evaluate(self, expression: Expression) -> Rows:
        """A column, on these rows."""
        raise NotImplementedError

    def unit_errors(self) -> Rows:
        """The solution's."""
        raise NotImplementedError

    def residual_norm(self) -> Rows:
        """The solution's."""
        raise NotImplementedError

    def constant(self, value: Scalar) -> Rows:
        """One of the engine's numbers, the same for every row."""
        raise NotImplementedError

    def sqrt(self, values: Rows) -> Rows:
        """The root of each value."""
        raise NotImplementedError

    def is_zero(self, values: Rows) -> Array:
        """Which of these values, all on the scale of 1, are zero."""
        raise NotImplementedError

    def flags(self, truth: Array) -> Rows:
        """1 where true and 0 elsewhere."""
        raise NotImplementedError

    def mapped(self, function: Callable[[Array], Array], values: Rows) -> Rows:
        """A function that numpy's own make up, such as a log, of each value."""
        raise NotImplementedError

    def narrowed(self, values: Rows) -> Rows:
        """In the engine's working precision, which is quicker, once no cancellation lies ahead."""
        return values


type RowArithmetic = RowArithmeticOf[RowArray]
type RowFormulas[Key: Hashable] = Callable[[RowArithmetic], Callable[[Key], RowArray]]
type RowFormula = Callable[[RowArithmetic], RowArray]
