"""Nothing about a file is guessed from evidence that could mislead."""

import zipfile
from fractions import Fraction

import openpyxl
import pytest

from linreg_exact import DataError, LinregError, lm, read_data
from linreg_exact.common import limits
from linreg_exact.data.read import delimited

SEPARATORS = pytest.mark.parametrize("separator", "\t|;")


def table(separator, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@SEPARATORS
@pytest.mark.parametrize("notes", [["", "1,2", ""], ["ok", "1,2", "redo"]])
def test_notes_never_settle_the_decimal_mark(saved, separator, notes):
    path = saved(table(separator, x=[1, 2, 3], y=[1.204, 2.351, 3.107], notes=notes))
    for data in (path, read_data(path)):
        assert lm("y ~ x", data).coefficients["x"] == Fraction("0.9515")


@SEPARATORS
def test_one_odd_cell_among_numbers_is_too_little_to_go_on(saved, separator):
    with pytest.raises(DataError, match="--decimal"):
        lm("y ~ x", saved(table(separator, x=[1, 2, 3], y=[1.204, 2.351, 3.107], notes=[1, "1,2", 3])))


@SEPARATORS
def test_a_column_of_numbers_does_settle_it(saved, separator):
    path = saved(table(separator, x=[1, 2, 3], y=[1.204, 2.351, 3.107], z=["0,5", "1,25", 2]))
    assert lm("y ~ x", path).coefficients["x"] == Fraction("951.5")


@SEPARATORS
def test_a_whole_number_beside_three_places_is_ambiguous(saved, separator):
    with pytest.raises(DataError, match=r"row 2 .*'1.234'.*--decimal"):
        lm("y ~ x", saved(table(separator, x=[1, 2, 3, 4], y=[987, 1.234, 2.345, 3.456])))
    assert lm("y ~ 1", saved(table(separator, x=[1, 2, 3], y=[2, 1.234, 0.366]))).coefficients[
        "(Intercept)"
    ] == Fraction("1.2")


@pytest.mark.parametrize("last", ["987", "1.234,5"])
def test_a_later_piece_can_show_that_a_point_was_no_decimal_mark(saved, monkeypatch, last):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 1_000)
    with pytest.raises(DataError, match="--decimal"):
        lm("y ~ x", saved(table("\t", x=range(1_000), y=["1.234"] * 500 + [last] * 500)))


@pytest.mark.parametrize(
    "x", [["$10", "$20", "-"], ["10 kg", "N/A", "30 kg"], ["5%", "#DIV/0!", "?"], ["2,5", "3,5", "five"]]
)
def test_a_placeholder_does_not_make_amounts_a_factor(saved, x):
    for data in (saved(table(";", x=x, y=[1, 2, 4])), {"x": x, "y": [1, 2, 4]}):
        with pytest.raises(DataError, match="is not a number"):
            lm("y ~ x", data)


@pytest.mark.parametrize("footer", ["Total,15,22", "TOTAL:,15,22\n,,", "Mean,3,4.4", "Grand total,,22\nAverage,3,4.4"])
def test_a_row_of_totals_is_refused_by_name(saved, footer):
    with pytest.raises(DataError, match=r"row 6 \(line 7\) is labelled"):
        lm("y ~ x", saved(table(",", site="abcde", x=[1, 2, 3, 4, 5], y=[2, 3, 5, 4, 8]) + footer))


def test_a_firm_called_total_is_an_observation(saved):
    assert lm("y ~ x", saved("firm,x,y\nShell,1,2\nBP,2,5\nTotal,4,6\n")).nobs == 3


@pytest.mark.parametrize("spelling", ["TF", ("true", "false")])
def test_logical_text_can_be_compared_as_it_is_spelled(saved, spelling):
    true, false = spelling
    columns = {"y": [1, 1, 4, 4], "g": [false, false, true, true]}
    for data in (columns, saved(table(",", **columns))):
        assert list(lm(f'y ~ I(g == "{true}")', data).coefficients.values()) == [1, 3]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_can_be_named(saved, cli, encoding):
    path = saved("y;größe\n1;é\n2;é\n4;ü\n".encode(encoding))
    assert lm("y ~ größe", path, encoding=encoding).terms[1] == "größeü"
    assert lm("y ~ größe", read_data(path, encoding=encoding)).nobs == 3
    assert "größeü" in cli("fit", "y ~ größe", path, "--encoding", encoding).stdout
    assert "--encoding" in cli("fit", "y ~ größe", path).stderr
    for wrong in ("ascii", "nosuch", "zlib"):
        with pytest.raises(LinregError, match=wrong):
            read_data(path, encoding=wrong)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


ROWS = [["x", "y", "g"], [1, 0.1, "01"], [2, 1.204, "NA"], [], [3, "NA", "01"], [4, 987, "01"], [5, 3.5, "NA"]]


def test_a_workbook_gives_what_was_typed(tmp_path):
    path = workbook(tmp_path / "data.xlsx", About=[["Notes"]], Data=[["A title"], [], *ROWS])
    fit = lm("y ~ x + g", path)
    expected = lm("y ~ x + g", {"x": [1, 2, 4, 5], "y": ["0.1", "1.204", "987", "3.5"], "g": list("abab")})
    assert (fit.terms[2], fit.dropped) == ("gNA", 1)
    assert list(fit.coefficients.values()) == list(expected.coefficients.values())


def test_a_workbook_that_is_ambiguous_or_broken_is_refused(tmp_path, saved):
    path = workbook(tmp_path / "data.xlsx", Old=ROWS[:3], New=ROWS)
    with pytest.raises(DataError, match=r"'Old' and 'New'.*--sheet"):
        lm("y ~ x", path)
    assert lm("y ~ x", read_data(path, sheet="New")).nobs == 4
    with pytest.raises(DataError, match="'#DIV/0!' is not a number"):
        lm("y ~ x", workbook(tmp_path / "error.xlsx", Data=[*ROWS, [6, "#DIV/0!", "01"]]))
    with zipfile.ZipFile(tmp_path / "other.xlsx", "w") as archive:
        archive.writestr("a.txt", "")
    for broken in (saved("x,y\n", "text.xlsx"), tmp_path / "other.xlsx"):
        with pytest.raises(DataError, match="cannot be read"):
            lm("y ~ x", broken)


@pytest.mark.parametrize(("sigma", "status"), [(1.1972189997378648, 0), ("#NUM!", 1)])
def test_results_in_a_workbook(tmp_path, cli, sigma, status):
    rows = [["case", "quantity", "value"], ["hard/plain", "estimate[x]", 1.3], ["hard/plain", "sigma", sigma]]
    assert (
        cli("check", "--results", workbook(tmp_path / "mine.xlsx", Sheet1=rows), "--case", "plain").returncode == status
    )


def test_a_long_cell_is_read_up_to_the_limit(saved):
    assert lm("y ~ x", saved(table(",", x=[1, 2, 3], y=[1, 2, 4], notes=["a" * 200_000, "", ""]))).nobs == 3
    with pytest.raises(DataError, match="longer than 4 MB"):
        lm("y ~ x", saved(table(",", x=[1, 2, 3], y=[1, 2, 4], notes=["", "a" * 3 * limits.ROW_BYTES, ""])))
