"""Changing many files of a Zarr store at once.

The new files are made beside the store. One rename then puts their folder inside it, and from that moment the
change has happened: whoever opens the store next moves into place whatever a kill left in that folder.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from fotia.base.errors import explaining
from fotia.base.files import atomic_write

_PENDING = ".pending"


@contextmanager
def changed_files(store: Path) -> Iterator[Path]:
    """Yield a path for a folder whose files replace the store's, all or none. Hold the store's lock."""
    store = store.resolve()
    finish_pending(store)
    staged = store.with_name(f".{store.name}.change")
    shutil.rmtree(staged, ignore_errors=True)
    with atomic_write(staged) as draft:
        yield draft
        for file in list(filter(Path.is_file, draft.rglob("*"))):
            if (old := store / file.relative_to(draft)).exists() and old.read_bytes() == file.read_bytes():
                file.unlink()
    staged.rename(store / _PENDING)
    finish_pending(store)


def finish_pending(store: Path) -> None:
    store = store.resolve()
    pending = store / _PENDING
    if not pending.exists():
        return
    with (
        explaining(f"Cannot finish the last change to {store}", OSError),
        FileLock(store.with_name(f".{store.name}.pending.lock")),
    ):
        # Values before the shapes that reveal them, for the sake of other programs that are reading.
        for file in sorted(filter(Path.is_file, pending.rglob("*")), key=lambda file: file.name == "zarr.json"):
            target = store / file.relative_to(pending)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        shutil.rmtree(pending, ignore_errors=True)
