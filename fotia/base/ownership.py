"""Whether a place to write is free, holds this job's earlier output, or holds something that must not be lost."""

from collections.abc import Callable
from pathlib import Path

from fotia.base.errors import FotiaError

# Looks at what lies at a path. None means that it is the job's own; otherwise the words that follow the path.
Objection = Callable[[Path], str | None]


def _exists(path: Path) -> str:
    return "already exists"


def require_own(path: Path, objection: Objection = _exists, *, overwrite: bool | None = None) -> None:
    """Refuse to write where another's work lies. Nothing, or an empty folder, is free.

    By default all that exists is another's. Give `overwrite` only if the command has that option.
    """
    is_taken = any(path.iterdir()) if path.is_dir() else path.exists()
    if overwrite or not is_taken:
        return
    if reason := objection(path):
        remedy = "remove it first" if overwrite is None else "give --overwrite"
        raise FotiaError(f"{path} {reason}. Choose another name, or {remedy}.")
