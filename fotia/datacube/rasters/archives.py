"""Raster files, loose or in zips."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.rasters.formats import ZIP, format_of, side_car_names

SUFFIXES = (".tif", ".tiff", ".nc", ".nc4")

_MOST_MEMBERS = 200_000
_MOST_MEMBER_BYTES = 16 * 2**30
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, KeyError)


@dataclass(frozen=True)
class RasterFile:
    path: Path
    # Its name in the zip at `path`, if it is in one.
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.member} in {self.path}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A member is unpacked with its side-cars under a name of our own, so that the zip's names decide nothing."""
        if self.member is None:
            yield self.path
            return
        with tempfile.TemporaryDirectory() as folder:
            inside = PurePosixPath(self.member)
            local = Path(folder) / ("raster.tif" if inside.suffix.lower().startswith(".tif") else "raster.nc")
            names = {self.member: local.name}
            for theirs, ours in zip(side_car_names(inside.name), side_car_names(local.name), strict=True):
                names[str(inside.with_name(theirs))] = ours
            with explaining(f"Cannot unpack {self}", *_ZIP_ERRORS), zipfile.ZipFile(self.path) as archive:
                for member in {self.member} | names.keys() & set(archive.namelist()):
                    limits.refuse_above(_MOST_MEMBER_BYTES, archive.getinfo(member).file_size, f"bytes in {self}")
                    with archive.open(member) as packed, local.with_name(names[member]).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
            with self.named_for(local):
                yield local

    @contextmanager
    def named_for(self, local: Path) -> Iterator[None]:
        """Messages about the unpacked copy speak of the member."""
        try:
            yield
        except FotiaError as error:
            raise FotiaError(str(error).replace(str(local), str(self))) from error


def is_clutter(name: str) -> bool:
    """Hidden files, and those that macOS adds to a zip."""
    return any(part.startswith(".") or part == "__MACOSX" for part in PurePosixPath(name).parts if part != "..")


def files_in(path: Path) -> list[RasterFile]:
    """The file itself, or the rasters of a zip."""
    if path.is_dir() or format_of(path) != ZIP:
        return [RasterFile(path)]
    with explaining(f"Cannot open {path}; it may be truncated", *_ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        names = sorted({name for name in archive.namelist() if not is_clutter(name)})
    limits.refuse_above(_MOST_MEMBERS, len(names), f"files in {path}")
    if not (rasters := [name for name in names if name.lower().endswith(SUFFIXES)]):
        raise FotiaError(f"{path} holds no GeoTIFF or netCDF file, but {listed(names) or 'nothing'}.")
    return [RasterFile(path, name) for name in rasters]
