"""The mpmath reference: its examples, its independence, and its agreement with the exact engine."""

import doctest
import importlib
import math
import pickle
import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import write_docs

from linreg_exact import cor_test, describe, lm, pf, pt, qt, reference
from linreg_exact.cases.quantities import QUANTITIES
from linreg_exact.reference import example

MODULES = [module.name for module in pkgutil.iter_modules(reference.__path__)]
NO_FLINT = "import sys; sys.modules['flint'] = None; "
DATA = {
    "x": ["1.5", "2", "3", "4", "5", "7", "NA", "2"],
    "y": ["2", "3", "5", "4", "8", "7.25", "1", "3"],
    "g": list("abababab"),
    "w": [1, 2, 0, 1, 3, 2, 1, 2],
}


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_in_the_docstrings(name):
    module = importlib.import_module(f"{reference.__name__}.{name}")
    assert not doctest.testmod(module, extraglobs=vars(example) | {"__name__": module.__name__}).failed


def test_every_quantity_has_a_definition_with_rs_counterpart_and_an_example():
    definitions = write_docs.definitions()
    assert definitions.keys() == {name for name, quantity in QUANTITIES.items() if quantity.is_asked}
    assert all("R: `" in each.__doc__ and ">>>" in each.__doc__ for each in definitions.values())


def test_it_fits_and_passes_every_suite_where_flint_cannot_be_imported():
    script = NO_FLINT + "import linreg_exact as le; print(le.lm('dist ~ speed', 'cars', engine='mpmath').summary()); "
    script += "report = le.check('mpmath'); print(report); sys.exit(not report)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "3.9324" in result.stdout
    assert "PASS mpmath" in result.stdout


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", ["y ~ x", "log(y) ~ poly(w, 2) + g", "y ~ 0 + x + I(2 * x) + offset(w)", "y ~ 0"])
def test_every_table_is_the_exact_engines(formula, weights, no_notices):
    def tables(engine):
        fit = lm(formula, DATA, weights, engine)
        new = fit.predict({"x": [6, None], "g": ["a", "b"], "w": [1, 2]}, "prediction", 0.9, se_fit=True)
        others = [fit.tidy(log_p=True), fit.glance(log_p=True), fit.anova(), fit.vcov(), fit.augment(), fit.influence()]
        return [str(fit.summary()), repr(fit), *(table.to_json(60) for table in (*others, new, fit.variation()))]

    assert tables("mpmath") == tables("exact")


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
def test_the_correlation_test_is_the_exact_engines(alternative):
    ours, exact = (cor_test(DATA["x"], DATA["y"], alternative, 0.9, engine) for engine in ("mpmath", "exact"))
    assert (repr(ours), ours.to_json(), str(ours.log_p)) == (repr(exact), exact.to_json(), str(exact.log_p))


@pytest.mark.parametrize("df", [1, 2.5, 30, 300_000, math.inf])
def test_the_distributions_are_the_exact_engines(df):
    def values(engine):
        tails = [pt(q, df, log_p=log, engine=engine) for q in (-300, -2, "1e-30", 0, 40) for log in (False, True)]
        quantiles = [qt(p, df, engine=engine) for p in ("1e-80", 0.3, 0.5, 0.975)]
        others = [qt(-500, df, log_p=True, engine=engine), pf(3, 4, min(df, 10**6), engine=engine)]
        return list(map(str, tails + quantiles + others))

    assert values("mpmath") == values("exact")


def test_precision_rises_with_the_digits_asked_for_and_with_the_inputs():
    slope = lm("y ~ x", DATA, engine="mpmath").tidy()["p.value"][1]
    assert slope.digits(700) == lm("y ~ x", DATA).tidy()["p.value"][1].digits(700)
    data = {"x": [0, 1, 2, 3], "y": ["1", "2", "4", "8." + "0" * 700 + "1"]}
    ours, exact = (lm("log(y) ~ x", data, engine=engine).glance()["sigma"] for engine in ("mpmath", "exact"))
    assert ours.digits(20) == exact.digits(20) != "0"


def test_a_tie_goes_to_the_even_digit():
    mean = describe(["0.1", "0.1", "0.175"], engine="mpmath")["mean"]
    assert (mean.digits(2), (mean + Fraction(1, 100)).digits(2)) == ("0.12", "0.14")


def test_its_numbers_can_be_summed_shared_and_refitted_without_touching_the_callers_mpmath():
    x, y = np.random.default_rng(0).normal(size=(2, 2_000))
    with mpmath.workdps(5):
        fit = lm("y ~ x", {"x": x, "y": y}, engine="mpmath")
        assert sum(fit.residuals()) == 0
        with ThreadPoolExecutor(4) as pool:
            limits = set(pool.map(lambda _: str(fit.confint()["conf.low"][1]), range(8)))
        assert mpmath.mp.dps == 5
    assert limits == {str(lm("y ~ x", {"x": x, "y": y}).confint()["conf.low"][1])}
    assert str(pickle.loads(pickle.dumps(fit)).summary()) == str(fit.summary())
