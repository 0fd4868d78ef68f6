"""A frame, or the Parquet file saved from it, keeps its types."""

import itertools
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from linreg_exact import DataError, cor, lm, read_data
from linreg_exact.data.collation import in_english_order

Y = [2, 3, 5, 4, 8, 9]


@pytest.fixture(params=["pandas", "polars", "arrow", "parquet", "parquet read once"])
def typed(request, tmp_path):
    def make(**columns):
        if "parquet" not in request.param:
            return {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}[request.param](columns)
        pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "data.parquet")
        return path if request.param == "parquet" else read_data(path)

    return make


def test_only_a_null_is_missing(typed):
    fit = lm("y ~ g", typed(y=[*Y, 1], g=["NA", "EU", "AS"] * 2 + [None]))
    assert (fit.terms[1:], fit.dropped) == (["gEU", "gNA"], 1)
    assert fit.predict({"g": ["NA"]})["fit"][0] == 3


def test_a_leading_zero_makes_a_code(typed):
    assert lm("y ~ .", typed(y=Y, g=["01", "02", "10"] * 2)).terms[1:] == ["g02", "g10"]


def test_factor_keeps_a_spelling(typed):
    columns = {"y": Y, "g": ["1.1", "1.10", "2"] * 2}
    for data in (typed(**columns), columns):
        assert lm("y ~ factor(g)", data).terms[1:] == ["factor(g)1.10", "factor(g)2"]


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ .", "y ~ I(g)", "y ~ (g + 1)^2"])
def test_bare_text_that_looks_numeric_is_refused_with_both_ways_out(typed, formula):
    with pytest.raises(DataError, match=r"row 1, column 'g'.*convert it to numbers.*factor\(g\)"):
        lm(formula, typed(y=Y, g=["1.5", "2", "10"] * 2))


def test_text_in_arithmetic_or_in_the_response_is_decimal(typed):
    columns = {"y": ["0.1", "0.2", "0.5", None], "x": ["1", "2", "3", "4"], "w": ["1", "2", "1", "1"]}
    assert lm("y ~ I(2 * x)", typed(**columns), "w").coefficients == lm("y ~ I(2 * x)", columns, "w").coefficients
    assert cor("x", "y", data=typed(**columns)) == cor(columns["x"], columns["y"])


def test_t_and_f_are_labels(typed):
    assert list(lm('y ~ I(g == "T")', typed(y=[1, 1, 4, 4], g=list("FFTT"))).coefficients.values()) == [1, 3]


def test_a_null_inside_a_dictionary_is_missing():
    fit = lm("y ~ g", pa.table({"y": Y, "g": pa.DictionaryArray.from_arrays([0, 1, 2] * 2, ["a", None, "b"])}))
    assert (fit.terms[1:], fit.dropped) == (["gb"], 2)


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"y": Y, "g": pl.Series(list("cabcab"), dtype=pl.Categorical)}),
        pl.DataFrame({"y": Y, "g": pl.Series(list("cabcab"), dtype=pl.Enum(list("bzca")))}),
        pd.DataFrame({"y": Y, "g": pd.Categorical([10, 2, 1] * 2)}),
        pd.DataFrame({"y": Y, "g": pd.Categorical([10, 2, 1] * 2, ordered=True)}),
        pd.DataFrame({"y": Y, "g": pd.Categorical([2.5, 1.0, None] * 2)}),
        pd.DataFrame({"y": Y, "x": [1, 2, 3, 4, 5, 7]}, index=pd.Index([9, 4, 7, 1, 3, 2], name="id")),
    ],
    ids=["polars category", "polars enum", "integer category", "ordered integers", "float category", "named index"],
)
def test_parquet_gives_the_frames_own_fit(frame, tmp_path):
    (frame.write_parquet if isinstance(frame, pl.DataFrame) else frame.to_parquet)(tmp_path / "data.parquet")
    assert lm("y ~ .", tmp_path / "data.parquet").tidy().to_json() == lm("y ~ .", frame).tidy().to_json()


@pytest.mark.parametrize("test", ["x == 1152921504606846977", "x - 1152921504606846976 == 1", "!(x != z)"])
def test_long_integers_are_compared_exactly(engine, test):
    data = {"x": 2**60 + np.arange(4), "z": np.full(4, 2**60 + 1), "y": [1, 5, 1, 1]}
    assert list(lm(f"y ~ I({test})", data, engine=engine).coefficients.values()) == [1, 4]


def test_terms_that_differ_only_in_a_long_integer_stay_apart():
    data = {"x": 2**60 + np.arange(4), "y": [1, 5, 3, 1]}
    fit = lm("y ~ I(x == 1152921504606846977) + I(x == 1152921504606846978)", data)
    assert list(fit.coefficients.values()) == [1, 4, 2]


@pytest.mark.needs("Rscript")
@pytest.mark.parametrize("letters", ["aAbz_ -.(19~$", "aAdeijstzðıßéÉøæийк–-_"])  # noqa: RUF001
def test_labels_sort_as_in_r(letters):
    labels = sorted({"".join(pair).strip() for pair in itertools.product(letters, repeat=2)} - {""})
    script = 'icuSetCollate(locale = "en_US"); cat(sort(readLines("stdin", encoding = "UTF-8")), sep = "\\n")'
    output = subprocess.check_output(["Rscript", "-e", script], input="\n".join([*labels, ""]), encoding="utf-8")
    assert in_english_order(labels) == output.splitlines()


def test_a_file_from_polars_1_3_keeps_its_level_order():
    """That release marks neither type in the field metadata. Both columns hold c, a, b, and the Enum is c, b, a."""
    path = Path(__file__).with_name("polars-1.3.parquet")
    assert lm("y ~ category", path).terms[1:] == ["categoryb", "categoryc"]
    assert lm("y ~ enum", path).terms[1:] == ["enumb", "enuma"]
