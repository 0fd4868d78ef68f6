"""Which columns a caller needs, and where they stand in a header."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Self

from linreg_exact.common.errors import DataError, suggestion


class Text(Enum):
    """The ways of reading a column of text."""

    INFERRED = "as numbers, logicals or labels, whichever fits"
    LABELS = "as labels, even where it looks like numbers or logicals"
    VERBATIM = "as labels, with even the spaces and the word NA kept"


@dataclass(frozen=True)
class Wanted:
    """The columns that a caller needs. Only these are read, so a fault elsewhere does no harm."""

    names: tuple[str, ...] = ()
    others: bool = False  # every other column too, as for `y ~ .`
    optional: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()  # names that could as well be labels, since no arithmetic is done on them
    factors: tuple[str, ...] = ()  # terms that only ever stand inside factor()
    text: Mapping[str, Text] = field(default_factory=dict)  # how to read a column's text, if not by inference
    coerced: tuple[str, ...] = ()  # names that as.numeric() is given, and that are never used as labels

    def merge(self, other: Wanted) -> Self:
        """Return the selection that serves both this one's model and `other`'s."""

        def intersect_uses(own: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
            conflicts = set(self.names).difference(own) | set(other.names).difference(others)
            return tuple(name for name in dict.fromkeys(own + others) if name not in conflicts)

        return replace(
            self,
            names=tuple(dict.fromkeys(self.names + other.names)),
            terms=intersect_uses(self.terms, other.terms),
            factors=intersect_uses(self.factors, other.factors),
            coerced=intersect_uses(self.coerced, other.coerced),
        )

    def including(self, names: Iterable[str]) -> Self:
        """With these columns too, for use as numbers."""
        added = tuple(names)
        return replace(
            self,
            names=tuple(dict.fromkeys((*self.names, *added))),
            terms=tuple(name for name in self.terms if name not in added),
            factors=tuple(name for name in self.factors if name not in added),
        )

    def grouping_by(self, names: Iterable[str]) -> Self:
        """With these columns too, whose values need only be told apart."""
        added = tuple(name for name in dict.fromkeys(names) if name not in self.names)
        factors = self.factors if self.others else self.factors + added  # a dot may make them terms of the model
        return replace(self, names=self.names + added, terms=self.terms + added, factors=factors)

    def reading(self, names: Iterable[str], text: Text) -> Self:
        """With the text of these columns read in this way."""
        return replace(self, text={**self.text, **dict.fromkeys(names, text)})

    def text_of(self, name: str) -> Text:
        """How to read this column's text."""
        return self.text.get(name, Text.INFERRED)

    def select(self, header: Sequence[str], source: str) -> dict[str, int]:
        """Each wanted name's position in the header, in the header's order."""
        found = {}
        for name in (*self.names, *self.optional):
            matches = matching(name, header)
            if len(matches) > 1:
                listed = " and ".join(f"{header[match]!r} (column {match + 1})" for match in matches)
                raise DataError(f"{source}: {name!r} could be {listed}. Rename one of them.")
            if matches:
                found[name] = matches[0]
            elif name in self.names:
                raise DataError(f"{source} has no column {name!r}. {suggestion(name, filter(None, header))}")
        if self.others:
            rest = [name for position, name in enumerate(header) if name and position not in found.values()]
            found |= Wanted(tuple(rest)).select(header, source)
        return dict(sorted(found.items(), key=lambda item: item[1]))


EVERYTHING = Wanted(others=True)


def matching(name: str, header: Sequence[str]) -> list[int]:
    """Where a name stands in a header: as written or, failing that, in another letter case."""
    return [position for position, cell in enumerate(header) if cell == name] or [
        position for position, cell in enumerate(header) if cell.casefold() == name.casefold()
    ]
