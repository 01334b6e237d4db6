"""Recipes to compare, and their models: trained if they are missing, and reused if they are what is asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError, listed
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.base.settings import Settings
from fotia.datacube.cube import Cube, open_cube
from fotia.datacube.profile import Profile
from fotia.forecast.model import Model, day_fingerprint, load_model
from fotia.forecast.settings import TrainSettings
from fotia.workflows.model_cubes import differing_parts, scoring_cube
from fotia.workflows.study_settings import RecipeChanges, RecipeSettings

# The parts of a profile that no model learns from.
_UNLEARNED = "name", "crs", "indices"


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    cube: Cube
    settings: TrainSettings
    seeds: int = 1

    def models(self, folder: Path) -> list[Model]:
        """One for each seed, from the recipe's own up: in `folder`, then in `folder-seed-1` and so on."""
        models = []
        for number in range(self.seeds):
            path = folder.with_name(f"{folder.name}-seed-{number}") if number else folder
            models.append(_trained(self.cube, path, self.settings.updated(seed=self.settings.seed + number)))
        return models


def recipes_of(cube: Cube, train: TrainSettings, settings: RecipeSettings) -> list[Recipe]:
    """What is wrong with any of them shows now, before hours of training."""
    changes = {name: RecipeChanges.of({"network": name}) for name in settings.networks}
    changes |= {name: RecipeChanges.of({"learner": name}) for name in settings.learners}
    recipes = []
    for name, own in (changes | settings.recipes).items():
        own_cube = open_cube(cube, own.profile)
        scoring_cube([cube, own_cube], ["the cube", name])
        recipes.append(Recipe(name, own_cube, _changed(train, own, name), own.seeds or settings.seeds))
        require_known_networks(recipes[-1].settings)
    return recipes


def require_known_networks(settings: TrainSettings) -> None:
    parts = [part for _, part in settings.parts()] if settings.learner == "blend" else [settings]
    if networks := {part.network for part in parts if part.learner == "network"}:
        from fotia.forecast.networks import NAMES

        if unknown := networks - set(NAMES):
            raise FotiaError(f"There is no network {listed(unknown)}. There are {listed(NAMES)}.")


def _changed(train: TrainSettings, changes: RecipeChanges, name: str) -> TrainSettings:
    """A section such as `sampling` keeps the keys that the recipe leaves alone."""
    options = dict(changes.model_extra or {})
    try:
        for key, value in options.items():
            section = getattr(train, key, None)
            if isinstance(section, Settings) and isinstance(value, Mapping):
                options[key] = section.updated(**value)
        return train.updated(**options)
    except FotiaError as error:
        raise FotiaError(f"In the recipe {name}. {error}") from None


def _trained(cube: Cube, folder: Path, settings: TrainSettings) -> Model:
    if not folder.exists():
        from fotia.forecast.training import train

        log.info("Training %s", folder.name)
        return train(cube, folder, settings)
    require_own(folder, partial(_difference, cube=cube, settings=settings))
    log.info("%s is already trained", folder.name)
    return load_model(folder)


def _difference(folder: Path, cube: Cube, settings: TrainSettings) -> str | None:
    """How the model's training differs from the one that is asked for."""
    training = load_model(folder).training
    if changed := settings.differences(training.settings):
        return f"was trained with other settings ({listed(changed)})"
    learned_from = [part for part in Profile.model_fields if part not in _UNLEARNED]
    changed = differing_parts(training.profile, cube.profile, learned_from)
    if not changed and _may_name_groups(settings) and _groups(training.profile) != _groups(cube.profile):
        changed = ["the features' groups"]
    if changed:
        return f"was trained under another profile, which differs in {listed(changed)}"
    if other := [day for day, mark in training.cube.items() if day_fingerprint(cube, day) != mark]:
        return f"was trained on another cube: {cube.label} differs from it on {describe_days(other)}"
    return None


def _may_name_groups(settings: TrainSettings) -> bool:
    return settings.learner in ("trees", "blend") or bool(settings.features or settings.without)


def _groups(profile: Profile) -> dict[str, str]:
    return {name: profile.group_of(name) for name in profile.features}
