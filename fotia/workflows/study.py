"""The paper's study from start to end. Finished models and scored days are reused, so a rerun resumes it."""

from typing import Any, Unpack

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.season.calendar import wanted_days
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import check_names, score_season
from fotia.evaluation.settings import EnsembleSettings, EvaluateSettings
from fotia.evaluation.sources.members import rule_function
from fotia.forecast.settings import EngineOptions, EngineSettings, TrainSettings
from fotia.workflows.ensemble import ensemble as study_ensemble
from fotia.workflows.evaluate import other_forecasts
from fotia.workflows.model_forecast import Inference, ModelMaps, as_seeds, stored_model_forecast
from fotia.workflows.recipes import Recipe, recipes_of, require_known_networks
from fotia.workflows.scoring_run import check_workplace, climatologies, publish, workplace
from fotia.workflows.study_settings import RecipeOptions, StudySettings


class StudyOptions(RecipeOptions, EngineOptions, total=False):
    ensemble_network: str
    members: int
    epochs: int
    seamless: bool
    seed: int


@lists_options(TrainSettings, StudySettings, EngineSettings)
def study(
    cube: Cube | Source,
    settings: StudySettings | None = None,
    *,
    train: TrainSettings | dict[str, Any] | None = None,
    evaluate: EvaluateSettings | dict[str, Any] | None = None,
    ensemble: EnsembleSettings | dict[str, Any] | None = None,
    profile: ProfileLike | None = None,
    **options: Unpack[StudyOptions],
) -> dict[str, Evaluation]:
    """Train into `out/models`, then write `out/evaluation` and `out/ensemble`, and return those two by name.

    Each recipe is trained from several seeds, and compared by their mean. `settings`, `train`, `evaluate` and
    `ensemble` are a project's sections; the last three may be dictionaries.

    Example:
        results = fotia.study("dataset_greece.nc", train={"seamless": True}, learners="trees", out="study")
        print(results["evaluation"])
    """
    given: dict[str, Any] = dict(options)
    # No other option of `train` is taken: each recipe would silently overrule one such as `network`.
    training = {name: given.pop(name, None) for name in ("epochs", "seamless", "seed")}
    settings, engine = with_options(given, settings or StudySettings(), EngineSettings())
    cube = open_cube(cube, profile)
    out = settings.out
    base = TrainSettings.of(train or {}).updated(members=1, **training)
    scoring = EvaluateSettings.of(evaluate or {}).updated(out=out / "evaluation")
    voting = EnsembleSettings.of(ensemble or {}).updated(out=out / "ensemble")

    # What is wrong with the later steps should show before hours of training.
    recipes = recipes_of(cube, base, settings)
    if not recipes:
        raise FotiaError("The study has nothing to compare. Give it a network, a learner or a recipe.")
    names = [recipe.name for recipe in recipes]
    days = wanted_days(cube, scoring, base.years.test)
    others = other_forecasts(cube, names, scoring.maps, days, scoring)
    check_names(names, others, scoring)
    check_workplace(scoring, "evaluate")
    several = _ensemble_recipe(cube, base, settings, voting) if settings.members > 1 else None

    # On several devices, Lightning reruns the command up to the model in training: it must meet no evaluation.
    models = {recipe: recipe.models(out / "models" / recipe.name) for recipe in recipes}
    ensembles = several.models(out / "models" / several.name) if several else []

    with workplace(scoring, "evaluate") as cache:
        inference = Inference(engine, cache, scoring.map_folder)
        forecasts = []
        for recipe, seeds in models.items():
            threshold = scoring.thresholds.get(recipe.name)
            runs = [ModelMaps(inference, recipe.cube, model) for model in seeds]
            forecasts += as_seeds([stored_model_forecast(run, recipe.name, threshold) for run in runs])
        forecasts += others
        forecasts += climatologies(cube, forecasts, days, scoring, cache)
        season = score_season(cube, forecasts, days, scoring, cache, engine.scheduler)
        trained = [model for seeds in models.values() for model in seeds]
        results = {"evaluation": publish(summarise(season), "evaluate", trained)}
    if ensembles:
        results["ensemble"] = study_ensemble(cube, ensembles[0], voting, **engine.as_options())
    return results


def _ensemble_recipe(cube: Cube, base: TrainSettings, settings: StudySettings, voting: EnsembleSettings) -> Recipe:
    several = base.updated(network=settings.ensemble_network, members=settings.members)
    require_known_networks(several)
    wanted_days(cube, voting, base.years.test)
    check_workplace(voting, "ensemble")
    for rule in voting.rules:
        rule_function(rule.lower(), settings.members)
    return Recipe(f"{several.network}-ensemble", cube, several)
