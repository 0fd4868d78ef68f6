"""Text, dates and factors are three types, and each function treats them as R does. R 4.5.3 gave the decimals here."""

import datetime
import pickle
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from linreg_exact import DataError, Notice, lm

ALL_ENGINES = pytest.mark.parametrize("engine", ["exact", "float64", "mpmath"])
TEXT = ["5", "10", "20", "100", "200"]
Y = [10.1, 19.8, 40.3, 199.6, 400.2]
DAYS = [18262, 18265, 18271, 18282, 18293]
DATES = [datetime.date(1970, 1, 1) + datetime.timedelta(days) for days in DAYS]


def get_estimates(*arguments, **options):
    return [float(value) for value in lm(*arguments, **options).coefficients.values()]


@ALL_ENGINES
@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame, dict])
def test_as_numeric_parses_text(engine, make_frame):
    fit = lm("y ~ as.numeric(x)", make_frame({"x": TEXT, "y": Y}), engine=engine)
    assert float(fit.coefficients["as.numeric(x)"]) == pytest.approx(2.00016026, abs=5e-9)
    assert float(fit.predict(make_frame({"x": ["1000"]}))["fit"][0]) == pytest.approx(2000.14952, abs=1e-5)


@ALL_ENGINES
def test_as_numeric_gives_the_codes_of_a_factor(engine):
    expected = get_estimates("y ~ x", {"x": [5, 1, 3, 2, 4], "y": Y})
    for formula, x in [("y ~ as.numeric(factor(x))", TEXT), ("y ~ as.numeric(x)", pd.Categorical(TEXT))]:
        assert get_estimates(formula, pd.DataFrame({"x": x, "y": Y}), engine=engine) == pytest.approx(expected)


def test_as_numeric_makes_a_word_missing(saved):
    path = saved("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip([*TEXT, "n/a"], [*Y, 7], strict=True)))
    with pytest.warns(Notice, match="turns text such as 'n/a' into missing values"):
        fit = lm("y ~ as.numeric(x)", path)
    assert (float(fit.coefficients["as.numeric(x)"]), fit.dropped) == (pytest.approx(2.00016026, abs=5e-9), 1)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (list("abcab"), r"missing in every row.*as.numeric\(factor\(x\)\)"),
        (["5", "$10", "7", "8", "9"], r"the text '\$10', which is not a number"),
        ([date.isoformat() for date in DATES], "Dates need a date type"),
    ],
)
def test_as_numeric_refuses_text_that_r_would_lose(x, message):
    with pytest.raises(DataError, match=message):
        lm("y ~ as.numeric(x)", pd.DataFrame({"x": x, "y": Y}))


@ALL_ENGINES
def test_text_can_be_both_labels_and_numbers(engine):
    frame = pd.DataFrame({"x": ["0.5", "10", "2.25", "100", "skip"], "y": Y})
    expected = get_estimates("y ~ x", {"x": ["0.5", "10", "2.25", "100"], "y": Y[:4]})
    with pytest.warns(Notice, match="'skip'"):
        actual = get_estimates("y ~ as.numeric(x)", frame, subset='x != "skip"', engine=engine)
    assert actual == pytest.approx(expected, rel=1e-14)


def test_as_numeric_parses_the_text_of_ifelse():
    data = {"n": [1, 2, 3, 1, 2, 4], "y": [*Y, 7]}
    assert get_estimates('y ~ as.numeric(ifelse(n > 1, "10", "3"))', data) == pytest.approx([99.717857, 1.710714])


@pytest.fixture(params=["csv", "xlsx", "parquet", "pandas", "polars", "list"])
def dated(request, tmp_path):
    frame, path = pd.DataFrame({"d": DATES, "y": Y}), tmp_path / f"data.{request.param}"
    match request.param:
        case "csv":
            frame.to_csv(path, index=False)
        case "parquet":
            frame.to_parquet(path)
        case "xlsx":
            book = openpyxl.Workbook()
            for row in [("d", "y"), *zip(DATES, Y, strict=True)]:
                book.active.append(row)
            book.save(path)
    columns = {"d": DATES, "y": Y}
    return {"pandas": frame, "polars": pl.DataFrame(columns), "list": columns}.get(request.param, path)


