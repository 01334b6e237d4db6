"""Fires from incident tables, FIRMS detections and burnt-area polygons."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from affine import Affine
from pyproj import Transformer
from rasterio.features import geometry_mask

from fotia.base.days import days_between, parse_days
from fotia.base.errors import FotiaError
from fotia.datacube.build.fires.settings import BurntAreas, Firms, Incidents
from fotia.datacube.build.source import Offer, ReadLayer, stamp
from fotia.datacube.grid import WGS84, Grid, parse_crs
from fotia.datacube.readers.catalogue import find_files
from fotia.datacube.readers.rows import Rows, selectors
from fotia.datacube.readers.table_values import key_of, matching
from fotia.datacube.readers.vectors import read_shapes
from fotia.datacube.writer import Stored

_VIIRS_CONFIDENCE = {"l": 0, "low": 0, "n": 30, "nominal": 30, "h": 80, "high": 80}


class ListedFires:
    """0 where the files list no fire on a day that they cover. Other days stay unknown."""

    def __init__(self, name: str, settings: Incidents | Firms | BurntAreas, grid: Grid) -> None:
        self.name, self._shape, self._is_mask = name, grid.shape, isinstance(settings, BurntAreas)
        self.variables = {name: Stored(attrs=_attributes(settings))}
        read = [_read(path, settings, grid) for path in find_files(settings.files)]
        self.unused = [rows.unused() for rows, _ in read]
        if isinstance(settings, Incidents) and read and all(fires.empty for _, fires in read):
            read[0][0].refuse_if_none_left()
        self._fires: dict[date, tuple[np.ndarray, np.ndarray]] = {}
        if read:
            fires = _without_overlap([fires for _, fires in read])
            cells, amounts = fires["cell"].to_numpy(int), fires["amount"].to_numpy(float)
            self._fires = {day: (cells[at], amounts[at]) for day, at in fires.groupby("day").indices.items()}
        spanned = {day for rows, _ in read for day in _span(rows)}
        covered = (parse_days(settings.covers) if read else []) or spanned
        self.offers = {day: Offer(stamp(*self._fires.get(day, ())), _rank(day, spanned, settings)) for day in covered}

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        layer = np.zeros(self._shape, np.float32)
        if day in self._fires:
            cells, amounts = self._fires[day]
            distinct, which = np.unique(cells, return_inverse=True)
            layer.flat[distinct] = 1 if self._is_mask else np.bincount(which, amounts)
        return {self.name: layer}


def _span(rows: Rows) -> list[date]:
    days = sorted(set(rows.days[pd.notna(rows.days)]))
    near = [pair for pair in zip(days, days[1:], strict=False) if (pair[1] - pair[0]).days <= 270]
    return [*days, *(day for pair in near for day in days_between(*pair))]


def _rank(day: date, spanned: set[date], settings: Incidents | Firms | BurntAreas) -> int:
    """Keeps a day's fires from being wiped when its file is deleted, or when a rolling download begins in mid-day."""
    if day not in spanned:
        return 3
    return 2 if isinstance(settings, Firms) and day - timedelta(1) not in spanned else 1


def _attributes(settings: Incidents | Firms | BurntAreas) -> dict[str, str]:
    if isinstance(settings, Incidents) and settings.area and not settings.count:
        return {"units": "ha", "long_name": "final area of the fires that began in the cell"}
    meanings = {
        "incidents": "number of fires that began in the cell",
        "firms": "number of active-fire detections",
        "polygons": "1 in the burnt area of a fire that began on the day",
    }
    return {"units": "1", "long_name": meanings[settings.kind]}


def _without_overlap(files: list[pd.DataFrame]) -> pd.DataFrame:
    """Downloads overlap, so a row that several files hold counts once. Equal rows of one file all count."""
    numbered = [fires.assign(copy=fires.groupby(list(fires.columns)).cumcount()) for fires in files]
    return pd.concat(numbered).drop_duplicates().sort_values(["cell", "amount"])


def _read(path: Path, settings: Incidents | Firms | BurntAreas, grid: Grid) -> tuple[Rows, pd.DataFrame]:
    if isinstance(settings, BurntAreas):
        return _burnt_areas(path, settings, grid)
    return _incidents(path, settings, grid) if isinstance(settings, Incidents) else _detections(path, settings, grid)


