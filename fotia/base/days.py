"""Days as users type them. Inside fotia a day is a `datetime.date`."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import groupby

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed

Days = str | date | Iterable[str | date]

_YEARS = range(1900, 2201)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})|(\d{4})(\d\d)(\d\d)")


def parse_day(text: str | date) -> date:
    """A day written year first. 03/08/2021 is refused: it is August in Athens and March in Boston."""
    if isinstance(text, date):
        return text.date() if isinstance(text, datetime) else text
    match = _YEAR_FIRST.fullmatch(str(text).strip())
    if not match:
        raise FotiaError(f"{text!r} is not a day. Write it year first, as in 2021-08-03.")
    with explaining(f"{text!r} is not a day", ValueError):
        day = date(*(int(part) for part in match.groups() if part))
    if day.year not in _YEARS:
        raise FotiaError(f"{text!r} is not a day of the years {_YEARS[0]} to {_YEARS[-1]}.")
    return day


def parse_days(days: Days) -> list[date]:
    """The sorted days of one or several `DAY` or `FROM..TO` (both ends included)."""
    found: set[date] = set()
    for item in [days] if isinstance(days, str | date) else days:
        first, dots, last = item.partition("..") if isinstance(item, str) else (item, "", "")
        found.update(days_between(parse_day(first), parse_day(last if dots else first)))
        limits.refuse_above(limits.DAYS, len(found), "days")
    return sorted(found)


def parse_years(years: object) -> list[int]:
    """The sorted years of `2019`, `2009..2018` or `2020,2021`, or of a list of those."""
    found: set[int] = set()
    for item in years if isinstance(years, list | tuple | range | set) else [years]:
        for part in filter(str.strip, str(item).split(",")):
            match = re.fullmatch(r"\s*(\d{4})\s*(?:\.\.\s*(\d{4})\s*)?", part)
            if not match or int(match[1]) > int(match[2] or match[1]):
                raise FotiaError(f"{part!r} is not a year such as 2019, or a range such as 2009..2018.")
            found.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(found)


def days_between(first: date, last: date) -> list[date]:
    if last < first:
        raise FotiaError(f"The range {first}..{last} ends before it starts.")
    count = (last - first).days + 1
    limits.refuse_above(limits.DAYS, count, "days")
    return [first + timedelta(offset) for offset in range(count)]


def runs_of(days: Iterable[date]) -> list[list[date]]:
    """The days, sorted and split wherever one is skipped."""
    runs = groupby(enumerate(sorted(days)), lambda pair: pair[1].toordinal() - pair[0])
    return [[day for _, day in run] for _, run in runs]


def describe_days(days: Iterable[date]) -> str:
    """The days as `FROM..TO` ranges, for a message."""
    return listed(f"{run[0]}..{run[-1]}" if len(run) > 1 else run[0] for run in runs_of(days)) or "no day"
