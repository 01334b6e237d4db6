"""How a dataset lays out its days and cells, and how to turn that into fotia's orientation."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from pyproj import CRS
from pyproj.exceptions import CRSError

from fotia.base import limits
from fotia.base.errors import FotiaError, listed
from fotia.datacube.grid import WGS84, Grid, refuse_file_references, usual_longitudes

AXIS_NAMES = {
    "y": ("y", "lat", "latitude", "northing", "ydim"),
    "x": ("x", "lon", "long", "longitude", "easting", "xdim"),
    "time": ("time", "valid_time", "date", "day"),
}
# AppEEARS calls its calendar Julian, and means ordinary dates.
_CALENDARS_MEANT_AS_WRITTEN = ("julian", "noleap", "standard", "proleptic_gregorian")
_MODIS_RADIUS = 6371007.181


@dataclass(frozen=True, eq=False)
class Layout:
    """The dataset's own names for its axes, and the order of its rows and columns on `grid`."""

    y: str
    x: str
    time: str | None
    rows: slice | np.ndarray
    columns: slice | np.ndarray
    grid: Grid

    @classmethod
    def of(cls, dataset: xr.Dataset, crs: str | None = None, whole: bool = True) -> "Layout":
        """`crs` overrides what the dataset says. A grid that is not read `whole` may be far larger."""
        y_name, x_name, time = (axis_name(dataset, axis) for axis in ("y", "x", "time"))
        if y_name is None or x_name is None:
            raise FotiaError(
                f"it has no y/x, lat/lon or latitude/longitude coordinates (its axes: {listed(dataset.dims)})"
            )
        if whole:
            limits.refuse_above(limits.GRID_CELLS, dataset[y_name].size * dataset[x_name].size, "grid cells")
        y, x = (dataset[name].values.astype(float) for name in (y_name, x_name))
        system = CRS.from_user_input(crs) if crs else _find_crs(dataset, y, x)
        if system.is_geographic:
            x = usual_longitudes(x)
        rows = _order(-y)
        columns = _order(x)
        return cls(y_name, x_name, time, rows, columns, Grid(y[rows], x[columns], system))

    def orient(self, values: np.ndarray) -> np.ndarray:
        """Reorder an array whose last two axes are the dataset's y and x."""
        return values[..., self.rows, :][..., self.columns]

    def standardise(self, dataset: xr.Dataset) -> xr.Dataset:
        """The dataset, still lazy, with axes (time, y, x) on `grid`. Its time stamps are left as they are."""
        names = {self.y: "y", self.x: "x"} | ({self.time: "time"} if self.time else {})
        ordered = dataset.isel({self.y: self.rows, self.x: self.columns})
        renamed = ordered.rename({old: new for old, new in names.items() if old != new})
        placed = renamed.assign_coords(self.grid.coordinates())
        if self.time and placed["time"].dtype == object:
            stamps = np.array(self.days(dataset), "datetime64[ns]").reshape(placed["time"].shape)
            placed = placed.assign_coords(time=(placed["time"].dims, stamps))
        return placed.transpose(..., "time", "y", "x", missing_dims="ignore")

    def days(self, dataset: xr.Dataset) -> list[date]:
        """The day of each time step, whatever hour it is stamped with."""
        if self.time is None:
            return []
        stamps = np.atleast_1d(dataset[self.time].values)
        limits.refuse_above(limits.DAYS, stamps.size, "days")
        if stamps.size and getattr(stamps[0], "calendar", None) in _CALENDARS_MEANT_AS_WRITTEN:
            return [date(stamp.year, stamp.month, stamp.day) for stamp in stamps]
        if stamps.dtype.kind != "M" or np.isnat(stamps).any():
            raise FotiaError(f"its {self.time} axis does not hold dates of the standard calendar")
        return list(pd.DatetimeIndex(stamps).date)


def axis_name(dataset: xr.Dataset, axis: str) -> str | None:
    found = {str(name).lower(): str(name) for name, values in dataset.coords.items() if values.ndim <= 1}
    named = [found[name] for name in AXIS_NAMES[axis] if name in found]
    dimensions = [name for name in named if name in dataset.dims]
    return next(iter(dimensions + named if axis == "time" else dimensions), None)


def _order(values: np.ndarray) -> slice | np.ndarray:
    steps = np.diff(values)
    if (steps > 0).all():
        return slice(None)
    return slice(None, None, -1) if (steps < 0).all() else np.argsort(values)


def _find_crs(dataset: xr.Dataset, y: np.ndarray, x: np.ndarray) -> CRS:
    """The stated CRS. Reprojection leaves stale statements behind, so one that fits the coordinates wins."""
    stated = []
    for variable in dataset.variables.values():
        if {"crs_wkt", "spatial_ref", "grid_mapping_name"} & set(variable.attrs):
            refuse_file_references(" ".join(map(str, variable.attrs.values())), "it")
            with suppress(CRSError, KeyError):
                stated.append(CRS.from_cf(_with_figure(variable.attrs)))
    refuse_file_references(str(dataset.attrs.get("crs")), "it")
    with suppress(CRSError):
        stated.append(CRS.from_user_input(dataset.attrs.get("crs", "")))
    in_degrees = bool(np.abs(y).max(initial=0) <= 90 and np.abs(x).max(initial=0) <= 360)
    fitting = [crs for crs in stated if crs.is_geographic == in_degrees]
    if not (fitting or in_degrees):
        raise FotiaError("its coordinates are not degrees and it names no projection; set `crs` in the profile")
    return next(iter(fitting + stated), WGS84)


def _with_figure(mapping: dict[Any, Any]) -> dict[Any, Any]:
    """A sinusoidal grid that states no ellipsoid is on a sphere. On pyproj's default it would lie up to 20 km off."""
    states_ellipsoid = mapping.get("inverse_flattening") or "semi_minor_axis" in mapping
    if mapping.get("grid_mapping_name") != "sinusoidal" or states_ellipsoid:
        return mapping
    radii = [mapping[key] for key in ("earth_radius", "radius_of_sphere", "semi_major_axis") if key in mapping]
    radius = float(radii[0]) if radii else _MODIS_RADIUS
    sphere = {"semi_major_axis": radius, "semi_minor_axis": radius}
    return {key: value for key, value in mapping.items() if key not in ("earth_radius", "inverse_flattening")} | sphere
