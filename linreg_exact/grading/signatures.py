"""Conventions that keep R's definition but use a formula that loses digits. Each bounds that formula's error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from linreg_exact.cases.quantities import ROW
from linreg_exact.common.precision import SINGLE
from linreg_exact.common.scalars import Scalar
from linreg_exact.grading.digits import ARITHMETIC, agreement, is_undefined, to_value
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.grading.tolerance import Allowed
from linreg_exact.inference.model import Model

_CDF_ROUNDOFFS = 2  # the absolute error of a CDF near 1
_R_SQUARED_ROUNDOFFS = 8  # the absolute error of SSE / SST
_ONE_TAILED = ("f.p.value", "nested.p.value", "hypothesis.p.value", "bptest.p.value", "robust.f.p.value")
_TERM_TABLES = ("anova", "drop1")


@dataclass(frozen=True)
class Signature:
    """`predicts` tests one wrong value. `is_refuted` tests whether a quantity has digits that the formula loses.

    `compute_interval` returns the bounds that `predicts` applies, or None if it applies none. It does not read `got`.
    """

    predicts: Callable[[Outcome], bool]
    is_refuted: Callable[[Sequence[Outcome]], bool] = lambda outcomes: False
    compute_interval: Callable[[Outcome], Allowed | None] = lambda outcome: None
    is_quantized: bool = False  # whether `predicts` also requires a multiple of the unit roundoff


def _is_one_minus_cdf(outcome: Outcome) -> bool:
    """1 - CDF is a multiple of the unit roundoff, and has the CDF's absolute error."""
    got, interval = outcome.got, _compute_one_minus_cdf_interval(outcome)
    if got is None or interval is None:
        return False
    return got in interval and (float(got) / outcome.case.precision.roundoff).is_integer()


def _compute_one_minus_cdf_interval(outcome: Outcome) -> Allowed | None:
    """Return the interval of a p-value, widened by the CDF's absolute error."""
    quantity, precision = outcome.id.quantity, outcome.case.precision
    if not quantity.is_tail or is_undefined(outcome.truth):
        return None
    allowed = outcome.tolerance.allowed(outcome.truth, quantity, precision)
    error = Decimal(_CDF_ROUNDOFFS * _count_tails(outcome) * precision.roundoff)
    low, high = ARITHMETIC.subtract(allowed.low, error), ARITHMETIC.add(allowed.high, error)
    return Allowed(max(low, Decimal(0)), min(high, Decimal(1)))


def _count_tails(outcome: Outcome) -> int:
    """Return the factor by which the p-value multiplies 1 - CDF: 2 for a t test, times any adjustment's factor."""
    if outcome.name in _ONE_TAILED or outcome.name.startswith(_TERM_TABLES):
        return 1
    if outcome.name == "pairs.p.value" and outcome.basis and outcome.basis.posed.questions.adjust != "none":
        return 2 * len(outcome.basis.pairs)
    return 2


def _has_tail_below_roundoff(outcomes: Sequence[Outcome]) -> bool:
    tails = (each for each in outcomes if each.id.quantity.is_tail and not is_undefined(each.truth))
    return any(each.got and each.got.is_finite() and 0 < each.got < each.case.precision.roundoff for each in tails)


def _is_r_squared_by_subtraction(outcome: Outcome) -> bool:
    """Whether the value follows from an R² that has an absolute error of a few unit roundoffs."""
    interval = _compute_r_squared_interval(outcome)
    return interval is not None and outcome.got in interval


def _compute_r_squared_interval(outcome: Outcome) -> Allowed | None:
    """Return the range of the quantity over those values of R², or None if it is not a function of R²."""
    model = outcome.basis and outcome.basis.model
    if not model or is_undefined(outcome.truth) or model.total_norm == 0:
        return None
    error = Fraction(_R_SQUARED_ROUNDOFFS * outcome.case.precision.roundoff)
    ends = (model.r_squared - error, min(model.r_squared + error, model.engine.number(1)))
    values = [to_value(_derive_from_r_squared(outcome.name, model, end)) for end in ends]
    limits = [value for value in values if value is not None and not value.is_nan()]
    return Allowed(min(limits), max(limits)) if len(limits) == 2 else None


def _derive_from_r_squared(name: str, model: Model, r_squared: Scalar) -> Scalar | None:
    """Return the quantity as a function of R², or None if it is not one."""
    match name:
        case "r.squared":
            return r_squared
        case "ssr":
            return r_squared * model.sst
        case "adj.r.squared":
            return 1 - (1 - r_squared) * (model.residual_df + model.model_df) / model.residual_df
        case "f.value" | "f.p.value" | "f.log.p.value":
            f = r_squared / (1 - r_squared) * model.residual_df / model.model_df
            if name == "f.value":
                return f
            f = max(f, model.engine.number(0))
            return model.engine.f_tail(f, model.model_df, model.residual_df, log=name == "f.log.p.value")
    return None


def _has_accurate_small_r_squared(outcomes: Sequence[Outcome]) -> bool:
    """Whether R² passes although it is so small that one rounding of 1 - R² would make it fail."""
    return any(
        each.name == "r.squared"
        and each.verdict is Verdict.PASS
        and not each.scale
        and 0 < float(each.truth or 0) < each.case.precision.roundoff * 10 ** (each.required - 2)
        for each in outcomes
    )


def _is_in_single_precision(outcome: Outcome) -> bool:
    """Whether data stored as float32 gave a result with nearly all the digits that float32 has."""
    if outcome.case.storage != SINGLE.name:
        return False
    digits, quantity = SINGLE.most_digits - 2, outcome.id.quantity
    # One row's value, such as its residual, can be far smaller than the numbers that it is made from.
    scale = int(ROW in quantity.axes)
    if not (arrays := outcome.entries and outcome.entries.arrays):
        return agreement(outcome.got, outcome.truth, Decimal(scale) or outcome.scale) >= digits
    exact = arrays.tolerance.exact
    size = np.sqrt(np.abs(np.outer(np.diag(exact), np.diag(exact)))) if quantity.is_covariance else scale
    return bool((np.abs(arrays.got - exact) <= np.maximum(np.abs(exact), size) * 10.0**-digits)[arrays.fails].all())


ONE_MINUS_CDF = Signature(
    _is_one_minus_cdf, _has_tail_below_roundoff, _compute_one_minus_cdf_interval, is_quantized=True
)
R_SQUARED_BY_SUBTRACTION = Signature(
    _is_r_squared_by_subtraction, _has_accurate_small_r_squared, _compute_r_squared_interval
)
SINGLE_PRECISION = Signature(_is_in_single_precision)
