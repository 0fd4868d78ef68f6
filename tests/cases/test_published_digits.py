"""Every published digit is confirmed by the mpmath reference, which shares no arithmetic with the exact engine."""

import pytest
from conftest import CASES, case_named

from linreg_exact.grading.digits import EXACT_DIGITS, to_text, to_value


@pytest.mark.parametrize("case_id", CASES)
def test_the_answers_for_the_doubles_are_confirmed_too(case_id):
    """`export` publishes these. `check mpmath` covers those for the decimal data."""
    case = case_named(case_id)
    doubles = case.in_doubles
    if doubles is case:
        assert all(expected.exact for expected in case.quantities.values())
        return
    exact, reference = (
        {id_: to_text(to_value(values[id_], EXACT_DIGITS)) for id_ in case.quantities}
        for values in (doubles.exact, doubles.evaluate("mpmath"))
    )
    assert reference == exact
