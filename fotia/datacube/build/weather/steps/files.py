"""Weather files as they are delivered: netCDF or GRIB, whatever their names, bare, compressed or zipped."""

import bz2
import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, Any

import numpy as np

from fotia.base import limits
from fotia.base.errors import explaining
from fotia.datacube.build.weather.steps.grib_file import GribFile
from fotia.datacube.build.weather.steps.netcdf_file import NetcdfFile
from fotia.datacube.build.weather.steps.pieces import Piece, StepFile, label_of, unpacked
from fotia.datacube.readers.catalogue import Catalogue, find_files

_MOST_PACKED_BYTES = 50_000_000_000
_UNPACKING_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
# Providers and other readers leave these beside GRIB files.
_INDEX_SUFFIXES = (".idx", ".index")


def pieces_in(patterns: list[Path], catalogue: Catalogue) -> list[Piece]:
    """A file that holds none of the quantities, such as the radiation in ERA5's zip, has no piece."""
    pieces = []
    for path in find_files(patterns):
        if path.suffix in _INDEX_SUFFIXES:
            continue
        content, described = catalogue.describe(path, _describe_weather_steps)
        saved = path.stat().st_mtime
        for fields in described:
            hours = unpacked(fields["hours"])
            starts = np.array(fields["starts"]) if fields.get("starts") else None
            pieces.append(Piece(path, content=content, saved=saved, **fields | {"hours": hours, "starts": starts}))
    return pieces


@contextmanager
def opened(path: Path, member: str | None) -> Iterator[StepFile]:
    label = label_of(path, member)
    with ExitStack() as stack:
        if member or _start(path).startswith((b"BZh", b"\x1f\x8b")):
            # Under a name of our own, so that an archive's names decide nothing.
            bare = Path(stack.enter_context(tempfile.TemporaryDirectory())) / path.name
            _unpack(path, member, bare)
            path = bare
        file: StepFile = GribFile(path, label) if _start(path) == b"GRIB" else NetcdfFile(path, label)
        yield stack.enter_context(closing(file))


def _describe_weather_steps(path: Path) -> list[dict[str, Any]]:
    described = []
    for member in _members(path):
        with opened(path, member) as file:
            described += [fields | {"member": member} for fields in file.describe()]
    return described


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _members(path: Path) -> list[str] | list[None]:
    """The Climate Data Store sends a zip, even under a name that ends in .nc, when rain is among the variables."""
    if not _start(path).startswith(b"PK"):
        return [None]
    with explaining(f"Cannot open {path}; it may be truncated", *_UNPACKING_ERRORS), zipfile.ZipFile(path) as archive:
        limits.refuse_above(_MOST_PACKED_BYTES, sum(part.file_size for part in archive.infolist()), f"bytes in {path}")
        members = []
        for name in archive.namelist():
            with archive.open(name) as member:
                if member.read(4).startswith((b"GRIB", b"CDF", b"\x89HDF")):
                    members.append(name)
        return members


def _unpack(path: Path, member: str | None, target: Path) -> None:
    with explaining(f"Cannot unpack {path}; it may be truncated", *_UNPACKING_ERRORS), ExitStack() as stack:
        source: IO[bytes] | BufferedIOBase
        if member:
            source = stack.enter_context(zipfile.ZipFile(path)).open(member)
        else:
            source = bz2.open(path) if _start(path).startswith(b"BZh") else gzip.open(path)  # noqa: SIM115
        with source, target.open("wb") as bare:
            while block := source.read(2**20):
                bare.write(block)
                limits.refuse_above(_MOST_PACKED_BYTES, bare.tell(), f"bytes in {path}")
