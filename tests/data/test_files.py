"""Files as people save them give the clean file's result, or a message that names the place."""

import bz2
import gzip
import json
import lzma
import zipfile
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from linreg_exact import DataError, Notice, lm, read_data
from linreg_exact.data.read import delimited
from linreg_exact.data.read.store import BlockStore

CLEAN = "x,y,g\n1.5,2,a\n2.25,3.1,b\n3,5,a\n1204.5,4,b\n5,8.75,a\n6,NA,b\n"
LINES = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def result(data, formula="y ~ x + g"):
    fit = lm(formula, data)
    return fit.tidy().to_json(), fit.dropped


VARIANTS = {
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas and thousands": GERMAN.replace("1204", "1.204"),
    "quoted thousands": CLEAN.replace("1204.5", '"1,204.5"'),
    "quoted decimal commas": "\n".join(",".join(f'"{cell}"' for cell in line.split(";")) for line in GERMAN.split()),
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",", ", ").replace(" a\n", ' "a"\n'),
    "empty rows": "\n\n" + CLEAN.replace("a\n", "a\n\n,,\n   \n") + ",,\n\n",
    "title rows": 'Heights, weights and "so on"\nx\n\n' + CLEAN,
    "padded title": "My data;;\n;;\n" + GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the rows": CLEAN.replace("\n", ",\n").replace("g,", "g"),
    "trailing separator in the header": CLEAN.replace("g\n", "g,\n"),
    "write.csv": '"","x","y","g"\n' + "".join(f'"{row}",{line}\n' for row, line in enumerate(LINES[1:], 1)),
    "write.table": '"x" "y" "g"\n'
    + "".join(f'"{row}" {line.replace(",", " ")}\n' for row, line in enumerate(LINES[1:], 1)),
    "empty cell": CLEAN.replace("NA", ""),
    "other spellings": CLEAN.replace("1.5,", "+15E-1,").replace("3.1", "3.1000000000000000000000000"),
}


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ ."])
def test_a_variant_gives_the_clean_result(saved, name, formula):
    assert result(saved(VARIANTS[name], "variant.csv"), formula) == result(saved(CLEAN))


def test_letter_case_yields_only_where_one_column_fits(saved):
    assert result(saved(CLEAN.replace("x,y,g", "X,Y,G"), "upper.csv")) == result(saved(CLEAN))
    assert lm("y ~ X", saved("x,X,y\n1,1,2\n1,2,4\n1,4,8\n")).coefficients["X"] == 2


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", True)),
    ],
)
def test_compressed_files(saved, suffix, compress):
    packed = compress(CLEAN.encode())
    assert result(saved(packed, f"data.csv.{suffix}")) == result(saved(CLEAN))
    with pytest.raises(DataError):
        result(saved(packed[:-9], f"cut.csv.{suffix}"))


def test_zip_parquet_and_standard_input(saved, tmp_path, cli):
    clean = saved(CLEAN)
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.write(clean)
    columns = dict(zip("xyg", zip(*(line.split(",") for line in LINES[1:]), strict=True), strict=True))
    exact = {name: [None if text == "NA" else Decimal(text) for text in columns[name]] for name in "xy"}
    pyarrow.parquet.write_table(pa.table(columns | exact), tmp_path / "data.parquet")
    assert result(tmp_path / "data.zip") == result(tmp_path / "data.parquet") == result(clean)
    piped, read = (json.loads(cli("fit", "y ~ x", name, "--json", "-", stdin=GERMAN).stdout) for name in ("-", clean))
    assert piped.pop("provenance") != read.pop("provenance")
    assert piped == read


