"""Which days a season holds. One that crosses New Year is named after the year in which it starts."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from fotia.base.days import days_between, describe_days, parse_days
from fotia.base.errors import FotiaError, listed
from fotia.datacube.cube import Cube
from fotia.evaluation.settings import ScoringSettings

_NORTHERN_SUMMER = [7, 8, 9]
_SOUTHERN_SUMMER = [12, 1, 2]


def season_months(cube: Cube, settings: ScoringSettings) -> list[int]:
    """The settings' months, or else the summer of the hemisphere that holds the grid's centre."""
    if settings.months:
        return settings.months
    rows, columns = cube.grid.shape
    _, latitude = cube.grid.lonlat(np.array([rows // 2]), np.array([columns // 2]))
    return _SOUTHERN_SUMMER if latitude[0] < 0 else _NORTHERN_SUMMER


def season_of(day: date, months: Sequence[int]) -> int:
    """The year of the day's season. Where seasons cross New Year, a day between two goes with the nearer."""
    first, last = months[0], months[-1]
    began_last_year = first > last and day.month < (first + last + 1) // 2
    return day.year - 1 if began_last_year else day.year


def days_in(year: int, months: Sequence[int]) -> list[date]:
    days = days_between(date(year, 1, 1), date(year + 1, 12, 31))
    return [day for day in days if day.month in months and season_of(day, months) == year]


def wanted_days(cube: Cube, settings: ScoringSettings, default_years: Sequence[int] = ()) -> list[date]:
    """The days that the settings ask for; else the seasons of the default years in the cube, or its last season."""
    cube.require([cube.fire_profile.variable])
    held = set(cube.days)
    months = season_months(cube, settings)
    years = settings.season
    if not (years or settings.days):
        seasons = sorted({season_of(day, months) for day in held if day.month in months})
        years = [year for year in seasons if year in default_years] or seasons[-1:]
    asked = {f"the season of {year}": days_in(year, months) for year in years}
    asked |= {text: parse_days(text) for text in settings.days}
    if empty := [what for what, days in (asked or {"any season": []}).items() if held.isdisjoint(days)]:
        which = "" if settings.days else f" (months {listed(months, 12)})"
        raise FotiaError(f"{cube.label} has no day of {listed(empty)}{which}. It holds {describe_days(held)}.")
    wanted = sorted({day for days in asked.values() for day in days})
    if unscored := set(parse_days(settings.show_days)) - (held & set(wanted)):
        raise FotiaError(f"Cannot show {describe_days(unscored)}: only scored days can be shown.")
    return wanted
