"""The weather source: which files give each day, and that day on the cube's grid."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.source import Offer, ReadLayer, recipe, stamp
from fotia.datacube.build.weather import daily_weather
from fotia.datacube.build.weather.hourly import VARIABLES, HourlyFile, Piece, pieces_of
from fotia.datacube.build.weather.regrid import Regridder
from fotia.datacube.build.weather.settings import Weather, WeatherFiles
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import Catalogue, find_files
from fotia.datacube.writer import Stored

NAME = "weather"

_WHOLE_DAY = (1 << 24) - 1


@dataclass
class _Candidate:
    """The files of one source and one grid that touch a day, the newest last, and the steps that they have."""

    rank: int
    rain: str
    pieces: list[Piece] = field(default_factory=list)
    held: list[int] = field(default_factory=list)
    steps: dict[str, int] = field(default_factory=lambda: dict.fromkeys(VARIABLES, 0))

    def add(self, piece: Piece, steps: int) -> None:
        self.pieces.append(piece)
        self.held.append(steps)
        for name in piece.variables:
            # An hour's share of a running total takes the step before it too. Rain at 00:00 is yesterday's.
            usable = steps & steps << 1 if name == "tp" and self.rain == "since-start" else steps
            self.steps[name] |= usable | (name == "tp")

    def lacking(self) -> dict[str, int]:
        return {name: absent for name, steps in self.steps.items() if (absent := _WHOLE_DAY & ~steps)}

    def oldest_needed(self) -> Piece:
        newer = _Candidate(self.rank, self.rain)
        for piece, steps in zip(self.pieces[::-1], self.held[::-1], strict=True):
            newer.add(piece, steps)
            if not newer.lacking():
                break
        return piece


class WeatherSource:
    """A day comes from the first source that has all its hours; in a source, an hour from the file that starts last."""

    name = NAME

    def __init__(self, settings: Weather, grid: Grid, catalogue: Catalogue) -> None:
        if unknown := [name for name in settings.extra if name not in daily_weather.UNITS]:
            raise FotiaError(
                f"No weather variable is called {listed(unknown)}. Choose from {listed(daily_weather.UNITS, 40)}."
            )
        self._settings, self._grid = settings, grid
        self._noon = _noon_utc(grid) if settings.noon_utc is None else settings.noon_utc
        names = [*daily_weather.FOR_MODELS, *daily_weather.FOR_FWI, *settings.extra]
        self.variables = {name: Stored(attrs={"units": daily_weather.UNITS[name], "long_name": name}) for name in names}
        self._pieces = [_pieces_in(source, catalogue) for source in settings.sources]
        self._candidates = _candidates(settings, self._pieces)
        self._chosen: dict[date, _Candidate] = {}
        for day, candidates in self._candidates.items():
            if complete := [candidate for candidate in candidates if not candidate.lacking()]:
                self._chosen[day] = min(
                    complete, key=lambda candidate: (candidate.rank, -candidate.pieces[-1].runs[0][0])
                )
        method = recipe(settings)
        self.offers = {
            day: Offer(
                stamp(method, chosen.rain, [piece.content for piece in chosen.pieces]),
                chosen.rank,
                self._forecast_on(day, chosen),
            )
            for day, chosen in self._chosen.items()
        }
        self._open: dict[Piece, HourlyFile] = {}
        self._regridders: dict[str, Regridder] = {}

    def why_not(self, day: date) -> str:
        """What keeps a day from being offered, if some file has part of it."""
        touching = [
            one for one in self._candidates.get(day, []) if any(steps & _WHOLE_DAY > 1 for steps in one.steps.values())
        ]
        if day in self.offers or not touching:
            return ""
        best = min(touching, key=lambda candidate: sum(absent.bit_count() for absent in candidate.lacking().values()))
        gaps = defaultdict(list)
        for name, absent in best.lacking().items():
            hours = [f"{hour:02}" for hour in range(24) if absent >> hour & 1]
            gaps["" if len(hours) >= 23 else f" at {listed(hours, 4)} UTC"].append(name)
        lacks = "; ".join(listed(names) + hours for hours, names in gaps.items())
        return f"on {day}, {listed(best.pieces, 2)} lacks {lacks}"

    def refuse_lost_variables(self) -> None:
        """An older forecast would otherwise stand in, unnoticed, for a variable that the newest one lacks."""
        for pieces in filter(None, self._pieces):
            newest = max(pieces, key=lambda piece: piece.runs[-1][1])
            recent = [piece for piece in pieces if piece.runs[-1][1] >= newest.runs[-1][1] - 1]
            if lost := [name for name in VARIABLES if not any(name in piece.variables for piece in recent)]:
                raise FotiaError(f"{newest} lacks {listed(lost)}, and no other file has that up to the same hour.")

    def why_none(self) -> str:
        patterns = listed(path for source in self._settings.sources for path in source.files)
        return next(filter(None, map(self.why_not, sorted(self._candidates))), f"no file of {patterns} has one")

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        chosen = self._chosen[day]
        self._keep_open(chosen.pieces)
        regrid = self._regridder(chosen.pieces[0])
        hourly = {name: self._hourly(name, day, chosen, regrid.window) for name in VARIABLES}
        names = [name for name in self.variables if name != "max_wind_direction"]
        # An angle cannot be interpolated, but its components can.
        components = ["max_wind_u10", "max_wind_v10"] if len(names) < len(self.variables) else []
        coarse = daily_weather.daily_variables(hourly, self._noon, [*names, *components])
        layers = {name: regrid(values) for name, values in coarse.items()}
        if components:
            layers["max_wind_direction"] = daily_weather.wind_direction(*(layers[name] for name in components))
        return {name: layers[name] for name in self.variables}

    def close(self) -> None:
        self._keep_open([])

    def _forecast_on(self, day: date, chosen: _Candidate) -> date | None:
        """A forecast is in the last of several sources, or was saved before the day was over.

        It was made no later than its first hour, nor than it was saved.
        """
        piece = chosen.oldest_needed()
        moments = piece.runs[0][0] * 3600, piece.path.stat().st_mtime
        first, saved = (np.datetime64(int(moment), "s").item().date() for moment in moments)
        return min(first, saved) if saved <= day or 1 < chosen.rank == len(self._settings.sources) else None

    def _hourly(self, name: str, day: date, chosen: _Candidate, window: tuple[slice, ...]) -> np.ndarray:
        pieces = [piece for piece in chosen.pieces if name in piece.variables]
        files, label = [self._open[piece].day(name, day, window) for piece in pieces], listed(pieces, 3)
        values = (
            daily_weather.hourly_rain(files, chosen.rain, day, label)
            if name == "tp"
            else daily_weather.overlay(files)[:24]
        )
        missing = np.isnan(values[:23] if name == "tp" else values)
        if missing.all() or (missing.any(axis=0) != missing.all(axis=0)).any():
            raise FotiaError(f"{name} for {day} in {label} has missing values, other than the sea's.")
        return values

    def _keep_open(self, pieces: list[Piece]) -> None:
        for piece in self._open.keys() - set(pieces):
            self._open.pop(piece).close()
        for piece in pieces:
            if piece not in self._open:
                self._open[piece] = HourlyFile(piece.path, piece.member)

    def _regridder(self, piece: Piece) -> Regridder:
        if piece.grid not in self._regridders:
            source = self._open[piece].layout.grid
            self._regridders[piece.grid] = Regridder(source, self._grid, self._settings.coast_km, str(piece))
        return self._regridders[piece.grid]


def _pieces_in(source: WeatherFiles, catalogue: Catalogue) -> list[Piece]:
    pieces = (piece for path in find_files(source.files) for piece in pieces_of(path, catalogue) if piece.runs)
    return sorted(pieces, key=lambda piece: piece.runs[0][0])


def _candidates(settings: Weather, pieces: list[list[Piece]]) -> dict[date, list[_Candidate]]:
    found: dict[date, dict[tuple[int, str], _Candidate]] = defaultdict(dict)
    for rank, source in enumerate(settings.sources, 1):
        for piece in pieces[rank - 1]:
            for day, steps in piece.steps_by_day().items():
                found[day].setdefault((rank, piece.grid), _Candidate(rank, source.rain)).add(piece, steps)
    return {day: list(candidates.values()) for day, candidates in found.items()}


def _noon_utc(grid: Grid) -> int:
    longitude, _ = grid.lonlat(grid.shape[0] // 2, grid.shape[1] // 2)
    return round(12 - float(longitude) / 15) % 24
