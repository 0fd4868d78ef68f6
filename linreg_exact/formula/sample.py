"""The rows of a frame that a model uses: those where nothing that it needs is missing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from linreg_exact.common.errors import DataError
from linreg_exact.data.columns import Array, Labels
from linreg_exact.data.frame import BLOCK_ROWS, Block, Frame
from linreg_exact.formula.doubles import Doubles
from linreg_exact.formula.expressions import Expression, Variable


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of the rows of a frame. Only a subset can put them in another order, or repeat one."""

    frame: Frame
    parts: list[tuple[int, Array | None]]  # a block's number, and its rows in use; None for all of them
    sizes: list[int]  # of the parts
    incomplete: int = 0  # how many rows were left out for a missing value

    @classmethod
    def complete(cls, frame: Frame, needed: Mapping[Expression, str], among: Sample | None = None) -> Self:
        """`needed` maps each expression to its name, for a message. `among` are the rows to choose from."""
        among = among or Sample(frame, [(index, None) for index in range(len(frame.loaders))], [])
        return cls._narrowed(among, lambda block: _complete_rows(frame, block, needed), are_incomplete=True)

    @classmethod
    def at(cls, frame: Frame, positions: Array, incomplete: int = 0) -> Self:
        """The rows at these positions, in this order."""
        if (positions[1:] > positions[:-1]).all():
            return replace(cls.complete(frame, {}).only(positions), incomplete=incomplete)
        runs = [positions[start : start + BLOCK_ROWS] for start in range(0, len(positions), BLOCK_ROWS)]
        return cls(frame.in_one_block(), [(0, rows) for rows in runs], list(map(len, runs)), incomplete)

    @classmethod
    def _narrowed(cls, sample: Sample, choose: Callable[[Block], Array | None], are_incomplete: bool) -> Self:
        parts, sizes, left_out = [], [], 0
        for place, (index, rows) in enumerate(sample.parts):
            block = sample.block(place)
            if (mask := choose(block)) is not None:
                rows = mask if rows is None else _within(rows, mask)
            parts.append((index, rows))
            sizes.append(len(block) if mask is None else int(np.count_nonzero(mask)))
            left_out += len(block) - sizes[-1]
        return cls(sample.frame, parts, sizes, sample.incomplete + left_out * are_incomplete)

    @cached_property
    def length(self) -> int:
        return sum(self.sizes)

    def block(self, index: int) -> Block:
        number, rows = self.parts[index]
        block = self.frame.loaders[number]()
        return block if rows is None else block.take(np.flatnonzero(rows) if rows.dtype == bool else rows)

    def blocks(self) -> Iterator[Block]:
        return (self.block(index) for index, size in enumerate(self.sizes) if size)

    def batches(self) -> Iterator[Block]:
        return (batch for block in self.blocks() for batch in block.batches())

    def only(self, positions: Array) -> Self:
        """Those of its rows that stand at these positions in the frame."""
        is_chosen = np.zeros(self.frame.length, dtype=bool)
        is_chosen[positions[(positions >= 0) & (positions < len(is_chosen))]] = True
        return self._narrowed(self, lambda block: is_chosen[block.position_array()], are_incomplete=False)

    def doubles(self, expression: Expression) -> Array:
        return np.concatenate([np.empty(0), *(Doubles(block).column(expression) for block in self.blocks())])

    def positions(self) -> Array:
        return np.concatenate([np.arange(0), *(block.position_array() for block in self.blocks())])


def _within(rows: Array, mask: Array) -> Array:
    """Rows are held as a mask where they can be, since that takes an eighth of the memory."""
    if rows.dtype != bool:
        return np.asarray(rows[mask])
    narrowed = rows.copy()
    narrowed[rows] = mask
    return narrowed


def _complete_rows(frame: Frame, block: Block, needed: Mapping[Expression, str]) -> Array | None:
    evaluate = Doubles(block)
    missing = np.zeros(len(block), dtype=bool)
    suspects = {}
    for expression, name in needed.items():
        column = block.columns[expression.name] if isinstance(expression, Variable) else None
        if isinstance(column, Labels):
            missing |= column.missing
        elif not np.isfinite(values := column.nearest if column else evaluate.column(expression)).all():
            missing |= np.isnan(values)
            suspects[name] = values
    for name, values in suspects.items():
        if (infinite := np.isinf(values) & ~missing).any():
            place = frame.place(block.positions[int(np.argmax(infinite))], name)
            raise DataError(f"{place}: the value is infinite. Correct it, or write NA to leave the row out.")
    return ~missing if missing.any() else None
