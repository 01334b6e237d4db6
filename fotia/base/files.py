"""Writing that leaves a file or folder whole or untouched."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fotia.base.errors import FotiaError

_LEAST_FREE_BYTES = 2**20
_MOST_FLUSHED_SINGLY = 1000


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a draft path to write a file or folder at; it becomes `path` once the block has succeeded.

    A file replaces an existing file. A folder never replaces one that holds anything.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(path)
    drafts = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    drafts.mkdir()
    draft = drafts / "new" / path.name
    try:
        with FileLock(drafts / "lock"):
            draft.parent.mkdir()
            yield draft
            _flush([file for file in [*draft.rglob("*"), draft] if file.is_file()])
            draft.replace(path)
    except (OSError, RuntimeError) as error:
        # netCDF's own errors are RuntimeErrors, and it calls a full disk an "HDF error".
        if isinstance(error, RuntimeError) and not str(error).startswith("NetCDF:"):
            raise
        full = "the disk is full: " if shutil.disk_usage(path.parent).free < _LEAST_FREE_BYTES else ""
        raise FotiaError(f"Cannot write {path}: {full}{error}") from error
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Refuse to go on while another process works on `path`. The lock dies with its process."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise FotiaError(f"Another fotia run is writing {path}. Try again when it has ended.") from None
    try:
        yield
    finally:
        lock.release()


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    """Strict JSON: give None for a missing number, since NaN is refused."""
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    """A stored record without its `format_version`. One that a later release wrote is refused."""
    record = json.loads(path.read_bytes())
    if (version := record["format_version"]) > newest:
        raise FotiaError(f"{path} has format {version}; upgrade fotia to open it.")
    del record["format_version"]
    return record


def _remove_abandoned_drafts(path: Path) -> None:
    """A killed writer leaves a draft whose lock nobody holds."""
    for drafts in path.parent.glob(".*.draft"):
        if drafts.name.rsplit(".", 2)[0] == f".{path.name}" and (drafts / "new").exists():
            try:
                with FileLock(drafts / "lock", blocking=False):
                    shutil.rmtree(drafts, ignore_errors=True)
            except OSError:
                continue


def _flush(files: list[Path]) -> None:
    # One flush of everything is far quicker than thousands, each of which waits for the disk.
    if len(files) > _MOST_FLUSHED_SINGLY:
        os.sync()
        return
    for path in files:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
