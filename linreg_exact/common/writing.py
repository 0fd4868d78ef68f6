"""Writing files so that a failure loses nothing."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

lazy from filelock import FileLock

from linreg_exact.common.errors import LinregError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write `content`, in UTF-8 if it is text, so that a reader of `path` sees the old file or all of the new one."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            path.write_bytes(data)
            return
        path = Path(os.path.realpath(path))
        with contextlib.suppress(FileNotFoundError):
            path.stat()  # which refuses a loop of symbolic links
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as directory:
            temporary_path = Path(directory) / path.name
            temporary_path.write_bytes(data)
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, temporary_path)
            os.replace(temporary_path, path)
    except OSError as error:
        raise LinregError(f"{path} cannot be written: {error.strerror}.") from None


def check_replaceable(paths: Iterable[Path], is_own_file: Callable[[Path], bool]) -> None:
    """Raise LinregError if any of `paths` exists and `is_own_file` does not recognize it as an earlier output."""
    for path in paths:
        if os.path.lexists(path) and not (path.is_file() and is_own_file(path)):
            raise LinregError(
                f"{path} exists, and this command did not write it, so nothing was written. Move it, or choose "
                "another directory."
            )


@contextlib.contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """For reading a file and writing it back, while other processes that would do the same wait."""
    # The lock is kept out of the user's folder, where it would be committed by mistake.
    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:32]
    with FileLock(Path(tempfile.gettempdir()) / f"linreg-exact-{name}.lock", mode=0o666):
        yield
