"""Expressions one row at a time: as Reals, and as balls where every row is needed."""

from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Array, Numbers
from linreg_exact.data.frame import Block
from linreg_exact.engines.exact.number import rounding
from linreg_exact.engines.exact.number.precision import working_precision
from linreg_exact.engines.exact.number.real import Real
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Constant, Evaluator, Expression, OnObjects, Pointwise, Variable

_GUARD_BITS = 16
_WIDEST_SPAN = 10_000  # binades between a computed column's values; doubles span about 2,100


class Reals(Evaluator):
    """A block's columns as arrays of `Real`."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self._doubles = Doubles(block)
        self.block = block

    def convert(self, value: Any) -> Any:
        """A number as one of the kind that this evaluator works in."""
        return Real.of(value)

    def transform(self, function: Pointwise, values: Any) -> Any:
        return function.definition(values, OnObjects(self.convert))

    def column(self, expression: Expression) -> Array:
        """With one value per row, even for a constant."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(np.asarray(self(expression), dtype=object), len(self.block))

    def leaf(self, expression: Expression) -> Any:
        if isinstance(expression, Constant):
            return self.convert(Real.of(expression.value))
        column = self.block.columns[expression.name] if isinstance(expression, Variable) else None
        if isinstance(column, Numbers) and column.exact:
            cells = zip(column.missing.tolist(), column.exact.ratios(), strict=True)
            values = [np.nan if missing else fmpq(*ratio) for missing, ratio in cells]
        else:
            values = self._doubles.column(expression).tolist()
        return np.fromiter(map(self.convert, values), dtype=object, count=len(values))


class Balls(Reals):
    """At the working precision. This is some twenty times faster than Reals."""

    def convert(self, value: Any) -> arb:
        if not isinstance(value, Real):
            return arb(value)
        return value.ball(ctx.prec) if value.special is None else arb(value.special)


def approximate(expression: Expression, block: Block, bits: int) -> tuple[Array, int]:
    """Integers, and the power of two that takes them to the column, each row within 2**-bits of itself."""
    with working_precision(bits + _GUARD_BITS):
        balls = Balls(block).column(expression).tolist()
    loose = [row for row, ball in enumerate(balls) if ball.rel_accuracy_bits() <= bits]
    for row, value in zip(loose, Reals(block.take(np.array(loose, dtype=int))).column(expression), strict=True):
        if value.special is not None:
            raise DataError(
                f"Row {block.positions[row] + 1}: a term is {value} in exact arithmetic, though rounding hides "
                "that in doubles. Compute the column beforehand, or leave the row out."
            )
        balls[row] = rounding.accurate(value.ball, bits + 1) if value.sign() else arb(0)
    pairs = [ball.mid().man_exp() for ball in balls]
    exponents = [exponent for mantissa, exponent in pairs if mantissa]
    lowest = min(exponents, default=0)
    if max(exponents, default=0) - lowest > _WIDEST_SPAN + 2 * bits or abs(lowest) > _WIDEST_SPAN + 2 * bits:
        raise DataError("A term's values lie far outside the range of a double. Rescale the data.")
    integers = (int(mantissa << (exponent - lowest)) if mantissa else 0 for mantissa, exponent in pairs)
    return np.fromiter(integers, dtype=object, count=len(pairs)), int(lowest)
