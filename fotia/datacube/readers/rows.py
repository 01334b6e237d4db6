"""The dated rows of one file, and why each of those that cannot be used is left out."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fotia.base.days import days_between
from fotia.base.errors import FotiaError
from fotia.datacube.readers.settings import Table
from fotia.datacube.readers.table_values import matching, read_days, read_numbers
from fotia.datacube.readers.tables import read_table

UNUSED_COLUMNS = ["file", "row", "date", "reason"]
_MOST_QUIET_DAYS = 270


class Rows:
    def __init__(self, cells: pd.DataFrame, settings: Table, path: Path) -> None:
        self.cells, self.path, self._settings = cells, path, settings
        self.days = read_days(cells[settings.date], settings.day_first, f"{path}, column {settings.date}")
        self._reasons = np.full(len(cells), None, object)
        if "overlong" in cells:
            self.reject(cells["overlong"], "more cells than the header")
        self.reject(pd.isna(self.days), "no date")
        self.refuse_if_none_left()
        for column, values in settings.keep.items():
            self.reject(~matching(cells[column], values), f"{column} is not one to keep")
        for column, values in settings.drop.items():
            self.reject(matching(cells[column], values), f"{column} is one to drop")

    @classmethod
    def of_table(cls, path: Path, settings: Table, columns: list[str], optional: tuple[str, ...] = ()) -> "Rows":
        return cls(read_table(path, [*selectors(settings), *columns], optional), settings, path)

    @property
    def usable(self) -> np.ndarray:
        return pd.isna(self._reasons)

    def numbers(self, columns: list[str]) -> pd.DataFrame:
        return read_numbers(self.cells[list(dict.fromkeys(columns))], self._settings.decimal, str(self.path))

    def reject(self, rows: ArrayLike, reason: str) -> None:
        """A row keeps the first reason that it is given."""
        self._reasons[np.asarray(rows, bool) & self.usable] = reason

    def refuse_if_none_left(self) -> None:
        if len(self.cells) and not self.usable.any():
            raise FotiaError(f"No row of {self.path} can be used: {summarise(self.unused())}.")

    def span(self) -> list[date]:
        """From the first date to the last. A stray one, such as a mistyped year, vouches for no day but its own."""
        days = sorted(set(self.days[pd.notna(self.days)]))
        near = [pair for pair in zip(days, days[1:], strict=False) if (pair[1] - pair[0]).days <= _MOST_QUIET_DAYS]
        return [*days, *(day for pair in near for day in days_between(*pair))]

    def unused(self) -> pd.DataFrame:
        columns = str(self.path), self.cells.index.astype(str), self.days, self._reasons
        return pd.DataFrame(dict(zip(UNUSED_COLUMNS, columns, strict=True)))[~self.usable]


def selectors(settings: Table) -> list[str]:
    """The columns that date and filter the rows."""
    return [settings.date, *settings.keep, *settings.drop]


def summarise(unused: pd.DataFrame) -> str:
    return "; ".join(f"{reason} ({count:,})" for reason, count in unused["reason"].value_counts().items())
