"""The far tail of the incomplete beta function, where SciPy's underflows."""

from itertools import count


def beta_fraction(a: float, b: float, x: float, tolerance: float) -> float:
    """The factor that takes x**a (1 - x)**b / (a B(a, b)) to I_x(a, b), for x below the mean.

    This is the continued fraction of DLMF 8.17.22, by Lentz's method.
    """
    lower = 1 / (1 - (a + b) * x / (a + 1))
    upper, value = 1.0, lower
    for m in count(1):
        middle = a + 2 * m
        for numerator in (m * (b - m) / (middle - 1), -(a + m) * (a + b + m) / (middle + 1)):
            step = numerator * x / middle
            lower, upper = 1 / (1 + step * lower), 1 + step / upper
            value *= (change := lower * upper)
        if not abs(change - 1) > tolerance:
            break
    return value
