"""One file of incidents, detections or burnt areas as records of fires."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pyproj import Transformer

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.fires import periods, region
from fotia.datacube.build.fires.outlines import cells_of
from fotia.datacube.build.fires.settings import BurntAreas, Firms, Incidents
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import WGS84, Grid, parse_crs
from fotia.datacube.readers.catalogue import content_hash
from fotia.datacube.readers.delimited import OPEN_ENDED
from fotia.datacube.readers.placing import on_grid
from fotia.datacube.readers.rows import Rows, selectors
from fotia.datacube.readers.settings import Located
from fotia.datacube.readers.table_dates import read_times
from fotia.datacube.readers.table_values import keys_of, matching
from fotia.datacube.readers.text import TEXT
from fotia.datacube.readers.vectors import read_shapes

Listed = Incidents | Firms | BurntAreas

# How final a record is. One that is inherited is a cell of the cube whose fires' own records are not known.
INHERITED, PROVISIONAL, ORDINARY, FINAL = range(4)
# Each column of a table of records, with its value where a file has nothing to say.
COLUMNS: dict[str, Any] = {
    "day": 0,
    # The date and the minute of the day as the file writes them.
    "written": 0,
    "minute": -1,
    "id": "",
    "lon": np.nan,
    "lat": np.nan,
    "hectares": 0.0,
    "sensor": "",
    "stage": ORDINARY,
    # -1 off the grid. A burnt area has its cells in `outline` instead.
    "cell": -1,
    "outline": None,
    # What it adds to its cell. A row that is filtered out adds 0, but still replaces its earlier versions.
    "amount": 0.0,
    "file": "",
    "part": "",
    "content": "",
    "reach": 0,
    "saved": 0,
}
# Landsat passes too seldom for a day without a row to be fire-free.
OCCASIONAL_SENSOR = "oli"

_FEW_ROWS = 20
_USUAL_IDS = ("fire_id", "incident_id", "unique_fire_identifier", "irwin_id", "fod_id", "event_id", "record_id", "id")
_NO_IDS = ("0", "-", "?", "na", "n/a", "nan", "null", "none", "unknown")
_FIRMS_COLUMNS = ("acq_time", "type", "confidence", "satellite", "instrument", "version")
_VIIRS_CONFIDENCE = {"l": 0, "low": 0, "n": 30, "nominal": 30, "h": 80, "high": 80}
_SATELLITES = {"t": "terra", "a": "aqua", "n": "npp", "snpp": "npp", "suomi npp": "npp", "suomi-npp": "npp"}
_SATELLITES |= {"1": "n20", "j1": "n20", "noaa-20": "n20", "2": "n21", "j2": "n21", "noaa-21": "n21"}
_SENSORS_OF_PRODUCT = {
    "MODIS": ["terra", "aqua"],
    "VIIRS_SNPP": ["npp"],
    "VIIRS_NOAA20": ["n20"],
    "VIIRS_NOAA21": ["n21"],
}
_ARCHIVE_PRODUCT = re.compile(f"({'|'.join(_SENSORS_OF_PRODUCT)})_SP_")
_ROLLING_NAME = re.compile(r"(?<![a-z])(nrt|24h|48h|7d)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    rows: Rows
    # COLUMNS, and each record's `row` in `rows` and whether it is `open_ended`.
    records: pd.DataFrame
    name: str
    content: str
    edition: tuple[int, int]
    # The days on which no row means no fire: as its rows show them, or else as its name states them.
    period: np.ndarray
    stated: np.ndarray
    # Each readable row's day, in the file's order.
    days: np.ndarray
    misses_grid: bool
    is_far: bool


def as_records(count: int, **columns: Any) -> pd.DataFrame:
    return pd.DataFrame(COLUMNS | columns, pd.RangeIndex(count), copy=False)


def read_listing(path: Path, name: str, settings: Listed, grid: Grid, clock: DayClock) -> Listing:
    if isinstance(settings, BurntAreas):
        fires = _burnt_areas(path, settings, grid)
    elif isinstance(settings, Firms):
        fires = _detections(path, settings, grid)
    else:
        fires = _incidents(path, settings, grid)
    rows = fires.rows
    written = rows.dates.astype(int)
    minutes = _date_by_region(rows, settings, clock)
    days = rows.dates.astype(int)
    _reject_future_strays(rows)
    edition = periods.edition_of(path, days[rows.readable])
    content = content_hash(path)
    origin = {"file": name, "content": content, "reach": edition[0], "saved": edition[1]}
    lon, lat = fires.degrees
    with np.errstate(invalid="ignore"):
        # To 11 m, so that saving a table with fewer digits moves no fire.
        place = {"lon": np.round((lon + 180) % 360 - 180, 4), "lat": np.round(lat, 4)}
    records = as_records(
        len(days),
        day=days,
        written=written,
        minute=np.nan_to_num(minutes, nan=-1).astype(int),
        id=_ids(rows, settings),
        part=_parts(rows).array,
        **origin,
        row=np.arange(len(days)),
        open_ended=(rows.cells[".flaw"] == OPEN_ENDED).to_numpy() if ".flaw" in rows.cells else False,
        **place,
        **fires.columns,
    )
    records["amount"] = records["amount"].where(rows.usable, 0.0)
    degrees = fires.degrees[:, rows.readable]
    misses_grid = not region.is_about_grid(path, degrees, fires.swapped, grid, fires.on_grid & rows.readable)
    is_far = misses_grid and region.is_far_from_grid(degrees, grid)
    is_occasional = (records["sensor"] == OCCASIONAL_SENSOR).any()
    stated = periods.stated_by_name(path)
    if is_far or is_occasional or rows.is_cut:
        stated = stated[:0]
    stated = periods.up_to_dead_stop(path, written[rows.readable], stated, written[rows.readable])
    dated = days[:0] if misses_grid or is_occasional or len(stated) else days[rows.readable]
    period = periods.period_of(dated)
    if rows.is_cut:
        period = periods.whole_days(period, dated)
    records = records[rows.readable & fires.is_whole]
    marks = _archive_marks(records, path, stated).assign(**origin, row=len(days), open_ended=False)
    # Off the grid, a row matters only as the correction of an earlier one.
    records = records[fires.on_grid[records["row"]] | (records["id"] != "")]
    records = pd.concat([records, marks], ignore_index=True) if len(marks) else records
    return Listing(rows, records, name, content, edition, period, stated, days[rows.readable], misses_grid, is_far)


def _reject_future_strays(rows: Rows) -> None:
    """A mistyped year would otherwise have an append run on to that day."""
    days = rows.dates.astype(int)
    is_mistyped = rows.readable & (rows.dates > np.datetime64("today") + 1)
    if is_mistyped.any():
        is_mistyped &= ~np.isin(days, periods.without_strays(days[rows.readable]))
        rows.reject(is_mistyped, "dated in the future")
        rows.readable &= ~is_mistyped


def _archive_marks(records: pd.DataFrame, path: Path, stated: np.ndarray) -> pd.DataFrame:
    """An empty record for each day that a satellite's archive speaks for, with or without a fire on the grid."""
    archived = records[records["stage"] == FINAL].groupby("sensor")["written"]
    days = {sensor: np.union1d(periods.period_of(written.to_numpy()), stated) for sensor, written in archived}
    if product := _ARCHIVE_PRODUCT.match(path.name):
        days = dict.fromkeys(_SENSORS_OF_PRODUCT[product[1]], stated) | days
    marks = [as_records(len(held), day=held, written=held, sensor=sensor, stage=FINAL) for sensor, held in days.items()]
    return pd.concat(marks, ignore_index=True) if marks else as_records(0)


