"""Dates as providers write them into the names of files and bands."""

import re
from calendar import isleap
from contextlib import suppress
from datetime import date, timedelta

_YEAR = r"((?:19|20)\d\d)"
# A2021215 from NASA, doy2021215 with or without a time from AppEEARS, and 2021_215 from MODIStsp.
_MARKED_DAY_OF_YEAR = re.compile(rf"(?:doy|(?<![A-Za-z0-9])A){_YEAR}(\d{{3}})(?:\d{{6}})?(?!\d)")
_DAY_OF_YEAR = re.compile(rf"(?<!\d){_YEAR}[-_.](\d{{3}})(?![\dA-Za-z])")
# With separators, or without them and with up to six digits of time, as from Copernicus.
_YEAR_FIRST = re.compile(rf"(?<!\d){_YEAR}(?:[-_.](\d\d?)[-_.](\d\d?)|[-_.]?(\d\d)[-_.]?(\d\d)(?:\d\d){{0,3}})(?!\d)")


def dates_in(name: str) -> dict[int, date]:
    """Each date under its position in the name, in the name's order. Digits that are no date are some other number."""
    return _days_of_year(_MARKED_DAY_OF_YEAR, name) or _year_first(name) or _days_of_year(_DAY_OF_YEAR, name)


def first_date_in(name: str) -> date | None:
    return next(iter(dates_in(name).values()), None)


def _year_first(name: str) -> dict[int, date]:
    found = {}
    for match in _YEAR_FIRST.finditer(name):
        with suppress(ValueError):
            found[match.start()] = date(*(int(part) for part in match.groups() if part))
    return found


def _days_of_year(pattern: re.Pattern[str], name: str) -> dict[int, date]:
    found = {}
    for match in pattern.finditer(name):
        year, number = map(int, match.groups())
        if 1 <= number <= (366 if isleap(year) else 365):
            found[match.start()] = date(year, 1, 1) + timedelta(number - 1)
    return found
