"""Writing a cube layer by layer, with one chunk a day, as netCDF or Zarr."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, DTypeLike

from fotia.base import limits
from fotia.base.errors import FotiaError
from fotia.base.files import atomic_write, exclusive
from fotia.base.ownership import require_own
from fotia.datacube.grid import Grid
from fotia.datacube.netcdf import netcdf_lock
from fotia.datacube.zarr_layers import LayerFiles
from fotia.datacube.zarr_transaction import changed_files

_DIMENSIONS = {"daily": ("time", "y", "x"), "static": ("y", "x"), "series": ("time",)}
_DAYS_PER_SERIES_CHUNK = 1024


@dataclass(frozen=True)
class Stored:
    """How a variable is stored: a map a day (`daily`), one map (`static`), or a number a day (`series`)."""

    kind: Literal["daily", "static", "series"] = "daily"
    dtype: DTypeLike = "float32"
    attrs: Mapping[str, Any] = field(default_factory=dict)
    # For an integer type: what stands for NaN. Without it, nothing can be missing.
    fill: int | None = None


class CubeWriter:
    """Takes layers in any order. One that is never written reads as missing."""

    def __init__(self, store: "Store", days: Sequence[date]) -> None:
        self.days = list(days)
        self._store = store
        self._steps = {day: step for step, day in enumerate(self.days)}

    def add(self, name: str, stored: Stored) -> None:
        self._store.add(name, stored)

    def write(self, name: str, values: ArrayLike, day: date | None = None) -> None:
        """One day of a variable; without `day`, all of it."""
        self._store.put(name, slice(None) if day is None else self._steps[day], np.asarray(values))


@contextmanager
def new_cube(
    path: Path,
    grid: Grid,
    times: ArrayLike | Sequence[date],
    variables: Mapping[str, Stored],
    attrs: Mapping[str, Any] | None = None,
    compress: bool = False,
    scalars: Mapping[str, int] | None = None,
) -> Iterator[CubeWriter]:
    """A cube that appears at `path` when the block has succeeded: Zarr if its name ends in .zarr, else netCDF.

    `scalars` are coordinates of a single value. If there are any, `spatial_ref` is one too.
    """
    stamps = pd.DatetimeIndex(np.asarray(times))
    limits.refuse_above(limits.DAYS, len(stamps), "days")
    with exclusive(path):
        require_own(path)
        with atomic_write(path) as draft:
            _write_axes(draft, grid, stamps, {"Conventions": "CF-1.8", **(attrs or {})}, scalars or {})
            with closing(ZarrStore(draft, compress) if _wants_zarr(path) else NetcdfStore(draft, compress)) as store:
                writer = CubeWriter(store, list(stamps.date))
                for name, stored in variables.items():
                    writer.add(name, stored)
                yield writer


@contextmanager
def changed_cube(
    path: Path, times: ArrayLike | Sequence[date], attrs: Mapping[str, Any], compress: bool = False
) -> Iterator[CubeWriter]:
    """Change a cube that `new_cube` made, wholly or not at all. `times` are its own, then any new ones.

    A series must be written whole. Zarr costs only what is written; a netCDF file is copied first.
    """
    stamps = pd.DatetimeIndex(np.asarray(times))
    limits.refuse_above(limits.DAYS, len(stamps), "days")
    path = path.resolve()
    with exclusive(path), changed_files(path) if path.is_dir() else atomic_write(path) as draft:
        if path.is_dir():
            for description in [path / "zarr.json", *path.glob("*/zarr.json")]:
                copy = draft / description.relative_to(path)
                copy.parent.mkdir()
                shutil.copyfile(description, copy)
        else:
            shutil.copy(path, draft)
        with closing(ZarrStore(draft, compress) if path.is_dir() else NetcdfStore(draft, compress)) as store:
            store.extend(len(stamps), attrs)
            store.put("time", slice(0, len(stamps)), _stored_times(stamps))
            yield CubeWriter(store, list(stamps.date))


def _stored_times(stamps: pd.DatetimeIndex) -> np.ndarray:
    return ((stamps - pd.Timestamp(0)) / pd.Timedelta(hours=1)).to_numpy()


class NetcdfStore:
    """An existing netCDF file, open for writing."""

    def __init__(self, path: Path, compress: bool) -> None:
        import netCDF4

        self._compress = compress
        with netcdf_lock:
            self._file = netCDF4.Dataset(path, "a")
            self._file.set_auto_maskandscale(False)
            for variable in self._file.variables.values():
                variable.set_var_chunk_cache(size=0)

    def add(self, name: str, stored: Stored) -> None:
        with netcdf_lock:
            variable = self._file.createVariable(
                name,
                np.dtype(stored.dtype).name,
                _DIMENSIONS[stored.kind],
                zlib=self._compress,
                complevel=1,
                chunksizes=_chunks(stored, self._file["y"].size, self._file["x"].size),
                fill_value=_fill(stored),
            )
            variable.set_auto_maskandscale(False)
            # Each chunk is written once and whole, so a cache would only hold memory.
            variable.set_var_chunk_cache(size=0)
            variable.setncatts(_attributes(stored))

    def put(self, name: str, where: int | slice, values: np.ndarray) -> None:
        with netcdf_lock:
            variable = self._file[name]
            variable[where] = _encoded(values, variable.dtype, getattr(variable, "_FillValue", None), name)

    def extend(self, days: int, attrs: Mapping[str, Any]) -> None:
        """The time axis grows by being written to."""
        with netcdf_lock:
            self._file.setncatts(attrs)

    def close(self) -> None:
        with netcdf_lock:
            self._file.close()


class ZarrStore:
    """An existing Zarr store, open for writing."""

    def __init__(self, path: Path, compress: bool) -> None:
        import zarr

        self._compress = compress
        self._layer_files = cache(lambda name: LayerFiles.of(path / name))
        self._group = zarr.open_group(path, mode="r+", use_consolidated=False)
        # An all-missing layer is written too, since it may have to replace an earlier one.
        self._arrays = {name: array.with_config({"write_empty_chunks": True}) for name, array in self._group.arrays()}

    def add(self, name: str, stored: Stored) -> None:
        from zarr.codecs import BloscCodec

        dimensions = _DIMENSIONS[stored.kind]
        fill = {} if stored.fill is None else {"_FillValue": stored.fill}
        self._arrays[name] = self._group.create_array(
            name,
            shape=tuple(self._arrays[dimension].shape[0] for dimension in dimensions),
            dtype=np.dtype(stored.dtype),
            chunks=_chunks(stored, self._arrays["y"].shape[0], self._arrays["x"].shape[0]),
            compressors=BloscCodec(cname="lz4", clevel=5, shuffle="shuffle") if self._compress else None,
            # One folder for a variable, not two more for each day.
            chunk_key_encoding={"name": "default", "separator": "."},
            fill_value=_fill(stored),
            dimension_names=dimensions,
            attributes=_as_json(_attributes(stored)) | fill,
            config={"write_empty_chunks": True},
        )

    def put(self, name: str, where: int | slice, values: np.ndarray) -> None:
        if isinstance(where, int) and (files := self._layer_files(name)):
            files.write(where, values)
        else:
            array = self._arrays[name]
            array[where] = _encoded(values, array.dtype, array.attrs.get("_FillValue"), name)

    def extend(self, days: int, attrs: Mapping[str, Any]) -> None:
        from zarr.core.sync import sync

        self._group.update_attributes(dict(attrs))
        for array in self._arrays.values():
            if (array.metadata.dimension_names or ())[:1] == ("time",):  # type: ignore[union-attr]
                # Without the flag, resizing lists every chunk of the cube's history.
                sync(array.async_array.resize((days, *array.shape[1:]), delete_outside_chunks=False))

    def close(self) -> None:
        """Zarr holds nothing open."""


Store = NetcdfStore | ZarrStore


def _wants_zarr(path: Path) -> bool:
    return path.suffix.lower() == ".zarr"


def _write_axes(
    path: Path, grid: Grid, stamps: pd.DatetimeIndex, attrs: Mapping[str, Any], scalars: Mapping[str, int]
) -> None:
    described = {"standard_name": "time", "axis": "T", "units": "hours since 1970-01-01", "calendar": "standard"}
    chunks = {"chunks" if _wants_zarr(path) else "chunksizes": (_DAYS_PER_SERIES_CHUNK,)}
    time = xr.Variable("time", _stored_times(stamps), described, {"_FillValue": None} | chunks)
    coordinates = grid.coordinates()
    axes = xr.Dataset({"spatial_ref": coordinates.pop("spatial_ref")}, coordinates | {"time": time}, attrs)
    if scalars:
        axes = axes.assign_coords(scalars).set_coords("spatial_ref")
    if _wants_zarr(path):
        axes.to_zarr(path, consolidated=False, zarr_format=3)
    else:
        with netcdf_lock:
            axes.to_netcdf(path, engine="netcdf4", unlimited_dims=["time"])


def _chunks(stored: Stored, height: int, width: int) -> tuple[int, ...]:
    return {"daily": (1, height, width), "static": (height, width), "series": (_DAYS_PER_SERIES_CHUNK,)}[stored.kind]


def _fill(stored: Stored) -> Any:
    return np.nan if np.dtype(stored.dtype).kind == "f" else stored.fill


def _attributes(stored: Stored) -> dict[str, Any]:
    return dict(stored.attrs) | ({} if stored.kind == "series" else {"grid_mapping": "spatial_ref"})


def _as_json(attrs: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value.tolist() if isinstance(value, np.ndarray | np.generic) else value for key, value in attrs.items()
    }


def _encoded(values: np.ndarray, dtype: np.dtype, fill: Any, name: str) -> np.ndarray:
    """An integer type takes only what it can hold: a cast would round or wrap in silence."""
    if dtype.kind == "f" or values.dtype == dtype:
        return values.astype(dtype, copy=False)
    if values.dtype.kind == "f" and fill is not None:
        values = np.where(np.isnan(values), fill, values)
    with np.errstate(invalid="ignore"):
        encoded = values.astype(dtype)
    if not np.array_equal(encoded, values):
        raise FotiaError(f"{name} is stored as {dtype}, which cannot hold {values[encoded != values].flat[0]}.")
    return encoded
