"""A Landsat product or a ten-band patch, open for reading in windows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import rasterio
from rasterio.io import DatasetReader

from fotia.base.errors import FotiaError, explaining, listed
from fotia.base.progress import log
from fotia.detection.landsat.mtl import level_2_refusal
from fotia.detection.landsat.names import parse_name
from fotia.detection.landsat.product import open_product
from fotia.detection.landsat.rasters import Box, Frame, open_raster, read
from fotia.detection.settings import TEN_BANDS

# The multiplier and offset of every Level-1 product so far, which a patch is taken to have.
USUAL_SCALING = (2e-5, -0.1)
SUN_TAG = "SUN_ELEVATION"
# The side of the tiles in which USGS stores a band.
WINDOW = 256

# Three rows of decoded tiles. By default GDAL would keep a twentieth of the machine's memory.
CACHE_BYTES_PER_READER = 128 << 20

_GDAL = {"GDAL_CACHEMAX": CACHE_BYTES_PER_READER, "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"}


@dataclass(frozen=True)
class LandsatScene:
    name: str
    frame: Frame
    day: date | None
    sun_elevation: float | None
    # Each band's file, and its place in that file.
    bands: dict[int, tuple[DatasetReader, int]]
    # Rows of (multiplier, offset) for bands 1 to 7.
    scaling: np.ndarray
    fill: DatasetReader | None = None
    saturation: DatasetReader | None = None
    saturation_bits: int = 0
    cloud_bit: int = 0

    @property
    def rasters(self) -> set[DatasetReader]:
        return {raster for raster, _ in self.bands.values()} | set(filter(None, (self.fill, self.saturation)))

    def require(self, bands: Iterable[int]) -> None:
        if missing := sorted(set(bands) - set(self.bands)):
            raise FotiaError(f"Bands are missing from {self.name}: {listed((f'B{band}' for band in missing), 10)}.")

    def read(self, bands: Sequence[int], box: Box, shape: tuple[int, int] | None = None) -> np.ndarray:
        """Digital numbers by (band, row, column), thinned to `shape` if one is given."""
        self.require(bands)
        numbers = np.empty((len(bands), *(shape or self.frame.part(box).shape)), np.uint16)
        for band, out in zip(bands, numbers, strict=True):
            read(*self.bands[band], box, out=out)
        return numbers

    def no_data(self, box: Box) -> np.ndarray:
        if self.fill:
            return (read(self.fill, 1, box) & 1).astype(bool)
        # A very hot pixel can read 0 in bands 6 and 7.
        return self.read([band for band in range(1, 6) if band in self.bands] or [5], box).min(axis=0) == 0

    def cloudy(self, box: Box) -> np.ndarray:
        """Only a scene with a quality band can tell."""
        return (read(self.fill, 1, box) & self.cloud_bit) != 0

    def saturated(self, box: Box) -> np.ndarray:
        if self.saturation:
            return (read(self.saturation, 1, box) & self.saturation_bits) != 0
        return self.read((6, 7), box).max(axis=0) == 65535

    @contextmanager
    def reopened(self) -> Iterator["LandsatScene"]:
        """The scene on files of its own. An open file must stay with one thread."""
        with ExitStack() as files:
            own = {raster: files.enter_context(open_raster(raster.name)) for raster in self.rasters}
            bands = {band: (own[raster], index) for band, (raster, index) in self.bands.items()}
            yield replace(self, bands=bands, fill=own.get(self.fill), saturation=own.get(self.saturation))

    def with_sun(self, elevation: float | None) -> "LandsatScene":
        """The scene under this sun, or under its own if `elevation` is None. Night is refused."""
        for degrees in (degrees for degrees in (self.sun_elevation, elevation) if degrees is not None):
            if degrees <= 0:
                raise FotiaError(
                    f"{self.name} is a night scene (sun elevation {degrees:g}°); the methods need daylight."
                )
            if not degrees <= 90:
                raise FotiaError(f"The sun elevation of {self.name} must be at most 90 degrees, not {degrees:g}.")
        return self if elevation is None else replace(self, sun_elevation=elevation)

    def with_sun_assumed(self, elevation: float | None = None) -> "LandsatScene":
        """A scene that does not state its sun elevation gets this one, or else the one that its name implies."""
        if self.sun_elevation is not None:
            return self
        product = parse_name(self.name)
        return self.with_sun(product.sun_elevation() if product and elevation is None else elevation)


@contextmanager
def open_scene(path: Path | str, sun_elevation: float | None = None) -> Iterator[LandsatScene]:
    """Open a product's folder, tar, tar.gz or MTL, or a ten-band GeoTIFF. `sun_elevation` replaces the scene's own."""
    path = Path(path)
    if not path.exists():
        raise FotiaError(f"{path} does not exist.")
    with rasterio.Env(**_GDAL), ExitStack() as files:
        if path.is_file() and path.suffix.lower() in (".tif", ".tiff"):
            scene = stacked_scene(files.enter_context(open_raster(str(path.absolute()))), path.stem)
        else:
            scene = _product_scene(path, files)
        yield scene.with_sun(sun_elevation)


def stacked_scene(raster: DatasetReader, name: str) -> LandsatScene:
    product = parse_name(name)
    if product and product.level.startswith("L2"):
        raise level_2_refusal(name, product.level)
    if raster.count != len(TEN_BANDS):
        raise FotiaError(
            f"{name} has {raster.count} band(s), and a patch has ten: B1 to B7 and B9 to B11. "
            "For a product with a file per band, give its folder or its MTL."
        )
    _require_digital_numbers(raster)
    with explaining(f"The {SUN_TAG} tag of {name} is not a number", ValueError):
        sun_elevation = float(tag) if (tag := raster.tags().get(SUN_TAG)) else None
    bands = {band: (raster, index) for index, band in enumerate(TEN_BANDS, 1)}
    day = product.day if product else None
    return LandsatScene(name, Frame.of(raster), day, sun_elevation, bands, np.array([USUAL_SCALING] * 7))


def _product_scene(path: Path, files: ExitStack) -> LandsatScene:
    metadata, members = files.enter_context(open_product(path))
    # The name goes into file names.
    name = re.sub(r"[^\w-]", "_", metadata.product or path.resolve().stem)[:100]
    rasters = {
        file: files.enter_context(open_raster(members[file.lower()].gdal_name))
        for file in dict.fromkeys([*metadata.band_files.values(), metadata.fill_file, metadata.saturation_file])
        if file and file.lower() in members
    }
    bands = {band: (rasters[file], 1) for band, file in metadata.band_files.items() if file in rasters}
    if not bands:
        raise FotiaError(f"Bands are missing from {name}: none of the files that its MTL names is beside it.")
    frame = Frame.of(next(iter(rasters.values())))
    for file, raster in rasters.items():
        _require_digital_numbers(raster)
        if Frame.of(raster) != frame:
            raise FotiaError(f"{file} is not on the same grid as {next(iter(rasters))}.")
    fill = rasters.get(metadata.fill_file or "")
    saturation = rasters.get(metadata.saturation_file or "")
    if not (fill and saturation):
        log.warning("%s lacks a quality band, so the bands' own numbers stand in for it", name)
    quality = fill, saturation, metadata.saturation_bits, metadata.cloud_bit
    return LandsatScene(name, frame, metadata.day, metadata.sun_elevation, bands, np.array(metadata.scaling), *quality)


def _require_digital_numbers(raster: DatasetReader) -> None:
    if set(raster.dtypes) != {"uint16"}:
        raise FotiaError(f"{raster.name} holds {raster.dtypes[0]} values; Level-1 digital numbers are uint16.")
