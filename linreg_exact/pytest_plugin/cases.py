"""What stands behind the pytest plugin's `linreg_case`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from linreg_exact.cases.fixtures import load_case
from linreg_exact.cases.selection import Selection
from linreg_exact.checking.baselines import Baseline, RecordedCase, update_baseline
from linreg_exact.checking.implementations import TIMEOUT, Command, Implementation, Target, open_implementation
from linreg_exact.checking.regressions import compare
from linreg_exact.checking.run import Run, run_cases
from linreg_exact.checking.session import Options, record
from linreg_exact.checking.stored_values import confirm_stored_values
from linreg_exact.common.errors import LinregError, Notice
from linreg_exact.grading.levels import Level
from linreg_exact.reports import terminal
from linreg_exact.reports.wording import safe
from linreg_exact.verifying.check import Names, PathLike, as_list


class _Mark:
    """What one mark's tests share. The implementation is started only when one of them runs."""

    def __init__(self, config: pytest.Config, target: Target, options: Options, fixtures: Path | None) -> None:
        self._config, self._target, self._options, self._fixtures = config, target, options, fixtures
        self.baseline = Baseline.read(options.baseline) if options.baseline and not options.update_baseline else None
        self._recorded: dict[str, RecordedCase] = {}

    @cached_property
    def _implementation(self) -> Implementation:
        implementation = open_implementation(self._target, self._options.timeout)
        self._config.add_cleanup(self._finish)
        return implementation

    def _finish(self) -> None:
        self._implementation.close()
        if self._options.baseline and self._recorded:
            update_baseline(
                self._options.baseline, self._implementation.declaration.name, self._recorded, lambda case: False
            )

    def run(self, id_: str, path: Path) -> Run:
        options, baseline, case = self._options, self.baseline, self._options.apply_digits(load_case(id_, path))
        confirm_stored_values(case)
        run = run_cases(self._implementation, [case], options.accept, experiment=not options.baseline)
        if options.update_baseline:
            self._recorded[id_] = recorded = record(self._implementation, case, run.cases[id_])
            baseline = Baseline(run.declaration.name, recorded.suite, {id_: recorded})
        comparison = compare(baseline, run.cases, lambda case: False, options.max_level) if baseline else None
        # A test is one case, so `require` only limits which failures count.
        return replace(options.configure_run(run, self._fixtures), comparison=comparison, must_reach_level=False)


@dataclass
class CaseUnderTest:
    """The value of `linreg_case`."""

    id: str
    path: Path
    mark: _Mark
    was_checked: bool = False

    def check(self) -> None:
        """Fails on a fault, and skips what is unsupported. A known or unrequired failure is an expected one."""
        self.was_checked = True
        run = self.mark.run(self.id, self.path)
        if run.has_faults:
            pytest.fail("\n".join([safe(run.first_fault), *terminal.explanation(run)]), pytrace=False)
        for change in run.comparison.improvements if run.comparison else ():
            warnings.warn(Notice(f"{change.case}: {change.message}. Update the baseline."), stacklevel=2)
        if run.failures:
            standing = (
                "above the required level"
                if not run.faults
                else "known failure"
                if run.comparison and run.comparison.known
                else "newer than the baseline"
            )
            pytest.xfail(f"{standing}: {safe(run.findings[0].cause)}")
        if not run.graded:
            pytest.skip(terminal.why_nothing_was_graded(run))


def cases_for(metafunc: pytest.Metafunc) -> dict[str, CaseUnderTest]:
    """Those that a test's mark selects, by id."""
    mark = metafunc.definition.get_closest_marker("linreg_exact")
    try:
        if mark is None:
            raise LinregError("linreg_case needs a mark: @pytest.mark.linreg_exact(implementation=your_function)")
        return _cases(metafunc.config, metafunc.definition.path.parent, *mark.args, **mark.kwargs)
    except LinregError as error:
        message = str(error)
    pytest.fail(message, pytrace=False)


def _cases(
    config: pytest.Config,
    folder: Path,
    implementation: str | Callable[..., Any] | None = None,
    *,
    command: str | None = None,
    suite: Names = (),
    case: Names = (),
    fixtures: PathLike | None = None,
    baseline: PathLike | None = None,
    accept: Names = (),
    require: str = "extreme",
    timeout: float = TIMEOUT,
    digits: int | None = None,
) -> dict[str, CaseUnderTest]:
    """Paths are taken from the test file's folder."""
    if (implementation is None) == (command is None):
        raise LinregError("The linreg_exact mark needs one of implementation= and command=.")
    path = None if baseline is None else folder / baseline
    update = path is not None and config.getoption("--linreg-update-baseline")
    if path and not update and not path.exists():
        raise LinregError(f"There is no baseline at {path}. Record one with pytest --linreg-update-baseline.")
    options = Options(as_list(accept), Level.named(require), path, update, timeout, digits)
    fixtures_directory = None if fixtures is None else folder / fixtures
    mark = _Mark(config, implementation or Command(str(command)), options, fixtures_directory)
    paths = Selection(fixtures_directory, as_list(suite), as_list(case)).paths()
    if mark.baseline and mark.baseline.cases.keys().isdisjoint(paths):
        raise LinregError(f"None of the selected cases is in {baseline}. Record them with --linreg-update-baseline.")
    return {id_: CaseUnderTest(id_, fixture, mark) for id_, fixture in paths.items()}
