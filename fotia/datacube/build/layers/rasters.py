"""Static and dated rasters: NDVI, surface temperature, soil moisture, elevation, population."""

import re
from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.layers.settings import DatedRaster, Raster
from fotia.datacube.build.source import Offer, ReadLayer, recipe, stamp
from fotia.datacube.grid import Grid, parse_crs
from fotia.datacube.profile import Feature
from fotia.datacube.readers.catalogue import Catalogue, find_files
from fotia.datacube.readers.warp import Image, is_geotiff, open_geotiff, warp_tiles
from fotia.datacube.stack import Stack
from fotia.datacube.units import checked_values
from fotia.datacube.writer import Stored

# MODIS and AppEEARS give the year and its day; nearly everyone else the year, month and day.
_DATES_IN_NAMES = (
    (re.compile(r"(?:doy|\bA|_A)(\d{7})(?!\d{1,5}\D)"), "%Y%j"),
    (re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)"), "%Y%m%d"),
)
_VALUES_CHECKED_PER_TILE = 50_000


class DatedRasters:
    """A composite is put on the last day of its window and on those after it, until the next one is due."""

    def __init__(self, name: str, settings: DatedRaster, feature: Feature, grid: Grid, catalogue: Catalogue) -> None:
        self.name = name
        self._settings = settings
        self._feature = feature
        self._grid = grid
        self.variables = {name: Stored(attrs={"units": feature.unit, "long_name": name})}
        self._files: dict[date, dict[str, Path]] = defaultdict(dict)
        for path in find_files(settings.files):
            content, days = catalogue.describe(path, _dates_of, settings.variable, settings.crs)
            for day in days:
                self._files[date.fromisoformat(day)][content] = path
        self._dated: dict[date, date] = {}
        for first in sorted(self._files):
            self._dated |= dict.fromkeys(_days_held(first, settings.window or 1), first)
        method = recipe(settings), feature.valid
        stamps = {first: Offer(stamp(method, first, list(files))) for first, files in self._files.items()}
        self.offers = {day: stamps[first] for day, first in self._dated.items()}
        self._last: tuple[date, np.ndarray] | None = None

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        first = self._dated[day]
        if self._last is None or self._last[0] != first:
            self._last = first, mosaic([*self._files[first].values()], self._settings, self._feature, self._grid, first)
        layer = self._last[1]
        stored = read(self.name, day)
        # A tile whose download has been deleted keeps its values.
        if (lost := np.isnan(layer) & ~np.isnan(stored)).any():
            layer = np.where(lost & ~self._reached(first), stored, layer)
        return {self.name: layer}

    def _reached(self, first: date) -> np.ndarray:
        reached = np.zeros(self._grid.shape, bool)
        for path in self._files[first].values():
            with _open(path, self._settings, first) as image:
                for tile, ones in warp_tiles(image, self._grid, lambda v: np.ones(v.shape, np.float32), "average"):
                    reached[tile] |= ones > 0
        return reached


def mosaic(paths: list[Path], settings: Raster, feature: Feature, grid: Grid, day: date | None = None) -> np.ndarray:
    """The files on the grid, in the feature's unit. Where they overlap, the last by name wins."""
    layer = np.full(grid.shape, np.nan, np.float32)
    reached = False
    for path in paths:
        with _open(path, settings, day) as image:
            decoder = _Decoder(image, settings, feature)
            for tile, values in warp_tiles(image, grid, decoder.decode, settings.resampling):
                np.copyto(layer[tile], values, where=~np.isnan(values))
                reached = True
        decoder.refuse_other_units(str(path))
    if not reached:
        raise FotiaError(f"{listed(paths)} lies wholly outside the grid. Check its coordinate system.")
    return layer


class _Decoder:
    """Removes fill codes before resampling can blend them into their neighbours."""

    def __init__(self, image: Image, settings: Raster, feature: Feature) -> None:
        self._fill = [*settings.fill, *([] if image.nodata is None else [image.nodata])]
        self._scale = image.scale if settings.scale is None else settings.scale
        self._offset = image.offset if settings.offset is None else settings.offset
        self._feature = feature
        self._samples = [np.empty(0, np.float32)]

    def decode(self, stored: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = stored.astype(np.float32)
            values[np.isin(values, np.array(self._fill, np.float32)) | np.isinf(values)] = np.nan
            values = values * np.float32(self._scale) + np.float32(self._offset)
        self._samples.append(values.flat[:: 1 + values.size // _VALUES_CHECKED_PER_TILE])
        if valid := self._feature.valid:
            values[(values < valid[0]) | (values > valid[1])] = np.nan
        return values

    def refuse_other_units(self, what: str) -> None:
        try:
            checked_values(np.concatenate(self._samples)[None], self._feature, what)
        except FotiaError as error:
            raise FotiaError(f"{error} Give its `scale`, `offset` or `fill`.") from None


@contextmanager
def _open(path: Path, settings: Raster, day: date | None) -> Iterator[Image]:
    if is_geotiff(path):
        with open_geotiff(path, parse_crs(settings.crs) if settings.crs else None) as image:
            yield image
        return
    with closing(Stack(path, settings.crs)) as stack:
        name = _variable(stack, settings.variable)
        if day is None and name in stack.daily_names and len(stack.days) > 1:
            raise FotiaError(f"{name} in {path} changes by day, so it is not static.")
        values = stack.read(name, day)
        yield Image(stack.grid.crs, stack.grid.transform, stack.grid.shape, values.__getitem__)


def _variable(stack: Stack, named: str | None) -> str:
    maps = [name for name in [*stack.daily_names, *stack.static_names] if stack.variable(name).ndim > 1]
    if named not in maps and (named or len(maps) != 1):
        raise FotiaError(f"{stack.label} holds {listed(maps, 30) or 'no map'}. Name one as `variable`.")
    return named or maps[0]


def _dates_of(path: Path, variable: str | None, crs: str | None) -> list[str]:
    """From the time axis if there is one, else from the name."""
    if not is_geotiff(path):
        with closing(Stack(path, crs)) as stack:
            if _variable(stack, variable) in stack.daily_names:
                return [str(day) for day in stack.days]
    for pattern, layout in _DATES_IN_NAMES:
        if match := pattern.search(path.name):
            with suppress(ValueError):
                return [str(datetime.strptime("".join(match.groups()), layout).date())]
    raise FotiaError(f"The name of {path} holds no date such as 2021-08-03, 20210803, A2021215 or doy2021215.")


def _days_held(first: date, window: int | str) -> list[date]:
    if isinstance(window, int):
        return [first + timedelta(window - 1 + age) for age in range(window)]
    last = _dekad_end(first)
    return [last + timedelta(age) for age in range((_dekad_end(last + timedelta(1)) - last).days)]


def _dekad_end(day: date) -> date:
    return day.replace(day=10 if day.day <= 10 else 20 if day.day <= 20 else monthrange(day.year, day.month)[1])
