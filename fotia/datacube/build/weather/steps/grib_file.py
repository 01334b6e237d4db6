"""Steps of weather in GRIB, editions 1 and 2, read by ecCodes."""

import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import date
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining
from fotia.datacube.build.weather.regrid import Window
from fotia.datacube.build.weather.steps.pieces import Piece, grid_key, packed
from fotia.datacube.grid import Grid
from fotia.datacube.layout import Layout

# By ecCodes' short names, which say the level too.
_QUANTITIES = {"2t": "t2m", "2d": "d2m", "2r": "rh", "sp": "sp", "10u": "u10", "10v": "v10", "tp": "tp"}
# Looking a unit up is slow, and only rain has more than one.
_UNITS = {"2t": "K", "2d": "K", "2r": "%", "sp": "Pa", "10u": "m/s", "10v": "m/s"}
_ERA5 = "ea"
_ERA5_LAND = "l5"
_PRELIMINARY_EXPVER = "0005"
_MISSING = 2.0**100
_EPOCH = date(1970, 1, 1)

# Reading messages that hold several fields, as GFS's winds do, is a switch for the whole of ecCodes.
_eccodes_lock = threading.RLock()


class _Geometry(NamedTuple):
    """A regular grid of latitudes and longitudes, in the order that its values are stored."""

    rows: int
    columns: int
    first_lat: float
    last_lat: float
    first_lon: float
    last_lon: float
    by_column: bool


class _Series(NamedTuple):
    """What the fields of one piece share."""

    short_name: str
    unit: str
    geometry: _Geometry
    run: int | None
    preliminary: bool


class _Field(NamedTuple):
    # Its message's offset in the file, and its number within that message.
    position: tuple[int, int]
    # Since when it has summed its rain.
    start: int
    member: int


class GribFile:
    def __init__(self, path: Path, label: str) -> None:
        self._path = path
        self._label = label
        # By the hash of a message's grid section, which is one key to read instead of ten.
        self._geometries: dict[str, _Geometry] = {}

    def close(self) -> None:
        """The file is open only while it is read."""

    def describe(self) -> list[dict[str, Any]]:
        found: dict[_Series, dict[int, _Field]] = defaultdict(dict)
        fields_at: Counter[int] = Counter()
        with closing(self._messages(0)) as messages:
            for message in messages:
                offset = message.number("offset")
                name = message.text("shortName")
                # ICON has quarters of an hour too.
                if name in _QUANTITIES and message.number("validityTime") % 100 == 0:
                    self._add(message, name, (offset, fields_at[offset]), found)
                fields_at[offset] += 1
        return [_described(series, fields) for series, fields in found.items()]

    def grid(self, piece: Piece) -> Grid:
        return _layout(_Geometry(*piece.place["geometry"])).grid

    def read(self, piece: Piece, hours: np.ndarray, window: Window) -> tuple[np.ndarray, object]:
        geometry = _Geometry(*piece.place["geometry"])
        layout = _layout(geometry)
        rows = np.arange(geometry.rows)[layout.rows][window[0]][:, None]
        columns = np.arange(geometry.columns)[layout.columns][window[1]]
        points = columns * geometry.rows + rows if geometry.by_column else rows * geometry.columns + columns
        layers = []
        for step in np.searchsorted(piece.hours, hours):
            offset, number = piece.place["positions"][step]
            with closing(self._messages(offset)) as messages:
                layers.append(self._values_at(next(islice(messages, number, None), None), points))
        return np.stack(layers), piece.place["unit"]

    def _values_at(self, message: "_Message | None", points: np.ndarray) -> np.ndarray:
        if message is None:
            raise FotiaError(f"{self._label} changed while it was being read.")
        with _explained(self._label):
            return message.values_at(points)

    def _messages(self, offset: int) -> Generator["_Message", None, None]:
        """Each is valid until the next."""
        import eccodes

        with _eccodes_lock, self._path.open("rb") as file:
            file.seek(offset)
            eccodes.codes_grib_multi_support_on()
            try:
                while True:
                    with _explained(self._label):
                        handle = eccodes.codes_grib_new_from_file(file)
                    if handle is None:
                        return
                    with closing(_Message(handle, self._label)) as message:
                        yield message
            finally:
                eccodes.codes_grib_multi_support_reset_file(file)
                eccodes.codes_grib_multi_support_off()

    def _add(
        self, message: "_Message", name: str, position: tuple[int, int], found: dict[_Series, dict[int, _Field]]
    ) -> None:
        if (grid := message.text("md5GridSection")) not in self._geometries:
            self._geometries[grid] = message.geometry()
        product = message.text("marsClass")
        is_reanalysis = product in (_ERA5, _ERA5_LAND)
        run = message.hour("dataDate", "dataTime")
        hour = message.hour("validityDate", "validityTime")
        series = _Series(
            name,
            _UNITS.get(name) or message.text("units"),
            self._geometries[grid],
            None if is_reanalysis else run,
            is_reanalysis and message.text("expver") == _PRELIMINARY_EXPVER,
        )
        start = _rain_start(message, product, run, hour) if name == "tp" else hour
        field = _Field(position, start, int(message.text("number") or 0))
        earlier = found[series].get(hour)
        if earlier and earlier.member != field.member:
            raise FotiaError(f"{self._label} holds several members of an ensemble. Download one.")
        # GFS has its rain twice, since the start and in buckets. The bucket is packed more finely.
        if earlier is None or field.start >= earlier.start:
            found[series][hour] = field


