"""Studies an ensemble: its members and the rules that combine them, from one inference pass."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.datacube.cube import Cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.calibration import load_calibration
from fotia.evaluation.season.agreement import with_ensemble_study
from fotia.evaluation.season.calendar import wanted_days
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import score_season
from fotia.evaluation.settings import EnsembleSettings, ScoringOptions
from fotia.evaluation.sources.members import ensemble_forecasts
from fotia.evaluation.sources.stored_maps import cube_forecasts
from fotia.forecast.mapping import open_for
from fotia.forecast.model import Model, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings
from fotia.workflows.model_forecast import Inference, ModelMaps, model_forecast
from fotia.workflows.scoring_run import climatologies, held_indices, publish, workplace


class EnsembleOptions(ScoringOptions, EngineOptions, total=False):
    rules: str | Sequence[str]


@lists_options(EnsembleSettings, EngineSettings)
def ensemble(
    cube: Cube | Source,
    model: Model | str | Path,
    settings: EnsembleSettings | None = None,
    *,
    profile: ProfileLike | None = None,
    **options: Unpack[EnsembleOptions],
) -> Evaluation:
    """Score `<model>/member-0` and so on, `/mean`, `/median`, `/max` and any further `rules`, as `evaluate` does.

    `settings` is a project's `ensemble` section, which the options override.

    Example:
        result = fotia.ensemble("cube.nc", "model", days="2021-07-25..2021-07-31", rules=["vote-2"])
        print(result.tables["agreement"])
    """
    settings, engine = with_options(options, settings or EnsembleSettings(), EngineSettings())
    model = load_model(model)
    if model.learner == "blend":
        raise FotiaError(
            f"{model.path} is a blend, which has one score for each cell. Give one of its parts, such as "
            f"{model.path / 'part-0'}, or compare the parts with `fotia evaluate`."
        )
    if model.members < 2:
        raise FotiaError(f"{model.path} has one member. Train an ensemble with --members, or use `fotia evaluate`.")
    cube = open_for(model, cube, profile)
    days = wanted_days(cube, settings, model.training.years.test)
    with workplace(settings, "ensemble") as cache:
        maps = ModelMaps(Inference(engine, cache), cube, model)
        mean = model_forecast(maps, model.name, load_calibration(model.path, model.hash))
        forecasts = [
            *ensemble_forecasts(mean, maps, model.members, settings.rules),
            *cube_forecasts(cube, held_indices(cube, settings), days, {}),
            *climatologies(cube, [mean], days, settings, cache),
        ]
        season = score_season(cube, forecasts, days, settings, cache, engine.scheduler)
        return publish(with_ensemble_study(summarise(season), forecasts[0].name, maps), "ensemble", [model])