@dataclass(frozen=True)
class _Fires:
    """What each kind of file says of its rows."""

    rows: Rows
    degrees: np.ndarray
    swapped: Callable[[], np.ndarray]
    on_grid: np.ndarray
    # A row without a place or a size must not replace one that has them.
    is_whole: np.ndarray
    columns: dict[str, Any]


def _incidents(path: Path, settings: Incidents, grid: Grid) -> _Fires:
    required, optional = _other_columns(settings)
    rows = Rows.of_table(path, settings, [settings.lon, settings.lat, *settings.area, *required], optional)
    degrees, numbers = rows.points(settings, settings.area)
    hectares = np.zeros(len(numbers))
    if settings.area:
        areas = numbers[settings.area]
        is_garbled = (areas.isna() & rows.cells[settings.area].notna() | (areas < 0)).any(axis=1)
        hectares = areas.sum(axis=1, min_count=1).mask(is_garbled).to_numpy() * settings.to_hectares
        rows.reject(np.isnan(hectares), "no readable area")
        _refuse_if_lacking(rows, np.isnan(hectares), is_garbled.to_numpy(), listed(settings.area))
    cells = _locate(rows, degrees, grid)
    # Ten stremmata are a hectare, even where floats make them a little less.
    rows.reject(hectares < settings.at_least * (1 - 1e-9), f"under {settings.at_least:g} ha")
    amount = hectares if settings.area and not settings.count else 1.0

    def swapped() -> np.ndarray:
        to_degrees = Transformer.from_crs(parse_crs(settings.crs), WGS84, always_xy=True)
        return np.array(to_degrees.transform(numbers[settings.lat].to_numpy(), numbers[settings.lon].to_numpy()))

    is_whole = np.isfinite(degrees).all(axis=0) & ~np.isnan(hectares)
    return _Fires(rows, degrees, swapped, cells >= 0, is_whole, {"cell": cells, "hectares": hectares, "amount": amount})


