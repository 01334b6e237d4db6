"""Scores models, stored maps and the cube's baselines over a season."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any, Unpack

import xarray as xr

from fotia.base.errors import FotiaError, listed
from fotia.base.options import lists_options, with_options
from fotia.base.settings import as_list
from fotia.datacube.cube import Cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.calendar import wanted_days
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import score_season
from fotia.evaluation.settings import EvaluateSettings, ScoringOptions, Unit
from fotia.evaluation.sources.stored_maps import cube_forecasts, stored_forecast
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings
from fotia.workflows.model_cubes import open_for_models
from fotia.workflows.model_forecast import Inference, ModelMaps, as_seeds, names_of, stored_model_forecast
from fotia.workflows.scoring_run import climatologies, held_indices, publish, workplace

OneModel = Model | str | Path
Models = OneModel | Sequence[OneModel]
Maps = Source | xr.DataArray


class EvaluateOptions(ScoringOptions, EngineOptions, total=False):
    variables: str | Sequence[str]
    thresholds: Mapping[str, float]
    units: Mapping[str, Unit]
    regrid: bool
    map_folder: str | Path


@lists_options(EvaluateSettings, EngineSettings)
def evaluate(
    cube: Cube | Source,
    models: Models | Mapping[str, Models] | None = None,
    maps: Maps | Sequence[Maps] | Mapping[str, Maps] | None = None,
    settings: EvaluateSettings | None = None,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Score each forecast on whole daily maps, and compare them. Files are written only if `out` is given.

    A mapping gives `models` or `maps` their names. Several models under one name are a recipe's seeds: they are
    compared as one, and their variation widens the intervals. `settings` is a project's `evaluate` section, which the
    options override.

    Example:
        result = fotia.evaluate("cube.nc", "model", days="2021-07-25..2021-07-31", areas=[5, 10])
        print(result.verdict.headline)
    """
    settings, engine = with_options(options, settings or EvaluateSettings(), EngineSettings())
    models = settings.models if models is None else models
    groups = models.values() if isinstance(models, Mapping) else as_list(models)
    recipes = [[load_model(model) for model in as_list(seeds)] for seeds in groups]
    if not all(recipes):
        raise FotiaError("Each name in `models` needs at least one model.")
    loaded = [model for seeds in recipes for model in seeds]
    cube, cube_of = open_for_models(cube, loaded, profile)
    days = wanted_days(cube, settings, [year for model in loaded for year in model.training.years.test])
    paths = [seeds[0].path for seeds in recipes]
    names = list(models) if isinstance(models, Mapping) else names_of(paths, _variables(cube, settings))
    with workplace(settings, "evaluate") as cache:
        inference = Inference(engine, cache, settings.map_folder)
        forecasts = []
        for name, seeds in zip(names, recipes, strict=True):
            runs = [ModelMaps(inference, cube_of(model), model) for model in seeds]
            forecasts += as_seeds([stored_model_forecast(run, name, settings.thresholds.get(name)) for run in runs])
        forecasts += other_forecasts(cube, names, settings.maps if maps is None else maps, days, settings)
        forecasts += climatologies(cube, forecasts, days, settings, cache)
        season = score_season(cube, forecasts, days, settings, cache, engine.scheduler)
        return publish(summarise(season), "evaluate", loaded)


def other_forecasts(
    cube: Cube, models: Sequence[str], maps: Any, days: list[date], settings: EvaluateSettings
) -> list[Forecast]:
    """The stored maps and the cube's variables, to set beside the models of those names."""
    variables = _variables(cube, settings)
    stored = _named_maps(maps, [*variables, *models])
    stored_names = [name for name, _ in stored]
    if unknown := settings.units.keys() - stored_names:
        raise FotiaError(f"There is a unit for {listed(unknown)}, and no stored maps of that name.")
    if unknown := settings.thresholds.keys() - {*models, *stored_names, *variables}:
        raise FotiaError(f"There is a threshold for {listed(unknown)}, which is no model, map or cube variable here.")
    return _stored_forecasts(cube, stored, days, settings) + cube_forecasts(cube, variables, days, settings.thresholds)


def _variables(cube: Cube, settings: EvaluateSettings) -> list[str]:
    fires = cube.fire_profile
    if own_fires := set(settings.variables) & {fires.variable, *fires.related}:
        raise FotiaError(f"{listed(sorted(own_fires))} holds the very fires that are scored, so it is no forecast.")
    return list(dict.fromkeys([*held_indices(cube, settings), *settings.variables]))


def _stored_forecasts(
    cube: Cube, stored: list[tuple[str, Maps]], days: list[date], settings: EvaluateSettings
) -> list[Forecast]:
    forecasts = []
    for name, source in stored:
        if isinstance(source, xr.DataArray):
            source = source.to_dataset(name=source.name or "map")
        source = source if isinstance(source, xr.Dataset) else Path(source)
        forecasts.append(stored_forecast(name, source, cube, days, settings))
    return forecasts


def _named_maps(maps: Any, reserved: list[str]) -> list[tuple[str, Maps]]:
    if isinstance(maps, Mapping) and not isinstance(maps, xr.Dataset):
        return list(maps.items())
    sources = as_list(maps)
    paths = [Path(s if isinstance(s, str | Path) else str(getattr(s, "name", None) or "maps")) for s in sources]
    return list(zip(names_of(paths, reserved), sources, strict=True))
