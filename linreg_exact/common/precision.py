"""The floating-point formats, and what follows from each for rank and for grading."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Precision:
    """One floating-point format."""

    name: str  # numpy's
    bits: int  # of the significand
    most_digits: int  # the decimal digits that it always holds
    pass_digits: int  # the correct digits that are asked of an answer on easy data
    input_rounding: Fraction  # the error that a column saved in this format may carry, as a share of its norm

    @property
    def roundoff(self) -> float:
        """The largest relative error of one rounding."""
        return 2.0**-self.bits

    @cached_property
    def smallest(self) -> Decimal:
        """The smallest number that has all its bits."""
        return Decimal(float(np.finfo(self.name).smallest_normal))

    @cached_property
    def largest(self) -> Decimal:
        """The largest finite number."""
        return Decimal(float(np.finfo(self.name).max))


# Sums of doubles, and text saved to 15 digits, are off by about 1e-15. The hardest real designs leave far more than
# 1e-14 of a column: timestamps 4e-9 and NIST's Filip 3e-10. Seven digits pass because R prints seven.
DOUBLE = Precision("float64", 53, 15, 7, Fraction(1, 10**14))
# The narrow formats have no digits to spare, so their allowance is four roundings.
SINGLE = Precision("float32", 24, 6, 4, Fraction(4, 2**24))
HALF = Precision("float16", 11, 3, 1, Fraction(4, 2**11))

PRECISIONS = {precision.name: precision for precision in (DOUBLE, SINGLE, HALF)}
