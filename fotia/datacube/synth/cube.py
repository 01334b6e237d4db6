"""Writes the synthetic cube, a layer at a time."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from fotia.base.days import Days, parse_days
from fotia.base.errors import FotiaError
from fotia.base.progress import progress
from fotia.datacube.grid import FIRECUBE_SHAPE, Grid, firecube_grid
from fotia.datacube.netcdf import open_store
from fotia.datacube.synth.daily import Sky
from fotia.datacube.synth.terrain import Terrain
from fotia.datacube.synth.weather import weather_of
from fotia.datacube.writer import Stored, new_cube

DEFAULT_SIZE = "96x128"
DEFAULT_DAYS = (*(f"{year}-06-01..{year}-09-30" for year in range(2017, 2021)), "2021-06-01..2021-08-29")

_SMALLEST_SIDE, _LARGEST_SIDE = 8, 10 * min(FIRECUBE_SHAPE)
_UNUSED_STATIC = ("ASPECT", "ROUGHNESS")
# FireCube's labels, the wrong ones too. Any other variable is "unitless".
_UNITS = {
    r"et": "kg/m^2/8day",
    r"lst_.*|.*_[dt]2m": "K",
    r"fapar|.*_rh": "%",
    r".*_[uv]10|max_wind_speed": "m/s",
    r".*_sp": "Pa",
    r".*_tp|DEM": "m",
    r"max_wind_direction|SLOPE|ASPECT": "degrees",
    r"CLC_\d+_\d": "/100 %",
    r".*_DISTANCE": "meters",
    r"POP_DENS_.*": "humans/km^2",
}


def synthesize(
    out: str | Path,
    size: str | tuple[int, int] = DEFAULT_SIZE,
    days: Days = DEFAULT_DAYS,
    *,
    all_variables: bool = False,
    seed: int = 0,
    land: np.ndarray | None = None,
) -> xr.Dataset:
    """Write a seeded cube of `size` (rows x columns) and return it, opened lazily. `land` gives it a coast."""
    grid, dates, path = _grid(_shape(size) if land is None else land.shape), parse_days(days), Path(out)
    if seed < 0:
        raise FotiaError("The seed cannot be negative.")
    if not dates:
        raise FotiaError("A synthetic cube needs at least one day.")
    attrs = {
        "title": "Synthetic cube in the layout of FireCube; nothing in it was observed",
        "temporal_extent": f"({dates[0]}, {dates[-1]})",
        "spatial_extent": f"({grid.x[0]:.1f}, {grid.x[-1]:.1f}, {grid.y[-1]:.1f}, {grid.y[0]:.1f})",
        "crs": "EPSG:4326",
    }
    stamps = pd.DatetimeIndex(dates) + pd.Timedelta(hours=10)
    with new_cube(path, grid, stamps, {}, attrs, scalars={"band": 1}) as cube:
        terrain = Terrain(grid.shape, seed, land)
        for name, values in terrain.layers():
            if all_variables or name not in _UNUSED_STATIC:
                cube.add(name, Stored("static", attrs=_attributes(name)))
                cube.write(name, values)
        sky = Sky(terrain, seed, all_variables)
        for weather in progress(weather_of(dates, grid.shape, seed), "Inventing days", len(dates)):
            for name, values in sky.layers(weather):
                if weather.day == dates[0]:
                    labels = _attributes(name)
                    cube.add(name, Stored(attrs=labels) if values.ndim else Stored("series", values.dtype, labels))
                cube.write(name, values, weather.day)
    return open_store(path)


def _shape(size: str | tuple[int, int]) -> tuple[int, int]:
    if not isinstance(size, str):
        return size
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", size)):
        raise FotiaError(f"{size!r} is not a size. Write rows x columns, as in 983x1253.")
    return int(match[1]), int(match[2])


def _grid(shape: tuple[int, ...]) -> Grid:
    if min(shape) < _SMALLEST_SIDE or max(shape) > _LARGEST_SIDE:
        raise FotiaError(f"Each side of a synthetic cube has {_SMALLEST_SIDE} to {_LARGEST_SIDE} cells.")
    return firecube_grid(shape)


def _attributes(name: str) -> dict[str, str]:
    units = next((units for pattern, units in _UNITS.items() if re.fullmatch(pattern, name)), "unitless")
    return {"units": units, "long_name": f"Synthetic {name}"}
