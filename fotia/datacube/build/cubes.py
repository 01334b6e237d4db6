"""Building a cube, appending to it, and computing its FWI."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

from fotia.base.days import Days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.base.files import exclusive
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.datacube.build.assembly import Assembly
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.settings import BuildOptions, BuildSettings
from fotia.datacube.build.target_grid import target_grid
from fotia.datacube.build.update import FORMAT_ATTRIBUTE, Changes, Update, open_built
from fotia.datacube.build.weather import fire_weather
from fotia.datacube.build.weather import source as weather
from fotia.datacube.build.weather.fire_weather import FireWeatherSource, input_names
from fotia.datacube.build.weather.settings import FwiOptions, FwiSettings
from fotia.datacube.day_clock import OFFSET_ATTRIBUTE, DayClock
from fotia.datacube.grid import Grid
from fotia.datacube.profile import ProfileLike, load_profile
from fotia.datacube.readers.catalogue import require_files
from fotia.datacube.stack import Stack

Sources = BuildSettings | Mapping[str, Any]


@lists_options(BuildSettings)
def build_cube(
    settings: Sources, out: str | Path, fwi: FwiSettings | None = None, **options: Unpack[BuildOptions]
) -> Changes:
    """Make a new cube: Zarr if the name ends in .zarr, else netCDF. It carries its own profile.

    `settings` is a project's `build` section, which the options override, and `fwi` its `fwi` section.

    Example:
        project = fotia.load_project()
        print(fotia.build_cube(project.build, "july.zarr", project.fwi, days="2024-07-01..2024-07-31"))
    """
    (settings,) = with_options(options, BuildSettings.of(settings))
    if settings.grid is None:
        raise FotiaError("Give the cube's `grid` and sources under `build` in the project file.")
    with exclusive(Path(out)):
        require_own(Path(out))
        for files in [*settings.daily.values(), *settings.classes.values(), *list(settings.fires.values())[:1]]:
            require_files(files.files)
        return Assembly(settings, Path(out), target_grid(settings.grid), None, fwi).run(settings.days)


def append_cube(
    settings: Sources,
    cube: str | Path,
    fwi: FwiSettings | None = None,
    days: Days = (),
    only: Literal["inputs", "outcomes"] | None = None,
) -> Changes:
    """Add the days that the weather now reaches, or just `days`, and renew what newer files have changed.

    `only` takes just what a map needs, or just the fires and classes of the days that the cube has.

    Example:
        project = fotia.load_project()
        print(fotia.append_cube(project.build, project.cube, project.fwi))
    """
    settings = BuildSettings.of(settings)
    if not settings.model_fields_set:
        raise FotiaError("Give the cube's sources under `build` in the project file.")
    with exclusive(Path(cube)), closing(open_built(Path(cube))) as old:
        # A file that the grid was taken from need not have been kept.
        if settings.grid and not settings.grid.like and not target_grid(settings.grid).matches(old.grid):
            raise FotiaError(f"{cube} has another grid than `build.grid` gives: {old.grid}. Build a new cube for that.")
        return Assembly(settings, Path(cube), old.grid, old, fwi).run(days, only)


@lists_options(FwiSettings)
def update_fwi(
    cube: str | Path,
    settings: FwiSettings | None = None,
    *,
    profile: ProfileLike | None = None,
    extremes: bool = False,
    sources: Sources | None = None,
    **options: Unpack[FwiOptions],
) -> Changes:
    """Compute the FWI of the days that are new or whose weather has changed: in a built cube, or into `out`.

    `extremes` takes the day's extremes for noon weather. `sources` is a project's `build` section, whose weather
    before a season's first day spins the codes up. `profile` gives the `crs` of a cube that names none.

    Example:
        print(fotia.update_fwi("cube.nc", extremes=True, out="fwi.zarr"))
    """
    (settings,) = with_options(options, settings or FwiSettings())
    settings = settings.updated(weather="extremes" if extremes else None)
    out = settings.out or Path(cube)
    with exclusive(out), ExitStack() as opened:
        source = opened.enter_context(closing(Stack(cube, load_profile(profile).crs)))
        names = [name for name in input_names(settings, source.daily_names) if name in source]
        stamps: dict[date, object] = dict(stored_offers(source, weather.NAME))
        if not (stamps or settings.out):
            advice = "" if names == input_names(settings, source.daily_names) else " --extremes"
            raise FotiaError(
                f"{cube} has no weather from `fotia cube build`, so its FWI goes into a cube of its own. "
                f"Run `fotia cube fwi --cube {cube}{advice} --out fwi.zarr`."
            )
        if settings.out:
            require_own(out, partial(_not_the_fwi_on, source.grid))
        old = opened.enter_context(closing(open_built(out))) if out.exists() and _holds_anything(out) else None
        files = None
        if stamps and sources and (build := BuildSettings.of(sources)).weather:
            files = opened.enter_context(closing(Assembly(build, Path(cube), source.grid, source, settings).weather()))
        if not stamps:
            days = (day for day in source.days if all(source.has(name, day) for name in names))
            stamps = {day: digest(*(source.read(name, day) for name in names)) for day in days}
        units = {name: source.variable(name).attrs.get("units") for name in names}
        fwi = FireWeatherSource(settings, source.grid, stamps, units, stored_offers(old, fire_weather.NAME), files)
        update = Update(out, source.grid, old, stamps)
        update.take(fwi)
        attrs = {OFFSET_ATTRIBUTE: DayClock.of_cube(source.attrs).utc_offset}
        changes = update.write(attrs, compress=True, read=source.read if settings.out else None)
        fwi.warn_if_unsettled()
        return changes


def _holds_anything(path: Path) -> bool:
    return not path.is_dir() or any(path.iterdir())


def _not_the_fwi_on(grid: Grid, path: Path) -> str | None:
    with closing(Stack(path)) as cube:
        if FORMAT_ATTRIBUTE not in cube.attrs:
            return "was not made by `fotia cube fwi`, and fotia changes no other cube"
        is_fwi_alone = "fwi_stamp" in cube and "weather_stamp" not in cube
        return None if is_fwi_alone and cube.grid.matches(grid) else "is not the FWI of a cube on this grid"
