"""A regular grid of cells, always north first and west first."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import ArrayLike
from pyproj import CRS, Geod, Proj, Transformer
from pyproj.exceptions import CRSError

from fotia.base.errors import FotiaError, explaining

WGS84 = CRS.from_epsg(4326)
FIRECUBE_SHAPE = 983, 1253

# In cells: far above float32 rounding of kilometre cells, far below a half-cell shift.
_SAME_PLACE = 0.05
# In cells. Floats put 3.4 a hair west of the edge at 1.6 + 18 * 0.1.
_ON_THE_EDGE = 1e-7
_FILE_IN_CRS = re.compile(r"""(?i)(?:(?:init|grids|file)\s*=|(?:PARAMETERFILE\[[^,]*|_GRIDS"),)\s*"?[^\s\]"]*[/\\]""")


@dataclass(frozen=True, eq=False)
class Grid:
    """Cell centres: `y` descending and `x` ascending, in the units of `crs`.

    Longitudes start within -180..180, and run on past 180 on a grid that crosses the date line.
    """

    y: np.ndarray
    x: np.ndarray
    crs: CRS = WGS84

    def __post_init__(self) -> None:
        for name, centres in (("y", -self.y), ("x", self.x)):
            if centres.size < 2:
                raise FotiaError(f"The grid needs at least two cells along {name}.")
            even, step = np.linspace(centres[0], centres[-1], centres.size, retstep=True)
            if not (step > 0 and np.abs(centres - even).max() <= _SAME_PLACE * step):
                raise FotiaError(f"The grid's {name} coordinates are not evenly spaced.")

    def __str__(self) -> str:
        corner = f"({self.x[0]:.8g}, {self.y[0]:.8g})"
        return f"{self.y.size} x {self.x.size} cells of {self.transform.a:.6g} from {corner} in {self.crs.name}"

    @property
    def shape(self) -> tuple[int, int]:
        return self.y.size, self.x.size

    @cached_property
    def transform(self) -> Affine:
        """From (column, row) of a cell's north-west corner to (x, y)."""
        dy, dx = (float(axis[-1] - axis[0]) / (axis.size - 1) for axis in (self.y, self.x))
        return Affine(dx, 0, float(self.x[0]) - dx / 2, 0, dy, float(self.y[0]) - dy / 2)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north edges."""
        t = self.transform
        return t.c, t.f + t.e * self.y.size, t.c + t.a * self.x.size, t.f

    def matches(self, other: "Grid") -> bool:
        """Whether the cells are the same, whatever the precision their centres were stored in."""
        return (
            self.shape == other.shape
            and (self.crs.is_geographic and other.crs.is_geographic or self.crs.equals(other.crs, True))
            and np.allclose(self.x, self.wrapped(other.x), rtol=0, atol=_SAME_PLACE * self.transform.a)
            and np.allclose(self.y, other.y, rtol=0, atol=_SAME_PLACE * -self.transform.e)
        )

    def wrapped(self, x: ArrayLike) -> np.ndarray:
        """On a grid in degrees, each longitude in the turn of the Earth that is nearest to the grid's middle."""
        x = np.asarray(x, float)
        if not self.crs.is_geographic:
            return x
        with np.errstate(invalid="ignore"):
            return x - 360 * np.floor((x - (self.x[0] + self.x[-1]) / 2 + 180) / 360)

    def lonlat(self, rows: ArrayLike, columns: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        to_degrees = Transformer.from_crs(self.crs, WGS84, always_xy=True)
        return to_degrees.transform(self.x[np.asarray(columns)], self.y[np.asarray(rows)])

    def locate(self, lon: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Row and column of the cell that holds each point; both -1 off the grid. It has its north and west edges."""
        to_grid = Transformer.from_crs(WGS84, self.crs, always_xy=True)
        x, y = to_grid.transform(np.asarray(lon, float), np.asarray(lat, float))
        t = self.transform
        rows = np.floor((y - t.f) / t.e + _ON_THE_EDGE)
        columns = np.floor((self.wrapped(x) - t.c) / t.a + _ON_THE_EDGE)
        inside = (rows >= 0) & (rows < self.y.size) & (columns >= 0) & (columns < self.x.size)
        return np.where(inside, rows, -1).astype(int), np.where(inside, columns, -1).astype(int)

    def coordinates(self) -> dict[str, Any]:
        """CF coordinates `y` and `x`, and the `spatial_ref` that variables name as their `grid_mapping`."""
        # Detection needs grids, and starts a third sooner without xarray.
        import xarray as xr

        axes = {axis["axis"]: axis for axis in self.crs.cs_to_cf()}
        return {
            "y": xr.Variable("y", self.y, axes["Y"], {"_FillValue": None}),
            "x": xr.Variable("x", self.x, axes["X"], {"_FillValue": None}),
            "spatial_ref": xr.Variable((), np.array(0, np.int32), self.crs.to_cf()),
        }


def firecube_grid(shape: tuple[int, ...] = FIRECUBE_SHAPE) -> Grid:
    """FireCube's cells; for another shape, those around the middle of its grid."""
    north = 42.299194879353976
    west = 18.70211622302644
    step = 0.008144690767476979
    rows, columns = (np.arange(n) + (full - n) // 2 for n, full in zip(shape, FIRECUBE_SHAPE, strict=True))
    return Grid(north - step * rows, west + step * columns)


def parse_crs(text: str) -> CRS:
    with explaining(f"{text!r} is not a coordinate system", CRSError):
        return CRS.from_user_input(text)


def usual_longitudes(longitudes: np.ndarray) -> np.ndarray:
    """Longitudes as -180..180, unless that would tear a grid that crosses the date line."""
    if np.ptp(longitudes) >= 360:
        return longitudes
    signed = np.select([longitudes > 180, longitudes < -180], [longitudes - 360, longitudes + 360], longitudes)
    eastward = longitudes % 360
    return eastward if np.ptp(eastward) < np.ptp(signed) - 1 else signed


def refuse_file_references(crs: str, what: str) -> None:
    """PROJ opens the files that a coordinate system names by their paths."""
    if _FILE_IN_CRS.search(crs):
        raise FotiaError(f"The coordinate system of {what} points to another file, and fotia follows no such pointer.")


def cell_km2(grid: Grid) -> np.ndarray:
    """The area of each cell on the ground."""
    if grid.crs.is_geographic:
        height, width = cell_metres(grid)
        return np.broadcast_to((height * width / 1e6)[:, None], grid.shape)
    on_map = abs(grid.transform.a * grid.transform.e) * grid.crs.axis_info[0].unit_conversion_factor ** 2
    factors = Proj(grid.crs).get_factors(*grid.lonlat(*np.indices(grid.shape)))
    return on_map / 1e6 / np.asarray(factors.areal_scale)


def cell_metres(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Height and width on the ground of each row's cells, measured in the middle column."""
    rows = np.arange(grid.shape[0])
    middle = np.full(grid.shape[0], (grid.shape[1] - 1) // 2)
    geod = Geod(ellps="WGS84")
    above = np.minimum(rows, len(rows) - 2)
    height = geod.inv(*grid.lonlat(above, middle), *grid.lonlat(above + 1, middle))[2]
    return height, geod.inv(*grid.lonlat(rows, middle), *grid.lonlat(rows, middle + 1))[2]
