"""Zips, and choosing among the layers, sheets or files that one file holds."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining
from fotia.datacube.readers.text import column_key

MOST_BYTES = 2_000_000_000
_MOST_MEMBERS = 10_000
_SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
# An encrypted member is a RuntimeError.
_DAMAGE = OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError


def content_of(path: Path) -> bytes:
    """A file's bytes, unpacked if it is gzipped."""
    with explaining(f"Cannot read {path}; it may be cut short", *_DAMAGE):
        if path.suffix.lower() != ".gz":
            limits.refuse_above(MOST_BYTES, path.stat().st_size, f"bytes in {path}")
            return path.read_bytes()
        pieces = []
        size = 0
        with gzip.open(path) as file:
            while piece := file.read(2**24):
                size += len(piece)
                limits.refuse_above(MOST_BYTES, size, f"bytes packed in {path}")
                pieces.append(piece)
        return b"".join(pieces)


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with explaining(f"Cannot read {path}; it may be cut short", *_DAMAGE), zipfile.ZipFile(path) as archive:
        limits.refuse_above(_MOST_MEMBERS, len(archive.infolist()), f"files in {path}")
        limits.refuse_above(MOST_BYTES, sum(part.file_size for part in archive.infolist()), f"bytes packed in {path}")
        yield archive


@contextmanager
def members(path: Path, suffixes: Sequence[str], chosen: Sequence[str] = ()) -> Iterator[dict[str, Path]]:
    """A zip's files of these kinds, unpacked, by their names in it. Any other file is its own member, with no name."""
    if not path.is_file():
        raise FotiaError(f"{path} is not an existing file.")
    if path.suffix.lower() != ".zip":
        yield {"": path}
        return
    found = {}
    with TemporaryDirectory() as folder:
        with open_zip(path) as archive:
            # Unpacked under numbers, so that no name in the zip says where a file goes.
            numbers: dict[str, int] = {}
            for name in sorted(archive.namelist()):
                member = PurePosixPath(name)
                suffix = member.suffix.lower()
                is_hidden = member.name.startswith((".", "~$")) or "__MACOSX" in member.parts
                if suffix == ".zip" and not is_hidden and is_chosen(chosen, name, ""):
                    raise FotiaError(
                        f"{path} holds another zip, {name}. Unpack it, or name the files to read in `layer`."
                    )
                if is_hidden or name.endswith("/") or suffix not in (*suffixes, *_SHAPEFILE_PARTS):
                    continue
                number = numbers.setdefault(str(member.with_suffix("")), len(numbers))
                unpacked = Path(folder) / f"{number}{suffix}"
                unpacked.write_bytes(archive.read(name))
                if suffix in suffixes:
                    found[name] = unpacked
        yield found


def is_chosen(chosen: Sequence[str], member: str, layer: str) -> bool:
    """Whether the `layer` setting names this layer or sheet, or the zipped file that it is in."""
    names = layer, member, PurePosixPath(member).name, PurePosixPath(member).stem
    return not chosen or not {column_key(name) for name in names if name}.isdisjoint(map(column_key, chosen))


def part_name(member: str, layer: str) -> str:
    return "!".join(name for name in (member, layer) if name)
