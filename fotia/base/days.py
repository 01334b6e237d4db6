"""Days as users type them. Inside fotia a day is a `datetime.date`."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any

from fotia.base import limits
from fotia.base.errors import FotiaError, explaining, listed

# `DAY` or `FROM..TO`; a date, or a pandas or NumPy timestamp; a pandas period or range; or several of these.
Days = str | date | Iterable[Any]
# `2019`, `2009..2018` or `2020,2021`; or several of these.
Years = int | str | Iterable[int | str]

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
    for text in day_ranges(days):
        first, dots, last = text.partition("..")
        found.update(days_between(parse_day(first), parse_day(last if dots else first)))
        limits.refuse_above(limits.DAYS, len(found), "days")
    return sorted(found)


def day_ranges(days: Any) -> list[str]:
    """Days in any of their forms as texts. Days that are not text are joined into `FROM..TO` where they can be."""
    # An xarray coordinate would be gone through as arrays of one value.
    days = days.values if hasattr(days, "dims") else days
    is_several = isinstance(days, Iterable) and not isinstance(days, str) and getattr(days, "ndim", 1) > 0
    texts = []
    dates = set()
    for item in days if is_several else [days]:
        if hasattr(item, "end_time"):
            texts.append(f"{item.start_time.date()}..{item.end_time.date()}")
        elif isinstance(item, date) or str(getattr(item, "dtype", "")).startswith("datetime64"):
            dates.add(parse_day(str(item)[:10]))
        else:
            texts.append(str(item))
    return texts + _ranges(dates)


def parse_years(years: object) -> list[int]:
    """The sorted years of `2019`, `2009..2018` or `2020,2021`, or of a list of those."""
    found: set[int] = set()
    for item in years if isinstance(years, Iterable) and not isinstance(years, str) else [years]:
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
    return listed(_ranges(days)) or "no day"


def _ranges(days: Iterable[date]) -> list[str]:
    return [f"{run[0]}..{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs_of(days)]
