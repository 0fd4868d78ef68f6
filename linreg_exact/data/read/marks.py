"""Decimal marks and thousands separators: settled from the file's own numbers, never guessed."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

import pyarrow.compute as pc

from linreg_exact.data.read.flaws import Flaw, UnusableCell
from linreg_exact.data.read.text import Cells, cleaned

_OTHER = {".": ",", ",": "."}
_EXPONENT = r"([eE][+-]?\d+)?"


def _grouped(separator: str) -> str:
    return rf"[+-]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+"


def _written_with(mark: str) -> str:
    """Any number that is well formed if this is the decimal mark."""
    return rf"^({_grouped(_OTHER[mark])}|[+-]?\d*)([{mark}]\d*)?{_EXPONENT}$"


def _fit(cells: Cells, mark: str) -> Cells:
    return pc.match_substring_regex(cells, _written_with(mark))


def _evidence(columns: Iterable[Cells]) -> Counter[str]:
    """For each mark, how many cells are numbers under that mark alone."""
    counts: Counter[str] = Counter()
    for cells in columns:
        digits = pc.match_substring_regex(cells, r"\d")
        for mark, other in _OTHER.items():
            counts[mark] += pc.and_(digits, pc.and_not(_fit(cells, mark), _fit(cells, other))).true_count
    return +counts


def _holds(cells: Cells, char: str) -> bool:
    return bool(pc.match_substring(cells, char).true_count)


def _has_no_words(cells: Cells) -> bool:
    return not pc.or_(_fit(cells, "."), _fit(cells, ",")).false_count


def _can_only_be_numbers(cells: Cells) -> bool:
    """Return whether `cells` cannot be dates such as 01.01, times such as 8.30, codes such as 1.10 or lists."""

    def match_cells(pattern: str) -> Cells:
        return pc.match_substring_regex(cells, pattern)

    if match_cells(r"^0\d").true_count:
        return False
    if match_cells(r"^[+-]|[eE]|\.\d{3},|,\d{3}\.|[.,]\d{5}").true_count:
        return True
    return bool(match_cells("^0[.,]").true_count and match_cells(r"^\d\d?([.,][0-5]\d)?$").false_count)


class AmbiguousMark(UnusableCell):
    """A number reads differently under the two decimal marks, and the file does not say which it uses."""

    def __init__(self, name: str, cells: Cells, pattern: str) -> None:
        position = pc.index(pc.match_substring_regex(cells, pattern), True).as_py()
        problem = "could have either decimal mark here, and nothing else in the file settles which"
        advice = "Name the decimal mark with --decimal, or with read_data(path, decimal=...) in Python."
        super().__init__(Flaw(position, cells[position].as_py(), problem, advice))
        self.name = name


class MarkFinder:
    """Follows a file piece by piece until its numbers show the decimal mark."""

    def __init__(self, given: str | None, separator: str, named: Collection[str]) -> None:
        """`named` are the columns that the caller has asked for as numbers."""
        self._settled, self._separator, self._named = given, separator, named
        self._with_point: set[str] = set()  # columns that have had a number such as 1.234
        self._without_point: set[str] = set()  # and those that have had one such as 987

    def mark(self, wanted: Mapping[str, Cells], everything: Sequence[Cells]) -> str | None:
        """The mark for this piece, or None while no wanted number holds a point or a comma."""
        if self._settled:
            return self._settled
        has_comma = any(_holds(cells, ",") for cells in wanted.values())
        if not has_comma and not any(_holds(cells, ".") for cells in wanted.values()):
            self._without_point.update(name for name, cells in wanted.items() if cells.null_count < len(cells))
            return None
        if not has_comma and self._separator == ",":
            self._settled = "."
            return "."
        numeric = {name: cells for name, cells in wanted.items() if _has_no_words(cells)}
        self._settled = self._shown(numeric, everything)
        if self._settled == "," and self._with_point:  # an earlier piece was read with a decimal point
            raise _ambiguity(wanted)
        return self._settled or self._presumed(numeric)

    def _shown(self, numeric: Mapping[str, Cells], everything: Sequence[Cells]) -> str | None:
        if evidence := _evidence(cells for name, cells in numeric.items() if name in self._named):
            return evidence.most_common(1)[0][0]
        filled = (cells for cells in map(cleaned, everything) if 2 * cells.null_count < len(cells))
        candidates = [cells for cells in filled if _has_no_words(cells)]
        evidence, certain = _evidence(candidates), _evidence(filter(_can_only_be_numbers, candidates))
        if len(evidence) == 1 and certain.total() >= min(2, len(everything[0])):
            return next(iter(evidence))
        with_points = {name: cells for name, cells in numeric.items() if _holds(cells, ".")}
        if evidence[","] and with_points and not evidence["."]:  # too little to trust or to ignore
            raise _ambiguity(with_points)
        return None

    def _presumed(self, numeric: Mapping[str, Cells]) -> str | None:
        """With nothing to go on, 1.234 is a decimal, unless it stands beside a number such as 987."""
        for name, cells in numeric.items():
            if _fit(cells, ".").false_count:
                continue
            if _holds(cells, ","):
                raise AmbiguousMark(name, cells, ",")
            if _evidence([cells])["."]:
                continue
            has_point = pc.match_substring(cells, ".")
            self._with_point.update([name] if has_point.true_count else [])
            self._without_point.update([name] if has_point.false_count else [])
            if name in self._with_point and name in self._without_point and self._separator != ",":
                raise AmbiguousMark(name, cells, r"\." if has_point.true_count else r"\d")
        if any(_holds(cells, ".") for cells in numeric.values()):
            return "."
        return next(iter(_evidence(numeric.values())), None)


def _ambiguity(columns: Mapping[str, Cells]) -> AmbiguousMark:
    name = next(name for name, cells in columns.items() if _holds(cells, ",") or _holds(cells, "."))
    return AmbiguousMark(name, columns[name], "[.,]")


def with_points(cells: Cells, mark: str | None) -> tuple[Cells, Flaw | None]:
    """Numbers respelled with a decimal point and no separators. Labels are left as they are."""
    if mark is None or (mark == "." and not _holds(cells, ",")):
        return cells, None
    fit = _fit(cells, mark)
    if not fit.false_count:
        return pc.replace_substring(pc.replace_substring(cells, _OTHER[mark], ""), mark, "."), None
    if not fit.true_count and _fit(cells, _OTHER[mark]).false_count:
        return cells, None
    position = pc.index(fit, False).as_py()
    return cells, Flaw(position, cells[position].as_py(), f"is not a number with the decimal mark {mark!r}")
