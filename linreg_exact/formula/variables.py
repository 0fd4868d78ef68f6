"""A formula's variables: the things that `+` and `:` join. Each is numeric columns or a factor."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from linreg_exact.formula.contrasts import Contrast
from linreg_exact.formula.expressions import Expression

type Columns = list[tuple[str, Expression]]  # each with its name


@dataclass(frozen=True, eq=False)
class Numeric:
    """One column or, as for poly(), several."""

    label: str
    source: Expression  # a row is missing where this is
    columns: Columns

    @classmethod
    def numbered(cls, label: str, source: Expression, columns: Sequence[Expression]) -> Numeric:
        """R numbers the columns of a matrix, unless it has only one."""
        endings = [""] if len(columns) == 1 else range(1, len(columns) + 1)
        return cls(label, source, [(f"{label}{end}", column) for end, column in zip(endings, columns, strict=True)])


@dataclass(frozen=True, eq=False)
class Factor:
    """A variable whose distinct values are its levels."""

    label: str
    source: Expression
    always_logical: bool = False  # R keeps both levels of a logical, even if only one occurs
    order: tuple[str, ...] | None = None  # of its levels, where the formula sets one
    is_ordered: bool = False
    contrast: Contrast | None = None  # from C()


@dataclass(frozen=True, eq=False)
class CodedFactor:
    """A factor with its levels in order, a column for each level, and the contrasts that leave one out."""

    label: str
    source: Expression
    levels: Sequence[str]
    indicators: Columns
    contrasts: Columns
    is_ordered: bool = False
    contrast: Contrast = field(default_factory=Contrast)  # that made `contrasts`

    @property
    def has_plain_contrasts(self) -> bool:
        """Whether they are R's default for an unordered factor: a column for each level but the first."""
        return self.contrasts == self.indicators[1:]

    def with_contrast(self, contrast: Contrast) -> CodedFactor:
        """The same factor, coded in another way."""
        columns = contrast.columns(self.label, self.levels, [values for _, values in self.indicators])
        return replace(self, contrast=contrast, contrasts=[(self.label + ending, values) for ending, values in columns])

    def look_alikes(self) -> list[str]:
        """Two levels that are likely one label typed in two ways."""
        seen: dict[str, str] = {}
        for level in self.levels:
            key = unicodedata.normalize("NFKC", level).casefold().rstrip(".\0")
            if seen.setdefault(key, level) != level:
                return [seen[key], level]
        return []
