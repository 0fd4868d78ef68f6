"""From a fixture file to a case."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from linreg_exact.cases.case import Case, Expected, Rung, Source
from linreg_exact.cases.catalogue import FIRST_VERSION, data_record
from linreg_exact.cases.csv_files import as_text_cell
from linreg_exact.cases.migrations import has_spelled_dates, migrate_case
from linreg_exact.cases.quantities import QuantityId
from linreg_exact.cases.questions import Questions
from linreg_exact.cases.rules import make_columns
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.common.arguments import probability
from linreg_exact.common.bundled import FIXTURES, data_sets
from linreg_exact.common.errors import FixtureError, LinregError, suggestion
from linreg_exact.data.columns import Column, Labels, Numbers
from linreg_exact.data.frame import Block, Frame
from linreg_exact.data.read.options import FileOptions
from linreg_exact.data.read.sources import from_arrays, load
from linreg_exact.data.wanted import EVERYTHING, Text
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Variable
from linreg_exact.formula.specification import Specification
from linreg_exact.formula.terms import Formula
from linreg_exact.schemas import violation


def load_case(case_id: str, path: Path) -> Case:
    """The case in a fixture file. Anything amiss in the file is an error."""
    document = read_yaml(path)
    if problem := violation(document, "fixture"):
        raise FixtureError(f"{path}: {problem}.")
    try:
        case = replace(case_from(case_id, document, path.parents[case_id.count("/")]), path=path)
        case = migrate_case(case)
        _check_quantities(case)
    except LinregError as error:
        raise FixtureError(f"{path}: {error}") from None
    return case


def case_from(case_id: str, document: Mapping[str, Any], folder: Path = FIXTURES) -> Case:
    """`document` is a fixture's content, with every scalar as text."""
    specification = Specification.from_fields(document)
    nested = Formula.parse(document["nested"]) if "nested" in document else None
    questions = Questions.from_fields(document)
    wanted = (specification.wanted.merge(nested.wanted) if nested else specification.wanted).grouping_by(
        questions.clusters
    )
    data, factors = document["data"], document.get("factors", {})
    is_by_rule = not isinstance(data, str) and all(isinstance(rule, str) for rule in data.values())
    if is_by_rule != ("rows" in document):
        raise FixtureError("Rules under `data` need `rows`, and `rows` needs them.")
    if is_by_rule:
        data = make_columns(data, int(document["rows"]), document.get("storage"))
    data_file = _data_file(data, folder) if isinstance(data, str) else None
    frame = _read_once(data_file, data_file.stat().st_mtime_ns) if data_file else from_arrays(data)
    frame = _unescape_names(frame, wanted.names)
    if unknown := [name for name in factors if name not in frame.heads]:
        raise FixtureError(f"`factors` names no column in {unknown[0]!r}. {suggestion(unknown[0], frame.heads)}")
    labels = [name for name, head in frame.heads.items() if isinstance(head, Labels) and not head.logical]
    ladder = document.get("ladder")
    return Case(
        id=case_id,
        specification=specification,
        frame=load(_with_factors(frame, factors), wanted),
        quantities={QuantityId.parse(id_): _expected(entry) for id_, entry in document.get("quantities", {}).items()},
        title=document["title"],
        catches=document.get("catches", ""),
        new=_with_factors(from_arrays(document["new"], EVERYTHING.reading(labels, Text.LABELS)), factors)
        if "new" in document
        else None,
        nested=nested,
        level=probability(document.get("level", "0.95")),
        alternative=document.get("alternative", "two.sided"),
        storage=document.get("storage"),
        ladder=ladder and Rung(ladder["name"], float(ladder["step"]), QuantityId.parse(ladder["quantity"])),
        sources={name: Source(**source) for name, source in document.get("sources", {}).items()},
        data_file=data_file,
        data_source={name: document[name] for name in ("origin", "terms") if name in document},
        since=document.get("since", FIRST_VERSION),
        questions=questions,
    )


def _data_file(name: str, folder: Path) -> Path:
    known = data_sets() | data_sets(folder)
    known |= {path.name: path for path in known.values()}
    if name not in known:
        raise FixtureError(f"There is no data set {name!r} in {folder / 'data'}. {suggestion(name, known)}")
    return known[name]


