"""A real number that remembers how it was made, and so can give any number of correct digits."""

import math
import numbers
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, fmpq

from linreg_exact.common.scalars import Precise
from linreg_exact.engines.exact.number import rounding, surd
from linreg_exact.engines.exact.number.precision import LOCK, working_precision
from linreg_exact.engines.exact.number.surd import Exact, NotExact

FIRST_BITS = 128
_LEAST_ZERO_BITS = 4096


def zero_bits(input_bits: int) -> int:
    """The precision at which a transcendental value that cannot be told from zero is taken to be zero.

    No finite precision proves it. Long inputs can make a value that is tiny but not zero, so they raise the bar.
    """
    return max(_LEAST_ZERO_BITS, 8 * input_bits)


def _not_exact(*_: Exact) -> Exact:
    raise NotExact


class Rule(NamedTuple):
    """How a value follows from its operands: on balls, at the working precision, and on exact values."""

    ball: Callable[..., arb]
    exact: Callable[..., Exact] = _not_exact
    input_bits: Callable[[], int] = int  # the length of the longest number that it reads, other than its operands


def _exact_at(argument: int, result: int) -> Callable[[Exact], Exact]:
    return lambda value: fmpq(result) if value == argument else _not_exact()


_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _NEGATE = (
    Rule(function, function) for function in (operator.add, operator.sub, operator.mul, operator.truediv, operator.neg)
)
_SQRT = Rule(arb.sqrt, surd.sqrt)
_LOG = Rule(arb.log, _exact_at(1, 0))
_LOG1P = Rule(arb.log1p, _exact_at(0, 0))
_EXP = Rule(arb.exp, _exact_at(0, 1))
_EXPM1 = Rule(arb.expm1, _exact_at(0, 0))
_TANH = Rule(arb.tanh, _exact_at(0, 0))
_ARCSINH = Rule(arb.asinh, _exact_at(0, 0))
_SIN = Rule(arb.sin, _exact_at(0, 0))
_COS = Rule(arb.cos, _exact_at(0, 1))
_ATAN = Rule(arb.atan, _exact_at(0, 0))
_LITERAL = Rule(arb)
_EAGER_BITS = 4096  # rationals up to this size are combined at once
_UNKNOWN = sentinel("_UNKNOWN")


