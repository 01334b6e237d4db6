"""What a Landsat product's name says: its level, its day and, near enough, the height of the sun."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

_PRODUCT = re.compile(r"L[COT]0([89])_(L[12]\w\w)_(\d{3})(\d{3})_(\d{8})_", re.IGNORECASE)
# What a mask's name adds to its scene's. ActiveFire's are v1, for those drawn by hand, and the names of the rules.
_KIND = re.compile(r"_(label|mask|v\d+|schroeder|murphy|kumar[-_]roy|voting|vote|intersection)(?=(_p?\d+)*$)")

# The orbit of the Worldwide Reference System 2.
_INCLINATION = math.radians(98.2)
_ROWS = 248
_EQUATOR_ROW = 60
_PATHS = 233
_FIRST_PATH_LONGITUDE = -64.6
_MEAN_SOLAR_HOUR_AT_EQUATOR = 10.2
_HOURS_PER_ORBIT = 16 * 24 / _PATHS


@dataclass(frozen=True)
class ProductName:
    satellite: str
    level: str
    path: int
    row: int
    day: date

    def pass_time(self) -> time:
        """An estimate of the pass in UTC, to a minute or so."""
        hours = self._hour_at_equator() + _HOURS_PER_ORBIT * (self.row - _EQUATOR_ROW) / _ROWS
        return (datetime.min + timedelta(minutes=int(60 * (hours % 24)))).time()

    def _hour_at_equator(self) -> float:
        longitude = _FIRST_PATH_LONGITUDE - 360 * (self.path - 1) / _PATHS
        return (_MEAN_SOLAR_HOUR_AT_EQUATOR - longitude / 15) % 24

    def sun_elevation(self) -> float:
        """An estimate for the scene's centre, in degrees, from the sun-synchronous orbit."""
        along = math.tau * (self.row - _EQUATOR_ROW) / _ROWS
        geocentric = -math.asin(math.sin(along) * math.sin(_INCLINATION))
        latitude = math.atan(math.tan(geocentric) / 0.9933)
        utc_hour = self._hour_at_equator()
        declination, ahead_of_mean = _sun((self.day - date(2000, 1, 1)).days + (utc_hour - 12) / 24)
        from_node = math.atan2(math.cos(_INCLINATION) * math.sin(along), math.cos(along))
        hour_angle = math.radians(15 * (_MEAN_SOLAR_HOUR_AT_EQUATOR - 12)) + from_node + ahead_of_mean
        seasonal = math.sin(latitude) * math.sin(declination)
        daily = math.cos(latitude) * math.cos(declination)
        return math.degrees(math.asin(seasonal + daily * math.cos(hour_angle)))


def parse_name(name: str) -> ProductName | None:
    """None for a name that holds no product identifier."""
    if not (match := _PRODUCT.search(name)):
        return None
    number, level, path, row, day = match.groups()
    try:
        return ProductName(f"L{number}", level.upper(), int(path), int(row), date.fromisoformat(day))
    except ValueError:
        return None


def split_kind(stem: str) -> tuple[str, str]:
    """What a mask's name shares with its scene's, and what it adds, in lower case."""
    match = _KIND.search(stem.lower())
    return _KIND.sub("", stem.lower()), match[1] if match else ""


def _sun(days: float) -> tuple[float, float]:
    """The declination and the equation of time, in radians, `days` after noon on 1 January 2000."""
    mean_longitude = math.radians(280.460 + 0.9856474 * days)
    anomaly = math.radians(357.528 + 0.9856003 * days)
    longitude = mean_longitude + math.radians(1.915 * math.sin(anomaly) + 0.020 * math.sin(2 * anomaly))
    obliquity = math.radians(23.439)
    right_ascension = math.atan2(math.cos(obliquity) * math.sin(longitude), math.cos(longitude))
    return math.asin(math.sin(obliquity) * math.sin(longitude)), mean_longitude - right_ascension
