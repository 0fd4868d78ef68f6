"""Progress bars, which appear only on a terminal and only once a job has run for a while."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from linreg_exact.common.progress import WATCHER
from linreg_exact.common.text import printable

_QUIET_SECONDS = 0.7
_DISPLAY: ContextVar[Progress | None] = ContextVar("display", default=None)


@contextlib.contextmanager
def _display() -> Iterator[Progress]:
    """The one that jobs within a job share. A timer starts it, so a step that reports nothing still shows a clock."""
    if shared := _DISPLAY.get():
        yield shared
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    _DISPLAY.set(display := Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False))
    timer = threading.Timer(_QUIET_SECONDS, display.start)
    timer.daemon = True
    timer.start()
    try:
        yield display
    finally:
        _DISPLAY.set(None)
        timer.cancel()
        timer.join()
        display.live.stop()


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[float, float], None]]:
    """Gives a function to call with the work done and the work in all."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda _done, _total: None
        return
    with _display() as display:
        task = display.add_task(printable(label[:40]), total=None)
        try:
            yield lambda done, total: display.update(task, completed=done, total=total)
        finally:
            display.remove_task(task)


def track(items: Sequence[Any], label: str) -> Iterator[Any]:
    """The items in turn, under a progress bar."""
    with progress(label) as update:
        for done, item in enumerate(items):
            update(done, len(items))
            yield item


@contextlib.contextmanager
def working(label: str) -> Iterator[None]:
    """For a job of unknown length, such as a fit. Its long steps get bars of their own."""
    token = WATCHER.set(track)
    try:
        with progress(label):
            yield
    finally:
        WATCHER.reset(token)
