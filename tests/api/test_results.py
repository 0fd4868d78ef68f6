"""The result objects, and the commands that print them, against what the documents show."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from conftest import case_named

from linreg_exact import DataError, LinregError, Notice, cor_test, describe, lm, quantile
from linreg_exact.checking.own_engines import comparable
from linreg_exact.grading.digits import rounds_to, to_value

DATA = {"x": [1, 2, 3, 4, 5], "y": [2, 3, 5, 4, 8], "w": [1, 1, 0, 1, 1], "g": list("aabbb")}


def shown(case_id, source):
    return comparable(case_named(case_id).sources[source].text)


def assert_as_recorded(case_id, values):
    for quantity, value in values.items():
        assert float(value) == pytest.approx(float(case_named(case_id).quantities[quantity].r), rel=1e-10), quantity


def test_printing_gives_rs_text(engine):
    fit = lm("eruptions ~ waiting", "faithful", engine=engine)
    assert comparable(str(fit)) == shown("documents/faithful", "lm")
    assert comparable(str(fit.summary())) == shown("documents/faithful", "summary")
    assert comparable(str(cor_test("waiting", "eruptions", data="faithful", engine=engine))) == shown(
        "documents/faithful", "cor.test"
    )
    small, large = (lm(formula, "mtcars", engine=engine) for formula in ("mpg ~ wt + qsec + am", "mpg ~ ."))
    assert comparable(str(large.anova())) == shown("everyday/mtcars-everything", "anova")
    assert comparable(str(small.anova(large))) == shown("everyday/mtcars-everything", "nested")


def test_the_tables_hold_what_r_recorded(engine):
    fit = lm("dist ~ speed", "cars", weights="1/speed", engine=engine)
    term, model, row, influence = fit.tidy()[1], fit.glance(), fit.augment()[0], fit.influence()[0]
    with pytest.warns(Notice, match="weight 1"):
        new = fit.predict({"speed": [20]}, "prediction", se_fit=True)[0]
    values = {f"{name}[speed]": term[name] for name in ("estimate", "std.error", "p.value", "conf.low", "conf.high")}
    values |= {name: model[name] for name in ("r.squared", "adj.r.squared", "sigma", "logLik", "AIC", "BIC", "nobs")}
    values |= {"t.value[speed]": term["statistic"], "f.value": model["statistic"], "sse": model["deviance"]}
    values |= {
        "fitted[1]": row[".fitted"],
        "residual[1]": row[".resid"],
        "hat[1]": row[".hat"],
        "loo.sigma[1]": row[".sigma"],
    }
    values |= {
        "cooks.distance[1]": row[".cooksd"],
        "rstandard[1]": row[".std.resid"],
        "vcov[(Intercept), speed]": fit.vcov()["speed"][0],
    }
    values |= {f"{name}[1]": influence[name] for name in ("rstudent", "dffits", "covratio")}
    values |= {
        "dfbetas[50, speed]": fit.influence()["dfbetas[speed]"][-1],
        "conf.low[(Intercept)]": fit.confint()["conf.low"][0],
    }
    values |= {"predict.fit[1]": new["fit"], "predict.pred.high[1]": new["upr"], "predict.se[1]": new["se.fit"]}
    assert_as_recorded("everyday/cars-weighted", values)


def test_a_log_p_value_holds_what_a_double_cannot(engine):
    fit = lm("air_time ~ distance", "flights", engine=engine)
    expected = float(case_named("documents/flights").quantities["log.p.value[distance]"].exact)
    assert float(fit.tidy(log_p=True)["log.p"][1]) == pytest.approx(expected, rel=1e-13)
    assert (fit.dropped, fit.augment()[".rownames"][-1]) == (9430, 336770)


def test_descriptive_statistics(engine):
    values = describe([4, None, 1, 3, 2], engine=engine)
    assert [values[name] for name in ("n", "missing", "sum", "mean", "q1", "max")] == [4, 1, 10, 2.5, 1.75, 4]
    assert float(values["var"]) == pytest.approx(5 / 3, rel=1e-15)
    assert quantile([10, 20], [0.5, 1], engine=engine) == [quantile([10, 20], 0.5, engine=engine), 20] == [15, 20]


def test_a_quantile_of_missing_values_is_an_error_as_in_r(engine):
    with pytest.raises(DataError, match="na_rm"):
        quantile([1, None, 3], 0.5, engine=engine)
    assert quantile([1, None, 3], 0.5, na_rm=True, engine=engine) == 2


def test_correlation_tests_at_their_edges(engine):
    assert cor_test([1, 2, 4], [2, 3, 9], engine=engine)["conf.low"] is None
    with pytest.warns(Notice, match="standard deviation is zero"):
        assert "t = NA, df = 2, p-value = NA" in str(cor_test([1, 2, 3, 4], [0.1] * 4, engine=engine))
    with pytest.raises(DataError, match="three complete pairs"):
        cor_test([1, 2, None], [2, 3, 9], engine=engine)


def test_rs_rule_for_rank_is_an_option_and_a_notice(engine):
    data = {"x": [1.6e9 + 10 * step for step in range(5)], "y": DATA["y"]}
    with pytest.warns(Notice, match="R would drop x"):
        assert float(lm("y ~ x", data, engine=engine).coefficients["x"]) == 0.13
    assert lm("y ~ x", data, engine=engine, tol=1e-7).coefficients["x"] is None


def test_a_row_of_weight_zero_has_a_residual_but_no_influence(engine):
    fit = lm("y ~ x", DATA, DATA["w"], engine)
    assert (fit.nobs, float(fit.residuals()[2])) == (4, 0.75)
    assert list(fit.influence()[".rownames"]) == [1, 2, 4, 5]
    assert math.isnan(fit.augment()[".std.resid"][2])


def test_a_computed_weight_that_is_zero_in_doubles_is_zero(engine):
    fit = lm("y ~ x", {"x": [0.3, 0.5, 0.9, 1.4, 2.0], "y": DATA["y"]}, "x - 0.3", engine)
    assert (fit.nobs, fit.augment()[".hat"][0]) == (4, 0)


def test_prediction_at_its_edges(engine):
    fit = lm("y ~ x + g", DATA, engine=engine)
    predicted = fit.predict({"x": [1, None, 2], "g": ["a", "a", "b"]})
    assert [value is None for value in predicted["fit"]] == [False, True, False]
    assert np.isnan(predicted.to_arrays()["fit"]).tolist() == [False, True, False]
    assert fit.predict({"x": [1, 2], "g": "a"})[0] == fit.predict({"x": 1, "g": "a"})[0] == predicted[0]
    with pytest.raises(DataError, match="new level 'c'"):
        fit.predict({"x": [1], "g": ["c"]})
    with pytest.raises(DataError, match="no column 'g'"):
        fit.predict({"x": [1]})
    with pytest.warns(Notice, match="new rows 2 depend"):
        lm("y ~ x + z", DATA | {"z": DATA["x"]}, engine=engine).predict({"x": [6, 6], "z": [6, 7]})


def test_a_small_fit_keeps_its_own_copy(engine):
    y = np.array(DATA["y"], dtype=float)
    fit = lm("y ~ x", {"x": DATA["x"], "y": y}, engine=engine)
    y[0] = 100
    assert float(fit.residuals()[0]) == pytest.approx(0.2)


@pytest.mark.parametrize("change", [np.random.default_rng(0).shuffle, lambda y: y.put(777, 0)])
def test_a_large_fit_notices_that_its_arrays_changed(engine, change):
    x, y = np.random.default_rng(0).normal(size=(2, 40_000))
    fit = lm("y ~ x", {"x": x, "y": y}, engine=engine)
    change(y)
    with pytest.raises(DataError, match="changed since"):
        fit.summary()


@pytest.mark.parametrize(
    "call",
    [
        lambda: lm("y ~ x", DATA, engine="float32"),
        lambda: lm("y ~ x", DATA, tol=-1),
        lambda: lm("y ~ x", DATA, weights=[1, 2]),
        lambda: lm("y ~ x", DATA, weights=[0] * 5),
        lambda: lm("y ~ x", [1, 2]),
        lambda: lm("y ~ x", DATA).confint(95),
        lambda: lm("y ~ x", DATA).predict(interval="wide"),
        lambda: lm("y ~ x", DATA).anova(lm("x ~ y", DATA)),
        lambda: lm("y ~ g", DATA | {"g": ["a"] * 5}),
        lambda: lm("y ~ x:I(x + 0)", DATA | {"x": [1e200] * 5}, engine="float64"),
    ],
)
def test_bad_arguments_raise_one_family(call):
    with pytest.raises(LinregError):
        call()


def test_tables_convert_and_display(engine):
    fit = lm("y ~ g + I(2 * (g == '<b>'))", DATA | {"g": ["<a>", "<a>", "<b>", "<b>", "<b>"]}, engine=engine)
    for frame in (fit.tidy().to_pandas(), fit.tidy().to_polars()):
        assert list(frame["estimate"][:1]) == [2.5]
        assert math.isnan(frame["estimate"][2])
    assert fit.glance().to_pandas().shape == (1, 12)
    assert fit.augment().to_polars().shape == (5, 9)
    for result in (fit, fit.summary(), fit.tidy(), fit.anova(), fit.augment()):
        assert "<table>" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


def test_the_json_of_fit(cli, tmp_path):
    (tmp_path / "two.csv").write_text("x,z,y\n1,2,2\n4,8,7\n")
    output = json.loads(cli("fit", "y ~ x + z", "two.csv", "--json", "-").stdout)
    assert list(output["tidy"][0]) == ["term", "estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"]
    assert [row["estimate"] for row in output["tidy"]] == ["0." + "3" * 50, "1." + "6" * 48 + "7", None]
    assert (output["glance"]["sigma"], output["glance"]["logLik"], output["glance"]["nobs"]) == ("NaN", "Inf", 2)
    assert list(output["anova"][0]) == ["term", "df", "sumsq", "meansq", "statistic", "p.value"]
    assert cli("fit", "y ~ x", "two.csv", "--json", "two.csv").returncode == 2


def test_the_documents_workflow_from_the_command_line(cli, engine):
    extras = ["--anova", "--confint", "--predict", "waiting=80,75", "--influence", "3", "--nested", "eruptions ~ 1"]
    output = cli("fit", "eruptions ~ waiting", "faithful", "--engine", engine, *extras).stdout
    for printed in (
        "-1.874016   0.160143",
        "Analysis of Variance",
        "-2.18930436",
        "3.196089 5.156351",
        "Model 2",
        ".cooksd",
    ):
        assert printed in output
    rows = json.loads(cli("fit", "eruptions ~ waiting", "faithful", "--engine", engine, *extras, "--json", "-").stdout)[
        "influence"
    ]
    assert [Fraction(row[".cooksd"]) for row in rows] == sorted(
        (Fraction(row[".cooksd"]) for row in rows), reverse=True
    )
    assert comparable(cli("cor", "waiting", "eruptions", "faithful").stdout) == shown("documents/faithful", "cor.test")


def test_more_digits_in_the_summary_are_correct_ones(cli):
    row = next(
        line
        for line in cli("fit", "eruptions ~ waiting", "faithful", "--digits", 30).stdout.splitlines()
        if line[:7] == "waiting"
    )
    assert len(row.split()[1]) > 30
    assert rounds_to(to_value(case_named("documents/faithful").exact["estimate[waiting]"], 60), row.split()[1])
