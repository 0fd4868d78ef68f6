"""Sample quantiles, by R's default rule."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

from linreg_exact.reference.arithmetic import Mpf, number


def in_order(values: Sequence[tuple[Mpf, int]]) -> list[tuple[Mpf, int]]:
    """Values with their counts, from the smallest up. Doubles are far quicker to compare, so they go first."""
    return sorted(values, key=lambda pair: (float(pair[0]), pair[0]))


def quantile(ordered: Sequence[tuple[Mpf, int]], share: Fraction) -> Mpf:
    """Type 7: the value at place (n - 1) × share, counted from 0, or between two places. R: `quantile(x, share)`.

    >>> show(quantile(in_order([(value, 1) for value in y]), Fraction(9, 10)))
    6.80000
    """
    ends = list(accumulate(count for _, count in ordered))
    place = (ends[-1] - 1) * share
    below, above = (ordered[bisect_right(ends, rank)][0] for rank in (math.floor(place), math.ceil(place)))
    return below + (above - below) * number(below.context, place % 1)
