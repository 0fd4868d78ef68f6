"""A table as a sequence of blocks, so that no step needs more than a block's worth of memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
import xxhash

from linreg_exact.common.errors import DataError
from linreg_exact.common.precision import DOUBLE
from linreg_exact.data.columns import Array, Column, Labels, Numbers, Rows, joined

BLOCK_ROWS = 2**17
BATCH_ROWS = 2**13  # a few columns of this length fit in a core's own cache


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of a table, held in memory."""

    columns: Mapping[str, Column]
    positions: range | Array  # of these rows in the whole table, from 0

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Rows) -> Block:
        """A slice of the rows, or those at these places."""
        positions = self.positions
        if isinstance(rows, slice):
            positions = positions[rows]
        else:
            positions = positions.start + rows if isinstance(positions, range) else positions[rows]
        return Block({name: column.take(rows) for name, column in self.columns.items()}, positions)

    def position_array(self) -> Array:
        positions = self.positions
        return np.arange(positions.start, positions.stop) if isinstance(positions, range) else positions

    def batches(self, size: int = BATCH_ROWS) -> Iterator[Block]:
        for start in range(0, len(self), size):
            yield self if len(self) <= size else self.take(slice(start, start + size))

    def distinct(self, names: Sequence[str]) -> tuple[Array, Array]:
        """One row for each combination of values in the named columns, and each row's combination."""
        first, groups = np.zeros(1, dtype=np.intp), np.zeros(len(self), dtype=np.intp)
        for key in (key for name in names for key in self.columns[name].keys()):  # noqa: SIM118
            values, codes = np.unique(key, return_inverse=True)
            _, first, groups = np.unique(groups * len(values) + codes, return_index=True, return_inverse=True)
        return first, groups


@dataclass(frozen=True)
class Coercion:
    """How `as.numeric` converted a column of text or dates."""

    time_unit: str | None  # "days" or "seconds" for dates
    notices: tuple[str, ...]


def _by_number(position: int) -> str:
    return f"row {position + 1}"


