"""Files and standard input as frames."""

import bz2
import contextlib
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from linreg_exact.common.errors import DataError
from linreg_exact.data.frame import Frame
from linreg_exact.data.read.delimited import read_delimited
from linreg_exact.data.read.layout import Layout, find_layout
from linreg_exact.data.read.options import DEFAULTS, FileOptions
from linreg_exact.data.read.workbook import read_sheet
from linreg_exact.data.wanted import Text, Wanted
lazy from linreg_exact.data.read.parquet import read_parquet

type Progress = Callable[[int, int], None]  # bytes done, bytes in all


def _only_member(archive: IO[bytes]) -> IO[bytes]:
    opened = zipfile.ZipFile(archive)
    names = [name for name in opened.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    if len(names) != 1:
        raise zipfile.BadZipFile(f"it holds {len(names)} files, not one")
    try:
        return opened.open(names[0])
    except RuntimeError:
        raise zipfile.BadZipFile("it is encrypted, or packed by a method that Python lacks. Unpack it first") from None


def _zstandard(compressed: IO[bytes]) -> Any:
    return pa.CompressedInputStream(compressed, "zstd")


_UNPACK: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstandard,
    ".zip": _only_member,
}
_WORKBOOKS = (".xlsx", ".xlsm")
_NOT_TEXT = (
    *(".xls", ".xlsb", ".ods", ".numbers", ".rds", ".rda", ".rdata", ".sav", ".zsav", ".por", ".dta", ".sas7bdat"),
    *(".xpt", ".jmp", ".mat", ".feather", ".arrow", ".h5", ".npy", ".npz", ".pkl", ".pickle", ".sqlite"),
)


class _ReportingFile(io.BufferedReader):
    def __init__(self, path: Path, progress: Progress | None) -> None:
        super().__init__(io.FileIO(path))
        self._progress, self._size = progress, path.stat().st_size

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if self._progress:
            self._progress(self.tell(), self._size)
        return data

    def __del__(self) -> None:  # a decompressor does not close the file that it was handed
        self.close()


class _Opener:
    """Opens a file afresh each time: a message that names a line reads the file again to find it."""

    def __init__(self, path: Path, encoding: str | None, progress: Progress | None) -> None:
        self.path, self._suffix, self._encoding, self._progress = path, path.suffix.lower(), encoding, progress
        if str(path) == "-" and sys.stdin is None:
            raise OSError("it is closed")
        if str(path) == "-" or not path.is_file():  # a pipe can be read only once
            with tempfile.NamedTemporaryFile(delete=False) as copy:
                self.path = Path(copy.name)
                weakref.finalize(self, _remove, self.path, os.getpid())
                with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
                    shutil.copyfileobj(stream, copy)

    def as_bytes(self) -> IO[bytes]:
        stream: IO[bytes] = _ReportingFile(self.path, self._progress)
        return _UNPACK[self._suffix](stream) if self._suffix in _UNPACK else stream

    def as_utf8(self) -> IO[bytes]:
        stream = self.as_bytes()
        if self._encoding:
            stream = pa.transcoding_input_stream(pa.PythonFile(stream, "r"), self._encoding, "utf-8")
        return stream


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not in a forked worker, whose parent still needs the file
        path.unlink()


def name_of(path: Path) -> str:
    """What a message calls this file."""
    return "standard input" if str(path) == "-" else str(path)


@contextlib.contextmanager
def explaining_failures(path: Path, options: FileOptions) -> Iterator[None]:
    """Turns what can go wrong in reading a file into an error that names the file."""
    try:
        yield
    except UnicodeError as error:
        raise DataError(f"{name_of(path)} is not in the encoding {options.encoding}: {error}.") from None
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{name_of(path)} cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def find_table(path: Path, wanted: Wanted, options: FileOptions, progress: Progress | None = None) -> Layout:
    """Where the table is, in a delimited file or a workbook."""
    source, suffix = name_of(path), path.suffix.lower()
    if suffix in _NOT_TEXT:
        raise DataError(f"{source}: this format is not read. Save the table as CSV, Parquet or .xlsx.")
    opener = _Opener(path, options.encoding, progress)
    if suffix in _WORKBOOKS:
        return read_sheet(opener.as_bytes, source, wanted, options.sheet)
    return find_layout(opener.as_utf8, source, wanted)


def read_file(path: Path, wanted: Wanted, options: FileOptions = DEFAULTS, progress: Progress | None = None) -> Frame:
    """The wanted columns of a file of any format that is read. The path `-` is standard input."""
    with explaining_failures(path, options):
        if path.suffix.lower() in (".parquet", ".pq"):
            opener = _Opener(path, None, None)
            return read_parquet(opener.path, name_of(path), wanted, progress)
        layout = find_table(path, wanted, options, progress)
        selected = wanted.select(layout.header, layout.source)
        typed = [name for name, position in selected.items() if position in layout.text_columns]
        options = replace(options, decimal=".") if path.suffix.lower() in _WORKBOOKS else options
        return read_delimited(layout, wanted.reading(typed, Text.VERBATIM), options)
