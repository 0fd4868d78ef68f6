"""Which changes are regressions, and whether the printed commands repeat them."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from baseline_solvers import fit_by_qr, fit_with_faults

from linreg_exact import check
from linreg_exact.checking import baselines
from linreg_exact.checking.regressions import WHOLE_REPLY_VERSION
from linreg_exact.reports.report import Report

type Solver = Callable[..., Any]

DIRECTORY = Path(__file__).parent


@pytest.fixture
def compare_solvers(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., Report]:
    """Record `before` as suite version `version` would, and return the report on `after`."""

    def compare(before: Solver, after: Solver, version: str = WHOLE_REPLY_VERSION, **options: Any) -> Report:
        monkeypatch.setattr(baselines, "suite_version", lambda: version)
        options["baseline"] = tmp_path / "base.yaml"
        assert check(before, update_baseline=True, **options)
        assert check(before, **options)
        return check(after, **options)

    return compare


def list_regressions(report: Report) -> list[str]:
    assert report.runs[0].comparison
    return [change.message for change in report.runs[0].comparison.regressions]


def solve_with_cutoff(rcond: float) -> Solver:
    return lambda X, y: {"estimate": np.linalg.lstsq(X, y, rcond=rcond)[0]}


def test_a_pass_that_becomes_an_accepted_convention_is_a_regression(compare_solvers: Callable[..., Report]) -> None:
    report = compare_solvers(solve_with_cutoff(1e-15), solve_with_cutoff(1e-6), case="longley", accept="rank-cut-off")
    assert not report
    assert "passed, and now follows the accepted convention rank-cut-off" in repr(report)


def test_a_pass_that_becomes_not_graded_is_a_regression(compare_solvers: Callable[..., Report]) -> None:
    def drop_constant_x(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        return {"estimate": np.polyfit(x, y, 1)[::-1] if np.ptp(x) else [y.mean(), None]}

    def refuse_constant_x(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        if not np.ptp(x):
            raise ValueError("x is constant")
        return drop_constant_x(x, y)

    report = compare_solvers(drop_constant_x, refuse_constant_x, case="constant-x")
    assert list_regressions(report) == ["estimate[(Intercept)] passed, and is now not graded"]


@pytest.mark.parametrize(("estimate_factor", "is_regression"), [(1, False), (2, True)])
def test_a_crash_may_become_a_partly_right_answer(
    compare_solvers: Callable[..., Report], estimate_factor: int, is_regression: bool
) -> None:
    def crash_if_wide(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        if X.shape[1] > 5:
            raise RuntimeError("too many columns")
        return {name: fit_by_qr(X, y)[name] for name in ("estimate", "sigma")}

    def answer(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        return {"estimate": estimate_factor * fit_by_qr(X, y)["estimate"], "sigma": 12345.0}

    report = compare_solvers(crash_if_wide, answer, case="longley")
    assert bool(list_regressions(report)) == is_regression
    assert ("no longer ends in an error" in repr(report)) != is_regression


def run_printed_command(output: str, directory: Path) -> subprocess.CompletedProcess[str]:
    _, *arguments = shlex.split(re.findall(r"To repeat it: (.*)", output)[0])
    command = [sys.executable, "-m", "linreg_exact", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


SOLVER = """
import numpy as np
calls = []

def fit(X, y):
    calls.append(len(y))
    estimate = np.linalg.lstsq(X, y)[0]
    return {"estimate": estimate, "nobs": len(y)}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"estimate": estimate', '"estimate": estimate * (1 + 1e-9)'),
        (', "nobs": len(y)', ""),
        ('"nobs": len(y)', '"nobs": 50 if 50 in calls else len(y)'),
    ],
    ids=["fewer digits", "no longer returned", "depends on an earlier call"],
)
def test_the_command_for_a_regression_fails(
    cli: Callable[..., Any], tmp_path: Path, monkeypatch: pytest.MonkeyPatch, old: str, new: str
) -> None:
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    arguments = ["check", "solver:fit", "--case", "cars", "--case", "plain", "--baseline", "base.yaml"]
    (tmp_path / "solver.py").write_text(SOLVER)
    assert cli(*arguments, "--update-baseline").returncode == 0
    (tmp_path / "solver.py").write_text(SOLVER.replace(old, new))
    output = cli(*arguments, "--accept", "minimum-norm", "--require", "robust").stdout
    repeated = run_printed_command(output, tmp_path)
    assert (repeated.returncode, "Worse than the baseline" in repeated.stdout) == (1, True)
    assert "minimum-norm" in repeated.args
    assert "--require" not in repeated.args


