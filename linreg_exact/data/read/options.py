"""What a caller can say about a file that the file does not say itself."""

from dataclasses import dataclass

from linreg_exact.common.errors import LinregError


@dataclass(frozen=True)
class FileOptions:
    """The first three are None unless the user gave them."""

    decimal: str | None = None  # the decimal mark
    encoding: str | None = None  # of a text file; otherwise it is UTF-8
    sheet: str | None = None  # of a workbook
    # A fixture's data must read the same in every release, so no row is a summary and only NA is a missing value.
    is_literal: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise LinregError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError, ValueError:
            raise LinregError(f"There is no encoding {self.encoding!r}. Try cp1252, latin-1 or utf-16.") from None


DEFAULTS = FileOptions()
