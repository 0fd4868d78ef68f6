"""The fits that follow from another decision on rank: a truncated SVD, or another choice of aliased columns."""

import itertools
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np

from linreg_exact.cases.quantities import COEFFICIENT, QUANTITIES, QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.precision import Precision
from linreg_exact.common.scalars import to_float
from linreg_exact.grading.conditioning import Conditioning
from linreg_exact.grading.digits import agreement, is_undefined, to_text, to_value
from linreg_exact.grading.outcomes import Outcome
from linreg_exact.inference.model import Model
from linreg_exact.inference.truncated_svd import compute_svd
from linreg_exact.results.defaults import R_TOLERANCE
from linreg_exact.results.definitions import Truncation

_MAX_CUT_OFF = 1e-4  # relative to the largest singular value
_MAX_SVD_COLUMNS = 30
_MAX_COLUMN_CHOICES = 32
_WELL_DETERMINED_DIGITS = 3
_MAX_LISTED_COEFFICIENTS = 3


def generate_truncations(values: Values, outcomes: Sequence[Outcome], is_centred: bool) -> Iterator[Values]:
    """Yield the truncated-SVD fit for each cut-off from the unit roundoff to `_MAX_CUT_OFF`.

    The degrees of freedom may count the retained rank, the design's rank, or the rank by `numpy.linalg.matrix_rank`,
    whose cut-off is the machine epsilon times a dimension of the matrix. Cook's distance may count the design's rank.
    """
    model, roundoff = values.model, outcomes[0].case.precision.roundoff
    design = model.design
    if model.rank < 2 + is_centred or len(design.columns) > _MAX_SVD_COLUMNS or _is_well_conditioned(model):
        return
    singular_values, _ = compute_svd(design, model.engine, is_centred)
    ratios = [1.0] * is_centred + [to_float(value / singular_values[0]) for value in singular_values]
    dimensions = len(design.columns), design.sample.length
    numerical_ranks = [sum(ratio > 2 * roundoff * size for ratio in ratios) for size in dimensions]
    for rank in range(model.rank - 1, is_centred, -1):
        if ratios[rank] < _MAX_CUT_OFF and ratios[rank - 1] >= roundoff:
            fit = values.redefine(truncation=Truncation(rank, is_centred))
            if _has_nearby_estimates(fit, outcomes):
                for df_rank in dict.fromkeys([rank, model.rank, *numerical_ranks]):
                    yield fit.redefine(counted_rank=df_rank)
                    yield fit.redefine(counted_rank=df_rank, cooks_distance_rank=model.rank)


def _has_nearby_estimates(fit: Values, outcomes: Sequence[Outcome]) -> bool:
    """Whether the reply's coefficients, if it has any, agree with the fit's to one digit in the maximum norm."""
    norm = max((to_value(estimate) or Decimal(0)).copy_abs() for estimate in fit.model.estimates)
    estimates = (outcome for outcome in outcomes if outcome.name == "estimate")
    return all(agreement(each.got, to_value(fit[each.id]), norm) >= 1 for each in estimates)


def _is_well_conditioned(model: Model) -> bool:
    """Whether a check in doubles rules out any truncation. Aliased columns can raise the condition number."""
    with np.errstate(all="ignore"):
        r_inverse = np.asarray(model.solution.r_inverse).astype(np.float64)
        is_checkable = model.rank == len(model.design.columns) and np.isfinite(r_inverse).all()
        return bool(is_checkable and np.linalg.cond(r_inverse) < 1 / _MAX_CUT_OFF)


def describe_lost_coefficients(truth: Values, truncated: Values, precision: Precision) -> str:
    """Name the well-determined coefficients that the truncation changes, with their exact values, the worst first."""
    conditioning, lost = Conditioning(truth, precision), []
    for id_ in (QuantityId.of(QUANTITIES["estimate"], term) for term in truth.model.terms):
        digits, tolerance = agreement(to_value(truncated[id_]), to_value(truth[id_])), conditioning.tolerance(id_)
        if not tolerance.scale and tolerance.digits >= _WELL_DETERMINED_DIGITS and digits < tolerance.digits:
            lost.append((digits, f"{id_} is exactly {to_text(to_value(truth[id_], precision.pass_digits))}"))
    listed = [text for _, text in sorted(lost)[:_MAX_LISTED_COEFFICIENTS]]
    count = "a well-determined coefficient" if len(lost) == 1 else f"{len(lost)} well-determined coefficients"
    return f"The cut-off loses {count}: {'; '.join(listed)}." if lost else ""


def generate_column_choices(values: Values, outcomes: Sequence[Outcome]) -> Iterator[Values]:
    """Yield the fits that keep other independent columns than R does, and as many, by the exact rank or by R's rule.

    A reply that has coefficients must give the dropped ones as undefined. For any other, the choices are searched.
    """
    model = values.model
    names = [column.name for column in model.design.columns]
    by_coefficient = [outcome for outcome in outcomes if outcome.id.quantity.axes == (COEFFICIENT,)]
    defined = {outcome.id.key for outcome in by_coefficient if not is_undefined(outcome.got)}
    undefined = {outcome.id.key for outcome in by_coefficient} - defined
    droppable = [name for name in names if name in undefined or not by_coefficient]
    for reference in (model, *([Model.fit(model.design, model.engine, R_TOLERANCE)] if model.beyond_r else [])):
        choices = itertools.combinations(droppable, len(names) - reference.rank)
        for dropped in itertools.islice(choices, _MAX_COLUMN_CHOICES):
            kept = [index for index, name in enumerate(names) if name not in dropped]
            if kept != reference.kept and reference.refitted(kept).rank == reference.rank:
                yield values.redefine(dropped_columns=frozenset(dropped))
