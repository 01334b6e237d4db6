"""Building a cube, appending to it, and computing its FWI."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

import pandas as pd

from fotia.base.days import Days, days_between, describe_days, parse_days
from fotia.base.derived_files import write_if_changed
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.base.files import exclusive
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.base.spreadsheet import write_csv
from fotia.datacube.build.built_profile import built_profile, feature_of
from fotia.datacube.build.fires.classes import ClassMaps
from fotia.datacube.build.fires.landsat import LandsatFires
from fotia.datacube.build.fires.listed import ListedFires
from fotia.datacube.build.fires.settings import LandsatMasks
from fotia.datacube.build.layers.rasters import DatedRasters
from fotia.datacube.build.settings import BuildSettings
from fotia.datacube.build.source import DailySource
from fotia.datacube.build.static import static_sources
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.build.update import Changes, Update, open_built, stored_offers
from fotia.datacube.build.weather import source as weather
from fotia.datacube.build.weather.fire_weather import FireWeatherSource, input_names
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.build.weather.source import WeatherSource
from fotia.datacube.cube import PROFILE_ATTRIBUTE
from fotia.datacube.grid import Grid
from fotia.datacube.profile import Profile
from fotia.datacube.readers.catalogue import Catalogue, require_files
from fotia.datacube.stack import Stack


def build_cube(settings: BuildSettings, out: str | Path, fwi: FwiSettings | None = None) -> Changes:
    """Make a new cube: Zarr if the name ends in .zarr, else netCDF. It carries its own profile."""
    if settings.grid is None:
        raise FotiaError("Give the cube's `grid` and sources under `build` in the project file.")
    with exclusive(Path(out)):
        require_own(Path(out))
        for files in [*settings.daily.values(), *settings.classes.values(), *list(settings.fires.values())[:1]]:
            require_files(files.files)
        profile, grid = built_profile(settings, {}), target_grid(settings.grid)
        return _bring_up_to_date(settings, profile, Path(out), grid, None, settings.days, fwi)


def append_cube(
    settings: BuildSettings,
    cube: str | Path,
    fwi: FwiSettings | None = None,
    days: Days = (),
    only: Literal["inputs", "outcomes"] | None = None,
) -> Changes:
    """Add the days that the weather now reaches, or just `days`, and renew what newer files have changed.

    `only` takes just what a map needs, or just the fires and classes of the days that the cube has.
    """
    if not settings.model_fields_set:
        raise FotiaError("Give the cube's sources under `build` in the project file.")
    with exclusive(Path(cube)), closing(open_built(Path(cube))) as old:
        # A file that the grid was taken from need not have been kept.
        if settings.grid and not settings.grid.like and not target_grid(settings.grid).matches(old.grid):
            raise FotiaError(f"{cube} has another grid than `build.grid` gives: {old.grid}. Build a new cube for that.")
        profile = built_profile(settings, json.loads(old.attrs.get(PROFILE_ATTRIBUTE, "{}")))
        if only == "inputs":
            settings = settings.updated(fires={}, classes={})
        elif only == "outcomes":
            settings, days = BuildSettings().updated(fires=settings.fires, classes=settings.classes), old.days[-1]
        return _bring_up_to_date(settings, profile, Path(cube), old.grid, old, days, fwi)


def update_fwi(cube: str | Path, settings: FwiSettings | None = None, crs: str | None = None) -> Changes:
    """Compute the days that are new or whose weather has changed: in a built cube, or into `settings.out`."""
    settings = settings or FwiSettings()
    out = settings.out or Path(cube)
    with exclusive(out), ExitStack() as opened:
        source = opened.enter_context(closing(Stack(cube, crs)))
        stamps: dict[date, object] = dict(stored_offers(source, weather.NAME))
        if not (stamps or settings.out):
            extremes = "" if all(name in source for name in input_names(settings)) else " --extremes"
            raise FotiaError(
                f"{cube} has no weather from `fotia cube build`, so its FWI goes into a cube of its own. "
                f"Run `fotia cube fwi --cube {cube}{extremes} --out fwi.zarr`."
            )
        old = opened.enter_context(closing(open_built(out))) if out.exists() else None
        if (
            old
            and settings.out
            and not (old.grid.matches(source.grid) and "fwi_stamp" in old and "weather_stamp" not in old)
        ):
            raise FotiaError(f"{out} is not the FWI of a cube on this grid. Choose another name.")
        names = [name for name in input_names(settings) if name in source]
        if not stamps:
            days = (day for day in source.days if all(source.has(name, day) for name in names))
            stamps = {day: digest(*(source.read(name, day) for name in names)) for day in days}
        units = {name: source.variable(name).attrs.get("units") for name in names}
        update = Update(out, source.grid, old, stamps)
        update.take(FireWeatherSource(settings, source.grid, stamps, units))
        return update.write({}, compress=True, read=source.read)


def _bring_up_to_date(
    settings: BuildSettings,
    profile: Profile,
    path: Path,
    grid: Grid,
    old: Stack | None,
    days: Days,
    fwi: FwiSettings | None,
) -> Changes:
    catalogue = Catalogue(path)
    with ExitStack() as opened:
        hourly = WeatherSource(settings.weather, grid, catalogue) if settings.weather else None
        if hourly:
            opened.callback(hourly.close)
        others = list(_other_sources(settings, grid, catalogue))
        catalogue.save()
        update = Update(path, grid, old, _new_days(parse_days(days), old.days if old else [], hourly, others))
        for static in static_sources(settings, grid):
            update.take_static(static)
        if hourly:
            stamps = update.take(hourly)
            if settings.fwi:
                units = {name: stored.attrs["units"] for name, stored in hourly.variables.items()}
                update.take(FireWeatherSource(fwi or FwiSettings(), grid, stamps, units))
        for source in others:
            update.take(source)
        changes = update.write({PROFILE_ATTRIBUTE: profile.model_dump_json()}, settings.compress)
    tables = [rows for source in others if isinstance(source, ListedFires | ClassMaps) for rows in source.unused]
    return replace(changes, unused=_list_unused(path, tables, update.days)) if tables else changes


def _other_sources(settings: BuildSettings, grid: Grid, catalogue: Catalogue) -> Iterator[DailySource]:
    for name, raster in settings.daily.items():
        yield DatedRasters(name, raster, feature_of(name, raster), grid, catalogue)
    for name, fires in settings.fires.items():
        yield (
            LandsatFires(name, fires, grid, catalogue)
            if isinstance(fires, LandsatMasks)
            else ListedFires(name, fires, grid)
        )
    for name, classes in settings.classes.items():
        yield ClassMaps(name, classes, grid)


def _new_days(
    asked: list[date], held: list[date], hourly: WeatherSource | None, others: list[DailySource]
) -> list[date]:
    """Weather sets the pace, and every new day must have it. A composite, which lasts into the future, never does."""
    if hourly and not asked:
        hourly.refuse_lost_variables()
    leading = [hourly] if hourly else [source for source in others if not isinstance(source, DatedRasters)]
    offered = {day for source in leading for day in source.offers}
    if not (asked or held or offered):
        raise FotiaError(
            f"There is no whole day of weather: {hourly.why_none()}." if hourly else "Give the cube's `days`."
        )
    if not asked and offered and max(offered) >= (first := held[-1] + timedelta(1) if held else min(offered)):
        asked = days_between(first, max(offered))
    if hourly and (partial := hourly.why_not(max([*held[-1:], *asked]) + timedelta(1))):
        log.info("The next day is not whole: %s.", partial)
    if hourly and (lacking := sorted(set(asked) - set(held) - offered)):
        raise FotiaError(
            f"The weather for {describe_days(lacking)} is missing: {hourly.why_not(lacking[0]) or 'no file has it'}. "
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
