"""Stored maps and the cube's own variables as forecasts, and what their values are taken to mean."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import xarray as xr

from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.profile import Index
from fotia.evaluation.forecast import Forecast, NoMap, Reading
from fotia.evaluation.map_files import MapFiles, find_maps

# No-data codes that files often fail to declare. Anything from -99 down is one too.
_CODES = (-1, 255, 999, 9999, 32767, 65535)
_PROBED_DAYS = 3
_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class StoredMaps:
    files: MapFiles
    # The value that stands for certainty, 1 or 100; None for an index.
    full: float | None
    codes: tuple[int, ...]

    def version(self, day: date) -> str | None:
        store = self.files.store_of(day)
        if store is None:
            raise NoMap(f"{self.files.label} holds {describe_days(self.files.days)}.")
        grid = self.files.cube.grid
        return store.content and digest(
            store.content, self.full, self.codes, self.files.regrid, grid.y, grid.x, grid.crs.to_wkt()
        )

    def values(self, day: date) -> np.ndarray:
        values = _on_mask(self.files.read(day), self.files.cube, day)
        if self.full is None:
            return np.where(np.isin(values, self.codes), np.nan, values)
        if np.fmin.reduce(values) < 0 or np.fmax.reduce(values) > self.full:
            values[np.isin(values, self.codes)] = np.nan
            outside = values[np.abs(values / self.full - 0.5) > 0.5 + _ROUNDING]
            if outside.size:
                raise FotiaError(
                    f"{self.files.label} was taken to run from 0 to {self.full:g}, but holds {outside[0]:g} on {day}. "
                    "Give percentages the attribute units='%', or give an index its own --threshold."
                )
            values = values.clip(0, self.full)
        return values if self.full == 1 else values / self.full


@dataclass(frozen=True, eq=False)
class CubeVariable:
    cube: Cube
    name: str

    def version(self, day: date) -> None:
        variable = self.cube.resolve(self.name, day)
        if not self.cube.stack.has(variable, day):
            raise NoMap(f"The cube has no {variable} for it.")

    def values(self, day: date) -> np.ndarray:
        return _on_mask(self.cube.stack.read(self.cube.resolve(self.name, day), day), self.cube, day)


def stored_forecast(
    name: str, source: Path | xr.Dataset, cube: Cube, days: Sequence[date], threshold: float | None, regrid: bool
) -> Forecast:
    """A few days' values, with the variable's name and unit, tell a probability from a percentage and an index."""
    files = find_maps(source, cube, str(source) if isinstance(source, Path) else name, regrid)
    held = [day for day in days if files.store_of(day)]
    if not held:
        raise FotiaError(f"{files.label} has no map for {describe_days(days)}. It holds {describe_days(files.days)}.")
    probe = _probe(lambda day: _on_mask(files.read(day), cube, day), held)
    variable, attributes = files.describe(held[-1])
    files.close()
    indices = {key.lower(): index for key, index in cube.profile.indices.items()}
    index = indices.get(variable.lower()) or indices.get(name.lower())
    words = f"{name} {variable} {attributes.get('long_name', '')}"
    full = None if index else _full_value(probe, str(attributes.get("units", "")), words, threshold)
    notes: tuple[str, ...] = ()
    if full is None:
        reading, notes = _index_reading(name, index, threshold, probe)
    else:
        reading = Reading(0.5 if threshold is None else threshold / full)
        notes = (f"{name} is read as percentages. If it is an index, give it a --threshold.",) if full == 100 else ()
    # In an index that takes such values, -1 or 255 is just another of them.
    low, high = probe.min(initial=0), probe.max(initial=0)
    codes = tuple(code for code in _CODES if not low * 10 <= code <= high * 2)
    return Forecast(name, "maps", StoredMaps(files, full, codes), reading, notes=notes)


def cube_forecasts(
    cube: Cube, names: Sequence[str], days: Sequence[date], thresholds: dict[str, float]
) -> list[Forecast]:
    cube.require(list(names))
    forecasts = []
    for name in names:
        if cube.stack.variable(cube.resolve(name, days[0])).ndim < 2:
            raise FotiaError(f"{name} in {cube.label} is not a map.")
        source, index = CubeVariable(cube, name), cube.profile.indices.get(name)
        held = [] if index else [day for day in days if cube.stack.has(cube.resolve(name, day), day)]
        reading, notes = _index_reading(name, index, thresholds.get(name), _probe(source.values, held))
        forecasts.append(Forecast(name, "index", source, reading, index.label if index else None, notes=notes))
    return forecasts


def _on_mask(layer: np.ndarray, cube: Cube, day: date) -> np.ndarray:
    values = layer[cube.mask(day)].astype(np.result_type(layer, np.float32), copy=False)
    values[(values <= -99) | (values >= 1e20)] = np.nan
    return values


def _probe(read: Callable[[date], np.ndarray], days: Sequence[date]) -> np.ndarray:
    """The values of the first, middle and last day, without gaps and no-data codes."""
    chosen = sorted({days[round(place)] for place in np.linspace(0, len(days) - 1, _PROBED_DAYS)} if days else ())
    values = np.concatenate([[], *map(read, chosen)])
    return values[~np.isnan(values) & ~np.isin(values, _CODES)]


def _full_value(probe: np.ndarray, unit: str, words: str, threshold: float | None) -> float | None:
    if re.fullmatch(r"%|pct|per ?cent(age)?", unit.strip().lower()):
        return 100
    low, high = probe.min(initial=0), probe.max(initial=0)
    if low < -_ROUNDING or high > 100 * (1 + _ROUNDING):
        return None
    if high <= 1 + _ROUNDING:
        return 1 if threshold is None or threshold <= 1 else None
    if re.search(r"prob|percent|pct|chance", words.lower()):
        return 100
    return 100 if high > 10 and threshold is None and not re.search(r"index|fwi|class", words.lower()) else None


def _index_reading(
    name: str, index: Index | None, threshold: float | None, probe: np.ndarray
) -> tuple[Reading, tuple[str, ...]]:
    if index:
        reading = Reading(index.threshold, index.scale, tuple(sorted(index.class_limits)))
        return reading if threshold is None else replace(reading, threshold=threshold), ()
    high = float(f"{probe.max(initial=0):.2g}") or 1
    classes = tuple(range(2, int(high) + 1)) if 1 < high <= 10 and probe.min() >= 1 and not (probe % 1).any() else ()
    note = f"{name} is not a probability and has no --threshold, so it is scored by how it ranks the land."
    return Reading(threshold, high, classes), (note,) if threshold is None else ()
