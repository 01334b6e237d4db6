"""Weather from stations."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from fotia.base.days import days_between, describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.datacube.build.source import Offer, stamp
from fotia.datacube.build.weather.daily import cells
from fotia.datacube.build.weather.daily.reports import DAY, PLACE, read_reports
from fotia.datacube.build.weather.daily.spreading import StationWeights
from fotia.datacube.build.weather.origin import Elevation
from fotia.datacube.build.weather.settings import Stations
from fotia.datacube.build.weather.variables import UNITS, quantity_name
from fotia.datacube.grid import Grid


class _Reporting(NamedTuple):
    """What follows from which stations report."""

    spread: cells.Spread
    rise: Callable[[], np.ndarray] | None


class StationWeather:
    """Each variable comes from the stations that report it that day; if none does, from the last day that one did."""

    def __init__(self, settings: Stations, rank: int, grid: Grid) -> None:
        self._settings = settings
        self._rank = rank
        self._names = list(settings.variables)
        units = {name: UNITS.get(name, variable.unit) for name, variable in settings.variables.items()}
        self.gives = [cells.with_derived(units)]
        reports = read_reports(settings)
        by_place = reports.groupby(PLACE)
        places = by_place.size().index.to_frame().to_numpy(float)
        self._weights = StationWeights(places[:, 0], places[:, 1], grid, settings.reach_km)
        in_reach = self._weights.in_reach
        if len(reports) and not in_reach.any():
            raise FotiaError(
                f"No station of {listed(settings.files)} is within {settings.reach_km:g} km of the grid. "
                "Check `stations.lon` and `stations.lat`, or raise `reach_km`."
            )
        place_of_row = by_place.ngroup().to_numpy(int)
        reports = reports[in_reach[place_of_row]]
        self._places = places[in_reach]
        # For each report, its station among those in reach.
        self._stations = (np.cumsum(in_reach) - 1)[place_of_row[in_reach[place_of_row]]]
        self._values = reports[self._names].to_numpy(np.float32)
        days, starts, counts = np.unique(reports[DAY].to_numpy("datetime64[D]"), return_index=True, return_counts=True)
        self._rows = {day: slice(start, start + n) for day, start, n in zip(days.tolist(), starts, counts, strict=True)}
        self._reported_on = self._last_reports()
        self._reporting = lru_cache(maxsize=16)(self._reporting_among)
        self._stood_in: set[date] = set()

    def offers(self, names: Sequence[str], needed: Sequence[str]) -> dict[date, Offer]:
        method = (self._names, self._settings.reach_km, bool(self._settings.stations.height))
        stamps = {
            day: stamp(self._places[self._stations[rows]], self._values[rows]) for day, rows in self._rows.items()
        }
        offers = {}
        for day, reported in self._reported_on.items():
            if not self._lacking(day):
                origins = sorted(set(reported) - {date.min})
                day_stamp = stamp(method, [stamps[origin] for origin in origins])
                stations = self._count_reports(day)
                offers[day] = Offer(
                    day_stamp, self._rank, preliminary=origins != [day], stand_in=not stations, stations=stations
                )
        return offers

    def layers(self, day: date, names: Sequence[str], elevation: Elevation) -> dict[str, np.ndarray]:
        self._elevation = elevation
        layers = {}
        for name in cells.ingredients(names, self._names):
            column = self._names.index(name)
            reported = self._reported_on[day][column]
            if reported == date.min:
                continue
            rows = self._rows[reported]
            has_value = ~np.isnan(self._values[rows, column])
            values = self._values[rows, column][has_value]
            if reported != day:
                self._stood_in.add(day)
                # The same rain twice would wet the fuels; none errs on the side of danger.
                values = np.zeros_like(values) if quantity_name(name) == "tp" else values
            reporting = self._reporting(self._stations[rows][has_value].tobytes())
            layers[name] = cells.on_cells(name, values, reporting.spread, reporting.rise)
        return cells.completed(layers, names)

    def why_not(self, day: date | None) -> str:
        for one in self._reported_on if day is None else [day]:
            if one in self._reported_on and (lacking := self._lacking(one)):
                gap = self._settings.max_gap
                return f"no station reports {listed(lacking)} on {one}, nor in the {gap} days before it (`max_gap`)"
        return ""

    def close(self) -> None:
        if self._stood_in:
            log.warning(
                "No station reports some of the weather of %s. The last reports stand in, without rain.",
                describe_days(self._stood_in),
            )

    def _count_reports(self, day: date) -> int:
        values = self._values[self._rows.get(day, slice(0))]
        return int(np.isfinite(values).any(axis=1).sum())

    def _last_reports(self) -> dict[date, list[date]]:
        """For each day and variable, the day whose reports it takes; date.min if there is none within `max_gap`."""
        reported = {day: ~np.isnan(self._values[rows]).all(axis=0) for day, rows in self._rows.items()}
        # A table may end in empty rows for days to come.
        days = [day for day, has_values in reported.items() if has_values.any()]
        last = [date.min] * len(self._names)
        found = {}
        for day in days_between(days[0], days[-1]) if days else []:
            oldest = day - timedelta(self._settings.max_gap)
            last = [earlier if earlier >= oldest else date.min for earlier in last]
            for column in np.flatnonzero(reported.get(day, [])):
                last[column] = day
            found[day] = last
        return found

    def _lacking(self, day: date) -> list[str]:
        """The rain to noon is not among them where the day's own can stand for it, as on a table's first day."""
        lacking = [name for name, on in zip(self._names, self._reported_on[day], strict=True) if on == date.min]
        return [] if lacking == ["noon_tp"] and "max_tp" in self._names else lacking

    def _reporting_among(self, packed_stations: bytes) -> _Reporting:
        stations = np.frombuffer(packed_stations, self._stations.dtype)
        spread = self._weights.among(stations)
        if not self._settings.stations.height:
            return _Reporting(spread, None)
        return _Reporting(spread, cache(lambda: self._elevation() - spread(self._places[stations, 2])))
