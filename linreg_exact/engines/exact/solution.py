"""A least-squares solution in `Real` numbers."""

from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

import numpy as np
from flint import fmpq

from linreg_exact.data.columns import Array
from linreg_exact.engines.contract import Spread
from linreg_exact.engines.elimination import Factors
from linreg_exact.engines.exact.number import matrices, surd
from linreg_exact.engines.exact.number.precision import magnitude
from linreg_exact.engines.exact.number.real import FIRST_BITS, Real, real_array
from linreg_exact.engines.exact.rows.arithmetic import Fitted
from linreg_exact.engines.exact.rows.pooled import PooledProducts
from linreg_exact.engines.exact.rows.table import RealColumn, RowTable
from linreg_exact.engines.exact.solving.aliasing import Aliasing
from linreg_exact.engines.exact.solving.equations import Equations
from linreg_exact.engines.exact.solving.systems import factorise
from linreg_exact.engines.exact.sums.cross_products import CrossProducts
from linreg_exact.engines.pooling import Pooling
from linreg_exact.engines.rank import RankRule
from linreg_exact.engines.rows import RowFormula, RowFormulas
from linreg_exact.formula.design import Design


class ExactSolution:
    """See `Solution` for what each member is."""

    def __init__(self, design: Design, tol: Fraction | None, sums: CrossProducts | None = None) -> None:
        columns = [column.values for column in design.columns]
        self._design, self._sums = (
            design,
            sums or CrossProducts([*columns, design.target], design.weights, design.sample),
        )
        self._rows = design.sample.length - design.zero_weights
        self._aliasing = Aliasing(self._sums, RankRule(design, tol), self._rows)
        rank = self._aliasing.decide()
        self.kept, self.beyond_r, self._norms = rank.kept, rank.beyond_r, rank.norms
        self._equations = equations = Equations(self._sums.of_columns([*self.kept, -1]), rank.system)
        self.coefficients = real_array(map(equations.coefficient, range(equations.rank)))

    @cached_property
    def residual_norm(self) -> Real:
        return Real.of(0) if len(self.kept) == self._rows else self._equations.residual_squares(len(self.kept)).sqrt()

    @cached_property
    def unit_errors(self) -> Array:
        return np.asarray(real_array(self._equations.variance(column).sqrt() for column in range(len(self.kept))))

    @cached_property
    def unit_t(self) -> Array:
        return np.asarray(self.coefficients / self.unit_errors)

    def gain(self, first: int, last: int) -> Real:
        if first >= last:
            return Real.of(0)
        return (self._equations.residual_squares(int(first)) - self._equations.residual_squares(last)).sqrt()

    def covariance(self, sigma: Real) -> Array:
        return np.asarray(self._equations.inverse * np.asarray(sigma * sigma))

    # The R factor, for which the columns must be eliminated in their own order

    @cached_property
    def _rational_factors(self) -> Factors:
        return factorise(self._equations.ungrouped.rationals.gram.dense, fmpq)

    def _from_factors(self, pick: Callable[[Factors, Any], Any], rescale: Callable[[Array], Any]) -> Real:
        """`pick` is given the factors and the root of their kind of number. `rescale` is given the columns' scales."""
        equations = self._equations.ungrouped
        return equations.read(
            lambda system: pick(system.factors, lambda square: square.sqrt()),
            lambda: pick(self._rational_factors, surd.sqrt) * rescale(equations.scales),
        )

    @cached_property
    def effects(self) -> Array:
        def effect(at: int) -> Real:
            return self._from_factors(
                lambda it, root: it.with_response[at] / root(it.squares[at]), lambda scales: scales[-1]
            )

        return np.asarray(real_array(map(effect, range(self._design.intercept, len(self.kept)))))

    @cached_property
    def remainders(self) -> Array:
        def remainder(at: int) -> Real:
            return self._from_factors(lambda it, root: root(it.squares[at]), lambda scales: scales[at])

        return np.asarray(real_array(map(remainder, range(len(self.kept)))))

    @cached_property
    def r_inverse(self) -> Array:
        equations = self._equations.ungrouped

        def exact(row: int, column: int) -> Any:
            factors = self._rational_factors
            return factors.combinations[row, column] / surd.sqrt(factors.squares[column]) / equations.scales[row]

        shape = (equations.rank, equations.rank)
        matrix = matrices.entries(shape, lambda _: equations.in_balls(lambda it: it.root), exact, equations.input_bits)
        matrix[np.tril_indices(equations.rank, -1)] = Real.of(0)
        return matrix

    @cached_property
    def null_vectors(self) -> Array:
        count = len(self._design.columns)
        aliased = np.setdiff1d(range(count), self.kept).tolist()
        matrix = np.zeros((count, len(aliased)))
        for vector, column in zip(matrix.T, aliased, strict=True):
            vector[: column + 1] = self._aliasing.null_vector(column)
        return matrix

    def refitted(self, design: Design, chosen: Sequence[int], tol: Fraction | None) -> ExactSolution:
        return ExactSolution(design, tol, self._sums.of_columns([*chosen, -1]))

    # Rows

    def _on(self, design: Design, may_group: bool = True) -> Fitted:
        """A design's columns may not be the fitted ones, and then a row's group does not stand for them."""
        columns = [design.columns[column].values for column in self.kept]
        run = self._equations.grouping.positions
        is_alike = all(columns[place] is self._design.columns[self.kept[place]].values for place in run)
        equations = self._equations if may_group and is_alike else self._equations.ungrouped
        dense = [columns[place] for place in equations.grouping.others(len(columns))]
        return Fitted(design, dense, equations, self.coefficients, lambda: self.unit_errors, self.residual_norm)

    def per_row[Key: Hashable](
        self, design: Design, formulas: RowFormulas[Key], keys: Sequence[Key]
    ) -> list[RealColumn]:
        table = RowTable(self._on(design), formulas, keys)
        return [RealColumn(table, key) for key in keys]

    def sum_of_squares(self, design: Design, formula: RowFormula, pooling: Pooling) -> Real:
        return cast(Real, self._pooled(design, formula, pooling, of_design=False)[0, 0])

    def score_products(self, design: Design, multiplier: RowFormula, pooling: Pooling) -> Spread:
        # The design's own columns have far fewer limbs than those of Q, so R comes in only after the sum.
        middle = self._pooled(design, multiplier, pooling, of_design=True)

        def spread(directions: Any) -> tuple[Any, Any]:
            combinations = matrices.matmul(directions, self.r_inverse.T)
            return matrices.matmul(combinations, middle), combinations

        return spread

    def _pooled(self, design: Design, formula: RowFormula, pooling: Pooling, of_design: bool) -> Array:
        scales = [magnitude(self._norms[column]) for column in self.kept]
        products = PooledProducts(self._on(design, may_group=False), formula, pooling, of_design)
        sizes = zip(scales, self.unit_errors, strict=True)
        condition = max((scale + magnitude(error.ball(FIRST_BITS)) for scale, error in sizes), default=0)
        fit = magnitude(self._norms[-1]) - magnitude(self.residual_norm.ball(FIRST_BITS)) if self.residual_norm else 0
        return products.matrix(scales, max(0, 2 * condition + fit - 3))
