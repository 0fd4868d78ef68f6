"""A filled-in results file, as an implementation."""

from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path

from linreg_exact.adapters.messages import FEATURES, Declaration
from linreg_exact.cases.case import Case
from linreg_exact.cases.quantities import name_in
from linreg_exact.cases.yaml_files import FORMAT
from linreg_exact.common.errors import FixtureError, suggestion
from linreg_exact.data.read.files import explaining_failures, find_table
from linreg_exact.data.read.options import FileOptions
from linreg_exact.data.wanted import Wanted
from linreg_exact.grading.digits import Value
from linreg_exact.grading.explanations import Explainer
from linreg_exact.grading.grader import Answer, Grader, in_full
from linreg_exact.grading.outcomes import Outcome

COLUMNS = ("format", "case", "quantity", "value")
_UNDEFINED = ("na", "nan", ".", "#n/a", "#div/0!", "#num!", "#value!")  # R's, SAS's and Stata's, and spreadsheets'


class ResultsFile:
    """An empty cell is a quantity that the tool does not have."""

    def __init__(self, path: Path, known_cases: Iterable[str], encoding: str | None = None) -> None:
        self._path, self._values = path, _read_results(path, FileOptions(encoding=encoding))
        known = list(known_cases)
        if unknown := [case for case in self._values if case not in known]:
            raise FixtureError(f"{path}: there is no case {unknown[0]!r}. {suggestion(unknown[0], known)}")
        names = dict.fromkeys(name_in(quantity) for values in self._values.values() for quantity in values)
        self.declaration = Declaration(path.stem, "formula", tuple(names), FEATURES)
        self.arguments: tuple[str, ...] = ("--results", str(path))
        self._explainer = Explainer(self._plain_outcomes)

    def grade(self, case: Case) -> list[Outcome]:
        return self._explainer.explained(self._plain_outcomes(case))

    def _plain_outcomes(self, case: Case) -> list[Outcome]:
        values = self._values.get(case.id, {})
        if unknown := [quantity for quantity in values if quantity not in case.quantities]:
            raise FixtureError(
                f"{self._path}: {case.id} has no {unknown[0]!r}. {suggestion(unknown[0], case.quantities)}"
            )
        given = {id_: values[id_] for id_ in case.quantities if id_ in values and id_.quantity.is_asked}
        return in_full(case, Grader(case, case.in_doubles.exact).outcomes(Answer(given, given)))

    def admits(self, case: Case) -> bool:
        return True

    def restart(self) -> bool:
        return False

    def close(self) -> None:
        """There is nothing to release."""


def _read_results(path: Path, options: FileOptions) -> dict[str, dict[str, Value]]:
    if not path.is_file():
        raise FixtureError(f"There is no results file at {path}.")
    wanted = Wanted(COLUMNS[1:], optional=COLUMNS[:1])
    with explaining_failures(path, options):
        layout = find_table(path, wanted, options)
        positions = wanted.select(layout.header, str(path))
        layout.check_records()
        rows = [
            (line, {name: cells[index].strip() for name, index in positions.items()})
            for line, cells in layout.records()
        ]
    has_commas = not any("." in row["value"] for _, row in rows if row["value"] != ".")
    results: dict[str, dict[str, Value]] = {}
    for line, row in rows:
        place = f"{path}, line {line}"
        if row.get("format", "") not in ("", str(FORMAT)):
            raise FixtureError(f"{place} has format {row['format']!r}, and this release reads format {FORMAT}.")
        if not (text := row["value"]):
            continue
        if row["quantity"] in (values := results.setdefault(row["case"].removeprefix("'"), {})):
            raise FixtureError(f"{place}: {row['quantity']} of {row['case']} appears twice.")
        try:
            number = None if text.lower() in _UNDEFINED else float(text.replace(",", ".") if has_commas else text)
        except ValueError:
            raise FixtureError(
                f"{place}, column 'value': {text[:40]!r} is not a number. Use NA if it is undefined."
            ) from None
        values[row["quantity"]] = None if number is None else Decimal(number)
    return results
