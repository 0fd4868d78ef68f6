"""Cells that are not what their column needs."""

from dataclasses import dataclass

from linreg_exact.common.errors import DataError


@dataclass(frozen=True)
class Flaw:
    """A cell, by its row from 0, and what is wrong with it."""

    position: int
    text: str
    problem: str
    advice: str = "Correct it, or write NA if the value is missing."

    def describe(self, place: str) -> str:
        """The message, given where the cell is."""
        text = self.text if len(self.text) <= 40 else self.text[:40] + "..."
        return f"{place}: {text!r} {self.problem}. {self.advice}"


class UnusableCell(DataError):
    """Raised where only the row is known. A caller that knows the column and the file says so."""

    def __init__(self, flaw: Flaw) -> None:
        super().__init__(flaw.describe(f"value {flaw.position + 1}"))
        self.flaw = flaw
