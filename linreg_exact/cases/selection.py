"""Which cases to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from linreg_exact.cases.case import Case
from linreg_exact.cases.catalogue import find_cases, is_selected, suite_of
from linreg_exact.cases.fixtures import load_case
from linreg_exact.common.bundled import FIXTURES
from linreg_exact.common.progress import Track, silently


@dataclass(frozen=True)
class Selection:
    """A folder of fixtures, or None for the bundled one, and any suites and patterns to narrow it to."""

    fixtures: Path | None = None
    suites: Sequence[str] = ()
    patterns: Sequence[str] = ()

    def paths(self) -> dict[str, Path]:
        """Each case's file, by its id."""
        return find_cases(self.fixtures or FIXTURES, self.suites, self.patterns)

    def load(self, track: Track = silently) -> list[Case]:
        """The cases themselves."""
        return [load_case(case, path) for case, path in track(list(self.paths().items()), "reading")]

    def includes(self, case: str) -> bool:
        """Whether this id would be selected. A baseline may also hold cases from another folder of fixtures."""
        has_suite = ((self.fixtures or FIXTURES) / suite_of(case)).is_dir()
        return has_suite and is_selected(case, self.suites, self.patterns)
