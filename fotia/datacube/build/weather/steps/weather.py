"""Weather from all the sources that come in steps."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from functools import cache

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.source import Offer
from fotia.datacube.build.weather.origin import Elevation
from fotia.datacube.build.weather.settings import Weather, WeatherFiles
from fotia.datacube.build.weather.steps import rain_conventions, standings
from fotia.datacube.build.weather.steps.day_values import DayValues, made_from
from fotia.datacube.build.weather.steps.files import pieces_in
from fotia.datacube.build.weather.steps.pieces import LONGEST_STEP, Piece
from fotia.datacube.build.weather.steps.plan import TIMELINE_OF, Plan
from fotia.datacube.build.weather.steps.reader import StepReader
from fotia.datacube.build.weather.variables import QUANTITIES, UNITS, dew_point, wind_direction
from fotia.datacube.conversion import refuse_outside
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import Catalogue, find_files


class StepWeather:
    """A day comes from the best source and grid that has all its hours; if none has, from all of them together."""

    def __init__(self, settings: Weather, grid: Grid, clock: DayClock, catalogue: Catalogue) -> None:
        self._clock = clock
        offset = round(clock.utc_offset)
        self._noon = ((_noon_utc(grid) if settings.noon_utc is None else settings.noon_utc) + offset) % 24
        self._method = settings.model_dump_json(include={"extra", "noon_utc", "coast_km"})
        self._reader = StepReader(grid, settings.coast_km)
        self._pieces = {
            rank: _source_pieces(source, catalogue)
            for rank, source in enumerate(settings.sources, 1)
            if isinstance(source, WeatherFiles)
        }
        self.forecast_ranks = standings.settle(settings, self._pieces)
        self.gives = [_variables_from(_quantities(pieces)) for pieces in self._pieces.values() if pieces]
        groups = defaultdict(list)
        for rank, pieces in self._pieces.items():
            for piece in pieces:
                groups[rank, piece.grid].append(piece)
        self._plans = [Plan(pieces, offset) for pieces in groups.values()]
        everything = [piece for pieces in groups.values() for piece in pieces]
        self._joint_plans = [Plan(everything, offset)] if len(groups) > 1 else []
        self._chosen: dict[date, Plan] = {}
        self._needed: list[str] = []

    def offers(self, names: Sequence[str], needed: Sequence[str]) -> dict[date, Offer]:
        wanted = _quantities_for(names)
        self._needed = _quantities_for(needed) or wanted
        offers: dict[date, Offer] = {}
        for plan in [*self._plans, *self._joint_plans] if wanted else []:
            for day, offer in plan.offers(self._needed, wanted, self._method):
                if day not in offers or plan not in self._joint_plans and offer.standing < offers[day].standing:
                    offers[day] = offer
                    self._chosen[day] = plan
        return offers

    def layers(self, day: date, names: Sequence[str], elevation: Elevation) -> dict[str, np.ndarray]:
        plan = self._chosen[day]
        used = plan.used(day)
        self._reader.keep_open(used)
        hours = _Hours(plan, day, self._reader, used[-1])
        values = DayValues(cache(hours.of), self._noon)
        regrid = self._reader.regridder(used[-1])
        layers = {}
        for name in names:
            if not made_from(name) or not all(plan.has(quantity, day) for quantity in made_from(name)):
                continue
            if name.endswith("direction"):
                # An angle cannot be interpolated, but its components can.
                u, v = (regrid(values.of(name.replace("direction", axis))) for axis in ("u10", "v10"))
                layers[name] = wind_direction(u, v)
            else:
                layers[name] = regrid(values.of(name))
        return layers

    def why_not(self, day: date | None) -> str:
        partial = [
            (one, lacking, number)
            for number, plan in enumerate(self._plans if self._needed else [])
            for one, lacking in plan.partial_days(self._needed).items()
            if day in (one, None)
        ]
        if not partial:
            return ""
        one, _, number = min(partial)
        lacks = f"on {one}, {self._plans[number].lacks(one, self._needed)}"
        if not self._clock.utc_offset:
            return lacks
        return (
            f"{lacks} (a day in {self._clock} takes the files of two UTC days; "
            "a cube that is built with `build.timezone: UTC` takes one)"
        )

    def refuse_lost_quantities(self) -> None:
        """An older forecast would otherwise stand in, unnoticed, for a quantity that the newest one lacks."""
        for pieces in filter(None, self._pieces.values()):
            newest = max(pieces, key=lambda piece: (piece.standing.run_hour, piece.hours[-1]))
            recent = [piece for piece in pieces if piece.hours[-1] >= newest.hours[-1] - LONGEST_STEP]
            if newest.run is not None and not newest.reanalysis:
                recent = [piece for piece in pieces if piece.run == newest.run]
            if lost := [name for name in self._needed if name not in _quantities(recent)]:
                raise FotiaError(f"{newest} lacks {listed(lost)}, and no other file has that up to the same hour.")

    def close(self) -> None:
        self._reader.keep_open([])


class _Hours:
    """A day's hourly values, in the window of one piece."""

    def __init__(self, plan: Plan, day: date, reader: StepReader, like: Piece) -> None:
        self._plan = plan
        self._day = day
        self._reader = reader
        self._like = like

    def of(self, quantity: str) -> np.ndarray:
        hours = self._plan.hours_of(self._day)
        timeline = self._plan.timelines[quantity]
        if quantity != "tp":
            return timeline.values(hours, self._read)
        is_known = timeline.covers(hours)
        known = timeline.values(hours[is_known], self._read)
        rain = np.zeros((24, *known.shape[1:]), np.float32)
        rain[is_known] = known
        # The sea stays empty.
        rain[~is_known] = 0 * known[0]
        files = listed((piece for piece in self._plan.used(self._day) if piece.quantity == "tp"), 3)
        unit, low, high = QUANTITIES["tp"]
        refuse_outside(rain.sum(axis=0), low, high, unit, f"tp for {self._day} in {files}")
        return rain

    def _read(self, numbers: np.ndarray, hours: np.ndarray) -> np.ndarray:
        changes = np.flatnonzero(np.diff(numbers)) + 1
        parts = zip(np.split(numbers, changes), np.split(hours, changes), strict=True)
        blocks = [self._read_piece(self._plan.pieces[same[0]], own_hours) for same, own_hours in parts]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _read_piece(self, piece: Piece, hours: np.ndarray) -> np.ndarray:
        values = self._reader.read(piece, hours, self._like, self._day)
        if piece.quantity != "rh":
            return values
        temperatures = self._plan.timelines["t2m"]
        if not temperatures.covers(hours).all():
            raise FotiaError(f"The relative humidity for {self._day} in {piece} has no t2m at the same steps.")
        return dew_point(temperatures.values(hours, self._read), values)


