"""No false pass, and no false blame."""

import math

import mutate
import numpy as np
import pytest
from conftest import CASES, ROOT, assess, case_named
from implementations import Textbook, line, pick
from planted import CONVENTIONAL, vary
from scipy import stats

from linreg_exact import FixtureError, assert_agrees, check
from linreg_exact.grading.authoring import write_fixture
from linreg_exact.grading.conventions import TABLE
from linreg_exact.grading.explanations import _pairs
from linreg_exact.grading.levels import Level, level_of
from linreg_exact.publishing.recording import with_exact

X, Y = np.arange(1.0, 6), np.array([2.0, 3, 5, 4, 8])


def verdicts(run, name):
    return {str(outcome.verdict) for outcome in run if outcome.name == name}


@pytest.mark.parametrize("case_id", CASES)
def test_a_spoilt_value_passes_only_where_a_stable_method_could_give_it(case_id):
    counts = mutate.mutate(case_named(case_id))
    assert counts[mutate.CAUGHT]
    assert not [reason for reason in counts if reason.startswith(mutate.UNEXPLAINED)]


@pytest.mark.parametrize("value", [-1, 0, 4.7e14, math.inf, math.nan])
def test_a_sum_of_squares_is_graded_on_the_hardest_anova_sets(value):
    run = assess(lambda X, y: {"sse": value}, "nist/smls07", "nist/smls08", "nist/smls09", experiment=False)
    assert verdicts(run, "sse") == {"wrong"}


def test_the_one_pass_anova_fails_smls09():
    def one_pass(X, y):
        groups = [y[X[:, 1:].sum(axis=1) == 0], *(y[column == 1] for column in X.T[1:])]
        within = y @ y - sum(group.sum() ** 2 / len(group) for group in groups)
        between = sum(group.sum() ** 2 / len(group) for group in groups) - y.sum() ** 2 / len(y)
        return {"sse": within, "f.value": -abs(between) - 1}

    run = assess(one_pass, "nist/smls09", experiment=False)
    assert verdicts(run, "sse") == verdicts(run, "f.value") == {"wrong"}


def test_an_infinite_slope_is_not_na():
    run = assess(lambda x, y: {"slope": math.inf, "intercept": y.mean()}, "hard/offset-x-12")
    assert verdicts(run, "estimate") == {"wrong"}
    assert verdicts(assess(lambda x, y: {"slope": None, "intercept": y.mean()}, "hard/offset-x-12"), "estimate") == {
        "as R"
    }


def test_as_r_needs_the_whole_of_rs_answer():
    assert not assess(lambda x, y: {"slope": None, "intercept": 0.0}, "hard/offset-x-12").passed
    mixed = assess(lambda x, y: {"slope": None, "intercept": y.mean(), "r.squared": 0.8158}, "hard/offset-x-12")
    assert verdicts(mixed, "r.squared") == {"wrong"}


def test_impossible_values_fail_on_a_perfect_line():
    run = assess(lambda x, y: {"cor": 1 + 1e-9, "cor.p.value": math.nan}, "hard/perfect-line", experiment=False)
    assert verdicts(run, "cor") == verdicts(run, "cor.p.value") == {"wrong"}


def test_a_crash_counts_even_if_a_second_try_would_work(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import os\ncalls = []\n\ndef fit(x, y):\n    calls.append(1)\n    if len(calls) > 2:\n        os.abort()\n"
        "    return {'nobs': len(x)}\n"
    )
    (run,) = check(f"{tmp_path / 'mine.py'}:fit", case="anscombe-[1-4]").runs
    assert verdicts(run, "nobs") == {"pass", "error"}


@pytest.mark.parametrize("withdraw", [lambda: {"estimate": "unsupported"}, lambda: exec("raise NotImplementedError")])
def test_withdrawing_on_hard_data_is_a_refusal(withdraw):
    def shy(X, y):
        return withdraw() if np.linalg.cond(X) > 1e6 else {"estimate": np.linalg.lstsq(X, y)[0]}

    assert verdicts(assess(shy, "nist/longley", "nist/filip"), "estimate") == {"error"}


def test_withdrawing_for_a_kind_of_model_is_unsupported():
    def unweighted(x, y, weights):
        if weights is not None:
            raise NotImplementedError
        return pick(line(x, y), "estimate")

    run = assess(unweighted, "hard/plain", "hard/weights-")
    assert run.passed
    assert run.cases_graded == 1


@pytest.mark.parametrize("p", [lambda self, t: 2 * stats.t.sf(abs(t), self.df + 1), lambda self, t: 0 * t + 1e-200])
def test_accepting_a_convention_excuses_nothing_else(p):
    run = assess(vary(p_values=p), "hard/near-perfect-12", accept=["normal-quantiles"], experiment=False)
    assert not run.passed
    assert "convention" not in verdicts(run, "p.value")


