"""The weather source: which variables the cube holds, and which origin gives each day."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np

from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.source import Offer, ReadLayer
from fotia.datacube.build.weather.daily.grids import GridWeather
from fotia.datacube.build.weather.daily.stations import StationWeather
from fotia.datacube.build.weather.origin import Origin, moment_of
from fotia.datacube.build.weather.settings import DailyGrids, Stations, Weather
from fotia.datacube.build.weather.steps.weather import StepWeather
from fotia.datacube.build.weather.variables import FOR_FWI, FOR_MODELS, NOON_RAIN, UNITS
from fotia.datacube.day_clock import DayClock
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import Catalogue
from fotia.datacube.stack import Stack
from fotia.datacube.writer import Stored

NAME = "weather"
# A hash of each source's `files`, in the order that the stored ranks refer to.
SOURCES_ATTRIBUTE = "fotia_weather_sources"


class WeatherSource:
    """Each day comes from the best origin that has all of it."""

    name = NAME

    def __init__(
        self,
        settings: Weather,
        grid: Grid,
        clock: DayClock,
        catalogue: Catalogue,
        fwi_inputs: Sequence[str] = (),
        old: Stack | None = None,
    ) -> None:
        """`old` is the cube as it stands."""
        held = old.daily_names if old and f"{NAME}_stamp" in old else []
        self._old = old
        self._settings = settings
        self._grid = grid
        self._steps = StepWeather(settings, grid, clock, catalogue)
        self._origins: list[Origin] = [self._steps]
        for rank, source in enumerate(settings.sources, 1):
            if isinstance(source, Stations):
                self._origins.append(StationWeather(source, rank, grid))
            elif isinstance(source, DailyGrids):
                self._origins.append(GridWeather(source, rank, grid, settings.coast_km, catalogue))
        units = self._stored_units(fwi_inputs, held)
        self.variables = {name: Stored(attrs={"units": unit, "long_name": name}) for name, unit in units.items()}
        # A model can rely only on what every source has.
        givers = [gives for origin in self._origins for gives in origin.gives]
        common = [name for name in FOR_MODELS if name in units and all(name in gives for gives in givers)]
        if held and len(givers) < len(settings.sources):
            # What a source without files has is not known now, so the cube's profile stays as it is.
            common = []
        self.inputs = {name: units[name] for name in [*common, *settings.extra]}
        needed = [name for name in units if name != "max_sp" or name in settings.extra]
        self.offers: dict[date, Offer] = {}
        self._chosen: dict[date, Origin] = {}
        for origin in self._origins:
            for day, offer in origin.offers(list(units), needed).items():
                if day not in self.offers or offer.standing < self.offers[day].standing:
                    self.offers[day] = offer
                    self._chosen[day] = origin
        self._elevation: np.ndarray | None = None
        self._days_without: dict[str, list[date]] = {name: [] for name in units}

    def source_names(self, cube: Path) -> list[str]:
        """A name for each source that outlasts reordering them, and moving the project."""
        folder = cube.absolute().parent
        patterns = ([path.absolute() for path in source.files] for source in self._settings.sources)
        return [
            digest([(path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix() for path in paths])
            for paths in patterns
        ]

    def stored_offers(self, cube: Path) -> dict[date, Offer]:
        """The cube's record of its weather, with the ranks that its sources have now."""
        stated = self._old.attrs.get(SOURCES_ATTRIBUTE) if self._old else None
        names = self.source_names(cube)
        ranks = {
            rank: names.index(name) + 1 for rank, name in enumerate(json.loads(stated or "[]"), 1) if name in names
        }
        records = {}
        for day, record in stored_offers(self._old, NAME).items():
            rank = ranks.get(record.rank, record.rank)
            if rank != record.rank:
                is_forecast = rank in self._steps.forecast_ranks
                record = replace(record, rank=rank, forecast_at=record.forecast_at or _long_ago(is_forecast))
            offer = self.offers.get(day)
            # Format 1 marks no day as preliminary, so any may be one for which its own source has no better.
            if stated is None and offer and offer.preliminary and offer.rank == rank:
                record = replace(record, preliminary=True)
            records[day] = record
        return records

    def layers(self, day: date, read: ReadLayer) -> dict[str, np.ndarray]:
        layers = self.some_layers(day, read, list(self.variables))
        for name, days in self._days_without.items():
            if name not in layers:
                days.append(day)
        # What another origin left of the rain to noon would be taken for this one's.
        blank = np.broadcast_to(np.float32(np.nan), self._grid.shape)
        return {name: blank for name in NOON_RAIN if name in self.variables} | layers

    def some_layers(self, day: date, read: ReadLayer, names: Sequence[str]) -> dict[str, np.ndarray]:
        return self._chosen[day].layers(day, names, lambda: self._heights(day, read))

    def why_not(self, day: date | None) -> str:
        """What keeps a day from being offered, if some file has part of it. Without a day, the first such."""
        reasons = () if day in self.offers else (origin.why_not(day) for origin in self._origins)
        return next(filter(None, reasons), "")

    def why_none(self) -> str:
        patterns = listed(path for source in self._settings.sources for path in source.files)
        return self.why_not(None) or f"no file of {patterns} has one"

    def refuse_lost_variables(self) -> None:
        self._steps.refuse_lost_quantities()

    def warn_of_gaps(self, inputs: Collection[str]) -> None:
        for name, days in self._days_without.items():
            if days and name in inputs:
                log.warning("The weather for %s has no %s, which a model may need.", describe_days(days), name)

    def close(self) -> None:
        for origin in self._origins:
            origin.close()

    def _stored_units(self, fwi_inputs: Sequence[str], held: Sequence[str]) -> dict[str, str]:
        """The standard variables that there is weather for, and all that the settings name."""
        stepped = {name: unit for gives in self._steps.gives for name, unit in gives.items()}
        named = {name: unit for origin in self._origins[1:] for gives in origin.gives for name, unit in gives.items()}
        known = UNITS | named
        if unknown := [name for name in self._settings.extra if name not in known]:
            raise FotiaError(f"No weather variable is called {listed(unknown)}. Choose from {listed(known, 50)}.")
        standard = [name for name in (*FOR_MODELS, *FOR_FWI) if name in (held or stepped)]
        # Steps that lack what the FWI needs are refused by name, once the days are known.
        has_steps = any(source.kind == "steps" for source in self._settings.sources)
        for_fwi = [name for name in fwi_inputs if name in known and has_steps]
        return {name: known[name] for name in [*standard, *for_fwi, *named, *self._settings.extra]}

    def _heights(self, day: date, read: ReadLayer) -> np.ndarray:
        if self._elevation is None:
            name = self._settings.elevation
            heights = read(name, day)
            if np.isnan(heights).all():
                raise FotiaError(
                    f"A weather source has a `height`, but the cube has no {name} to go with it. "
                    "Add that under `static`, or name the cube's elevation as `weather.elevation`."
                )
            # Elevation models leave the sea empty, or give its floor.
            self._elevation = np.maximum(np.nan_to_num(heights), -430).astype(np.float32)
        return self._elevation


def _long_ago(is_forecast: bool) -> datetime | None:
    """A day that turns out to be a forecast of unknown age gives way to any other."""
    return moment_of(1) if is_forecast else None
