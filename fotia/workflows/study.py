"""The paper's study from start to end. Finished models and scored days are reused, so a rerun resumes it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import ProfileLike
from fotia.datacube.stack import Source
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.scored import wanted_days
from fotia.evaluation.settings import EnsembleSettings, EvaluateSettings
from fotia.evaluation.sources.members import rule_function
from fotia.forecast.model import Model, day_fingerprint, load_model
from fotia.forecast.settings import EngineOptions, EngineSettings, TrainSettings
from fotia.workflows.ensemble import ensemble as study_ensemble
from fotia.workflows.evaluate import evaluate as evaluate_models
from fotia.workflows.study_settings import StudySettings


class StudyOptions(EngineOptions, total=False):
    networks: str | Sequence[str]
    ensemble_network: str
    members: int
    out: str | Path


@lists_options(StudySettings, EngineSettings)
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

    `settings`, `train`, `evaluate` and `ensemble` are a project's sections; the last three may be dictionaries.

    Example:
        results = fotia.study("dataset_greece.nc", train={"seamless": True}, out="study")
        print(results["evaluation"])
    """
    from fotia.forecast.networks import NAMES

    settings, engine = with_options(options, settings or StudySettings(), EngineSettings())
    cube = open_cube(cube, profile)
    recipe = TrainSettings.of(train or {})
    scoring = EvaluateSettings.of(evaluate or {})
    voting = EnsembleSettings.of(ensemble or {})
    out = settings.out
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
    results = {
        "evaluation": evaluate_models(cube, models, None, scoring, out=out / "evaluation", **engine.as_options())
    }
    if settings.members > 1:
        several = recipe.updated(network=settings.ensemble_network, members=settings.members)
        model = _trained(cube, out / "models" / f"{several.network}-ensemble", several)
        results["ensemble"] = study_ensemble(cube, model, voting, out=out / "ensemble", **engine.as_options())
    return results


def _trained(cube: Cube, folder: Path, recipe: TrainSettings) -> Model:
    if not folder.exists():
        from fotia.forecast.training import train

        log.info("Training %s", folder.name)
        return train(cube, folder, recipe)
    require_own(folder, partial(_difference, cube=cube, recipe=recipe))
    log.info("%s is already trained", folder.name)
    return load_model(folder)


def _difference(folder: Path, cube: Cube, recipe: TrainSettings) -> str | None:
    """How the model's training differs from the one that is asked for."""
    training = load_model(folder).training
    wanted = recipe.model_dump(mode="json", exclude={"out", "cache", "hardware"})
    if changed := [key for key, value in wanted.items() if training.settings.get(key, value) != value]:
        return f"was trained with other settings ({listed(changed)})"
    learned_from = "daily", "static", "land_cover", "region", "fires"
    if changed := [part for part in learned_from if getattr(training.profile, part) != getattr(cube.profile, part)]:
        return f"was trained under another profile, which differs in {listed(changed)}"
    if other := [day for day, mark in training.cube.items() if day_fingerprint(cube, day) != mark]:
        return f"was trained on another cube: {cube.label} differs from it on {describe_days(other)}"
    return None
