"""The short cuts for many levels and for exact zeros: each gives the long way's digits, and is really taken."""

import numpy as np
import pytest
from conftest import CASES, case_named
from find_cliffs import KINDS, Trial

from linreg_exact import lm
from linreg_exact.checking.own_engines import OwnEngine
from linreg_exact.engines.exact.number import rounding
from linreg_exact.engines.exact.rows import table
from linreg_exact.engines.exact.solving import equations, systems
from linreg_exact.engines.exact.sums import cross_products
from linreg_exact.engines.float64 import rows, sums
from linreg_exact.results.defaults import QUARTILES

pytestmark = pytest.mark.usefixtures("no_notices")

SOURCE = np.random.default_rng(0)
GROUP = np.r_[SOURCE.integers(55, size=240), 55:60]  # the last five have one row each
PANEL = {
    "y": SOURCE.normal(size=245),
    "x": SOURCE.normal(size=245),
    "w": SOURCE.uniform(0.5, 2, 245),
    "k": SOURCE.integers(3, size=245),
    "size": SOURCE.lognormal(size=60)[GROUP],
    "g": [f"g{level:02}" for level in GROUP],
    "region": [f"r{level % 4}" for level in GROUP],
}


def with_fewest_groups(monkeypatch, count):
    for module, name in ((cross_products, "FEWEST_GROUPS"), (sums, "FEWEST_GROUPS"), (rows, "_FEWEST_GROUPS")):
        monkeypatch.setattr(module, name, count)


def test_the_fixtures_pass_with_every_factor_held_apart(engine, monkeypatch):
    chosen = [case for case in CASES if not case.startswith("nist") and case_named(case).outline.model.design.factors]
    with_fewest_groups(monkeypatch, 1)
    outcomes = (outcome for case in chosen for outcome in OwnEngine(engine).grade(case_named.__wrapped__(case)))
    assert [(outcome.case.id, outcome.id) for outcome in outcomes if outcome.fails] == []
    assert len(chosen) > 60


@pytest.mark.parametrize("weights", [None, "w", "k"])
@pytest.mark.parametrize(
    "formula",
    ["y ~ x + g", "y ~ 0 + g", "y ~ region + g + x", "y ~ g + size + x", "y ~ size + x + g", "I(2 * x + size) ~ g + x"],
)
def test_many_levels_give_the_digits_of_dense_columns(formula, weights, monkeypatch):
    exact, rough = (lm(formula, PANEL, weights, engine) for engine in ("exact", "float64"))
    held_apart = exact.tidy().to_json(), exact.anova().to_json(), exact.summary(), exact.augment().to_arrays()
    for name in ("estimate", "std.error"):
        np.testing.assert_allclose(rough.tidy().to_arrays()[name], exact.tidy().to_arrays()[name], 1e-13, 1e-25)
    np.testing.assert_allclose(rough.augment()[".hat"], held_apart[3][".hat"], 1e-13)
    with_fewest_groups(monkeypatch, 10**6)
    dense = lm(formula, PANEL, weights)
    assert held_apart[:3] == (dense.tidy().to_json(), dense.anova().to_json(), dense.summary())
    np.testing.assert_equal(held_apart[3], dense.augment().to_arrays())


@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ region + g", "y ~ log(size) + x + g", "y ~ g + log(size)"])
def test_many_levels_need_no_large_factorisation(formula, monkeypatch):
    sizes, orthogonalise = [], systems.orthogonalise
    monkeypatch.setattr(
        systems, "orthogonalise", lambda *given: sizes.append(given[0].shape[1]) or orthogonalise(*given)
    )
    fit = lm(formula, PANEL)
    fit.summary(), fit.anova().text(), fit.augment().to_arrays(), fit.predict(PANEL).to_arrays()
    assert 0 < max(sizes) < 8
    assert fit.model.kept == lm(formula, PANEL, engine="float64", tol=1e-7).model.kept


@pytest.mark.parametrize("feature", ["plain", "zero weights", "slopes by group", "many levels"])
@pytest.mark.parametrize("kind", KINDS)
def test_rounding_degenerate_rows_at_once_gives_each_its_nearest_double(kind, feature):
    trial = Trial(80, 2, kind, feature)
    fit = lm(data=trial.data(), **trial.options())
    for rounded in (fit.augment(), fit.influence()):
        for name, column in rounded.to_arrays().items():
            if column.dtype == float:
                np.testing.assert_array_equal(column, [float(value) for value in rounded[name]], err_msg=name)
    weights = np.sqrt(fit.model.design.sample.doubles(fit.model.design.weights)) if "weights" in feature else 1
    quartiles = np.quantile(np.asarray(fit.residuals()) * weights, [0, 0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(list(map(float, fit.model.residual_quantiles(QUARTILES))), quartiles, 1e-12)


@pytest.mark.parametrize("kind", ["perfect", "nearly perfect", "residuals mostly zero", "residuals all tied"])
def test_degenerate_rows_are_not_worked_out_one_by_one(kind, monkeypatch):
    lengths, rows_as_reals = [], table.RealRows
    monkeypatch.setattr(table, "RealRows", lambda block, fit: lengths.append(len(block)) or rows_as_reals(block, fit))
    trial = Trial(20_000, 2, kind)
    fit = lm(data=trial.data(), **trial.options())
    assert "Residuals" in fit.summary()
    assert len(fit.augment().to_arrays()[".cooksd"]) == 20_000
    assert sum(lengths) < 50


def test_a_perfect_fit_is_proved_without_the_columns_that_it_does_not_use(monkeypatch):
    monkeypatch.setattr(rounding, "_MOST_BITS", 512)  # far too few to take a log for zero
    monkeypatch.delattr(equations.Equations, "rationals")
    fit = lm("I(3 * x + 1) ~ x + log(w) + poly(size, 3)", PANEL)
    assert [value.fraction for value in fit.coefficients.values()] == [1, 3, 0, 0, 0, 0]
    assert fit.glance()["sigma"] == 0


def test_a_residual_that_underflows_is_not_taken_for_zero():
    fit = lm("I(y / 1e300 / 1e300) ~ 0", {"y": [1, 2, 3]})
    assert fit.model.residual_quantiles(QUARTILES)[2].digits(3) == "2.00e-600"


@pytest.mark.parametrize("degree", [12, 25])
def test_orthogonal_polynomials_of_high_degree_are_the_references(degree):
    data = {name: PANEL[name][:60] for name in "xy"}
    exact, reference = (lm(f"y ~ poly(x, {degree})", data, engine=engine) for engine in ("exact", "mpmath"))
    assert exact.tidy().to_json() == reference.tidy().to_json()
