"""A whole check: select the cases, run each implementation, and compare with a baseline or record one."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

from linreg_exact.api.backends import ENGINES
from linreg_exact.cases.case import Case
from linreg_exact.cases.selection import Selection
from linreg_exact.checking.baselines import Baseline, RecordedCase, record_case, update_baseline
from linreg_exact.checking.implementations import TIMEOUT, External, Implementation, Target, open_implementation
from linreg_exact.checking.own_engines import PRECISE
from linreg_exact.checking.regressions import compare
from linreg_exact.checking.run import Run, run_cases
from linreg_exact.checking.stored_values import confirm_stored_values
from linreg_exact.checking.variants import regraded
from linreg_exact.common.errors import LinregError
from linreg_exact.common.precision import DOUBLE
from linreg_exact.common.progress import Track, silently
from linreg_exact.grading.conventions import accepting, check_conventions
from linreg_exact.grading.levels import Level
from linreg_exact.grading.outcomes import Outcome


@dataclass(frozen=True)
class Options:
    """How to judge a run. They are those of `linreg-exact check`."""

    accept: Sequence[str] = ()
    require: Level | None = None  # None counts every failure, and requires no coverage
    baseline: Path | None = None
    update_baseline: bool = False
    timeout: float = TIMEOUT
    digits: int | None = None  # None for the default of the implementation's precision
    encoding: str | None = None  # of a results file

    def __post_init__(self) -> None:
        check_conventions(self.accept)
        is_integer = isinstance(self.digits, Integral) and not isinstance(self.digits, bool)
        if self.digits is not None and not (is_integer and 1 <= self.digits <= DOUBLE.most_digits):
            raise LinregError(f"digits must be an integer from 1 to {DOUBLE.most_digits}, got {self.digits!r}.")
        if self.update_baseline and not self.baseline:
            raise LinregError("Updating a baseline needs its file: add --baseline FILE.")
        if self.baseline and (self.baseline.exists() or not self.update_baseline):
            Baseline.read(self.baseline)  # so as to fail before the long part

    @property
    def max_level(self) -> Level:
        """The highest level at which a failure counts."""
        return Level.EXTREME if self.require is None else self.require

    def apply_digits(self, case: Case) -> Case:
        """Return `case` with the required number of digits."""
        return case if self.digits is None else replace(case, digits=int(self.digits))

    def configure_run(self, run: Run, fixtures: Path | None) -> Run:
        """Return `run` with these options, and with the arguments that its repeat commands need."""
        values = [
            *(("--accept", name) for name in self.accept),
            ("--digits", self.digits),
            ("--timeout", None if self.timeout == TIMEOUT else self.timeout),
            ("--encoding", self.encoding),
        ]
        return replace(
            run,
            arguments=(*run.arguments, *(("--fixtures", str(fixtures)) if fixtures else ())),
            grading_arguments=[word for flag, value in values if value is not None for word in (flag, str(value))],
            required=self.max_level,
            must_reach_level=self.require is not None,
            digits=None if self.digits is None else int(self.digits),
            baseline_path=self.baseline,
        )


def run_check(targets: Sequence[Target], selection: Selection, options: Options, track: Track = silently) -> list[Run]:
    """One run for each target. With no targets, our own engines are checked."""
    targets, path = targets or ENGINES, options.baseline
    if path and len(targets) > 1:
        raise LinregError("A baseline belongs to one implementation. Name just one.")
    selection.paths()  # a mistake in the selection is found before anything starts
    with ExitStack() as stack:
        opened = [stack.enter_context(closing(open_implementation(target, options.timeout))) for target in targets]
        cases = [options.apply_digits(case) for case in selection.load(track)]
        if not any(target in PRECISE for target in targets):  # whose own runs report every such contradiction
            for case in cases:
                confirm_stored_values(case)
        runs = [run_cases(each, cases, options.accept, track, experiment=not path) for each in opened]
        if path and options.update_baseline and runs[0].graded:
            recorded = {case.id: record(opened[0], case, runs[0].cases[case.id]) for case in track(cases, "recording")}
            update_baseline(path, runs[0].declaration.name, recorded, selection.includes)
        if path and path.exists():
            runs = [_compare_run(runs[0], opened[0], cases, Baseline.read(path), selection, options)]
    return [options.configure_run(run, selection.fixtures) for run in _with_distinct_names(runs)]


def _compare_run(
    run: Run,
    implementation: Implementation,
    cases: Sequence[Case],
    baseline: Baseline,
    selection: Selection,
    options: Options,
) -> Run:
    """Return `run` with its comparison to `baseline`.

    A regression can depend on earlier calls, so the repeat command keeps the whole selection unless the first
    regression also shows on its own in a new process.
    """
    comparison = compare(baseline, run.cases, selection.includes, options.max_level)
    run = replace(run, comparison=comparison)
    if not comparison.regressions or len(cases) == 1 or not isinstance(implementation, External):
        return run
    if implementation.restart():
        case = next(case for case in cases if case.id == comparison.regressions[0].case)
        outcomes = accepting(implementation.grade(case), options.accept)
        if compare(baseline, {case.id: outcomes}, selection.includes, options.max_level).regressions:
            return run
    values = [*(("--suite", suite) for suite in selection.suites), *(("--case", glob) for glob in selection.patterns)]
    return replace(run, selection_arguments=[word for pair in values for word in pair])


def record(implementation: Implementation, case: Case, outcomes: list[Outcome]) -> RecordedCase:
    """A case's lines for a baseline. An implementation that can be asked again is, to see what varies."""
    if isinstance(implementation, External) and any(outcome.is_graded for outcome in outcomes):
        return record_case([outcomes, *regraded(implementation, case)])
    return record_case([outcomes])


def _with_distinct_names(runs: Sequence[Run]) -> list[Run]:
    """Reports tell implementations apart by name, so a repeated one is numbered."""
    seen: Counter[str] = Counter()
    named = []
    for run in runs:
        name = run.declaration.name
        seen[name] += 1
        declaration = replace(run.declaration, name=name if seen[name] == 1 else f"{name} ({seen[name]})")
        named.append(replace(run, declaration=declaration))
    return named
