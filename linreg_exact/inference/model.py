"""A fitted model's coefficients and its summary statistics.

In the formulas, n counts the rows of non-zero weight, p is the rank, and k is 1 with an intercept and 0 without.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from linreg_exact.common.scalars import Count, Precise, Scalar, Scalars, log, sqrt, to_float
from linreg_exact.data.columns import Array
from linreg_exact.engines.contract import Engine, Freedom, Solution
from linreg_exact.formula.design import INTERCEPT_COLUMN, Design
from linreg_exact.inference import anova, quantiles, residual_tests, rows, terms
from linreg_exact.inference.correlation import Correlation
from linreg_exact.inference.projection import ProjectedCoefficients, compute_minimum_norm_projection, project_design
from linreg_exact.inference.quiet import quietly, statistic
from linreg_exact.inference.recoding import mask_columns, scale_weights, use_last_level_as_reference
from linreg_exact.inference.truncated_svd import TruncatedSvd, truncate_svd
from linreg_exact.inference.wald import Wald
from linreg_exact.results.defaults import LEVEL
from linreg_exact.results.definitions import R_DEFINITIONS, Definitions, RowCount, SingularSolution
from linreg_exact.results.rows import RowStatistic, RowValues
from linreg_exact.results.sandwich import Sandwich
from linreg_exact.results.tables import Deletion, Inflation, ModelTest, TermTest, Test

_WEIGHT_SUM_DIGITS = 50


@dataclass(eq=False, repr=False)
class Model:
    """Its arrays have one entry for each reported coefficient, and `terms` names those.

    The docstrings give R's formulas, which `definitions` can change.
    """

    design: Design
    engine: Engine
    solution: Solution
    tol: Fraction | None = None
    definitions: Definitions = R_DEFINITIONS
    original: Model | None = None  # if set, it decides which columns are aliased in a refit, and the null space
    svd: TruncatedSvd | None = None  # if set, `solution` is of the reduced design

    def __post_init__(self) -> None:
        solution = self.svd.untruncated if self.svd else self.solution
        self.kept, self.beyond_r, self.rank = solution.kept, solution.beyond_r, len(solution.kept)
        reported = self.kept if self.projection is None else range(len(self.design.columns))
        self.terms = [self.design.columns[column].name for column in reported]

    @classmethod
    def fit(cls, design: Design, engine: Engine, tol: Fraction | None = None) -> Self:
        """With `tol`, columns are aliased by R's rule."""
        return cls(design, engine, engine.solve(design, tol), tol)

    def redefine(self, definitions: Definitions) -> Model:
        """Return the model under other definitions. A change to the design or the dropped columns is irreversible."""
        current, design = self.definitions, self.design
        if definitions.weight_scale is not current.weight_scale:
            design = scale_weights(design, self.engine, definitions.weight_scale)
        if definitions.last_level_is_reference and not current.last_level_is_reference:
            design = use_last_level_as_reference(design)
        is_same_design = design is self.design and definitions.dropped_columns == current.dropped_columns
        if is_same_design and definitions.truncation == current.truncation:
            return replace(self, definitions=definitions)
        model = self.untruncated if design is self.design else self.fit_design(design)
        if dropped := definitions.dropped_columns:
            kept = [index for index, column in enumerate(design.columns) if column.name not in dropped]
            model = model._fit_columns(design, kept)
        return replace(model, definitions=definitions)._truncate()

    def fit_design(self, design: Design) -> Model:
        """Fit another design as given, with no truncation, and with this model's definitions of the statistics."""
        return Model(design, self.engine, self.engine.solve(design, None), None, self.untruncated.definitions)

    def fit_perturbed(self, design: Design) -> Model:
        """Fit a perturbation of this model's design. The same columns are aliased, in any refit too."""
        return self._fit_columns(design, self.kept)._truncate()

    def _fit_columns(self, design: Design, kept: Collection[int]) -> Model:
        solution = self.engine.solve(mask_columns(design, kept), Fraction(0))
        return Model(design, self.engine, solution, Fraction(0), self.definitions, original=self)

    def _truncate(self) -> Model:
        truncation = self.definitions.truncation
        if not truncation or truncation.rank >= self.rank:
            return self
        svd = truncate_svd(self.design, self.engine, truncation, self.solution)
        return replace(self, solution=self.engine.solve(svd.reduce_design(self.design), Fraction(0)), svd=svd)

    @property
    def untruncated(self) -> Model:
        """The same model with all its singular values. Sums of squares for single terms are defined only on it."""
        if not self.svd:
            return self
        definitions = replace(self.definitions, truncation=None, counted_rank=None)
        return replace(self, solution=self.svd.untruncated, definitions=definitions, svd=None)

    def refitted(self, chosen: Sequence[int]) -> Model:
        """With only these columns, in this order. If no column is aliased now, none can be then."""
        model, design = self.untruncated, self.design.with_columns(chosen)
        is_full_rank = self.rank == len(self.design.columns)
        if self.original and not is_full_rank:
            return self.original.refitted(chosen).fit_perturbed(design)
        tol = Fraction(0) if is_full_rank else self.tol
        return Model(design, self.engine, model.solution.refitted(design, chosen, tol), tol, model.definitions)

    @statistic
    def projection(self) -> Array | None:
        """The map from the solution's coefficients to one for each design column, or None if they are reported."""
        if self.svd:
            return self.svd.basis
        rule = self.definitions.singular_solution
        if rule in (SingularSolution.MINIMUM_NORM, SingularSolution.MINIMUM_SLOPE_NORM) and self.rank:
            return compute_minimum_norm_projection(self, rule is SingularSolution.MINIMUM_NORM)
        return None

    @statistic
    def reported(self) -> Solution | ProjectedCoefficients:
        """The coefficients that `terms` names, with their unit errors."""
        if self.projection is None:
            return self.solution
        return ProjectedCoefficients.from_solution(self.solution, self.projection, self.engine)

    def project_rows(self, design: Design) -> Design:
        """Return these rows in terms of the columns that `solution` has coefficients for."""
        if self.svd:
            return self.svd.reduce_design(design)
        if self.projection is None or (design.sample.frame is self.design.sample.frame and not design.zero_weights):
            return design  # rows that were fitted have no component in the null space
        return project_design(design, self.projection, self.kept)

    @property
    def engine_name(self) -> str:
        """As the `engine` argument spells it."""
        return self.engine.name

    # Counts

    @statistic
    def nobs(self) -> Count:
        """n."""
        design, rule = self.design, self.definitions.row_count
        if rule is RowCount.SUM_OF_WEIGHTS and design.weights:
            total = self.engine.total(design.weights, design.sample)
            return Fraction(total.decimal(_WEIGHT_SUM_DIGITS) if isinstance(total, Precise) else to_float(total))
        return design.sample.length - (design.zero_weights if rule is RowCount.NONZERO_WEIGHTS else 0)

    @statistic
    def counted_rank(self) -> int:
        """The p in the degrees of freedom."""
        return min(self.rank, self.definitions.counted_rank or len(self.solution.kept))

    @statistic
    def residual_df(self) -> Count:
        """n - p."""
        return self.nobs - self.counted_rank

    @statistic
    def model_df(self) -> int:
        """p - k."""
        return max(0, self.counted_rank - (self.design.intercept or self.definitions.always_centres_total))

    @statistic
    def sigma_df(self) -> Count:
        """The divisor of the residual variance, n - p."""
        return self.nobs if self.definitions.variance_divides_by_n else self.residual_df

    @statistic
    def t_df(self) -> Freedom:
        """The degrees of freedom of a coefficient's test, n - p."""
        return math.inf if self.definitions.uses_normal_distribution else self.residual_df

    # The fit as a whole

    @statistic
    def sigma(self) -> Scalar:
        """The residual standard error, sqrt(SSE / (n - p))."""
        return self.solution.residual_norm / sqrt(self.engine.number(self.sigma_df))

    @statistic
    def rmse(self) -> Scalar:
        """sqrt(SSE / n)."""
        return self.solution.residual_norm / sqrt(self.engine.number(self.nobs))

    @statistic
    def _subtracts_sse(self) -> bool:
        """Whether SSR must be defined as SST - SSE, because the fit does not start from the null model."""
        if self.svd:
            return True
        return 0 not in self.kept if self.design.intercept else self.definitions.always_centres_total

    @statistic
    def model_norm(self) -> Scalar:
        """sqrt(SSR)."""
        return sqrt(self.ssr) if self._subtracts_sse else self.solution.gain(self.design.intercept, self.rank)

    @statistic
    def total_norm(self) -> Scalar:
        """sqrt(SST)."""
        if not self._subtracts_sse:
            return self.engine.norm([self.model_norm, self.solution.residual_norm])
        columns = [INTERCEPT_COLUMN] if self.design.intercept or self.definitions.always_centres_total else []
        return self.engine.solve(replace(self.design, columns=columns), None).residual_norm

    @statistic
    def sse(self) -> Scalar:
        """The sum of w (y - fitted)²."""
        return self.solution.residual_norm**2

    @statistic
    def ssr(self) -> Scalar:
        """The sum of w (fitted - mean)², where the mean is weighted, or is 0 if there is no intercept."""
        return self.sst - self.sse if self._subtracts_sse else self.model_norm**2

    @statistic
    def sst(self) -> Scalar:
        """SSR + SSE."""
        return self.total_norm**2

    @statistic
    def _is_undefined(self) -> bool:
        is_singular = self.rank < len(self.design.columns)
        return is_singular and self.definitions.singular_solution is SingularSolution.UNDEFINED

    @statistic
    def _fixed_r_squared(self) -> Scalar | None:
        value = self.definitions.constant_r_squared
        return self.engine.number(value) if value is not None and self.total_norm == 0 else None

    @statistic
    def r_squared(self) -> Scalar:
        """SSR / SST, or 0 if there is no predictor."""
        if self._is_undefined:
            return self.engine.number(math.nan)
        if self._fixed_r_squared is not None:
            return self._fixed_r_squared
        if self._subtracts_sse:
            return 1 - self.sse / self.sst
        return (self.model_norm / self.total_norm) ** 2 if self.model_df else self.engine.number(0)

    @statistic
    def adj_r_squared(self) -> Scalar:
        """1 - (1 - R²)(n - k) / (n - p), arranged so that a small R² keeps its digits."""
        if self._fixed_r_squared is not None:
            return self._fixed_r_squared
        if not self.model_df and not self._subtracts_sse:
            return self.engine.number(0)
        unexplained = (self.solution.residual_norm / self.total_norm) ** 2
        return self.r_squared - unexplained * self.model_df / self.engine.number(self.residual_df)

    @statistic
    def f(self) -> Scalar | None:
        """(SSR / (p - k)) / sigma², or NA if there is no predictor."""
        if self._subtracts_sse and self.model_df:
            return self.ssr / self.sigma**2 / self.model_df
        return (self.model_norm / self.sigma) ** 2 / self.model_df if self.model_df else None

    @statistic
    def _tested_norm(self) -> Scalar:
        """sqrt(SSR), or 0 if SSR is negative, since the upper tail of a negative F is 1."""
        return self.engine.number(0) if self._subtracts_sse and self.ssr < 0 else self.model_norm

    @statistic
    def f_p(self) -> Scalar | None:
        """The upper tail of F on p - k and n - p degrees of freedom."""
        return self.f_p_value(self._tested_norm, self.model_df) if self.model_df else None

    @statistic
    def f_log_p(self) -> Scalar | None:
        """That tail's natural log."""
        return self.f_p_value(self._tested_norm, self.model_df, log=True) if self.model_df else None

    @quietly
    def f_p_value(self, norm: Scalar, df: int, *, log: bool = False) -> Scalar:
        """The p-value of a sum of squares on `df` degrees of freedom, given as its root."""
        if df == 1:  # t holds what its square, F, may overflow
            return self.engine.t_tails(norm / self.sigma, self.residual_df, log=log)
        return self.engine.f_tail((norm / self.sigma) ** 2 / df, df, self.residual_df, log=log)

    # Likelihood

    @statistic
    def parameter_count(self) -> int:
        """p + 1, since R counts sigma."""
        return self.counted_rank + self.definitions.counts_sigma_as_parameter

    @statistic
    def log_weights(self) -> Scalar:
        """The sum of log w."""
        weights = None if self.definitions.row_count is RowCount.SUM_OF_WEIGHTS else self.design.weights
        return self.engine.log_total(weights, self.design.sample) if weights else self.engine.number(0)

    @statistic
    def log_likelihood(self) -> Scalar:
        """(sum of log w - n (log(2 pi SSE / n) + 1)) / 2."""
        per_row = log(2 * self.engine.pi) + 2 * log(self.rmse) + 1
        return (self.log_weights - self.engine.number(self.nobs) * per_row) / 2

    @statistic
    def aic(self) -> Scalar:
        """2 (p + 1) - 2 logLik."""
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @statistic
    def bic(self) -> Scalar:
        """log(n) (p + 1) - 2 logLik."""
        return log(self.engine.number(self.nobs)) * self.parameter_count - 2 * self.log_likelihood

    # Coefficients

    @statistic
    def estimates(self) -> Scalars:
        """inv(X'WX) X'Wy."""
        coefficients = self.reported.coefficients
        return coefficients * self.engine.number(math.nan) if self._is_undefined else coefficients

    @statistic
    def _default_wald(self) -> Wald | None:
        """The source of the default standard errors, or None if they are R's."""
        kind = self.definitions.covariance_kind
        return self.wald(Sandwich(kind) if kind else None) if kind or self.projection is not None else None

    @statistic
    def std_errors(self) -> Scalars:
        """sigma times the roots of the diagonal of inv(X'WX)."""
        return self._default_wald.std_errors if self._default_wald else self.solution.unit_errors * self.sigma

    @statistic
    def covariance(self) -> Scalars:
        """sigma² inv(X'WX)."""
        return (self._default_wald or self.wald(None)).covariance

    @statistic
    def t(self) -> Scalars:
        """Each estimate over its standard error."""
        return self._default_wald.t if self._default_wald else self.solution.unit_t / self.sigma

    @statistic
    def p(self) -> Scalars:
        """P(|T| > |t|) on n - p degrees of freedom."""
        both_tails = self.engine.array(self.engine.t_tails(t, self.t_df) for t in self.t)
        return both_tails / 2 if self.definitions.is_one_tailed else both_tails

    @statistic
    def log_p(self) -> Scalars:
        """The natural log of each p-value."""
        return self.engine.array(self.engine.t_tails(t, self.t_df, log=True) for t in self.t)

    def critical_t(self, level: Fraction) -> Scalar:
        """The t for which P(|T| < t) is the level."""
        return self.engine.t_critical(1 - level, self.t_df)

    @quietly
    def confidence_limits(self, level: Fraction) -> tuple[Scalars, Scalars]:
        """estimate ± critical t × standard error."""
        if self._default_wald:
            return self._default_wald.confidence_limits(level)
        # The unit errors come last, since a coefficient and its margin could both overflow.
        centres, margin = self.solution.unit_t, self.sigma * self.critical_t(level)
        return (centres - margin) * self.solution.unit_errors, (centres + margin) * self.solution.unit_errors

    # Further questions, each answered in a module of its own

    @statistic
    def anova(self) -> list[TermTest]:
        """The sequential ANOVA table."""
        return anova.sequential_anova(self)

    def partial_anova(self, kind: int) -> list[TermTest]:
        """The table of Type II or Type III."""
        return terms.partial_anova(self, kind)

    @statistic
    def drop1(self) -> list[Deletion]:
        """The model without each term in turn."""
        return terms.drop1(self)

    @statistic
    def vif(self) -> list[Inflation]:
        """Each term's variance inflation factor."""
        return terms.inflation(self.untruncated)

    def wald(self, sandwich: Sandwich | None) -> Wald:
        """The tests that follow from a robust covariance or, with None, from R's usual one."""
        return Wald(self, sandwich)

    @statistic
    def breusch_pagan(self) -> Test:
        """The test of whether the residuals' variance depends on the columns."""
        return residual_tests.breusch_pagan(self.untruncated)

    @statistic
    def durbin_watson(self) -> Scalar:
        """The statistic for serial correlation, with the rows in their order."""
        return residual_tests.durbin_watson(self)

    def compared_with(self, others: Sequence[Self]) -> list[ModelTest]:
        """The F tests from this model to each of the others in turn."""
        return anova.compare_models([self, *others])

    def per_row(self, *statistics: RowStatistic, new: Design | None = None, level: Fraction = LEVEL) -> list[RowValues]:
        """A column for each statistic, on the fitted rows or on new ones."""
        return rows.per_row(self, statistics, self.project_rows(new or self.design), level)

    def residual_quantiles(self, probabilities: Sequence[Fraction]) -> list[Scalar]:
        """Of the weighted residuals, by R's default rule, type 7."""
        return quantiles.compute_residual_quantiles(self, probabilities)

    def correlation(self, level: Fraction, alternative: str) -> Correlation:
        """For a plain line. It needs no tolerance for rank: it is defined unless a column is exactly constant."""
        line = self.untruncated
        if self.rank != 2:
            line = replace(line, solution=self.engine.solve(self.design, Fraction(0)), tol=Fraction(0), original=None)
        return Correlation(line, level, alternative)

    def null_vectors(self) -> Array:
        """For each aliased column, a combination of all the columns that is zero, in doubles."""
        return self.original.null_vectors() if self.original else self.untruncated.solution.null_vectors
