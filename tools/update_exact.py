"""Rebuilds each fixture's exact values and tolerances. It never touches a value from R or NIST."""

import argparse
from pathlib import Path

from linreg_exact.cases.catalogue import find_cases, suite_version
from linreg_exact.cases.quantities import TABLES
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.grading.authoring import TOLERANCE_FIELDS, write_fixture
from linreg_exact.publishing.recording import with_exact


def update(case_id: str, path: Path, fixtures: Path, populate: bool, tables: list[str]) -> None:
    old = read_yaml(path)
    new = with_exact(case_id, old, fixtures, populate, tables)
    if fixtures == FIXTURES and old.get("since") != suite_version():
        for id_, entry in new["quantities"].items():
            before = old.get("quantities", {}).get(id_, {})
            if any(str(before.get(name)) != str(entry.get(name)) for name in TOLERANCE_FIELDS):
                entry["since"] = suite_version()  # so that an older baseline excuses it
    write_fixture(path, new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="GLOB")
    parser.add_argument("--fixtures", type=Path, default=FIXTURES)
    parser.add_argument(
        "--populate", action="store_true", help="add the standard quantities; a new case always gets them"
    )
    parser.add_argument("--table", action="append", default=[], choices=TABLES, help="add this further table too")
    options = parser.parse_args()
    for case_id, path in find_cases(options.fixtures, patterns=options.cases).items():
        update(case_id, path, options.fixtures, options.populate, options.table)


if __name__ == "__main__":
    main()
