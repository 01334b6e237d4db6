"""Static and dated rasters: NDVI, surface temperature, soil moisture, elevation, population."""

import weakref
from calendar import monthrange
from collections import defaultdict
from collections.abc import Mapping
from contextlib import closing
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.layers import products
from fotia.datacube.build.layers.listing import Layer, Listing, list_layers, open_files
from fotia.datacube.build.layers.settings import DatedRaster, Quality, Raster
from fotia.datacube.build.layers.values import LayerValues
from fotia.datacube.build.source import Offer, ReadLayer, recipe, stamp
from fotia.datacube.conversion import conversion, is_measure
from fotia.datacube.grid import Grid
from fotia.datacube.profile import Feature
from fotia.datacube.readers.catalogue import Catalogue
from fotia.datacube.readers.images import OpenFiles
from fotia.datacube.readers.mosaic import Joining, mosaics
from fotia.datacube.readers.resampling import per_km2, reached, resampled
from fotia.datacube.readers.warp import Image, placed
from fotia.datacube.writer import Stored


class DatedRasters:
    """A composite is put on the last day of its window and on those after it, until the next one is due."""

    def __init__(self, name: str, settings: DatedRaster, feature: Feature, grid: Grid, catalogue: Catalogue) -> None:
        self.name = name
        self.variables = {name: Stored(attrs={"units": feature.unit, "long_name": name})}
        listing = list_layers(settings, catalogue)
        self._grid = grid
        self._settings = settings
        self._valid = feature.valid
        self._reader = _Reader(listing, settings, feature, grid, open_files(settings))
        weakref.finalize(self, self._reader.opened.close)
        self._layers = _by_date(listing.layers)
        # For each day, the dates of the composites that it may hold, the latest first.
        self._dates: dict[date, list[date]] = defaultdict(list)
        for first in sorted(self._layers, reverse=True):
            for day in _days_held(first, settings.window or 1):
                self._dates[day].append(first)
        method = _method(settings), feature.valid
        contents = {first: self._reader.contents(layers, first) for first, layers in self._layers.items()}
        self.offers = {
            day: Offer(stamp(method, [(first, contents[first]) for first in dates]))
            for day, dates in self._dates.items()
        }
        self._recent: dict[date, np.ndarray] = {}
        self._reaches: dict[date, np.ndarray] = {}

    def keep_format_1_days(self, stored: Mapping[date, Offer]) -> None:
        """Days that cube format 1 made from the same files and settings stay as they are, under their own stamps."""
        settings = self._settings
        if (settings.counts, settings.quality, settings.overlap) != (None, None, None):
            return
        method = settings.model_dump_json(exclude={"files", "counts", "quality", "overlap"}), self._valid
        kept = {}
        for day in stored.keys() & self._dates.keys():
            first = self._dates[day][0]
            hashes = dict.fromkeys(layer.file_hash for layer in self._layers[first])
            if stored[day].stamp == stamp(method, first, list(hashes)):
                kept[day] = stored[day]
        if kept and not self._was_scaled_twice(self._dates[max(kept)][0]):
            self.offers |= kept

    def _was_scaled_twice(self, first: date) -> bool:
        """Format 1 put `scale` on top of a netCDF file's packing, so new days would be in another unit than those."""
        layer = self._layers[first][0]
        is_overruled = (self._settings.scale, self._settings.offset) != (None, None)
        return is_overruled and bool(layer.name) and self._reader.image(layer, first).coding.is_packed

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        """A tile that the latest composite lacks comes from an earlier one that still holds, or stays as it is."""
        latest, *earlier = dates = self._dates[day]
        self._recent = {first: layer for first, layer in self._recent.items() if first in dates}
        self._reaches = {first: cells for first, cells in self._reaches.items() if first in dates}
        layer = self._layer(latest)
        stored = read(self.name, day)
        if not (earlier or (np.isnan(layer) & ~np.isnan(stored)).any()):
            return {self.name: layer}
        settled = ~np.isnan(layer) | self._reach(latest)
        for first in earlier:
            if not settled.all():
                layer = np.where(settled, layer, self._layer(first))
                settled = settled | ~np.isnan(layer) | self._reach(first)
        return {self.name: np.where(settled, layer, stored)}

    def _layer(self, first: date) -> np.ndarray:
        if first not in self._recent:
            self._recent[first] = self._reader.on_grid(self._layers[first], first)
        return self._recent[first]

    def _reach(self, first: date) -> np.ndarray:
        if first not in self._reaches:
            images = [self._reader.image(layer, first) for layer in self._layers[first]]
            self._reaches[first] = reached(images, self._grid)
        return self._reaches[first]


def static_layer(settings: Raster, feature: Feature, grid: Grid) -> np.ndarray:
    """The files on the grid, in the feature's unit."""
    listing = list_layers(settings)
    for layer in listing.layers:
        if len(layer.days) > 1:
            raise FotiaError(f"{layer.name or 'The band'} in {layer.file} changes by day, so it is not static.")
    with closing(open_files(settings)) as opened:
        values = _Reader(listing, settings, feature, grid, opened).on_grid(listing.layers, None)
    if np.isnan(values).all():
        raise FotiaError(f"{listed(settings.files)} has no value anywhere on the grid.")
    return values