def test_the_command_for_a_finding_keeps_the_required_digits(cli: Callable[..., Any], tmp_path: Path) -> None:
    (tmp_path / "solver.py").write_text(SOLVER.replace('"estimate": estimate', '"estimate": estimate * (1 + 1e-9)'))
    output = cli("check", "solver:fit", "--case", "plain", "--digits", "12").stdout
    assert run_printed_command(output, tmp_path).returncode == 1


@pytest.mark.parametrize("commit", ["5360f1e", "870268c"])
@pytest.mark.parametrize("name", ["good", "faulty"])
def test_an_earlier_baseline_passes_for_an_unchanged_implementation(tmp_path: Path, name: str, commit: str) -> None:
    """Each file is an excerpt of what that commit recorded for the function in `baseline_solvers`."""
    path = Path(shutil.copy(DIRECTORY / f"{name}-{commit}.yaml", tmp_path))
    options: dict[str, Any] = {"case": list(baselines.Baseline.read(path).cases), "baseline": path}
    report = check(fit_by_qr if name == "good" else fit_with_faults, **options)
    assert report, report
    assert name == "faulty" or not check(fit_with_faults, **options)


# Arrays and values that the fixture does not store


def corrupt_residual(X: np.ndarray, y: np.ndarray, rows: list[int]) -> dict[str, Any]:
    """Return `fit_by_qr`'s results, with a wrong residual in the last row that is not among `rows`."""
    results = fit_by_qr(X, y)
    for index in [index for index in range(len(y)) if index + 1 not in rows][-1:]:
        results["residual"][index] += 1
    return results


def test_an_array_has_its_own_line_and_one_regression(compare_solvers: Callable[..., Report], tmp_path: Path) -> None:
    report = compare_solvers(fit_by_qr, lambda X, y: fit_by_qr(X, y) | {"residual": y}, case="faithful")
    assert list_regressions(report) == ["residual[*] is a new failure"]
    entries = baselines.Baseline.read(tmp_path / "base.yaml").cases["documents/faithful"].entries
    assert (entries["residual[*]"].values, entries["residual[*]"].pinned) == (272, None)


def test_a_wrong_array_is_not_pinned(compare_solvers: Callable[..., Report], tmp_path: Path) -> None:
    report = compare_solvers(fit_with_faults, fit_with_faults, case="faithful")
    assert report.runs[0].comparison
    assert [outcome.id for outcome in report.runs[0].comparison.known if outcome.name == "vcov"] == ["vcov[*]"]
    assert baselines.Baseline.read(tmp_path / "base.yaml").cases["documents/faithful"].entries["vcov[*]"].pinned is None


def test_returning_only_the_requested_rows_is_a_regression(compare_solvers: Callable[..., Report]) -> None:
    def return_requested_rows(X: np.ndarray, y: np.ndarray, rows: list[int]) -> dict[str, Any]:
        results = fit_by_qr(X, y)
        return results | {"residual": {row: results["residual"][row - 1] for row in rows}}

    (message,) = list_regressions(compare_solvers(fit_by_qr, return_requested_rows, case="faithful"))
    assert message.startswith("residual[*] had 272 entries, and now has")


def test_an_unstored_entry_is_newer_than_an_earlier_baseline(tmp_path: Path) -> None:
    options: dict[str, Any] = {"case": "faithful", "baseline": shutil.copy(DIRECTORY / "good-870268c.yaml", tmp_path)}
    report = check(corrupt_residual, **options)
    assert report
    assert report.runs[0].comparison
    assert [outcome.id for outcome in report.runs[0].comparison.newer] == ["residual[*]"]
    assert check(fit_by_qr, update_baseline=True, **options)
    assert list_regressions(check(corrupt_residual, **options)) == ["residual[*] is a new failure"]


def test_an_unstored_scalar_that_is_no_longer_returned_is_a_regression(
    compare_solvers: Callable[..., Report], tmp_path: Path
) -> None:
    (tmp_path / "fixtures" / "mine").mkdir(parents=True)
    (tmp_path / "fixtures" / "mine" / "line.yaml").write_text(
        "format: 1\ntitle: A line\nformula: y ~ x\ndata: {x: [1, 2, 3, 4, 5], y: [2, 3, 5, 4, 8]}\n"
        "quantities:\n  estimate[x]: {exact: '1.3'}\n"
    )

    def omit_sigma(X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        return {name: value for name, value in fit_by_qr(X, y).items() if name != "sigma"}

    report = compare_solvers(fit_by_qr, omit_sigma, fixtures=tmp_path / "fixtures")
    assert list_regressions(report) == ["sigma is no longer returned"]
