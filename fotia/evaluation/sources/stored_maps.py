"""Stored maps and the cube's own variables as forecasts."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby
from pathlib import Path

import numpy as np
import xarray as xr

from fotia.base.days import describe_days, parse_years
from fotia.base.digest import digest
from fotia.base.errors import FotiaError, listed
from fotia.datacube.cube import Cube
from fotia.datacube.profile import Index
from fotia.datacube.unsettled_fwi import unsettled_days, unsettled_warning
from fotia.evaluation.forecast import Forecast, NoMap, ValueMeaning
from fotia.evaluation.settings import EvaluateSettings, Unit
from fotia.evaluation.sources.map_files import MapFiles, find_maps
from fotia.evaluation.sources.map_units import ROUNDING, Extent, how_to_settle, stated_unit, unit_of

_CERTAINTY = {"probability": 1, "percent": 100}


@dataclass(frozen=True, eq=False)
class StoredMaps:
    name: str
    files: MapFiles
    # The value that stands for certainty, 1 or 100; None for an index.
    full: float | None
    codes: tuple[int, ...]
    unit_given: bool
    is_classes: bool

    def version(self, day: date) -> str | None:
        store = self.files.store_of(day)
        if store is None:
            raise NoMap(f"{self.files.label} holds {describe_days(self.files.days)}.")
        grid = self.files.cube.grid
        reading = self.full, self.codes, self.unit_given, self.is_classes, self.files.regrid
        return store.content and digest(store.content, reading, grid.y, grid.x, grid.crs.to_wkt())

    def values(self, day: date) -> np.ndarray:
        values = _on_mask(self.files.read_whole_cells(day, self._without_codes, self.is_classes), self.files.cube, day)
        if self.full is None:
            return np.where(np.isin(values, self.codes), np.nan, values)
        if np.fmin.reduce(values) < 0 or np.fmax.reduce(values) > self.full:
            values[np.isin(values, self.codes)] = np.nan
            outside = values[np.abs(values / self.full - 0.5) > 0.5 + ROUNDING]
            if outside.size:
                raise FotiaError(
                    f"{self.files.label} was taken to run from 0 to {self.full:g}, but holds {outside[0]:g} on {day}. "
                    + how_to_settle(self.name)
                )
            values = values.clip(0, self.full)
        if self.full == 1:
            return values
        if not self.unit_given and 0 < np.fmax.reduce(values) <= 1 and _stated(self.files, day) != "percent":
            raise FotiaError(
                f"{self.files.label} was taken to run from 0 to 100, but stays within 1 on {day}, as a fraction does. "
                + how_to_settle(self.name)
            )
        return values / self.full

    def _without_codes(self, layer: np.ndarray) -> np.ndarray:
        return np.where(_is_plain_code(layer) | np.isin(layer, self.codes), np.float32(np.nan), layer)


@dataclass(frozen=True, eq=False)
class CubeVariable:
    cube: Cube
    name: str

    def has(self, day: date) -> bool:
        held_on = self.cube.index_day(self.name, day)
        return self.cube.stack.has(self.cube.resolve(self.name, held_on), held_on)

    def version(self, day: date) -> None:
        if not self.has(day):
            raise NoMap(f"The cube has no {self.cube.resolve(self.name, day)} for it.")

    def values(self, day: date) -> np.ndarray:
        held_on = self.cube.index_day(self.name, day)
        return _on_mask(self.cube.stack.read(self.cube.resolve(self.name, held_on), held_on), self.cube, day)


def stored_forecast(
    name: str, source: Path | xr.Dataset, cube: Cube, days: Sequence[date], settings: EvaluateSettings
) -> Forecast:
    threshold = settings.thresholds.get(name)
    given = settings.units.get(name)
    with closing(find_maps(source, cube, str(source) if isinstance(source, Path) else name, settings.regrid)) as files:
        if not (held := [day for day in days if files.store_of(day)]):
            raise FotiaError(
                f"{files.label} has no map for {describe_days(days)}. It holds {describe_days(files.days)}."
            )
        variable = files.describe(held[-1])[0]
        stated = _stated(files, held[-1])
        indices = {key.lower(): index for key, index in cube.profile.indices.items()}
        index = indices.get(variable.lower())
        unit, extent = _settle(files, held, name, given, stated, index, threshold)
        seen_years = _seen_years(files, held)
    if unit == "index":
        reading, notes = _index_reading(name, index, threshold, extent)
    else:
        highest = extent.high / _CERTAINTY[unit]
        # Real chances of fire are so small that they would all take the palest colour.
        darkest = float(f"{highest:.1g}") if 0 < highest < 0.2 else None
        reading = ValueMeaning(0.5 if threshold is None else threshold / _CERTAINTY[unit], darkest=darkest)
        inferred = f"{name} is read as a probability from 0 to {_CERTAINTY[unit]}. If it is not, give it a --unit."
        notes = () if unit in (given, stated) else (inferred,)
    maps = StoredMaps(
        name,
        files,
        _CERTAINTY.get(unit),
        extent.codes,
        given is not None,
        unit == "index" and bool(extent.class_limits),
    )
    if files.skipped:
        notes += (f"{name} leaves out {listed(files.skipped)}, being no day's map.",)
    return Forecast(name, "maps", maps, reading, seen_years=seen_years, notes=notes)


def cube_forecasts(
    cube: Cube, names: Sequence[str], days: Sequence[date], thresholds: dict[str, float]
) -> list[Forecast]:
    cube.require(list(names))
    forecasts = []
    for name in names:
        if cube.stack.variable(cube.resolve(name, days[0])).ndim < 2:
            raise FotiaError(f"{name} in {cube.label} is not a map.")
        source = CubeVariable(cube, name)
        index = cube.profile.indices.get(name)
        held = [] if index else [day for day in days if source.has(day)]
        reading, notes = _index_reading(name, index, thresholds.get(name), Extent.of(map(source.values, held)))
        if name == "fwi" and (unsettled := unsettled_days(cube.stack).intersection(days)):
            notes += (unsettled_warning(unsettled),)
        forecasts.append(Forecast(name, "index", source, reading, index.label if index else None, notes=notes))
    return forecasts


def _stated(files: MapFiles, day: date) -> Unit | None:
    return stated_unit(*files.describe(day))


def _seen_years(files: MapFiles, days: list[date]) -> dict[int, str]:
    """fotia's own maps name their model's years. Each year is asked for itself, as each may have a model of its own."""
    seen = {}
    for year, its_days in groupby(days, lambda day: day.year):
        first, *rest = its_days
        ends = [files.attributes(day) for day in [first, *rest[-1:]]]
        for key, role in ("validation_years", "validation"), ("training_years", "train"):
            # Another tool may use these names in its own way.
            with suppress(FotiaError):
                if any(year in parse_years(attributes.get(key, "")) for attributes in ends):
                    seen[year] = role
    return seen


def _settle(
    files: MapFiles,
    days: list[date],
    name: str,
    given: Unit | None,
    stated: Unit | None,
    index: Index | None,
    threshold: float | None,
) -> tuple[Unit, Extent]:
    """Three days settle a probability or percentage, whose range is checked as each day is read. The rest take all."""
    for chosen in (sorted({days[0], days[len(days) // 2], days[-1]}), days):
        extent = Extent.of(_sample(files, day) for day in chosen)
        # An index of the profile that stays within 0..1 may have been rescaled, and would never pass its threshold.
        as_index: Unit | None = None if index and index.scale > 1 and extent.within(1) else "index"
        unit = given or (as_index if index else unit_of(extent, stated, threshold))
        if unit and (unit != "index" or index or chosen is days):
            return unit, extent
    label = "the profile's index" if index else stated
    raise FotiaError(
        f"{files.label} runs {extent}{f' and is labelled as {label}' if label else ''}, "
        f"which can be read in more than one way. {how_to_settle(name)}"
    )


def _sample(files: MapFiles, day: date) -> np.ndarray:
    """The values that a day's map is made from: those on the mask, or all pixels of a finer map."""
    on_mask = _on_mask(files.read(day), files.cube, day)
    if not files.is_finer(day):
        return on_mask
    pixels = files.pixels(day)
    return pixels[~_is_plain_code(pixels)]


def _on_mask(layer: np.ndarray, cube: Cube, day: date) -> np.ndarray:
    values = layer[cube.mask(day)].astype(np.result_type(layer, np.float32), copy=False)
    values[_is_plain_code(values)] = np.nan
    return values


def _is_plain_code(values: np.ndarray) -> np.ndarray:
    """Anything from -99 down means no data, as does netCDF's own fill value."""
    return (values <= -99) | (values >= 1e20)


def _index_reading(
    name: str, index: Index | None, threshold: float | None, extent: Extent
) -> tuple[ValueMeaning, tuple[str, ...]]:
    if index:
        reading = ValueMeaning(index.threshold, index.scale, tuple(sorted(index.class_limits)))
        return reading if threshold is None else replace(reading, threshold=threshold), ()
    scale = float(f"{max(extent.high, 0):.2g}") or 1
    note = f"{name} is read as an index {extent}; its noise and histograms are of {name} / {scale:g}."
    note += " It has no --threshold, so it is scored by how it ranks the land." if threshold is None else ""
    return ValueMeaning(threshold, scale, extent.class_limits), (note,)
