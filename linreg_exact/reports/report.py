"""A whole check, as Python callers hold it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from linreg_exact.checking.run import Run
from linreg_exact.reports import machine, page, terminal


@dataclass(frozen=True)
class Report:
    """It is true if everything conforms, and it prints as `linreg-exact check` does."""

    runs: Sequence[Run]

    @property
    def passed(self) -> bool:
        """Whether the command would exit 0."""
        return all(run.passed for run in self.runs)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return terminal.check_text(self.runs)

    def to_json(self) -> str:
        """Every outcome and finding, as `--json` writes them."""
        return json.dumps(machine.to_json(self.runs), indent=1)

    def to_junit(self) -> str:
        """A test for each case, as `--junit` writes them."""
        return machine.to_junit(self.runs)

    def to_html(self) -> str:
        """The scoreboard page."""
        return page.to_html(self.runs)