def test_decimal_text_never_passes_through_a_double(saved):
    text = "0.1000000000000000000000000000000000000001"
    for data in (saved(f"y\n{text}\n"), {"y": [text]}, {"y": [Decimal(text)]}, pd.DataFrame({"y": [text]})):
        assert lm("y ~ 1", data).coefficients["(Intercept)"].fraction == Fraction(text)
    assert lm("y ~ 1", {"y": [0.1]}).coefficients["(Intercept)"].fraction == Fraction(0.1)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("Title\n\n" + CLEAN.replace("3,5,a", "\n3,five,a"), "row 3 (line 7), column 'y': 'five' is not a number"),
        (CLEAN.replace("8.75", "8.75 kg"), "row 5 (line 6), column 'y': '8.75 kg'"),
        ("x,y,g\n1cm,2,a\n2cm,3,b\n", "column 'x': '1cm' is not a number"),
        ("x,y,g\n2020-01-01,2,a\n2020-01-02,3,b\n", "column 'x': '2020-01-01' is not a number"),
        ("x\ty\tg\n950\t2\ta\n1.000\t3\tb\n", "--decimal"),
        ("x,y,g\n$1,2,a\n$2,3,b\n", "write factor(x)"),
        ('x,y,g\n7,2,a\n"1,234",3,b\n', "row 2 (line 3), column 'x': '1,234' could have"),
        ("x;y;g\n987;2;a\n1.234;3;b\n", "--decimal"),
        (GERMAN.replace("3,1", "3.1"), "column 'y': '3.1' is not a number with the decimal mark ','"),
        (CLEAN.replace("3,5,a", "3,-Inf,a"), "row 3 (line 4), column 'y': '-Inf' is not a finite number"),
        (CLEAN.replace("3,5,a", "3,1e-400,a"), "smaller than"),
        (CLEAN.replace("3,5,a", "3,0." + "1" * 2000 + ",a"), "longer than 1,100"),
        (CLEAN.replace("3,5,a", "3,5"), "line 4 has 2 cell(s)"),
        (CLEAN.replace("3,5,a", "3,5,5,a"), "line 4 has 4 cell(s)"),
        (CLEAN + "Total rows: 6\n", "line 8 has 1 cell(s)"),
        (CLEAN.replace("3,5,a", '3,5,"a'), "line 4: a quote is not closed"),
        (CLEAN + CLEAN, "row 7 (line 8), column 'y': 'y' is not a number"),
        ("x,y,g\n", "no rows"),
        ("x,y,g\n1,,a\n", "no complete rows"),
        ("\n", "is empty"),
        (CLEAN.replace("x,", "xx,"), "no column 'x'. Did you mean 'xx'"),
        (CLEAN.replace("x,y,g", "x,y,x").replace("x\n", "x,g\n"), "Rename one"),
        (CLEAN.replace("5,a", "5,é").encode("latin-1"), "line 4, column 'g': the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_is_named_with_its_place(saved, content, words):
    with pytest.raises(DataError, match=r"data\.csv") as caught:
        result(saved(content))
    assert words in str(caught.value)


def test_the_command_line_exits_two_with_one_message(saved, cli):
    outcome = cli("fit", "y ~ x", saved("x,y,w\n1,2,1\n2,3,-1\n3,5,1\n").name, "--weights", "w")
    assert (outcome.returncode, outcome.stdout) == (2, "")
    assert outcome.stderr.startswith("Error: data.csv, row 2 (line 3), column 'w': the weight is negative.")


def test_the_ways_out_that_the_messages_offer(saved):
    assert lm("y ~ factor(x)", saved("x,y\n1,2\n2+,3\n1,4\n")).terms == ["(Intercept)", "factor(x)2+"]
    for mark, mean in ((",", Fraction("1.234")), (".", 1234)):
        assert lm("y ~ 1", read_data(saved('y\n"1,234"\n'), decimal=mark)).coefficients["(Intercept)"] == mean
    assert lm("y ~ 1", saved("y;note\n1,234;0,5\n")).coefficients["(Intercept)"] == Fraction("1.234")


def test_a_typeset_minus_sign(saved):
    assert lm("y ~ 1", saved("y\n−1.5\n0.5\n")).coefficients["(Intercept)"] == -0.5


def test_series_in_another_order_are_refused():
    frame = pd.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2], "w": [3, 2, 1]})
    with pytest.raises(DataError, match="indexes differ"):
        lm("y ~ x", frame, weights=frame.w.sort_values())


def test_labels_that_look_alike(saved):
    assert lm("y ~ g", saved("y,g\n1,caf\u00e9\n2,cafe\u0301\n4,tea\n")).terms == ["(Intercept)", "gtea"]
    with pytest.warns(Notice, match="'tea' and 'Tea'"):
        lm("y ~ g", saved("y,g\n1,tea\n2,Tea\n4,coffee\n"))


def test_no_row_is_dropped_unreported(saved, cli):
    for arguments in (["fit", "y ~ x", saved(CLEAN), "--json", "-"], ["cor", "x", "y", saved(CLEAN)]):
        assert cli(*arguments).stderr == "Note: 1 row with missing values left out.\n"


def test_a_fault_in_an_unused_column_does_no_harm(saved):
    assert result(saved(CLEAN.replace("\n", ",Inf kg\n"), "more.csv")) == result(saved(CLEAN))


def test_a_file_in_many_pieces_on_disk(saved, monkeypatch):
    source = np.random.default_rng(0)
    rows = [f"{row},{source.normal():.3f},{'cab'[row // 400]}" for row in range(1_200)]
    rows[:300] = [f"{row},NA," for row in range(300)]
    path = saved("x,y,g\n" + "\n".join(rows))
    whole = lm("y ~ poly(x, 2) + g", path)
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 1_000)
    monkeypatch.setattr(BlockStore, "MEMORY_BYTES", 1)
    pieces = lm("y ~ poly(x, 2) + g", path)
    assert pieces.summary(30) == whole.summary(30)
    assert pieces.augment().take([0, 500, 899]).to_json() == whole.augment().take([0, 500, 899]).to_json()
    with pytest.raises(DataError, match=r"row 1201 \(line 1202\), column 'x': 'many'"):
        lm("y ~ x", saved("x,y,g\n" + "\n".join([*rows, *["many,1,a"] * 500])))


