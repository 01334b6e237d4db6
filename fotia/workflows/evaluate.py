"""Scores models, stored maps and the cube's baselines over a season."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from fotia.evaluation.calibration import load_calibration
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import score_season, wanted_days
from fotia.evaluation.settings import EvaluateSettings, ScoringOptions, Unit
from fotia.evaluation.sources.stored_maps import cube_forecasts, stored_forecast
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings
from fotia.workflows.model_cubes import open_for_models
from fotia.workflows.model_forecast import Inference, ModelMaps, model_forecast, names_of
from fotia.workflows.scoring_run import climatologies, held_indices, publish, workplace

OneModel = Model | str | Path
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
    models: OneModel | Sequence[OneModel] | None = None,
    maps: Maps | Sequence[Maps] | Mapping[str, Maps] | None = None,
    settings: EvaluateSettings | None = None,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation:
    """Score each forecast on whole daily maps, and compare them. Files are written only if `out` is given.

    A mapping gives `maps` their names. `settings` is a project's `evaluate` section, which the options override.

    Example:
        result = fotia.evaluate("cube.nc", "model", days="2021-07-25..2021-07-31", areas=[5, 10])
        print(result.verdict.headline)
    """
    settings, engine = with_options(options, settings or EvaluateSettings(), EngineSettings())
    loaded = [load_model(model) for model in as_list(settings.models if models is None else models)]
    cube, model_cubes = open_for_models(cube, loaded, profile)
    days = wanted_days(cube, settings, [year for model in loaded for year in model.training.years.test])
    variables = list(dict.fromkeys([*held_indices(cube, settings), *settings.variables]))
    stored = _named_maps(settings.maps if maps is None else maps, [*variables, *(model.name for model in loaded)])
    if unknown := settings.units.keys() - {name for name, _ in stored}:
        raise FotiaError(f"There is a unit for {listed(unknown)}, and no stored maps of that name.")
    with workplace(settings, "evaluate") as cache:
        inference = Inference(engine, cache, settings.map_folder)
        model_maps = [ModelMaps(inference, own, model) for own, model in zip(model_cubes, loaded, strict=True)]
        forecasts = [
            *_model_forecasts(model_maps, variables, settings.thresholds),
            *_stored_forecasts(cube, stored, days, settings),
            *cube_forecasts(cube, variables, days, settings.thresholds),
        ]
        if all(forecast.name != "climatology" for forecast in forecasts):
            forecasts += climatologies(cube, loaded, days, settings, cache)
        if unknown := settings.thresholds.keys() - {f.name for f in forecasts if f.kind != "climatology"}:
            raise FotiaError(
                f"There is a threshold for {listed(unknown)}, which is no model, map or cube variable here."
            )
        season = score_season(cube, forecasts, days, settings, cache, engine.scheduler)
        return publish(summarise(season), "evaluate", loaded)


def _model_forecasts(models: list[ModelMaps], reserved: list[str], thresholds: dict[str, float]) -> list[Forecast]:
    forecasts = []
    for name, maps in zip(names_of([maps.model.path for maps in models], reserved), models, strict=True):
        forecast = model_forecast(maps, name, load_calibration(maps.model.path, maps.model.hash))
        threshold = thresholds.get(name, forecast.meaning.threshold)
        forecasts.append(replace(forecast, meaning=replace(forecast.meaning, threshold=threshold)))
    return forecasts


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
