"""Fire clusters: fire pixels joined at a side or a corner, with their outlines and areas."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer
from rasterio.warp import transform_geom
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fotia.base import limits
from fotia.detection.landsat.rasters import DEGREES, Frame
from fotia.detection.masks.mask import fire_places, frame_of

if TYPE_CHECKING:
    import geopandas as gpd
    import xarray as xr

FORMAT_VERSION = 1
# A run is fire pixels side by side in a row. Only a broken model gives more, and outlining them would take gigabytes.
MOST_RUNS = 1_000_000
MOST_RUNS_IN_A_CLUSTER = 50_000

_RUNS_AT_ONCE = 10_000
_EQUAL_AREA = "EPSG:6933"
_DECIMALS = 7
_LANDSAT_PIXEL_M2 = 900


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` things, the number of its group, given the pairs that belong together."""
    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]


@dataclass(frozen=True)
class Clusters:
    """Largest first. They are kept as runs, and outlined a few at a time, since outlines take far more memory."""

    frame: Frame
    table: pd.DataFrame
    # The row, first column and stop column of each run, by cluster; and where each cluster's runs begin, then the end.
    runs: np.ndarray
    bounds: np.ndarray

    def outlines(self, first: int, stop: int) -> np.ndarray:
        bounds = self.bounds[first : stop + 1]
        rows, starts, stops = self.runs[:, bounds[0] : bounds[-1]]
        boxes = shapely.box(starts, rows, stops, rows + 1)
        parts = (boxes[begin:end] for begin, end in pairwise(bounds - bounds[0]))
        outlines = np.array([shapely.union_all(part) if len(part) > 1 else part[0] for part in parts], object)
        return shapely.transform(outlines, self.frame.locate, interleaved=False)

    def geojson(self) -> Iterator[bytes]:
        """RFC 7946, in pieces. Without a CRS the features have no geometry."""
        yield b'{"type": "FeatureCollection", "format_version": %d, "name": "fires", "features": [' % FORMAT_VERSION
        firsts = np.unique(self.bounds[:-1] // _RUNS_AT_ONCE, return_index=True)[1]
        for first, stop in pairwise([*firsts, len(self.table)]):
            properties = self.table[first:stop].to_json(orient="records", lines=True).splitlines()
            geometries = self._in_degrees(self.outlines(first, stop)) if self.frame.crs else ["null"] * len(properties)
            features = (
                f'\n{{"type":"Feature","properties":{values},"geometry":{geometry}}}'
                for values, geometry in zip(properties, geometries, strict=True)
            )
            yield (("," if first else "") + ",".join(features)).encode()
        yield b"\n]}\n"

    def _in_degrees(self, outlines: np.ndarray) -> list[str]:
        to_degrees = Transformer.from_crs(self.frame.crs, DEGREES, always_xy=True).transform
        moved = shapely.transform(outlines, lambda x, y: np.round(to_degrees(x, y), _DECIMALS), interleaved=False)
        west, _, east, _ = shapely.bounds(moved).T
        # GDAL cuts an outline at the antimeridian, but is too slow to be given them all.
        for index in np.flatnonzero(east - west > 180):
            cut = transform_geom(self.frame.crs, DEGREES, outlines[index], precision=_DECIMALS)
            moved[index] = shapely.from_geojson(json.dumps(cut))
        return shapely.to_geojson(shapely.orient_polygons(moved)).tolist()


def find_clusters(mask: np.ndarray, frame: Frame, day: object) -> Clusters:
    runs = rows, starts, stops = _runs(mask)
    lengths = stops - starts
    cluster = _cluster_of_runs(rows, starts, stops, mask.shape[1])
    pixels = np.bincount(cluster, lengths).astype(int)
    run_counts = np.bincount(cluster)
    limits.refuse_above(MOST_RUNS_IN_A_CLUSTER, run_counts.max(initial=0), "runs of fire pixels in one cluster")
    row = np.bincount(cluster, lengths * rows) / pixels
    column = np.bincount(cluster, lengths * (starts + stops - 1) / 2) / pixels
    order = np.argsort(-pixels, kind="stable")
    table = {
        "pixels": pixels[order],
        "area_ha": np.round(pixels * pixel_m2(frame, row, column) / 1e4, 4)[order],
        "row": np.rint(row[order]).astype(int),
        "column": np.rint(column[order]).astype(int),
        "date": day and str(day),
    }
    by_cluster = np.argsort(np.argsort(order)[cluster], kind="stable")
    return Clusters(frame, pd.DataFrame(table), runs[:, by_cluster], np.append(0, run_counts[order].cumsum()))


def fire_clusters(mask: "xr.DataArray") -> "gpd.GeoDataFrame":
    """One row a cluster, largest first: `pixels`, `area_ha`, its mean `row` and `column`, `date`, and its outline.

    The area is that of the pixels; a fire may fill only a small part of one.

    Example:
        clusters = fotia.fire_clusters(fotia.detect("scene.tar"))
    """
    import geopandas as gpd

    found = find_clusters(mask.values, frame_of(mask), mask.attrs.get("acquisition_date"))
    crs = found.frame.crs and found.frame.crs.to_wkt()
    return gpd.GeoDataFrame(found.table, geometry=found.outlines(0, len(found.table)), crs=crs)


def clustered_pixels(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each fire pixel's row, column and cluster. Unlike an image of cluster numbers, it grows only with the fire."""
    rows, starts, stops = _runs(mask)
    cluster = _cluster_of_runs(rows, starts, stops, mask.shape[1])
    lengths = stops - starts
    columns = np.arange(lengths.sum()) + (stops - lengths.cumsum()).repeat(lengths)
    return rows.repeat(lengths), columns, cluster.repeat(lengths)


def _runs(mask: np.ndarray) -> np.ndarray:
    """The row, first column and stop column of each run, in reading order."""
    strips = []
    count = 0
    for rows, columns in fire_places(mask):
        begins = np.flatnonzero((np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-2) != 1))
        limits.refuse_above(MOST_RUNS, count := count + len(begins), "runs of fire pixels")
        strips.append([rows[begins], columns[begins], columns[begins] + np.diff(begins, append=len(rows))])
    return np.concatenate(strips, axis=1, dtype=np.int32)


def _cluster_of_runs(rows: np.ndarray, starts: np.ndarray, stops: np.ndarray, width: int) -> np.ndarray:
    """Of two runs that touch, one is the first that the other touches in that row, so those links suffice."""
    # A spare column keeps the end of a row from touching the start of the next.
    pitch = width + 1
    starts = starts + rows * pitch
    stops = stops + rows * pitch
    first = []
    second = []
    for step in (-pitch, pitch):
        nearest = np.searchsorted(stops, starts + step).clip(max=len(rows) - 1)
        first.append(np.flatnonzero((stops[nearest] >= starts + step) & (starts[nearest] <= stops + step)))
        second.append(nearest[first[-1]])
    return components(len(rows), np.concatenate(first), np.concatenate(second))


def pixel_m2(frame: Frame, rows: np.ndarray, columns: np.ndarray) -> np.ndarray | float:
    if not frame.crs:
        return _LANDSAT_PIXEL_M2
    if frame.crs.is_projected:
        return abs(frame.transform.determinant) * frame.crs.linear_units_factor[1] ** 2
    to_metres = Transformer.from_crs(frame.crs, _EQUAL_AREA, always_xy=True).transform
    (left, top), (right, bottom) = (to_metres(*frame.locate(columns + step, rows + step)) for step in (0, 1))
    return np.abs((right - left) * (top - bottom))