class Real(Precise):
    """A result of the exact engine.

    `str` gives 50 correctly rounded digits, `digits(n)` any number, `float` the nearest double, and
    `fraction` the exact ratio where there is one. Arithmetic and comparisons are exact too.
    """

    __slots__ = ("_ball", "_bits", "_exact", "_operands", "_rule", "_sign", "special")

    def __init__(self, rule: Rule, *operands: Real) -> None:
        self._rule, self._operands = rule, operands
        self._ball: Any = None
        self._bits: float = 0
        self._exact: Any = _UNKNOWN  # None once it is known that there is none
        self._sign: int | None = None
        self.special: float | None = None  # NaN or an infinity

    @classmethod
    def of(cls, value: Any) -> Real:
        """A float is taken as its binary value, and text as the decimal that it spells."""
        if isinstance(value, Real):
            return value
        real = cls(_LITERAL)
        if isinstance(value, int | fmpq):
            real._exact = fmpq(value)
        elif isinstance(value, numbers.Integral | np.bool_):
            real._exact = fmpq(int(value))
        elif isinstance(value, float | np.floating) and not math.isfinite(value):
            real.special, real._exact = float(value), None
        else:
            real._exact = fmpq(*(Fraction(value) if isinstance(value, str) else value).as_integer_ratio())
        return real

    @classmethod
    def of_exact(cls, value: Exact) -> Real:
        """A rational or a surd."""
        real = cls(_LITERAL)
        real._exact = value
        return real

    # Values

    def _unfinished(self, is_done: Callable[[Real], bool]) -> Iterator[Real]:
        """Operands before the values made from them, with no recursion: a user's sum can be a long chain."""
        pending = [self]
        while pending:
            node = pending[-1]
            for operand in node._operands:
                if not is_done(operand):
                    pending.append(operand)
            if pending[-1] is node and not is_done(pending.pop()):
                yield node

    def ball(self, bits: int) -> arb:
        """An interval that holds the value, from arithmetic at this precision or better."""
        with LOCK:
            if self._bits < bits:
                with working_precision(bits):
                    for node in self._unfinished(lambda node: node._bits >= bits):
                        if node._rule is _LITERAL:
                            node._ball = surd.enclose(node._exact)
                        else:
                            node._ball = node._rule.ball(*[operand._ball for operand in node._operands])
                        node._bits = bits
            ball: arb = self._ball
        return ball

    def input_bits(self) -> int:
        """The length of the longest number that the value was made from."""
        seen: set[int] = set()
        longest = 0
        with LOCK:
            for node in self._unfinished(lambda node: id(node) in seen):
                seen.add(id(node))
                is_given = node._rule is _LITERAL and isinstance(node._exact, fmpq)
                longest = max(longest, node._exact.height_bits() if is_given else node._rule.input_bits())
        return longest

    def exact(self) -> Exact:
        """Raises NotExact unless the value is a rational or a surd."""
        with LOCK:
            for node in self._unfinished(lambda node: node._exact is not _UNKNOWN):
                operands = [operand._exact for operand in node._operands]
                try:
                    node._exact = None if any(value is None for value in operands) else node._rule.exact(*operands)
                except NotExact:
                    node._exact = None
        value: Exact | None = self._exact
        return _not_exact() if value is None else value

    def sign(self, bits: int = FIRST_BITS) -> int:
        """-1, 0 or 1. It is 0 for NaN. Starting at the precision that will be wanted next saves an evaluation."""
        if self._sign is None:
            with LOCK:
                self._sign = self._find_sign(bits)
        return self._sign

    def _find_sign(self, bits: int) -> int:
        if self.special is not None:
            return (self.special > 0) - (self.special < 0)
        while not ((ball := self.ball(bits)) > 0 or ball < 0):
            if ball.is_zero():
                return self._become(fmpq())
            if bits > FIRST_BITS:  # exact arithmetic can be slow, so balls get two tries first
                if (factor := self._factor_near_zero(bits)) is not self and not factor.sign():
                    return self._become(fmpq())
                with suppress(NotExact):
                    return self._become(self.exact())
            if bits >= _LEAST_ZERO_BITS and ball.is_finite() and bits >= zero_bits(self.input_bits()):
                return self._become(fmpq())
            bits = rounding.next_precision(bits)
        return 1 if ball > 0 else -1

    def _factor_near_zero(self, bits: int) -> Real:
        """A product is zero if one factor is, whatever the others may cost to work out."""
        node = self
        while node._rule is _MULTIPLY or node._rule is _DIVIDE or node._rule is _NEGATE:
            factors = node._operands if node._rule is _MULTIPLY else node._operands[:1]
            if not (small := [factor for factor in factors if factor.ball(bits).contains(0)]):
                break
            node = small[0]
        return node

    def _become(self, value: Exact) -> int:
        self._rule, self._operands, self._exact, self._bits = _LITERAL, (), value, 0
        ball = self.ball(FIRST_BITS)
        return (ball > 0) - (ball < 0)

    # Results

    def decimal(self, digits: int = 50) -> Decimal:
        """Correctly rounded to this many significant digits, ties to even."""
        if self.special is not None or not self.sign(rounding.first_precision(digits)):
            return Decimal(self.special or 0)
        return rounding.to_decimal(self.ball, lambda tie: (self - tie).sign(), digits)

    @property
    def fraction(self) -> Fraction | None:
        """The value as a ratio of integers, if rational arithmetic leads to it."""
        try:
            value = self.exact()
        except NotExact:
            return None
        return Fraction(int(value.p), int(value.q)) if isinstance(value, fmpq) else None

    def __float__(self) -> float:
        if self.special is not None or not self.sign():
            return self.special or 0.0
        return rounding.to_double(self.ball, lambda tie: (self - tie).sign())

    def _mpmath_(self, bits: int, _rounding: str) -> Any:
        """mpmath's conversion hook. A returned string would ignore the precision in `mpf(real, dps=80)`."""
        mpmath = sys.modules["mpmath"]  # the caller, so it is already loaded
        with mpmath.workprec(bits):
            return mpmath.mpf(str(self.decimal(bits // 3 + 5)).replace("Infinity", "inf"))

    def __repr__(self) -> str:
        return f"Real('{self}')"

    def __format__(self, spec: str) -> str:
        return rounding.formatted(self.decimal, lambda tie: (self - tie).sign(), spec) if spec else str(self)

    def __round__(self, places: int | None = None) -> Decimal | int:
        return int(format(self, ".0f")) if places is None else round(self.decimal(abs(places) + 400), places)

    def __reduce__(self) -> Any:
        raise TypeError("A Real cannot be pickled. Save its digits(), its fraction or its float.")

    def __copy__(self) -> Real:
        return self

    def __deepcopy__(self, _memo: object) -> Real:
        return self

    # Arithmetic

    def _stand_in(self) -> np.float64:
        """A double that behaves as this number does beside a NaN, an infinity or a zero divisor."""
        return np.float64(self.sign() if self.special is None else self.special)

    def _small(self) -> bool:
        return self._rule is _LITERAL and type(self._exact) is fmpq and self._exact.height_bits() < _EAGER_BITS

    def _combine(self, rule: Rule, other: Real) -> Real:
        if self.special is not None or other.special is not None or (rule is _DIVIDE and not other.sign()):
            with np.errstate(all="ignore"):
                return Real.of(rule.ball(self._stand_in(), other._stand_in()))
        if other._small():
            if self._small():
                return Real.of(rule.exact(self._exact, other._exact))
            if other._exact == (rule is _MULTIPLY or rule is _DIVIDE):
                return self
            if rule is _MULTIPLY and not other._exact:
                return other
        elif self._small() and (rule is _MULTIPLY or rule is _ADD):
            return other._combine(rule, self)
        return Real(rule, self, other)

    @staticmethod
    def _operator(rule: Rule, reflected: bool = False) -> Callable[[Real, Any], Real]:
        def method(self: Real, other: Any) -> Any:
            if type(other) is not Real:
                if not isinstance(other, _OPERANDS):
                    return NotImplemented
                other = Real.of(other)
            return other._combine(rule, self) if reflected else self._combine(rule, other)

        return method

    __add__, __radd__ = _operator(_ADD), _operator(_ADD, reflected=True)
    __sub__, __rsub__ = _operator(_SUBTRACT), _operator(_SUBTRACT, reflected=True)
    __mul__, __rmul__ = _operator(_MULTIPLY), _operator(_MULTIPLY, reflected=True)
    __truediv__, __rtruediv__ = _operator(_DIVIDE), _operator(_DIVIDE, reflected=True)

    def __neg__(self) -> Real:
        return self * -1 if self.special is not None or self._small() else Real(_NEGATE, self)

    def __pos__(self) -> Real:
        return self

    def __abs__(self) -> Real:
        return -self if self.sign() < 0 else self

    def __pow__(self, power: Any) -> Any:
        if not isinstance(power, _OPERANDS):
            return NotImplemented
        exponent = Real.of(power)
        ratio = exponent.fraction
        if ratio is not None and ratio.denominator <= 2 and abs(ratio) <= _EAGER_BITS:
            base = self if ratio.denominator == 1 else self.sqrt()
            result = Real.of(1)
            for bit in f"{abs(ratio.numerator):b}":
                result = result * result * base if bit == "1" else result * result
            return result if ratio >= 0 else 1 / result
        if ratio is not None and ratio.denominator == 1 and self.sign() < 0:
            return (-self) ** exponent * (-1) ** (ratio.numerator % 2)
        return (self.log() * exponent).exp()

    def __rpow__(self, base: Any) -> Any:
        return Real.of(base) ** self if isinstance(base, _OPERANDS) else NotImplemented

    def _function(self, rule: Rule, on_doubles: Callable[[Any], Any], needs_positive: bool = False) -> Real:
        if self.special is not None or (needs_positive and self.sign() <= 0):
            with np.errstate(all="ignore"):
                return Real.of(on_doubles(self._stand_in()))
        return Real(rule, self)

    # numpy's functions of the same names call these, so statistics read alike for both engines.

    def sqrt(self) -> Real:
        return self._function(_SQRT, np.sqrt, needs_positive=True)

    def log(self) -> Real:
        return self._function(_LOG, np.log, needs_positive=True)

    def log1p(self) -> Real:
        return self._function(_LOG1P, np.log1p)

    def log2(self) -> Real:
        return self.log() / Real.of(2).log()

    def log10(self) -> Real:
        return self.log() / Real.of(10).log()

    def exp(self) -> Real:
        return self._function(_EXP, np.exp)

    def expm1(self) -> Real:
        return self._function(_EXPM1, np.expm1)

    def sin(self) -> Real:
        return self._function(_SIN, np.sin) if self.special is None else Real.of(math.nan)

    def cos(self) -> Real:
        return self._function(_COS, np.cos) if self.special is None else Real.of(math.nan)

    def atan(self) -> Real:
        return self._function(_ATAN, np.arctan)

    def tanh(self) -> Real:
        return self._function(_TANH, np.tanh)

    def arcsinh(self) -> Real:
        return self._function(_ARCSINH, np.arcsinh)

    # Comparison

    @staticmethod
    def _comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Real, Any], bool]:
        def method(self: Real, other: Any) -> Any:
            if not isinstance(other, _OPERANDS):
                return NotImplemented
            other = Real.of(other)
            if self.special is not None or other.special is not None:
                return bool(holds(self._stand_in(), other._stand_in()))
            return bool(holds(0 if self is other else (self - other).sign(), 0))

        return method

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __hash__(self) -> int:
        return hash(float(self))

    def __bool__(self) -> bool:
        return self.special is not None or self.sign() != 0


_OPERANDS = (Real, int, float, Fraction, Decimal, fmpq, np.integer, np.floating, np.bool_)
PI = Real(Rule(arb.pi))


def real_array(values: Iterable[Any]) -> Any:
    """A numpy array of `Real`."""
    return np.array([Real.of(value) for value in values], dtype=object)