def _source_pieces(source: WeatherFiles, catalogue: Catalogue) -> list[Piece]:
    pieces = pieces_in(source.files, catalogue)
    if not pieces and (files := find_files(source.files)):
        raise FotiaError(f"{listed(files, 2)} holds no values of {listed(TIMELINE_OF)}.")
    # Where a source has both, the dew point is the more exact.
    dew_points = {(piece.run, hour) for piece in pieces if piece.quantity == "d2m" for hour in piece.hours[[0, -1]]}
    pieces = [
        piece
        for piece in pieces
        if piece.quantity != "rh" or not all((piece.run, hour) in dew_points for hour in piece.hours[[0, -1]])
    ]
    rain_conventions.settle([piece for piece in pieces if piece.quantity == "tp"], source.rain)
    return pieces


def _quantities(pieces: Sequence[Piece]) -> set[str]:
    return {TIMELINE_OF[piece.quantity] for piece in pieces}


def _quantities_for(names: Sequence[str]) -> list[str]:
    return [quantity for quantity in QUANTITIES if any(quantity in made_from(name) for name in names)]


def _variables_from(quantities: Collection[str]) -> dict[str, str]:
    return {name: unit for name, unit in UNITS.items() if made_from(name) and set(made_from(name)) <= set(quantities)}


def _noon_utc(grid: Grid) -> int:
    longitude, _ = grid.lonlat(grid.shape[0] // 2, grid.shape[1] // 2)
    return round(12 - float(longitude) / 15) % 24
