"""Appends newly published quantities to tests/published.tsv, the ledger that keeps ids and values permanent.

A line vouches for a case's inputs and for its first so many quantities, in the order that they were published.
It also rewrites fixtures/confirmed.txt, which spares each command from confirming the bundled cases again.
"""

import hashlib
import json
from pathlib import Path

from linreg_exact.cases.catalogue import find_cases, suite_record
from linreg_exact.cases.fixtures import load_case
from linreg_exact.cases.questions import FIELDS
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.checking.stored_values import CONFIRMED, against_stored, checksum
from linreg_exact.common.bundled import data_sets

LEDGER = Path(__file__).parent.parent / "tests" / "published.tsv"
INPUTS = ("data", "factors", "storage", "formula", "weights", "nested", "new", "level", "alternative")
LATER_INPUTS = ("rows", "subset", "contrasts", *FIELDS)  # they count only where present, so that older lines still hold


def fingerprint(case_id: str, document: dict, count: int, errata: list[dict]) -> str:
    """An erratum stands in the old value, so a listed correction keeps the fingerprint."""
    inputs = {field: document.get(field) for field in INPUTS}
    inputs |= {field: document[field] for field in LATER_INPUTS if field in document}
    if isinstance(document["data"], str):
        inputs["data"] = hashlib.sha256(data_sets()[document["data"]].read_bytes()).hexdigest()
    was = {entry["quantity"]: entry["was"] for entry in reversed(errata) if entry["case"] == case_id}
    values = [(id_, was.get(id_, entry["exact"]), entry.get("steps")) for id_, entry in document["quantities"].items()]
    return hashlib.sha256(json.dumps([inputs, values[:count]]).encode()).hexdigest()[:20]


def entries() -> list[tuple[str, int, str]]:
    lines = (line.split("\t") for line in LEDGER.read_text().splitlines())
    return [(case_id, int(count), digest) for case_id, count, digest in lines]


def main() -> None:
    counts = {case_id: count for case_id, count, _ in entries()}
    with LEDGER.open("a") as ledger:
        for case_id, path in find_cases().items():
            if (count := len((document := read_yaml(path))["quantities"])) > counts.get(case_id, 0):
                print(
                    case_id,
                    count,
                    fingerprint(case_id, document, count, suite_record()["errata"]),
                    sep="\t",
                    file=ledger,
                )
    CONFIRMED.write_text("".join(f"{line}\n" for line in confirmed_checksums()))


def confirmed_checksums() -> list[str]:
    cases = [load_case(case_id, path) for case_id, path in find_cases().items()]
    for case in cases:
        if failures := [outcome for outcome in against_stored(case, case.exact) if outcome.fails]:
            raise SystemExit(f"{case.id}: {failures[0].id}: {failures[0].detail}")
    return sorted(map(checksum, cases))


if __name__ == "__main__":
    main()
