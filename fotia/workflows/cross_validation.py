"""Judges recipes on many seasons, each forecast by models that saw only earlier years, pooled into one evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, Unpack

from fotia.base.days import Years
from fotia.base.errors import FotiaError, listed
from fotia.base.options import lists_options, with_options
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.season.calendar import days_in, season_months, wanted_days
from fotia.evaluation.season.results import Evaluation, summarise
from fotia.evaluation.season.scored import check_names, score_season
from fotia.evaluation.settings import EvaluateSettings, Numbers
from fotia.evaluation.sources.baselines import PastFires
from fotia.evaluation.sources.by_season import joined
from fotia.forecast.model import Model
from fotia.forecast.settings import EngineOptions, EngineSettings, TrainSettings
from fotia.workflows.evaluate import other_forecasts
from fotia.workflows.folds import Fold, fold_table, folds_of
from fotia.workflows.model_forecast import Inference, ModelMaps, as_seeds, model_forecast
from fotia.workflows.recipes import Recipe, recipes_of
from fotia.workflows.scoring_run import check_workplace, publish, wants_climatology, workplace
from fotia.workflows.study_settings import CrossValidationSettings, RecipeOptions

FoldDays = Mapping[Fold, list[date]]


class CrossValidationOptions(RecipeOptions, EngineOptions, total=False):
    years: Years
    validation_span: int
    retrain_every: int
    months: Numbers
    areas: Numbers
    verdict_area: float
    reference: str
    report: bool
    track: bool
    epochs: int
    seamless: bool
    members: int


@lists_options(TrainSettings, EvaluateSettings, CrossValidationSettings, EngineSettings)
def cross_validate(
    cube: Cube | Source,
    settings: CrossValidationSettings | None = None,
    *,
    train: TrainSettings | dict[str, Any] | None = None,
    evaluate: EvaluateSettings | dict[str, Any] | None = None,
    profile: ProfileLike | None = None,
    **options: Unpack[CrossValidationOptions],
) -> Evaluation:
    """Train each recipe once a season and seed into `out/models`, and write the pooled `out/evaluation`.

    A rerun reuses the models and the scored days. `settings`, `train` and `evaluate` are a project's sections; the
    last two may be dictionaries. The folds take the place of the years and days that those two name.

    Example:
        result = fotia.cross_validate("cube.nc", learners=["trees", "logistic"], years="2019..2020", seeds=3)
        print(result.tables["by_season"])
    """
    if overruled := sorted({"season", "days"} & options.keys()):
        raise FotiaError(f"Give the seasons to score as `years`, in place of `{overruled[0]}`.")
    sections = settings or CrossValidationSettings(), EvaluateSettings.of(evaluate or {}), TrainSettings.of(train or {})
    settings, scoring, base, engine = with_options(options, *sections, EngineSettings())
    cube = open_cube(cube, profile)
    if not (settings.networks or settings.learners or settings.recipes):
        settings = settings.updated(recipes={base.network if base.learner == "network" else base.learner: {}})
    recipes = recipes_of(cube, base, settings)
    if own_years := [recipe.name for recipe in recipes if recipe.settings.years != base.years]:
        raise FotiaError(f"The folds give every recipe its years, so {listed(own_years)} cannot have years of its own.")

    months = season_months(cube, scoring)
    folds = folds_of(cube.days, months, base.years, settings)
    fold_days = {fold: [day for season in fold.seasons for day in days_in(season, months)] for fold in folds}
    seasons = [season for fold in folds for season in fold.seasons]
    scoring = scoring.updated(season=seasons, show_days=[], out=settings.out / "evaluation")
    days = wanted_days(cube, scoring)
    names = [recipe.name for recipe in recipes]
    others = other_forecasts(cube, names, scoring.maps, days, scoring)
    check_names(names, others, scoring)
    check_workplace(scoring, "cross-validate")

    # On several devices, Lightning reruns the command up to the model in training: it must meet no evaluation.
    models = {recipe: {fold: _fold_models(recipe, fold, settings) for fold in folds} for recipe in recipes}

    with workplace(scoring, "cross-validate") as cache:
        inference = Inference(engine, cache)
        forecasts = []
        for recipe, by_fold in models.items():
            forecasts += _pooled_seeds(inference, recipe, by_fold, fold_days, scoring.thresholds.get(recipe.name))
        forecasts += others
        if wants_climatology(forecasts, scoring):
            forecasts += _pooled_climatology(PastFires(cube, cache), fold_days, scoring.climatology_smoothing)
        season = score_season(cube, forecasts, days, scoring, cache, engine.scheduler)
        evaluation = _with_folds(summarise(season, _notes(seasons, days, base)), folds)
        trained = [model for by_fold in models.values() for seeds in by_fold.values() for model in seeds]
        return publish(evaluation, "cross-validate", trained)


def _fold_models(recipe: Recipe, fold: Fold, settings: CrossValidationSettings) -> list[Model]:
    on_fold = replace(recipe, settings=recipe.settings.updated(years=fold.years))
    return on_fold.models(settings.out / "models" / f"{recipe.name}-{fold.seasons[0]}")


def _pooled_seeds(
    inference: Inference, recipe: Recipe, models: Mapping[Fold, list[Model]], days: FoldDays, threshold: float | None
) -> list[Forecast]:
    runs = []
    for seed in range(recipe.seeds):
        by_day: dict[date, Forecast] = {}
        for fold, seeds in models.items():
            forecast = model_forecast(ModelMaps(inference, recipe.cube, seeds[seed]), recipe.name, None, threshold)
            by_day |= dict.fromkeys(days[fold], forecast)
        runs.append(joined(by_day))
    return as_seeds(runs)


def _pooled_climatology(past: PastFires, fold_days: FoldDays, smoothing: float | None) -> list[Forecast]:
    """Each fold's is made of all the years that its models saw."""
    by_day: dict[date, Forecast] = {}
    for fold, days in fold_days.items():
        if forecast := past.climatology([*fold.train, *fold.validation], days, smoothing):
            by_day |= dict.fromkeys(days, forecast)
    return [joined(by_day, "Climatology of earlier years")] if by_day else []


def _notes(seasons: Sequence[int], days: Sequence[date], train: TrainSettings) -> list[str]:
    notes = [f"Cross-validated: each season of {listed(seasons, 30)} was forecast by models of earlier years only."]
    if tested := sorted({day.year for day in days} & set(train.years.test)):
        notes.append(
            f"The test years {listed(tested)} are among them, and cannot also test a recipe that is chosen here."
        )
    return notes


def _with_folds(evaluation: Evaluation, folds: Sequence[Fold]) -> Evaluation:
    table = fold_table(folds)
    summary = evaluation.summary | {"folds": table.to_dict("records")}
    return replace(evaluation, summary=summary, tables=evaluation.tables | {"folds": table})
