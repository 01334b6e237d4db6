"""Weather from netCDF files with a map a day."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fotia.base.days import day_ranges, parse_days
from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.source import Offer, recipe, stamp
from fotia.datacube.build.weather.daily import cells
from fotia.datacube.build.weather.origin import Elevation
from fotia.datacube.build.weather.regrid import Regridder
from fotia.datacube.build.weather.settings import DailyGrids
from fotia.datacube.build.weather.variables import QUANTITIES, UNITS, quantity_name
from fotia.datacube.conversion import converted, refuse_outside
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import Catalogue, find_files
from fotia.datacube.stack import Stack


@dataclass(frozen=True, eq=False)
class _File:
    path: Path
    content: str
    grid: str
    # By the file's own names.
    days: dict[str, list[date]]
    units: dict[str, str | None]
    forecast_at: datetime | None
    # Among the files that have a day, the highest wins.
    precedence: tuple[Any, ...]


class GridWeather:
    """Variables may lie in one file or apart. A day that several files have comes from the one that starts last."""

    def __init__(self, settings: DailyGrids, rank: int, grid: Grid, coast_km: float, catalogue: Catalogue) -> None:
        self._settings = settings
        self._rank = rank
        self._grid = grid
        self._coast_km = coast_km
        files = [self._described(path, catalogue) for path in find_files(settings.files)]
        self._files: dict[date, dict[str, _File]] = defaultdict(dict)
        units = {}
        for file in sorted(files, key=lambda file: file.precedence):
            for name, source in settings.variables.items():
                for day in file.days.get(source.variable, []):
                    self._files[day][name] = file
                if source.variable in file.days:
                    units[name] = source.unit or file.units[source.variable]
        self.gives = [cells.with_derived({n: UNITS.get(n, units.get(n) or "1") for n in settings.variables})]
        self._ground_files = {file.grid: file for file in files if settings.height in file.units}
        self._open: dict[_File, Stack] = {}
        self._regridders: dict[str, Regridder] = {}
        self._rises: dict[str, np.ndarray] = {}

    def offers(self, names: Sequence[str], needed: Sequence[str]) -> dict[date, Offer]:
        method = (recipe(self._settings), self._coast_km)
        offers = {}
        for day, files in self._files.items():
            if len(files) == len(self._settings.variables):
                forecasts = [file.forecast_at for file in files.values() if file.forecast_at]
                day_stamp = stamp(method, sorted({file.content for file in files.values()}))
                offers[day] = Offer(day_stamp, self._rank, min(forecasts, default=None))
        return offers

    def layers(self, day: date, names: Sequence[str], elevation: Elevation) -> dict[str, np.ndarray]:
        files = self._files[day]
        for file in self._open.keys() - set(files.values()):
            self._open.pop(file).close()
        layers = {}
        for name in cells.ingredients(names, self._settings.variables):
            file = files[name]
            values = self._read(file, name, day)
            rise = partial(self._rise, file, elevation) if self._settings.height else None
            layers[name] = cells.on_cells(name, values, self._regridders[file.grid], rise)
        return cells.completed(layers, names)

    def why_not(self, day: date | None) -> str:
        for one in sorted(self._files) if day is None else self._files.keys() & {day}:
            sources = self._settings.variables.items()
            if lacking := [source.variable for name, source in sources if name not in self._files[one]]:
                return f"on {one}, {listed(self._settings.files)} lacks {listed(lacking)}"
        return ""

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _described(self, path: Path, catalogue: Catalogue) -> _File:
        settings = self._settings
        wanted = [source.variable for source in settings.variables.values()]
        content, found = catalogue.describe(path, _describe_daily_grid, wanted, settings.height, settings.crs)
        days = {name: parse_days(ranges) for name, ranges in found["days"].items()}
        saved = datetime.fromtimestamp(path.stat().st_mtime, UTC).replace(minute=0, second=0, microsecond=0)
        first = min((held[0] for held in days.values() if held), default=date.min)
        last = max((held[-1] for held in days.values() if held), default=date.min)
        is_forecast = saved.date() < last if settings.forecast is None else settings.forecast
        made = min(saved, datetime(first.year, first.month, first.day, tzinfo=UTC)) if is_forecast else None
        precedence = (not is_forecast, first, path.stat().st_mtime, content)
        return _File(path, content, found["grid"], days, found["units"], made, precedence)

    def _window_of(self, file: _File, variable: str, day: date | None) -> np.ndarray:
        if file not in self._open:
            self._open[file] = Stack(file.path, self._settings.crs)
        stack = self._open[file]
        if file.grid not in self._regridders:
            self._regridders[file.grid] = Regridder(stack.grid, self._grid, self._coast_km, str(file.path))
        return stack.read(variable, day)[np.ix_(*self._regridders[file.grid].window)]

    def _read(self, file: _File, name: str, day: date) -> np.ndarray:
        source = self._settings.variables[name]
        what = f"{source.variable} for {day} in {file.path}"
        values = self._window_of(file, source.variable, day)
        if np.isnan(values).all():
            raise FotiaError(f"{what} has no value near the cube's grid.")
        if not quantity_name(name):
            return values
        unit, low, high = QUANTITIES[quantity_name(name)]
        label = source.unit or file.units[source.variable]
        values = values if label == unit else converted(values, label, unit, what)
        refuse_outside(values, low, high, unit, what)
        return values

    def _rise(self, file: _File, elevation: Elevation) -> np.ndarray:
        if file.grid not in self._rises:
            name = str(self._settings.height)
            if file.grid not in self._ground_files:
                raise FotiaError(f"No file of {listed(self._settings.files)} has {name} on the grid of {file.path}.")
            ground = self._ground_files[file.grid]
            metres = converted(self._window_of(ground, name, None), ground.units[name], "m", f"{name} in {ground.path}")
            self._rises[file.grid] = elevation() - self._regridders[file.grid](metres)
        return self._rises[file.grid]


def _describe_daily_grid(path: Path, wanted: list[str], height: str | None, crs: str | None) -> dict[str, Any]:
    with closing(Stack(path, crs)) as stack:
        held = [name for name in wanted if name in stack.daily_names]
        labelled = [*held, height] if height and height in stack else held
        if not labelled:
            raise FotiaError(f"{path} has no days of {listed(wanted)}. It has {listed(stack.daily_names) or 'none'}.")
        days = {name: day_ranges(_published_days(stack, name)) for name in held}
        units = {name: stack.variable(name).attrs.get("units") for name in labelled}
        return {"grid": str(stack.grid), "days": days, "units": units}


def _published_days(stack: Stack, name: str) -> list[date]:
    """The running year's file may hold its coming days already, empty."""
    days = [day for day in stack.days if stack.has(name, day)]
    while days and np.isnan(stack.read(name, days[-1])).all():
        days.pop()
    return days
