"""Building daily weather from synthetic hourly files against plain xarray, and appending to a long cube."""

import shutil
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.measure import Result, best_time
from fotia.datacube.build.cubes import append_cube, build_cube
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.target_grid import target_grid

FIRST = date(2015, 1, 1)
GREECE = (18.5, 34.1, 29.1, 42.5)
ATTICA = (23.5, 37.8, 24.0, 38.2)
RANGES = {"t2m": (295, 310, "K"), "d2m": (275, 294, "K"), "sp": (9e4, 1e5, "Pa"), "tp": (0, 2e-4, "m")}
RANGES |= dict.fromkeys(["u10", "v10"], (-9, 9, "m s**-1"))


def run(quick: bool) -> list[Result]:
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        return [_build(Path(one), 2 if quick else 10), _append(Path(other), 20 if quick else 730)]


def _build(folder: Path, days: int) -> Result:
    _write_hourly(folder / "hourly.nc", FIRST, days, GREECE)
    settings = _settings(folder, {"like": "firecube"}).updated(fwi=False)
    out = folder / "cube.zarr"
    grid = target_grid(settings.grid)

    def with_fotia() -> None:
        shutil.rmtree(out, ignore_errors=True)
        build_cube(settings, out)

    def with_xarray() -> None:
        """The same eleven layers, reduced before they are interpolated. It fills no coast and checks nothing."""
        hourly = xr.load_dataset(folder / "hourly.nc").rename(valid_time="time")
        daily = daily_layers(hourly).chunk(day=1)
        fine = daily.interp(latitude=grid.y, longitude=grid.x).astype(np.float32)
        fine.to_zarr(folder / "plain.zarr", mode="w", consolidated=False)

    job = f"Build {days} days of weather on FireCube's grid"
    return Result(job, best_time(with_fotia, 2), "xarray interp and to_zarr", best_time(with_xarray, 2), 2)


def daily_layers(hourly: xr.Dataset) -> xr.Dataset:
    """The cube's weather variables in plain xarray, from whole days of hours."""
    air = hourly.t2m - 273.15
    dew = hourly.d2m - 273.15
    wind = np.hypot(hourly.u10, hourly.v10)
    hourly = hourly.assign(rh=np.exp(17.625 * (dew / (243.04 + dew) - air / (243.04 + air))), wind=wind)
    by_day = hourly.coarsen(time=24).construct(time=("day", "hour")).drop_vars("time")
    layers = {f"max_{name}": by_day[name].max("hour") for name in ("t2m", "d2m", "sp", "wind")}
    layers |= {f"noon_{name}": by_day[name].isel(hour=10) for name in ("t2m", "rh", "wind")}
    spans = {"max_tp": slice(None), "morning_tp": slice(10), "afternoon_tp": slice(10, None)}
    layers |= {name: by_day.tp.isel(hour=hours).sum("hour") for name, hours in spans.items()}
    return xr.Dataset(layers | {"min_rh": by_day.rh.min("hour")})


def _append(folder: Path, days: int) -> Result:
    seconds = []
    for history in days, 10:
        project = folder / str(history)
        project.mkdir()
        settings = _settings(project, {"like": "firecube", "bounds": ATTICA})
        _write_hourly(project / "hourly.nc", FIRST, history, ATTICA)
        build_cube(settings, project / "cube.zarr")
        nights = []
        for later in range(history, history + 3):
            _write_hourly(project / f"hourly{later}.nc", FIRST + timedelta(later), 1, ATTICA)
            nights.append(best_time(lambda: append_cube(settings, project / "cube.zarr"), 1))  # noqa: B023
        seconds.append(min(nights))
    return Result(f"Append a day to {days} days", seconds[0], "the same, to 10 days", seconds[1], 0.5)


def _settings(folder: Path, grid: dict) -> BuildSettings:
    return BuildSettings.of(
        {"grid": grid, "weather": {"sources": [{"files": folder / "hourly*.nc", "rain": "hourly"}]}}
    )


def _write_hourly(path: Path, first: date, days: int, bounds: tuple[float, ...]) -> None:
    west, south, east, north = bounds
    axes = {
        "valid_time": pd.date_range(first, periods=24 * days, freq="h"),
        "latitude": np.arange(north, south - 0.05, -0.1),
        "longitude": np.arange(west, east + 0.05, 0.1),
    }
    random = np.random.default_rng(0)
    size = [len(axis) for axis in axes.values()]
    variables = {
        name: (list(axes), random.uniform(low, high, size).astype(np.float32), {"units": unit})
        for name, (low, high, unit) in RANGES.items()
    }
    xr.Dataset(variables, axes).to_netcdf(path)
