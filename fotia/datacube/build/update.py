"""Bringing a cube in line with its sources in one change. A new cube is the case with nothing stored yet.

Beside each source's variables the cube keeps `<source>_stamp`, a hash a day of what that day was made from.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import progress
from fotia.datacube.build.provenance import SERIES, as_series, stored_offers
from fotia.datacube.build.source import DailySource, Offer, ReadLayer, StaticSource
from fotia.datacube.grid import Grid
from fotia.datacube.readers.rows import UNUSED_COLUMNS, summarise
from fotia.datacube.stack import Stack
from fotia.datacube.writer import CubeWriter, Stored, changed_cube, new_cube

# Format 2 states when its days begin. Format 1 is on UTC, and becomes format 2 with its next change.
FORMAT_VERSION = 2
FORMAT_ATTRIBUTE = "fotia_cube_format"

_AXES = ("time", "y", "x", "spatial_ref")


@dataclass(frozen=True, repr=False)
class Changes:
    """What a run did to the cube. Printing it gives the command's own report.

    Example:
        changes = fotia.update_fwi("cube.nc", extremes=True, out="fwi.zarr")
        print(changes.added[-1], changes.replaced)
    """

    path: Path
    added: list[date]
    # By source, the days already in the cube that it wrote.
    replaced: dict[str, list[date]]
    static: list[str]
    # The rows of the tables that were left out, with the reason for each.
    unused: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=UNUSED_COLUMNS))

    def __repr__(self) -> str:
        replaced = set().union(*self.replaced.values())
        return f"<Changes to {self.path}: {len(self.added)} days added, {len(replaced)} updated>"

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
        self._path = path
        self._grid = grid
        self._old = old
        held = old.days if old else []
        self._added = sorted(set(new_days) - set(held))
        if held and (early := [day for day in self._added if day < held[-1]]):
            raise FotiaError(f"{describe_days(early)} would come before the end of {path}. Build a new cube for that.")
        self.days = [*held, *self._added]
        self._due: list[tuple[DailySource, set[date]]] = []
        self._static: list[StaticSource] = []
        self._series: dict[str, np.ndarray] = {}
        self._variables: dict[str, Stored] = {}
        self._names = Counter(_AXES)
        self._recent: dict[tuple[str, date], np.ndarray] = {}
        self._new_static: dict[str, np.ndarray] = {}

    def take(self, source: DailySource, stored: Mapping[date, Offer] | None = None) -> dict[date, Offer]:
        """Plan the days that it has news of, and give what each day will then be made from.

        A day is never given up because its files are gone, nor for a worse origin. `stored` stands for the cube's
        own record of those origins.
        """
        records = dict(stored_offers(self._old, source.name) if stored is None else stored)
        due = {day for day in self.days if _replaces(source.offers.get(day), records.get(day))}
        records |= {day: source.offers[day] for day in due}
        self._declare(source.variables)
        for suffix, values in as_series(records, self.days).items():
            name = f"{source.name}_{suffix}"
            if suffix == "stamp" or not np.isnan(values).all() or self._old and name in self._old:
                self._declare({name: SERIES[suffix]})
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
                    self._new_static[name] = values

    def _write_day(self, cube: CubeWriter, day: date, read: ReadLayer | None) -> None:
        # The last day written stays at hand, since the FWI carries on from it.
        last = max((written for _, written in self._recent), default=None)
        self._recent = {key: values for key, values in self._recent.items() if key[1] == last}

        def read_any(name: str, day: date) -> np.ndarray:
            return read(name, day) if read and name.casefold() not in self._names else self._read(name, day)

        for source, due in self._due:
            if day in due:
                for name, values in source.layers(day, read_any).items():
                    cube.write(name, values, day)
                    self._recent[name, day] = values

    def _read(self, name: str, day: date | None) -> np.ndarray:
        if name in self._new_static:
            return self._new_static[name]
        if day and (name, day) in self._recent:
            return self._recent[name, day]
        if self._old and (day is None or self._old.has(name, day)):
            return self._old.read(name, day)
        return np.broadcast_to(np.float32(np.nan), self._grid.shape)


def _replaces(offer: Offer | None, stored: Offer | None) -> bool:
    if offer is None or stored is None:
        return offer is not None
    # A late report, in a file that outlasts the others' reports of that day, is no new version of the day.
    if offer.rank == stored.rank and 0 < 2 * offer.stations < stored.stations:
        return False
    return offer != stored and offer.standing <= stored.standing


def open_built(path: Path) -> Stack:
    """A cube that may be changed in place."""
    cube = Stack(path)
    version = cube.attrs.get(FORMAT_ATTRIBUTE)
    is_folder_of_files = path.is_dir() and not (path / "zarr.json").exists()
    if version in range(1, FORMAT_VERSION + 1) and not is_folder_of_files:
        return cube
    cube.close()
    if version and not is_folder_of_files:
        raise FotiaError(f"{path} has cube format {version}, and this fotia writes {FORMAT_VERSION}. Upgrade fotia.")
    raise FotiaError(f"{path} was not made by `fotia cube build`, and fotia changes no other cube.")