class _Message:
    def __init__(self, handle: int, label: str) -> None:
        import eccodes

        self._codes = eccodes
        self._handle = handle
        self._label = label

    def close(self) -> None:
        self._codes.codes_release(self._handle)

    def text(self, key: str) -> str:
        """Empty if the message has no such key."""
        return str(self._get(key, str)) if self._codes.codes_is_defined(self._handle, key) else ""

    def number(self, key: str) -> int:
        return int(self._get(key, int))

    def hour(self, date_key: str, time_key: str) -> int:
        with explaining(f"{self._label} has a message without a date", ValueError):
            day = date.fromisoformat(f"{self.number(date_key):08}")
        return 24 * (day - _EPOCH).days + self.number(time_key) // 100

    def hours_summed(self) -> int:
        with _explained(self._label):
            self._codes.codes_set(self._handle, "stepUnits", "h")
        return self.number("endStep") - self.number("startStep")

    def geometry(self) -> _Geometry:
        kind = self.text("gridType")
        if kind != "regular_ll" or self.text("alternativeRowScanning") == "1":
            raise FotiaError(
                f"{self._label} is on a {kind} grid. Download it on a regular grid of latitudes and longitudes."
            )
        first_lat, last_lat, first_lon, last_lon = (
            self._get(f"{axis}Of{end}GridPointInDegrees", float)
            for axis in ("latitude", "longitude")
            for end in ("First", "Last")
        )
        direction = -1 if self.number("iScansNegatively") else 1
        last_lon = first_lon + direction * ((direction * (last_lon - first_lon)) % 360)
        by_column = bool(self.number("jPointsAreConsecutive"))
        return _Geometry(self.number("Nj"), self.number("Ni"), first_lat, last_lat, first_lon, last_lon, by_column)

    def values_at(self, points: np.ndarray) -> np.ndarray:
        """By their place among the stored values."""
        codes = self._codes
        if self.text("packingType") == "grid_ccsds" and not self.number("bitmapPresent"):
            # This packing is one stream. Told that it ends after the last point that we need, ecCodes stops there.
            codes.codes_set(self._handle, "numberOfValues", int(points.max()) + 1)
            return np.asarray(codes.codes_get_array(self._handle, "codedValues", float)[points], np.float32)
        codes.codes_set(self._handle, "missingValue", _MISSING)
        values = codes.codes_get_values(self._handle)[points].astype(np.float32)
        return np.where(values == _MISSING, np.float32(np.nan), values)

    def _get(self, key: str, kind: type) -> Any:
        with _explained(self._label):
            return self._codes.codes_get(self._handle, key, kind)


@contextmanager
def _explained(label: str) -> Iterator[None]:
    import eccodes

    with explaining(f"Cannot read {label}; it is truncated or damaged", eccodes.CodesInternalError):
        yield


def _rain_start(message: _Message, product: str, run: int, hour: int) -> int:
    """The message's own step range, but where ECMWF's first edition leaves it open or the product overrules it."""
    if product == _ERA5_LAND:
        return run
    if summed := message.hours_summed():
        return hour - summed
    return hour - 1 if product == _ERA5 else run


def _described(series: _Series, fields: dict[int, _Field]) -> dict[str, Any]:
    hours = sorted(fields)
    place = {"positions": [fields[hour].position for hour in hours]}
    return {
        "quantity": _QUANTITIES[series.short_name],
        "grid": grid_key(_layout(series.geometry).grid),
        "hours": packed(np.array(hours)),
        "place": place | {"unit": series.unit, "geometry": series.geometry},
        "run": series.run,
        "reanalysis": series.run is None,
        "preliminary": series.preliminary,
        "starts": [fields[hour].start for hour in hours] if series.short_name == "tp" else None,
    }


@lru_cache(maxsize=16)
def _layout(geometry: _Geometry) -> Layout:
    limits.refuse_above(limits.GRID_CELLS, geometry.rows * geometry.columns, "grid cells")
    lat = np.linspace(geometry.first_lat, geometry.last_lat, geometry.rows)
    lon = np.linspace(geometry.first_lon, geometry.last_lon, geometry.columns)
    return Layout.of(xr.Dataset(coords={"lat": lat, "lon": lon - 360 if lon.max() > 360 else lon}))
