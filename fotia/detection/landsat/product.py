"""The files of a product as USGS delivers it: a folder, a tar or a tar.gz."""

import re
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed
from fotia.detection.landsat import mtl

MOST_MEMBERS = 1000
MOST_ARCHIVE_BYTES = 8_000_000_000

_MTL = re.compile(r"([^.].*_)?mtl\.(txt|xml|json)", re.IGNORECASE)
_USED = re.compile(r"\w*(b[1-79]|b1[01]|bqa|qa_pixel|qa_radsat|mtl)\.\w+", re.IGNORECASE)
_TAR_PROBLEMS = (tarfile.TarError, EOFError, OSError, zlib.error)


@dataclass(frozen=True)
class Member:
    """A whole file, or the stretch of a tar that holds one."""

    path: Path
    size: int
    offset: int = 0

    @property
    def gdal_name(self) -> str:
        return f"/vsisubfile/{self.offset}_{self.size},{self.path}" if self.offset else str(self.path)

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            return file.read(self.size)


@contextmanager
def open_product(path: Path) -> Iterator[tuple[mtl.Metadata, dict[str, Member]]]:
    """The metadata, and the files beside it by their lower-case names."""
    name = path.name.lower()
    if path.is_dir():
        yield _with_metadata(_in_folder(path), path)
    elif name.endswith(".tar"):
        yield _with_metadata(_in_tar(path), path)
    elif name.endswith((".tar.gz", ".tgz")):
        with TemporaryDirectory(prefix="fotia-") as folder:
            _unpack(path, Path(folder))
            yield _with_metadata(_in_folder(Path(folder)), path)
    elif name.endswith((".txt", ".xml", ".json")):
        yield read_mtl_file(path), _in_folder(path.parent)
    else:
        raise FotiaError(f"{path} is not a Landsat product (a folder, tar, tar.gz or MTL) or a ten-band GeoTIFF.")


def _with_metadata(files: dict[str, Member], path: Path) -> tuple[mtl.Metadata, dict[str, Member]]:
    names = sorted(filter(_MTL.fullmatch, files))
    products = sorted({name.rpartition("mtl.")[0].rstrip("_").upper() for name in names})
    if not products:
        raise FotiaError(f"{path} holds no MTL file, so it is not a Landsat product.")
    if len(products) > 1:
        raise FotiaError(f"{path} holds several products ({listed(products)}). Give the MTL file of one.")
    return _read_mtl(files[names[0]], f"{path}/{names[0]}"), files


def read_mtl_file(path: Path) -> mtl.Metadata:
    return _read_mtl(Member(path, path.stat().st_size), path.name)


def _read_mtl(member: Member, name: str) -> mtl.Metadata:
    limits.refuse_above(mtl.MOST_BYTES, member.size, f"bytes in {name}")
    return mtl.parse_mtl(member.read(), name)


def _in_folder(folder: Path) -> dict[str, Member]:
    return {
        path.name.lower(): Member(path, path.stat().st_size) for path in folder.absolute().iterdir() if path.is_file()
    }


def _in_tar(path: Path) -> dict[str, Member]:
    with explaining(f"Cannot read {path}", *_TAR_PROBLEMS), tarfile.open(path, "r:") as tar:
        return {name: Member(path.absolute(), entry.size, entry.offset_data) for name, entry in _entries(tar)}


def _unpack(path: Path, folder: Path) -> None:
    """A gzip stream cannot be read in windows. Only plain names are written, so nothing lands outside `folder`."""
    with explaining(f"Cannot unpack {path}", *_TAR_PROBLEMS), tarfile.open(path) as tar:
        for name, entry in _entries(tar):
            if _USED.fullmatch(name) and (source := tar.extractfile(entry)):
                with (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)


def _entries(tar: tarfile.TarFile) -> Iterator[tuple[str, tarfile.TarInfo]]:
    total = 0
    for count, entry in enumerate(tar, 1):
        total += entry.size
        limits.refuse_above(MOST_MEMBERS, count, "files in the archive")
        limits.refuse_above(MOST_ARCHIVE_BYTES, total, "bytes in the archive")
        if entry.isfile():
            yield entry.name.rpartition("/")[2].lower(), entry
