"""Checks on the scalar arguments of the public functions."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from linreg_exact.common import limits
from linreg_exact.common.errors import LinregError, suggestion


def as_written(value: Any, name: str) -> Fraction:
    """A setting such as a level means the decimal that was typed: 0.95 is 19/20, not the nearest double."""
    try:
        if len(text := str(value)) <= limits.NUMBER_LENGTH and (
            isinstance(value, Fraction) or float(text) == 0 or 1e-308 < abs(float(text)) < 1e308
        ):
            return Fraction(text) if isinstance(value, Fraction) or float(text) else Fraction(0)
    except ValueError:
        pass
    raise LinregError(f"{name} must be a finite number, not {value!r}.")


def probability(value: Any, name: str = "level", *, ends: bool = False) -> Fraction:
    """A setting that must lie between 0 and 1, as the decimal that was typed. `ends` allows 0 and 1 themselves."""
    share = as_written(value, name)
    if not (0 <= share <= 1 if ends else 0 < share < 1):
        raise LinregError(f"{name} must lie between 0 and 1, such as 0.95, not {value}.")
    return share


def one_of(value: str, choices: Sequence[str], name: str) -> str:
    """As in R, the start of a choice will do."""
    matches = [choice for choice in choices if value and choice.startswith(str(value).replace("-", "."))]
    if len(matches) != 1:
        raise LinregError(f"{name} cannot be {value!r}. {suggestion(str(value), choices)}")
    return matches[0]
