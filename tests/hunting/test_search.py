"""The search for new failures."""

import os
import subprocess
import sys

import pytest

from linreg_exact import check


@pytest.mark.parametrize("name", ["scipy", "statsmodels"])
def test_a_real_fault_is_found_shrunk_saved_and_replayed(cli, tmp_path, name):
    result = cli("hunt", name, "--seed", 1, "--inputs", 140)
    assert result.returncode == 1
    report = check(name, "exact", fixtures=tmp_path / "hunted")
    theirs, ours = report.runs
    assert all(any(outcome.fails for outcome in outcomes) for outcomes in theirs.cases.values())
    assert min(outcome.case.frame.length for outcome in theirs) <= 4
    assert ours.passed


def test_a_program_can_be_hunted_and_earlier_finds_are_kept(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def fit(x, y):\n    return {'nobs': min(len(x), 4)}")
    command = f"'{sys.executable}' -m linreg_exact.adapters.worker mine.py:fit"
    for _ in range(2):
        result = cli("hunt", "--command", command, "--inputs", 10)
    assert result.returncode == 1
    assert "nobs is wrong" in result.stdout
    assert any(path.stem.endswith("-2") for path in (tmp_path / "hunted/hunt").iterdir())


def test_the_same_seed_tries_the_same_inputs_in_any_process():
    script = (
        "from itertools import islice; from linreg_exact.adapters.messages import *; "
        "from linreg_exact.hunting.strategies import documents; "
        "print(list(islice(documents(3, Declaration('', 'formula', ('predict.fit',), FEATURES)), 160)))"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", first + script], env=os.environ | {"PYTHONHASHSEED": seed})
        for first, seed in (("", "1"), ("import hypothesis, pandas; ", "2"))
    }
    assert len(outputs) == 1


def test_our_float64_engine_gives_nothing_up(cli):
    result = cli("hunt", "float64", "--seed", 7, "--inputs", 170)
    assert (result.returncode, result.stdout.split(" in ")[0]) == (0, "PASS: 0 faults")
