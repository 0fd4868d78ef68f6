"""The counterpart in Python of `linreg-exact check`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from linreg_exact.cases.selection import Selection
from linreg_exact.checking.implementations import TIMEOUT, Command, Target
from linreg_exact.checking.session import Options, run_check
from linreg_exact.grading.levels import Level
from linreg_exact.reports.report import Report

Names = str | Sequence[str]
PathLike = str | os.PathLike[str]


def as_list(names: Names) -> list[str]:
    """One name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def check(
    *implementations: str | Callable[..., Any],
    command: Names = (),
    suite: Names = (),
    case: Names = (),
    fixtures: PathLike | None = None,
    accept: Names = (),
    require: str | None = None,
    baseline: PathLike | None = None,
    update_baseline: bool = False,
    timeout: float = TIMEOUT,
    digits: int | None = None,
) -> Report:
    """An implementation is a function, a built-in name or "module:function". With none, our own engines."""
    targets: list[Target] = [*implementations, *map(Command, as_list(command))]
    selection = Selection(None if fixtures is None else Path(fixtures), as_list(suite), as_list(case))
    path = None if baseline is None else Path(baseline)
    level = None if require is None else Level.named(require)
    options = Options(as_list(accept), level, path, update_baseline, timeout, digits)
    return Report(run_check(targets, selection, options))
