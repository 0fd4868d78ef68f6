"""The reference's functions, presented as the fitted model that `lm`, the printed tables and the suite all read."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from linreg_exact.common.progress import tracked
from linreg_exact.data.columns import Array
from linreg_exact.formula.design import Design
from linreg_exact.formula.input_error import InputError
from linreg_exact.formula.restrictions import Restrictions
from linreg_exact.reference import (
    anova,
    coefficients,
    correlation,
    influence,
    prediction,
    residual_tests,
    sandwich,
    summary,
    terms,
    wald,
)
from linreg_exact.reference.arithmetic import Context, Mpf, number
from linreg_exact.reference.least_squares import LeastSquares
from linreg_exact.reference.number import LOCK, Converged, context
from linreg_exact.reference.problem import Problem, Row
from linreg_exact.results.defaults import LEVEL
from linreg_exact.results.definitions import R_DEFINITIONS
from linreg_exact.results.preconditions import (
    against_breusch_pagan,
    against_durbin_watson,
    against_hypothesis,
    against_type_3,
    against_vif,
    are_estimable,
    require,
)
from linreg_exact.results.rows import Dfbetas, PerRow, RowStatistic
from linreg_exact.results.sandwich import NEWEY_WEST, Sandwich
from linreg_exact.results.tables import (
    RESIDUALS,
    WHOLE_MODEL,
    Combinations,
    Deletion,
    Estimate,
    Inflation,
    ModelTest,
    TermTest,
    Test,
)

_OF_A_ROW: Mapping[PerRow, Callable[[LeastSquares, Row], Mpf]] = {
    PerRow.FITTED: LeastSquares.fitted,
    PerRow.RESIDUAL: LeastSquares.residual,
    PerRow.WEIGHTED_RESIDUAL: influence.weighted_residual,
    PerRow.HAT: influence.hat,
    PerRow.LOO_SIGMA: influence.loo_sigma,
    PerRow.RSTANDARD: influence.rstandard,
    PerRow.RSTUDENT: influence.rstudent,
    PerRow.COOKS_DISTANCE: influence.cooks_distance,
    PerRow.DFFITS: influence.dffits,
    PerRow.COVRATIO: influence.covratio,
    PerRow.SE_FIT: prediction.se_fit,
}
_LIMITS = {
    PerRow.CONFIDENCE_LOW: (prediction.confidence_limits, 0),
    PerRow.CONFIDENCE_HIGH: (prediction.confidence_limits, 1),
    PerRow.PREDICTION_LOW: (prediction.prediction_limits, 0),
    PerRow.PREDICTION_HIGH: (prediction.prediction_limits, 1),
}


class Model:
    """A `FittedModel`. Each of its numbers runs its function again at whatever precision it turns out to need."""

    engine_name = "mpmath"
    definitions = R_DEFINITIONS

    def __init__(self, design: Design, tol: Fraction | None = None) -> None:
        self.design, self._tol, self._problem = design, tol, Problem(design)
        self._input_error = InputError(design)
        self._fits: dict[Context, LeastSquares] = {}
        self._quantiles = cache(influence.residual_quantiles)
        self._least = self._problem.distinct.least_digits()
        with LOCK:
            while (fit := self._at(context(self._least))).kept != self._at(context(2 * self._least)).kept:
                self._least *= 2
        self.kept, self.beyond_r, self.rank = fit.kept, fit.beyond_r, fit.p
        self.terms = [design.columns[column].name for column in fit.kept]
        self.nobs, self.residual_df, self.model_df = summary.counts(fit)

        value, has_predictor = self._value, bool(self.model_df)
        self.sse, self.ssr, self.sst = value(lambda fit: fit.sse), value(summary.ssr), value(summary.sst)
        self.sigma, self.rmse = value(summary.sigma), value(summary.rmse)
        self.r_squared, self.adj_r_squared = value(summary.r_squared), value(summary.adj_r_squared)
        self.f = value(summary.f_value) if has_predictor else None
        self.f_p = value(lambda fit: summary.f_p_value(fit).p) if has_predictor else None
        self.f_log_p = value(lambda fit: summary.f_p_value(fit).log) if has_predictor else None
        self.log_likelihood, self.aic, self.bic = map(value, (summary.log_likelihood, summary.aic, summary.bic))

        each = self._for_each_coefficient
        self.estimates, self.std_errors = each(coefficients.estimate), each(coefficients.std_error)
        self.t, tail = each(coefficients.t_value), cache(coefficients.p_value)
        self.p, self.log_p = each(lambda fit, j: tail(fit, j).p), each(lambda fit, j: tail(fit, j).log)

    def _at(self, mp: Context) -> LeastSquares:
        if mp not in self._fits:
            self._fits[mp] = LeastSquares(
                mp, self._problem.rows(mp), self.design.intercept, self._tol, self._input_error
            )
        return self._fits[mp]

    def _value(self, function: Callable[..., Mpf], *arguments: Any) -> Converged:
        """`function(fit, *arguments)`, where an argument that is itself such a number has its value in each run."""

        def run(mp: Context) -> Mpf:
            return function(self._at(mp), *(each.at(mp) if isinstance(each, Converged) else each for each in arguments))

        return Converged(run, least=self._least)

    def _for_each_coefficient(self, function: Callable[..., Mpf], *arguments: Any) -> Any:
        return np.array([self._value(function, j, *arguments) for j in range(self.rank)], dtype=object)

    @cached_property
    def covariance(self) -> Any:
        return np.array([self._for_each_coefficient(coefficients.covariance, i) for i in range(self.rank)])

    def confidence_limits(self, level: Fraction) -> tuple[Any, Any]:
        limits = (_end(coefficients.confidence_limits, end) for end in (0, 1))
        low, high = (self._for_each_coefficient(limit, Converged.of(level)) for limit in limits)
        return low, high

    @cached_property
    def anova(self) -> list[TermTest]:
        places: dict[str, list[int]] = defaultdict(list)
        for j, column in list(enumerate(self.kept))[self.design.intercept :]:
            places[self.design.columns[column].term].append(j)
        rows = []
        for term, own in places.items():
            sumsq, df = self._value(anova.term_sum_of_squares, own), len(own)
            rows.append(TermTest(term, df, sumsq, self._mean_square(sumsq, df), *self._f_test(sumsq, df)))
        return [*rows, TermTest(RESIDUALS, self.residual_df, self.sse, self._mean_square(self.sse, self.residual_df))]

    def _mean_square(self, sumsq: Converged, df: int) -> Converged:
        return Converged(lambda mp, value: anova.mean_square(value, df), sumsq)

    def _f_test(self, sumsq: Converged, df: int) -> tuple[Converged, Converged]:
        return self._value(anova.f_value, sumsq, df), self._value(anova.p_value, sumsq, df)

    def _without(self, absent: Collection[str]) -> Model:
        columns = [index for index, column in enumerate(self.design.columns) if column.term not in absent]
        tol = Fraction(0) if self.rank == len(self.design.columns) else self._tol
        return Model(self.design.with_columns(columns), tol) if absent else self

    def _gain(self, term: str, absent: Sequence[str] = ()) -> tuple[Model, Converged, int]:
        """The model without a term and the absent ones, and what that term adds to it."""
        smaller, larger = self._without([term, *absent]), self._without(absent)
        return smaller, smaller._fall_to(larger, terms.partial_sum_of_squares), larger.rank - smaller.rank

    def partial_anova(self, kind: int) -> list[TermTest]:
        require(against_type_3(self) if kind == 3 else "")
        rows = []
        for term in list(self.design.term_columns)[self.design.intercept and kind == 2 :]:
            _, sumsq, df = self._gain(term, self.design.containing(term) if kind == 2 else ())
            tested = (sumsq, self._mean_square(sumsq, df), *self._f_test(sumsq, df)) if df else (None, None)
            rows.append(TermTest(term, df, *tested))
        return [*rows, self.anova[-1]]

    @cached_property
    def drop1(self) -> list[Deletion]:
        rows = [Deletion(WHOLE_MODEL, self.sse, self._value(terms.step_aic))]
        for term in list(self.design.term_columns)[self.design.intercept :]:
            if not self.design.containing(term):
                smaller, sumsq, df = self._gain(term)
                test = self._f_test(sumsq, df) if df else ()
                rows.append(Deletion(term, smaller.sse, smaller._value(terms.step_aic), df, sumsq, *test))
        return rows

    @cached_property
    def vif(self) -> list[Inflation]:
        require(against_vif(self))
        columns = list(self.design.term_columns.items())[self.design.intercept :]
        factors = ((term, len(own), self._value(terms.inflation, own)) for term, own in columns)
        return [Inflation(term, df, gvif, gvif ** Fraction(1, 2 * df)) for term, df, gvif in factors]

    def wald(self, sandwich: Sandwich | None) -> Wald:
        return Wald(self, sandwich)

    def _rows_in_order(self, fit: LeastSquares) -> list[Row]:
        """Those of non-zero weight, with their repeats."""
        return [row for index in self._problem.distinct.index.tolist() if (row := fit.rows[index]).weight]

    @cached_property
    def breusch_pagan(self) -> Test:
        require(against_breusch_pagan(self))
        statistic, p = map(self._value, (residual_tests.breusch_pagan, residual_tests.breusch_pagan_p_value))
        return Test(statistic, self.model_df, p)

    @cached_property
    def durbin_watson(self) -> Converged:
        require(against_durbin_watson(self))
        return self._value(lambda fit: residual_tests.durbin_watson(fit, self._rows_in_order(fit)))

    def compared_with(self, others: Sequence[Self]) -> list[ModelTest]:
        largest = min([self, *others], key=lambda model: model.residual_df)
        rows = [ModelTest(self.residual_df, self.sse)]
        for earlier, later in pairwise([self, *others]):
            sumsq, df = earlier._fall_to(later, anova.nested_sum_of_squares), earlier.residual_df - later.residual_df
            f, p = largest._f_test(sumsq, df)
            rows.append(ModelTest(later.residual_df, later.sse, df, sumsq, *((f, p) if df and not f < 0 else ())))
        return rows

    def _fall_to(self, other: Model, fall: Callable[[LeastSquares, LeastSquares], Mpf]) -> Converged:
        least = max(self._least, other._least)
        return Converged(lambda mp: fall(self._at(mp), other._at(mp)), least=least)

    def per_row(self, *statistics: RowStatistic, new: Design | None = None, level: Fraction = LEVEL) -> list[Any]:
        is_own = new is None or new is self.design
        problem = self._problem if is_own or not new else Problem(new, new.sample.frame is self.design.sample.frame)
        least = max(self._least, 0 if is_own else problem.distinct.least_digits())

        def value(statistic: RowStatistic, index: int) -> Converged:
            return Converged(lambda mp: _of_row(statistic, self._at(mp), problem.rows(mp)[index], level), least=least)

        return [Column(cache(partial(value, statistic)), problem.distinct.index) for statistic in statistics]

    def residual_quantiles(self, probabilities: Sequence[Fraction]) -> list[Any]:
        shares = tuple(probabilities)
        return [self._value(_end(self._quantiles, index), shares) for index in range(len(shares))]

    def correlation(self, level: Fraction, alternative: str) -> Correlation:
        return Correlation(self if self.rank == 2 else Model(self.design, Fraction(0)), level, alternative)

    def null_vectors(self) -> Array:
        aliased = self._at(context(self._least)).combinations
        vectors = np.zeros((len(self.design.columns), len(aliased)))
        for index, (column, weights) in enumerate(aliased.items()):
            vectors[[*self.kept[: len(weights)], column], index] = [*map(float, weights), -1]
        return vectors


def _end(function: Callable[..., Sequence[Mpf]], index: int) -> Callable[..., Mpf]:
    return lambda *arguments: function(*arguments)[index]


def _of_row(statistic: RowStatistic, fit: LeastSquares, row: Row, level: Fraction) -> Mpf:
    if isinstance(statistic, Dfbetas):
        return influence.dfbetas(fit, row, statistic.coefficient)
    if statistic in _LIMITS:
        limits, end = _LIMITS[statistic]
        return limits(fit, row, number(fit.mp, level))[end]
    return _OF_A_ROW[statistic](fit, row)


class Column(Sequence[Any]):
    """A statistic's value on each row. Rows that are the same share one."""

    def __init__(self, value: Callable[[int], Converged], distinct: Array) -> None:
        self._value, self._distinct = value, distinct

    def __len__(self) -> int:
        return len(self._distinct)

    def __iter__(self) -> Iterator[Converged]:
        return map(self._value, self._distinct.tolist())

    def __getitem__(self, index: Any) -> Any:
        chosen = self._distinct[index]
        return Column(self._value, chosen) if np.ndim(chosen) else self._value(int(chosen))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        distinct, places = np.unique(self._distinct, return_inverse=True)
        return np.array([float(self._value(row)) for row in tracked(distinct.tolist(), "rows")], dtype)[places]


