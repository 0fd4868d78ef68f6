"""Whether what a fixture stores is what its data give."""

import hashlib
from functools import cache

from linreg_exact.cases.case import Case, Expected
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.values import Values
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.common.errors import FixtureError
from linreg_exact.common.numerals import rounding_to
from linreg_exact.common.precision import DOUBLE
from linreg_exact.grading.case_tolerances import Tolerances
from linreg_exact.grading.digits import EXACT_DIGITS, Value, agreement, from_text, rounds_to, to_text, to_value
from linreg_exact.grading.outcomes import Outcome, Verdict
from linreg_exact.grading.tolerance import Tolerance

CONFIRMED = FIXTURES / "confirmed.txt"  # the checksums of the bundled cases, which were confirmed before release


def checksum(case: Case) -> str:
    """Of its fixture and its data file together."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in (case.path, case.data_file) if path)).hexdigest()


@cache
def _confirmed() -> frozenset[str]:
    return frozenset(CONFIRMED.read_text(encoding="ascii").split())


def confirm_stored_values(case: Case) -> None:
    """Raises an error if a value in the fixture is not what its data give, as after an edit to either."""
    if checksum(case) in _confirmed():
        return
    for outcome in against_stored(case, case.exact):
        if outcome.fails:
            value = to_text(outcome.got and rounding_to(20).plus(outcome.got))
            raise FixtureError(
                f"{case.path}: {outcome.id} is {value} on the data. "
                f"{outcome.detail} If the data were meant to change, record the case again."
            )


def against_stored(case: Case, values: Values) -> list[Outcome]:
    """A precise implementation's values, held to every stored digit and to the witnesses, NIST and R."""
    on_doubles = cache(lambda: case.in_doubles.evaluate(values.model.engine_name))
    tolerances = Tolerances(case)

    def agrees_with_r(id_: QuantityId, r: Value, got: Value) -> bool:
        """R was given doubles, so its value may be near the exact answer for those instead."""
        if r in Tolerance(DOUBLE.pass_digits).allowed(got, id_.quantity, DOUBLE):
            return True
        truths = (got, to_value(on_doubles()[id_]))
        return any(r in tolerances[id_].allowed(truth, id_.quantity, DOUBLE) for truth in truths)

    outcomes = []
    for id_, expected in case.quantities.items():
        stored = from_text(expected.exact) if expected.exact else None
        got = to_value(values[id_], max(EXACT_DIGITS, len(stored.as_tuple().digits) if stored else 0))
        truth, digits = stored if expected.exact else got, float(EXACT_DIGITS)
        problem = _contradiction(expected, got)
        if to_text(got) != to_text(truth):
            problem, digits = "It is not the fixture's exact value.", min(EXACT_DIGITS, agreement(got, truth))
        elif not problem and expected.r and not expected.r_is and not agrees_with_r(id_, from_text(expected.r), got):
            problem = f"It does not agree with R's {expected.r}."
        verdict = Verdict.WRONG if problem else Verdict.PASS
        outcomes.append(
            Outcome(case, id_, verdict, digits, Tolerance(EXACT_DIGITS), got, truth, is_returned=True, detail=problem)
        )
    return outcomes


def _contradiction(expected: Expected, got: Value) -> str:
    if certified := expected.certified:
        if expected.certified_digits:
            certified = str(rounding_to(int(expected.certified_digits)).create_decimal(certified))
        if not rounds_to(got, certified):
            return f"It does not round to the certified {certified}."
    misprints = [text for text in expected.printed.values() if not expected.r_is and not rounds_to(got, text)]
    return f"It does not round to R's {misprints[0]}." if misprints else ""
