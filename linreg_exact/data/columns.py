"""The two kinds of column: numbers held exactly, and labels."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from linreg_exact.common.precision import DOUBLE, Precision
from linreg_exact.data.collation import in_english_order

type Array = NDArray[Any]
type Rows = slice | Array


@dataclass(frozen=True, eq=False)
class Decimals:
    """Row i is mantissas[i] * 10**exponents[i] / denominator."""

    mantissas: Array  # int64, or Python ints where they are too long for that
    exponents: Array
    denominator: int = 1

    def take(self, rows: Rows) -> Self:
        return replace(self, mantissas=self.mantissas[rows], exponents=self.exponents[rows])

    def ratios(self) -> Iterator[tuple[int, int]]:
        """Each row as a numerator and a denominator."""
        for mantissa, exponent in zip(self.mantissas.tolist(), self.exponents.tolist(), strict=True):
            yield mantissa * 10 ** max(exponent, 0), self.denominator * 10 ** max(-exponent, 0)

    def are_whole(self) -> bool:
        """Whether every row is a whole number."""
        if self.denominator != 1:
            return False
        places = np.maximum(-self.exponents, 0).astype(object)
        return not self.exponents.min(initial=0) or not (self.mantissas.astype(object) % 10**places).any()


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of numbers: each one's nearest double and, where that is not the number itself, its exact value."""

    nearest: Array  # of any type that a double holds exactly; NaN where missing
    exact: Decimals | None = None  # None when `nearest` is already the value
    integer: bool = False  # given as integers, which decides how factor() names them
    precision: Precision | None = DOUBLE  # that the values may have been rounded to; None if they are known exactly

    def __len__(self) -> int:
        return len(self.nearest)

    def take(self, rows: Rows) -> Numbers:
        return Numbers(self.nearest[rows], self.exact and self.exact.take(rows), self.integer, self.precision)

    def rounding(self) -> Fraction:
        """The error that the values may carry, as a share of their norm. Whole numbers carry none."""
        if self.integer or self.precision is None:
            return Fraction(0)
        values = self.doubles[~self.missing]
        are_small = (np.abs(values) < 2.0**self.precision.bits).all()  # beyond that, rounding makes anything whole
        are_whole = are_small and (values == np.trunc(values)).all() and (not self.exact or self.exact.are_whole())
        return Fraction(0) if are_whole else self.precision.input_rounding

    @property
    def doubles(self) -> Array:
        return self.nearest.astype(np.float64, copy=False)

    @property
    def missing(self) -> Array:
        return np.asarray(np.isnan(self.nearest))

    def keys(self) -> list[Array]:
        """Arrays that all agree on two rows only if the rows hold the same value."""
        return [self.exact.mantissas, self.exact.exponents] if self.exact else [self.nearest]

    def fractions(self) -> list[Fraction | None]:
        """The exact values, with None where missing."""
        if not self.exact:
            return [None if value != value else Fraction(value) for value in self.doubles.tolist()]
        cells = zip(self.missing.tolist(), self.exact.ratios(), strict=True)
        return [None if missing else Fraction(*ratio) for missing, ratio in cells]

    def rounded(self) -> Numbers:
        """The column that a program working in doubles receives."""
        return Numbers(self.nearest) if self.exact else self


LOGICAL_LEVELS = ("FALSE", "TRUE")
TRUTH_OF = dict.fromkeys(("FALSE", "False", "false", "F"), 0) | dict.fromkeys(("TRUE", "True", "true", "T"), 1)


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of labels, such as a factor, text or logical values."""

    codes: Array  # positions in `levels`; -1 where missing
    levels: tuple[str, ...]
    sort: bool = False  # plain text has no level order of its own
    ordered: bool = False
    logical: bool = False
    verbatim: bool = False  # text from a typed source, which is kept as it is spelled
    is_text: bool = False  # R's character type, as opposed to a factor
    time_unit: str | None = None  # "days" or "seconds" if the levels spell a typed source's dates or date-times

    @classmethod
    def from_truth(cls, values: Array) -> Self:
        """From 0, 1 and NaN."""
        return cls(np.nan_to_num(values, nan=-1).astype(np.int8), LOGICAL_LEVELS, logical=True)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> Self:
        return replace(self, codes=self.codes[rows])

    @property
    def missing(self) -> Array:
        return self.codes < 0

    @property
    def doubles(self) -> Array:
        """The codes as numbers: what a logical column is worth in arithmetic."""
        return np.where(self.missing, np.nan, self.codes)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {level: position for position, level in enumerate(self.levels)}

    def keys(self) -> list[Array]:
        return [self.codes]

    def texts(self) -> list[str | None]:
        return [None if code < 0 else self.levels[code] for code in self.codes.tolist()]

    def in_order(self, used: Set[str]) -> list[str]:
        return in_english_order(used) if self.sort else [level for level in self.levels if level in used]

    def used_levels(self) -> list[str]:
        counts = np.bincount(self.codes[~self.missing], minlength=len(self.levels))
        return [self.levels[code] for code in np.flatnonzero(counts)]


type Column = Numbers | Labels


def joined(parts: Sequence[Any]) -> Column:
    """One column from its parts in each block."""
    first = parts[0]
    if isinstance(first, Labels):
        levels = tuple(dict.fromkeys(level for part in parts for level in part.levels))
        whole = replace(first, levels=levels)
        codes = [np.array([*map(whole.positions.get, part.levels), -1])[part.codes] for part in parts]
        return replace(whole, codes=np.concatenate(codes))
    nearest = np.concatenate([part.nearest for part in parts])
    if not any(part.exact for part in parts):
        return Numbers(nearest, None, first.integer, first.precision)
    exact = [part.exact or _as_decimals(part.doubles) for part in parts]
    mantissas, exponents = (
        np.concatenate([getattr(each, name) for each in exact]) for name in ("mantissas", "exponents")
    )
    return Numbers(nearest, Decimals(mantissas, exponents, exact[0].denominator), first.integer, first.precision)


def _as_decimals(doubles: Array) -> Decimals:
    """m / 2**k is m * 5**k / 10**k."""
    ratios = [value.as_integer_ratio() for value in np.nan_to_num(doubles).tolist()]
    places = [denominator.bit_length() - 1 for _, denominator in ratios]
    mantissas = [numerator * 5**count for (numerator, _), count in zip(ratios, places, strict=True)]
    return Decimals(np.array(mantissas, dtype=object), -np.array(places))