def test_as_numeric_counts_days_since_1970(dated):
    fit, expected = lm("y ~ as.numeric(d)", dated), lm("y ~ d", {"d": DAYS, "y": Y})
    assert get_estimates("y ~ as.numeric(d)", dated) == pytest.approx(get_estimates("y ~ d", {"d": DAYS, "y": Y}))
    prediction = pickle.loads(pickle.dumps(fit)).predict({"d": [datetime.date(2020, 3, 1)]})["fit"][0]
    assert float(prediction) == pytest.approx(float(expected.predict({"d": 18322})["fit"][0]))
    with pytest.raises(DataError, match="'d' was fitted as dates, but holds date-times"):
        fit.predict({"d": [datetime.datetime(2020, 3, 1)]})


def test_a_date_is_a_label_only_on_request(dated):
    assert lm("y ~ factor(d)", dated).terms[1] == "factor(d)2020-01-04"
    assert lm("y ~ as.numeric(d)", dated, subset='d != "2020-01-04"').nobs == 4
    with pytest.raises(DataError, match=r"row 1.*column 'd': '2020-01-01' is .*not a number"):
        lm("y ~ d", dated)


def test_another_spelling_of_a_typed_date_is_refused():
    with pytest.raises(DataError, match="Column 'd' has no date that is spelled '2020-1-4'"):
        lm('y ~ I(d == "2020-1-4")', {"d": DATES, "y": Y})


@pytest.mark.parametrize(("zone", "offset"), [(None, 0), ("UTC", 0), ("Etc/GMT-2", 7200)])
def test_as_numeric_counts_seconds_for_date_times(zone, offset):
    times = pd.to_datetime(["2020-01-01 00:00:00.0", "2020-01-01 00:00:10.5"]).tz_localize(zone)
    with pytest.warns(Notice, match="counts seconds since 1970"):
        fit = lm("as.numeric(t) ~ 1", pd.DataFrame({"t": times}))
    assert fit.coefficients["(Intercept)"] == 18262 * 86400 - offset + Fraction("5.25")


@pytest.mark.parametrize(("formula", "origin"), [("y ~ as.numeric(d)", 18262), ("y ~ as.numeric(factor(d))", 1)])
def test_many_dates_need_no_column_each(saved, formula, origin):
    steps = np.arange(100_000) % 1826
    days = np.datetime64("2020-01-01") + steps.astype("timedelta64[D]")
    path = saved("d,y\n" + "".join(f"{day},{3 * step}\n" for day, step in zip(days, steps, strict=True)))
    assert list(lm(formula, path).coefficients.values()) == [-3 * origin, 3]


@ALL_ENGINES
@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("y ~ bs(t, df = 4)", [14.038310, -11.119597, -2.956178, -8.497376]),
        ("y ~ bs(9 - t, df = 4)", [14.038310, -8.497376, -2.956178, -11.119597]),
        ("y ~ bs(9 - t, knots = c(3, 8))", [14, 47.412698, -37.267857, 2.884921, -11.142857]),
    ],
)
def test_a_knot_on_the_boundary_aliases_one_column(engine, formula, expected):
    data = {"t": [1] * 7 + [2, 3, 5, 8], "y": [2, 3, 1, 4, 2, 5, 3, 7, 6, 9, 14]}
    with pytest.warns(Notice, match="an interior knot on its boundary"):
        *estimates, last = lm(formula, data, engine=engine).coefficients.values()
    assert (list(map(float, estimates)), last) == (pytest.approx(expected, abs=1e-6), None)


@pytest.mark.parametrize("term", ['I(g %notin% c("a"))', 'g %notin% "a"'])
def test_notin_is_the_negation_of_in(term):
    """R 4.6.1 gave these."""
    fit = lm(f"y ~ {term}", {"y": [1, 2, 4, 3], "g": list("abca")})
    assert fit.coefficients == {"(Intercept)": 2, f"{term}TRUE": 1}
