"""For tools that cannot be scripted: each case's data as CSV, and a results file to fill in."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from linreg_exact.cases.case import Case
from linreg_exact.cases.csv_files import as_text_cell, csv_text, frame_rows
from linreg_exact.cases.questions import FIELDS, option_text
from linreg_exact.cases.yaml_files import FORMAT
from linreg_exact.checking.results_file import COLUMNS
from linreg_exact.common.errors import LinregError
from linreg_exact.common.writing import check_replaceable, write_atomically
from linreg_exact.formula.deparse import deparse

_MODEL_COLUMNS = (
    "case",
    "data",
    "formula",
    "weights",
    "level",
    "alternative",
    "new",
    "nested",
    "design",
    "subset",
    "contrasts",
    *FIELDS,
)


def write_template(folder: Path, cases: Sequence[Case]) -> Path:
    """Gives the path of the results file."""
    results = folder / "results.csv"
    if results.exists():
        raise LinregError(f"{results} exists, and may hold your results. Move it, or choose another folder.")
    files: dict[Path, str] = {}
    rows = [_add_case(files, folder, case) for case in cases]
    files[folder / "cases.csv"] = csv_text([_MODEL_COLUMNS, *rows])
    earlier_paths = _list_earlier_paths(folder)
    check_replaceable(files, lambda path: path in earlier_paths or path.read_bytes() == files[path].encode())
    for path, text in files.items():
        write_atomically(path, text)
    wanted = ((case.id, id_) for case in cases for id_ in case.quantities if id_.quantity.is_asked)
    write_atomically(results, csv_text([COLUMNS, *((FORMAT, as_text_cell(case), id_, "") for case, id_ in wanted)]))
    return results


def _list_earlier_paths(directory: Path) -> set[Path]:
    """Return the files of an earlier template in `directory`: its cases.csv, and the tables which that lists."""
    index = directory / "cases.csv"
    lines = index.read_text(encoding="utf-8", errors="replace").splitlines() if index.is_file() else []
    if not lines or not lines[0].startswith(",".join(_MODEL_COLUMNS[:8])):  # those of every release
        return set()
    return {
        index,
        *(directory / (row.get(name) or "") for row in csv.DictReader(lines) for name in ("data", "new", "design")),
    }


def _add_case(files: dict[Path, str], folder: Path, case: Case) -> list[str]:
    """Add the text of each table of `case` to `files`, and return its row of cases.csv."""
    tables = {
        "data": (f"{case.id}.csv", frame_rows(case.frame)),
        "new": (f"{case.id}.new.csv", frame_rows(case.new) if case.new else []),
        "design": (f"{case.id}.design.csv", _design_rows(case)),
    }
    cells = dict.fromkeys(_MODEL_COLUMNS, "") | {name: option_text(value) for name, value in case.options.items()}
    cells |= {
        "case": case.id,
        "formula": deparse(case.specification.formula.whole),
        "level": str(float(case.level)),
        "alternative": case.alternative,
        "nested": deparse(case.nested.whole) if case.nested else "",
    }
    for column, (name, rows) in tables.items():
        cells[column] = name if rows else ""
        if rows:
            files[folder / name] = csv_text(rows)
    return [as_text_cell(cells[column]) for column in _MODEL_COLUMNS]


def _design_rows(case: Case) -> list[Sequence[Any]]:
    """The complete rows, for a tool that has no formulas: each one's number, response and columns of the design."""
    design = case.in_doubles.exact.model.design
    named = {design.response_name: design.response, "(weights)": design.weights, "(offset)": design.offset}
    columns = [(name, values) for name, values in named.items() if values] + [
        (each.name, each.values) for each in design.columns
    ]
    cells = [design.sample.doubles(values).tolist() for _, values in columns]
    header = ["(row)", *(as_text_cell(name) for name, _ in columns)]
    return [header, *zip((design.sample.positions() + 1).tolist(), *cells, strict=True)]
