"""Dates and times as people type them. What could be read two ways is refused, never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError

_CLOCK = (
    r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::\d\d(?:[.,]\d+)?)?\s*(?P<half>[aApPπμ]\.?[mMμ]\b)?\.?\s*"
    r"(?P<zone>(?:Z|UTC|GMT)?(?:[-+]\d\d?(?::?\d\d)?)?)"
)
_TIME_OF_DAY = r"(?:,?\s+|T)\d{1,2}:\d\d.*$"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+|(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]+(\d{1,2})[-/. ]+(\d{1,2})\.?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)\.?")
_SERIAL = re.compile(r"(\d{5})([.,]\d+)?")
# As ArcGIS exports a moment: milliseconds since 1970, in UTC.
_MILLISECONDS = re.compile(r"[3-9]\d{11}|1\d{12}")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y")
_EXCEL_EPOCH = date(1899, 12, 30)
_PLAUSIBLE_YEARS = range(1900, 2101)
_MINUTES_A_DAY = 24 * 60
# By chance, this many different dates are all on a month's first twelve days less than once in 10,000 times.
_TOO_MANY_FOR_CHANCE = 10


def read_dates(cells: pd.Series, day_first: bool | None, where: str) -> np.ndarray:
    """Each cell's date as it is written, as datetime64[D]; NaT where it holds none."""
    codes, distinct = pd.factorize(_without_times(cells))
    stored = distinct.tolist()
    typed = [match for cell in stored if isinstance(cell, str) and (match := _YEAR_LAST.fullmatch(cell))]
    if day_first is None:
        day_first = _is_day_first(typed, where)
    days = {cell: _plausible_day(cell, day_first) for cell in stored}
    if typed:
        days |= _unswapped([cell for cell in stored if isinstance(cell, date)], [days[m[0]] for m in typed], where)
    ordinals = np.array([*(day.toordinal() if day else np.nan for day in days.values()), np.nan])
    return (ordinals - date(1970, 1, 1).toordinal()).astype("datetime64[D]")[codes]


def read_times(cells: pd.Series, alone: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's minutes since midnight, and the minutes by which its stated zone is ahead of UTC; NaN for none.

    Times that stand `alone`, in a column without dates, may also be HHMM or a share of a day.
    """
    if isinstance(cells.dtype, pd.StringDtype) and not alone:
        if cells.str.len().max() <= len("2024-07-01"):
            return np.full(len(cells), np.nan), np.full(len(cells), np.nan)
        cells = cells.str.replace(r"^[^:]*[\sT](\d\d?:\d\d)", r"\1", regex=True)
    codes, distinct = pd.factorize(cells)
    times = np.array([*(_time(cell, alone) for cell in distinct.tolist()), (np.nan, np.nan)], float)
    return times[codes, 0], times[codes, 1]


def as_days(dates: np.ndarray) -> np.ndarray:
    """datetime64 as `datetime.date`, and NaT as None."""
    codes, distinct = pd.factorize(dates.view(np.int64))
    return distinct.view("datetime64[D]").astype(object)[codes]


def _without_times(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.str.replace(_TIME_OF_DAY, "", regex=True) if (cells.str.len() > 10).any() else cells

    def without_time(cell: Any) -> Any:
        if isinstance(cell, datetime):
            return cell.date()
        return re.sub(_TIME_OF_DAY, "", cell.strip()) if isinstance(cell, str) else cell

    return pd.Series([without_time(cell) for cell in cells.where(cells.notna(), None)], dtype=object)


def _is_day_first(typed: list[re.Match[str]], where: str) -> bool:
    days_first = any(int(match[1]) > 12 for match in typed)
    months_first = any(int(match[2]) > 12 for match in typed)
    for match in typed:
        if len(match[3]) == 2 or days_first == months_first and match[1] != match[2]:
            raise FotiaError(f"{where}: {match[0]} may be day first or month first. Set `day_first` to true or false.")
    return days_first


def _unswapped(converted: list[date], typed: list[date | None], where: str) -> dict[Any, date]:
    """An Excel of the other convention converts the dates that it can, with day and month swapped.

    Its mark is that every date cell is on a month's first twelve days, and every text on a later one.
    """
    left = [day for day in typed if day]
    is_marked = left and all(day.day > 12 for day in left) and all(day.day <= 12 for day in converted)
    if not is_marked or all(day.day == day.month for day in converted):
        return {}
    swapped = {day: date(day.year, day.day, day.month) for day in converted}
    span_as_is = np.ptp([day.toordinal() for day in [*left, *converted]])
    span_swapped = np.ptp([day.toordinal() for day in [*left, *swapped.values()]])
    if span_as_is < span_swapped / 2:
        return {}
    if span_swapped < span_as_is / 2 or len(converted) >= _TOO_MANY_FOR_CHANCE:
        return swapped
    doubtful = next(day for day in converted if day.day != day.month)
    raise FotiaError(
        f"{where}: some dates are text and some are date cells, as when Excel swaps days and months. "
        f"{doubtful} may mean {swapped[doubtful]}. Retype them all in one way."
    )


def _plausible_day(cell: Any, day_first: bool) -> date | None:
    with suppress(ValueError, OverflowError):
        day = _day(cell, day_first)
        return day if day and day.year in _PLAUSIBLE_YEARS else None
    return None


def _day(cell: Any, day_first: bool) -> date | None:
    if isinstance(cell, date):
        return cell
    text = str(cell).removesuffix(".0")
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*(int(part) for part in match.groups() if part))
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[2]) if day_first else (match[2], match[1])
        year = int(match[3]) if len(match[3]) == 4 else datetime.strptime(match[3], "%y").year
        return date(year, int(month), int(day))
    if match := _SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + timedelta(int(match[1]))
    if _MILLISECONDS.fullmatch(text):
        return datetime.fromtimestamp(int(text) / 1000, UTC).date()
    if not re.search(r"\d\d", text):
        return None
    words = re.sub(r"[-/.,\s]+", " ", _WEEKDAY.sub("", text))
    for layout in _WITH_MONTH_NAME:
        with suppress(ValueError):
            return datetime.strptime(words, layout).date()
    return None


def _time(cell: Any, alone: bool) -> tuple[float, float]:
    if isinstance(cell, datetime | time):
        ahead = cell.utcoffset()
        return cell.hour * 60 + cell.minute, np.nan if ahead is None else ahead / timedelta(minutes=1)
    text = str(cell).removesuffix(".0")
    if match := re.search(_CLOCK, text):
        return _minutes(match), _zone_minutes(match["zone"])
    if _MILLISECONDS.fullmatch(text):
        # A plain date is exported as its midnight, and is in no zone.
        minutes = int(text) // 60_000 % _MINUTES_A_DAY
        return (minutes, 0) if minutes else (np.nan, np.nan)
    if alone and re.fullmatch(r"[0-9]{1,4}", text):
        hours, minutes = divmod(int(text), 100)
        return hours * 60 + minutes if hours < 24 and minutes < 60 else np.nan, np.nan
    if match := re.fullmatch(r"(?:0|\d{5})[.,]([0-9]+)", text):
        return round(float(f"0.{match[1]}") * _MINUTES_A_DAY), np.nan
    return np.nan, np.nan


def _minutes(clock: re.Match[str]) -> float:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"][0] in "pPμ" else 0)
    minutes = hour * 60 + int(clock["minute"])
    return minutes if minutes <= _MINUTES_A_DAY else np.nan


def _zone_minutes(zone: str) -> float:
    if match := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        minutes = int(match[2]) * 60 + int(match[3] or 0)
        return -minutes if match[1] == "-" else minutes
    return 0 if zone else np.nan
