"""The formula grammar's errors and limits. What it accepts is held to R by the fixtures and the differential run."""

import differential
import fuzz_formulas
import numpy as np
import pytest

from linreg_exact import DataError, FormulaError, Notice, lm
from linreg_exact.common import limits

DATA = {"y": [2, 3, 5, 4, 8, 9], "x": [1, 2, 3, 4, 5, 7], "z": [3, 1, 4, 1, 5, 9], "g": list("aabbcc")}


@pytest.mark.parametrize(
    ("formula", "pointed_at", "words"),
    [
        ("y ~ x +", "", "found the end"),
        ("y ~ x z", "z", "back quotes"),
        ("y ~ (x + z", "", "')'"),
        ("y ~ lgo(x)", "lgo(x)", "Did you mean 'log'"),
        ("y ~ tanh(x)", "tanh(x)", "The functions are I, log,"),
        ("y ~ rep(x, 2)", "rep(x, 2)", "The functions are"),
        ("y ~ s(x, k = 3)", "s(x, k = 3)", "'s' is not supported"),
        ("y ~ x + 2", "2", "inside I()"),
        ("y ~ x | g", "| g", "inside I()"),
        ("y ~ I(x %% 2)", "%% 2)", "not supported"),
        ("y ~ poly(x, z)", "z)", "whole number"),
        ("y ~ poly(x, 2, TRUE)", "TRUE)", "does not fit"),
        ("y ~ log(g)", "g)", "holds labels"),
        ("g ~ x", "g ~ x", "holds labels"),
        ("y ~ log(scale(x))", "scale(x))", "whole variable"),
        ("y ~ x^z", "z", "whole power"),
        ("y ~ `x", "`x", "not closed"),
        ("y ~ I(1e999999999 * x)", "1e999999999 * x)", "range of a double"),
        ("y + x", "+ x", "needs a response"),
        ("y ~ __import__('os')", "__import__('os')", "Expected a name"),
    ],
)
def test_an_error_points_at_the_place(formula, pointed_at, words):
    with pytest.raises(FormulaError) as caught:
        lm(formula, DATA)
    message, excerpt, caret = str(caught.value).splitlines()
    assert words in message
    assert excerpt[caret.index("^") :] == pointed_at


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ " + "(" * 61 + "x" + ")" * 61, "nested more than"),
        ("y ~ I(" + " + ".join("x" * 62) + ")", "steps in a row"),
        ("y ~ " + "x + " * 20_000 + "x", "longer than"),
        ("y ~ " + " * ".join(f"I(x + {n})" for n in range(40)), "more than 2,000 terms"),
        ("y ~ (" + " + ".join(f"I(x + {n})" for n in range(900)) + ")^900", "more than 2,000 terms"),
        ("y ~ " + ":".join(f"poly(x, {n}, raw = TRUE)" for n in (30, 31, 32)), "more than 2,000 columns"),
    ],
    ids=range(6),
)
def test_limits(formula, words):
    with pytest.raises(FormulaError, match=words):
        lm(formula, DATA)


def test_a_long_sum_of_terms_is_within_the_limits():
    assert len(lm("y ~ " + " + ".join(["x", "z"] * 3_000), DATA).terms) == 3
    with pytest.raises(DataError, match="more than 2,000 levels"):
        lm("y ~ factor(y)", {"y": np.arange(limits.COLUMNS + 1)})


def test_the_response_is_dropped_from_the_right():
    with pytest.warns(Notice, match="response"):
        assert lm("y ~ x + y", DATA).terms == ["(Intercept)", "x"]


def test_a_comparison_is_made_as_r_makes_it(engine):
    """The double 0.1 is above the decimal 0.1, which nobody who writes `x > 0.1` means."""
    fit = lm("y ~ I(x > 0.1)", {"x": [0.1, 0.1, 0.2, 0.2], "y": [1, 1, 3, 3]}, engine=engine)
    assert list(fit.coefficients.values()) == [1, 2]


def test_any_text_gives_a_model_or_a_clear_error():
    endings, _ = fuzz_formulas.run(texts=1_500, seed=1)
    assert endings.keys() == {"a model", "FormulaError", "DataError"}


@pytest.mark.needs("Rscript")
def test_random_models_agree_with_live_r():
    kinds, _ = differential.run(models=80, seed=0)
    assert not [kind for kind in kinds if kind.startswith("DISAGREE")]
    assert kinds["agree"] > 30
