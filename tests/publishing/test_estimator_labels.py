"""Every printed or cited number names its estimator, and R's cautions are passed on."""

import json
import re
import subprocess
import warnings

import numpy as np
import pytest

from linreg_exact import Notice, lm, read_data

CLUSTERED = ("--formula", "uptake ~ conc", "--cluster", "Plant")


def test_a_classical_error_is_not_cited_under_clusters(cli):
    result = cli("cite", "co2", "std.error[conc]", *CLUSTERED)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Cite robust.std.error[conc]" in result.stderr


def test_a_clustered_error_can_be_recomputed_from_its_citation(cli):
    (value,) = json.loads(cli("cite", "co2", "robust.std.error[conc]", *CLUSTERED, "--format", "json").stdout)["values"]
    assert value["estimator"] == (
        "covariance HC1, clustered by Plant; G = 12 clusters; small-sample factor G / (G - 1) * (n - 1) / (n - p) = "
        "12/11 * 83/82; n = 84 observations, rank p = 2; tests on 82 degrees of freedom"
    )
    data = read_data("co2")
    design, y, plants = np.c_[np.ones(84), data.values("conc")], data.values("uptake"), data.values("Plant")
    projection = np.linalg.pinv(design)
    scores = projection[1] * (y - design @ projection @ y)
    variance = sum(scores[plants == plant].sum() ** 2 for plant in set(plants)) * 12 / 11 * 83 / 82
    assert float(value["value"]) == pytest.approx(variance**0.5, rel=1e-12)


@pytest.mark.parametrize("form", ["text", "bibtex"])
def test_each_cited_value_names_its_own_covariance(cli, form):
    text = cli("cite", "co2", *CLUSTERED, "--format", form).stdout
    assert all(words in text for words in ("covariance classical", "G = 12 clusters", "Graham (2020)"))


def test_a_cited_type_3_test_names_its_contrasts(cli):
    for options, contrast in [((), "contr.treatment"), (("--contrasts", "contr.sum"), "contr.sum")]:
        text = cli(
            "cite", "warpbreaks", "anova3.f.value[wool]", "--formula", "breaks ~ wool * tension", *options
        ).stdout
        assert (
            f"Contrasts  wool has {contrast} on the levels A, B; tension has {contrast} on the levels H, L, M" in text
        )
        assert "Type III: each term's columns after all the other columns" in text
        assert "tests on 48 degrees of freedom" in text


def test_a_cited_limit_names_its_level(cli):
    assert "estimator  level 0.95; covariance classical" in cli("cite", "hard/plain", "conf.low[x]").stdout


def test_the_textbook_data_have_their_own_origin(cli):
    text = cli("cite", "textbook-12-17", "sigma").stdout
    assert "Exercise 12.17 of a statistics textbook" in text
    assert "project's own licence" not in text


def test_each_printed_table_names_its_covariance(cli, tmp_path):
    options = ("--drop1", "--anova", "--nested", "uptake ~ conc", "--confint", "--predict", "conc=500")
    text = cli("fit", "uptake ~ poly(conc, 2)", "co2", "--cluster", "Plant", *options, "--json", "out.json").stdout
    labels = re.findall(r"^Covariance: (\w+).*\n+(\w+ \w+|Predictions)", text, re.MULTILINE)
    assert labels == [
        ("HC1", "t test"),
        ("classical", "Analysis of"),
        ("classical", "Single term"),
        ("classical", "Analysis of"),
        ("HC1", "Confidence intervals"),
        ("classical", "Predictions"),
    ]
    assert "G = 12 clusters" in text
    estimators = json.loads((tmp_path / "out.json").read_text())["estimators"]
    assert ["classical" in estimators[name] for name in ("tidy", "glance", "drop1")] == [False, True, True]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vcov": "HC1"}, "HC1; small-sample factor n / (n - p) = 84/82"),
        ({"vcov": "HC3"}, "each squared residual over (1 - h)^2"),
        ({"lag": 3}, "Bartlett weights 1 - l / 4 in row order, no prewhitening"),
        ({"cluster": ["Plant", "conc"]}, "12 and 7 clusters, less that for their 84 intersections"),
    ],
)
def test_a_robust_table_prints_its_covariance_above_rs_text(options, words):
    fit = lm("uptake ~ conc", "co2")
    for table in (fit.tidy(**options), fit.confint(**options), fit.waldtest(**options)):
        caption, _, body = str(table).partition("\n")
        assert (words in caption, "n = 84 observations" in caption, body) == (True, True, table.text())