@pytest.mark.parametrize("name", ["scipy", "float64", "mpmath"])
def test_a_fixture_that_contradicts_its_data_is_an_error_for_everyone(tmp_path, name):
    (tmp_path / "mine").mkdir()
    text = (ROOT / "fixtures/hard/plain.yaml").read_text()
    (tmp_path / "mine/plain.yaml").write_text(text.replace("exact: '1.3'", "exact: '99'"))
    if name == "mpmath":
        assert not check(name, fixtures=tmp_path)
        return
    with pytest.raises(FixtureError, match="not the fixture's exact value"):
        check(name, fixtures=tmp_path)


@pytest.mark.parametrize(
    ("results", "x", "y"),
    [
        ({"slope": math.nan}, 1.6e9 + X, Y),
        ({"p.value": [0.9, 0.9]}, X, 1.8 * X + 32),
        ({"AIC": 1e9}, X, 1.8 * X + 32),
        ({"estimate": [0.5, 1.3], "slope": 1e9}, X, Y),
    ],
)
def test_assert_agrees_checks_every_value_that_it_is_given(results, x, y):
    with pytest.raises(AssertionError):
        assert_agrees(results, "y ~ x", {"x": x, "y": y})


# False blame


def causes(implementation, *cases):
    return [finding.cause for finding in assess(implementation, *cases).findings]


def test_a_cut_off_is_not_called_lost_digits_or_rs_rule():
    for case in ("hard/collinear-10", "nist/pontius"):
        assert [cause.rpartition(" ")[2] for cause in causes(CONVENTIONAL["rank-cut-off"], case)] == ["(rank-cut-off)"]


def test_a_constant_predictor_is_told_from_a_constant_response():
    def unguarded(x, y):
        return {"slope": line(x, y)["estimate"][1] if np.ptp(x) else 7}

    assert causes(unguarded, "hard/constant-both") == [
        "estimate is a number where it is undefined when a predictor is constant"
    ]


def test_a_lost_tail_is_not_taken_for_the_normal_distribution():
    (cause,) = causes(CONVENTIONAL["one-minus-cdf"], "hard/near-perfect-06")
    assert cause.endswith("(one-minus-cdf)")


@pytest.mark.parametrize("case_id", ["hard/rank-multiple", "hard/weights-zero-group", "hard/no-intercept-factor"])
def test_any_two_conventions_can_act_together(case_id):
    case = case_named(case_id)
    truth = case.in_doubles.exact
    for first, second in _pairs([each for each in TABLE if each.variants and each.applies(truth.model)]):
        both = [new for old in first.variants(truth) for new in second.variants(old)][:2]
        assert all(len([values[id_] for id_ in case.quantities]) > 50 for values in both)


# Levels


def test_levels_follow_the_data_and_rs_own_answers():
    expected = {"hard/plain": Level.CORE, "nist/filip": Level.ROBUST, "hard/scale-up-300": Level.EXTREME}
    for case, level in expected.items():
        assert {level_of(case_named(case), id_) for id_ in case_named(case).quantities if id_ == "std.error[x]"} <= {
            level
        }
        assert max(level_of(case_named(case), id_) for id_ in case_named(case).quantities) == level


def test_the_required_level_sets_the_exit_status(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def fit(x, y):\n    n = len(x)\n"
        "    return {'slope': (n * (x @ y) - x.sum() * y.sum()) / (n * (x @ x) - x.sum() ** 2)}\n"
    )
    cases = ["--case", "plain", "--case", "offset-x-08"]
    results = [cli("check", "mine:fit", *cases, *required) for required in ([], ["--require", "core"])]
    assert [result.returncode for result in results] == [1, 0]
    assert all("reaches the core level" in result.stdout for result in results)
    assert cli("check", "mine:fit", "--case", "offset-x-08", "--require", "core").returncode == 1  # nothing was graded


def test_nothing_graded_names_the_missing_features():
    assert "weights" in repr(check(lambda x, y: {"nobs": len(x)}, case="weights-zero")).splitlines()[-1]


def test_a_crash_gives_its_file_and_line():
    def broken(x, y):
        return {"nobs": len(x) if len(x) != 5 else {}["key"]}

    assert "test_false_verdicts.py" in repr(check(broken, case="plain"))


def test_plain_qr_is_not_blamed_for_rounding_a_leverage_near_one(tmp_path):
    data = {"x": ["1", "2", "3", "4", "5", "700000"], "y": ["2", "3", "5", "4", "8", "6"]}
    document = with_exact("lab/far", {"title": "A far row", "data": data, "formula": "y ~ x", "vcov": "HC3"}, tmp_path)
    (tmp_path / "lab").mkdir()
    write_fixture(tmp_path / "lab/far.yaml", document)
    assert check(Textbook(), fixtures=tmp_path).passed
    assert 2 < document["quantities"]["rstandard[6]"]["digits"] < 7
    assert 2 < document["quantities"]["robust.std.error[x]"]["digits"] < 7
