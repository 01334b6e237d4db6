"""Bringing a cube in line with its sources in one change. A new cube is the case with nothing stored yet.

Beside each source's variables the cube keeps `<source>_stamp`, a hash a day of what that day was made from.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date, timedelta
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import progress
from fotia.datacube.build.source import DailySource, Offer, ReadLayer, StaticSource
from fotia.datacube.grid import Grid
from fotia.datacube.readers.rows import UNUSED_COLUMNS, summarise
from fotia.datacube.stack import Stack
from fotia.datacube.writer import CubeWriter, Stored, changed_cube, new_cube

FORMAT_VERSION = 1
FORMAT_ATTRIBUTE = "fotia_cube_format"

_AXES = ("time", "y", "x", "spatial_ref")
_EPOCH = date(1970, 1, 1)
_SERIES = {
    "stamp": Stored("series", "float64", {"long_name": "hash of the day's inputs"}),
    "rank": Stored("series", attrs={"long_name": "rank of the day's origin; 1 is the most trusted"}),
    "forecast_on": Stored("series", attrs={"long_name": f"day of the forecast, counted from {_EPOCH}"}),
}


@dataclass(frozen=True)
class Changes:
    """What a run did to the cube."""

    path: Path
    added: list[date]
    # By source, the days already in the cube that it wrote.
    replaced: dict[str, list[date]]
    static: list[str]
    # The rows of the tables that were left out, with the reason for each.
    unused: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=UNUSED_COLUMNS))

    def __str__(self) -> str:
        lines = [f"Added {describe_days(self.added)}."] if self.added else []
        lines += [f"Added {listed(self.static)}."] if self.static else []
        lines += [f"Updated {name} on {describe_days(days)}." for name, days in self.replaced.items()]
        lines = [f"{self.path}:", *(f"  {line}" for line in lines)] if lines else [f"{self.path} is up to date."]
        lines += [f"Rows of {file} not used: {summarise(rows)}." for file, rows in self.unused.groupby("file")]
        return "\n".join(lines)


class Update:
    """Collects what is out of date, then writes it."""

    def __init__(self, path: Path, grid: Grid, old: Stack | None, new_days: Iterable[date]) -> None:
        self._path, self._grid, self._old = path, grid, old
        held = old.days if old else []
        self._added = sorted(set(new_days) - set(held))
        if held and (early := [day for day in self._added if day < held[-1]]):
            raise FotiaError(f"{describe_days(early)} would come before the end of {path}. Build a new cube for that.")
        self.days = [*held, *self._added]
        self._due: list[tuple[DailySource, set[date]]] = []
        self._static: list[StaticSource] = []
        self._series: dict[str, list[float]] = {}
        self._variables: dict[str, Stored] = {}
        self._names = Counter(_AXES)
        self._recent: dict[tuple[str, date | None], np.ndarray] = {}

    def take(self, source: DailySource) -> dict[date, Offer]:
        """Plan the days that it has news of, and give what each day will then be made from.

        A day is never given up because its files are gone, nor for a less trusted origin.
        """
        records, due = stored_offers(self._old, source.name), set()
        for day in self.days:
            offer, stored = source.offers.get(day), records.get(day)
            if offer and (stored is None or offer != stored and offer.rank <= stored.rank):
                records[day] = offer
                due.add(day)
        self._declare(source.variables)
        rows = [_numbers(records.get(day)) for day in self.days]
        for column, (suffix, series) in enumerate(_SERIES.items()):
            name, values = f"{source.name}_{suffix}", [row[column] for row in rows]
            if suffix == "stamp" or not np.isnan(values).all() or self._old and name in self._old:
                self._declare({name: series})
                self._series[name] = values
        self._due.append((source, due))
        return records

    def take_static(self, source: StaticSource) -> None:
        self._declare(source.variables)
        if source.variables.keys() & self._variables.keys():
            self._static.append(source)

    def write(self, attrs: Mapping[str, Any], compress: bool, read: ReadLayer | None = None) -> Changes:
        """`read` gives the inputs that are in another cube."""
        attrs = {FORMAT_ATTRIBUTE: FORMAT_VERSION, **attrs}
        restated = self._old is None or any(self._old.attrs.get(key) != value for key, value in attrs.items())
        due_days = sorted(set().union(*(due for _, due in self._due)))
        if self._added or due_days or self._variables or restated:
            with self._open(attrs, compress) as cube:
                for name, stored in self._variables.items():
                    cube.add(name, stored)
                self._write_static(cube)
                for day in progress(due_days, "Writing days"):
                    self._write_day(cube, day, read)
                for name, values in self._series.items():
                    cube.write(name, values)
        replaced = {source.name: sorted(due - set(self._added)) for source, due in self._due}
        static = [name for source in self._static for name in source.variables]
        return Changes(self._path, self._added, {name: days for name, days in replaced.items() if days}, static)

    def _declare(self, variables: Mapping[str, Stored]) -> None:
        # Some file systems take a Zarr's DEM and dem for one folder.
        self._names.update(name.casefold() for name in variables)
        if twice := [name for name in variables if self._names[name.casefold()] > 1]:
            raise FotiaError(f"The name {listed(twice)} is taken by another variable of the cube.")
        for name, stored in variables.items():
            if self._old is None or name not in self._old:
                self._variables[name] = stored
            elif (stored.kind == "static") != (name in self._old.static_names):
                raise FotiaError(f"{name} cannot change between static and daily. Build a new cube for that.")

    def _open(self, attrs: Mapping[str, Any], compress: bool) -> AbstractContextManager[CubeWriter]:
        if self._old:
            return changed_cube(self._path, self.days, attrs, compress)
        return new_cube(self._path, self._grid, self.days, {}, attrs, compress)

    def _write_static(self, cube: CubeWriter) -> None:
        for source in progress(self._static, "Static layers"):
            layers = source.layers(lambda name: self._read(name, None))
            for name, values in zip(source.variables, layers, strict=True):
                cube.write(name, values)
                if len(source.variables) == 1:
                    self._recent[name, None] = values
        self._recent.clear()

    def _write_day(self, cube: CubeWriter, day: date, read: ReadLayer | None) -> None:
        self._recent = {key: values for key, values in self._recent.items() if key[1] == day - timedelta(1)}

        def read_any(name: str, day: date) -> np.ndarray:
            return read(name, day) if read and name.casefold() not in self._names else self._read(name, day)

        for source, due in self._due:
            if day in due:
                for name, values in source.layers(day, read_any).items():
                    cube.write(name, values, day)
                    self._recent[name, day] = values

    def _read(self, name: str, day: date | None) -> np.ndarray:
        if (name, day) in self._recent:
            return self._recent[name, day]
        if self._old and (day is None or self._old.has(name, day)):
            return self._old.read(name, day)
        return np.broadcast_to(np.float32(np.nan), self._grid.shape)


def _numbers(offer: Offer | None) -> tuple[float, ...]:
    """In the order of _SERIES."""
    if offer is None:
        return (np.nan,) * len(_SERIES)
    return offer.stamp, offer.rank or np.nan, (offer.forecast_on - _EPOCH).days if offer.forecast_on else np.nan


def stored_offers(cube: Stack | None, source: str) -> dict[date, Offer]:
    """What each day of a source's variables was made from."""
    if cube is None or f"{source}_stamp" not in cube:
        return {}
    names, absent = [f"{source}_{suffix}" for suffix in _SERIES], [np.nan] * len(cube.days)
    series = [cube.variable(name).values.tolist() if name in cube else absent for name in names]
    return {
        day: Offer(stamp, 0 if isnan(rank) else int(rank), None if isnan(made) else _EPOCH + timedelta(made))
        for day, stamp, rank, made in zip(cube.days, *series, strict=True)
        if not isnan(stamp)
    }


def open_built(path: Path) -> Stack:
    """A cube that may be changed in place."""
    cube = Stack(path)
    version = cube.attrs.get(FORMAT_ATTRIBUTE)
    if version != FORMAT_VERSION or path.is_dir() and not (path / "zarr.json").exists():
        cube.close()
        if version and version != FORMAT_VERSION:
            raise FotiaError(
                f"{path} has cube format {version}, and this fotia writes {FORMAT_VERSION}. Upgrade fotia."
            )
        raise FotiaError(f"{path} was not made by `fotia cube build`, and fotia changes no other cube.")
    return cube
