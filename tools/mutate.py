"""Changes one random entry of each quantity in a whole correct reply, and counts the changes that still pass."""

import argparse
import zlib
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from linreg_exact.cases.case import Case
from linreg_exact.cases.definition import Quantity
from linreg_exact.cases.entries import get_id, get_row_positions
from linreg_exact.cases.quantities import NEW_ROW, QUANTITIES, QuantityId
from linreg_exact.cases.selection import Selection
from linreg_exact.cases.values import Values
from linreg_exact.checking.replies import Reader, list_unstored_ids
from linreg_exact.common.precision import DOUBLE
from linreg_exact.common.scalars import to_float
from linreg_exact.grading.grader import Grader
from linreg_exact.grading.tolerance import Tolerance

MUTATIONS = {
    "negated": lambda value: -value,
    "times 10": lambda value: value * 10,
    "fifth digit moved": lambda value: value + Decimal((0, (1,), value.adjusted() - 4)) if value else value,
    "0": lambda value: Decimal(0),
    "NaN": lambda value: Decimal("NaN"),
    "Inf": lambda value: Decimal("Inf"),
}
UNEXPLAINED = "UNEXPLAINED"
CAUGHT = "fails, as it should"


def generate_mutants(exact: float) -> Iterator[float]:
    """Yield the mutants that differ from `exact`. An undefined value is replaced by numbers."""
    for mutate_value in MUTATIONS.values():
        mutant = float(mutate_value(Decimal(1 if np.isnan(exact) else exact)))
        if not (mutant == exact or (np.isnan(mutant) and np.isnan(exact))):
            yield mutant


def read_exact(truth: Values, quantity: Quantity) -> np.ndarray:
    """Return every entry of `quantity` as a double, in the order of a reply."""
    if quantity.read_array:
        return quantity.read_array(truth)
    ids = (QuantityId.of(quantity, key) for key in truth.keys(quantity) if key not in quantity.lacks)
    return np.array([np.nan if truth[id_] is None else to_float(truth[id_]) for id_ in ids])


def find_id(truth: Values, quantity: Quantity, index: tuple[int, ...]) -> QuantityId:
    """Return the id of the entry of `read_exact` at `index`."""
    if quantity.read_array:
        return get_id(truth, quantity, index)
    return QuantityId.of(quantity, [key for key in truth.keys(quantity) if key not in quantity.lacks][index[0]])


def explain_survivor(tolerance: Tolerance, exact: float, mutant: float) -> str:
    """Return why `mutant` passes. Each reason is checked against the numbers, not taken from the verdict."""
    if tolerance.is_open:
        return "rounding could give any possible value, or NaN, so it is not graded"
    if tolerance.limits:
        low, high = map(float, tolerance.limits)  # a limit beyond the range of a double underflows, as an answer does
        is_within = low <= mutant <= high
        return "rounding leaves no digit determined, and it lies within the range" if is_within else UNEXPLAINED
    sizes = abs(exact), abs(mutant)
    if max(sizes) <= DOUBLE.smallest or min(sizes) > DOUBLE.largest:
        return "the true value is beyond the range of a double"
    if max(sizes) <= 2 * tolerance.scale.scaleb(-tolerance.digits):
        return "the true value is zero to the precision of the inputs, and so is this"
    is_within = tolerance.digits < 6 and abs(mutant - exact) <= 1.01 * abs(exact) * 10.0**-tolerance.digits
    return "rounding leaves fewer than six digits determined" if is_within else UNEXPLAINED


def mutate(case: Case, seed: int = 0) -> Counter[str]:
    """Count the outcomes of the mutants of `case`. The entry is chosen from the reply, whatever the fixture stores."""
    truth, counts = case.in_doubles.exact, Counter()
    random = np.random.default_rng([seed, zlib.crc32(case.id.encode())])
    grader = Grader(case, truth)
    reader = Reader(truth, truth.model.design.sample.positions(), get_row_positions(truth, NEW_ROW))

    def passes(quantity: Quantity, entries: np.ndarray) -> bool:
        results = {quantity.name: entries.tolist() if quantity.axes else entries.item()}
        stored = [id_ for id_ in case.quantities if id_.quantity is quantity]
        answer = reader.read(results, stored, results, list_unstored_ids(case, truth, results))
        return not any(outcome.fails for outcome in grader.against_truth(answer))

    for quantity in QUANTITIES.values():
        if not quantity.applies(truth) or (NEW_ROW in quantity.axes and not truth.new_row_numbers):
            continue
        if not (exact := read_exact(truth, quantity)).size:
            continue
        if not passes(quantity, exact):
            counts[f"{UNEXPLAINED}: the exact {quantity.name} fails on {case.id}"] += 1
        index = tuple(map(int, random.integers(exact.shape)))
        id_ = find_id(truth, quantity, index)
        for mutant in generate_mutants(float(exact[index])):
            entries = exact.copy()
            entries[index] = mutant
            reason = CAUGHT
            if passes(quantity, entries):
                tolerances = grader.tolerances
                tolerance = tolerances.get_array(quantity).get_entry(index) if quantity.read_array else tolerances[id_]
                reason = explain_survivor(tolerance, float(exact[index]), mutant)
            counts[f"{reason}: {case.id} {id_} = {mutant}" if reason == UNEXPLAINED else reason] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="GLOB")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    counts = sum((mutate(case, options.seed) for case in Selection(patterns=options.cases).load()), Counter())
    print("\n".join(f"{count:8,}  {reason}" for reason, count in counts.most_common()))
    raise SystemExit(any(reason.startswith(UNEXPLAINED) for reason in counts))


if __name__ == "__main__":
    main()
