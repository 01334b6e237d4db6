"""Each day's latest files, under names that hold the day. A page opened from a file cannot rename a download."""

import os
from contextlib import suppress
from pathlib import Path

from fotia.base.derived_files import copy_if_changed
from fotia.nightly.archive import RECORD_FILE, Issue


def publish_downloads(products: Path, issue: Issue) -> dict[str, str]:
    """By each file's own name, its address from the page."""
    folder = products / "downloads"
    folder.mkdir(exist_ok=True)
    addresses = {}
    for file in sorted((products / issue.folder).glob("[!.]*")):
        if file.name != RECORD_FILE:
            named = folder / f"{issue.day}_{file.name}"
            _link(named, file)
            addresses[file.name] = named.relative_to(products).as_posix()
    return addresses


def _link(name: Path, file: Path) -> None:
    """A second name takes no room. A file system that has no hard links gets a copy."""
    with suppress(OSError):
        name.unlink(missing_ok=True)
        os.link(file, name)
    copy_if_changed(name, file)
