"""What the statistics may ask of an engine."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any, Protocol

from linreg_exact.common.scalars import Count, Scalar, Scalars
from linreg_exact.data.columns import Array
from linreg_exact.engines.pooling import Pooling
from linreg_exact.engines.rows import RowFormula, RowFormulas
from linreg_exact.formula.design import Design
from linreg_exact.formula.expressions import Expression
from linreg_exact.formula.sample import Sample
from linreg_exact.formula.totals import Recurrence
from linreg_exact.results.rows import RowValues

type Freedom = Count | float  # degrees of freedom; the only float is infinity


# A symmetric matrix M. Given a matrix D, it gives the A and the B for which D M D' = A B'.
type Spread = Callable[[Scalars], tuple[Scalars, Scalars]]


class Solution(Protocol):
    """A least-squares solution, in terms of the factors Q and R of the weighted design.

    It holds norms, not sums of squares, since a double may be unable to hold the square.
    """

    kept: list[int]  # the columns that are not aliased; the arrays below have one entry for each
    beyond_r: list[int]  # the kept columns that R's looser rule would drop
    coefficients: Scalars
    residual_norm: Scalar
    unit_errors: Scalars  # the standard errors if sigma were 1: the roots of the diagonal of inv(X'WX)
    unit_t: Scalars  # the t statistics if sigma were 1

    def gain(self, first: int, last: int) -> Scalar:
        """The root of the fall in SSE when the kept columns from `first` up to `last` join those before them."""

    def covariance(self, sigma: Scalar) -> Scalars:
        """sigma² inv(X'WX)."""

    @property
    def effects(self) -> Scalars:
        """Q'y, the signed roots of the sequential sums of squares, without the intercept's."""

    @property
    def remainders(self) -> Scalars:
        """The diagonal of R: the norm of each column once the earlier ones are taken out of it."""

    @property
    def r_inverse(self) -> Scalars:
        """The inverse of the R factor: the upper triangular V for which inv(X'WX) = V V'."""

    @property
    def null_vectors(self) -> Array:
        """For each aliased column, a combination of all the columns that is zero, in doubles."""

    def per_row[Key: Hashable](
        self, design: Design, formulas: RowFormulas[Key], keys: Sequence[Key]
    ) -> list[RowValues]:
        """The formulas with these keys, on this solution's own design or on the same columns of new rows."""

    def refitted(self, design: Design, chosen: Sequence[int], tol: Fraction | None) -> Solution:
        """For `design`, which has these of this solution's columns, in this order."""

    def sum_of_squares(self, design: Design, formula: RowFormula, pooling: Pooling) -> Scalar:
        """Of a formula's values, pooled."""

    def score_products(self, design: Design, multiplier: RowFormula, pooling: Pooling) -> Spread:
        """The sum of u u', where u is the row of X inv(R) times the multiplier, pooled."""


class EngineOf[Value](Protocol):
    """A kind of number, a solver and the distributions."""

    name: str
    pi: Value

    def number(self, value: Fraction | float) -> Value:
        """A count, a setting or NaN as one of the engine's own numbers."""

    def array(self, values: Iterable[Value]) -> Scalars: ...

    def norm(self, values: Iterable[Value]) -> Value:
        """The root of the sum of squares, with no overflow on the way."""

    def product(self, factors: Sequence[Any]) -> Scalars:
        """Of arrays and numbers, with no overflow on the way."""

    def matmul(self, left: Scalars, right: Scalars) -> Scalars:
        """The product of two matrices."""

    def dots(self, left: Scalars, right: Scalars) -> Scalars:
        """The inner product of each row of one matrix with the same row of another."""

    def inverse_form(self, matrix: Scalars, vector: Scalars, least: float) -> Value:
        """v' inv(M) v, or NaN if M is singular. In doubles, an eigenvalue below `least` counts as zero."""

    def total(self, expression: Expression, sample: Sample) -> Value:
        """The sum of a column."""

    def recurrence(self, x: Expression, degree: int, sample: Sample) -> Recurrence:
        """That of the polynomials in x that are orthogonal on these rows."""

    def log_total(self, weights: Expression, sample: Sample) -> Value:
        """The sum of the logs of the weights that are not zero."""

    def ranked(self, residuals: RowValues, ranks: Sequence[int]) -> list[Value]:
        """The weighted residuals that would stand at these positions after sorting. It may reorder them."""

    def solve(self, design: Design, tol: Fraction | None) -> Solution:
        """With `tol`, columns are aliased by R's rule."""

    def f_tail(self, f: Value, df1: Count, df2: Count, *, lower: bool = False, log: bool = False) -> Value:
        """P(F > f), or with `lower` P(F < f)."""

    def chi_square_tail(self, statistic: Value, df: int) -> Value:
        """P(X > statistic), where X has the chi-square distribution."""

    def t_tails(self, t: Value, df: Freedom, *, log: bool = False) -> Value:
        """P(|T| > |t|). With infinite degrees of freedom, the normal distribution's."""

    def t_critical(self, tails: Fraction, df: Freedom) -> Value:
        """The positive t for which `t_tails` has this value."""

    def t_critical_of_log(self, log_tails: Value, df: Freedom) -> Value:
        """The same, given the natural log of that value."""


type Engine = EngineOf[Scalar]
