"""The table of conventions: the named ways in which other software differs from R on purpose."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import nan
from typing import Any

from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.cases.values import Values
from linreg_exact.common.errors import LinregError, suggestion
from linreg_exact.formula.expressions import ONE
from linreg_exact.grading import rank_variants, signatures
from linreg_exact.grading.outcomes import Outcome
from linreg_exact.grading.term_orders import generate_term_orders
from linreg_exact.inference.model import Model
from linreg_exact.inference.quantiles import QUANTILE_TYPES
from linreg_exact.results.definitions import (
    R_DEFINITIONS,
    ClusterFactor,
    RowCount,
    SingularSolution,
    SumsOfSquares,
    WeightScale,
)
from linreg_exact.results.sandwich import KINDS, NEWEY_WEST

type Variants = Callable[[Values], Iterable[Values]]


@dataclass(frozen=True, eq=False)
class Convention:
    """It predicts values in one of three ways.

    `variants` are changes to the definitions, any of which may explain a quantity. `fits` are the other fits that a
    reply may come from, of which one is selected for the whole reply. A `signature` bounds a formula's rounding error.
    """

    name: str
    meaning: str
    changes: tuple[str, ...]  # these quantities, and all that follow them
    shown_by: tuple[str, ...]  # small cases that tell it from R's definition
    variants: Variants | None = None
    fits: Callable[[Values, Sequence[Outcome]], Iterable[Values]] | None = None
    signature: signatures.Signature | None = None
    applies: Callable[[Model], object] = lambda model: True


def _vary(**choices: Any) -> Variants:
    """Return a variant for each choice of one field of `Definitions`, which is given as a value or a list."""
    ((field, choice),) = choices.items()
    options = choice if isinstance(choice, list) else [choice]
    return lambda values: (values.redefine(**{field: option}) for option in options)


def _omit_factor_in_hc0(values: Values) -> Iterable[Values]:
    robust = values.posed.questions.robust
    return [values.redefine(cluster_factor=ClusterFactor.OMITTED)] if robust and robust.kind == "HC0" else []


def _vary_term_order(values: Values) -> Iterable[Values]:
    return (values.redefine(term_order=order) for order in generate_term_orders(values.model.design, values.terms))


def _vary_type_3_contrasts(values: Values) -> Iterable[Values]:
    yield values.redefine(anova_sums=SumsOfSquares.TYPE_3)
    if _has_factors(values.model):
        yield values.redefine(anova_sums=SumsOfSquares.TYPE_3_SUM_CONTRASTS)


def _has_factors(model: Model) -> bool:
    return bool(model.design.terms and model.design.factors)


def _spans_constant(model: Model) -> bool:
    """Whether a combination of the columns is constant, as the sum of a factor's indicators is."""
    return Model.fit(replace(model.design, response=ONE, offset=None), model.engine).solution.residual_norm == 0


def _is_aliased(model: Model) -> bool:
    return 0 < model.rank < len(model.design.columns)


def _has_terms(model: Model) -> bool:
    return len({column.term for column in model.design.columns[model.design.intercept :]}) > 1


_LINES = ("hard/plain", "everyday/cars")
_WEIGHTED = ("hard/weights-precision", "everyday/cars-weighted")
_NO_INTERCEPT = ("hard/no-intercept", "hard/no-intercept-factor")
_ALIASED = ("hard/constant-zero-column", "hard/rank-multiple")
_CLUSTERED = ("further/cluster-hc1", "further/cluster-hc0")
_TAILS = tuple(name for name, quantity in QUANTITIES.items() if quantity.is_tail)
_TERMS = ("everyday/mtcars-two-predictors", "everyday/mtcars-interaction", "everyday/cats")

_CENTRED = Convention(
    "centred-r-squared", "R² is centred although the model has no intercept", ("ssr", "df.model"), _NO_INTERCEPT,
    _vary(always_centres_total=True), applies=lambda model: not model.design.intercept,
)  # fmt: skip
_CONSTANT = Convention(
    "constant-r-squared", "R² of a constant response is set by rule, to 1, 0 or NaN", ("r.squared",),
    ("hard/constant-y-zero",), _vary(constant_r_squared=[1, 0]),
    applies=lambda model: model.total_norm == 0,
)  # fmt: skip
_MINIMUM_NORM = Convention(
    "minimum-norm", "Aliased columns share minimum-norm coefficients, where R gives NA", ("estimate",), _ALIASED,
    _vary(singular_solution=SingularSolution.MINIMUM_NORM), applies=_is_aliased,
)  # fmt: skip
_NO_CLUSTER_FACTOR = Convention(
    "no-cluster-factor", "Clustered errors lack the factor G / (G - 1), always or in HC0", ("robust.std.error",),
    _CLUSTERED, _vary(cluster_factor=ClusterFactor.OMITTED),
)  # fmt: skip
_RANK_CUT_OFF = Convention(
    "rank-cut-off", "The solver's cut-off treats small singular values as zero", ("estimate", "df.residual"),
    ("hard/scale-down-050",), fits=partial(rank_variants.generate_truncations, is_centred=False),
)  # fmt: skip

