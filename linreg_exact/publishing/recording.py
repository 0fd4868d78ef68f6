"""Writing a complete fixture. `linreg-exact record` and the tools that build our own suites share this."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from linreg_exact.cases.case import Case
from linreg_exact.cases.csv_files import cells, csv_text, frame_rows
from linreg_exact.cases.fixtures import case_from
from linreg_exact.cases.quantities import QUANTITIES, ROW, TERM, names_with
from linreg_exact.checking.own_engines import comparable, printed_text
from linreg_exact.common.errors import DataError, LinregError
from linreg_exact.common.writing import write_atomically
from linreg_exact.data.columns import Labels
from linreg_exact.data.frame import Frame
from linreg_exact.grading.authoring import TOLERANCE_FIELDS, telling_rows, with_quantities, worked_out, write_fixture
from linreg_exact.publishing.r_answers import start_r, with_r

_MOST_INLINE_CELLS = 2_000  # more go in a CSV file beside the suites


def with_exact(
    case_id: str, document: Mapping[str, Any], folder: Path, populate: bool = False, tables: Sequence[str] = ()
) -> dict[str, Any]:
    """A fixture, with its exact values and tolerances worked out afresh. Values from R or NIST are left alone.

    It gains the standard quantities, and those of the further tables, if it has none or if `populate` is set.
    """
    case, entries = case_from(case_id, document, folder), dict(document.get("quantities", {}))
    if populate or not entries:
        # A ladder's rungs differ in one number, so they leave the per-row quantities to other cases.
        names = [name for name in names_with(tables) if not (case.ladder and {ROW, TERM} & set(QUANTITIES[name].axes))]
        case = with_quantities(case, telling_rows(case), names)
    for id_, worked in worked_out(case).items():
        entries[id_] = {
            name: text for name, text in entries.get(id_, {}).items() if name not in (*TOLERANCE_FIELDS, "attainable")
        }
        entries[id_] |= worked
    sources = {name: dict(source) for name, source in document.get("sources", {}).items()}
    for name, source in case.sources.items():
        if source.differs:
            sources[name]["exact_text"] = "\n".join(comparable(printed_text(case, source, case.exact))) + "\n"
    return {**document, "quantities": entries} | ({"sources": sources} if sources else {})


def case_id_for(path: Path) -> str:
    """The id that a fixture at this path will have. A path that could not be one is an error."""
    if path.suffix.lower() not in (".yaml", ".yml") or len(path.parts) < 2 or path.parent.name in ("", "..", "data"):
        raise LinregError(f"A fixture belongs at FOLDER/SUITE/NAME.yaml, such as mine/lab/trial.yaml, and not {path}.")
    return f"{path.parent.name}/{path.stem}"


def record(model: Case, path: Path, ask_r: bool = False, tables: Sequence[str] = ()) -> list[Path]:
    """Writes a model on the user's data as a fixture that needs no other input, and gives the files written."""
    case_id, document = case_id_for(path), _inputs(model)
    files: dict[Path, str] = {}
    if model.frame.length * len(model.frame.heads) > _MOST_INLINE_CELLS:
        text = csv_text(frame_rows(model.frame))
        # The name holds a checksum, so that no other fixture's data can be overwritten.
        document["data"] = f"{path.stem.replace('.', '-')}-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
        files[Path("data", f"{document['data']}.csv")] = text
    else:
        document["data"] = _columns(model.frame)
    with TemporaryDirectory() as scratch:  # so that a failure leaves nothing behind
        for name, text in files.items():
            write_atomically(Path(scratch, name), text)
        document = with_exact(case_id, document, Path(scratch), tables=tables)
        case = case_from(case_id, document, Path(scratch))
        _check_same_model(model, case)
        if lacking := [table for table in tables if table not in case.tables]:
            raise LinregError(f"This model has no {lacking[0]}. `linreg-exact fit` with the same options says why.")
        if ask_r:
            with closing(start_r()) as r:
                document = with_r(r, case, document)
    for name, text in files.items():
        write_atomically(path.parent.parent / name, text)
    write_fixture(path, document)
    return [path, *(path.parent.parent / name for name in files)]


def _columns(frame: Frame) -> dict[str, list[str]]:
    return {name: [cell for block in frame.blocks() for cell in cells(block.columns[name])] for name in frame.heads}


def _inputs(model: Case) -> dict[str, Any]:
    specification, frame = model.specification, model.frame
    factors = {
        name: {"levels": head.in_order(set(frame.values(name)) - {None})}
        | ({"ordered": "true"} if head.ordered else {})
        for name, head in frame.heads.items()
        if isinstance(head, Labels) and not head.logical
    }
    fields = {
        "title": model.title,
        "factors": factors,
        "formula": specification.formula.whole.place.text,
        **model.options,
        "nested": model.nested and model.nested.whole.place.text,
        "new": model.new and _columns(model.new),
        "level": repr(float(model.level)),
    }
    return {name: value for name, value in fields.items() if value}


def _check_same_model(given: Case, stored: Case) -> None:
    """Text cannot hold all that a typed file can, such as a label "NA", or the rounding of float32."""
    first, second = (
        [(model.nobs, model.terms, *map(str, model.estimates)) for model in (values.model, values.smaller) if model]
        for values in (given.exact, stored.exact)
    )
    if first != second:
        raise DataError(
            "The data would give another fit once they were written as text, so nothing was recorded. The cause can "
            "be a label that is spelled NA, a float32 column that is aliased, or text that is used both as labels "
            "and in as.numeric()."
        )
