"""The day that a map is for, by its name or its tags."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta

from fotia.base.errors import FotiaError
from fotia.datacube.rasters.names import dates_in, first_date_in

_VALID = re.compile(r"(?i)(?<![a-z])(valid(_?time)?|for|target)[-_ .=]?$")
_ISSUED = re.compile(r"(?i)(?<![a-z])(issued?|init|made)(_?(time|on))?[-_ .=]?$")
_LEAD_HOURS = re.compile(r"(?i)(?<![a-z\d])f(\d{3})(?!\d)|(?:\+|lead[-_]?)(\d{1,3})h")
_LEAD_DAYS = re.compile(r"(?i)(?<![a-z])d(?:ay)?\+(\d\d?)(?!\d)|(?:\+|lead[-_]?)(\d\d?)d")


def days_in_name(name: str) -> tuple[date | None, date | None]:
    """The day that it is for, and the day that it was made if the name tells that too."""
    dates = dates_in(name)
    valid = {day for at, day in dates.items() if _VALID.search(name[:at])}
    issued = {day for at, day in dates.items() if _ISSUED.search(name[:at])}
    others = set(dates.values()) - valid - issued
    if len(valid) == 1:
        return valid.pop(), min(issued | others, default=None)
    if len(issued | others) == 1 and (lead := _lead_in(name)) is not None:
        (made,) = issued | others
        return made + lead, made
    if not valid and len(others) == 1:
        return others.pop(), min(issued, default=None)
    if dates:
        held = "two dates" if len(set(dates.values())) > 1 else "only the day that it was made"
        raise FotiaError(f"The name {name} holds {held}. Mark the day that the map is for, as in valid_2021-08-03.")
    return None, None


def day_in_tags(tags: Mapping[str, str]) -> date | None:
    """As GDAL writes it for a map from GRIB, or rioxarray for one from cfgrib's layout."""
    if seconds := re.match(r"\s*(\d{9,10})\b", tags.get("GRIB_VALID_TIME", "")):
        return datetime.fromtimestamp(int(seconds[1]), UTC).date()
    return next((first_date_in(value) for key, value in tags.items() if key.lower() == "valid_time"), None)


def _lead_in(name: str) -> timedelta | None:
    if match := _LEAD_DAYS.search(name):
        return timedelta(int(match[1] or match[2]))
    if not (match := _LEAD_HOURS.search(name)):
        return None
    start = re.search(r"(?<!\d)\d{8}[T_]?([012]\d)(?:\d\d){0,2}(?![\dh])", name)
    return timedelta((int(match[1] or match[2]) + (int(start[1]) if start else 0)) // 24)