@pytest.mark.parametrize(
    ("formula", "ask", "words"),
    [
        ("mpg ~ wt * factor(cyl)", lambda fit: fit.emmeans("cyl"), "misleading due to involvement in interactions"),
        ("mpg ~ factor(am) * factor(cyl)", lambda fit: fit.pairs("cyl"), "misleading"),
        ("mpg ~ factor(am) * factor(cyl)", lambda fit: fit.emmeans(["cyl", "am"]), None),
        ("mpg ~ wt * hp + factor(cyl)", lambda fit: fit.emmeans("cyl"), None),
        ("mpg ~ wt * hp", lambda fit: fit.vif(), "higher-order terms"),
        ("mpg ~ 0 + wt + hp", lambda fit: fit.vif(), "No intercept"),
        ("mpg ~ wt + hp", lambda fit: fit.vif(), None),
        ("mpg ~ factor(cyl) * factor(gear)", lambda fit: fit.anova(type=2), "aliased coefficients"),
        ("mpg ~ factor(carb)", lambda fit: fit.summary(vcov="HC1"), "hat value is (close to) 1 in row 30, 31"),
        ("mpg ~ wt", lambda fit: fit.summary(vcov="HC1"), None),
    ],
)
def test_the_cautions_of_rs_packages(formula, ask, words):
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        ask(lm(formula, "mtcars"))
    assert [words in str(each.message) for each in caught] == ([True] if words else [])


def test_the_command_line_prints_a_caution_once(cli):
    result = cli("fit", "breaks ~ wool * tension", "warpbreaks", "--emmeans", "tension")
    assert result.stderr == "Note: Results may be misleading due to involvement in interactions.\n"


def run_r(script):
    return subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout


@pytest.mark.needs("Rscript")
def test_marginal_means_print_as_in_live_r():
    responses = ["scale(mpg)", "scale(mpg, scale = FALSE)", "1/mpg", "I(1/mpg)", "2 * log(mpg)", "log1p(mpg)"]
    formulas = [f"{response} ~ factor(cyl)" for response in [*responses, "log(mpg + 1)", "log10(mpg)", "log2(mpg)"]]
    formulas.append("mpg ~ factor(cyl, levels = c(8, 6, 4))")
    call = 'm <- emmeans::emmeans(lm({}, mtcars), "cyl"); print(m); print(pairs(m, adjust = "none"))'
    expected = run_r(";".join(map(call.format, formulas)))
    fits = [lm(formula, "mtcars") for formula in formulas]
    assert "\n".join(f"{fit.emmeans('cyl')}\n{fit.pairs('cyl')}" for fit in fits).split() == expected.split()


@pytest.mark.needs("Rscript")
def test_sandwich_counts_unused_levels_as_clusters():
    """Both answers are in docs/differences.md."""
    fit = 'lm(uptake ~ log(conc), CO2, subset = Type == "Quebec")'
    script = "cat(sqrt(sandwich::vcovCL({}, {})[1]), '')"
    clusters = ("~Plant", "droplevels(CO2$Plant[1:42])")
    with_unused, without = map(float, run_r(";".join(script.format(fit, each) for each in clusters)).split())
    ours = lm("uptake ~ log(conc)", "co2", subset='Type == "Quebec"').tidy(cluster="Plant")["std.error"][0]
    assert float(ours) == pytest.approx(without, rel=1e-6)
    assert with_unused == pytest.approx(without * (12 / 11 * 5 / 6) ** 0.5, rel=1e-6)
