"""Cells of text as a column. Decimal text becomes integers and exponents, never a double."""

import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linreg_exact.common import limits
from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.columns import TRUTH_OF, Array, Column, Decimals, Labels, Numbers
from linreg_exact.data.read.flaws import Flaw, UnusableCell
from linreg_exact.data.wanted import Text

type Cells = Any  # an Arrow array of strings; pyarrow ships no types

NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$|^(?i:[+-]?inf(inity)?)$"
_WITH_UNIT = r"^[-+(<>~]?[$€£¥]? ?-?\d[\d.,' \x{a0}\x{202f}]*([%$€£¥)]|[\pL°][\pL°/²³.]*)?$"
_ORDINAL = r"^(?i:(\d*[02-9])?(1st|2nd|3rd)|\d*(1\d|[04-9])th)$"
_NUMERIC_DATE_OR_TIME = r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T]|$)|^\d{1,2}:\d\d"
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    r"|dec(ember)?)\.?"
)
# Such as 01JAN2020, 1-Jan-20, Jan 1, 2020 and Jan-20, or a duration such as 1 day, 2:00:00.
SPELLED_DATE_OR_DURATION = (
    rf"^(?i:([a-z]+day,? |[a-z]{{3}},? )?(\d{{1,4}}(st|nd|rd|th)?[-/. ]*{_MONTH}|{_MONTH}[-/ ]*\d\d?(st|nd|rd|th)?)"
    r"[-/., ]*\d{0,4}([ :T]\d\d?:\d\d.*)?)$|^-?\d+( days?,? \+?\d+)?:\d\d"
)
_ANY_MARK = r"^[+-]?\d[\d.,]*$"
# What people type where they have no value: a dash or the like, a spreadsheet's error, or one of a few words.
_PLACEHOLDER = r"^[^\pL\d]*$|^#.*[!?A]$|^(?i:n[./ ]?[ad]\.?|nan|null|none|nil|missing|unknown|tb[acd])$"
_MISSING = ("", "NA", "NaN", "nan")
MISSING_IN_FILES = (".", "#N/A", "#NULL!")  # as SAS, Stata, Excel and SPSS write a missing value
SPREADSHEET_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!")
_NO_BREAK_SPACES = "\u00a0\u202f\u2009"


def get_text_bytes(cells: Cells) -> bytes:
    """Return the concatenated bytes of `cells`, which are far faster to search than the cells one by one."""
    buffer = cells.buffers()[2]
    return b"" if buffer is None else bytes(buffer)


def replace_with_null(cells: Cells, markers: tuple[str, ...]) -> Cells:
    """Return `cells` with null in place of each one that equals one of `markers`."""
    mask = pc.is_in(cells, value_set=pa.array(markers, cells.type))
    return pc.if_else(mask, None, cells) if mask.true_count else cells


def remove_grouping_spaces(cells: Cells) -> Cells:
    """Return `cells` without the no-break spaces between thousands, if every cell that has one is a number."""
    if get_text_bytes(cells).isascii():
        return cells
    space = f"[{_NO_BREAK_SPACES}]"
    is_number = pc.match_substring_regex(cells, rf"^[-+−]?(\d{{1,3}}({space}\d{{3}})+|\d*)([.,]\d*)?([eE][+-]?\d+)?$")
    return cells if is_number.false_count else pc.replace_substring_regex(cells, space, "")


def cleaned(cells: Cells, extra_markers: tuple[str, ...] = ()) -> Cells:
    """Return `cells` without surrounding spaces, and null where missing or equal to one of `extra_markers`."""
    return replace_with_null(pc.utf8_trim_whitespace(cells), _MISSING + extra_markers)


def read_cells(cells: Cells, text: Text) -> tuple[Column, Flaw | None]:
    """Cells as a column, with a flaw if they came out as labels but were likely meant as numbers."""
    if text is Text.VERBATIM:
        return replace(_labels(cells), verbatim=True), None
    return (_labels(cleaned(cells)), None) if text is Text.LABELS else infer_column(cleaned(cells))


def infer_column(cells: Cells) -> tuple[Column, Flaw | None]:
    """Cleaned cells as numbers, logicals or labels, whichever fits."""
    try:
        doubles = pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        typeset = pc.match_substring_regex(cells, r"^−[\d.]").true_count  # a minus sign, as typeset tables have
        return infer_column(pc.replace_substring(cells, "−", "-")) if typeset else _words(cells)
    if np.isnan(doubles).sum() > cells.null_count:  # a spelling of NaN that is not ours, such as "Nan"
        return _words(cells)
    return _numbers(cells, doubles), None


