"""Gridded variables read one day at a time, from one store, a folder of them, or a dataset in memory."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.layout import Layout
from fotia.datacube.netcdf import READ_ERRORS, is_zarr, netcdf_lock, open_store, without_chunk_cache
from fotia.datacube.rasters.coding import Coding
from fotia.datacube.spill import SpilledLayers
from fotia.datacube.zarr_layers import LayerFiles

Source = str | Path | xr.Dataset

_STAGED_BYTES = 320 * 2**20
_SLAB_BYTES = 64 * 2**20


@dataclass(frozen=True, eq=False)
class _Part:
    dataset: xr.Dataset
    layout: Layout
    # None for a dataset in memory.
    path: Path | None


class Stack:
    """Lazy access by variable and day. Layers come north first, on `grid`, in their stored units."""

    def __init__(self, source: Source, crs: str | None = None) -> None:
        self.source = source if isinstance(source, xr.Dataset) else Path(source).absolute()
        self.label = "the dataset" if isinstance(source, xr.Dataset) else str(source)
        # A file that changed later may still give its old values through this stack.
        self.opened_ns = time.time_ns()
        self._crs = crs
        self._opened: list[xr.Dataset] = []
        self._parts: list[_Part] = []
        self._static: dict[str, _Part] = {}
        self._daily: dict[str, dict[date, tuple[_Part, int]]] = defaultdict(dict)
        self._single_days: list[tuple[str, _Part, list[date], str]] = []
        self._staged: dict[str, tuple[_Part, range, SpilledLayers]] = {}
        self._layer_files: dict[tuple[_Part, str], LayerFiles | None] = {}
        if isinstance(source, xr.Dataset):
            self._add(source, None)
        else:
            with without_chunk_cache():
                for path in _stores(Path(source)):
                    self._add(open_store(path), path)
        self._place_single_days()
        self._daily = dict(self._daily)
        self.grid = self._parts[0].layout.grid
        self.days: list[date] = sorted(set().union(*self._daily.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Stack, (self.source, self._crs)

    def __contains__(self, name: str) -> bool:
        return name in self._daily or name in self._static

    @property
    def daily_names(self) -> list[str]:
        """Variables with a time axis, gridded or not."""
        return list(self._daily)

    @property
    def static_names(self) -> list[str]:
        return list(self._static)

    @property
    def other_names(self) -> list[str]:
        """Variables that are neither maps nor series, nor a single value."""
        names = {str(name) for part in self._parts for name, array in part.dataset.data_vars.items() if array.ndim}
        return sorted(name for name in names if name not in self)

    @property
    def attrs(self) -> dict[str, Any]:
        """The global attributes of the first store."""
        return self._parts[0].dataset.attrs

    def has(self, name: str, day: date) -> bool:
        return name in self._static or day in self._daily.get(name, ())

    def variable(self, name: str, day: date | None = None) -> xr.Variable:
        """The lazy variable as stored, for its attributes and encoding."""
        return self._find(name, day)[0].dataset.variables[name]

    def place(self, name: str, day: date) -> tuple[Path, int]:
        """The file or Zarr store that holds a layer, and the layer's step along its time axis."""
        part, step = self._find(name, day)
        return Path(part.dataset.encoding["source"]), step

    def days_per_chunk(self, name: str) -> int:
        part = self._find(name, None)[0]
        return _chunk(part.dataset.variables[name], part.layout.time)

    def read(self, name: str, day: date | None = None) -> np.ndarray:
        """One layer (or one number, if the variable has no grid). A static variable ignores `day`."""
        part, step = self._find(name, day)
        variable = part.dataset.variables[name]
        layout = part.layout
        with (
            netcdf_lock,
            explaining(f"Cannot read {name} from {self.label}; it may be damaged", *READ_ERRORS),
        ):
            if layout.y not in variable.dims:
                return variable.isel({layout.time: step}, missing_dims="ignore").values
            if layout.time in variable.dims and _chunk(variable, layout.time) > 1:
                return layout.orient(self._read_staged(name, part, step))
            if (files := self._files_of(part, name)) and (values := files.read(step)) is not None:
                return layout.orient(_coding(variable).finish(values))
            layer = variable.isel({layout.time: step}, missing_dims="ignore")
            return layout.orient(_values(layer, layout.y, layout.x))

    def to_xarray(self) -> xr.Dataset:
        """Everything as one Dask-backed dataset with axes (time, y, x), its days sorted and stamped 00:00."""
        parts = [part.layout.standardise(_chunked(part)) for part in self._parts]
        parts = [part.assign_coords(self.grid.coordinates()) for part in parts]
        stamped = [part if "time" in part.dims else part.expand_dims("time") for part in parts if "time" in part.coords]
        dated = [part.assign_coords(time=part.time.dt.floor("D")) for part in stamped]
        pieces: dict[str, list[xr.DataArray]] = defaultdict(list)
        for part in dated:
            for name in self._daily.keys() & part.data_vars.keys():
                pieces[name].append(part[name])
        daily = [xr.concat(pieces[name], "time", join="exact").sortby("time") for name in self._daily]
        static = [parts[self._parts.index(part)][name].reset_coords(drop=True) for name, part in self._static.items()]
        merged = xr.merge([*daily, *static], join="outer", compat="override", combine_attrs="drop")
        for array in [*daily, *static]:
            merged[array.name].attrs = array.attrs
        return merged.assign_coords(self.grid.coordinates()).assign_attrs(parts[0].attrs)

    def version(self) -> str:
        """Changes whenever the stored files do. Cheap: it reads no values from them."""
        if isinstance(self.source, xr.Dataset):
            from dask.base import tokenize

            return tokenize(self.source)
        files = sorted(self.source.rglob("*")) if self.source.is_dir() else [self.source]
        states = {str(file): file.stat() for file in files if file.is_file()}
        marks = [(name, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for name, state in states.items()]
        # A stack that was opened before a change gives the old days, which must not pass for the new ones.
        is_outdated = any(state.st_ctime_ns > self.opened_ns for state in states.values())
        return digest(marks, self.opened_ns) if is_outdated else digest(marks)

    def close(self) -> None:
        with netcdf_lock:
            for dataset in self._opened:
                dataset.close()

    def _add(self, dataset: xr.Dataset, path: Path | None) -> None:
        label = str(path or self.label)
        if path:
            self._opened.append(dataset)
        try:
            layout = Layout.of(dataset, self._crs)
            days = layout.days(dataset)
        except (ValueError, RuntimeError) as error:
            raise FotiaError(f"Cannot use {label}: {error}") from error
        if self._parts and not layout.grid.matches(first := self._parts[0].layout.grid):
            raise FotiaError(f"{label} is on another grid ({layout.grid}) than the files before it ({first}).")
        axes = {layout.time, layout.y, layout.x}
        part = _Part(dataset.squeeze([d for d, n in dataset.sizes.items() if n == 1 and d not in axes]), layout, path)
        self._parts.append(part)
        for name, variable in part.dataset.data_vars.items():
            dims = set(variable.dims)
            if dims in (axes - {None}, {layout.time}) and layout.time in dims:
                self._index(str(name), part, days, label)
            elif dims == {layout.y, layout.x} and layout.time and layout.time not in dataset.dims:
                self._single_days.append((str(name), part, days, label))
            elif dims == {layout.y, layout.x}:
                self._static.setdefault(str(name), part)

    def _place_single_days(self) -> None:
        """In a folder, a file whose time is one value and no axis holds that day of its variables."""
        for name, part, days, label in self._single_days:
            if name in self._static or len(self._parts) == 1:
                self._static.setdefault(name, part)
            else:
                self._index(name, part, days, label)
        if both := self._daily.keys() & self._static.keys():
            raise FotiaError(f"In {self.label}, {listed(sorted(both))} has days in one file and none in another.")

    def _index(self, name: str, part: _Part, days: list[date], label: str) -> None:
        steps = self._daily[name]
        repeated = set()
        for step, day in enumerate(days):
            if steps.setdefault(day, (part, step)) != (part, step):
                repeated.add(day)
        if repeated:
            raise FotiaError(f"{label} repeats {describe_days(repeated)} of {name}. A day must come once.")

    def _find(self, name: str, day: date | None) -> tuple[_Part, int]:
        if name in self._static:
            return self._static[name], 0
        if name not in self._daily:
            held = listed([*self._daily, *self._static], 30)
            raise FotiaError(f"{self.label} has no variable {name}. It holds {held}.")
        steps = self._daily[name]
        if day is not None and day not in steps:
            raise FotiaError(f"{self.label} has no {name} for {day}. It holds {describe_days(steps)}.")
        return steps[day] if day else next(iter(steps.values()))

    def _files_of(self, part: _Part, name: str) -> LayerFiles | None:
        """A Zarr array that is stored as fotia stores it is read many times as fast without Zarr."""
        if (part, name) not in self._layer_files:
            has_days = part.layout.time in part.dataset.variables[name].dims
            self._layer_files[part, name] = LayerFiles.of(part.path / name) if part.path and has_days else None
        return self._layer_files[part, name]

    def _read_staged(self, name: str, part: _Part, step: int) -> np.ndarray:
        """A chunk that spans days is unpacked once into a temporary file, not once for each day."""
        staged = self._staged.get(name)
        if staged is None or staged[0] is not part or step not in staged[1]:
            staged = self._staged[name] = (part, *_stage(part.dataset.variables[name], part.layout, step))
        return staged[2].read(step - staged[1].start)


def _stores(path: Path) -> list[Path]:
    if not path.is_dir() or is_zarr(path):
        return [path]
    visible = (file for file in sorted(path.iterdir()) if not file.name.startswith("."))
    stores = [file for file in visible if file.suffix.lower() in (".nc", ".nc4") or is_zarr(file)]
    if not stores:
        raise FotiaError(f"{path} holds no netCDF file or Zarr store.")
    return stores


def _chunk(variable: xr.Variable, dimension: str | None) -> int:
    return variable.encoding.get("preferred_chunks", {}).get(dimension, 1)


def _values(variable: xr.Variable, *dimensions: str | None) -> np.ndarray:
    values = variable.values.transpose([variable.dims.index(dimension) for dimension in dimensions])
    return _coding(variable).finish(values)


def _coding(variable: xr.Variable) -> Coding:
    """xarray moves the attributes that it has applied into the encoding."""
    return Coding.of(variable.encoding | variable.attrs, variable.encoding.get("dtype", variable.dtype))


def value_type(variable: xr.Variable) -> np.dtype:
    """The type of the layers that a stack gives for it."""
    return np.result_type(variable.dtype, np.float32) if _coding(variable).has_hidden_gaps else variable.dtype


def _stage(variable: xr.Variable, layout: Layout, step: int) -> tuple[range, SpilledLayers]:
    """Copy the days from `step` to the end of its chunk, or as many as fit, in slabs of whole chunk rows."""
    height = variable.sizes[layout.y]
    width = variable.sizes[layout.x]
    row_bytes = width * variable.dtype.itemsize
    chunk_days = _chunk(variable, layout.time)
    most_days = max(1, _STAGED_BYTES // (height * row_bytes))
    first = step - step % chunk_days if chunk_days <= most_days else step
    end = min(step - step % chunk_days + chunk_days, first + most_days, variable.sizes[layout.time])
    chunk_rows = _chunk(variable, layout.y)
    slab_rows = chunk_rows * max(1, _SLAB_BYTES // ((end - first) * chunk_rows * row_bytes))
    layers = SpilledLayers((height, width), value_type(variable))
    for row in range(0, height, slab_rows):
        slab = variable.isel({layout.time: slice(first, end), layout.y: slice(row, row + slab_rows)})
        for layer, values in enumerate(_values(slab, layout.time, layout.y, layout.x)):
            layers.write(layer, row, values)
    return range(first, end), layers


def _chunked(part: _Part) -> xr.Dataset:
    """Dask chunks of whole layers, as many days long as the stored chunks."""
    axis = part.layout.time
    days = max((_chunk(variable, axis) for variable in part.dataset.data_vars.variables.values()), default=1)
    dataset = part.dataset.chunk({axis: days, part.layout.y: "auto"} if axis in part.dataset.dims else -1)
    for name, variable in part.dataset.data_vars.variables.items():
        if variable.ndim > 1 and (coding := _coding(variable)).has_hidden_gaps:
            finished = dataset[name].data.map_blocks(coding.finish, dtype=value_type(variable))
            dataset[name] = dataset[name].copy(data=finished)
    return dataset
