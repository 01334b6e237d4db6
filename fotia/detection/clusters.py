"""Fire clusters: fire pixels joined at a side or a corner, with their outlines and areas."""

import json
from io import BytesIO

import geopandas as gpd
import numpy as np
import shapely
import xarray as xr
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from fotia.base import limits
from fotia.detection.masks import FIRE, frame_of
from fotia.detection.rasters import Frame

FORMAT_VERSION = 1
# 2,700 km² alight at once. More is a broken model, and would take gigabytes to outline.
MOST_FIRE_PIXELS = 3_000_000

_EQUAL_AREA = "EPSG:6933"
_LANDSAT_PIXEL_M2 = 900


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` things, the number of its group, given the pairs that belong together."""
    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]


def cluster_pixels(fire: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and cluster of each fire pixel. Unlike labelling the image, this costs little for few fires."""
    limits.refuse_above(MOST_FIRE_PIXELS, int(np.count_nonzero(fire)), "fire pixels")
    rows, columns = np.divmod(np.flatnonzero(fire), fire.shape[1])
    # A spare column keeps the end of a row from touching the start of the next.
    pitch = fire.shape[1] + 1
    places = rows * pitch + columns
    first, second = [], []
    for step in (1, pitch - 1, pitch, pitch + 1):
        nearest = np.searchsorted(places, places + step).clip(max=len(places) - 1)
        first.append(np.flatnonzero(places[nearest] == places + step).astype(np.int32))
        second.append(nearest[first[-1]].astype(np.int32))
    return rows, columns, components(len(places), np.concatenate(first), np.concatenate(second))


def fire_clusters(mask: xr.DataArray) -> gpd.GeoDataFrame:
    """One row a cluster, largest first: `pixels`, `area_ha`, its mean `row` and `column`, and its outline.

    The area is that of the pixels; a fire may fill only a small part of one.
    """
    frame = frame_of(mask)
    rows, columns, cluster = cluster_pixels(mask.values == FIRE)
    pixels = np.bincount(cluster)
    outlines = gpd.GeoSeries(_outlines(rows, columns, cluster, frame), crs=frame.crs and frame.crs.to_wkt())
    if not frame.crs:
        square_metres = pixels * _LANDSAT_PIXEL_M2
    elif frame.crs.is_projected:
        square_metres = outlines.area * frame.crs.linear_units_factor[1] ** 2
    else:
        square_metres = outlines.to_crs(_EQUAL_AREA).area
    table = {
        "pixels": pixels,
        "area_ha": np.round(square_metres / 1e4, 4),
        "row": np.rint(np.bincount(cluster, rows) / pixels).astype(int),
        "column": np.rint(np.bincount(cluster, columns) / pixels).astype(int),
        "date": mask.attrs.get("acquisition_date"),
    }
    clusters = gpd.GeoDataFrame(table, geometry=outlines)
    return clusters.sort_values("pixels", ascending=False, kind="stable", ignore_index=True)


def _outlines(rows: np.ndarray, columns: np.ndarray, cluster: np.ndarray, frame: Frame) -> np.ndarray:
    if not len(rows):
        return np.empty(0, object)
    starts = np.flatnonzero((np.diff(rows, prepend=-1) != 0) | (np.diff(columns, prepend=-2) != 1))
    lengths = np.diff(starts, append=len(rows))
    runs = shapely.box(columns[starts], rows[starts], columns[starts] + lengths, rows[starts] + 1)
    by_cluster = np.split(runs[np.argsort(cluster[starts])], np.cumsum(np.bincount(cluster[starts]))[:-1])
    outlines = np.array([shapely.union_all(parts) if len(parts) > 1 else parts[0] for parts in by_cluster])
    a, b, c, d, e, f = frame.transform[:6]
    return shapely.transform(outlines, lambda corners: corners @ np.array([[a, d], [b, e]]) + [c, f])


def clusters_geojson(clusters: gpd.GeoDataFrame) -> bytes:
    """RFC 7946: longitude and latitude, cut at the antimeridian. Without a CRS the features have no geometry."""
    if clusters.crs is None:
        clusters = clusters.set_geometry(gpd.GeoSeries([None] * len(clusters), crs="EPSG:4326"))
    file = BytesIO()
    version = json.dumps({"format_version": FORMAT_VERSION})
    clusters.to_file(file, driver="GeoJSON", layer="fires", RFC7946="YES", FOREIGN_MEMBERS_COLLECTION=version)
    return file.getvalue()