def _incidents(path: Path, settings: Incidents, grid: Grid) -> tuple[Rows, pd.DataFrame]:
    columns = [settings.lon, settings.lat, *settings.area]
    rows = Rows.of_table(path, settings, columns)
    numbers = rows.numbers(columns, columns[:2])
    amounts = np.ones(len(rows.cells))
    if settings.area:
        areas = numbers[settings.area]
        garbled = (areas.isna() & rows.cells[settings.area].notna() | (areas < 0)).any(axis=1)
        rows.reject(garbled | areas.isna().all(axis=1), "no readable area")
        amounts = areas.sum(axis=1).to_numpy() * settings.to_hectares
        rows.reject(amounts < settings.at_least, "below `at_least`")
        amounts = np.ones(len(amounts)) if settings.count else amounts
    x, y = numbers[settings.lon].to_numpy(), numbers[settings.lat].to_numpy()
    to_degrees = Transformer.from_crs(parse_crs(settings.crs), WGS84, always_xy=True).transform
    rows.reject((x == 0) & (y == 0), "no location")
    fires = _located(rows, np.where(np.isnan(x + y), np.nan, to_degrees(x, y)), amounts, grid)
    # A file may well have no fire in a small region, but swapped or projected coordinates must not pass for that.
    if fires.empty and ((grid.locate(*to_degrees(y, x))[0] >= 0).any() or (np.abs(to_degrees(x, y)[1]) > 90).any()):
        raise FotiaError(f"No fire of {path} is on the grid. Are `lon` and `lat` swapped, or in another `crs`?")
    return rows, fires


def _detections(path: Path, settings: Firms, grid: Grid) -> tuple[Rows, pd.DataFrame]:
    rows = Rows.of_table(path, settings, ["longitude", "latitude"], ("type", "confidence"))
    rows.cells = rows.cells.reindex(
        columns=[*rows.cells.columns.drop(["type", "confidence"], errors="ignore"), "type", "confidence"]
    )
    # Near-real-time rows have no type, so 0 cannot be asked for.
    rows.reject(matching(rows.cells["type"], ["1", "2", "3"]), "a volcano, a static source or offshore")
    numbers = rows.numbers(["longitude", "latitude", "confidence"])
    if settings.min_confidence:
        classes = rows.cells["confidence"].map(lambda cell: _VIIRS_CONFIDENCE.get(key_of(cell), np.nan))
        confidence = np.fmax(numbers["confidence"].to_numpy(), classes.to_numpy(float))
        rows.reject(~(confidence >= settings.min_confidence), "low confidence")
    return rows, _located(rows, numbers[["longitude", "latitude"]].to_numpy().T, np.ones(len(numbers)), grid)


def _located(rows: Rows, degrees: np.ndarray, amounts: np.ndarray, grid: Grid) -> pd.DataFrame:
    lon, lat = degrees
    rows.reject(np.isnan(degrees).any(axis=0), "no location")
    row, column = grid.locate(lon, lat)
    rows.reject(row < 0, "outside the grid")
    fires = {"day": rows.days, "cell": row * grid.shape[1] + column, "amount": amounts, "lon": lon, "lat": lat}
    return pd.DataFrame(fires)[rows.usable]


def _burnt_areas(path: Path, settings: BurntAreas, grid: Grid) -> tuple[Rows, pd.DataFrame]:
    shapes, columns = read_shapes(path, selectors(settings))
    rows = Rows(columns, settings, path)
    rows.reject(shapes.isna() | shapes.is_empty, "no outline")
    outlines = shapes.to_crs(grid.crs).to_numpy()
    cells = [
        _cells_of(shape, grid) if use else np.empty(0, int) for shape, use in zip(outlines, rows.usable, strict=True)
    ]
    sizes = np.array([len(held) for held in cells], int)
    rows.reject(sizes == 0, "outside the grid")
    return rows, pd.DataFrame(
        {"day": rows.days.repeat(sizes), "cell": np.concatenate([sizes[:0], *cells]), "amount": 1}
    )


def _cells_of(shape: shapely.Geometry, grid: Grid) -> np.ndarray:
    """The cells whose centres it holds. A fire too small to hold one still marks the cell that it lies in."""
    if not shapely.box(*grid.bounds).intersects(shape.envelope):
        return np.empty(0, int)
    columns, rows = ~grid.transform @ tuple(np.reshape(shape.bounds, (2, 2)).T)
    top, left = max(0, int(rows.min())), max(0, int(columns.min()))
    size = min(grid.shape[0], int(rows.max()) + 1) - top, min(grid.shape[1], int(columns.max()) + 1) - left
    if min(size) > 0:
        rows, columns = np.nonzero(
            geometry_mask([shape], size, grid.transform @ Affine.translation(left, top), invert=True)
        )
        if rows.size:
            return (rows + top) * grid.shape[1] + columns + left
    column, row = np.floor(~grid.transform @ shape.representative_point().coords[0][:2]).astype(int)
    inside = 0 <= row < grid.shape[0] and 0 <= column < grid.shape[1]
    return np.array([row * grid.shape[1] + column] if inside else [], int)
