"""Options and output that several commands share."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from linreg_exact.common import limits
from linreg_exact.common.errors import LinregError
lazy from linreg_exact.common.writing import write_atomically

type CommandFunction = Callable[..., Any]

FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
DIGITS = click.IntRange(1, limits.DIGITS)
SECONDS = click.FloatRange(0, 10**6, min_open=True)

fixtures_option = click.option("--fixtures", type=FOLDER, metavar="DIR", help="Another folder of fixtures.")
encoding_option = click.option("--encoding", metavar="NAME", help="The encoding of a file that is not in UTF-8.")


def file_options(command: CommandFunction) -> CommandFunction:
    """The options that say how to read a data file."""
    decimal = click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the file leaves it open."
    )
    sheet = click.option("--sheet", metavar="NAME", help="The sheet of a workbook, if several could hold the table.")
    return decimal(encoding_option(sheet(command)))


def selection_options(command: CommandFunction) -> CommandFunction:
    """The options that choose cases."""
    suites = click.option("--suite", "suites", multiple=True, metavar="NAME", help="Only this suite. Repeatable.")
    patterns = click.option(
        "--case", "patterns", multiple=True, metavar="GLOB", help="Only matching cases. Repeatable."
    )
    return suites(patterns(fixtures_option(command)))


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuses, before any work is done, an output that would overwrite an input or another output."""
    taken = {os.path.realpath(path) for path in inputs if path and str(path) != "-"}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise LinregError(f"{path} is named twice, so writing to it would lose something. Choose another name.")
        taken.add(os.path.realpath(path))


def emit(path: Path, text: str) -> None:
    """Writes a report in UTF-8, to a file or, for `-`, to standard output."""
    if str(path) == "-":
        click.echo(text.rstrip("\n").encode())
    else:
        write_atomically(path, text.rstrip("\n") + "\n")
