"""Every entry of a reply is graded, whether or not a fixture stores it."""

import inspect

import numpy as np
import pytest
from conftest import assess, case_named
from stable_algorithms import householder

from linreg_exact import AdapterError, assert_agrees, check, implementation, lm
from linreg_exact.common.errors import ErrorKind
from linreg_exact.grading.outcomes import Verdict

LONG_CASE = "nist/smls02"  # 1,809 rows
LINE = {"x": [1.0, 2, 3, 4, 5], "y": [2.0, 3, 5, 4, 8]}


def modify(change, **declared):
    """Return Householder QR, with `change` applied to its results."""

    def fit(**arguments):
        results = householder(**arguments)
        return results | change(results)

    fit.__signature__ = inspect.signature(householder)
    return implementation(features=householder.linreg_exact["features"], **declared)(fit)


def set_entries(name, index, value):
    def change(results):
        if name not in results or len(results[name]) < 3:
            return {}
        entries = np.array(results[name], dtype=float)
        entries[index(entries)] = value
        return {name: entries}

    return modify(change)


def get_failures(function, case_id):
    return {outcome.id: outcome for outcome in assess(function, case_id, experiment=False).failures}


@pytest.mark.parametrize(
    ("name", "case_id"), [("vcov", "everyday/mtcars-two-predictors"), ("robust.vcov", "further/hc1-longley")]
)
def test_negative_variances_fail(name, case_id):
    failures = get_failures(set_entries(name, lambda matrix: np.diag_indices(len(matrix)), -1), case_id)
    assert list(failures) == [f"{name}[*]"]
    assert failures[f"{name}[*]"].entries.example == f"{name}[(Intercept), (Intercept)]"


def test_a_negative_variance_fails_where_no_digit_is_required():
    assert "vcov[*]" in get_failures(modify(lambda results: {"vcov": -1e-40 * np.eye(2)}), "hard/perfect-line")


@pytest.mark.parametrize("name", ["fitted", "residual", "hat", "rstandard", "cooks.distance", "covratio", "dfbetas"])
def test_bad_rows_are_one_failure_with_their_count_and_first_index(name):
    failures = get_failures(set_entries(name, lambda entries: slice(1024, None, 500), 0.5), LONG_CASE)
    (failure,) = failures.values()
    column_count = 9 if name == "dfbetas" else 1
    assert (failure.id, failure.entries.failure_count, failure.entries.example.row) == (
        f"{name}[*]",
        2 * column_count,
        1025,
    )
    assert f"The first is {name}[1025" in failure.detail


def test_nan_outside_the_requested_rows_fails():
    def fit(design, y, rows):
        residuals = y - design @ np.linalg.lstsq(design, y)[0]
        return {"residual": np.where(np.isin(np.arange(len(y)) + 1, rows), residuals, np.nan)}

    assert list(get_failures(fit, "everyday/cars")) == ["residual[*]"]


def test_the_requested_rows_alone_are_partial_coverage():
    def fit_all(design, y):
        return {"residual": y - design @ np.linalg.lstsq(design, y)[0]}

    def fit_requested(design, y, rows):
        return {"residual": {row: fit_all(design, y)["residual"][row - 1] for row in rows}}

    whole, partial = (assess(function, "documents/faithful") for function in (fit_all, fit_requested))
    assert not whole.failures
    assert not partial.failures
    assert 0 < partial.coverage < whole.coverage


def test_a_quantity_that_the_fixture_does_not_store_is_graded():
    case = case_named("hard/offset-x-02")
    assert not [id_ for id_ in case.quantities if id_.name in ("hat", "anova.df")]
    wrong = modify(lambda results: {"hat": results["hat"] / 2, "anova.df": [2, 2]})
    assert {outcome.name for outcome in get_failures(wrong, case.id).values()} == {"hat", "anova.df"}


def test_a_leverage_of_one_to_within_rounding_need_not_give_nan():
    function = modify(lambda results: {"rstandard": np.nan_to_num(results["rstandard"], nan=0.3)})
    run = assess(function, "hard/leverage-lone-level")
    assert any(outcome.name == "rstandard" and outcome.truth.is_nan() for outcome in run if outcome.is_returned)
    assert run.passed


def test_float32_products_are_graded_as_they_were_sent(tmp_path):
    x, z, y = np.random.default_rng(1).uniform(100, 101, (3, 12)).astype(np.float32).astype(float).tolist()
    (tmp_path / "own").mkdir()
    (tmp_path / "own/product.yaml").write_text(
        f"{{format: 1, title: A, formula: y ~ x * z, storage: float32, data: {dict(x=x, z=z, y=y)},"  # noqa: C408
        " quantities: {nobs: {r: 12}}}"
    )

    def fit(design, y):
        columns = {f"x{index}": column.astype(float) for index, column in enumerate(design.T)}
        model = lm(f"y ~ 0 + {' + '.join(columns)}", columns | {"y": y.astype(float)})
        return {"nobs": len(y), "estimate": [float(each) for each in model.coefficients.values()]}

    (run,) = check(fit, fixtures=tmp_path).runs
    assert [outcome.verdict for outcome in run if outcome.name == "estimate"] == [Verdict.PASS] * 4


def test_one_quantity_can_be_refused_without_losing_the_rest():
    run = assess(modify(lambda results: {"std.error": ValueError("singular matrix")}), "hard/plain")
    assert {(outcome.name, outcome.error_kind) for outcome in run.failures} == {
        ("std.error", ErrorKind.QUANTITY_REFUSAL)
    }
    assert {outcome.verdict for outcome in run if outcome.name == "estimate"} == {Verdict.PASS}
    assert "singular matrix" in run.findings[0].cause


def test_a_refusal_of_one_quantity_crosses_the_protocol(cli, tmp_path):
    (tmp_path / "mine.py").write_text("def fit(x, y):\n    return {'nobs': len(x), 'sigma': ValueError('too small')}\n")
    output = cli("check", "mine:fit", "--case", "plain").stdout
    assert "It refused a well-defined quantity: ValueError: too small" in output
    assert "1 of 2 graded values" in output


@pytest.mark.parametrize(
    ("requires", "case_id"),
    [
        ({"min_rows": 3}, "hard/perfect-two-points"),
        ({"min_residual_df": 1}, "hard/perfect-two-points"),
        ({"positive_weights": True}, "hard/weights-zero"),
        ({"full_rank": True}, "hard/rank-multiple"),
    ],
)
def test_a_case_that_violates_a_precondition_is_not_sent(requires, case_id):
    function = modify(lambda results: {}, requires=requires)
    assert not assess(function, case_id).graded
    assert assess(function, "hard/plain").passed
    assert assess(householder, case_id).graded


def test_an_unknown_precondition_is_an_error():
    with pytest.raises(AdapterError, match="min_row"):
        implementation(requires={"min_row": 3})


@pytest.mark.parametrize(
    "results", [{"estimate": [0.5, "unsupported"]}, {"slope": 1.3, "hat": [0.6, "unsupported", 0.2, 0.3, 0.6]}]
)
def test_an_assertion_fails_on_unsupported(results):
    with pytest.raises(AssertionError, match="unsupported"):
        assert_agrees(results, "y ~ x", LINE)


def test_an_assertion_checks_the_variances():
    with pytest.raises(AssertionError, match=r"vcov\[x, x\]"):
        assert_agrees({"vcov": [[1.576666667, -0.43], [-0.43, -1]]}, "y ~ x", LINE)