def _detections(path: Path, settings: Firms, grid: Grid) -> _Fires:
    required, optional = _other_columns(settings)
    rows = Rows.of_table(path, settings, ["longitude", "latitude", *required], [*_FIRMS_COLUMNS, *optional])
    cells = rows.cells.reindex(columns=_FIRMS_COLUMNS)
    # Near-real-time rows have no type, so 0 cannot be asked for.
    rows.reject(matching(cells["type"], ["1", "2", "3"]), "a volcano, a static source or offshore")
    if settings.min_confidence:
        classes = keys_of(cells["confidence"]).map(_VIIRS_CONFIDENCE).to_numpy(float)
        confidence = np.fmax(rows.numbers(["confidence"], ["confidence"])["confidence"].to_numpy(), classes)
        rows.reject(np.isnan(confidence), "no confidence, which min_confidence needs")
        _refuse_if_lacking(rows, np.isnan(confidence), np.isnan(confidence), "confidence")
        rows.reject(confidence < settings.min_confidence, "low confidence")
    degrees, _ = rows.points(Located(lon="longitude", lat="latitude"))
    places = _locate(rows, degrees, grid)
    sensors = keys_of(cells["satellite"]).replace(_SATELLITES)
    sensors = sensors.mask(matching(cells["instrument"], [OCCASIONAL_SENSOR]), OCCASIONAL_SENSOR)
    columns = {"cell": places, "amount": 1.0, "sensor": sensors.array, "stage": _stages(cells, rows, sensors)}
    return _Fires(rows, degrees, lambda: degrees[::-1], places >= 0, ~np.isnan(degrees[0]), columns)


def _refuse_if_lacking(rows: Rows, is_lacking: np.ndarray, is_garbled: np.ndarray, columns: str) -> None:
    """The days of those rows would pass for fire-free. A few new fires may well have no number yet."""
    count = rows.readable.sum()
    is_empty = count > _FEW_ROWS and is_lacking[rows.readable].all()
    if is_empty or is_garbled[rows.readable].sum() > max(2, count / 2):
        raise FotiaError(
            f"{rows.path} has no readable number in {columns} for {is_lacking[rows.readable].sum():,} of its "
            f"{count:,} rows, such as row {rows.cells.index[is_lacking & rows.readable][0]}."
        )


def _stages(cells: pd.DataFrame, rows: Rows, sensors: pd.Series) -> np.ndarray:
    """FIRMS ends a near-real-time row's version in RT. Without that column, its files' names tell."""
    versions = keys_of(cells["version"])
    names = _parts(rows).replace("", rows.path.name)
    stages = {name: _stage_by_name(name) for name in names.unique()}
    conditions = {
        ORDINARY: sensors == OCCASIONAL_SENSOR,
        PROVISIONAL: versions.str.endswith("rt"),
        FINAL: (versions != "") | cells["type"].notna(),
    }
    return np.select(
        [mask.to_numpy() for mask in conditions.values()], list(conditions), names.map(stages).to_numpy(int)
    )


