"""Danger-class maps from a table by district and the districts' polygons."""

from collections import defaultdict
from datetime import date

import numpy as np
import pandas as pd

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.build.fires.periods import edition_of
from fotia.datacube.build.fires.settings import Classes
from fotia.datacube.build.source import Offer, ReadLayer, stamp
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import find_files
from fotia.datacube.readers.districts import Districts
from fotia.datacube.readers.rows import Rows
from fotia.datacube.readers.table_values import key_of, keys_of
from fotia.datacube.writer import Stored

_MISSING = -1


class ClassMaps:
    """Where files disagree, the later edition wins. A district that no file has any more keeps its stored class."""

    def __init__(self, name: str, settings: Classes, grid: Grid) -> None:
        self.name = name
        self._settings = settings
        self.variables = {name: Stored("daily", "int8", {"units": "1", "long_name": "danger class"}, _MISSING)}
        self._districts = Districts.read(settings.districts, grid)
        self._classes: dict[date, np.ndarray] = {}
        # The districts that have a row, even one that `keep` or `drop` leaves out.
        self._is_listed: dict[date, np.ndarray] = defaultdict(lambda: np.zeros(len(self._districts.names) + 1, bool))
        tables = [
            Rows.of_table(path, settings, [settings.district, settings.value]) for path in find_files(settings.files)
        ]
        for rows in sorted(tables, key=lambda rows: edition_of(rows.path, rows.dates[rows.readable].astype(int))):
            self._add(rows)
        self.unused = [rows.unused() for rows in tables]
        cells = digest(self._districts.cells)
        self.offers = {day: Offer(stamp(cells, classes)) for day, classes in self._classes.items()}

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        layer = self._classes[day][self._districts.cells]
        if (self._classes[day][1:] == _MISSING).any():
            stored = np.nan_to_num(read(self.name, day), nan=_MISSING).astype(np.int8)
            layer = np.where(self._is_listed[day][self._districts.cells], layer, stored)
        return {self.name: layer}

    def _add(self, rows: Rows) -> None:
        settings = self._settings
        numbers = {key_of(name): number for number, name in enumerate(self._districts.names, 1)}
        district = keys_of(rows.cells[settings.district]).map(numbers).fillna(0).to_numpy(int)
        value = rows.numbers([settings.value], [settings.value])[settings.value].to_numpy()
        is_filtered = rows.readable & ~rows.usable & (district > 0)
        rows.reject(district == 0, f"no polygon has this {settings.districts.field}")
        rows.reject(~np.isin(value, np.arange(128)), "no class from 0 to 127")
        if not is_filtered.any():
            rows.refuse_if_none_left()
        table = pd.DataFrame({"day": rows.dates, "district": district, "value": value}, rows.cells.index)
        distinct = table[rows.usable].drop_duplicates()
        if len(clashing := distinct[distinct.duplicated(["day", "district"])]):
            raise FotiaError(
                f"Row {clashing.index[0]} of {rows.path} gives a district a second class for the same day."
            )
        for day, group in table[is_filtered].groupby("day")["district"]:
            self._is_listed[day.date()][group.to_numpy()] = True
        for day, group in distinct.groupby("day"):
            classes = self._classes.setdefault(day.date(), np.full(len(numbers) + 1, _MISSING, np.int8))
            classes[group["district"].to_numpy()] = group["value"].to_numpy()
            self._is_listed[day.date()][group["district"].to_numpy()] = True
