"""Baselines, through the command line and through the pytest plugin."""

import math
import os
import platform
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from implementations import line, pick

from linreg_exact import FixtureError, check, lm
from linreg_exact.checking import baselines

SOLVER = """
import numpy as np

def fit(X, y):
    q, r = np.linalg.qr(X)
    return {"estimate": np.linalg.solve(r, q.T @ y), "nobs": len(y)}
"""
WORSE = SOLVER.replace("np.linalg.solve(r, q.T @ y)", "np.linalg.solve(X.T @ X, X.T @ y)")
CASES = ["--case", "collinear-*", "--case", "constant-x", "--case", "plain"]
TEST_FILE = """
import pytest
from solver import fit

CASES = ["collinear-*", "constant-x", "plain", "weights-zero"]

@pytest.mark.linreg_exact(implementation=fit, case=CASES, baseline="base.yaml")
def test_conformance(linreg_case):
    linreg_case.check()
"""


@pytest.fixture
def project(cli, tmp_path, monkeypatch):
    """A project with a recorded baseline. Calling it checks another solver against that."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def check_solver(source, *arguments):
        (tmp_path / "solver.py").write_text(source)
        return cli("check", "solver:fit", "--baseline", "base.yaml", *(arguments or CASES))

    assert check_solver(SOLVER, *CASES, "--update-baseline").returncode == 0
    return check_solver


def test_known_failures_pass(project, cli):
    assert cli("check", "solver:fit", *CASES).returncode == 1
    result = project(SOLVER)
    assert result.returncode == 0
    assert "0 regressions, 2 known failures" in result.stdout


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (WORSE, "estimate[z] is a new failure"),
        (SOLVER.replace(', "nobs": len(y)', ""), "nobs is no longer returned"),
        (SOLVER.replace("q.T @ y)", "q.T @ y) * (1 + 1e-9)"), "correct digits to 9.0"),
        (SOLVER.replace("len(y)}", "len(y), 'sigma': 1}"), "sigma is a new failure"),
        (SOLVER.replace("    q, r", "    assert len(y) != 5\n    q, r"), "hard/plain: nobs now ends in an error"),
    ],
    ids=["less accurate", "dropped", "still passing but worse", "new wrong quantity", "crash"],
)
def test_getting_worse_fails(project, source, words):
    result = project(source)
    assert result.returncode == 1
    assert words in result.stdout


def test_improvements_new_cases_and_stale_entries_are_reported_and_pass(project, tmp_path):
    project(WORSE, *CASES, "--update-baseline")
    with (tmp_path / "base.yaml").open("a") as file:
        file.write("  hard/gone:\n    estimate: {verdict: pass, digits: 15}\n")
    assert project(SOLVER, *CASES, "--case", "rank-multiple").returncode == 1  # a failure that was never recorded
    result = project(SOLVER, *CASES, "--case", "tail-*", "--case", "g*")
    assert result.returncode == 0
    assert all(words in result.stdout for words in ("Better than the baseline", "Not in the baseline", "hard/gone"))


def test_garbage_does_not_hide_in_the_slack_of_a_hard_case(tmp_path):
    def garbage(X, y):
        return {"estimate": [12345.0] * X.shape[1]}

    assert check("numpy", case="smls07", baseline=tmp_path / "base.yaml", update_baseline=True)
    report = check(garbage, case="smls07", baseline=tmp_path / "base.yaml")
    assert not report
    assert not report.runs[0].counts["pass"]


def good(x, y, weights=None):
    return pick(line(x, y, weights), "estimate", "std.error")


def exact_slope(x, y):
    return {"estimate": [float(each) for each in lm("y ~ x", {"x": x, "y": y}, tol=0).coefficients.values()]}


def times(factor):
    return lambda x, y: {"std.error": factor * np.array(good(x, y)["std.error"])}


def by_lstsq(X, y):
    return {"estimate": np.linalg.lstsq(X, y)[0]}


def crashes_if_wide(X, y):
    return by_lstsq(X, y) if X.shape[1] < 5 else {}["key"]


def with_ridge(X, y):
    return {"estimate": np.linalg.solve(X.T @ X + 1e-3 * np.eye(X.shape[1]), X.T @ y)}


@pytest.mark.parametrize(
    ("before", "after", "case", "words"),
    [
        (
            good,
            lambda x, y: {"slope": good(x, y)["estimate"][1]},
            "plain",
            "estimate[(Intercept)] is no longer returned",
        ),
        (exact_slope, good, "offset-x-10", "now follows R's rule"),
        (exact_slope, lambda x, y: {"estimate": [math.nan] * 2}, "offset-x-10", "is a new failure"),
        (by_lstsq, crashes_if_wide, "filip", "now ends in an error"),
        (times(2), times(-2000), "plain", "has changed to"),
        (lambda x, y: good(x, y), lambda x, y, weights: good(x, y), ["plain", "weights-precision"], "is a new failure"),
        (by_lstsq, with_ridge, "smls06", "estimate"),
    ],
    ids=["intercept gone", "now as R", "now NaN", "wrong, now a crash", "wrong, now worse", "weights ignored", "ridge"],
)
def test_a_baseline_excuses_only_what_it_saw(tmp_path, before, after, case, words):
    options = {"case": case, "baseline": tmp_path / "base.yaml"}
    assert check(before, update_baseline=True, **options)
    assert check(before, **options)
    report = check(after, **options)
    assert not report
    assert words in repr(report)
    assert "rose from" not in repr(report)


def test_a_pinned_value_that_is_too_small_to_have_all_its_digits_matches_itself(tmp_path):
    options = {"case": "plain", "baseline": tmp_path / "base.yaml"}
    assert check(lambda x, y: {"slope": 3.92e-321}, update_baseline=True, **options)


@pytest.mark.parametrize(("error", "is_excused"), [(ValueError, True), (RuntimeError, False)])
def test_an_erratic_fit_may_become_a_refusal_but_not_a_crash(tmp_path, error, is_excused):
    def gives_up(X, y):
        raise error("singular")

    options, random = {"case": "collinear-10", "baseline": tmp_path / "base.yaml"}, np.random.default_rng(0)
    assert check(lambda X, y: {"estimate": random.normal(size=X.shape[1])}, update_baseline=True, **options)
    assert check(gives_up, **options).passed == is_excused


def test_a_first_format_baseline_still_holds_and_can_be_updated(tmp_path):
    """The file was recorded by release 0.1.0, from `numpy` on the suite `hard`."""
    path = shutil.copy(Path(__file__).with_name("numpy-format-1.yaml"), tmp_path)
    report = check("numpy", suite=["hard", "variety"], baseline=path)
    assert report, report
    assert len(report.runs[0].comparison.known) > 50
    assert not check(with_ridge, suite="hard", baseline=path)
    assert check("numpy", case="plain", baseline=path, update_baseline=True)
    assert Path(path).read_text().startswith("format: 2")
    assert check("numpy", suite=["hard", "variety"], baseline=path)


def test_a_baseline_that_holds_none_of_the_cases_fails(project):
    result = project(SOLVER, "--case", "faithful")
    assert (result.returncode, "none of these cases" in result.stdout) == (1, True)


def test_updating_some_cases_keeps_the_rest_and_sorts_them(project, tmp_path):
    before = (tmp_path / "base.yaml").read_text().splitlines()
    project(SOLVER, "--case", "faithful", "--update-baseline")
    after = (tmp_path / "base.yaml").read_text().splitlines()
    assert after[4] == "  documents/faithful:"
    assert after[:4] + after[7:] == before


def test_updates_at_the_same_time_lose_nothing(tmp_path, monkeypatch):
    path, cases = tmp_path / "base.yaml", ["hard/plain", "hard/tail-008", "hard/tail-015", "hard/tail-020"]
    write = baselines.write_yaml
    monkeypatch.setattr(baselines, "write_yaml", lambda *arguments: (time.sleep(0.2), write(*arguments)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda case: check("float64", case=case, baseline=path, update_baseline=True), cases))
    assert list(baselines.Baseline.read(path).cases) == cases


def test_a_failed_write_and_a_foreign_file_lose_nothing(tmp_path, monkeypatch):
    path = tmp_path / "base.yaml"
    path.write_text("notes: mine\n")
    with pytest.raises(FixtureError, match="not a baseline"):
        check("float64", case="plain", baseline=path, update_baseline=True)
    assert path.read_text() == "notes: mine\n"
    path.unlink()
    check("float64", case="plain", baseline=path, update_baseline=True)
    before = path.read_text()
    monkeypatch.setattr(os, "replace", lambda *_: open("/"))  # noqa: SIM115
    with pytest.raises(ValueError, match="cannot be written"):
        check("float64", case="cars", baseline=path, update_baseline=True)
    assert (path.read_text(), os.listdir(tmp_path)) == (before, ["base.yaml"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel's name is for x86")
def test_another_blas_kernel_does_not_fail_the_build(project, monkeypatch):
    project(WORSE, "--suite", "hard", "--update-baseline")
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    assert project(WORSE, "--suite", "hard").returncode == 0


def test_the_plugin_gives_one_test_per_case(project, tmp_path):
    def run_pytest(*options):
        command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "--rootdir", ".", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    (tmp_path / "test_mine.py").write_text(TEST_FILE)
    output = run_pytest()
    assert "test_conformance[hard/plain] PASSED" in output
    assert "7 passed, 1 skipped, 1 xfailed" in output
    (tmp_path / "solver.py").write_text(WORSE)
    output = run_pytest()
    assert "test_conformance[hard/collinear-05] FAILED" in output
    assert "estimate[z] is a new failure" in output
    assert "FAILED" not in run_pytest("--linreg-update-baseline") + run_pytest()
    (tmp_path / "test_mine.py").write_text(TEST_FILE.replace("linreg_case.check()", "pass"))
    assert "checked nothing" in run_pytest()
    (tmp_path / "test_mine.py").write_text(TEST_FILE.replace("linreg_case.check()", "pytest.importorskip('nosuch')"))
    assert " 9 skipped in " in run_pytest()
    (tmp_path / "test_mine.py").write_text(TEST_FILE.replace("(linreg_case)", "()"))
    assert "must take the argument" in run_pytest()


def test_the_plugin_loads_nothing_until_it_is_used(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test():\n    ours = {name for name in sys.modules if name.startswith('linreg_exact')}\n"
        "    assert ours == {'linreg_exact', 'linreg_exact.pytest_plugin'}\n"
    )
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True).returncode == 0
