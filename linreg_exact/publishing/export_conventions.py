"""The intervals that each convention accepts for a case's values, as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from linreg_exact.cases.quantities import QuantityId, causes_of
from linreg_exact.cases.values import Values
from linreg_exact.grading.conventions import TABLE, Convention
from linreg_exact.grading.digits import to_value
from linreg_exact.grading.explanations import compute_variant_interval, compute_zero_sigma_interval
from linreg_exact.grading.grader import Grader
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.grading.signatures import Signature
from linreg_exact.grading.tolerance import INFINITY, Allowed
from linreg_exact.publishing.export_intervals import encode_interval

type Interval = dict[str, Any]
type Variant = dict[QuantityId, Interval]  # only the values whose interval differs from `passes`

_EMPTY_INTERVAL = Allowed(INFINITY, -INFINITY)


def encode_conventions(grader: Grader, ids: Sequence[QuantityId]) -> dict[QuantityId, dict[str, Any]]:
    """Return the `conventions` of each of `ids` that has any. A list index is the same variant for every id."""
    outcomes = [
        Outcome(
            grader.case, id_, Verdict.WRONG, tolerance=grader.tolerances[id_], truth=grader.exact(id_),
            basis=grader.truth, is_returned=True,
        )
        for id_ in ids
    ]  # fmt: skip
    variants_by_name: dict[str, list[Variant]] = defaultdict(list)
    for convention in TABLE:
        for variant in _generate_variants(convention, grader.truth, outcomes):
            if variant and variant not in variants_by_name[convention.name]:
                variants_by_name[convention.name].append(variant)
    conventions: dict[QuantityId, dict[str, Any]] = defaultdict(dict)
    for name, variants in variants_by_name.items():
        for id_ in ids:
            if any(intervals := [variant.get(id_) for variant in variants]):
                conventions[id_][name] = intervals
    return dict(conventions)


def _generate_variants(convention: Convention, truth: Values, outcomes: Sequence[Outcome]) -> Iterator[Variant]:
    """Yield nothing for a convention with `fits`, since those are selected from the reply."""
    affected = [outcome for outcome in outcomes if not causes_of(outcome.name).isdisjoint(convention.changes)]
    if not affected or convention.fits or not convention.applies(truth.model):
        return
    if signature := convention.signature:
        yield {outcome.id: interval for outcome in affected if (interval := _encode_signature(outcome, signature))}
    # `check` relaxes a convention's intervals only after the strict ones are met on the cases in `shown_by`.
    is_attested = bool(convention.shown_by) and affected[0].case.id not in convention.shown_by
    for variant in convention.variants(truth) if convention.variants else ():
        intervals = {outcome.id: _encode_variant(outcome, variant, is_attested) for outcome in affected}
        yield {id_: interval for id_, interval in intervals.items() if interval}


def _encode_signature(outcome: Outcome, signature: Signature) -> Interval | None:
    interval = _encode_extension(outcome, signature.compute_interval(outcome))
    if interval and signature.is_quantized:
        interval["multiple_of"] = repr(outcome.case.precision.roundoff)
    return interval


def _encode_extension(outcome: Outcome, extension: Allowed | None) -> Interval | None:
    """Return an interval that is accepted in addition to `passes`, or None if `passes` contains it."""
    allowed = outcome.tolerance.allowed(outcome.truth, outcome.id.quantity, outcome.case.precision)
    if extension is None:
        return None
    has_new_numbers = extension.low <= extension.high and not (extension.low in allowed and extension.high in allowed)
    if not has_new_numbers and extension.undefined <= allowed.undefined:
        return None
    return encode_interval(extension) | {"includes_passes": True}


def _encode_variant(outcome: Outcome, variant: Values, is_attested: bool) -> Interval | None:
    value = to_value(variant[outcome.id])
    if str(value) == str(outcome.truth):
        return _encode_extension(outcome, compute_zero_sigma_interval(outcome, variant)) if is_attested else None
    interval = compute_variant_interval(outcome, value, is_attested) or _EMPTY_INTERVAL
    if outcome.tolerance.is_open and outcome.truth is not None:  # a value that is not graded refutes no convention
        return _encode_extension(outcome, interval)
    return encode_interval(interval)
