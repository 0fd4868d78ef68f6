"""What a reader needs in order to repeat a result on someone's own data."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from linreg_exact import __version__

SOFTWARE = f"linreg-exact {__version__}"


def file_checksum(path: Path) -> str | None:
    """The SHA-256 of a file's bytes. A pipe cannot be read twice, so it has none."""
    if str(path) == "-" or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def provenance_of(path: Path, model: Mapping[str, Any], command: Sequence[str]) -> dict[str, Any]:
    """It names the file and not its folder, which is the user's own business."""
    return {
        "file": path.name,
        "sha256": file_checksum(path),
        "model": {name: value for name, value in model.items() if value},
        "software": SOFTWARE,
        "command": shlex.join(["linreg-exact", *command]),
    }
