"""Subsets, contrasts and the further questions, as users call them. The fixtures hold their values to R."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import case_named

from linreg_exact import LinregError, check, implementation, lm
from linreg_exact.engines.exact.rows import pooled

SOURCE = np.random.default_rng(0)
ROWS = 150  # enough for the exact engine to sum in fixed point
DATA = {
    "y": SOURCE.normal(size=ROWS),
    "x": SOURCE.lognormal(size=ROWS),
    "z": [f"{value:.2f}" for value in SOURCE.normal(50, 3, ROWS)],
    "g": SOURCE.choice(["a", "b", "c"], ROWS),
    "w": SOURCE.integers(0, 4, ROWS),
    "firm": SOURCE.integers(9, size=ROWS),
    "year": SOURCE.integers(6, size=ROWS),
}
COVARIANCES = [
    *({"vcov": f"HC{kind}"} for kind in range(5)),
    {"vcov": "HC1", "cluster": "firm"},
    {"vcov": "HC0", "cluster": ["firm", "year"]},
    {"vcov": "NeweyWest", "lag": 3},
]


@pytest.mark.parametrize("options", COVARIANCES, ids=lambda options: " ".join(map(str, options.values())))
@pytest.mark.parametrize(("formula", "weights"), [("y ~ x + z", None), ("y ~ log(x) + poly(z, 2) + g", "w")])
def test_robust_errors_on_many_rows_are_the_references(formula, weights, options):
    exact, reference, rough = (
        lm(formula, DATA, weights, engine).tidy(**options) for engine in ("exact", "mpmath", "float64")
    )
    assert exact.to_json(60) == reference.to_json(60)
    np.testing.assert_allclose(rough["std.error"], exact.to_arrays()["std.error"], rtol=1e-12)


@pytest.mark.parametrize("options", COVARIANCES[3:], ids=lambda options: " ".join(map(str, options.values())))
def test_robust_errors_do_not_depend_on_how_the_rows_are_batched(options, monkeypatch):
    expected = lm("y ~ x + z", DATA).tidy(**options).to_json()
    monkeypatch.setattr(pooled, "_BATCH_CELLS", 0)
    monkeypatch.setattr(pooled, "_FEWEST_BATCH_ROWS", 12)
    assert lm("y ~ x + z", DATA).tidy(**options).to_json() == expected


def test_tests_of_residuals_on_many_rows_are_the_references():
    exact, reference = (lm("y ~ log(x) + z + g", DATA, engine=engine) for engine in ("exact", "mpmath"))
    assert exact.bptest().to_json() == reference.bptest().to_json()
    assert exact.dwtest().to_json() == reference.dwtest().to_json()


@pytest.mark.parametrize("options", COVARIANCES[1:], ids=lambda options: " ".join(map(str, options.values())))
def test_a_row_of_weight_zero_changes_no_robust_error(options):
    counted = {name: np.asarray(values)[DATA["w"] > 0] for name, values in DATA.items()}
    assert lm("y ~ x", DATA, "w").tidy(**options).to_json() == lm("y ~ x", counted, "w").tidy(**options).to_json()


@pytest.mark.parametrize(
    "subset", ["x > 1", DATA["x"] > 1, np.flatnonzero(DATA["x"] > 1) + 1, -1 - np.flatnonzero(DATA["x"] <= 1)]
)
def test_each_way_to_give_a_subset(subset, engine):
    chosen = {name: DATA[name][DATA["x"] > 1] for name in "xy"}
    assert (
        lm("y ~ x", DATA, engine=engine, subset=subset).coefficients == lm("y ~ x", chosen, engine=engine).coefficients
    )


def test_each_way_to_give_contrasts():
    expected = list(lm("y ~ C(g, sum)", DATA).coefficients.values())
    for contrasts in ("contr.sum", {"g": "contr.sum"}, {"g": [[1, 0], [0, 1], [-1, -1]]}):
        assert list(lm("y ~ g", DATA, contrasts=contrasts).coefficients.values()) == expected


def test_clusters_by_name_or_by_value_from_a_file_and_after_a_pickle(tmp_path):
    pd.DataFrame(DATA).to_csv(path := tmp_path / "panel.csv", index=False)
    fit = lm("y ~ x", path, subset="year > 0")
    expected = fit.tidy(vcov="HC1", cluster="firm").to_json()
    assert fit.tidy(vcov="HC1", cluster=DATA["firm"]).to_json() == expected
    assert pickle.loads(pickle.dumps(fit)).tidy(vcov="HC1", cluster=DATA["firm"]).to_json() == expected


def test_clusters_are_not_taken_from_a_file_that_has_changed(tmp_path):
    pd.DataFrame(DATA).to_csv(path := tmp_path / "panel.csv", index=False)
    fit = lm("y ~ x", path)
    pd.DataFrame(DATA)[::-1].to_csv(path, index=False)
    with pytest.raises(LinregError, match="changed"):
        fit.tidy(vcov="HC1", cluster="firm")


def test_a_hypothesis_about_one_coefficient_is_its_t_test():
    fit = lm("y ~ x + g", DATA)
    for options in ({}, {"vcov": "HC3"}):
        assert fit.hypothesis("x = 0", **options)["statistic"] == fit.tidy(**options)["statistic"][1] ** 2


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda fit: fit.tidy(vcov="HC9"), "HC9"),
        (lambda fit: fit.tidy(vcov="HC3", cluster="firm"), "HC0"),
        (lambda fit: fit.tidy(vcov="NeweyWest"), "lag"),
        (lambda fit: fit.tidy(vcov="NeweyWest", lag=ROWS), "lag must be less"),
        (lambda fit: fit.tidy(vcov="HC1", cluster="frim"), "firm"),
        (lambda fit: fit.tidy(vcov="HC1", cluster=[1] * ROWS), "at least two clusters"),
        (lambda fit: fit.tidy(vcov="HC1", cluster=[1, 2, 3]), "3 values"),
        (lambda fit: fit.tidy(vcov="HC1", cluster=[None, *DATA["firm"][1:].tolist()]), "missing"),
        (lambda fit: fit.hypothesis("xx = 0"), "xx"),
        (lambda fit: fit.hypothesis(["x = 0", "2*x = 1"]), "contradicts"),
        (lambda fit: fit.emmeans("x"), "factor"),
        (lambda fit: fit.pairs("g", adjust="tukey"), "holm"),
        (lambda fit: fit.anova(type=4), "1, 2 or 3"),
        (lambda _: lm("y ~ x + I(2 * x)", DATA).anova(type=3), "aliased"),
        (lambda _: lm("y ~ as.numeric(factor(g)) + factor(year)", DATA).emmeans("year"), "a column of the data"),
        (lambda _: lm("y ~ x", DATA).vif(), "two"),
        (lambda _: lm("y ~ x", DATA, "w").bptest(), "weight"),
        (lambda _: lm("y ~ x", DATA, subset="x < 0"), "no rows"),
        (lambda _: lm("y ~ x", DATA, subset="c(1, -2)"), "negative"),
        (lambda _: lm("y ~ x + g", DATA, contrasts={"x": "contr.sum"}), "not a factor"),
        (lambda _: lm("y ~ g", DATA, contrasts={"g": [1, -1]}), "3 levels"),
        (lambda _: lm('y ~ relevel(g, ref = "d")', DATA), "'d'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_question_that_cannot_be_answered_says_why(call, words):
    with pytest.raises(LinregError, match=words):
        call(lm("y ~ x + g", DATA))


def test_the_command_gives_what_python_does(cli):
    options = ["--subset=breaks > 12", "--contrasts=contr.sum", "--vcov=HC3", "--anova-type=3", "--drop1", "--vif"]
    result = cli("fit", "breaks ~ wool + tension", "warpbreaks", *options, "--emmeans=tension", "--json=-")
    tables = json.loads(result.stdout)
    fit = lm("breaks ~ wool + tension", "warpbreaks", subset="breaks > 12", contrasts="contr.sum")
    assert tables["tidy"] == fit.tidy(vcov="HC3").to_json()
    assert tables["anova3"] == fit.anova(type=3).to_json()
    assert tables["pairs"] == fit.pairs("tension", vcov="HC3").to_json()


def test_a_further_value_is_cited_with_its_method_and_exported(cli, tmp_path):
    citation = cli("cite", "further/hc3", "robust.std.error[x]").stdout
    assert case_named("further/hc3").quantities["robust.std.error[x]"].exact[:20] in citation
    assert "Ervin" in citation
    assert cli("export", "out", "--case", "cluster-hc1").returncode == 0
    exported = json.loads((tmp_path / "out/further/cluster-hc1.json").read_text())
    assert "robust.std.error[x]" in exported["quantities"]


def test_a_program_from_before_these_features_is_sent_none_of_them():
    seen = []

    @implementation(quantities=["nobs"])
    def fit(formula, data, weights, subset="its own", lag="its own"):
        seen.append((formula, subset, lag))
        raise NotImplementedError

    check(fit, suite="further")
    assert len(seen) > 50
    assert {others for _, *pair in seen for others in pair} == {"its own"}
    assert not [formula for formula, *_ in seen if any(name in formula for name in ("bs(", "cut(", "relevel", "::"))]


def test_an_adapter_is_sent_a_level_with_no_rows_where_it_counts(tmp_path, cli):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/codes.yaml").write_text(
        "format: 1\ntitle: Codes\ndata: {g: [a, c, d, c], y: [1, 3, 4, 3]}\nfactors: {g: {levels: [a, b, c, d]}}\n"
        "formula: y ~ as.numeric(g)\nquantities:\n  estimate[as.numeric(g)]: {exact: 1}\n"
    )

    @implementation(quantities=["estimate"], features=["transforms", "more-functions"])
    def fit(formula, data, factors):
        return {"estimate": np.polyfit([1 + factors["g"]["levels"].index(g) for g in data["g"]], data["y"], 1)[::-1]}

    assert check(fit, fixtures=tmp_path).passed


def test_a_design_is_sent_whole_where_the_formula_uses_a_missing_value():
    def fit(design, y):
        return {"estimate": np.linalg.lstsq(design, y)[0]}

    report = check(fit, case="is-na*")
    assert report.passed
    assert report.runs[0].graded == 6
