"""Stations' tables as one clean table of reports: a row for each station and day, in the cube's units."""

from pathlib import Path

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.datacube.build.weather.settings import Stations
from fotia.datacube.build.weather.variables import QUANTITIES, quantity_name
from fotia.datacube.conversion import converted
from fotia.datacube.readers.catalogue import find_files
from fotia.datacube.readers.rows import Rows
from fotia.datacube.readers.settings import TableFormat
from fotia.datacube.readers.table_values import keys_of

# No variable can have these names, which begin with a space.
STATION = " station"
DAY = " day"
LON = " lon"
LAT = " lat"
HEIGHT = " height"
PLACE = [LON, LAT, HEIGHT]

# Of a column's values. Faulty sensors and typing errors stay below this; a wrong unit or column does not.
_MOST_IMPOSSIBLE = 0.05
# Of a table's rows. Notes and totals have no station or date.
_MOST_UNDATED = 0.05
_ROWS_OF_NOTES = 3


def read_reports(settings: Stations) -> pd.DataFrame:
    """Sorted by day. Where files overlap, each value comes from the one that reaches furthest, or is newest."""
    tables = {path: _read_file(path, settings) for path in find_files(settings.files)}
    paths = [path for path, table in tables.items() if len(table)]
    if not paths:
        return pd.DataFrame(columns=[STATION, DAY, *PLACE, *settings.variables])
    paths.sort(key=lambda path: (tables[path][DAY].max(), path.stat().st_mtime))
    reports = pd.concat([tables[path] for path in paths]).groupby([DAY, STATION], as_index=False).last()
    if settings.stations.file is None:
        return reports
    reporting = set(reports[STATION].unique())
    places = _read_places(settings.stations.file, settings, reporting)
    if unknown := sorted(reporting - set(places.index)):
        raise FotiaError(
            f"{settings.stations.file} does not place the station {listed(unknown)}. "
            f"Add it, or leave it out with `drop: {{{settings.station}: [...]}}`."
        )
    return reports.join(places, on=STATION)


def _read_file(path: Path, settings: Stations) -> pd.DataFrame:
    place_columns = {} if settings.stations.file else _place_columns(settings)
    numeric = {name: variable.column for name, variable in settings.variables.items()} | place_columns
    rows = Rows.of_table(path, settings, [settings.station, *numeric.values()])
    codes = keys_of(rows.cells[settings.station]).to_numpy()
    _report_unusable(rows.cells.index[~rows.readable | (codes == "")], len(codes), path)
    rows.reject(codes == "", "no station")
    numbers = rows.numbers(list(numeric.values()), ungrouped=list(place_columns.values())[:2])[rows.usable]
    reports = pd.DataFrame({STATION: codes[rows.usable], DAY: rows.dates[rows.usable]})
    for name, column in place_columns.items():
        reports[name] = numbers[column].to_numpy()
    if place_columns:
        reports = _checked_places(reports, path)
    for name, variable in settings.variables.items():
        values = numbers[variable.column].mask(numbers[variable.column].isin(settings.missing)).to_numpy()
        what = f"{variable.column} in {path}"
        _report_unread(rows.cells[variable.column][rows.usable], numbers[variable.column], what)
        reports[name] = _measurements(values, name, variable.unit, what)
    return _once_a_day(reports, path)


def _report_unusable(rows: pd.Index, total: int, path: Path) -> None:
    if rows.empty:
        return
    problem = f"{path} has no station, no date or the wrong number of cells in row {listed(rows)}"
    if len(rows) == total or len(rows) > max(_ROWS_OF_NOTES, _MOST_UNDATED * total):
        raise FotiaError(f"{problem}. Check `station` and `date`.")
    log.warning("%s, which is left out.", problem)


def _report_unread(cells: pd.Series, numbers: pd.Series, what: str) -> None:
    """A cell without digits, such as n/a, says that there is no value. One with digits meant to give one."""
    unread = cells[numbers.isna().to_numpy()].dropna().astype(str)
    unread = unread[unread.str.contains(r"\d")]
    if len(unread):
        problem = f"{what} has {len(unread):,} cells that are not numbers, as {unread.iloc[0]} in row {unread.index[0]}"
        _allow_few(len(unread), len(cells), problem, "Write the numbers alone, and give their `unit`.")


def _allow_few(faulty: int, total: int, problem: str, remedy: str) -> None:
    if faulty > max(1, _MOST_IMPOSSIBLE * total):
        raise FotiaError(f"{problem}. {remedy}")
    log.warning("%s. They count as gaps.", problem)


def _measurements(values: np.ndarray, name: str, unit: str, what: str) -> np.ndarray:
    """In the cube's unit. A few impossible values become gaps."""
    if not quantity_name(name):
        return values.astype(np.float32)
    quantity = QUANTITIES[quantity_name(name)]
    standard = values.astype(np.float32) if unit == quantity.unit else converted(values, unit, quantity.unit, what)
    impossible = (standard < quantity.low) | (standard > quantity.high)
    if impossible.any():
        examples = listed((f"{value:g}" for value in np.unique(values[impossible])), 4)
        problem = f"{what} has {impossible.sum():,} values that {name} cannot take in {unit}: {examples}"
        remedy = "Check its `unit`, or list the codes for no value under `missing`."
        _allow_few(int(impossible.sum()), int(np.isfinite(values).sum()), problem, remedy)
    if quantity_name(name) == "rh" and 0 < np.fmax.reduce(standard, initial=0) <= 0.015:
        raise FotiaError(f"{what} seems to hold fractions, not {unit}. Set its `unit` to '1'.")
    return np.where(impossible, np.nan, standard)


def _once_a_day(reports: pd.DataFrame, path: Path) -> pd.DataFrame:
    reports = reports.drop_duplicates()
    if (repeated := reports.duplicated([STATION, DAY])).any():
        first = reports[repeated].iloc[0]
        raise FotiaError(
            f"{path} has different rows for station {first[STATION]} on {first[DAY]:%Y-%m-%d}. "
            "Give one row a day, or choose among them with `keep`."
        )
    return reports


def _read_places(path: Path, settings: Stations, reporting: set[str]) -> pd.DataFrame:
    code = settings.stations.station or settings.station
    columns = _place_columns(settings)
    rows = Rows.of_table(path, TableFormat.of({"decimal": settings.decimal}), [code, *columns.values()])
    numbers = rows.numbers(list(columns.values()), ungrouped=[columns[LON], columns[LAT]])
    places = numbers.set_axis(list(columns), axis=1)
    places[STATION] = keys_of(rows.cells[code]).to_numpy()
    places = places[rows.usable]
    places = _checked_places(places[places[STATION].isin(reporting)], path).drop_duplicates()
    if (repeated := places.duplicated(STATION)).any():
        raise FotiaError(f"{path} gives the station {listed(places[STATION][repeated])} more than one place.")
    return places.set_index(STATION)


def _place_columns(settings: Stations) -> dict[str, str]:
    stations = settings.stations
    return {LON: stations.lon, LAT: stations.lat} | ({HEIGHT: stations.height} if stations.height else {})


def _checked_places(places: pd.DataFrame, path: Path) -> pd.DataFrame:
    places = places if HEIGHT in places else places.assign(**{HEIGHT: 0.0})
    on_earth = places[LON].between(-180, 360) & places[LAT].between(-90, 90) & places[HEIGHT].between(-500, 9000)
    if not on_earth.all():
        stations = listed(places[STATION][~on_earth].unique())
        raise FotiaError(f"{path} has no place in degrees and metres for the station {stations}.")
    return places
