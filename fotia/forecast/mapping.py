"""Daily maps, to files or to memory."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Unpack

import pandas as pd
import xarray as xr

from fotia.base.cluster import over_days
from fotia.base.days import Days, day_ranges, describe_days, parse_days
from fotia.base.errors import FotiaError
from fotia.base.files import exclusive
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log, progress
from fotia.datacube.cube import Cube, open_with_fallback
from fotia.datacube.grid import Grid
from fotia.datacube.inputs import MissingInput
from fotia.datacube.netcdf import write_netcdf
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.forecast.map_file import MapOrigin, map_dataset, map_path, stored_origin
from fotia.forecast.mapper import Mapper
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings


@lists_options(EngineSettings)
def predict(
    cube: Cube | Source,
    model: Model | str | Path,
    days: Days = "latest",
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[EngineOptions],
) -> xr.Dataset:
    """The days' maps in memory, as their files would hold them.

    Example:
        maps = fotia.predict("cube.nc", "model", "2021-07-20..2021-07-22")
        print(maps.fire_probability.max().item())
    """
    (engine,) = with_options(options, EngineSettings())
    model = load_model(model)
    mapper = Mapper(open_for(model, cube, profile), engine)
    maps = [map_dataset(mapper.map(model, day)) for day in progress(_days(days, mapper.cube), "Mapping")]
    return xr.concat(maps, "time", data_vars="minimal", join="exact", combine_attrs="drop_conflicts")


@lists_options(EngineSettings)
def write_maps(
    cube: Cube | Source,
    model: Model | str | Path,
    days: Days = "latest",
    out: str | Path = "maps",
    *,
    profile: ProfileLike | None = None,
    overwrite: bool = False,
    **options: Unpack[EngineOptions],
) -> pd.DataFrame:
    """Write `out/<day>.nc` for each day, skipping those already made from the same model and inputs.

    A map whose inputs have changed is made again; a file of another model only with `overwrite`.
    Days without inputs raise an error once the others are written. Returns `date`, `path` and `written`.

    Example:
        fotia.write_maps("cube.nc", "model", "2021-07-20..2021-07-22", "maps")
    """
    (settings,) = with_options(options, EngineSettings())
    model = load_model(model)
    folder = Path(out).absolute()
    cube = open_for(model, cube, profile)
    model.features.require_in(cube)
    wanted = _days(days, cube)
    with exclusive(folder / "maps"):
        made_from = {}
        for day in wanted:
            path = map_path(folder, day)
            if origin := stored_origin(path):
                require_own(path, partial(_other_map, origin, model, cube.grid), overwrite=overwrite)
                made_from[day] = origin.inputs_hash
        work = over_days(partial(_write_days, cube, model, settings, folder, made_from), wanted, settings.scheduler)
        outcomes = dict(sorted(progress(work, "Mapping", len(wanted))))
    if missing := {day: cause for day, cause in outcomes.items() if isinstance(cause, str)}:
        done = len(outcomes) - len(missing)
        others = f" The other {done} maps are in {out}." if done else ""
        raise MissingInput(f"No map for {describe_days(missing)}. {next(iter(missing.values()))}{others}")
    rows = [(day, map_path(Path(out), day), written) for day, written in outcomes.items()]
    return pd.DataFrame(rows, columns=["date", "path", "written"])


def open_for(model: Model, cube: Cube | Source, profile: ProfileLike | None = None) -> Cube:
    """The cube under the given profile, else its own, else the one that the model was trained with."""
    return open_with_fallback(cube, profile, model.training.profile)


def one_day(day: Days, cube: Cube) -> date:
    """A day in any of its forms, or `latest`."""
    days = _days(day, cube)
    if len(days) != 1:
        raise FotiaError(f"One day is needed here, and {len(days)} were given.")
    return days[0]


def _days(days: Days, cube: Cube) -> list[date]:
    if not cube.days:
        raise FotiaError(f"{cube.label} has no daily variable.")
    return parse_days(text.lower().replace("latest", str(cube.days[-1])) for text in day_ranges(days))


def _other_map(origin: MapOrigin, model: Model, grid: Grid, path: Path) -> str | None:
    """A damaged map is made again, but a readable file that is no map belongs to somebody."""
    if origin.grid is None:
        return "is not a map"
    is_own = origin.model_hash == model.hash and origin.grid.matches(grid)
    return None if is_own else "was not made by this model on this grid"


def _write_days(
    cube: Cube,
    model: Model,
    settings: EngineSettings,
    folder: Path,
    made_from: dict[date, str | None],
    days: Sequence[date],
) -> Iterator[tuple[date, bool | str]]:
    """For each day: whether a file was written, or why none can be. `made_from` is each file's `inputs_hash`."""
    mapper = Mapper(cube, settings)
    for day in days:
        try:
            stale = made_from.get(day) != mapper.inputs_hash(model, day)
        except MissingInput as error:
            yield day, str(error)
            continue
        if stale:
            day_map = mapper.map(model, day)
            write_netcdf(map_path(folder, day), map_dataset(day_map))
            if notes := day_map.attributes["notes"]:
                log.info("%s: %s", day, notes)
        yield day, stale