@dataclass(frozen=True, eq=False)
class Frame:
    """Named columns of equal length. Threads and forked workers may share one, and it can be pickled."""

    heads: Mapping[str, Column]  # each column with no rows: its kind, and its levels if it has its own
    loaders: list[Callable[[], Block]]
    length: int
    source: str = "the data"
    locate: Callable[[int], str] = _by_number
    # Columns read as labels that look like numbers with a slip, and the message that says so.
    doubts: Mapping[str, Callable[[], str]] = field(default_factory=dict)
    coercions: Mapping[str, Coercion] = field(default_factory=dict)  # by column name

    @classmethod
    def of(cls, columns: Mapping[str, Column]) -> Self:
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            listed = ", ".join(f"{name!r} has {length}" for name, length in lengths.items())
            raise DataError(f"The columns differ in length: {listed}.")
        whole = Block(columns, range(max(lengths.values(), default=0)))
        loaders = [_holding(block) for block in whole.batches(BLOCK_ROWS)]
        return cls(whole.take(slice(0, 0)).columns, loaders, len(whole))

    def __reduce__(self) -> tuple[Any, ...]:
        doubts = {name: explain() for name, explain in self.doubts.items()}
        return _unpickled, (dict(self.heads), list(self.blocks()), self.source, doubts, dict(self.coercions))

    def blocks(self) -> Iterator[Block]:
        return (load() for load in self.loaders)

    def place(self, position: int, name: str) -> str:
        """Where a cell is, for a message."""
        return f"{self.source}, {self.locate(int(position))}, column {name!r}"

    def mapped(self, change: Callable[[Block], Mapping[str, Column]]) -> Self:
        """The frame with each block's columns changed as the block is loaded."""

        def changed(load: Callable[[], Block]) -> Callable[[], Block]:
            return lambda: replace(block := load(), columns=change(block))

        heads = change(Block(self.heads, range(0)))
        return replace(self, heads=heads, loaders=[changed(load) for load in self.loaders])

    def with_column(self, name: str, column: Column) -> Self:
        if len(column) != self.length:
            raise DataError(f"{name} has {len(column)} values, but the data has {self.length} rows.")

        def join(block: Block) -> dict[str, Column]:
            start = block.positions[0] if len(block) else 0
            return {**block.columns, name: column.take(slice(start, start + len(block)))}

        return self.mapped(join)

    def updated(self, other: Frame) -> Self:
        """With the other's columns in place of its own. The two must be cut into blocks alike."""

        def merged(load: Callable[[], Block], load_other: Callable[[], Block]) -> Block:
            block = load()
            return replace(block, columns={**block.columns, **load_other().columns})

        loaders = [partial(merged, *pair) for pair in zip(self.loaders, other.loaders, strict=True)]
        heads, doubts = {**self.heads, **other.heads}, {**self.doubts, **other.doubts}
        return replace(self, heads=heads, loaders=list(loaders), doubts=doubts)

    def like(self, other: Frame) -> Self:
        """With numbers marked as integers just where the other's are, since that decides how levels are named."""

        def alike(column: Column, head: Column | None) -> Column:
            if not isinstance(column, Numbers) or not isinstance(head, Numbers) or column.integer == head.integer:
                return column
            if column.integer:
                return replace(column, integer=False)
            is_whole = not (column.doubles % 1 > 0).any() and not (abs(column.doubles) > 2**53).any()
            is_plain = not column.exact or column.exact.are_whole()
            return Numbers(column.nearest, integer=True) if is_whole and is_plain else column

        return self.mapped(
            lambda block: {name: alike(column, other.heads.get(name)) for name, column in block.columns.items()}
        )

    def seal(self) -> None:
        """From now on, a change to the caller's arrays is an error. Rows are read again whenever they are needed."""
        self.loaders[:] = map(_sealed, self.loaders)

    def in_memory(self) -> Self:
        """With each block made once, not on every pass."""
        return replace(self, loaders=[_holding(block) for block in self.blocks()])

    def in_one_block(self) -> Self:
        """So that rows can be taken in any order."""
        if len(self.loaders) < 2:
            return self.in_memory()
        blocks = list(self.blocks())
        columns = {name: joined([block.columns[name] for block in blocks]) for name in self.heads}
        return replace(self, loaders=[_holding(Block(columns, range(self.length)))])

    def only(self, name: str) -> Block:
        """One whole column, with its exact values."""
        return next(self.mapped(lambda block: {name: block.columns[name]}).in_one_block().blocks())

    def rounded(self) -> Self:
        """The frame that a program working in doubles receives."""
        return self.mapped(
            lambda block: {
                name: column.rounded() if isinstance(column, Numbers) else column
                for name, column in block.columns.items()
            }
        )

    def column(self, name: str) -> Column:
        """A whole column, with numbers as their nearest doubles."""
        head, values = self.heads[name], self.values(name)
        if isinstance(head, Numbers):
            return Numbers(values, integer=head.integer and not head.exact, precision=head.precision or DOUBLE)
        levels = head.levels if head.logical else tuple(head.in_order(set(values) - {None}))
        codes = {level: code for code, level in enumerate(levels)}
        return replace(
            head, codes=np.array([codes.get(value, -1) for value in values], dtype=int), levels=levels, sort=False
        )

    def values(self, name: str) -> Array:
        """A whole column for display or export: doubles, or texts with None where missing."""
        parts = [
            np.array(column.texts(), dtype=object) if isinstance(column, Labels) else column.doubles
            for column in (self.heads[name], *(block.columns[name] for block in self.blocks()))
        ]
        return np.concatenate(parts)


def _unpickled(
    heads: dict[str, Column],
    blocks: list[Block],
    source: str,
    doubts: dict[str, str],
    coercions: Mapping[str, Coercion] = frozendict(),
) -> Frame:
    explanations = {name: partial(str, message) for name, message in doubts.items()}
    return Frame(
        heads, list(map(_holding, blocks)), sum(map(len, blocks)), source, doubts=explanations, coercions=coercions
    )


def _fingerprint(block: Block) -> list[int]:
    """A hash of each array that could be the caller's own."""
    arrays = (array for column in block.columns.values() for array in column.keys())  # noqa: SIM118
    return [xxhash.xxh3_64_intdigest(np.ascontiguousarray(array).data) for array in arrays if array.dtype != object]


def _sealed(load: Callable[[], Block]) -> Callable[[], Block]:
    fingerprint = _fingerprint(load())

    def checked() -> Block:
        if _fingerprint(block := load()) != fingerprint:
            raise DataError("The data have changed since they were fitted. Fit again, or pass a copy.")
        return block

    return checked


def _holding(block: Block) -> Callable[[], Block]:
    return lambda: block
