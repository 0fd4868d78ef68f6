"""Builds a frame from pieces, and notices columns that are numbers in one place and words in another."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Column, Labels, Numbers
from linreg_exact.data.frame import BLOCK_ROWS, Block, Frame
from linreg_exact.data.read.flaws import Flaw, UnusableCell
from linreg_exact.data.read.store import BlockStore
from linreg_exact.data.wanted import Text, Wanted

type Parse = Callable[[], tuple[Column, Flaw | None]]


class Assembly:
    """A frame under construction. Add its pieces in order, and then ask for the frame."""

    def __init__(self, source: str, locate: Callable[[int], str] | None = None) -> None:
        empty = Frame({}, [], 0, source)
        self._empty = replace(empty, locate=locate or empty.locate)
        self._store = BlockStore()
        self._loaders: list[Callable[[], Block]] = []
        self._heads: dict[str, Column] = {}
        self._seen: set[str] = set()  # columns that have had a value, and so have a settled kind
        self._first_words: dict[str, Flaw] = {}
        self._flaws: dict[str, Flaw] = {}
        self.row_count = 0
        self.mixed: list[str] = []  # columns whose pieces came out as different kinds

    def place(self, flaw: Flaw, name: str) -> str:
        """Where a flaw in the piece that is being added stands in the whole."""
        return self._empty.place(self.row_count + flaw.position, name)

    def add(self, piece: Mapping[str, Parse]) -> None:
        """Adds some rows, given a way to parse each column of them."""
        columns = {name: self._parse(name, parse) for name, parse in piece.items()}
        length = max(map(len, columns.values()), default=0)
        whole = Block(columns, range(self.row_count, self.row_count + length))
        self._loaders += map(self._store.add, whole.batches(BLOCK_ROWS))
        self.row_count += length

    def _parse(self, name: str, parse: Parse) -> Column:
        try:
            column, flaw = parse()
        except UnusableCell as error:
            raise DataError(error.flaw.describe(self.place(error.flaw, name))) from None
        if flaw:
            self._flaws.setdefault(name, replace(flaw, position=self.row_count + flaw.position))
        head = column.take(np.arange(0))
        if column.missing.all():
            self._heads.setdefault(name, head)
            return column
        if isinstance(column, Labels) and name not in self._first_words:
            position = int(np.argmin(column.missing))
            word = column.levels[column.codes[position]]
            self._first_words[name] = Flaw(self.row_count + position, word, "is unlike other cells in its column")
        self._heads[name] = self._merged(name, self._heads[name], head) if name in self._seen else head
        self._seen.add(name)
        return column

    def _merged(self, name: str, earlier: Column, later: Column) -> Column:
        if isinstance(earlier, Numbers) and isinstance(later, Numbers):
            longer = later if later.precision is None else earlier
            return replace(longer, integer=earlier.integer and later.integer)
        if isinstance(earlier, Labels) and isinstance(later, Labels) and earlier.logical == later.logical:
            levels = () if earlier.sort else tuple(dict.fromkeys(earlier.levels + later.levels))
            return replace(earlier, levels=levels)
        if isinstance(earlier, Numbers) or isinstance(later, Numbers):
            self._flaws.setdefault(name, self._first_words[name])
        self.mixed.append(name)
        return Labels(np.arange(0), (), sort=True, is_text=True)

    def frame(self) -> Frame:
        """All the rows that have been added."""
        if not self.row_count:
            raise DataError(f"{self._empty.source} has a header but no rows. Add at least one row of data.")
        doubts = {name: partial(_explain, self._empty, name, flaw) for name, flaw in self._flaws.items()}
        frame = replace(self._empty, heads=self._heads, loaders=self._loaders, length=self.row_count, doubts=doubts)
        return frame.like(frame)


def assemble(read: Callable[[Wanted], Assembly], wanted: Wanted) -> Frame:
    """A column whose pieces disagree is read again as labels, so that 01 and T keep their spelling throughout."""
    frame = (first := read(wanted)).frame()
    if not first.mixed:
        return frame
    return replace(read(wanted.reading(first.mixed, Text.LABELS)).frame(), doubts=frame.doubts)


def _explain(frame: Frame, name: str, flaw: Flaw) -> str:
    return flaw.describe(frame.place(flaw.position, name))
