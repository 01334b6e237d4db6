"""Finding source files, and remembering what each holds so that a nightly run opens only the new ones."""

import glob
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from typing import Any

import xxhash

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, listed
from fotia.base.files import write_text

FORMAT_VERSION = 1


def find_files(patterns: Iterable[Path]) -> list[Path]:
    """The files that match, sorted. Only *, ? and ** are special, and they match no hidden file."""
    escaped = (str(pattern).replace("[", "[[]") for pattern in patterns)
    found = {Path(name) for pattern in escaped for name in glob.glob(pattern, recursive=True)}  # noqa: PTH207
    # Excel keeps a ~$ file beside a workbook that is open.
    return sorted(path for path in found if path.is_file() and not path.name.startswith("~$"))


def require_files(patterns: list[Path]) -> list[Path]:
    if not (found := find_files(patterns)):
        raise FotiaError(f"No file matches {listed(patterns)}.")
    return found


class Catalogue:
    """A cache beside the cube. Losing it costs only time."""

    def __init__(self, cube: Path) -> None:
        self._path = cube.with_name(f".{cube.name}.catalogue.json")
        self._stored: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        with suppress(OSError, ValueError, LookupError, TypeError):
            content = json.loads(self._path.read_bytes())
            self._stored = dict(content["files"]) if content["format"] == FORMAT_VERSION else {}

    def describe(self, path: Path, look: Callable[..., Any], *options: object) -> tuple[str, Any]:
        """The hash of a file's content, and what `look(path, *options)` finds in it, which must suit JSON."""
        state = path.stat()
        key = digest(str(path.absolute()), state.st_size, state.st_mtime_ns, state.st_ctime_ns, look.__name__, options)
        if key not in self._stored:
            found = look(path, *options)
            with path.open("rb") as file:
                self._used[key] = [file_digest(file, xxhash.xxh3_128).hexdigest(), found]  # type: ignore[arg-type]
        content_hash, found = self._used.setdefault(key, self._stored.get(key))
        return content_hash, found

    def save(self) -> None:
        if self._used.keys() != self._stored.keys():
            write_text(self._path, json.dumps({"format": FORMAT_VERSION, "files": self._used}))
