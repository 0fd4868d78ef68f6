"""The one family of exceptions that bad input raises, and the warning for a doubtful result."""

import difflib
from collections.abc import Iterable
from enum import StrEnum


class LinregError(ValueError):
    """Bad input or usage. The message names the cause; the command line exits 2."""


class DataError(LinregError):
    """A file, frame or column cannot be used as it stands."""


class FormulaError(LinregError):
    """A formula is mistyped or unsupported."""


class FixtureError(LinregError):
    """A fixture, baseline or results file is malformed."""


class AdapterError(LinregError):
    """An implementation under test cannot be started."""


class UnwritableError(LinregError):
    """A value's exponent is itself too long for a Decimal, as in the far tail of the normal distribution."""


class Notice(UserWarning):
    """The result stands, but the reader should know something about it."""


class ErrorKind(StrEnum):
    """Why an implementation under test gave no value."""

    CRASH = "crash"
    TIMEOUT = "timeout"
    MALFORMED = "malformed reply"
    REFUSAL = "refusal"  # of the whole problem
    QUANTITY_REFUSAL = "quantity refusal"  # of one quantity, with a reason
    WITHDRAWAL = "withdrawal"  # of one quantity as unsupported, although it is returned for the same model on easy data


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists the first few."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    listed = ", ".join(repr(choice[:40]) for choice in list(by_folded.values())[:12])
    return f"Choose from: {listed}{', ...' if len(by_folded) > 12 else '.'}" if listed else "There are none."