def look_numeric(words: Cells) -> bool:
    """Whether some word is a number or, placeholders aside, every word is an amount, a date or a time."""
    if pc.match_substring_regex(words, f"{NUMBER}|{_ANY_MARK}").true_count:
        return True
    values = words.filter(pc.invert(pc.match_substring_regex(words, _PLACEHOLDER)))
    pattern = f"{_WITH_UNIT}|{_NUMERIC_DATE_OR_TIME}|{SPELLED_DATE_OR_DURATION}"
    is_quantity = pc.and_not(pc.match_substring_regex(values, pattern), pc.match_substring_regex(values, _ORDINAL))
    return bool(len(values)) and not is_quantity.false_count


def _labels(cells: Cells) -> Labels:
    encoded = cells.dictionary_encode()
    # An accent typed as two characters is the same label as one typed as one.
    composed = [unicodedata.normalize("NFC", word) for word in encoded.dictionary.to_pylist()]
    merged = pa.array(composed, pa.string()).dictionary_encode()
    codes = merged.indices.take(encoded.indices).fill_null(-1).to_numpy()
    return Labels(codes, tuple(merged.dictionary.to_pylist()), sort=True, is_text=True)


def _words(cells: Cells) -> tuple[Column, Flaw | None]:
    labels = _labels(cells)
    codes, levels, words = labels.codes, labels.levels, pa.array(labels.levels)
    if all(level in TRUTH_OF for level in levels):
        return Labels.from_truth(np.array([*(TRUTH_OF[level] for level in levels), np.nan])[codes]), None
    if not look_numeric(words):
        return labels, None
    # The cell to blame is a word if there is one, and otherwise a number that has the wrong marks.
    stray = pc.index(pc.match_substring_regex(words, f"{NUMBER}|{_ANY_MARK}"), False).as_py()
    if stray < 0:
        stray = pc.index(pc.match_substring_regex(words, NUMBER), False).as_py()
    return labels, Flaw(int(np.argmax(codes == stray)), levels[stray], "is not a number")


def _numbers(cells: Cells, doubles: Array) -> Numbers:
    cells = cells.fill_null("0")
    lengths = pc.binary_length(cells).to_numpy()
    _refuse(cells, lengths > limits.NUMBER_LENGTH, f"is longer than {limits.NUMBER_LENGTH:,} characters")
    _refuse(cells, np.isinf(doubles), "is not a finite number below 1.8e308")
    digits, exponents = _without_exponents(cells, doubles)
    point = pc.find_substring(digits, ".").to_numpy()
    integer = digits is cells and not (point >= 0).any()
    if integer and not (np.abs(doubles) >= 2**53).any():
        return Numbers(doubles, integer=True)
    exponents = exponents - np.where(point < 0, 0, pc.binary_length(digits).to_numpy() - point - 1)
    mantissas = _integers(pc.replace_substring(digits, ".", "", max_replacements=1))
    _refuse(cells, (doubles == 0) & (mantissas != 0), "is smaller than 5e-324")
    exponents[mantissas == 0] = 0
    exact = Decimals(mantissas, exponents.astype(np.int16))
    # However long, a whole number that is written down to its units has not been rounded.
    are_long = (np.abs(doubles) >= 2**53).any()
    are_exact = are_long and exponents.max() <= 0 and exact.are_whole()
    return Numbers(doubles, exact, integer, None if are_exact else DOUBLE)


def _without_exponents(cells: Cells, doubles: Array) -> tuple[Cells, Array]:
    exponents = np.zeros(len(cells), dtype=np.int64)
    lowered = pc.ascii_lower(cells)
    marked = pc.match_substring(lowered, "e")
    if not marked.true_count:
        return cells, exponents
    halves = pc.split_pattern(lowered.filter(marked), "e")
    rows = marked.to_numpy(zero_copy_only=False)
    # A zero may carry any exponent at all, such as 0e99999999999999999999.
    exponents[rows] = np.where(doubles[rows] == 0, 0, _integers(pc.list_element(halves, 1)))
    return pc.replace_with_mask(cells, marked, pc.list_element(halves, 0)), exponents


def _integers(cells: Cells) -> Array:
    try:
        integers: Array = pc.cast(pc.ascii_ltrim(cells, "+"), pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        integers = np.array([int(cell) for cell in cells.to_pylist()], dtype=object)
    return integers


def _refuse(cells: Cells, flawed: Array, problem: str) -> None:
    if flawed.any():
        position = int(np.argmax(flawed))
        raise UnusableCell(Flaw(position, cells[position].as_py(), problem))
