"""The part of the Earth that a project downloads."""

import math
from typing import NamedTuple

from pyproj import Transformer

from fotia.datacube.grid import WGS84, Grid

# Weather is interpolated from cells of 0.1°, and a coast takes it from a little way inland.
_MARGIN_DEGREES = 0.3


class Area(NamedTuple):
    """In degrees. `west` is from -180 to 180; across the date line, `east` is above 180."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, grid: Grid) -> "Area":
        """The grid and a margin, in whole tenths of a degree."""
        to_degrees = Transformer.from_crs(grid.crs, WGS84, always_xy=True)
        west, south, east, north = to_degrees.transform_bounds(*grid.bounds)
        if east < west:
            east += 360
        west -= _MARGIN_DEGREES
        east = min(east + _MARGIN_DEGREES, west + 360)
        turn = 360 * math.floor((west + 180) / 360)
        south = max(south - _MARGIN_DEGREES, -90)
        north = min(north + _MARGIN_DEGREES, 90)
        return cls(_down(west - turn), _down(south), _up(east - turn), _up(north))

    @property
    def middle(self) -> float:
        """A longitude."""
        return (self.west + self.east) / 2

    def holds(self, other: "Area") -> bool:
        shift = 360 if other.west < self.west else 0
        return other.east + shift <= self.east and self.south <= other.south and other.north <= self.north

    def sides(self) -> list["Area"]:
        """Itself, or its parts west and east of the date line."""
        if self.east <= 180:
            return [self]
        return [self._replace(east=180), self._replace(west=-180, east=round(self.east - 360, 1))]


def _down(degrees: float) -> float:
    return math.floor(round(degrees * 10, 6)) / 10


def _up(degrees: float) -> float:
    return -_down(-degrees)
