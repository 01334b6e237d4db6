"""Danger-class maps from a table by district and the districts' polygons."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.build.fires.settings import Classes
from fotia.datacube.build.source import Offer, ReadLayer, stamp
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import find_files
from fotia.datacube.readers.districts import Districts
from fotia.datacube.readers.rows import Rows
from fotia.datacube.readers.table_values import key_of
from fotia.datacube.writer import Stored

_MISSING = -1


class ClassMaps:
    """Where files disagree, the last by name wins."""

    def __init__(self, name: str, settings: Classes, grid: Grid) -> None:
        self.name = name
        self._settings = settings
        self.variables = {name: Stored("daily", "int8", {"units": "1", "long_name": "danger class"}, _MISSING)}
        self._districts = Districts.read(settings.districts, grid)
        self._classes: dict[date, np.ndarray] = {}
        self.unused = [self._read(path).unused() for path in find_files(settings.files)]
        cells = digest(self._districts.cells)
        self.offers = {day: Offer(stamp(cells, classes)) for day, classes in self._classes.items()}

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        return {self.name: self._classes[day][self._districts.cells]}

    def _read(self, path: Path) -> Rows:
        settings = self._settings
        rows = Rows.of_table(path, settings, [settings.district, settings.value])
        numbers = {key_of(name): number for number, name in enumerate(self._districts.names, 1)}
        names = rows.cells[settings.district]
        district = names.map({name: numbers.get(key_of(name), 0) for name in names.unique()}).fillna(0).to_numpy(int)
        value = rows.numbers([settings.value])[settings.value].to_numpy()
        rows.reject(district == 0, f"no polygon has this {settings.districts.field}")
        rows.reject(~np.isin(value, np.arange(128)), "no class from 0 to 127")
        rows.refuse_if_none_left()
        table = pd.DataFrame({"day": rows.days, "district": district, "value": value}, rows.cells.index)[rows.usable]
        distinct = table.drop_duplicates()
        if len(clashing := distinct[distinct.duplicated(["day", "district"])]):
            raise FotiaError(f"Row {clashing.index[0]} of {path} gives a district a second class for the same day.")
        for day, group in distinct.groupby("day"):
            classes = self._classes.setdefault(day, np.full(len(numbers) + 1, _MISSING, np.int8))
            classes[group["district"].to_numpy()] = group["value"].to_numpy()
        return rows
