import math
import shutil
import subprocess
import sys
import warnings
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from linreg_exact import Notice
from linreg_exact.cases.catalogue import find_cases
from linreg_exact.cases.fixtures import load_case
from linreg_exact.checking import experiments
from linreg_exact.checking.implementations import open_implementation
from linreg_exact.checking.run import run_cases

ROOT = Path(__file__).parent.parent
CASES = find_cases()
ENGINES = ("exact", "float64")

experiments._MOST_SECONDS = math.inf  # they are still bounded by their work, so no test depends on the clock

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@cache
def case_named(case_id):
    return load_case(case_id, CASES[case_id])


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def no_notices():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Notice)
        yield


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in an empty folder."""

    def run(*arguments, stdin=None):
        command = [sys.executable, "-m", "linreg_exact", *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, input=stdin, capture_output=True, encoding="utf-8", timeout=600)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


def pytest_addoption(parser):
    parser.addoption("--all-programs", action="store_true", help="fail, not skip, a test whose program is missing")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(program): the test runs a program that Python does not bring")


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        if not shutil.which(mark.args[0]):
            (pytest.fail if item.config.getoption("--all-programs") else pytest.skip)(
                f"{mark.args[0]} is not installed"
            )


@pytest.fixture
def saved(tmp_path):
    """Writes a file, and gives its path."""

    def save(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assess(implementation, *patterns, accept=(), experiment=True):
    """A run on the cases whose ids start with any of the patterns, which are loaded only once."""
    cases = [case_named(case) for case in CASES if case.startswith(patterns)]
    with closing(open_implementation(implementation, 120)) as opened:
        return run_cases(opened, cases, accept, experiment=experiment)