def _stage_by_name(name: str) -> int:
    if _ROLLING_NAME.search(name):
        return PROVISIONAL
    return FINAL if "archive" in name.lower() or _ARCHIVE_PRODUCT.match(name) else ORDINARY


def _burnt_areas(path: Path, settings: BurntAreas, grid: Grid) -> _Fires:
    required, optional = _other_columns(settings)
    shapes, columns = read_shapes(path, [*selectors(settings), *required], settings, optional, polygons=True)
    rows = Rows(columns, settings, path)
    is_drawn = ~(shapes.isna() | shapes.is_empty).to_numpy()
    rows.reject(~is_drawn, "no outline")
    placed = on_grid(shapes, grid)
    outlines = np.empty(len(shapes), object)
    for row, shape in enumerate(placed):
        outlines[row] = cells_of(shape, grid) if is_drawn[row] else np.empty(0, int)
    is_on_grid = np.array([len(cells) > 0 for cells in outlines], bool)
    rows.reject(~is_on_grid, "outside the grid")
    points = shapely.point_on_surface(np.where(is_drawn, shapes.to_numpy(), None))
    x = shapely.get_x(points)
    y = shapely.get_y(points)
    to_degrees = Transformer.from_crs(shapes.crs, WGS84, always_xy=True).transform
    degrees = np.where(is_drawn, to_degrees(x, y), np.nan)
    held = {"outline": outlines, "amount": 1.0}
    return _Fires(rows, degrees, lambda: np.array(to_degrees(y, x)), is_on_grid, is_drawn, held)


def _parts(rows: Rows) -> pd.Series:
    codes, names = pd.factorize(rows.cells[".part"])
    return pd.Series(pd.array(list(names), TEXT).take(codes))


def _locate(rows: Rows, degrees: np.ndarray, grid: Grid) -> np.ndarray:
    rows.reject(np.isnan(degrees[0]), "no location")
    row, column = grid.locate(*degrees)
    rows.reject(row < 0, "outside the grid")
    return np.where(row < 0, -1, row * grid.shape[1] + column)


def _other_columns(settings: Listed) -> tuple[list[str], list[str]]:
    """Those of the id and the time: required where the settings name them, and otherwise used if they are there."""
    required = [*(settings.id or []), *([settings.time] if settings.time else [])]
    return required, ["time", *(_USUAL_IDS if settings.id is None and not isinstance(settings, Firms) else ())]


def _ids(rows: Rows, settings: Listed) -> Any:
    found = [name for name in _USUAL_IDS if name in rows.cells][:1]
    names = found if settings.id is None else settings.id
    if not names:
        return ""
    keys = [keys_of(rows.cells[name]).reset_index(drop=True) for name in names]
    ids = keys[0]
    for key in keys[1:]:
        ids = ids + "/" + key
    ids = ids.mask(np.any([key.isin(["", *_NO_IDS]) for key in keys], axis=0), "")
    given = ids[ids != ""]
    # A column that only happens to be called id, such as a station's, repeats far more than revisions do.
    return "" if settings.id is None and given.nunique() < len(given) / 2 else ids.array


def _date_by_region(rows: Rows, settings: Listed, clock: DayClock) -> np.ndarray:
    """Move each row whose time has a known zone to the region's day. Gives the minutes as they are written."""
    minutes, ahead = read_times(rows.cells[settings.date], alone=False)
    columns = [name for name in (settings.time, "acq_time", "time") if name and name in rows.cells]
    if columns:
        own_minutes, own_ahead = read_times(rows.cells[columns[0]], alone=True)
        minutes = np.where(np.isnan(own_minutes), minutes, own_minutes)
        ahead = np.where(np.isnan(own_ahead), ahead, own_ahead)
    moments = rows.dates + minutes.astype("timedelta64[m]")
    in_utc = moments - ahead.astype("timedelta64[m]")
    if settings.timezone:
        # The hour that comes twice in autumn is taken as the second.
        zoned = pd.DatetimeIndex(moments).tz_localize(settings.timezone, np.zeros(len(moments), bool), "shift_forward")
        in_utc = np.where(np.isnat(in_utc), zoned.tz_convert(None).to_numpy(), in_utc)
    rows.dates = np.where(np.isnat(in_utc), rows.dates, clock.days_of(in_utc))
    return minutes
