"""A reader never shifts, drops or invents a row or a level."""

import datetime
import statistics
from fractions import Fraction

import openpyxl
import pandas as pd
import pytest

from linreg_exact import DataError, lm, read_data
from linreg_exact.data.read import delimited

X, Y = [1, 2, 3, 4, 5], [2, 3, 5, 4, 8]
SITES = "site,x,y\n" + "".join(f"{site},{x},{y}\n" for site, x, y in zip("abcde", X, Y, strict=True))
POINTS = [(10, 21), (40, 79), (20, 41), (30, 60)]


def write_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def format_r_table(separator, quote, row_names, last_cell):
    header = separator.join(f"{quote}{name}{quote}" for name in "xyz")
    rows = (f"{quote}{name}{quote}|{x}|{y}|{last_cell}" for name, (x, y) in zip(row_names, POINTS, strict=True))
    return "\n".join([header, *rows, ""]).replace("|", separator)


@pytest.mark.parametrize(
    "layout",
    [
        ("\t", '"', "1234", ""),
        (",", '"', "1234", ""),
        (" ", "", "1234", "NA"),
        ("\t", "", "4312", "7"),
        ("\t", "", "abcd", "7"),
    ],
)
def test_row_names_do_not_shift_the_columns(saved, layout):
    assert lm("y ~ x", saved(format_r_table(*layout))).coefficients["x"] == Fraction("1.93")


@pytest.mark.parametrize("layout", [("\t", "", "1234", ""), ("\t", '"', "abcd", ""), (",", "", "1234", "")])
def test_row_names_that_could_be_a_first_column_are_refused(saved, layout):
    with pytest.raises(DataError, match=r"row 1 \(line 2\) has 4 cells under 3 column names.*is a row name"):
        lm("y ~ x", saved(format_r_table(*layout)))


@pytest.mark.parametrize("content", ["x,y\n1,2,5\n2,3,7\n3,4,1\n", "x\ty\n10\t2\t5\n40\t3\t7\n20\t4\t1\n"])
def test_an_extra_cell_is_not_taken_for_a_row_name(saved, content):
    with pytest.raises(DataError, match=r"line 2 has 3 cell\(s\), where the table has 2"):
        lm("y ~ x", saved(content))


STATISTICS = {
    "Mean": statistics.mean,
    "SD": statistics.stdev,
    "Min": min,
    "Max": max,
    "N": len,
    "Median": statistics.median,
}


def format_summary_rows(*labels):
    return "".join(f"{label},{STATISTICS[label](X):.2f},{STATISTICS[label](Y):.2f}\n" for label in labels)


@pytest.mark.parametrize(
    "footer",
    [
        format_summary_rows(*STATISTICS),
        *map(format_summary_rows, STATISTICS),
        "Total,15,22\n" + "".join(f"Footnote {number},,\n" for number in range(4)),
        "Subtotal,15,22\nf,6,1\ng,7,2\nSubtotal,13,3\nh,1,1\nSubtotal,1,1\nGrand Total,29,26\n",
        "North Total,15,22\nf,6,1\ng,7,2\nSouth Total,13,3\nGrand Total,28,25\n",
    ],
    ids=lambda footer: footer.partition(",")[0],
)
def test_a_summary_row_is_refused_by_name(saved, footer):
    with pytest.raises(DataError, match=rf"row 6 \(line 7\) is labelled '{footer.partition(',')[0]}'"):
        lm("y ~ x", saved(SITES + footer))


def test_a_grand_total_is_refused_after_subtotals_with_any_label(saved):
    with pytest.raises(DataError, match=r"row 10 \(line 11\) is labelled 'Grand Total'"):
        lm("y ~ x", saved(SITES + "North,15,22\nf,6,1\ng,7,2\nSouth,13,3\nGrand Total,28,25\n"))


def test_a_total_above_its_rows_is_refused(saved):
    with pytest.raises(DataError, match=r"row 1 \(line 2\) is labelled 'Total'"):
        lm("y ~ x", saved(SITES.replace("y\n", "y\nTotal,15,22\n")))


def test_a_total_is_refused_at_the_end_of_a_long_file(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 10_000)
    rows = "".join(f"a,{index},{index % 2}\n" for index in range(6_000))
    with pytest.raises(DataError, match=r"row 6001 \(line 6002\) is labelled 'Total'"):
        lm("y ~ x", saved(f"site,x,y\n{rows}Total,,3000\n" + "Note,,\n" * 20))


@pytest.mark.parametrize("footer", ["Max,5,3\n", "N,5,5\nN,2,1\n", "average,3,4.4\naverage,9,1\n", "Total knee,7,7\n"])
def test_an_observation_with_such_a_label_is_fitted(saved, footer):
    assert lm("y ~ x", saved(SITES + footer)).nobs == 5 + footer.count("\n")


@pytest.mark.parametrize("names", [("x", "y", "notes"), ("notes", "x", "y"), ("x", "notes", "y")])
@pytest.mark.parametrize("notes", [["a", '"', "b", '"', "c"], ["a", '"big', '5" pipe', "", ""]])
def test_stray_quotes_do_not_merge_rows(saved, names, notes):
    columns = {"x": X, "y": Y, "notes": notes}
    rows = [names, *zip(*(columns[name] for name in names), strict=True)]
    with pytest.raises(DataError, match=r"row 2 \(line 3\), column 'notes': a quote opens a cell that spans"):
        lm("y ~ x", saved("".join("\t".join(map(str, row)) + "\n" for row in rows)))


