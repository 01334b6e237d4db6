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
    return sorted(path for path in found if path.is_file() and not _is_byproduct(path.name))


def _is_byproduct(name: str) -> bool:
    """Excel keeps a ~$ file beside a workbook that is open, and fotia keeps its own lists beside a cube."""
    return name.startswith("~$") or name.endswith((".unused.csv", ".fires.parquet"))


def require_files(patterns: list[Path]) -> list[Path]:
    if not (found := find_files(patterns)):
        raise FotiaError(f"No file matches {listed(patterns)}.")
    return found


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxhash.xxh3_128).hexdigest()


class Catalogue:
    """A cache beside the cube. Losing it costs only time."""

    def __init__(self, cube: Path) -> None:
        self._path = cube.with_name(f".{cube.name}.catalogue.json")
        self._entries: dict[str, Any] = {}
        self._changed = False
        with suppress(OSError, ValueError, LookupError, TypeError):
            content = json.loads(self._path.read_bytes())
            self._entries = dict(content["entries"]) if content["format_version"] == FORMAT_VERSION else {}

    def describe(self, path: Path, look: Callable[..., Any], *options: object) -> tuple[str, Any]:
        """The hash of a file's content, and what `look(path, *options)` finds in it, which must suit JSON."""
        name = str(path.absolute())
        status = path.stat()
        key = digest(name, look.__name__, options)
        state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._entries.get(key, {}).get("state") != state:
            content = content_hash(path)
            self._entries[key] = {"file": name, "state": state, "content": content, "found": look(path, *options)}
            self._changed = True
        return self._entries[key]["content"], self._entries[key]["found"]

    def save(self) -> None:
        if self._changed:
            kept = {key: entry for key, entry in self._entries.items() if Path(entry["file"]).exists()}
            write_text(self._path, json.dumps({"format_version": FORMAT_VERSION, "entries": kept}))
