"""The rows of one table, and why each of those that cannot be used is left out."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pyproj import Transformer

from fotia.base.errors import FotiaError
from fotia.base.progress import log
from fotia.datacube.grid import WGS84, parse_crs
from fotia.datacube.readers.catalogue import require_files
from fotia.datacube.readers.delimited import CUT_SHORT, OVERLONG
from fotia.datacube.readers.settings import Located, Table, TableFormat
from fotia.datacube.readers.table_dates import as_days, read_dates
from fotia.datacube.readers.table_values import matching, read_numbers
from fotia.datacube.readers.tables import read_cells
from fotia.datacube.readers.text import TEXT

UNUSED_COLUMNS = ["file", "row", "date", "reason"]
_MOST_UNREADABLE_DATES = 0.2


def read_table(
    files: str | Path | Sequence[Path],
    *,
    numbers: Sequence[str] = (),
    texts: Sequence[str] = (),
    settings: TableFormat | None = None,
) -> pd.DataFrame:
    """The usable rows of all the files, with these columns as floats and as text.

    With `Table` settings, the column that they name as `date` is there too, and holds `datetime.date`.

    Example:
        stations = read_table("stations.csv", numbers=["lon", "lat"], texts=["station"])
    """
    tables = []
    for path in require_files([Path(files)] if isinstance(files, str | Path) else list(files)):
        rows = Rows.of_table(path, settings or TableFormat(), [*numbers, *texts])
        if rows.is_cut:
            log.warning("%s breaks off in its last row. Fetch it again.", path)
        table = rows.numbers(numbers, ungrouped=("lon", "lat", "longitude", "latitude"))
        table = table.assign(**{name: _as_texts(rows.cells[name]) for name in texts})
        if isinstance(settings, Table):
            table[settings.date] = rows.days
        tables.append(table[rows.usable])
    return pd.concat(tables, ignore_index=True)


class Rows:
    def __init__(self, cells: pd.DataFrame, settings: TableFormat, path: Path) -> None:
        self.cells = cells
        self.path = path
        self.usable = np.ones(len(cells), bool)
        self._settings = settings
        self._reasons = np.full(len(cells), None, object)
        # As datetime64[D].
        self.dates = np.full(len(cells), "NaT", "datetime64[D]")
        if ".flaw" in cells:
            for flaw in OVERLONG, CUT_SHORT:
                self.reject(cells[".flaw"] == flaw, flaw)
        if isinstance(settings, Table):
            self._read_dates(settings)
        self.readable = self.usable.copy()
        for column, values in settings.keep.items():
            self.reject(~matching(cells[column], values), f"{column} is not one to keep")
        self.keeps_none = bool(self.readable.any() and not self.usable.any())
        for column, values in settings.drop.items():
            self.reject(matching(cells[column], values), f"{column} is one to drop")

    @classmethod
    def of_table(cls, path: Path, settings: TableFormat, columns: Sequence[str], optional: Sequence[str] = ()) -> Self:
        return cls(read_cells(path, [*selectors(settings), *columns], optional, settings), settings, path)

    @property
    def is_cut(self) -> bool:
        """Whether the file breaks off in a row."""
        return ".flaw" in self.cells and bool((self.cells[".flaw"] == CUT_SHORT).any())

    @cached_property
    def days(self) -> np.ndarray:
        """Each row's `datetime.date`, or None."""
        return as_days(self.dates)

    def numbers(self, columns: Sequence[str], ungrouped: Collection[str] = ()) -> pd.DataFrame:
        """`ungrouped` columns have no thousands, so that 23.105 in them is never in doubt."""
        table = self.cells.reindex(columns=list(dict.fromkeys(columns)))
        return read_numbers(table, self._settings.decimal, str(self.path), ungrouped)

    def points(self, located: Located, others: Sequence[str] = ()) -> tuple[np.ndarray, pd.DataFrame]:
        """Longitudes and latitudes, NaN where a row has no place; and all the columns as they are written."""
        crs = parse_crs(located.crs)
        axes = [located.lon, located.lat]
        numbers = self.numbers([*axes, *others], ungrouped=axes if crs.is_geographic else ())
        x, y = numbers[axes].to_numpy().T
        is_missing = np.isnan(x + y) | (x == 0) & (y == 0)
        degrees = (x, y) if crs == WGS84 else Transformer.from_crs(crs, WGS84, always_xy=True).transform(x, y)
        return np.where(is_missing, np.nan, degrees), numbers

    def reject(self, rows: ArrayLike, reason: str) -> None:
        """A row keeps the first reason that it is given."""
        rejected = np.asarray(rows, bool) & self.usable
        self._reasons[rejected] = reason
        self.usable = self.usable & ~rejected

    def refuse_if_none_left(self) -> None:
        if len(self.cells) and not self.usable.any():
            raise FotiaError(f"No row of {self.path} can be used: {summarise(self.unused())}.")

    def unused(self) -> pd.DataFrame:
        left = ~self.usable
        columns = str(self.path), self.cells.index[left].astype(str), as_days(self.dates[left]), self._reasons[left]
        return pd.DataFrame(dict(zip(UNUSED_COLUMNS, columns, strict=True)))

    def _read_dates(self, settings: Table) -> None:
        written = self.cells[settings.date]
        where = f"{self.path}, column {settings.date}"
        if self.is_cut:
            # Half a date, such as 13/07/20, could pass for another.
            written = written.mask(self.cells[".flaw"] == CUT_SHORT)
        self.dates = read_dates(written, settings.day_first, where)
        unreadable = written[np.isnat(self.dates) & self.usable].dropna()
        self.reject(np.isnat(self.dates), "no date")
        self.refuse_if_none_left()
        # Their days would pass for days on which nothing happened. Footers and repeated headers have no year.
        unreadable = unreadable[unreadable.astype(str).str.contains(r"\d\d")]
        if len(unreadable) > max(2, _MOST_UNREADABLE_DATES * len(written)):
            raise FotiaError(
                f"{where}: {len(unreadable):,} dates cannot be read, such as {unreadable.iloc[0]} in row "
                f"{unreadable.index[0]}. Write them year first, or check `day_first`."
            )


def selectors(settings: TableFormat) -> list[str]:
    """The columns that date and filter the rows."""
    dating = [settings.date] if isinstance(settings, Table) else []
    return [*dating, *settings.keep, *settings.drop]


def summarise(unused: pd.DataFrame) -> str:
    return "; ".join(f"{reason} ({count:,})" for reason, count in unused["reason"].value_counts().items())


def _as_texts(cells: pd.Series) -> pd.Series:
    """A workbook stores the code 7434 as 7434.0."""
    if cells.dtype == object:
        cells = cells.map(lambda cell: str(cell).removesuffix(".0") if isinstance(cell, float) else cell, "ignore")
    return cells.astype(TEXT)
