"""One run over a cube's sources: which days it gains, and what each source writes."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from fotia.base.days import Days, days_between, describe_days, parse_days
from fotia.base.derived_files import write_if_changed
from fotia.base.errors import FotiaError
from fotia.base.progress import log
from fotia.base.spreadsheet import write_csv
from fotia.datacube.build.built_profile import built_profile, feature_of
from fotia.datacube.build.fires.classes import ClassMaps
from fotia.datacube.build.fires.landsat import LandsatFires
from fotia.datacube.build.fires.ledger import Ledger
from fotia.datacube.build.fires.settings import LandsatMasks
from fotia.datacube.build.fires.source import ListedFires
from fotia.datacube.build.layers.rasters import DatedRasters
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.source import DailySource
from fotia.datacube.build.static import static_sources
from fotia.datacube.build.update import Changes, Update
from fotia.datacube.build.weather.fire_weather import FireWeatherSource, input_names
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.build.weather.source import SOURCES_ATTRIBUTE, WeatherSource
from fotia.datacube.cube import PROFILE_ATTRIBUTE
from fotia.datacube.day_clock import OFFSET_ATTRIBUTE, DayClock
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import Catalogue
from fotia.datacube.stack import Stack


class Assembly:
    def __init__(
        self, settings: BuildSettings, path: Path, grid: Grid, old: Stack | None, fwi: FwiSettings | None
    ) -> None:
        """`old` is the cube as it stands, if there is one."""
        self._settings = settings
        self._path = path
        self._grid = grid
        self._old = old
        self._fwi = fwi or FwiSettings()
        self._old_attrs = old.attrs if old else {}
        self._clock = self._day_clock()
        self._catalogue = Catalogue(path)

    def run(self, days: Days, only: Literal["inputs", "outcomes"] | None = None) -> Changes:
        settings = self._settings
        held = self._old.days if self._old else []
        with ExitStack() as opened:
            weather = None
            if settings.weather and only != "outcomes":
                weather = opened.enter_context(closing(self.weather()))
            earlier_profile = json.loads(self._old_attrs.get(PROFILE_ATTRIBUTE, "{}"))
            profile = built_profile(settings, earlier_profile, weather.inputs if weather else {})
            attrs = {PROFILE_ATTRIBUTE: profile.model_dump_json(), OFFSET_ATTRIBUTE: self._clock.utc_offset}
            others = [] if only == "outcomes" else list(self._rasters())
            others += [] if only == "inputs" else self._outcomes()
            self._catalogue.save()
            new_days = [] if only == "outcomes" else _new_days(parse_days(days), held, weather, others)
            update = Update(self._path, self._grid, self._old, new_days)
            for static in [] if only == "outcomes" else static_sources(settings, self._grid):
                update.take_static(static)
            fwi = self._take_weather(update, weather, attrs) if weather else None
            for source in others:
                update.take(source)
            changes = update.write(attrs, settings.compress)
        for source in others:
            if isinstance(source, ListedFires):
                source.save()
        if weather:
            weather.warn_of_gaps(profile.daily)
        if fwi:
            fwi.warn_if_unsettled()
        tables = [rows for source in others if isinstance(source, ListedFires | ClassMaps) for rows in source.unused]
        return replace(changes, unused=_list_unused(self._path, tables, update.days)) if tables else changes

    def weather(self) -> WeatherSource:
        settings = self._settings
        assert settings.weather
        fwi_inputs = input_names(self._fwi) if settings.fwi else []
        return WeatherSource(settings.weather, self._grid, self._clock, self._catalogue, fwi_inputs, self._old)

    def _day_clock(self) -> DayClock:
        """A cube keeps the days that it was built with."""
        offset = self._settings.utc_offset
        if self._old is None:
            longitude, _ = self._grid.lonlat(self._grid.shape[0] // 2, self._grid.shape[1] // 2)
            return DayClock.at_longitude(float(longitude)) if offset is None else DayClock(offset)
        clock = DayClock.of_cube(self._old_attrs)
        if offset not in (None, clock.utc_offset):
            raise FotiaError(
                f"The days of {self._path} are in {clock}, and `build.timezone` gives {DayClock(offset or 0)}. "
                f"Set it to {clock.utc_offset:g}, or build a new cube."
            )
        return clock

    def _take_weather(self, update: Update, weather: WeatherSource, attrs: dict[str, Any]) -> FireWeatherSource | None:
        attrs[SOURCES_ATTRIBUTE] = json.dumps(weather.source_names(self._path))
        stamps = update.take(weather, weather.stored_offers(self._path))
        if not self._settings.fwi:
            return None
        units = {name: stored.attrs["units"] for name, stored in weather.variables.items()}
        stored = stored_offers(self._old, FireWeatherSource.name)
        fwi = FireWeatherSource(self._fwi, self._grid, stamps, units, stored, weather)
        update.take(fwi, stored)
        return fwi

    def _rasters(self) -> Iterator[DailySource]:
        for name, raster in self._settings.daily.items():
            source = DatedRasters(name, raster, feature_of(name, raster), self._grid, self._catalogue)
            source.keep_format_1_days(stored_offers(self._old, name))
            yield source

    def _outcomes(self) -> Iterator[DailySource]:
        for name, fires in self._settings.fires.items():
            if isinstance(fires, LandsatMasks):
                yield LandsatFires(name, fires, self._grid, self._catalogue, self._clock)
            else:
                yield ListedFires(name, fires, self._grid, self._clock, Ledger(self._path, name, self._grid, self._old))
        for name, classes in self._settings.classes.items():
            yield ClassMaps(name, classes, self._grid)


def _new_days(
    asked: list[date], held: list[date], weather: WeatherSource | None, others: list[DailySource]
) -> list[date]:
    """Weather sets the pace, and every new day must have it. A composite, which lasts into the future, never does."""
    if weather and not asked:
        weather.refuse_lost_variables()
    leading = [weather] if weather else [source for source in others if not isinstance(source, DatedRasters)]
    offered = {day for source in leading for day in source.offers}
    if not (asked or held or offered):
        raise FotiaError(
            f"There is no whole day of weather: {weather.why_none()}." if weather else "Give the cube's `days`."
        )
    if not asked and offered:
        first = held[-1] + timedelta(1) if held else min(offered)
        asked = days_between(first, max(offered)) if first <= max(offered) else []
    if weather and (partial := weather.why_not(max([*held[-1:], *asked]) + timedelta(1))):
        log.info("The next day is not whole: %s.", partial)
    if weather and (lacking := sorted(set(asked) - set(held) - offered)):
        raise FotiaError(
            f"The weather for {describe_days(lacking)} is missing: {weather.why_not(lacking[0]) or 'no file has it'}. "
            "To leave days out, such as a winter, name the others with --days."
        )
    return asked


def _list_unused(cube: Path, tables: list[pd.DataFrame], days: list[date]) -> pd.DataFrame:
    """Rows of days that the cube does not hold are no loss to it."""
    unused = pd.concat(tables, ignore_index=True)
    unused = unused[unused["date"].isna() | unused["date"].isin(days)]
    with write_if_changed(cube.with_name(f"{cube.name}.unused.csv")) as scratch:
        write_csv(scratch, unused.assign(file=unused["file"].map(lambda file: Path(file).name)))
    return unused
