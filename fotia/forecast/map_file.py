"""A day's map as a CF netCDF file."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid
from fotia.datacube.netcdf import READ_ERRORS, netcdf_lock, open_store
from fotia.datacube.stack import Stack
from fotia.forecast.mapper import DayMap

FORMAT_VERSION = 1


def map_path(folder: Path, day: date) -> Path:
    return folder / f"{day}.nc"


def map_variable(dims: tuple[str, ...], values: np.ndarray, long_name: str, **attributes: object) -> xr.Variable:
    """A gridded variable of a map file."""
    described = {"long_name": long_name, "units": "1", "grid_mapping": "spatial_ref"} | attributes
    chunks = (*[1] * (values.ndim - 2), *(min(size, 512) for size in values.shape[-2:]))
    return xr.Variable(dims, values, described, {"zlib": True, "complevel": 1, "chunksizes": chunks})


def map_dataset(day_map: DayMap) -> xr.Dataset:
    """`fire_probability` is the members' mean; `member_probability` is there when there are several."""
    mean = day_map.on_grid(day_map.mean)[None]
    variables = {"fire_probability": map_variable(("time", "y", "x"), mean, "fire probability as the model scores it")}
    coordinates = day_map.grid.coordinates()
    variables["spatial_ref"] = coordinates.pop("spatial_ref")
    coordinates["time"] = xr.Variable(
        "time",
        [np.datetime64(day_map.day, "ns")],
        {"standard_name": "time", "long_name": "the day that the map is for", "axis": "T"},
        {"units": "days since 1970-01-01", "calendar": "standard", "dtype": "int32"},
    )
    if len(day_map.members) > 1:
        members = day_map.on_grid(day_map.members)[:, None]
        variables["member_probability"] = map_variable(("member", "time", "y", "x"), members, "each member's score")
        numbers = np.arange(len(members), dtype=np.int32)
        coordinates["member"] = xr.Variable("member", numbers, {"standard_name": "realization", "units": "1"})
    attributes = {
        "Conventions": "CF-1.8",
        "title": "Next-day wildfire probability",
        "history": f"Made by fotia {version('fotia')}",
        "fotia_map_format": FORMAT_VERSION,
    }
    return xr.Dataset(variables, coordinates, attributes | day_map.attributes)


@dataclass(frozen=True)
class MapOrigin:
    """What a file says that it was made from. Without a grid it is no map."""

    model_hash: str | None
    inputs_hash: str | None
    grid: Grid | None


def stored_origin(path: Path) -> MapOrigin | None:
    """None if the file is absent or unreadable."""
    with suppress(FotiaError), netcdf_lock, open_store(path) as stored:
        grid = None
        with suppress(FotiaError):
            grid = Stack(stored).grid
        return MapOrigin(stored.attrs.get("model_hash"), stored.attrs.get("inputs_hash"), grid)
    return None


def stored_members(path: Path, inputs_hash: str, mask: np.ndarray) -> np.ndarray | None:
    """The (member, cell) scores in a map file, if it is readable and was made from just these inputs."""
    with suppress(*READ_ERRORS), netcdf_lock, open_store(path) as stored:
        if stored.attrs.get("inputs_hash") == inputs_hash:
            members = stored.get("member_probability", stored.fire_probability).values
            return members.reshape(-1, *mask.shape)[:, mask]
    return None
