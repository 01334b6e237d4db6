"""Fires from the masks that `fotia detect` and `fotia detection label` write."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from pyproj import Transformer

from fotia.base.days import parse_day
from fotia.base.errors import FotiaError, explaining
from fotia.datacube.build.fires.settings import LandsatMasks
from fotia.datacube.build.source import Offer, ReadLayer, recipe, stamp
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import WGS84, Grid
from fotia.datacube.persistent_heat import is_persistent, is_repeat
from fotia.datacube.readers.catalogue import Catalogue, find_files
from fotia.datacube.readers.warp import Image, apply, open_geotiff, warp_tiles
from fotia.datacube.writer import Stored

# The share of a cell that the scenes saw is measured on this many points a side.
_POINTS = 8
_ROWS_AT_ONCE = 1024
_UNSEEN = 255


@dataclass(frozen=True)
class _Mask:
    path: Path
    content: str
    scene: str
    is_label: bool
    day: date
    # The longitudes and latitudes of its fire pixels' own centres, since resampling could step over one.
    fires: np.ndarray


class LandsatFires:
    """Fire pixels per cell; NaN where no scene saw the ground. The masks of a day are joined as in a mosaic."""

    def __init__(
        self, name: str, settings: LandsatMasks, grid: Grid, catalogue: Catalogue, clock: DayClock | None = None
    ) -> None:
        self.name = name
        self.variables = {name: Stored(attrs={"units": "1", "long_name": "Landsat fire pixels; missing where unseen"})}
        self._least_seen = settings.least_seen
        self._grid = grid
        self._masks: dict[date, list[_Mask]] = defaultdict(list)
        masks = _find_masks(settings, catalogue, clock or DayClock())
        for mask in _without_persistent_heat(masks, settings.persistent_days):
            self._masks[mask.day].append(mask)
        # Later scenes can show that a day's fire was persistent heat, so the fires are part of the stamp.
        self.offers = {
            day: Offer(stamp(recipe(settings), *(part for mask in masks for part in (mask.content, mask.fires))))
            for day, masks in self._masks.items()
        }

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        fires = np.zeros(self._grid.shape, np.float32)
        rows, columns = self._grid.locate(*_each_pixel_once(self._masks[day]))
        np.add.at(fires, (rows[rows >= 0], columns[rows >= 0]), 1)
        seen = self._share_seen(self._masks[day]) >= self._least_seen
        return {self.name: np.where(seen | (fires > 0), fires, np.nan)}

    def _share_seen(self, masks: list[_Mask]) -> np.ndarray:
        # A bit for each of a cell's points.
        seen = np.zeros((*self._grid.shape, _POINTS), np.uint8)
        for mask in masks:
            with open_geotiff(mask.path, masked_as=_UNSEEN) as image:
                for tile, points in warp_tiles(image, self._grid, _observed, "nearest", _POINTS):
                    by_row = np.packbits(points, axis=1).reshape(len(points) // _POINTS, _POINTS, -1)
                    seen[tile] |= by_row.transpose(0, 2, 1)
        return np.bitwise_count(seen).sum(axis=2) / _POINTS**2


def _observed(stored: np.ndarray) -> np.ndarray:
    return (stored <= 1).astype(np.uint8)


def _find_masks(settings: LandsatMasks, catalogue: Catalogue, clock: DayClock) -> list[_Mask]:
    """In an order that their names do not decide. A scene's label stands for all its masks, the draft among them."""
    masks = {}
    for path in find_files(settings.files):
        content, found = catalogue.describe(path, _describe_mask)
        if found:
            day = clock.day_of(datetime.fromisoformat(found["moment"]))
            masks[content] = _Mask(path, content, found["scene"], found["is_label"], day, np.array(found["fires"]))
    labelled = {(mask.scene, mask.day) for mask in masks.values() if mask.is_label}
    return [mask for _, mask in sorted(masks.items()) if mask.is_label or (mask.scene, mask.day) not in labelled]


def _without_persistent_heat(masks: list[_Mask], least_days: int) -> list[_Mask]:
    if not masks:
        return []
    counts = [mask.fires.shape[1] for mask in masks]
    lon, lat = np.concatenate([mask.fires for mask in masks], axis=1)
    days = np.array([mask.day for mask in masks], "datetime64[D]").repeat(counts)
    persistent = np.split(is_persistent(lon, lat, days, least_days), np.cumsum(counts)[:-1])
    return [replace(mask, fires=mask.fires[:, ~heat]) for mask, heat in zip(masks, persistent, strict=True)]


def _each_pixel_once(masks: list[_Mask]) -> np.ndarray:
    """Neighbouring scenes overlap, and both see a fire there."""
    fires = np.concatenate([mask.fires for mask in masks], axis=1)
    scenes = np.arange(len(masks)).repeat([mask.fires.shape[1] for mask in masks])
    return fires[:, ~is_repeat(fires[0], fires[1], scenes)]


def _describe_mask(path: Path) -> dict[str, Any] | None:
    """None for the probabilities and composites that lie among masks."""
    if path.stem.endswith("_composite"):
        return None
    with open_geotiff(path) as mask:
        if "FOTIA_PROBABILITY_FORMAT" in mask.tags:
            return None
        if mask.tags.get("FOTIA_MASK_FORMAT") != "1":
            raise FotiaError(f"{path} is not a fire mask of the format that this release's `fotia detect` writes.")
        if "ACQUISITION_DATE" not in mask.tags:
            raise FotiaError(f"{path} has no ACQUISITION_DATE tag, so its fires cannot be dated.")
        with explaining(f"Cannot date {path}", ValueError):
            moment = _moment(mask)
        return {
            "moment": moment.isoformat(),
            "scene": mask.tags.get("SCENE", path.name),
            "is_label": mask.tags.get("METHOD") == "label",
            "fires": np.round(_in_degrees(mask, *_fire_pixels(mask)), 6).tolist(),
        }


def _fire_pixels(mask: Image) -> np.ndarray:
    height, width = mask.shape
    strips = []
    for top in range(0, height, _ROWS_AT_ONCE):
        strip = slice(top, min(top + _ROWS_AT_ONCE, height)), slice(0, width)
        strips.append(top * width + np.flatnonzero(mask.read(strip) == 1))
    return np.array(np.divmod(np.concatenate(strips), width))


def _in_degrees(mask: Image, rows: Any, columns: Any) -> tuple[Any, Any]:
    to_degrees = Transformer.from_crs(mask.crs, WGS84, always_xy=True).transform
    return to_degrees(*apply(mask.transform, columns + 0.5, rows + 0.5))


def _moment(mask: Image) -> datetime:
    """In UTC. Without a stated time, that of Landsat's pass: 10:12 by the sun at the equator, and later northward."""
    day = parse_day(mask.tags["ACQUISITION_DATE"])
    if stated := mask.tags.get("ACQUISITION_TIME"):
        return datetime.combine(day, time.fromisoformat(stated))
    lon, lat = _in_degrees(mask, mask.shape[0] / 2, mask.shape[1] / 2)
    east_of_node = math.asin(np.clip(math.tan(math.radians(lat)) * math.tan(math.radians(8.2)), -1, 1))
    hours = 10.2 + (math.degrees(east_of_node) - lon) / 15
    return datetime.combine(day, time()) + timedelta(hours=hours % 24)
