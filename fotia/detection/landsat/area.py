"""The part of a scene that lies in an area."""

from pathlib import Path

import numpy as np
import shapely
from pyproj import Transformer
from rasterio.features import rasterize
from rasterio.warp import transform_bounds

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.detection.landsat.polygons import read_polygons
from fotia.detection.landsat.rasters import DEGREES, Box
from fotia.detection.landsat.scene import LandsatScene

# Parallels and meridians bend in UTM. Cut into pieces of this many degrees, they stay within a metre.
_STEP = 0.01
_PIECES = 10_000


class OutsideAreaError(FotiaError):
    """A run over many scenes passes such a scene by."""


class Area:
    def __init__(self, source: tuple[float, float, float, float] | Path) -> None:
        """`source` is west, south, east and north in degrees, or a file of polygons."""
        if isinstance(source, Path):
            polygons = read_polygons(source)
            # Their sides are straight in their own coordinates, and bend in degrees.
            if outline := shapely.length(polygons.to_numpy()).sum():
                polygons = polygons.segmentize(outline / _PIECES)
            self._shape = shapely.union_all(polygons.to_crs(DEGREES).make_valid().to_numpy())
        else:
            self._shape = _box(*source)
        if not self._shape.area:
            raise FotiaError(f"The area {source} holds no polygon.")
        self.hash = digest(self._shape.normalize().wkb)[:12]

    def window(self, scene: LandsatScene) -> tuple[Box, np.ndarray]:
        """The box around the scene's pixels whose centres lie in the area, and which of its pixels those are."""
        frame = scene.frame
        if not frame.crs:
            raise FotiaError(f"{scene.name} has no coordinate system, so it cannot be cropped to an area.")
        height, width = frame.shape
        x, y = frame.locate(np.array([0, 0, width, width]), np.array([0, height, 0, height]))
        # Far from a scene its projection has no meaning.
        around = _box(*transform_bounds(frame.crs, DEGREES, x.min(), y.min(), x.max(), y.max())).buffer(_STEP)
        near = self._shape.intersection(around).segmentize(_STEP)
        to_scene = Transformer.from_crs(DEGREES, frame.crs, always_xy=True).transform
        inside = np.zeros(frame.shape, np.uint8)
        if near.area:
            rasterize([shapely.transform(near, to_scene, interleaved=False)], out=inside, transform=frame.transform)
        rows = np.flatnonzero(inside.max(axis=1))
        columns = np.flatnonzero(inside.max(axis=0))
        if not rows.size:
            raise OutsideAreaError(f"{scene.name} lies outside the area, which is given as west,south,east,north.")
        box = slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)
        return box, inside[box].astype(bool)


def _box(west: float, south: float, east: float, north: float) -> shapely.Geometry:
    if west < east <= 180:
        return shapely.box(west, south, east, north)
    if east - west >= 360:
        return shapely.box(-180, south, 180, north)
    west, east = ((longitude + 180) % 360 - 180 for longitude in (west, east))
    if west < east:
        return shapely.box(west, south, east, north)
    return shapely.box(west, south, 180, north) | shapely.box(-180, south, east, north)
