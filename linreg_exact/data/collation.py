"""The order in which R sorts labels in an English locale: by letter, then by accent, then by case."""

from collections.abc import Callable, Collection
from functools import cache

lazy import pyuca

# The Unicode order of the ASCII marks, all of which come before digits and letters.
_MARKS = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_MARKS_FIRST = {ord(mark): place for place, mark in enumerate(_MARKS)}


def in_english_order(labels: Collection[str]) -> list[str]:
    """Sorted by the Unicode Collation Algorithm, so that a, A, b, B is in order."""
    if all(label.isascii() for label in labels):  # the full table takes longer to load than most fits take
        return sorted(labels, key=lambda label: (label.lower().translate(_MARKS_FIRST), label.swapcase()))
    return sorted(labels, key=lambda label: (_unicode_key()(label), label))


@cache
def _unicode_key() -> Callable[[str], tuple[int, ...]]:
    key: Callable[[str], tuple[int, ...]] = pyuca.Collator().sort_key
    return key
