"""The paper's study from start to end. Finished models and scored days are reused, so a rerun resumes it."""

from pathlib import Path
from typing import Any

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import Profile
from fotia.datacube.stack import Source
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.scored import wanted_days
from fotia.evaluation.settings import EnsembleSettings, EvaluateSettings
from fotia.evaluation.sources.members import rule_function
from fotia.forecast.model import Model, day_fingerprint, load_model
from fotia.forecast.settings import EngineSettings, TrainSettings
from fotia.workflows.ensemble import ensemble as study_ensemble
from fotia.workflows.evaluate import evaluate as evaluate_models
from fotia.workflows.scoring_run import engine_settings
from fotia.workflows.study_settings import StudySettings


def study(
    cube: Cube | Source,
    settings: StudySettings | None = None,
    *,
    train: TrainSettings | dict[str, Any] | None = None,
    evaluate: EvaluateSettings | dict[str, Any] | None = None,
    ensemble: EnsembleSettings | dict[str, Any] | None = None,
    profile: Profile | str | Path | None = None,
    engine: EngineSettings | None = None,
    **options: Any,
) -> dict[str, Evaluation]:
    """Train into `out/models`, then write `out/evaluation` and `out/ensemble`, and return those two by name.

    `train`, `evaluate` and `ensemble` are those commands' settings; `options` are fields of StudySettings.
    """
    from fotia.forecast.networks import NAMES

    engine = engine_settings(engine, options)
    settings, cube = (settings or StudySettings()).updated(**options), open_cube(cube, profile)
    recipe, scoring = TrainSettings.of(train or {}), EvaluateSettings.of(evaluate or {})
    voting, out = EnsembleSettings.of(ensemble or {}), settings.out
    # What is wrong with the later steps should show before hours of training.
    if unknown := {*settings.networks, settings.ensemble_network} - set(NAMES):
        raise FotiaError(f"There is no network {listed(unknown)}. There are {listed(NAMES)}.")
    wanted_days(cube, scoring, recipe.years.test)
    if settings.members > 1:
        wanted_days(cube, voting, recipe.years.test)
        for rule in voting.rules:
            rule_function(rule.lower(), settings.members)

    singles = dict.fromkeys(settings.networks)
    models = [_trained(cube, out / "models" / name, recipe.updated(network=name, members=1)) for name in singles]
    results = {"evaluation": evaluate_models(cube, models, None, scoring, out=out / "evaluation", engine=engine)}
    if settings.members > 1:
        several = recipe.updated(network=settings.ensemble_network, members=settings.members)
        model = _trained(cube, out / "models" / f"{several.network}-ensemble", several)
        results["ensemble"] = study_ensemble(cube, model, voting, out=out / "ensemble", engine=engine)
    return results


def _trained(cube: Cube, folder: Path, recipe: TrainSettings) -> Model:
    if not folder.exists():
        from fotia.forecast.training import train

        log.info("Training %s", folder.name)
        return train(cube, folder, recipe)
    model = load_model(folder)
    if difference := _difference(model, cube, recipe):
        raise FotiaError(f"{folder} was trained {difference}. Remove it, or choose another --out.")
    log.info("%s is already trained", folder.name)
    return model


def _difference(model: Model, cube: Cube, recipe: TrainSettings) -> str | None:
    """How the model's training differs from the one that is asked for."""
    training, wanted = model.training, recipe.model_dump(mode="json", exclude={"out", "cache", "hardware"})
    if changed := [key for key, value in wanted.items() if training.settings.get(key, value) != value]:
        return f"with other settings ({listed(changed)})"
    learned_from = "daily", "static", "land_cover", "region", "fires"
    if changed := [part for part in learned_from if getattr(training.profile, part) != getattr(cube.profile, part)]:
        return f"under another profile, which differs in {listed(changed)}"
    if other := [day for day, mark in training.cube.items() if day_fingerprint(cube, day) != mark]:
        return f"on another cube: {cube.label} differs from it on {describe_days(other)}"
    return None