LEVELS = ["low", "mid", "high"]
GROUPS = ["mid", "low", "high", None, "low", "high", "mid", "low"]
Y = [3, 1, 8, 2, None, 9, 4, 2]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"y": pd.array(Y, dtype="Int64"), "g": pd.Categorical(GROUPS, [*LEVELS, "unused"])}),
        pd.DataFrame({"y": pd.array(Y, dtype="Float32"), "g": pd.Categorical(GROUPS, LEVELS)}, index=list("abcdefgh")),
        pa.table({"y": Y, "g": pa.DictionaryArray.from_arrays([1, 0, 2, None, 0, 2, 1, 0], LEVELS)}),
    ],
    ids=["pandas Int64", "pandas Float32", "arrow"],
)
def test_frames_keep_their_nulls_and_their_level_order(frame):
    fit = lm("y ~ g", frame)
    assert fit.coefficients == {"(Intercept)": 1.5, "gmid": 2, "ghigh": 7}
    assert fit.dropped == 2


def test_polars_categories_are_sorted_and_its_enums_keep_their_order():
    y = pl.Series(Y).cast(pl.Decimal(10, 2))
    assert lm("y ~ g", pl.DataFrame({"y": y, "g": pl.Series(GROUPS, dtype=pl.Categorical)})).terms[1:] == [
        "glow",
        "gmid",
    ]
    fit = lm("y ~ 0 + g", pl.DataFrame({"y": y, "g": pl.Series(GROUPS, dtype=pl.Enum(LEVELS))}))
    assert list(fit.coefficients.items()) == [("glow", 1.5), ("gmid", 3.5), ("ghigh", 8.5)]


def test_an_ordered_category_gets_polynomial_contrasts():
    fit = lm("y ~ g", pd.DataFrame({"y": Y, "g": pd.Categorical(GROUPS, LEVELS, ordered=True)}))
    assert fit.terms == ["(Intercept)", "g.L", "g.Q"]
    assert fit.coefficients["g.L"] ** 2 == Fraction(49, 2)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_text_and_logical_columns_of_any_frame(make):
    data = make({"y": Y, "g": GROUPS, "b": [True, False, None, True, True, False, False, True]})
    assert lm("y ~ g + b", data).terms == ["(Intercept)", "glow", "gmid", "bTRUE"]


def test_large_integers_are_exact_and_carry_no_rounding(no_notices):
    assert lm("y ~ x", {"x": np.array([2**62, 2**62 + 1, 2**62 + 2]), "y": [1, 3, 5]}).coefficients["x"] == 2


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([1, 2], "differ in length"),
        ([1, np.inf, 3], "row 2, column 'x': the value is infinite"),
        ([1, "two", 3], "row 2, column 'x': 'two'"),
        (np.ones((3, 2)), "one dimension"),
        (3, "sequence"),
        ([1j, 2, 3], "complex"),
        (pd.date_range("2020-01-01", periods=3), "Convert them"),
    ],
)
def test_a_bad_column_is_named(column, words):
    with pytest.raises(DataError, match=words):
        lm("y ~ x", {"x": column, "y": [1, 2, 4]})


@pytest.mark.parametrize(
    ("body", "tail", "levels"),
    [
        (["01", "02"], ["A3", "01"], ["02", "A3"]),
        (["T", "F"], ["M", "F"], ["M", "T"]),
        (["100000", "7"], ["2.5", "100000"], ["7", "1e+05"]),
    ],
)
def test_levels_are_named_alike_in_every_piece(saved, monkeypatch, body, tail, levels):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 1_000)
    path = saved("y,g\n" + "".join(f"{row},{label}\n" for row, label in enumerate(body * 400 + tail)))
    assert lm("y ~ factor(g)", path).terms[1:] == [f"factor(g){level}" for level in levels]


def test_new_rows_are_read_as_the_fitted_ones_were():
    y = [1, 3, 2, 6]
    assert lm("y ~ g", {"y": y, "g": ["F", "F", "M", "M"]}).predict({"g": ["F"]})["fit"][0] == 2
    for fitted, new in (([1e5, 1e5, 7.0, 7.0], 100_000), ([100_000, 100_000, 7, 7], 1e5)):
        assert lm("y ~ factor(g)", {"y": y, "g": fitted}).predict({"g": [new]})["fit"][0] == 2
