"""A data set of labelled patches in folds, laid out as Land8Fire is: kfoldN/images and kfoldN/masks, zipped or not."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import pandas as pd
from rasterio.io import DatasetReader

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining, listed
from fotia.base.files import read_versioned_json
from fotia.base.progress import log, progress
from fotia.detection.dataset.label_files import RASTER_ENDINGS
from fotia.detection.dataset.label_marks import UNDECIDED, Marks, marked_pixels
from fotia.detection.landsat.names import split_kind
from fotia.detection.landsat.rasters import open_raster
from fotia.detection.landsat.scene import LandsatScene, stacked_scene
from fotia.detection.masks.mask import FIRE, NO_DATA

FORMAT_VERSION = 1
DESCRIPTION_FILE = "patches.json"


@dataclass(frozen=True)
class Patch:
    name: str
    fold: int
    # Names that GDAL opens, which may lead into a zip.
    image: str
    mask: str
    shape: tuple[int, int]
    fire_pixels: int
    version: str

    @contextmanager
    def open(self) -> Iterator[tuple[LandsatScene, np.ndarray]]:
        """The image and its label, which is NO_DATA wherever the image has none."""
        with open_raster(self.image) as image, open_raster(self.mask) as mask:
            scene = stacked_scene(image, self.name)
            label = _label_values(mask)
            if label.shape != scene.frame.shape:
                raise FotiaError(f"{self.mask} has the shape {label.shape}, and its image {scene.frame.shape}.")
            label[scene.no_data(scene.frame.everything)] = NO_DATA
            yield scene, label


@dataclass(frozen=True)
class Folds:
    patches: list[Patch]
    # Where the labels came from, in words.
    labels: str

    def __repr__(self) -> str:
        return f"<{len(self.patches):,} patches in {len(self.numbers)} folds, with labels from {self.labels}>"

    @property
    def numbers(self) -> list[int]:
        return sorted({patch.fold for patch in self.patches})

    @property
    def version(self) -> str:
        """Covers the patches' names and folds, the labels, and the size of each image file."""
        return digest([patch.version for patch in self.patches])

    def of(self, fold: int) -> list[Patch]:
        if fold not in self.numbers:
            raise FotiaError(f"There is no fold {fold}; the patches have folds {listed(self.numbers)}.")
        return [patch for patch in self.patches if patch.fold == fold]

    def table(self) -> pd.DataFrame:
        rows = [(patch.name, patch.fold, patch.fire_pixels) for patch in self.patches]
        return pd.DataFrame(rows, columns=["name", "fold", "fire_pixels"])


class _File(NamedTuple):
    # Known from the listing, since a name for GDAL mixes the system's separators with a zip's.
    name: PurePosixPath
    gdal_name: str
    size: int


def _label_values(raster: DatasetReader) -> np.ndarray:
    label = marked_pixels(raster, Marks(option=None))
    label[label == UNDECIDED] = NO_DATA
    return label


def open_folds(source: Path | str) -> Folds:
    """List the patches in `source` or in its `kfolds` or `dataset/kfolds`, and read every label once."""
    root = Path(source).absolute()
    root = next(filter(Path.is_dir, (root / "kfolds", root / "dataset" / "kfolds")), root)
    matches = [re.fullmatch(r"kfold(\d+)", path.name, re.IGNORECASE) for path in root.glob("*") if path.is_dir()]
    folders = sorted((int(match[1]), root / match[0]) for match in matches if match)
    if not folders:
        raise FotiaError(
            f"{source} holds no folders kfold1, kfold2 and so on. Make them with `fotia detection patches`."
        )
    labels = _label_source(root / DESCRIPTION_FILE)
    folds = Folds([patch for number, folder in folders for patch in _fold_patches(number, folder)], labels)
    _check_separate(folds.table())
    return folds


def _label_source(description: Path) -> str:
    if not description.exists():
        return "the data set's own masks"
    with explaining(f"{description} is damaged", ValueError, KeyError, TypeError, RecursionError):
        stored = read_versioned_json(description, FORMAT_VERSION)
        return str(stored["labels"])


def _fold_patches(fold: int, folder: Path) -> Iterator[Patch]:
    images = _files(folder, "images", (".tif", ".tiff"))
    masks = _files(folder, "masks", (".png",))
    if not images:
        raise FotiaError(f"{folder} holds no images.")
    if unpaired := sorted(images.keys() ^ masks.keys()):
        raise FotiaError(f"In {folder}, an image or a mask is missing for {listed(unpaired, 3)}.")
    for key in progress(sorted(images), f"Reading the labels of fold {fold}"):
        image = images[key]
        mask = masks[key].gdal_name
        with open_raster(mask) as raster:
            label = _label_values(raster)
        fire_pixels = int(np.count_nonzero(label == FIRE))
        version = digest(image.name.stem, fold, image.size, label)
        yield Patch(image.name.stem, fold, image.gdal_name, mask, label.shape, fire_pixels, version)


def _files(folder: Path, kind: str, loose_endings: tuple[str, ...]) -> dict[str, _File]:
    """The files, by what an image's name shares with its mask's.

    They are in the folder `kind`, else in its zip, else loose in the fold's folder with one of `loose_endings`.
    """
    archive = folder / f"{kind}.zip"
    endings: tuple[str, ...] = RASTER_ENDINGS
    if (folder / kind).is_dir():
        files = [_on_disk(path) for path in (folder / kind).rglob("*")]
    elif archive.is_file():
        with explaining(f"Cannot read {archive}", BadZipFile), ZipFile(archive) as zipped:
            files = [_in_zip(archive, entry) for entry in zipped.infolist()]
    else:
        files = [_on_disk(path) for path in folder.iterdir()]
        endings = loose_endings
    found: dict[str, _File] = {}
    for file in files:
        if file.name.suffix.lower() in endings and not file.name.name.startswith("."):
            key = split_kind(file.name.stem)[0]
            if key in found:
                raise FotiaError(f"{file.gdal_name} and {found[key].gdal_name} are the same patch.")
            found[key] = file
    return found


def _on_disk(path: Path) -> _File:
    return _File(PurePosixPath(path.name), str(path), path.stat().st_size)


def _in_zip(archive: Path, entry: ZipInfo) -> _File:
    # Some zips from Windows part their folders with backslashes, which GDAL reads as slashes.
    inner = entry.filename.replace("\\", "/")
    if ".." in inner.split("/"):
        raise FotiaError(f"{archive} names a file outside itself: {entry.filename}.")
    return _File(PurePosixPath(inner), f"/vsizip/{archive.as_posix()}/{inner}", entry.file_size)


def _check_separate(table: pd.DataFrame) -> None:
    if len(repeated := table["name"][table["name"].duplicated()]):
        raise FotiaError(f"These patches are in more than one fold: {listed(repeated, 3)}.")
    clusters = table["name"].str.extract(r"(.+_\d+)_\d+$", expand=False)
    spread = table.groupby(clusters)["fold"].nunique()
    if len(split := spread.index[spread > 1]):
        log.warning(
            "By their names, these clusters are split between folds, which flatters scores: %s", listed(split, 3)
        )
