"""Fires from the masks that `fotia detect` writes."""

from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np
from pyproj import Transformer

from fotia.base.days import parse_day
from fotia.base.errors import FotiaError
from fotia.datacube.build.fires.settings import LandsatMasks
from fotia.datacube.build.source import Offer, ReadLayer, recipe, stamp
from fotia.datacube.grid import WGS84, Grid
from fotia.datacube.readers.catalogue import Catalogue, find_files
from fotia.datacube.readers.warp import Image, apply, open_geotiff, warp_tiles
from fotia.datacube.writer import Stored

# The share of a cell that a scene saw is measured on this many points a side.
_POINTS = 8
_ROWS_AT_ONCE = 1024
_UNSEEN = 255


class LandsatFires:
    """Fire pixels per cell; NaN where no scene saw the ground. Where scenes overlap, the higher count stands."""

    def __init__(self, name: str, settings: LandsatMasks, grid: Grid, catalogue: Catalogue) -> None:
        self.name = name
        self._least_seen = settings.least_seen
        self._grid = grid
        self.variables = {name: Stored(attrs={"units": "1", "long_name": "Landsat fire pixels; missing where unseen"})}
        self._masks: dict[date, dict[str, Path]] = defaultdict(dict)
        for path in find_files(settings.files):
            content, day = catalogue.describe(path, _acquisition_day)
            self._masks[parse_day(day)][content] = path
        self.offers = {day: Offer(stamp(recipe(settings), sorted(masks))) for day, masks in self._masks.items()}

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        seen = np.zeros(self._grid.shape, bool)
        fires = np.zeros(self._grid.shape, np.float32)
        for path in self._masks[day].values():
            with open_geotiff(path, masked_as=_UNSEEN) as mask:
                for tile, points in warp_tiles(mask, self._grid, _observed, "nearest", _POINTS):
                    share = points.reshape(len(points) // _POINTS, _POINTS, -1, _POINTS).mean(axis=(1, 3))
                    seen[tile] |= share >= self._least_seen
                fires = np.maximum(fires, self._count_fires(mask))
        return {self.name: np.where(seen | (fires > 0), fires, np.nan)}

    def _count_fires(self, mask: Image) -> np.ndarray:
        """By each fire pixel's own centre, since resampling could step over one."""
        to_degrees = Transformer.from_crs(mask.crs, WGS84, always_xy=True)
        counts = np.zeros(self._grid.shape, np.float32)
        for top in range(0, mask.shape[0], _ROWS_AT_ONCE):
            strip = slice(top, min(top + _ROWS_AT_ONCE, mask.shape[0])), slice(0, mask.shape[1])
            rows, columns = np.nonzero(mask.read(strip) == 1)
            rows, columns = self._grid.locate(
                *to_degrees.transform(*apply(mask.transform, columns + 0.5, rows + top + 0.5))
            )
            np.add.at(counts, (rows[rows >= 0], columns[rows >= 0]), 1)
        return counts


def _observed(stored: np.ndarray) -> np.ndarray:
    return (stored <= 1).astype(np.uint8)


def _acquisition_day(path: Path) -> str:
    with open_geotiff(path) as mask:
        if mask.tags.get("FOTIA_MASK_FORMAT") != "1":
            raise FotiaError(f"{path} is not a fire mask of the format that this release's `fotia detect` writes.")
        if "ACQUISITION_DATE" not in mask.tags:
            raise FotiaError(f"{path} has no ACQUISITION_DATE tag, so its fires cannot be dated.")
        return str(parse_day(mask.tags["ACQUISITION_DATE"]))
