"""What suits a part of the Earth: its grid, time zone, countries and fire season."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

import geopandas as gpd
import numpy as np
import pycountry
import shapely
import tzfpy

from fotia.base.errors import FotiaError
from fotia.datacube.build.settings import GridSettings
from fotia.datacube.grid import WGS84

# The weather is known to about 9 km, and five years of this many cells take a few gigabytes.
_MOST_CELLS = 100_000
_SIDES_KM = (1, 2, 3, 5, 10, 20, 50)
# One projection, one clock and one season cannot serve more.
_WIDEST_DEGREES = 75
_PROBES_ALONG_A_SIDE = 80
_TROPIC = 23.4


@dataclass(frozen=True)
class Place:
    # In degrees, with longitudes that run on past 180 where it crosses the date line.
    outline: shapely.Geometry

    def __post_init__(self) -> None:
        west, south, east, north = self.outline.bounds
        if max(east - west, north - south) > _WIDEST_DEGREES:
            raise FotiaError(
                f"The region spans {east - west:.0f}° by {north - south:.0f}°, and the limit is {_WIDEST_DEGREES}°. "
                "Bounds go west, south, east, north. Give far-off territories a project of their own."
            )

    @classmethod
    def within(cls, west: float, south: float, east: float, north: float) -> "Place":
        return cls(shapely.box(west, south, west + ((east - west) % 360 or 360), north))

    @classmethod
    def of_polygons(cls, polygons: gpd.GeoSeries) -> "Place":
        parts = shapely.get_parts(polygons.to_crs(WGS84).to_numpy())
        longitudes = shapely.get_coordinates(parts)[:, 0]
        if np.ptp(longitudes % 360) < np.ptp(longitudes) - 1:
            parts = shapely.transform(parts, lambda points: np.column_stack([points[:, 0] % 360, points[:, 1]]))
        return cls(shapely.union_all(shapely.make_valid(parts)))

    @property
    def centre(self) -> tuple[float, float]:
        west, south, east, north = self.outline.bounds
        return _wrapped((west + east) / 2), (south + north) / 2

    def grid(self, side_km: float | None) -> GridSettings:
        """Equal-area cells, in a projection that is centred on the place."""
        longitude, latitude = self.centre
        crs = f"+proj=laea +lat_0={latitude:.1f} +lon_0={longitude:.1f} +datum=WGS84 +units=m"
        edges = gpd.GeoSeries([self.outline.segmentize(0.1)], crs=WGS84)
        west, south, east, north = edges.to_crs(crs).total_bounds
        square_km = (east - west) * (north - south) / 1e6
        fitting = (side for side in _SIDES_KM if square_km / side**2 <= _MOST_CELLS)
        step = round(1000 * (side_km or next(fitting, _SIDES_KM[-1])))
        low = [math.floor(edge / step) * step for edge in (west, south)]
        high = [math.ceil(edge / step) * step for edge in (east, north)]
        return GridSettings.of({"crs": crs, "resolution": step, "bounds": [*low, *high]})

    @property
    def timezone(self) -> str:
        return self._zones.most_common(1)[0][0]

    @property
    def countries(self) -> list[str]:
        """Three-letter codes. Each named time zone lies in one country."""
        table = files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8")
        rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
        found = (pycountry.countries.get(alpha_2=row[0]) for row in rows if row[2] in self._zones)
        return sorted({country.alpha_3 for country in found if country})

    @property
    def season(self) -> str:
        """The usual months of fire: summer, or in the tropics the dry season."""
        _, latitude = self.centre
        if latitude > _TROPIC:
            return "6..9"
        if latitude > 0:
            return "12..4"
        return "7..10" if latitude > -_TROPIC else "12..3"

    @cached_property
    def _zones(self) -> Counter[str]:
        """How many evenly spread points lie in each time zone of the land."""
        west, south, east, north = self.outline.bounds
        across = np.linspace(west, east, _PROBES_ALONG_A_SIDE)
        up = np.linspace(south, north, _PROBES_ALONG_A_SIDE)
        probes = shapely.points(np.stack(np.meshgrid(across, up), -1).reshape(-1, 2))
        shapely.prepare(self.outline)
        inside = [*probes[shapely.contains(self.outline, probes)], self.outline.representative_point()]
        names = (tzfpy.get_tz(_wrapped(point.x), point.y) for point in inside)
        zones = Counter(name for name in names if name and not name.startswith("Etc/"))
        if not zones:
            raise FotiaError("The region lies in the open sea. Longitude comes first: west, south, east, north.")
        return zones


def _wrapped(longitude: float) -> float:
    return (longitude + 180) % 360 - 180
