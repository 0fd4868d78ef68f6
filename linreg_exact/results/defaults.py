"""R's default settings for intervals, tests and summaries."""

from fractions import Fraction

LEVEL = Fraction(95, 100)
ALTERNATIVES = ("two.sided", "less", "greater")  # the first is the default
QUARTILES = tuple(Fraction(quarter, 4) for quarter in range(5))
R_TOLERANCE = Fraction(1, 10**7)  # of its rule for rank
