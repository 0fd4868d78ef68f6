"""A number that is worked out at rising precision until two runs agree in the digits that are asked for."""

import operator
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath

from linreg_exact.common import limits
from linreg_exact.common.errors import LinregError
from linreg_exact.common.locks import fork_safe_lock
from linreg_exact.common.numerals import rounding_to
from linreg_exact.common.scalars import Precise
from linreg_exact.reference import arithmetic
from linreg_exact.reference.arithmetic import Context, Mpf

FIRST_DIGITS = 120  # of working precision. Each further run doubles it.
_GUARD_DIGITS = 20  # two runs must agree in this many more, so that a tie is seen as one

LOCK = fork_safe_lock()  # mpmath's functions change their context's precision while they run


@cache
def context(digits: int) -> Context:
    """A private context, so that the caller's own `mpmath.mp` is neither read nor changed."""
    if digits > limits.REFERENCE_DIGITS:
        raise LinregError(f"mpmath's runs did not agree within {limits.REFERENCE_DIGITS:,} digits of precision.")
    mp = mpmath.MPContext()
    mp.dps = digits
    return mp


def _operator(function: Callable[[Mpf, Mpf], Mpf], reflected: bool = False) -> Callable[[Converged, Any], Any]:
    def method(self: Converged, other: Any) -> Any:
        if not isinstance(other, Converged | Fraction | int | float):
            return NotImplemented
        operands = (Converged.of(other), self) if reflected else (self, Converged.of(other))
        return Converged(lambda mp, left, right: function(left, right), *operands)

    return method


def _comparison(holds: Callable[[Any, Any], bool]) -> Callable[[Converged, Any], Any]:
    def method(self: Converged, other: Any) -> Any:
        if (difference := self.__sub__(other)) is NotImplemented:
            return NotImplemented
        gap = difference.decimal(1)
        return holds(float(self), float(other)) if gap.is_nan() else holds(gap, 0)

    return method


class Converged(Precise):
    """What `engine="mpmath"` gives for a real number. `digits(n)` writes it, and arithmetic loses nothing.

    >>> third = Converged(lambda mp: mp.mpf(1) / 3)
    >>> third.digits(5), 3 * third == 1
    ('0.33333', True)
    """

    def __init__(self, rule: Callable[..., Mpf], *operands: Converged, least: int = FIRST_DIGITS) -> None:
        """`rule` takes a context and the operands' values in it. `least` is the precision that its inputs need."""
        self._rule, self._operands = rule, operands
        self.least: int = max([least, *(operand.least for operand in operands)])
        self._runs: dict[Context, Mpf] = {}

    @classmethod
    def of(cls, value: Converged | Fraction | float) -> Converged:
        """Any number as one of these."""
        if isinstance(value, Converged):
            return value
        return cls(lambda mp: arithmetic.number(mp, value))

    def at(self, mp: Context) -> Mpf:
        """Its value in one run. A long sum is too deep for recursion, so this keeps its own stack."""
        pending = [self]
        while pending:
            if mp in (node := pending[-1])._runs:
                pending.pop()
            elif unknown := [operand for operand in node._operands if mp not in operand._runs]:
                pending += unknown
            else:
                node._runs[mp] = node._rule(mp, *(operand._runs[mp] for operand in node._operands))
        return self._runs[mp]

    def decimal(self, digits: int = 50) -> Decimal:
        guarded, working = digits + _GUARD_DIGITS, self.least
        while working < guarded:
            working *= 2
        with LOCK:
            while (value := _agreed(self.at(context(working)), self.at(context(2 * working)), guarded)) is None:
                working *= 2
        if not value or not value.is_finite():
            return value
        value = rounding_to(digits).plus(value)
        return rounding_to(digits).quantize(value, Decimal((0, (1,), value.adjusted() + 1 - digits)))

    def __float__(self) -> float:
        return float(self.decimal(30))

    def __repr__(self) -> str:
        return self.digits(20)

    def __format__(self, spec: str) -> str:
        return format(self.decimal(100), spec) if spec else str(self)

    def __hash__(self) -> int:
        return hash(float(self))

    def __bool__(self) -> bool:
        return bool(self.decimal(1))

    def __neg__(self) -> Converged:
        return Converged(lambda mp, value: -value, self)

    def __abs__(self) -> Converged:
        return Converged(lambda mp, value: abs(value), self)

    def sqrt(self) -> Converged:
        """Its square root. numpy's function of this name calls it, as for the next four."""
        return Converged(lambda mp, value: arithmetic.sqrt(value), self)

    def log(self) -> Converged:
        """Its natural log."""
        return Converged(lambda mp, value: arithmetic.log(value), self)

    def exp(self) -> Converged:
        """e to its power."""
        return Converged(lambda mp, value: mp.exp(value), self)

    def sin(self) -> Converged:
        """Its sine."""
        return Converged(lambda mp, value: arithmetic.sin(value), self)

    def cos(self) -> Converged:
        """Its cosine."""
        return Converged(lambda mp, value: arithmetic.cos(value), self)

    def atan(self) -> Converged:
        """Its inverse tangent."""
        return Converged(lambda mp, value: mp.atan(value), self)

    __add__ = __radd__ = _operator(operator.add)
    __mul__ = __rmul__ = _operator(operator.mul)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, reflected=True)
    __truediv__, __rtruediv__ = _operator(arithmetic.divide), _operator(arithmetic.divide, reflected=True)
    __pow__ = _operator(arithmetic.power)
    __eq__ = _comparison(operator.eq)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)


def _agreed(earlier: Mpf, later: Mpf, digits: int) -> Decimal | None:
    """The value that two runs show, if they agree. Rounding error shrinks as the precision grows, which marks a 0."""
    mp = later.context
    if not (mp.isfinite(earlier) and mp.isfinite(later)):
        return Decimal(float(later)) if str(float(later)) == str(float(earlier)) else None
    if abs(later) <= mp.ldexp(abs(earlier), -earlier.context.prec // 2):
        return Decimal(0)
    return Decimal(mp.nstr(later, digits)) if abs(later - earlier) * 10**digits <= abs(later) else None