@lru_cache(maxsize=64)
def _read_once(path: Path, _modified: int) -> Frame:
    recorded = data_record(path).get("sha256")
    if recorded and recorded != hashlib.sha256(path.read_bytes()).hexdigest():
        raise FixtureError(f"{path} has changed: its checksum is not the one in the catalogue beside it.")
    return load(path, EVERYTHING, FileOptions(is_literal=True)).in_memory()


def _expected(entry: Mapping[str, Any]) -> Expected:
    digits = int(entry["digits"]) if "digits" in entry else None
    attainable = float(entry["attainable"]) if "attainable" in entry else None
    scale = Decimal(entry.get("scale", 0)).copy_abs()
    return Expected(**{**entry, "digits": digits, "attainable": attainable, "scale": scale})


def _with_factors(frame: Frame, factors: Mapping[str, Any]) -> Frame:
    """Return `frame` with the levels in `factors`. Other text is a factor too, as the protocol has no text type."""

    def convert_column(block: Block, name: str) -> Column:
        if name not in factors:
            column = block.columns[name]
            return replace(column, is_text=False) if isinstance(column, Labels) else column
        labels, levels = Doubles(block).labels(Variable(name)), tuple(factors[name]["levels"])
        # A CSV file holds a label such as +ve after an apostrophe, so that a spreadsheet keeps it as text.
        codes = {spell(level): code for spell in (as_text_cell, str) for code, level in enumerate(levels)}
        if unlisted := [level for level in labels.used_levels() if level not in codes]:
            raise FixtureError(f"Column {name!r} holds {unlisted[0]!r}, which is not among its levels.")
        recoded = np.array([*(codes.get(level, -1) for level in labels.levels), -1])[labels.codes]
        return Labels(recoded, levels, ordered=factors[name].get("ordered") == "true")

    doubts = {
        name: doubt
        for name, doubt in frame.doubts.items()
        if name not in factors and not has_spelled_dates(frame, name)
    }
    converted = frame.mapped(lambda block: {name: convert_column(block, name) for name in block.columns})
    return replace(converted, doubts=doubts).in_memory()


def _unescape_names(frame: Frame, names: Sequence[str]) -> Frame:
    """Return `frame` with `names` in place of the header cells that `as_text_cell` makes of them."""
    renamed = {as_text_cell(name): name for name in names if name not in frame.heads}
    return frame.mapped(lambda block: {renamed.get(name, name): column for name, column in block.columns.items()})


def _check_quantities(case: Case) -> None:
    """An id that the model lacks is an error, whether or not the implementation at hand would be asked for it."""
    values = case.outline
    for id_, expected in case.quantities.items():
        if bool(expected.steps) != (not id_.quantity.is_asked):
            raise FixtureError(f"{id_}: `steps` belongs to the steps[...] quantities, and each needs it.")
        if not (expected.exact or expected.r or expected.certified or expected.printed):
            raise FixtureError(f"{id_} has nothing to check. Give it `exact`, `r`, `printed` or `certified`.")
        if unknown := [source for source in expected.printed if source not in case.sources]:
            raise FixtureError(f"{id_} is printed by {unknown[0]!r}, which is not under `sources`.")
        if id_.key not in values.keys(id_.quantity) or not id_.quantity.applies(values):
            values[id_]  # which says what is lacking
    if case.ladder and case.ladder.quantity not in case.quantities:
        raise FixtureError(f"The ladder's quantity {case.ladder.quantity} is not among the quantities.")
    if case.storage and not fits_storage(case.frame, case.storage):
        raise FixtureError(f"The data do not fit the storage type {case.storage}.")


@np.errstate(all="ignore")
def fits_storage(frame: Frame, storage: str) -> bool:
    """Whether every column is numbers that this numpy type holds exactly."""
    if not all(isinstance(head, Numbers) for head in frame.heads.values()):
        return False
    return all((frame.values(name).astype(storage) == frame.values(name)).all() for name in frame.heads)
