"""Files that are derived on every run, and must not be touched when nothing has changed."""

import filecmp
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fotia.base.files import atomic_write


@contextmanager
def write_if_changed(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write at. It replaces `path`, whole, only if it differs."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / path.name
        copy_if_changed(path, Path(folder) / path.name)


def copy_if_changed(path: Path, source: Path) -> None:
    """Make `path` a copy of `source`. The copy keeps the source's time, so the next comparison reads neither."""
    if not (path.exists() and filecmp.cmp(source, path)):
        with atomic_write(path) as draft:
            shutil.copy2(source, draft)
