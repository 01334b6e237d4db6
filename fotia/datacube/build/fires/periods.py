"""The days that a table speaks for, and which of two tables is the later. Days are numbers here, counted from 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from fotia.base.days import parse_days
from fotia.base.progress import log
from fotia.datacube.day_clock import DayClock

# A pause of up to this many days needs no explanation.
_USUAL_GAP = 14
# A date that lies further from the rest is a stray, however rare fires are.
_STRAY_GAP = 45
_MOST_QUIET_DAYS = 270
_STRAY_SHARE = 0.02
# A table stops dead if each of its last few days has this many rows, and the days after them have none.
_BUSY_DAYS = 5
_BUSY_ROWS = 3
_SILENT_DAYS = 3
_PERIOD_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d\.\.\d{4}-\d\d-\d\d")
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)")


def day_numbers(days: Iterable[date]) -> np.ndarray:
    return np.array(list(days), "datetime64[D]").astype(int)


def period_of(days: np.ndarray) -> np.ndarray:
    """From the first of these rows' days to the last, less strays and holes. A stray speaks for its own day alone."""
    body = without_strays(days)
    gaps = np.diff(body)
    # Where nearly every day has fires, on both sides, a long pause is a missing piece of the table.
    before = np.arange(len(body)) - np.searchsorted(body, body - _USUAL_GAP)
    after = np.searchsorted(body, body + _USUAL_GAP, "right") - np.arange(len(body)) - 1
    is_hole = (gaps > _USUAL_GAP) & (np.minimum(before[:-1], after[1:]) >= _USUAL_GAP - 2)
    bridged = np.flatnonzero((gaps > 1) & (gaps <= _MOST_QUIET_DAYS) & ~is_hole)
    return np.unique(np.concatenate([np.unique(days), *(np.arange(body[gap], body[gap + 1]) for gap in bridged)]))


def without_strays(days: np.ndarray) -> np.ndarray:
    """The distinct days, less each few that lie far from the rest, as a mistyped month or a late entry does."""
    distinct, counts = np.unique(days, return_counts=True)
    gaps = np.diff(distinct)
    ordinary = np.sort(gaps[gaps <= _STRAY_GAP])
    # Two strays make the two longest pauses, so the third shows what this table is used to.
    far = np.clip(3 * ordinary[-3], _USUAL_GAP, _STRAY_GAP) if len(ordinary) > 2 else _USUAL_GAP
    cluster = np.concatenate([[0], np.cumsum(gaps > far)])[: len(distinct)]
    rows = np.bincount(cluster, counts)
    is_stray = (rows <= max(1, _STRAY_SHARE * len(days))) | (rows == 2) & (rows < len(days) / 2)
    is_stray &= np.bincount(cluster) <= 3
    # Where most rows stand alone, fires are rare, and only the outermost can be told from the rest.
    if rows[is_stray].sum() > len(days) / 2 and len(rows) > 3:
        is_stray[1:-1] = False
    return distinct[~is_stray[cluster]] if len(rows) > 1 else distinct


def stated_by_name(path: Path) -> np.ndarray:
    """The days of a FROM..TO in a file's name, as its rows count days."""
    match = _PERIOD_IN_NAME.search(path.name)
    return day_numbers(parse_days(match[0]) if match else [])


def within(stated: np.ndarray, zone: str | None, clock: DayClock) -> np.ndarray:
    """The region's days that lie wholly within these days of another time zone."""
    if zone is None:
        return stated
    days = np.unique([stated - 1, stated, stated + 1])
    starts = pd.DatetimeIndex(days.astype("datetime64[D]")).tz_localize(clock.zone)
    is_within = np.ones(len(days), bool)
    for moments in starts, starts + pd.Timedelta(minutes=24 * 60 - 1):
        is_within &= np.isin(moments.tz_convert(zone).tz_localize(None).to_numpy("datetime64[D]").astype(int), stated)
    return days[is_within]


def whole_days(period: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Of a table that broke off, the days that lie before the break. If it is in no order, any day may lack rows."""
    steps = np.diff(days)
    is_ordered = len(days) and ((steps >= 0).all() or (steps <= 0).all())
    return period[period != days[-1]] if is_ordered else period[:0]


def up_to_dead_stop(path: Path, days: np.ndarray, stated: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """The stated days, less the silent ones after a table that stops dead, as a download cut between two rows does.

    `days` are its rows', in their order. The silence lasts until a day that is `shown`, by this table or another.
    """
    if not len(days) or not len(stated):
        return stated
    # In a table that has its newest rows first, a cut takes the earliest days.
    direction = -1 if days[0] > days[-1] else 1
    rows_by_age = np.bincount(np.clip(direction * (days[-1] - days), 0, _BUSY_DAYS + 1), minlength=_BUSY_DAYS + 1)
    ahead = direction * (stated - days[-1])
    shown_ahead = direction * (shown - days[-1])
    is_silent = (ahead > 0) & (ahead < shown_ahead[shown_ahead > 0].min(initial=ahead.max() + 1))
    is_busy = rows_by_age[1 : _BUSY_DAYS + 1].min() >= _BUSY_ROWS
    is_sudden = np.count_nonzero(ahead[is_silent] <= _SILENT_DAYS) == _SILENT_DAYS
    if not (is_busy and is_sudden):
        return stated
    log.warning(
        "%s stops dead on %s, within its stated period, so the days beyond are not fire-free. Fetch it again. "
        "If it is whole, end it with a row that holds only the date on which its period ends.",
        path,
        np.datetime64(int(days[-1]), "D"),
    )
    return stated[~is_silent]


def edition_of(path: Path, days: np.ndarray) -> tuple[int, int]:
    """Greater for a later download: how far its rows or the date in its name reach, and then when it was saved."""
    reached = without_strays(days).tolist() or days.tolist()
    for year, month, day in _DAY_IN_NAME.findall(path.name):
        with suppress(ValueError):
            reached += day_numbers([date(int(year), int(month), int(day))]).tolist()
    return max(reached, default=0), path.stat().st_mtime_ns
