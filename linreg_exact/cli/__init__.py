"""The command line: parse arguments, call, print. Each command imports what it needs only when it runs."""

import atexit
import contextlib
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any, NoReturn

import click

from linreg_exact import __version__
from linreg_exact.cli import checks, fitting, reference
from linreg_exact.common.errors import LinregError, Notice
from linreg_exact.common.text import printable

_BAD_USAGE = 2
_CLOSED_PIPE = 128 + 13  # as a shell reports SIGPIPE


@contextlib.contextmanager
def _exit_statuses() -> Iterator[None]:
    """Status 1 means that something does not conform, so no other kind of failure may give it."""
    try:
        yield
    except BrokenPipeError:
        _abandon_output(_CLOSED_PIPE)
    except LinregError as error:
        click.echo("Error: " + printable(str(error), keep="\n"), err=True)
        sys.exit(_BAD_USAGE)
    except OSError as error:
        click.echo(
            f"Error: {printable(str(error.filename or 'the output cannot be written'))}: {error.strerror}.", err=True
        )
        _abandon_output(_BAD_USAGE)


def _abandon_output(status: int) -> NoReturn:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would fail in the same way
    sys.exit(status)


class _Commands(click.Group):
    """Handles failures before click does, since click exits 1 on a closed pipe."""

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _exit_statuses():
            return super().make_context(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        with _exit_statuses():
            if sys.stdout is None:
                raise LinregError("Standard output is closed.")
            return super().invoke(context)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="linreg-exact")
def commands() -> None:
    """Exact linear regression, and a conformance suite for R's output.

    The exit status is 0 if all is well, 1 if something does not conform, and 2 for bad usage or input.
    """


for _command in (checks.check, checks.template, checks.hunt, fitting.fit, fitting.cor, *reference.COMMANDS):
    commands.add_command(_command)


@contextlib.contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Exiting normally lets the clean-up stop any adapter's process. Under nohup, SIGHUP stays ignored."""
    received: list[int] = []

    def leave(number: int, _frame: object) -> NoReturn:
        received.append(number)
        sys.exit(128 + number)

    for number in (getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, leave)
    try:
        yield
    finally:
        if received:  # the exit may have broken off something, such as a lock, that then raised an error of its own
            sys.exit(128 + received[0])


@cache  # so that a note that applies to several tables is shown once
def _show_note(message: str) -> None:
    click.echo(f"Note: {printable(message)}", err=True)


def main() -> None:
    """The `linreg-exact` command."""
    # Imports and results make many objects and few cycles, so frequent collections only cost time, at exit too.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.simplefilter("always", Notice)
    warnings.showwarning = lambda message, *_, **__: _show_note(str(message))
    with _exiting_on_signals():
        commands(prog_name="linreg-exact")
