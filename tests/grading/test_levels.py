"""A level is reached by answering, and `core` holds only well-conditioned data."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import CASES, case_named
from implementations import line
from scipy import linalg

from linreg_exact import check, implementation
from linreg_exact.grading.levels import Level, is_ordinary

CORE_CASES = [
    "plain",
    "cars",
    "faithful",
    "anscombe-[123]",
    "norris",
    "tail-008",
    "tail-015",
    "tail-020",
]  # ten of them
MIXED_CASES = ["plain", "offset-x-04", "offset-x-06", "smls04"]


def fit_line(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    return {"estimate": line(x, y)["estimate"]}


def decline_rows(is_declined: Callable[[int], bool], **declaration: Any) -> Callable[..., Any]:
    """Return an implementation whose estimates are unsupported if `is_declined(row_count)`."""

    @implementation(quantities=["nobs", "estimate"], **declaration)
    def fit(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        return {"nobs": len(y), "estimate": "unsupported" if is_declined(len(y)) else fit_line(x, y)["estimate"]}

    return fit


def test_returning_only_nobs_reaches_no_level() -> None:
    report = check(lambda x, y: {"nobs": len(y)}, case=MIXED_CASES)
    assert report.passed  # without `require`, only failures count
    assert report.runs[0].level is None
    assert "it gives the estimates or the correlation on 0 of" in repr(report)


@pytest.mark.parametrize(("name", "expected"), [("slope", Level.CORE), ("cor", Level.CORE), ("intercept", None)])
def test_the_slope_or_the_correlation_is_an_answer(name: str, expected: Level | None) -> None:
    def fit(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
        intercept, slope = fit_line(x, y)["estimate"]
        return {name: {"intercept": intercept, "slope": slope, "cor": np.corrcoef(x, y)[0, 1]}[name]}

    assert check(fit, case="plain").runs[0].level == expected


def test_nine_tenths_of_the_cases_must_be_answered() -> None:
    one_declined = check(decline_rows(lambda count: count == 272), case=CORE_CASES, require="core")
    assert one_declined.runs[0].assessment.admitted_counts[Level.CORE] == 10
    assert one_declined.passed
    two_declined = check(decline_rows(lambda count: count in (50, 272)), case=CORE_CASES, require="core")
    assert not two_declined.passed
    assert "core level is not reached: it gives the estimates or the correlation on 8 of 10" in repr(two_declined)
    assert 'message="The required core level is not reached' in two_declined.to_junit()


def test_a_gap_in_a_lower_level_blocks_the_higher_ones() -> None:
    fit = decline_rows(lambda count: count > 20)
    assert check(fit, case=["plain", "offset-x-06"]).runs[0].level is Level.ROBUST
    assert check(fit, case=["plain", "cars", "offset-x-06"]).runs[0].level is None


def test_a_results_file_with_one_na_reaches_no_level(cli: Callable[..., Any], tmp_path: Path) -> None:
    (tmp_path / "results.csv").write_text("case,quantity,value\nhard/constant-x,estimate[x],NA\n")
    arguments = ["check", "--results", "results.csv", "--case", "constant-*", "--case", "plain"]
    result = cli(*arguments)
    assert (result.returncode, "It reaches no level" in result.stdout) == (0, True)
    assert cli(*arguments, "--require", "robust").returncode == 1


def test_a_level_with_no_selected_case_is_not_reached() -> None:
    assert check(fit_line, case="plain")
    report = check(fit_line, case="plain", require="robust")
    assert not report
    assert "the selection has no robust case that its declaration admits" in repr(report)


def test_a_correct_refusal_is_an_answer() -> None:
    def fit(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        if np.ptp(x) == 0:
            raise ValueError("x is constant")
        return fit_line(x, y)

    assert check(fit, case=["plain", "constant-x"], require="robust")


def test_cases_that_violate_a_precondition_are_reported_and_not_counted() -> None:
    fit = decline_rows(lambda count: count < 20, requires={"min_rows": 20})
    report = check(fit, case=["plain", "cars"], require="core")
    assert report
    assert "It requires at least 20 rows." in repr(report)
    assert "exclude 1 of 2 cases" in repr(report)
    (document,) = json.loads(report.to_json())["implementations"]
    assert (document["preconditions"], document["cases_not_admitted"]) == (["at least 20 rows"], 1)


def test_the_level_is_reported_strictly_and_given_conventions() -> None:
    cases = ["plain", "rank-multiple"]
    report = check("numpy", case=cases)
    (document,) = json.loads(report.to_json())["implementations"]
    assert (document["level"], document["level_with_conventions"]) == ("core", "robust")
    assert "Given its conventions, it reaches the robust level: --accept minimum-norm" in repr(report)
    assert "estimate (strictly core)" in repr(report)
    assert check("numpy", case=cases, accept=document["conventions_for_level"], require="robust")


def test_each_quantity_has_a_level() -> None:
    report = check(lambda x, y: fit_line(x, y) | {"sigma": 12345.0}, case=["plain", "offset-x-06"])
    (document,) = json.loads(report.to_json())["implementations"]
    levels = {name: each["level"] for name, each in document["quantity_levels"].items()}
    assert levels == {"estimate": "robust", "sigma": None}
    assert "Quantities at the robust level: estimate.\n   Quantities at no level: sigma." in repr(report)


@pytest.mark.parametrize("case_id", ["nist/wampler3", "nist/wampler4"])
def test_an_ill_conditioned_coefficient_is_not_core(case_id: str) -> None:
    assert not is_ordinary(case_named(case_id))


@pytest.mark.parametrize(
    "case_id", ["hard/definitions-zero-slope", "everyday/mtcars-scaled", "documents/galton-centred"]
)
def test_a_zero_coefficient_is_core(case_id: str) -> None:
    assert is_ordinary(case_named(case_id))


def test_the_normal_equations_pass_the_estimates_of_every_core_case() -> None:
    @implementation(features=["weights", "offset", "no-intercept"])
    def fit(X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, offset: np.ndarray | None) -> dict[str, Any]:
        weighted = X.T * (1.0 if weights is None else weights)
        target = y - (0.0 if offset is None else offset)
        return {"estimate": linalg.cho_solve(linalg.cho_factor(weighted @ X), weighted @ target)}

    core_ids = [case_id for case_id in CASES if is_ordinary(case_named(case_id))]
    (run,) = check(fit, case=core_ids).runs
    assert [(outcome.case.id, outcome.id) for outcome in run.failures] == []
    assert run.cases_graded > 200