class _Reader:
    def __init__(self, listing: Listing, settings: Raster, feature: Feature, grid: Grid, opened: OpenFiles) -> None:
        self.opened = opened
        self._listing = listing
        self._quality = listing.quality
        self._settings = settings
        self._feature = feature
        self._grid = grid
        self._labelled: Image | None = None

    def image(self, layer: Layer, day: date | None) -> Image:
        return self.opened.image(layer.file, layer.name, day)

    def contents(self, layers: list[Layer], day: date) -> list[str]:
        """Hashes of all that a date's values are made from."""
        quality = [other for layer in layers for other in self._quality_layers(layer, day)]
        return sorted({f"{layer.file_hash} {layer.file.member}" for layer in [*layers, *quality]})

    def on_grid(self, layers: list[Layer], day: date | None) -> np.ndarray:
        settings = self._settings
        tiles = [self._values(layer, day) for layer in layers]
        images = [tile.image for tile in tiles]
        joined = mosaics(images, self._grid, _joining(settings))
        if not joined and self._reaches_the_grid:
            return np.full(self._grid.shape, np.nan, np.float32)
        if not joined:
            files = listed(layer.file for layer in layers)
            raise FotiaError(f"{files} lies wholly outside the grid. Check its coordinate system.")
        if settings.counts:
            factors = conversion("km-2", self._feature.unit)
            if factors is None:
                raise FotiaError(f"`counts` become a density such as 1/km2, and not one in {self._feature.unit}.")
            values = per_km2(joined, images, self._grid) * np.float32(factors[0])
        else:
            values = resampled(joined, self._grid, settings.resampling)
        for layer, tile in zip(layers, tiles, strict=True):
            tile.check(products.is_vegetation_index(layer.labels))
        return values

    @cached_property
    def _reaches_the_grid(self) -> bool:
        """On any date. A day's first tile to arrive may be one that lies beside the grid."""
        return any(placed(self.image(layer, None), self._grid) for layer in self._listing.layers)

    def _values(self, layer: Layer, day: date | None) -> LayerValues:
        if self._settings.counts is None and products.is_worldpop_count(layer.file.name):
            raise FotiaError(
                f"{layer.file} is named as WorldPop names people per pixel. Give `counts: true` to make that a "
                "density, or `counts: false` if it is one already."
            )
        image = self.image(layer, day)
        self._refuse_mixed_units(image)
        return LayerValues(image, self._settings, self._feature, self._quality_of(layer, image, day))

    def _refuse_mixed_units(self, image: Image) -> None:
        """Without a unit to convert them to, the files must share theirs."""
        if self._feature.unit == "1" and not self._feature.valid and is_measure(image.coding.unit):
            first = self._labelled = self._labelled or image
            if not self._settings.unit and conversion(image.coding.unit, str(first.coding.unit)) != (1, 0):
                raise FotiaError(
                    f"{image.label} is in {image.coding.unit}, and {first.label} in {first.coding.unit}. "
                    "Give the `unit` that they are converted to."
                )

    def _quality_layers(self, layer: Layer, day: date | None) -> list[Layer]:
        others = self._quality[layer][1] if layer in self._quality else []
        return [other for other in others if day is None or other.file == layer.file or day in other.days]

    def _quality_of(self, layer: Layer, image: Image, day: date | None) -> tuple[Quality, Image] | None:
        for other in self._quality_layers(layer, day):
            quality = self.image(other, day)
            if quality.shape == image.shape and quality.transform.almost_equals(image.transform, 1e-7):
                return self._quality[layer][0], quality
        if self._settings.quality:
            when = f" for {day}" if day else ""
            raise FotiaError(f"{layer.file} has no quality layer on the same pixels{when}. Check its `quality`.")
        return None


def _joining(settings: Raster) -> Joining:
    allow_rivals = settings.overlap == "mean"
    if settings.counts:
        return Joining("counts", allow_rivals)
    return Joining("classes" if settings.resampling == "mode" else "values", allow_rivals)


def _method(settings: DatedRaster) -> str:
    """The settings without the paths of the quality layers either."""
    quality = settings.quality and settings.quality.model_copy(update={"files": None})
    return recipe(settings.model_copy(update={"quality": quality}))


def _by_date(layers: list[Layer]) -> dict[date, list[Layer]]:
    dated = defaultdict(list)
    for layer in layers:
        if not layer.days:
            raise FotiaError(
                f"The name of {layer.file} holds no date such as 2021-08-03, 20210803, A2021215 or 2021_215."
            )
        for day in layer.days:
            dated[day].append(layer)
    return dated


def _days_held(first: date, window: int | str) -> list[date]:
    if isinstance(window, int):
        return [first + timedelta(window - 1 + age) for age in range(window)]
    last = _dekad_end(first)
    return [last + timedelta(age) for age in range((_dekad_end(last + timedelta(1)) - last).days)]


def _dekad_end(day: date) -> date:
    if day.day > 20:
        return day.replace(day=monthrange(day.year, day.month)[1])
    return day.replace(day=10 if day.day <= 10 else 20)
