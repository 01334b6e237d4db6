"""Steps of weather in netCDF: as the Climate Data Store delivers it, old and new, or converted from GRIB."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube.build.weather.regrid import Window
from fotia.datacube.build.weather.steps import rain_conventions
from fotia.datacube.build.weather.steps.pieces import Piece, grid_key, packed
from fotia.datacube.conversion import converted
from fotia.datacube.grid import Grid
from fotia.datacube.layout import Layout
from fotia.datacube.netcdf import READ_ERRORS, netcdf_lock, open_store

_QUANTITIES = {name: name for name in ("t2m", "d2m", "sp", "u10", "v10", "tp")} | {"r2": "rh", "rh": "rh"}
_RUN_NAMES = ("forecast_reference_time", "reftime", "time")
_PRELIMINARY_EXPVER = 5
# ERA5 and ERA5-Land keep their rain as short forecasts, a day long at most.
_LONGEST_REANALYSIS_LEAD = 24
_SLAB_VALUES = 16_000_000


class NetcdfFile:
    def __init__(self, path: Path, label: str) -> None:
        self._label = label
        self._dataset = open_store(path)
        self._layout: Layout | None = None
        self._tracks: dict[str, _Track] = {}

    def close(self) -> None:
        with netcdf_lock:
            self._dataset.close()

    def describe(self) -> list[dict[str, Any]]:
        described: list[dict[str, Any]] = []
        for name in filter(self._dataset.data_vars.__contains__, _QUANTITIES):
            with explaining(f"Cannot use {self._label}", ValueError, RuntimeError):
                for selection in self._selections(name):
                    described += self._describe_track(name, selection)
        return described

    def grid(self, piece: Piece) -> Grid:
        return self._axes().grid

    def read(self, piece: Piece, hours: np.ndarray, window: Window) -> tuple[np.ndarray, object]:
        name, selection, lag = piece.place
        track = self._track(name, selection)
        return track.read(np.searchsorted(track.hours, hours - lag), window), track.unit

    def _axes(self) -> Layout:
        if self._layout is None:
            try:
                self._layout = Layout.of(self._dataset, whole=False)
            except FotiaError as error:
                raise FotiaError(f"Cannot use {self._label}: {error}") from None
        return self._layout

    def _times(self) -> xr.Variable:
        """A forecast converted from GRIB runs along `step`, and its `time` is when it was made."""
        name = "valid_time" if "valid_time" in self._dataset.variables else self._axes().time
        times = self._dataset.variables[name] if name else None
        if times is None or times.dtype.kind != "M" or np.isnat(times.values).any():
            raise FotiaError(f"{self._label} has no time axis of standard dates.")
        limits.refuse_above(24 * limits.DAYS, times.size, f"hours in {self._label}")
        return times

    def _selections(self, name: str) -> Iterator[dict[str, int]]:
        """An index along each axis but y, x and the steps: one set for each forecast run, and each `expver`."""
        time_axes = self._times().dims
        along = "step" if "step" in time_axes else next(reversed(time_axes), None)
        sizes = self._dataset[name].sizes
        others = [str(axis) for axis in sizes if axis not in (along, self._axes().y, self._axes().x)]
        if several := [axis for axis in others if sizes[axis] > 1 and axis not in (*time_axes, "expver")]:
            raise FotiaError(f"{name} in {self._label} has several values along {listed(several)}. Select one.")
        for indices in product(*(range(sizes[axis]) for axis in others)):
            yield dict(zip(others, indices, strict=True))

    def _track(self, name: str, selection: dict[str, int]) -> "_Track":
        key = f"{name} {selection}"
        if key not in self._tracks:
            times = self._times().isel(selection, missing_dims="ignore")
            variable = self._dataset.variables[name].isel(selection)
            self._tracks[key] = _Track(variable, times, self._axes(), name, self._label)
        return self._tracks[key]

    def _describe_track(self, name: str, selection: dict[str, int]) -> Iterator[dict[str, Any]]:
        track = self._track(name, selection)
        steps = track.published_steps()
        # Old files that mix final and preliminary data hold each hour under one `expver`; new ones label each hour.
        versions = self._beside(track, "expver", selection)
        is_preliminary = np.zeros(len(track.hours), bool)
        if versions is not None:
            is_preliminary = pd.to_numeric(versions.astype(str), errors="coerce") == _PRELIMINARY_EXPVER
        for preliminary in np.unique(is_preliminary[steps]).tolist():
            own = steps[is_preliminary[steps] == preliminary]
            fields = {
                "quantity": _QUANTITIES[name],
                "grid": grid_key(self._axes().grid),
                "hours": packed(track.hours[own]),
                "place": [name, selection, 0],
                "run": self._run(track, selection),
                "reanalysis": preliminary or self._is_reanalysis(),
                "preliminary": preliminary,
            }
            yield fields | (self._describe_rain(track, own, selection) if name == "tp" else {})

    def _beside(self, track: "_Track", name: str, selection: dict[str, int]) -> np.ndarray | None:
        """A coordinate's value at each of the track's steps."""
        if name not in self._dataset.variables:
            return None
        values = self._dataset.variables[name].isel(selection, missing_dims="ignore").values
        return np.broadcast_to(values, track.order.shape)[track.order]

    def _run(self, track: "_Track", selection: dict[str, int]) -> int | None:
        for name in _RUN_NAMES:
            is_time_axis = name == "time" and "valid_time" not in self._dataset.variables
            runs = None if is_time_axis else self._beside(track, name, selection)
            if runs is not None and runs.dtype.kind == "M" and (runs == runs[0]).all():
                return int(_as_hours(runs[:1])[0])
        return None

    def _is_reanalysis(self) -> bool:
        if "expver" in self._dataset.variables and self._dataset.attrs.get("GRIB_centre") == "ecmf":
            return True
        times = self._times()
        runs = self._dataset.variables.get("time")
        if times.ndim < 2 or runs is None or runs.size < 2:
            return False
        return bool((times - runs).max() <= np.timedelta64(_LONGEST_REANALYSIS_LEAD, "h"))

    def _describe_rain(self, track: "_Track", steps: np.ndarray, selection: dict[str, int]) -> dict[str, Any]:
        """The periods that the file's time bounds state, or else what the values show of them."""
        times = self._times()
        bounds = self._dataset.variables.get(times.attrs.get("bounds") or times.encoding.get("bounds"))
        if bounds is not None and "sum" in track.variable.attrs.get("cell_methods", "") and bounds.dtype.kind == "M":
            periods = bounds.isel(selection, missing_dims="ignore").transpose(*times.dims, ..., missing_dims="ignore")
            starts, ends = (_as_hours(side)[track.order][steps] for side in periods.values.reshape(-1, 2).T)
            # The periods' own ends count, since a step may be stamped with its start or middle.
            lag = int(ends[0] - track.hours[steps[0]])
            if (ends != track.hours[steps] + lag).any():
                raise FotiaError(f"tp in {self._label} must be stamped with the end of each period that it sums.")
            return {"starts": starts.tolist(), "hours": packed(ends), "place": ["tp", selection, lag]}
        what = f"tp in {self._label}"
        slabs = ((track.hours[part], converted(track.read(part), track.unit, "m", what)) for part in track.slabs(steps))
        return rain_conventions.evidence_in(slabs)