# A name may have several entries, one for each form in which software has it.
# fmt: off
TABLE = [
    _CENTRED,
    replace(_CENTRED, applies=lambda model: not model.design.intercept and _spans_constant(model)),
    Convention("r-squared-by-subtraction", "A small R² is lost by taking it as 1 - SSE / SST", ("ssr", "r.squared"),
               ("hard/cancellation-weak-fit",), signature=signatures.R_SQUARED_BY_SUBTRACTION),
    _CONSTANT,
    replace(_CONSTANT, variants=_vary(constant_r_squared=nan), shown_by=(),
            applies=lambda model: model.total_norm == 0 and not model.model_df),
    Convention("aic-without-sigma", "AIC and BIC do not count sigma as a parameter", ("AIC",), _LINES,
               _vary(counts_sigma_as_parameter=False)),
    Convention("n-for-df", "The residual variance is divided by n, not n - p", ("sigma",), _LINES,
               _vary(variance_divides_by_n=True)),
    Convention("sigma-is-rmse", "Sigma is reported as the root of SSE / n, though the tests use n - p", ("sigma",),
               _LINES, _vary(reports_rmse_as_sigma=True)),
    Convention("zero-model-df", "A model with no predictor has 0 degrees of freedom, where R gives NA", ("df.model",),
               ("hard/constant-x",), _vary(reports_zero_model_df=True), applies=lambda model: not model.model_df),

    _MINIMUM_NORM,
    replace(_MINIMUM_NORM, variants=_vary(singular_solution=SingularSolution.MINIMUM_SLOPE_NORM)),
    Convention("nothing-if-singular", "A singular design has no coefficients at all, as in SQL", ("estimate",),
               _ALIASED, _vary(singular_solution=SingularSolution.UNDEFINED), applies=_is_aliased),
    Convention("other-column-dropped", "Another of the aliased columns is dropped, as by pivoted QR", ("estimate",), (),
               fits=rank_variants.generate_column_choices, applies=lambda model: _is_aliased(model) or model.beyond_r),
    _RANK_CUT_OFF,
    replace(_RANK_CUT_OFF, fits=partial(rank_variants.generate_truncations, is_centred=True), shown_by=(),
            applies=lambda model: model.design.intercept),

    Convention("zero-weights-counted", "Rows of weight zero are counted in n", ("nobs",), ("hard/weights-zero",),
               _vary(row_count=RowCount.COMPLETE_ROWS), applies=lambda model: model.design.zero_weights),
    Convention("frequency-weights", "Weights are taken as counts of rows, so n is their sum", ("nobs",), _WEIGHTED,
               _vary(row_count=RowCount.SUM_OF_WEIGHTS), applies=lambda model: model.design.weights),
    Convention("normalised-weights", "Weights are scaled to a mean of 1", ("sse", "residual.quantile"), _WEIGHTED,
               _vary(weight_scale=[WeightScale.NONZERO_WEIGHTS, WeightScale.COMPLETE_ROWS]),
               applies=lambda model: model.design.weights),
    Convention("weighted-residuals", "Residuals are multiplied by the roots of the weights", ("residual",), _WEIGHTED,
               _vary(reports_weighted_residuals=True), applies=lambda model: model.design.weights),

    Convention("one-tailed-p", "A coefficient's p-value has one tail", ("p.value",), _LINES,
               _vary(is_one_tailed=True)),
    Convention("normal-quantiles", "The normal distribution stands in for t",
               ("p.value", "conf.low", "robust.p.value", "robust.conf.low"), _LINES,
               _vary(uses_normal_distribution=True)),
    Convention("one-minus-cdf", "A small p-value is lost by taking it as 1 - CDF", _TAILS, ("documents/faithful",),
               signature=signatures.ONE_MINUS_CDF),
    *(
        Convention(f"{kind.lower()}-errors", f"Standard errors are the robust ones of type {kind}",
                   ("std.error",), _LINES, _vary(covariance_kind=kind), applies=lambda model: model.rank)
        for kind in KINDS if kind != NEWEY_WEST
    ),
    Convention("cluster-df", "Tests with clustered errors have G - 1 degrees of freedom, as in Stata and SAS",
               ("robust.p.value", "robust.conf.low", "robust.f.p.value", "hypothesis.p.value"), _CLUSTERED,
               _vary(uses_cluster_df=True)),
    Convention("fewest-clusters", "Two-way clustered errors take G / (G - 1) from the way with fewer clusters",
               ("robust.std.error",), ("further/cluster-two-way",),
               _vary(cluster_factor=ClusterFactor.FEWEST_CLUSTERS)),
    Convention("clipped-eigenvalues", "Negative eigenvalues of a two-way clustered covariance are set to zero",
               ("robust.std.error", "robust.vcov"), ("further/cluster-negative-variance",),
               _vary(clips_eigenvalues=True)),
    _NO_CLUSTER_FACTOR,
    replace(_NO_CLUSTER_FACTOR, variants=_omit_factor_in_hc0, shown_by=("further/cluster-hc0",)),
    Convention("scaled-newey-west", "Newey-West variances are multiplied by n / (n - p), as in Stata",
               ("robust.std.error",), ("further/newey-west-lag-1",), _vary(scales_newey_west=True)),

    Convention("last-level-reference", "A factor's last level is its reference, not its first", ("estimate",),
               ("everyday/plantgrowth",), _vary(last_level_is_reference=True), applies=_has_factors),
    Convention("term-order", "The ANOVA takes the terms in another order", ("anova.df",), _TERMS,
               _vary_term_order, applies=_has_terms),
    Convention("type-2-sums", "The ANOVA has sums of squares of Type II", ("anova.df",), _TERMS,
               _vary(anova_sums=[SumsOfSquares.TYPE_2_UNALIASED, SumsOfSquares.TYPE_2]), applies=_has_terms),
    Convention("type-3-sums", "The ANOVA has sums of squares of Type III", ("anova.df",), _TERMS,
               _vary_type_3_contrasts, applies=_has_terms),
    Convention("type-3-sum-contrasts", "Type III tests use contrasts that sum to zero, as in SAS, not the model's own",
               ("anova3.sumsq",), ("further/type-3-treatment",),
               _vary(type_3_sums=SumsOfSquares.TYPE_3_SUM_CONTRASTS), applies=_has_factors),
    Convention("type-2-for-type-3", "Type II tests are returned for Type III", ("anova3.df",),
               ("further/type-3-treatment", "further/type-3-slopes"),
               _vary(type_3_sums=[SumsOfSquares.TYPE_2, SumsOfSquares.TYPE_2_WITH_INTERCEPT])),
    Convention("plain-breusch-pagan", "The Breusch-Pagan test is not studentized", ("bptest.statistic",),
               ("further/residual-tests-cars",), _vary(studentizes_breusch_pagan=False)),
    Convention("quantile-type", "Quartiles are not of type 7", ("residual.quantile",),
               ("hard/definitions-quartiles",),
               _vary(quantile_type=[each for each in QUANTILE_TYPES if each != R_DEFINITIONS.quantile_type])),
    Convention("stays-float32", "Data stored as float32 give results in single precision", ("nobs",), (),
               signature=signatures.SINGLE_PRECISION),
]
# fmt: on
CONVENTIONS = {convention.name: convention for convention in TABLE}


def check_conventions(names: Iterable[str]) -> None:
    """Raises an error for a name that is no convention's."""
    for name in names:
        if name not in CONVENTIONS:
            raise LinregError(f"There is no convention {name!r}. {suggestion(name, CONVENTIONS)}")


def accepting(outcomes: Iterable[Outcome], accept: Collection[str]) -> list[Outcome]:
    """With the values that these conventions explain marked as accepted."""

    def accepted(outcome: Outcome) -> Outcome:
        fitting = tuple(names for names in outcome.explanations if set(names) <= set(accept))
        return replace(outcome, accepted=True, explanations=fitting) if fitting else outcome

    check_conventions(accept)
    return [accepted(outcome) if outcome.explanations else outcome for outcome in outcomes]
