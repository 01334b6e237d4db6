"""Writes the synthetic cube, a layer at a time."""

import re
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from fotia.base.days import Days, parse_days
from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.base.progress import progress
from fotia.datacube.grid import FIRECUBE_SHAPE, Grid, firecube_grid
from fotia.datacube.netcdf import open_store
from fotia.datacube.settings import SynthOptions, SynthSettings
from fotia.datacube.synth.daily import Sky
from fotia.datacube.synth.terrain import Terrain
from fotia.datacube.synth.weather import weather_of
from fotia.datacube.writer import Stored, new_cube

_SMALLEST_SIDE = 8
_LARGEST_SIDE = 10 * min(FIRECUBE_SHAPE)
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


@lists_options(SynthSettings)
def synthesize(
    out: str | Path,
    size: str | tuple[int, int] | None = None,
    days: Days | None = None,
    *,
    land: np.ndarray | None = None,
    **options: Unpack[SynthOptions],
) -> xr.Dataset:
    """Write a synthetic cube in FireCube's layout, and return it opened lazily.

    `size` is rows x columns, 96x128 by default, and `days` are by default the summers of 2017 to 2021. `land`, a
    map of booleans, gives the cube its size and coast.

    Example:
        dataset = fotia.synthesize("small.nc", size="30x40", days="2021-07-01..2021-07-10", seed=1)
    """
    (settings,) = with_options({"size": size, "days": days, **options}, SynthSettings())
    grid = _grid(_shape(settings.size) if land is None else land.shape)
    dates = parse_days(settings.days)
    path = Path(out)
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
        terrain = Terrain(grid.shape, settings.seed, land)
        for name, values in terrain.layers():
            if settings.all_variables or name not in _UNUSED_STATIC:
                cube.add(name, Stored("static", attrs=_attributes(name)))
                cube.write(name, values)
        sky = Sky(terrain, settings.seed, settings.all_variables)
        for weather in progress(weather_of(dates, grid.shape, settings.seed), "Inventing days", len(dates)):
            for name, values in sky.layers(weather):
                if weather.day == dates[0]:
                    # `cells` tells a crop of the grid, whose count is of other fires too, from a lost layer.
                    labels = _attributes(name) | ({} if values.ndim else {"cells": grid.y.size * grid.x.size})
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


def _attributes(name: str) -> dict[str, Any]:
    units = next((units for pattern, units in _UNITS.items() if re.fullmatch(pattern, name)), "unitless")
    return {"units": units, "long_name": f"Synthetic {name}"}
