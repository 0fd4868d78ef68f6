"""Counts of values and failures, and the figures on accuracy, in each kind of report."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from linreg_exact import LinregError, check
from linreg_exact.reports.report import Report


def solve_by_qr(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    q, r = np.linalg.qr(X)
    return {"estimate": np.linalg.solve(r, q.T @ y)}


def compute_residuals(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return y - X @ solve_by_qr(X, y)["estimate"]


def round_to_24_bits(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    return {"estimate": solve_by_qr(X, y)["estimate"].astype(np.float32).astype(float)}


def parse_report(report: Report) -> dict[str, Any]:
    (document,) = json.loads(report.to_json())["implementations"]
    return dict(document)


@pytest.mark.parametrize("digits", [0, 16, 7.5, True, "7"])
def test_digits_must_be_an_integer_from_1_to_15(digits: Any) -> None:
    with pytest.raises(LinregError, match="digits must be an integer from 1 to 15"):
        check(solve_by_qr, case="plain", digits=digits)


def test_more_digits_tell_24_bits_from_full_precision() -> None:
    assert check(round_to_24_bits, case="plain")
    assert not check(round_to_24_bits, case="plain", digits=12)
    assert check(solve_by_qr, case=["plain", "longley"], digits=12)


def test_the_pytest_mark_takes_digits(tmp_path: Path) -> None:
    (tmp_path / "test_mine.py").write_text(
        "import numpy as np, pytest\n"
        "def fit(x, y):\n    return {'slope': np.polyfit(x, y, 1)[0] * (1 + 1e-9)}\n"
        "@pytest.mark.linreg_exact(implementation=fit, case='plain', require='extreme')\n"
        "def test_default(linreg_case):\n    linreg_case.check()\n"
        "@pytest.mark.linreg_exact(implementation=fit, case='plain', digits=12)\n"
        "def test_twelve(linreg_case):\n    linreg_case.check()\n"
    )
    output = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in output
    assert "--case hard/plain --digits 12" in output


def test_digits_lost_rank_two_passing_implementations() -> None:
    reports = [check(fit, case="plain") for fit in (solve_by_qr, round_to_24_bits)]
    full, rounded = (parse_report(report)["digits_lost"] for report in reports)
    assert all(reports)
    assert full["worst"] < 1 < 4 < rounded["worst"]
    assert full["median"] < rounded["median"] <= rounded["worst"]
    assert "Digits lost against a backward-stable algorithm: median" in repr(reports[1])


def test_the_fewest_digits_include_a_pass_within_a_range() -> None:
    report = check(solve_by_qr, case="smls09")
    assert report
    assert parse_report(report)["suites"]["nist"]["fewest_digits"] < 3


def test_every_entry_is_a_graded_value_and_a_wrong_array_is_one_failure() -> None:
    report = check(lambda X, y: {"residual": compute_residuals(X, y) + 1}, case="faithful")
    document = parse_report(report)
    assert "1 of 272 graded values do not conform (the failing entries of an array count as one)" in repr(report)
    assert "It affects 1 value in 1 case" in repr(report)
    assert (document["failures"], document["suites"]["documents"]["verdicts"]["wrong"]) == (1, 1)
    assert "1 of 272 fail" in report.to_html()


def test_an_unstored_entry_is_shown_with_its_id_and_values() -> None:
    def fit(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        return {"residual": np.where(np.arange(len(y)) == 122, 12345.0, compute_residuals(X, y))}

    report = check(fit, case="faithful")
    assert "documents/faithful residual[123]" in repr(report)
    assert "got    12345.0" in repr(report)
    assert parse_report(report)["suites"]["documents"]["verdicts"]["pass"] == 271


def test_returning_only_the_requested_rows_is_partial_coverage() -> None:
    whole = check(lambda X, y: {"residual": compute_residuals(X, y)}, case="faithful")
    partial = check(
        lambda X, y, rows: {"residual": {row: compute_residuals(X, y)[row - 1] for row in rows}}, case="faithful"
    )
    assert partial
    assert partial.runs[0].coverage / whole.runs[0].coverage == pytest.approx(partial.runs[0].graded / 272)
    assert partial.runs[0].graded < 272
