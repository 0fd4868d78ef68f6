"""A factor's columns of 0 and 1. A row has at most one of them, so a look-up stands in for all their products."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from linreg_exact.data.columns import Array
from linreg_exact.data.frame import Block
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Apply, Expression, Indicator

type _Cell = tuple[str, ...]  # a level of each factor


@dataclass(frozen=True, eq=False)
class Grouping:
    """A run of columns that each mark one group of rows: a level of a factor, or a cell of several. It may be empty."""

    start: int = 0
    factors: tuple[Expression, ...] = ()
    cells: tuple[_Cell, ...] = ()

    @classmethod
    def find(cls, columns: Sequence[Expression], fewest: int) -> Self:
        """The longest such run, if it has at least `fewest` columns."""
        best, start = cls(), 0
        for factors, run in itertools.groupby(map(_indicators, columns), _factors):
            cells = tuple(tuple(indicator.level for indicator in indicators) for indicators in run)
            if factors and len(set(cells)) == len(cells) >= max(fewest, len(best) + 1):
                best = cls(start, factors, cells)
            start += len(cells)
        return best

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def positions(self) -> range:
        """Among the columns."""
        return range(self.start, self.start + len(self))

    def others(self, count: int) -> list[int]:
        """The positions of the other columns, out of this many."""
        return [*range(self.start), *range(self.positions.stop, count)]

    def among(self, chosen: Sequence[int]) -> Self:
        """For some of the columns, in any order. It is empty unless its own stay together, before the last."""
        positions = self.positions
        places = [place for place, column in enumerate(chosen) if column in positions]
        if not places or places[-1] - places[0] >= len(places) or places[-1] == len(chosen) - 1:
            return type(self)()
        return replace(self, start=places[0], cells=tuple(self.cells[chosen[place] - self.start] for place in places))

    def codes(self, block: Block) -> Array:
        """Each row's group, or -1 if it is in none."""
        if not self.cells:
            return np.broadcast_to(-1, len(block))
        numberings, table = self._table
        places = []
        for labels, numbering in zip(map(Doubles(block).labels, self.factors), numberings, strict=True):
            places.append(np.array([*(numbering.get(level, -1) for level in labels.levels), -1])[labels.codes])
        return np.asarray(table[tuple(places)])

    @cached_property
    def _table(self) -> tuple[list[dict[str, int]], Array]:
        """A number for each factor's each level, and the group for each combination of those. -1 is any other."""
        levels = list(zip(*self.cells, strict=True))
        numberings = [{level: number for number, level in enumerate(dict.fromkeys(own))} for own in levels]
        table = np.full([len(numbering) + 1 for numbering in numberings], -1)
        places = ([numbering[level] for level in own] for numbering, own in zip(numberings, levels, strict=True))
        table[tuple(places)] = np.arange(len(self))
        return numberings, table


def _indicators(column: Expression) -> list[Indicator]:
    """Those whose product it is, or none if it is anything else."""
    if isinstance(column, Apply) and column.function == "*":
        parts = list(map(_indicators, column.operands))
        return list(itertools.chain(*parts)) if all(parts) else []
    return [column] if isinstance(column, Indicator) else []


def _factors(indicators: list[Indicator]) -> tuple[Expression, ...]:
    return tuple(indicator.operands[0] for indicator in indicators)
