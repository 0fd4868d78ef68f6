"""What counts as an answer: replies, refusals, results files and assertions."""

import csv
import math
from decimal import Decimal

import numpy as np
import pytest
from conftest import CASES, assess

from linreg_exact import AdapterError, FixtureError, LinregError, assert_agrees, check, implementation
from linreg_exact.checking.results_file import ResultsFile
from linreg_exact.grading.digits import correct_digits


def line(x, y):
    dx = x - x.mean()
    slope = dx @ (y - y.mean()) / (dx @ dx)
    return {"slope": slope, "intercept": y.mean() - slope * x.mean()}


def test_slope_and_intercept_alone_are_graded_wherever_they_can_be():
    run = assess(line, "documents/", "everyday/")
    assert {outcome.name for outcome in run if outcome.is_graded} == {"estimate"}
    assert (run.failures, run.graded) == ([], 2 * run.cases_graded)
    assert 0 < run.coverage < 0.05


def _crash(x, y):
    raise RuntimeError("boom")


def _refuse(x, y):
    raise ValueError("no")


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: {},
        lambda x, y: None,
        lambda x, y: {"slope": None},
        lambda x, y: {"slope": math.nan},
        lambda x, y: {"slope": "steep"},
        lambda x, y: {"slope": "unsupported"},
        lambda x, y: {"estimate": [1, 2, 3]},
        implementation(quantities=["slope", "sigma"])(lambda x, y: line(x, y)),
        _crash,
        _refuse,
    ],
)
def test_nothing_and_nonsense_never_pass(function):
    assert not assess(function, "hard/plain").passed


def test_refusing_an_undefined_problem_passes_but_crashing_does_not():
    assert assess(_refuse, "hard/constant-x").passed
    assert not assess(_crash, "hard/constant-x").passed


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda a, b: {}, "parameter 'a'"),
        (lambda x: {}, "must take"),
        (lambda x, y: {"slop": 1}, "Did you mean 'slope'"),
    ],
)
def test_mistaken_glue_gets_a_message(function, words):
    with pytest.raises(AdapterError, match=words):
        check(function, case="plain")


def test_the_ends_of_a_doubles_range():
    assert correct_digits(Decimal(0), Decimal("1e-400")) == correct_digits(Decimal("Inf"), Decimal("1e400")) == 15
    assert correct_digits(Decimal(0), Decimal("1e-300")) == correct_digits(Decimal("-Inf"), Decimal("1e400")) == 0


def test_a_results_file_from_template_to_verdict(cli, tmp_path):
    assert cli("template", "sheets", "--case", "plain").returncode == 0
    assert (tmp_path / "sheets/hard/plain.csv").read_text().split() == ["x,y", "1,2", "2,3", "3,5", "4,4", "5,8"]
    path = tmp_path / "sheets/results.csv"
    assert cli("check", "--results", path, "--case", "plain").returncode == 1
    rows = list(csv.reader(path.read_text().splitlines()))

    def fill(values):
        with path.open("w", newline="", encoding="utf-8-sig") as file:  # as a spreadsheet in German saves it
            csv.writer(file, delimiter=";").writerows(
                [["My results"], rows[0], *([*row[:3], values.get(row[2], "")] for row in rows[1:])]
            )

    fill({"estimate[x]": "1,3", "estimate[(Intercept)]": "0,5"})
    assert cli("check", "--results", path, "--suite", "hard").returncode == 0
    fill({"estimate[x]": "1,3", "sigma": "#DIV/0!"})
    assert "sigma" in cli("check", "--results", path, "--case", "plain").stdout
    fill({"estimate[x]": "steep"})
    with pytest.raises(FixtureError, match=r"line \d+, column 'value': 'steep'"):
        ResultsFile(path, CASES)
    assert cli("template", "sheets", "--case", "plain").returncode == 2  # it would overwrite the results


def test_a_template_keeps_text_as_text(cli, tmp_path):
    (tmp_path / "own/mine").mkdir(parents=True)
    (tmp_path / "own/mine/a.yaml").write_text(
        "{format: 1, title: A, formula: y ~ g, data: {y: [1, -2, 4], g: [=A1, =A1, '@b']}, quantities: {nobs: {r: 3}}}"
    )
    cli("template", "sheets", "--fixtures", "own")
    assert (tmp_path / "sheets/mine/a.csv").read_text().split() == ["y,g", "1,'=A1", "-2,'=A1", "4,'@b"]


class TestOwnData:
    x = 1.6e9 + 600 * np.arange(5)
    data = {"x": x, "y": np.array([2.0, 3, 5, 4, 8])}  # noqa: RUF012

    @pytest.mark.filterwarnings("error")
    def test_right_results_agree(self):
        results = line(**self.data)
        assert_agrees(results | {"hat": [0.6, 0.3, 0.2, 0.3, 0.6]}, "y ~ x", self.data, digits=12)

    def test_a_failure_says_what_and_by_how_much(self):
        with pytest.raises(
            AssertionError, match=r"estimate\[x\]: 3\.9 correct digits, 9 required\n +exact +0\.0021666666"
        ):
            assert_agrees({"slope": 0.00216692862}, "y ~ x", self.data, digits=9)

    def test_every_row_is_checked(self):
        with pytest.raises(AssertionError, match=r"hat\[4\]"):
            assert_agrees({"hat": [0.6, 0.3, 0.2, 0.31, 0.6]}, "y ~ x", self.data)

    def test_a_convention_is_named(self):
        with pytest.raises(AssertionError, match="aic-without-sigma"):
            assert_agrees({"AIC": 17.43527088}, "y ~ x", self.data)

    @pytest.mark.parametrize(
        "results",
        [{}, {"slopes": 1}, {"predict.fit": [1]}, {"fitted": [1, 2]}, {"estimate": {"z": 5}}, {"hat": {0: 0.6}}],
    )
    def test_what_cannot_be_checked_is_an_error(self, results):
        with pytest.raises(LinregError):
            assert_agrees(results, "y ~ x", self.data)
