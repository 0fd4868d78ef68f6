"""Finding fixtures and data sets. Nothing here needs numpy, so listing is instant."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from linreg_exact.cases.yaml_files import read_yaml
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.common.errors import FixtureError, LinregError, suggestion

FIRST_VERSION = "1.0.0"


def find_cases(folder: Path = FIXTURES, suites: Sequence[str] = (), patterns: Sequence[str] = ()) -> dict[str, Path]:
    """By id, which is the path within the folder. Every suite and pattern must match something."""
    if not folder.is_dir():
        raise FixtureError(f"There is no folder of fixtures at {folder}.")
    paths: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_fixture = path.suffix.lower() in (".yaml", ".yml") and not any(part[0] == "." for part in relative.parts)
        if is_fixture and relative.parts[0] not in ("data", "suite.yaml"):
            if len(relative.parts) == 1:
                raise FixtureError(f"{path} is in no suite. A fixture belongs at {folder}/SUITE/NAME.yaml.")
            if paths.setdefault(relative.with_suffix("").as_posix(), path) != path:
                raise FixtureError(f"{path} has the same id as another file.")
    if not paths:
        raise FixtureError(f"{folder} holds no fixtures. They belong at SUITE/NAME.yaml.")
    known = dict.fromkeys(map(suite_of, paths))
    for suite in suites:
        if suite not in known:
            raise LinregError(f"There is no suite {suite!r}. {suggestion(suite, known)}")
    paths = {case: path for case, path in paths.items() if is_selected(case, suites, ())}
    for pattern in patterns:
        if not any(is_selected(case, (), [pattern]) for case in paths):
            raise LinregError(f"No case matches {pattern!r}. {suggestion(pattern, paths)}")
    return {case: path for case, path in paths.items() if is_selected(case, (), patterns)}


def suite_of(case: str) -> str:
    """The suite that a case's id names."""
    return case.partition("/")[0]


def is_selected(case: str, suites: Sequence[str], patterns: Sequence[str]) -> bool:
    """A pattern may leave out the suite."""
    names = (case, case.partition("/")[2])
    matches = any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)
    return (not suites or suite_of(case) in suites) and (matches or not patterns)


def title_of(path: Path) -> str:
    """A fixture's title, without reading the rest of it."""
    head = read_yaml(path, until="title")
    if not isinstance(head, dict) or not isinstance(head.get("title"), str):
        raise FixtureError(f"{path} has no title.")
    return str(head["title"])


@cache
def suite_record() -> dict[str, Any]:
    """The bundled suite's version and errata."""
    return dict(read_yaml(FIXTURES / "suite.yaml"))


def is_later(version: str, other: str) -> bool:
    """Whether one version of the suite came after another."""
    return [int(part) for part in version.split(".")] > [int(part) for part in other.split(".")]


def suite_version() -> str:
    """The bundled suite's."""
    return str(suite_record()["version"])


def data_record(data_file: Path) -> dict[str, str]:
    """A data set's origin, terms and checksum, from the catalogue beside it."""
    catalogue = data_file.with_name("catalogue.yaml")
    listed = _catalogue(catalogue, catalogue.stat().st_mtime_ns) if catalogue.exists() else {}
    return dict(listed.get(data_file.name.partition(".csv")[0], {}))


@lru_cache(maxsize=8)
def _catalogue(path: Path, _modified: int) -> dict[str, Any]:
    return dict(read_yaml(path).get("sets", {}))