def test_a_cell_of_several_lines_is_one_cell(saved):
    assert lm("y ~ x", saved('x,y,notes\n1,2,"one, two\n3 more"\n2,3,"a\nb, c, d"\n3,5,\n')).nobs == 3


@pytest.mark.parametrize(
    "codes",
    [
        [f"0{day}.01" for day in range(1, 7)],
        [f"{day}.12" for day in range(13, 19)],
        ["0.30", "8.15", "9.45", "10.00", "12.30", "14.05"],
        ["1.1", "1.2", "1.10", "2.1", "2.2", "3.1"],
        [f"2020.0{month}" for month in range(1, 7)],
    ],
)
def test_unused_dates_times_and_codes_do_not_settle_the_decimal_separator(saved, codes):
    rows = zip(codes, range(6), ["210", "390", "620", "780", "1.010", "1.220"], strict=True)
    path = saved("code;x;y\n" + "".join(f"{code};{x};{y}\n" for code, x, y in rows))
    for load in (lambda: lm("y ~ x", path), lambda: read_data(path)):
        with pytest.raises(DataError, match=r"row 5 \(line 6\), column 'y': '1.010' could have either decimal mark"):
            load()


def test_unused_lists_do_not_settle_the_decimal_separator(saved):
    with pytest.raises(DataError, match="could have either decimal mark"):
        lm("y ~ x", saved("x\ty\tanswers\n1\t1.204\t1,2\n2\t2.351\t2,4\n3\t3.107\t3\n"))


@pytest.mark.parametrize("marker", ["#N/A", ".", "#NULL!"])
@pytest.mark.parametrize("is_workbook", [False, True])
def test_a_missing_value_marker_is_missing(saved, tmp_path, marker, is_workbook):
    rows = [["y", "g"], [1, "a"], [2, "a "], [4, "b"], [7, marker], [marker, "b"], [5, " b"]]
    text = "".join(f"{y},{g}\n" for y, g in rows)
    fit = lm("y ~ g", write_workbook(tmp_path / "data.xlsx", rows) if is_workbook else saved(text))
    assert (fit.coefficients, fit.dropped) == ({"(Intercept)": 1.5, "gb": 3}, 2)


def test_another_spreadsheet_error_is_not_a_level(saved):
    with pytest.raises(DataError, match=r"row 3 \(line 4\), column 'g': '#REF!' is a spreadsheet's error value"):
        lm("y ~ g", saved("y,g\n1,a\n2,b\n3,#REF!\n"))


@pytest.mark.parametrize(
    "pattern",
    ["0{}JAN2020", "{}-Jan-20", "Jan {}, 2020", "{} March 2020", "0{}JAN2020:10:30:00", "Jan-2{}", "{} days, 2:00:00"],
)
def test_a_spelled_date_is_not_a_factor(saved, pattern):
    path = saved("y;d\n" + "".join(f"{y};{pattern.format(x)}\n" for x, y in zip(X, Y, strict=True)))
    with pytest.raises(DataError, match=r"row 1 \(line 2\), column 'd'.*write factor\(d\)"):
        lm("y ~ d", path)
    assert len(lm("y ~ factor(d)", path).terms) == 5


def test_workbook_durations_are_not_a_factor(tmp_path):
    rows = [["y", "d"], *([y, datetime.timedelta(hours=10 * x)] for x, y in zip(X, Y, strict=True))]
    with pytest.raises(DataError, match=r"row 1 \(line 2\), column 'd': '10:00:00' is not a number"):
        lm("y ~ d", write_workbook(tmp_path / "data.xlsx", rows))


@pytest.mark.parametrize("labels", [["1st", "2nd", "3rd", "11th"], ["Jan", "Feb", "Mar", "May"]])
def test_ordinals_and_month_names_are_labels(saved, labels):
    assert len(lm("y ~ g", saved("y,g\n" + "".join(f"1,{label}\n" for label in labels))).terms) == 4


def test_a_formula_with_no_cached_value_is_refused(tmp_path):
    path = write_workbook(tmp_path / "data.xlsx", [["x", "y", "z"], [1, 2, 1], [2, 3, "=A3*2"], [3, 5, 2]])
    with pytest.raises(DataError, match="cell C3, column 'z': the formula has no cached value"):
        lm("y ~ z", path)
    assert lm("y ~ x", path).nobs == 3


@pytest.mark.parametrize("space", "\u00a0\u202f")
def test_no_break_spaces_group_thousands(saved, space):
    fit = lm("y ~ 1", saved(f"y;x\n1{space}000,5;1\n999,5;2\n1{space}000{space}000;3\n"))
    assert fit.coefficients["(Intercept)"] == 334_000


@pytest.mark.parametrize(
    ("categories", "term"),
    [
        (pd.cut([1, 2, 3, 4], [0, 2, 4]), "g(2, 4]"),
        (pd.Categorical(pd.PeriodIndex(["2021", "2021", "2022", "2022"], freq="Y")), "g2022"),
    ],
)
def test_pandas_intervals_and_periods_keep_their_labels(categories, term):
    frame = pd.DataFrame({"y": [1, 2, 4, 5], "g": categories})
    assert lm("y ~ 0 + g", frame).terms[1] == term


def test_messages_name_the_real_cause(saved):
    with pytest.raises(DataError, match="utf-16"):
        lm("y ~ x", saved(SITES.encode("utf-16")))
    with pytest.raises(DataError, match="this format is not read"):
        lm("y ~ x", saved(b"\0\0\xc2\xea", "data.sas7bdat"))
    with pytest.raises(DataError, match="clustered by two columns at most"):
        lm("y ~ x", saved(SITES)).tidy(cluster=["site", "x", "y"])
