"""Daily maps, to files or to memory."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from fotia.base.cluster import over_days
from fotia.base.days import Days, describe_days, parse_days
from fotia.base.errors import FotiaError
from fotia.base.files import exclusive
from fotia.base.progress import log, progress
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.grid import Grid
from fotia.datacube.inputs import MissingInput
from fotia.datacube.netcdf import write_netcdf
from fotia.datacube.profile import Profile
from fotia.datacube.stack import Source, Stack
from fotia.forecast.map_file import map_dataset, map_path, stored_attributes
from fotia.forecast.mapper import Mapper
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineSettings


def predict(
    cube: Cube | Source,
    model: Model | str | Path,
    days: Days = "latest",
    *,
    profile: Profile | str | Path | None = None,
    **engine: Any,
) -> xr.Dataset:
    """The days' maps in memory, as their files would hold them. `engine` takes the fields of EngineSettings."""
    model = load_model(model)
    mapper = Mapper(open_for(model, cube, profile), EngineSettings.of(engine))
    maps = [map_dataset(mapper.map(model, day)) for day in progress(_days(days, mapper.cube), "Mapping")]
    return xr.concat(maps, "time", data_vars="minimal", join="exact", combine_attrs="drop_conflicts")


def write_maps(
    cube: Cube | Source,
    model: Model | str | Path,
    days: Days,
    out: str | Path,
    *,
    profile: Profile | str | Path | None = None,
    overwrite: bool = False,
    **engine: Any,
) -> pd.DataFrame:
    """Write `out/<day>.nc` for each day, skipping those already made from the same model and inputs.

    A map whose inputs have changed is made again; a file of another model only with `overwrite`.
    Days without inputs raise an error once the others are written. Returns `date`, `path` and `written`.
    """
    model, settings, folder = load_model(model), EngineSettings.of(engine), Path(out).absolute()
    cube = open_for(model, cube, profile)
    model.features.require_in(cube)
    wanted = _days(days, cube)
    with exclusive(folder / "maps"):
        if not overwrite:
            _refuse_foreign_files(folder, wanted, model, cube)
        work = over_days(partial(_write_days, cube, model, settings, folder), wanted, settings.scheduler)
        outcomes = dict(sorted(progress(work, "Mapping", len(wanted))))
    if missing := {day: cause for day, cause in outcomes.items() if isinstance(cause, str)}:
        done = len(outcomes) - len(missing)
        others = f" The other {done} maps are in {out}." if done else ""
        raise MissingInput(f"No map for {describe_days(missing)}. {next(iter(missing.values()))}{others}")
    rows = [(day, map_path(Path(out), day), written) for day, written in outcomes.items()]
    return pd.DataFrame(rows, columns=["date", "path", "written"])


def open_for(model: Model, cube: Cube | Source, profile: Profile | str | Path | None = None) -> Cube:
    """The cube under the given profile, else its own, else the one that the model was trained with."""
    return open_cube(cube, profile, fallback=model.training.profile)


def _days(days: Days, cube: Cube) -> list[date]:
    if not cube.days:
        raise FotiaError(f"{cube.label} has no daily variable.")
    items = [days] if isinstance(days, str | date) else days
    return parse_days(
        [item.lower().replace("latest", str(cube.days[-1])) if isinstance(item, str) else item for item in items]
    )


def _refuse_foreign_files(folder: Path, days: list[date], model: Model, cube: Cube) -> None:
    for path in (map_path(folder, day) for day in days):
        attributes = stored_attributes(path)
        if attributes is not None and (attributes.get("model_hash") != model.hash or not _is_on(path, cube.grid)):
            raise FotiaError(
                f"{path} was not made by this model on this grid. Choose another folder, or give --overwrite."
            )


def _is_on(path: Path, grid: Grid) -> bool:
    with closing(Stack(path)) as stored:
        return stored.grid.matches(grid)


def _write_days(
    cube: Cube, model: Model, settings: EngineSettings, folder: Path, days: Sequence[date]
) -> Iterator[tuple[date, bool | str]]:
    """For each day: whether a file was written, or why none can be."""
    mapper = Mapper(cube, settings)
    for day in days:
        path = map_path(folder, day)
        try:
            stale = (stored_attributes(path) or {}).get("inputs_hash") != mapper.inputs_hash(model, day)
        except MissingInput as error:
            yield day, str(error)
            continue
        if stale:
            day_map = mapper.map(model, day)
            write_netcdf(path, map_dataset(day_map))
            if notes := day_map.attributes["notes"]:
                log.info("%s: %s", day, notes)
        yield day, stale
