"""`list`, `cite`, `record` and `export`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from linreg_exact.cli.common import DIGITS, FILE, FOLDER, fixtures_option, selection_options
from linreg_exact.cli.models import chosen_questions, model_options, provenance, question_options, read_case, tol_option
from linreg_exact.cli.progress import track, working
from linreg_exact.common.bundled import FIXTURES, data_sets
from linreg_exact.common.errors import LinregError
from linreg_exact.common.text import printable
lazy from linreg_exact.cases.case import Case
lazy from linreg_exact.cases.catalogue import data_record, find_cases, title_of
lazy from linreg_exact.cases.quantities import QUANTITIES
lazy from linreg_exact.cases.selection import Selection
lazy from linreg_exact.grading.conventions import CONVENTIONS
lazy from linreg_exact.publishing import citation, recording
lazy from linreg_exact.publishing.export import write_export
lazy from linreg_exact.reports import citations


@click.command("list")
@click.argument("what", type=click.Choice(["cases", "data", "quantities", "conventions"]), default="cases")
@selection_options
def list_(what: str, suites: tuple[str, ...], patterns: tuple[str, ...], fixtures: Path | None) -> None:
    """List the cases, data sets, quantities or conventions."""
    if what == "cases":
        rows = {case: title_of(path) for case, path in find_cases(fixtures or FIXTURES, suites, patterns).items()}
    elif what == "data":
        rows = {name: data_record(path).get("origin", "") for name, path in data_sets(fixtures or FIXTURES).items()}
    elif what == "quantities":
        rows = {name: f"per {quantity.per}: {quantity.meaning}" for name, quantity in QUANTITIES.items()}
    else:
        rows = {name: convention.meaning for name, convention in CONVENTIONS.items()}
    width = max(map(len, rows), default=0)
    click.echo("\n".join(printable(f"{name:<{width}}  {text}") for name, text in rows.items()))


@click.command()
@click.argument("source", metavar="CASE|FILE")
@click.argument("quantity", required=False)
@click.option("--digits", type=DIGITS, default=50, metavar="N", help="Significant digits, up to 1000. Default: 50.")
@click.option("--format", "form", type=click.Choice(["text", "json", "bibtex"]), default="text", show_default=True)
@fixtures_option
@click.option("--formula", metavar="FORMULA", help="Cite this model on a data file of your own.")
@model_options
@tol_option
def cite(source: str, quantity: str | None, digits: int, form: str, fixtures: Path | None, **options: Any) -> None:
    """Print reference values, with all that a reader needs to repeat them.

    Name one of the suite's cases or, with --formula, a data file. QUANTITY is an id such as 'estimate[waiting]', or a
    name such as estimate.
    """
    write = {"text": citations.to_text, "json": citations.to_json, "bibtex": citations.to_bibtex}[form]
    if not options["formula"]:
        with working("working out digits"):
            text = write(citation.cite(_one_case(source, fixtures, options), quantity, digits))
        click.echo(text)
        return
    if not (about := provenance(source))["sha256"]:
        raise LinregError("A citation gives its file's checksum, so it needs a file. Save the data first.")
    with working("fitting and confirming"):
        text = write(citation.cite_own(read_case(source, options), quantity, digits, about))
    click.echo(text)


def _one_case(pattern: str, fixtures: Path | None, options: Mapping[str, Any]) -> Case:
    source_of = click.get_current_context().get_parameter_source
    if given := [name for name in options if source_of(name) is click.core.ParameterSource.COMMANDLINE]:
        raise LinregError(f"A case has its own model, so --{given[0]} needs a data file and --formula.")
    selection = Selection(fixtures, patterns=[pattern])
    try:
        matches = list(selection.paths())
    except LinregError as error:
        hint = " To cite a model on that file, add --formula." if Path(pattern).is_file() else ""
        raise LinregError(f"{error}{hint}") from None
    if len(matches) > 1:
        raise LinregError(f"{pattern!r} matches {len(matches)} cases, such as {matches[0]} and {matches[1]}. Name one.")
    return selection.load()[0]


@click.command()
@click.argument("formula")
@click.argument("data")
@click.option("--to", "path", type=FILE, required=True, help="The fixture to write, as FOLDER/SUITE/NAME.yaml.")
@click.option("--with-r", is_flag=True, help="Also run R, and record its answers.")
@click.option("--title", metavar="TEXT", help="What the case is. Default: the formula and the file's name.")
@click.option("--overwrite", is_flag=True, help="Replace the fixture if it exists.")
@model_options
@question_options
def record(data: str, path: Path, with_r: bool, overwrite: bool, **options: Any) -> None:
    """Write a model on your own data as a fixture, with its exact values."""
    case_id = recording.case_id_for(path)
    if path.exists() and not overwrite:
        raise LinregError(f"{path} exists. Choose another name, or add --overwrite.")
    with working("recording"):
        written = recording.record(read_case(data, options, [path]), path, with_r, chosen_questions(options))
    command = shlex.join(["linreg-exact", "check", "--fixtures", str(path.parent.parent), "--case", case_id])
    click.echo(printable(f"Wrote {' and '.join(map(str, written))}. Check it with: {command}"))


@click.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@selection_options
@click.option("--max-rows", type=click.IntRange(1), metavar="N", help="Leave out the cases that have more rows.")
def export(
    folder: Path, suites: tuple[str, ...], patterns: tuple[str, ...], fixtures: Path | None, max_rows: int | None
) -> None:
    """Write the suite as plain JSON and CSV."""
    cases = Selection(fixtures, suites, patterns).load(track)
    small = [case for case in cases if max_rows is None or case.frame.length <= max_rows]
    if not small:
        raise LinregError(f"Every selected case has more than {max_rows:,} rows.")
    count = write_export(folder, small, track)
    click.echo(f"Wrote {count} case{'s' * (count > 1)} to {folder}. Start from {folder / 'index.json'}.")


COMMANDS = (list_, cite, record, export)