class _Track:
    """A variable along its steps, in the order of time."""

    def __init__(self, variable: xr.Variable, times: xr.Variable, layout: Layout, name: str, label: str) -> None:
        self.variable = variable
        self.unit = variable.attrs.get("units")
        self._layout = layout
        self._what = f"{name} from {label}"
        self._along = next(iter(times.dims), None)
        if self._along and self._along not in variable.dims:
            raise FotiaError(f"{name} in {label} has no time axis.")
        stored_hours = _as_hours(np.atleast_1d(times.values))
        self.order = np.argsort(stored_hours)
        self.hours = stored_hours[self.order]
        if not np.diff(self.hours).all():
            raise FotiaError(f"{label} repeats an hour.")

    def read(self, steps: np.ndarray, window: Window | None = None) -> np.ndarray:
        """North first in a window; without one, the whole grid as it is stored."""
        layout = self._layout
        wanted = {self._along: self.order[steps]} if self._along else {}
        if window:
            wanted[layout.y] = np.arange(layout.grid.shape[0])[layout.rows][window[0]]
            wanted[layout.x] = np.arange(layout.grid.shape[1])[layout.columns][window[1]]
        spans = {axis: slice(at.min(), at.max() + 1) for axis, at in wanted.items()}
        with netcdf_lock, explaining(f"Cannot read {self._what}; it may be damaged", *READ_ERRORS):
            block = self.variable.isel(spans).values
        for axis, at in wanted.items():
            if (np.diff(at) != 1).any():
                block = block.take(at - at.min(), self.variable.get_axis_num(axis))
        axes = [axis for axis in (self._along, layout.y, layout.x) if axis]
        block = block.transpose(self.variable.get_axis_num(axes))
        return block.reshape(-1, *block.shape[-2:])

    def slabs(self, steps: np.ndarray) -> Iterator[np.ndarray]:
        """The steps in parts that fit in memory, small at first. Each begins with the last step of the one before."""
        most = max(2, _SLAB_VALUES // int(np.prod(self._layout.grid.shape)))
        start = 0
        size = min(48, most)
        while start == 0 or start < len(steps) - 1:
            yield steps[start : start + size]
            start += size - 1
            size = min(2 * size, most)

    def published_steps(self) -> np.ndarray:
        """Steps at either end may be there, but empty."""
        steps = np.arange(len(self.hours))
        steps = steps[self._count_empty(steps) :]
        return steps[: len(steps) - self._count_empty(steps[::-1])]

    def _count_empty(self, steps: np.ndarray) -> int:
        if not steps.size or not np.isnan(self.read(steps[:1])).all():
            return 0
        for part in self.slabs(np.arange(len(steps))):
            has_values = ~np.isnan(self.read(steps[part])).all(axis=(1, 2))
            if has_values.any():
                return int(part[has_values][0])
        return len(steps)


def _as_hours(moments: np.ndarray) -> np.ndarray:
    return pd.DatetimeIndex(moments).round("h").to_numpy().astype("datetime64[h]").astype(int)
