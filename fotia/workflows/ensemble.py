"""Studies an ensemble: its members and the rules that combine them, from one inference pass."""

from pathlib import Path
from typing import Any

from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.profile import Profile
from fotia.datacube.stack import Source
from fotia.evaluation.calibration import load_calibration
from fotia.evaluation.season.agreement import with_ensemble_study
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import score_season, wanted_days
from fotia.evaluation.settings import EnsembleSettings
from fotia.evaluation.sources.members import ensemble_forecasts
from fotia.evaluation.sources.stored_maps import cube_forecasts
from fotia.forecast.mapping import open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineSettings
from fotia.workflows.model_forecast import Inference, ModelMaps, model_forecast
from fotia.workflows.scoring_run import climatologies, engine_settings, held_indices, publish, workplace


def ensemble(
    cube: Cube | Source,
    model: Model | str | Path,
    settings: EnsembleSettings | None = None,
    *,
    profile: Profile | str | Path | None = None,
    engine: EngineSettings | None = None,
    **options: Any,
) -> Evaluation:
    """Score `<model>/member-0` and so on, `/mean`, `/median`, `/max` and any further `rules`, as `evaluate` does.

    `options` are fields of EnsembleSettings and EngineSettings.
    """
    engine = engine_settings(engine, options)
    settings, model = (settings or EnsembleSettings()).updated(**options), load_model(model)
    if model.members < 2:
        raise FotiaError(f"{model.path} has one member. Train an ensemble with --members, or use `fotia evaluate`.")
    cube = open_for(model, cube, profile)
    days = wanted_days(cube, settings, model.training.years.test)
    with workplace(settings, "ensemble") as cache:
        maps = ModelMaps(Inference(cube, engine, cache), model)
        mean = model_forecast(maps, model.name, load_calibration(model.path, model.hash))
        forecasts = [
            *ensemble_forecasts(mean, maps, model.members, settings.rules),
            *cube_forecasts(cube, held_indices(cube, settings), days, {}),
            *climatologies(cube, [model], days, settings, cache),
        ]
        season = score_season(cube, forecasts, days, settings, cache, engine.scheduler)
        return publish(with_ensemble_study(summarise(season), forecasts[0].name, maps), "ensemble", [model])