class Wald:
    """The `WaldTests` of one covariance."""

    def __init__(self, model: Model, kind: Sandwich | None) -> None:
        self._model, self._kind, self._matrix = model, kind, cache(self._find_matrix)
        self._axes = np.eye(model.rank, dtype=int).tolist()
        self.std_errors, self.t = self._for_each(wald.std_error), self._for_each(wald.t_value)
        self.p = self._for_each(lambda *arguments: wald.p_value(*arguments).p)
        self.log_p = self._for_each(lambda *arguments: wald.p_value(*arguments).log)
        slopes = self._axes[model.design.intercept :]
        self.overall = self._test(slopes, [0] * len(slopes)) if slopes else None

    def _find_matrix(self, fit: LeastSquares) -> sandwich.Matrix:
        if not (kind := self._kind):
            return wald.usual(fit)
        if kind.kind == NEWEY_WEST:
            return sandwich.newey_west(fit, self._model._rows_in_order(fit), kind.lag)
        if kind.clusters:
            ways = (codes.tolist() for codes in kind.clusters)
            return sandwich.clustered(fit, self._model._rows_in_order(fit), kind.kind, *ways)
        return sandwich.heteroskedastic(fit, kind.kind)

    def _value(self, function: Callable[..., Mpf], *arguments: Any) -> Converged:
        """`function(fit, covariance, *arguments)`, where an argument is a number or nested lists of them."""
        return self._model._value(lambda fit: function(fit, self._matrix(fit), *_at(fit.mp, arguments)))

    def _for_each(self, function: Callable[..., Mpf], *arguments: Any) -> Any:
        return np.array([self._value(function, axis, *arguments) for axis in self._axes], dtype=object)

    @cached_property
    def covariance(self) -> Any:
        def entry(i: int, j: int) -> Converged:
            return self._value(lambda fit, matrix: matrix[i][j])

        return np.array([[entry(i, j) for j in range(self._model.rank)] for i in range(self._model.rank)])

    def confidence_limits(self, level: Fraction) -> tuple[Any, Any]:
        low, high = (self._for_each(_end(wald.confidence_limits, end), 0, level) for end in (0, 1))
        return low, high

    def hypothesis(self, restrictions: Restrictions) -> Test:
        matrix = np.array(restrictions.matrix)
        require(against_hypothesis(self._model, matrix))
        return self._test(matrix[:, self._model.kept].tolist(), restrictions.values)

    def _test(self, matrix: Sequence[Sequence[Any]], values: Sequence[Any]) -> Test:
        model, count = self._model, len(matrix)
        if self._kind:
            f = self._value(wald.f_value, matrix, values)
            return Test(f, count, model._value(wald.f_p_value, f, count))
        sumsq = model._value(lambda fit: wald.sum_of_squares(fit, *_at(fit.mp, (matrix, values))))
        f, p = model._f_test(sumsq, count)  # which, unlike the inverse of V, is defined for a perfect fit
        return Test(f, count, p, sumsq)

    def estimates(self, combinations: Combinations, level: Fraction, adjust: str = "none") -> list[Estimate]:
        chosen = np.flatnonzero(are_estimable(self._model, combinations.matrix)).tolist()
        rows = [(combinations.matrix[row, self._model.kept].tolist(), combinations.offsets[row]) for row in chosen]

        @cache
        def p_values(fit: LeastSquares) -> list[Mpf]:
            return wald.adjusted([wald.p_value(fit, self._matrix(fit), *row).p for row in _at(fit.mp, rows)], adjust)

        def of_row(place: int) -> tuple[Converged, ...]:
            c, offset = rows[place]
            value = self._value(lambda fit, _, *row: wald.estimate(fit, *row), c, offset)
            limits = (self._value(_end(wald.confidence_limits, end), c, offset, level) for end in (0, 1))
            p = self._model._value(_end(p_values, place))
            return value, self._value(wald.std_error, c), self._value(wald.t_value, c, offset), p, *limits

        found = {row: of_row(place) for place, row in enumerate(chosen)}
        return [Estimate(label, *found.get(row, ())) for row, label in enumerate(combinations.labels)]


def _at(mp: Context, given: Any) -> Any:
    """A number, or nested lists of them, at one precision."""
    return [_at(mp, each) for each in given] if isinstance(given, list | tuple) else Converged.of(given).at(mp)


class Correlation:
    """A `CorrelationResult`."""

    def __init__(self, line: Model, level: Fraction, alternative: str) -> None:
        self.level, self.alternative, self.df = level, alternative, line.nobs - 2
        self.r, self.t = line._value(correlation.correlation), line._value(correlation.t_value)
        self.p = line._value(lambda fit: correlation.p_value(fit, alternative).p)
        self.log_p = line._value(lambda fit: correlation.p_value(fit, alternative).log)
        limits = (_end(correlation.confidence_limits, end) for end in (0, 1))
        low, high = (line._value(limit, Converged.of(level), alternative) for limit in limits)
        self.interval = (low, high) if self.df > 1 else None
