"""A Landsat product or a ten-band patch, open for reading in windows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date, time
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.io import DatasetReader

from fotia.base.errors import FotiaError, explaining, listed
from fotia.base.progress import log
from fotia.datacube.rasters.geotiff import Band, read_stored
from fotia.detection.landsat.mtl import Metadata, level_2_refusal
from fotia.detection.landsat.names import parse_name
from fotia.detection.landsat.product import open_product, read_mtl_file
from fotia.detection.landsat.rasters import Box, Frame, moved, open_raster
from fotia.detection.landsat.stacks import (
    QUALITY_BANDS,
    USUAL_SCALING,
    companions,
    require_usual_scaling,
    stacked_layers,
)

SUN_TAG = "SUN_ELEVATION"

# Three rows of decoded tiles. By default GDAL would keep a twentieth of the machine's memory.
CACHE_BYTES_PER_READER = 128 << 20

# By collection. The first counts saturated bands in bits 2 and 3; the second has a bit each for bands 6 and 7.
_SATURATION_BITS = {1: 0b1100, 2: 0b110_0000}
# Set where the confidence of cloud is high.
_CLOUD_BIT = {1: 1 << 4, 2: 1 << 3}


@dataclass(frozen=True)
class LandsatScene:
    name: str
    frame: Frame
    bands: dict[int, Band]
    # Rows of (multiplier, offset) for bands 1 to 7.
    scaling: np.ndarray
    # L8 or L9.
    satellite: str = ""
    # The day is UTC's too.
    day: date | None = None
    utc_time: time | None = None
    sun_elevation: float | None = None
    fill: Band | None = None
    saturation: Band | None = None
    collection: int = 2
    # A band that declares gaps other than its zeros, and speaks for all.
    gaps: Band | None = None
    # Where the frame begins in the files.
    corner: tuple[int, int] = (0, 0)

    @property
    def rasters(self) -> set[DatasetReader]:
        return {layer.raster for layer in (*self.bands.values(), self.fill, self.saturation) if layer}

    def part(self, box: Box) -> "LandsatScene":
        rows, columns = moved(box, *self.corner)
        return replace(self, frame=self.frame.part(box), corner=(rows.start, columns.start))

    def require(self, bands: Iterable[int]) -> None:
        if missing := sorted(set(bands) - set(self.bands)):
            raise FotiaError(f"Bands are missing from {self.name}: {listed((f'B{band}' for band in missing), 10)}.")

    def read(self, bands: Sequence[int], box: Box, shape: tuple[int, int] | None = None) -> np.ndarray:
        """Digital numbers by (band, row, column), thinned to `shape` if one is given."""
        self.require(bands)
        numbers = np.empty((len(bands), *(shape or self.frame.part(box).shape)), np.uint16)
        for band, out in zip(bands, numbers, strict=True):
            read_stored(self.bands[band].raster, self.bands[band].index, moved(box, *self.corner), out=out)
        return numbers

    def no_data(self, box: Box) -> np.ndarray:
        if self.fill:
            missing = self._flagged(self.fill, 1, box)
        else:
            # A very hot pixel can read 0 in bands 6 and 7.
            bands = [band for band in range(1, 6) if band in self.bands] or [min(self.bands)]
            missing = self.read(bands, box).min(axis=0) == 0
        if self.gaps:
            missing |= self.gaps.coding.gaps(self.gaps.stored(moved(box, *self.corner)))
        return missing

    def cloudy(self, box: Box) -> np.ndarray:
        """Only a scene with a quality band can tell."""
        assert self.fill
        return self._flagged(self.fill, _CLOUD_BIT[self.collection], box)

    def saturated(self, box: Box) -> np.ndarray:
        if self.saturation:
            return self._flagged(self.saturation, _SATURATION_BITS[self.collection], box)
        return self.read((6, 7), box).max(axis=0) == 65535

    def _flagged(self, quality: Band, bits: int, box: Box) -> np.ndarray:
        return (read_stored(quality.raster, quality.index, moved(box, *self.corner)) & bits) != 0

    @contextmanager
    def reopened(self) -> Iterator["LandsatScene"]:
        """The scene on files of its own. An open file must stay with one thread."""
        with ExitStack() as files:
            own = {raster: files.enter_context(open_raster(raster.name)) for raster in self.rasters}
            bands = {number: Band(own[band.raster], band.index) for number, band in self.bands.items()}
            others = {"fill": self.fill, "saturation": self.saturation, "gaps": self.gaps}
            reopened: Any = {name: Band(own[band.raster], band.index) for name, band in others.items() if band}
            yield replace(self, bands=bands, **reopened)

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
    with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES_PER_READER), ExitStack() as files:
        if path.is_file() and path.suffix.lower() in (".tif", ".tiff"):
            scene = _stack_with_companions(path.absolute(), files)
        else:
            scene = _product_scene(path, files)
        yield scene.with_sun(sun_elevation)


def stacked_scene(raster: DatasetReader, name: str) -> LandsatScene:
    product = parse_name(name)
    if product and product.level.startswith("L2"):
        raise level_2_refusal(name, product.level)
    layers = stacked_layers(raster, name)
    bands = {key: layer for key, layer in layers.items() if isinstance(key, int)}
    if not bands:
        raise FotiaError(f"{name} holds quality bands alone.")
    _require_digital_numbers(raster)
    for band in bands.keys() & range(1, 8):
        require_usual_scaling(bands[band], name)
    with explaining(f"The {SUN_TAG} tag of {name} is not a number", ValueError):
        sun_elevation = float(tag) if (tag := raster.tags().get(SUN_TAG)) else None
    scaling = np.array([USUAL_SCALING] * 7)
    scene = LandsatScene(name, Frame.of(raster), bands, scaling, sun_elevation=sun_elevation, gaps=_with_gaps(bands))
    if product:
        scene = replace(scene, satellite=product.satellite, day=product.day, utc_time=product.pass_time())
    return _with_quality(scene, {kind: layers[kind] for kind in QUALITY_BANDS if kind in layers})


def _with_gaps(bands: dict[int, Band]) -> Band | None:
    """The lowest band, if it declares any. In bands 6 and 7 a no-data code of 65535 would also hide saturation."""
    band = bands[min(bands)]
    has_codes = band.coding.has_hidden_gaps or any(code != 0 for code in band.coding.no_data)
    return band if band.has_mask or (has_codes and min(bands) < 6) else None


def _stack_with_companions(path: Path, files: ExitStack) -> LandsatScene:
    scene = stacked_scene(files.enter_context(open_raster(str(path))), path.stem)
    beside = companions(path)
    if "mtl" in beside:
        scene = _with_metadata(scene, read_mtl_file(beside.pop("mtl")))
    quality = {}
    for kind, file in beside.items():
        raster = files.enter_context(open_raster(str(file)))
        _require_digital_numbers(raster)
        if Frame.of(raster) != scene.frame:
            raise FotiaError(f"{file} is not on the same grid as {path.name}.")
        quality[kind] = Band(raster, 1)
    return _with_quality(scene, quality)


def _with_quality(scene: LandsatScene, quality: dict[str, Band]) -> LandsatScene:
    if "bqa" in quality:
        return replace(scene, fill=quality["bqa"], saturation=quality["bqa"], collection=1)
    if quality:
        return replace(scene, fill=quality.get("qa_pixel"), saturation=quality.get("qa_radsat"), collection=2)
    return scene


def _with_metadata(scene: LandsatScene, metadata: Metadata) -> LandsatScene:
    product = parse_name(scene.name)
    estimate = product.pass_time() if product else None
    return replace(
        scene,
        scaling=np.array(metadata.scaling),
        satellite=metadata.satellite,
        day=metadata.day,
        utc_time=estimate if metadata.utc_time is None else metadata.utc_time,
        sun_elevation=metadata.sun_elevation,
    )


def _product_scene(path: Path, files: ExitStack) -> LandsatScene:
    metadata, members = files.enter_context(open_product(path))
    # The name goes into file names.
    name = re.sub(r"[^\w-]", "_", metadata.product or path.resolve().stem)[:100]
    rasters = {
        file: files.enter_context(open_raster(members[file.lower()].gdal_name))
        for file in dict.fromkeys([*metadata.band_files.values(), metadata.fill_file, metadata.saturation_file])
        if file and file.lower() in members
    }
    bands = {band: Band(rasters[file], 1) for band, file in metadata.band_files.items() if file in rasters}
    if not bands:
        raise FotiaError(f"Bands are missing from {name}: none of the files that its MTL names is beside it.")
    frame = Frame.of(next(iter(rasters.values())))
    for file, raster in rasters.items():
        _require_digital_numbers(raster)
        if Frame.of(raster) != frame:
            raise FotiaError(f"{file} is not on the same grid as {next(iter(rasters))}.")
    layers: dict[str | None, Band] = {file: Band(raster, 1) for file, raster in rasters.items()}
    fill = layers.get(metadata.fill_file)
    saturation = layers.get(metadata.saturation_file)
    if not (fill and saturation):
        log.warning("%s lacks a quality band, so the bands' own numbers stand in for it", name)
    scene = LandsatScene(name, frame, bands, np.array(metadata.scaling), fill=fill, saturation=saturation)
    return _with_metadata(replace(scene, collection=metadata.collection), metadata)


def _require_digital_numbers(raster: DatasetReader) -> None:
    if set(raster.dtypes) != {"uint16"}:
        raise FotiaError(f"{raster.name} holds {raster.dtypes[0]} values; Level-1 digital numbers are uint16.")
