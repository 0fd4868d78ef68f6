"""The sums over rows that scale() and poly() need, in an implementation's own numbers."""

from dataclasses import dataclass
from typing import Protocol

from linreg_exact.common.scalars import Scalar
from linreg_exact.formula.expressions import ONE, Constant, Expression
from linreg_exact.formula.sample import Sample


@dataclass(frozen=True)
class Recurrence:
    """Orthogonal polynomials: p(0) = 1, and p(j + 1) = (x - centre j) p(j) - (squares j / squares j - 1) p(j - 1)."""

    x: Expression
    centres: list[Scalar]
    squares: list[Scalar]  # the sum of squares of each polynomial, from p(0)

    def following(self, polynomials: list[Expression]) -> Expression:
        """The next polynomial after these."""
        last = len(polynomials) - 1
        product = (self.x - Constant(self.centres[last])) * polynomials[last]
        return product - Constant(self.squares[last] / self.squares[last - 1]) * polynomials[-2] if last else product


class Totals(Protocol):
    """What a formula asks of an implementation."""

    def total(self, expression: Expression, sample: Sample) -> Scalar:
        """The sum of a column."""

    def recurrence(self, x: Expression, degree: int, sample: Sample) -> Recurrence:
        """That of the polynomials in x that are orthogonal on these rows."""


def stieltjes(totals: Totals, x: Expression, degree: int, sample: Sample) -> Recurrence:
    """Finds the recurrence from sums of the polynomials themselves, which is stable in floating point."""
    count = totals.total(ONE, sample)
    x = x - Constant(totals.total(x, sample) / count)
    found, polynomials = Recurrence(x, [], [count]), list[Expression]([ONE])
    for _ in range(degree):
        found.centres.append(totals.total(x * polynomials[-1] * polynomials[-1], sample) / found.squares[-1])
        polynomials.append(found.following(polynomials))
        found.squares.append(totals.total(polynomials[-1] * polynomials[-1], sample))
    return found
