"""The names that the examples in this package use: the line through five points, and a way to print."""

import mpmath

from linreg_exact.reference.arithmetic import Mpf
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.problem import Row

mp = mpmath.MPContext()
mp.dps = 50

# R: x <- 1:5; y <- c(2, 3, 5, 4, 8); fit <- lm(y ~ x); smaller <- lm(y ~ 1); new <- data.frame(x = 6)
x, y = ([mp.mpf(value) for value in column] for column in ((1, 2, 3, 4, 5), (2, 3, 5, 4, 8)))
rows = [Row((mp.one, x), y, offset=mp.zero, weight=mp.one, count=1) for x, y in zip(x, y, strict=True)]
row, new = rows[0], Row((mp.one, mp.mpf(6)), mp.nan, offset=mp.zero, weight=mp.one, count=1)
fit = LeastSquares(mp, rows, intercept=True)
smaller = LeastSquares(mp, [Row(row.x[:1], row.y, row.offset, row.weight, 1) for row in rows], intercept=True)
level = mp.mpf("0.95")


def show(*values: Mpf) -> None:
    """Prints numbers to six digits."""
    print(*(mp.nstr(value, 6, strip_zeros=False) for value in values))
