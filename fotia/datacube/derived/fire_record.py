"""A cube's fires as a list, so that a map need not read the layers of all the years behind it.

Each year's list is kept in a file beside the cube. A day is read again only when the file that holds it has changed.
"""

import os
from dataclasses import dataclass, fields
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load, save

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.base.files import atomic_write
from fotia.base.progress import log
from fotia.datacube.cube import Cube
from fotia.datacube.derived.versions import LayerVersions

# Part of the files' names: raise it when the same cube would give other lists.
_VERSION = 1


@dataclass(frozen=True)
class FireList:
    """Each array is in the order of the days, which are ordinals."""

    known_days: np.ndarray
    # One entry for each fire pixel.
    days: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    # On a known day, runs of the mask's cells may still be unknown: +1 where one begins, and -1 after its end.
    edge_days: np.ndarray
    edges: np.ndarray
    edge_signs: np.ndarray

    @classmethod
    def joined(cls, lists: list["FireList"]) -> "FireList":
        parts = [_NO_FIRES, *lists]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def between(self, first: int, last: int) -> "FireList":
        known, fires, edges = (
            slice(*days.searchsorted(np.array([first, last + 1], np.int32)))
            for days in (self.known_days, self.days, self.edge_days)
        )
        return FireList(
            known_days=self.known_days[known],
            days=self.days[fires],
            rows=self.rows[fires],
            columns=self.columns[fires],
            values=self.values[fires],
            edge_days=self.edge_days[edges],
            edges=self.edges[edges],
            edge_signs=self.edge_signs[edges],
        )


_NO_FIRES = FireList(*(np.empty(0, np.float32 if field.name == "values" else np.int32) for field in fields(FireList)))


class FireRecord:
    """The fires of one variable, loaded a year at a time."""

    def __init__(self, cube: Cube, variable: str) -> None:
        if cube.resolve(variable, date.max) in cube.stack.static_names:
            raise FotiaError(f"{variable} has no days, so a fire history of it would show a map the later fires.")
        self._cube = cube
        self._variable = variable
        self._years: dict[int, FireList] = {}
        self._all = _NO_FIRES
        self._shift = timedelta(cube.fire_shift)
        # The first edition's, so that a new one changes no earlier map.
        self.mask = cube.mask(date.min)
        self._days = [day - self._shift for day in cube.days if cube.stack.has(cube.resolve(variable, day), day)]
        self._versions = LayerVersions(cube.stack)

    def between(self, first: int, last: int) -> FireList:
        first_year = date.fromordinal(max(first, 1)).year
        years = range(max(first_year, self._cube.days[0].year - 1), date.fromordinal(last).year + 1)
        if new := [year for year in years if year not in self._years]:
            self._years |= {year: self._year(year) for year in new}
            self._all = FireList.joined([self._years[year] for year in sorted(self._years)])
        return self._all.between(first, last)

    def _year(self, year: int) -> FireList:
        days = [day for day in self._days if day.year == year]
        path = self._path(year)
        if path is None or not days:
            return FireList.joined([self._read(day) for day in days])
        versions = np.zeros(366, np.uint64)
        places = pd.DatetimeIndex(days).day_of_year - 1
        versions[places] = [self._version(day) for day in days]
        kept_versions, kept = _load(path)
        if np.array_equal(versions, kept_versions):
            return kept
        unchanged = (versions == kept_versions)[places]
        by_day = [
            kept.between(day.toordinal(), day.toordinal()) if is_unchanged else self._read(day)
            for day, is_unchanged in zip(days, unchanged, strict=True)
        ]
        fires = FireList.joined(by_day)
        _keep(path, versions, fires)
        return fires

    def _version(self, day: date) -> int:
        held_on = day + self._shift
        names = [self._cube.resolve(self._variable, held_on)]
        fires = self._cube.profile.fires
        if fires and fires.count and self._cube.stack.has(fires.count, held_on):
            names.append(fires.count)
        return int(digest([self._versions.of(name, held_on) for name in names])[:16], 16)

    def _read(self, day: date) -> FireList:
        fires = self._cube.fires(day, at_least=0, variable=self._variable)
        if fires is None:
            return _NO_FIRES
        assert fires.values is not None
        rows, columns = np.divmod(np.flatnonzero(fires.burned), fires.burned.shape[1])
        unknown = np.zeros(0, bool) if fires.unknown is None else fires.unknown[self.mask]
        changes = np.diff(unknown.view(np.int8), prepend=np.int8(0))
        edges = np.flatnonzero(changes)
        return FireList(
            known_days=np.full(1, day.toordinal(), np.int32),
            days=np.full(rows.size, day.toordinal(), np.int32),
            rows=rows.astype(np.int32),
            columns=columns.astype(np.int32),
            values=fires.values[rows, columns].astype(np.float32),
            edge_days=np.full(edges.size, day.toordinal(), np.int32),
            edges=edges.astype(np.int32),
            edge_signs=changes[edges].astype(np.int32),
        )

    def _path(self, year: int) -> Path | None:
        source = self._cube.stack.source
        if not isinstance(source, Path):
            return None
        source = source.resolve()
        folder = source.with_name(f".{source.name}.fires")
        if not os.access(source.parent, os.W_OK):
            folder = Path.home() / ".cache" / "fotia" / digest(source)[:16]
        key = digest(_VERSION, self._variable, self._cube.profile.fires, self.mask)
        return folder / f"{key[:16]}-{year}.safetensors"


def _load(path: Path) -> tuple[np.ndarray, FireList]:
    try:
        arrays = load(path.read_bytes())
        return arrays.pop("versions"), FireList(**arrays)
    except (OSError, SafetensorError, KeyError, TypeError):
        return np.zeros(366, np.uint64), _NO_FIRES


def _keep(path: Path, versions: np.ndarray, fires: FireList) -> None:
    try:
        with atomic_write(path) as draft:
            draft.write_bytes(save({"versions": versions} | vars(fires)))
    except (OSError, FotiaError) as error:
        log.warning("The cube's past fires will be read again next time: %s", error)
