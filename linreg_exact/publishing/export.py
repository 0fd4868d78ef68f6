"""The suite as plain JSON and CSV, for a project that has no Python."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from linreg_exact import schemas
from linreg_exact.cases.case import Case
from linreg_exact.cases.catalogue import suite_version
from linreg_exact.cases.csv_files import csv_text, frame_rows
from linreg_exact.cases.yaml_files import FORMAT
from linreg_exact.checking.stored_values import confirm_stored_values
from linreg_exact.common.errors import LinregError
from linreg_exact.common.progress import Track, silently
from linreg_exact.common.writing import check_replaceable, write_atomically
from linreg_exact.publishing.citation import data_provenance, is_published
from linreg_exact.publishing.export_case import encode_case, exported_quantity

__all__ = ["exported_quantity", "write_export"]

_UNPUBLISHED = "unpublished"  # in place of the suite's version, for fixtures that are not ours
_EXPORTED_JSON_START = re.compile(
    rb'{\s*("format":\s*\d+,\s*"suite":\s*"[^"]*",\s*"(id|cases)":|"\$schema":[^}]*"title": "[^"]*linreg-exact)'
)


def write_export(folder: Path, cases: Sequence[Case], track: Track = silently) -> int:
    """Write `cases` to `folder`, and return their count. Only the files of an earlier export are replaced."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / "export.schema.json").exists():
        raise LinregError(f"{folder} holds other files. Export to an empty folder, or over an earlier export.")
    names = ["index.json", "export.schema.json", "protocol.schema.json"]
    names += [f"{case.id}.{suffix}" for case in cases for suffix in ("json", "csv")]
    check_replaceable((folder / name for name in names), _is_exported)
    for name in ("export", "protocol"):
        write_atomically(folder / f"{name}.schema.json", (schemas.FOLDER / f"{name}.schema.json").read_text("utf-8"))
    listed, versions = [], set()
    for case in track(cases, "exporting"):
        confirm_stored_values(case)
        versions.add(version := suite_version() if is_published(case) else _UNPUBLISHED)
        about = {"format": FORMAT, "suite": version, "id": case.id, "title": case.title, "catches": case.catches}
        document = json.dumps(about | encode_case(case), separators=(",", ":"))
        write_atomically(folder / f"{case.id}.json", document + "\n")
        write_atomically(folder / f"{case.id}.csv", csv_text(frame_rows(case.frame)))
        listed.append({"id": case.id, "file": f"{case.id}.json", "title": case.title, "data": data_provenance(case)})
    index = {"format": FORMAT, "suite": versions.pop() if len(versions) == 1 else _UNPUBLISHED, "cases": listed}
    write_atomically(folder / "index.json", json.dumps(index, indent=1) + "\n")
    return len(listed)


def _is_exported(path: Path) -> bool:
    """Return whether an export wrote `path`. A CSV file is recognized by the JSON file that is written before it."""
    try:
        with path.with_suffix(".json").open("rb") as file:
            return bool(_EXPORTED_JSON_START.match(file.read(500)))
    except OSError:
        return False
