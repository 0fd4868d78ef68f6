"""Where a file's parsed blocks are kept."""

import mmap
import pickle
import tempfile
import weakref
from collections.abc import Callable
from functools import cached_property, partial
from typing import IO

from linreg_exact.data.frame import Block


class BlockStore:
    """Blocks held in memory up to a budget, and in a temporary file beyond it."""

    MEMORY_BYTES = 2**26

    def __init__(self) -> None:
        self._held = 0

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def add(self, block: Block) -> Callable[[], Block]:
        """Keeps a block, and gives a function that loads it."""
        data = pickle.dumps(block, protocol=pickle.HIGHEST_PROTOCOL)
        self._held += len(data)
        if self._held <= self.MEMORY_BYTES:
            return partial(pickle.loads, data)
        start = self._file.tell()
        self._file.write(data)
        self._file.write(bytes(-len(data) % mmap.ALLOCATIONGRANULARITY))
        self._file.flush()
        return partial(self._load, start, len(data))

    def _load(self, start: int, length: int) -> Block:
        # Threads and forked workers share a file's position. A map has none.
        with mmap.mmap(self._file.fileno(), length, offset=start, access=mmap.ACCESS_READ) as data:
            block: Block = pickle.loads(data)
        return block
