"""`check`, `template` and `hunt`."""

import math
import shlex
import sys
from contextlib import closing
from pathlib import Path

import click

from linreg_exact.cli.common import FILE, FOLDER, SECONDS, check_outputs, emit, encoding_option, selection_options
from linreg_exact.cli.progress import progress, track
from linreg_exact.common.errors import LinregError
lazy from linreg_exact.cases.selection import Selection
lazy from linreg_exact.checking.implementations import Command, Target, open_implementation
lazy from linreg_exact.checking.results_file import ResultsFile
lazy from linreg_exact.checking.run import Run
lazy from linreg_exact.checking.session import Options, run_check
lazy from linreg_exact.checking.stored_values import confirm_stored_values
lazy from linreg_exact.checking.template import write_template
lazy from linreg_exact.grading.levels import Level
lazy from linreg_exact.hunting.search import Hunt
lazy from linreg_exact.reports.report import Report
lazy from linreg_exact.reports.terminal import hunt_text

_timeout_option = click.option("--timeout", type=SECONDS, default=30, metavar="SECONDS", help="Per case. Default: 30.")


@click.command()
@click.argument("implementations", nargs=-1)
@click.option("--command", "programs", multiple=True, metavar="TEXT", help="A program that speaks the protocol.")
@click.option("--results", multiple=True, type=FILE, help="A filled-in results file; see `template`.")
@encoding_option
@selection_options
@click.option("--accept", multiple=True, metavar="CONVENTION", help="Let this other definition pass. Repeatable.")
@click.option("--require", type=click.Choice(["core", "robust", "extreme"]),
              help="The level that must be reached. Failures above it are shown, but do not count. "
                   "Default: every failure counts.")  # fmt: skip
@click.option("--digits", type=click.IntRange(1, 15), metavar="N",
              help="Digits to require wherever a backward-stable algorithm gives them. Default: 7.")  # fmt: skip
@click.option("--baseline", type=FILE, help="Fail only on what is worse than this record.")
@click.option("--update-baseline", is_flag=True, help="Record the selected cases in the baseline.")
@_timeout_option
@click.option("--json", "json_file", type=FILE, help="Write every outcome as JSON; - for standard output.")
@click.option("--junit", type=FILE, help="Write JUnit XML.")
@click.option("--html", type=FILE, help="Write the scoreboard page.")
def check(
    implementations: tuple[str, ...],
    programs: tuple[str, ...],
    results: tuple[Path, ...],
    encoding: str | None,
    suites: tuple[str, ...],
    patterns: tuple[str, ...],
    fixtures: Path | None,
    accept: tuple[str, ...],
    require: str | None,
    digits: int | None,
    baseline: Path | None,
    update_baseline: bool,
    timeout: float,
    json_file: Path | None,
    junit: Path | None,
    html: Path | None,
) -> None:
    """Grade implementations against the fixtures.

    An implementation is your own module:function, one of ours (exact, float64, mpmath), or a peer: r, statsmodels,
    statsmodels-formula, scipy, sklearn, numpy, statistics or duckdb. With none, our own three are checked.
    """
    check_outputs([json_file, junit, html], [baseline, *results])
    files = [ResultsFile(path, Selection(fixtures).paths(), encoding) for path in results]
    targets: list[Target] = [*implementations, *map(Command, programs), *files]
    selection = Selection(fixtures, suites, patterns)
    level = None if require is None else Level.named(require)
    options = Options(accept, level, baseline, update_baseline, timeout, digits, encoding)
    report = Report(run_check(targets, selection, options, track))
    if Path("-") not in (json_file, junit, html):
        click.echo(repr(report))
    for path, write in ((json_file, report.to_json), (junit, report.to_junit), (html, report.to_html)):
        if path:
            emit(path, write())
    if update_baseline and report.passed:
        click.echo(f"Recorded in {baseline}.", err=True)
    sys.exit(0 if report.passed else 1)


@click.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@selection_options
def template(folder: Path, suites: tuple[str, ...], patterns: tuple[str, ...], fixtures: Path | None) -> None:
    """Write the cases as CSV, with a results file to fill in."""
    cases = Selection(fixtures, suites, patterns).load(track)
    for case in cases:
        confirm_stored_values(case)
    results = write_template(folder, cases)
    click.echo(f"{folder / 'cases.csv'} lists the models. Fill in the values that your tool gives, and run:")
    where = ["--fixtures", str(fixtures)] if fixtures else []
    click.echo("  " + shlex.join(["linreg-exact", "check", "--results", str(results), *where]))


@click.command()
@click.argument("implementation", required=False)
@click.option("--command", "program", metavar="TEXT", help="A program that speaks the protocol.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option(
    "--seconds", type=SECONDS, metavar="SECONDS", help="How long to search. Default: 20, or with --inputs no limit."
)
@click.option("--inputs", type=click.IntRange(1), metavar="N", help="Stop after this many inputs, on any machine.")
@click.option("--save", type=FOLDER, default="hunted", metavar="DIR", show_default=True, help="Where fixtures go.")
@_timeout_option
def hunt(
    implementation: str | None,
    program: str | None,
    seed: int,
    seconds: float | None,
    inputs: int | None,
    save: Path,
    timeout: float,
) -> None:
    """Search for inputs on which an implementation is wrong."""
    if (implementation is None) == (program is None):
        raise LinregError("Name one implementation, or give --command.")
    seconds = seconds or (math.inf if inputs else 20)
    timeout = min(timeout, max(1, seconds / 4))  # one hang must not use up the whole search
    with closing(open_implementation(implementation or Command(str(program)), timeout)) as opened:
        search = Hunt(opened, seed, inputs, seconds)
        with progress("hunting") as update:
            search.search(update)
    run = Run(opened.declaration, {}, (*opened.arguments, "--fixtures", str(save)), findings=list(search.save(save)))
    click.echo(hunt_text(run, search.tried))
    sys.exit(1 if run.findings or not search.tried else 0)
