"""Counting and comparing `[*]` outcomes, in combinations that are hard to provoke from an implementation."""

from dataclasses import replace
from decimal import Decimal

from conftest import case_named

from linreg_exact.adapters.messages import Declaration
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.checking.baselines import Baseline, record_case
from linreg_exact.checking.regressions import WHOLE_REPLY_VERSION, Comparison, compare
from linreg_exact.checking.run import Run
from linreg_exact.grading.outcomes import Entries, Outcome, Verdict
from linreg_exact.grading.tolerance import Tolerance
from linreg_exact.reports.wording import three_values

CASE_ID = "documents/faithful"
ROW_COUNT = 272


def make_outcome(id_: str, verdict: Verdict = Verdict.PASS, digits: float = 15) -> Outcome:
    value = Decimal(1)
    return Outcome(case_named(CASE_ID), QuantityId.parse(id_), verdict, digits, Tolerance(7), value, value, None, True)


def make_array_outcome(failure_count: int = 0, returned_count: int = ROW_COUNT) -> Outcome:
    entries = Entries(ROW_COUNT, returned_count, returned_count, failure_count, QuantityId.parse("residual[123]"))
    outcome = make_outcome("residual[*]", Verdict.WRONG, 0) if failure_count else make_outcome("residual[*]")
    return replace(outcome, entries=entries)


def make_run(*outcomes: Outcome) -> Run:
    return Run(Declaration("mine", "design", ()), {CASE_ID: list(outcomes)})


def compare_outcomes(before: list[Outcome], after: list[Outcome], version: str = WHOLE_REPLY_VERSION) -> Comparison:
    baseline = Baseline("mine", version, {CASE_ID: replace(record_case([before]), suite=version)})
    return compare(baseline, {CASE_ID: after}, lambda case_id: False)


def test_a_stored_failure_is_counted_once() -> None:
    run = make_run(make_outcome("residual[1]", Verdict.WRONG, 0), make_array_outcome(failure_count=5))
    assert ([outcome.id for outcome in run.failures], run.graded) == (["residual[*]"], ROW_COUNT)
    assert run.counts == {Verdict.WRONG: 1, Verdict.PASS: ROW_COUNT - 5}


def test_a_passing_array_does_not_hide_a_stored_failure() -> None:
    run = make_run(make_outcome("residual[1]", Verdict.WRONG, 0), make_array_outcome())
    assert [outcome.id for outcome in run.failures] == ["residual[1]"]


def test_an_unstored_entry_shows_its_values() -> None:
    assert three_values(make_array_outcome(failure_count=1)) == {"exact": "1", "got": "1.0"}


def test_an_array_regresses_once() -> None:
    before = [make_outcome("residual[1]"), make_array_outcome()]
    wrong = [make_outcome("residual[1]", Verdict.WRONG, 0), make_array_outcome(failure_count=5)]
    partial = [make_outcome("residual[1]"), make_array_outcome(returned_count=4)]
    messages = [
        [change.message for change in compare_outcomes(before, after).regressions] for after in (wrong, partial)
    ]
    assert messages == [["residual[*] is a new failure"], ["residual[*] had 272 entries, and now has 4 of 272"]]
    assert make_run(*partial).coverage == 4 / ROW_COUNT
    assert not compare_outcomes(partial, partial).regressions


def test_an_array_near_its_tolerance_may_cross_it() -> None:
    before = replace(make_array_outcome(), digits=7.2)
    after = replace(make_array_outcome(failure_count=1), digits=6.8, detail="1 of 272 entries fail.")
    assert not compare_outcomes([before], [after]).regressions
    assert compare_outcomes([make_array_outcome()], [after]).regressions


def test_an_earlier_baseline_holds_only_the_stored_entries() -> None:
    before, array = [make_outcome("residual[1]")], make_array_outcome(failure_count=1)
    comparison = compare_outcomes(before, [*before, array], "1.2.0")
    assert (comparison.regressions, comparison.newer) == ([], [array])
    comparison = compare_outcomes(before, [make_outcome("residual[1]", Verdict.WRONG, 0), array], "1.2.0")
    assert ([change.outcome.id for change in comparison.regressions], comparison.newer) == (["residual[1]"], [])


def test_an_earlier_convention_that_is_now_wrong_is_newer_unless_its_value_changed() -> None:
    before, after = [make_outcome("sigma", Verdict.CONVENTION, 0)], make_outcome("sigma", Verdict.WRONG, 0)
    comparison = compare_outcomes(before, [after], "1.2.0")
    assert (comparison.regressions, comparison.newer) == ([], [after])
    assert compare_outcomes(before, [replace(after, got=Decimal(2))], "1.2.0").regressions
    assert compare_outcomes(before, [after]).regressions


def make_range_outcome(id_: str, digits: float) -> Outcome:
    return replace(make_outcome(id_, digits=digits), tolerance=Tolerance(0, limits=(Decimal(0), Decimal(2))))


def test_the_digits_of_a_pass_within_a_range_are_newer_than_an_earlier_baseline() -> None:
    before, after = [make_outcome("estimate[waiting]")], [make_range_outcome("estimate[waiting]", 1)]
    comparison = compare_outcomes(before, after, "1.2.0")
    assert (len(comparison.regressions), len(comparison.newer_digits)) == (0, 1)
    assert compare_outcomes(before, after).regressions


def test_a_pass_within_a_range_does_not_excuse_lost_digits_in_another_value() -> None:
    in_range = make_range_outcome("estimate[waiting]", 0)
    before, after = ([in_range, make_outcome("estimate[(Intercept)]", digits=digits)] for digits in (15, 8))
    assert [change.outcome.id for change in compare_outcomes(before, after).regressions] == ["estimate[(Intercept)]"]


def test_an_unstored_scalar_that_has_no_outcome_is_no_longer_returned() -> None:
    case = case_named(CASE_ID)
    case = replace(case, quantities={id_: expected for id_, expected in case.quantities.items() if id_ != "sigma"})
    nobs, sigma = (replace(make_outcome(id_), case=case) for id_ in ("nobs", "sigma"))
    comparison = compare_outcomes([nobs, sigma], [nobs])
    assert ([change.message for change in comparison.regressions], comparison.stale) == (
        ["sigma is no longer returned"],
        [],
    )
