"""Records R's answers in the fixtures: each value to 17 digits, and the printed blocks that no document gives."""

import argparse
from contextlib import closing
from pathlib import Path

from linreg_exact.cases.catalogue import find_cases
from linreg_exact.cases.fixtures import load_case
from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.common.errors import AdapterError
from linreg_exact.grading.authoring import write_fixture
from linreg_exact.publishing.r_answers import start_r, with_r


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="GLOB")
    parser.add_argument("--fixtures", type=Path, default=FIXTURES)
    options = parser.parse_args()
    with closing(start_r()) as r:
        for case_id, path in find_cases(options.fixtures, patterns=options.cases).items():
            try:
                write_fixture(path, with_r(r, load_case(case_id, path), read_yaml(path)))
            except AdapterError as refusal:
                print(refusal)


if __name__ == "__main__":
    main()
