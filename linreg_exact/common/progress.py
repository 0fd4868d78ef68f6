"""How a long job tells its caller where it is."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, cast

type Track = Callable[[Sequence[Any], str], Iterable[Any]]  # gives the items in turn, and shows a label


def silently(items: Sequence[Any], _label: str) -> Iterable[Any]:
    """The `Track` that shows nothing."""
    return items


# For work that starts only when a number is first read, and so has no caller to be passed a `Track`.
WATCHER: ContextVar[Track] = ContextVar("watcher", default=silently)


def tracked[Item](items: Iterable[Item], label: str, count: int | None = None) -> Iterable[Item]:
    """The items in turn, shown to whoever is watching. If they have no length, `count` is about how many there are."""
    if count is None:
        return WATCHER.get()(cast(Sequence[Item], items), label)
    steps = itertools.chain(WATCHER.get()(range(count), label), itertools.repeat(count))
    return (item for _, item in zip(steps, items, strict=False))
