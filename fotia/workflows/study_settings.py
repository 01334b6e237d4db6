"""Settings for comparing recipes: the paper's study, and cross-validation. Both build on a project's `train`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict

from pydantic import ConfigDict, Field

from fotia.base import limits
from fotia.base.settings import ConfigPath, OneOrMany, Settings, YearList
from fotia.datacube.profile import ProfileSetting

_MOST_SEEDS = 30
_MOST_RECIPES = 50

Learner = Literal["trees", "logistic"]
# It names a folder too.
RecipeName = Annotated[str, Field(pattern=r"^\w[\w+-]*$", max_length=60)]


class RecipeChanges(Settings):
    """Any options of `train`, which go on top of the project's, and these two."""

    model_config = ConfigDict(extra="allow")

    seeds: int | None = Field(None, ge=1, le=_MOST_SEEDS, description="In place of the number that all recipes get.")
    profile: ProfileSetting | None = Field(None, description="A profile of its own, with other features.")


class RecipeSettings(Settings):
    networks: Annotated[list[RecipeName], OneOrMany] = Field([], description="A network to compare; may be repeated.")
    learners: Annotated[list[Learner], OneOrMany] = Field(
        [], description="trees or logistic, to compare too; may be repeated."
    )
    recipes: dict[RecipeName, RecipeChanges] = Field(
        {}, max_length=_MOST_RECIPES, description="More to compare, by name: options of `train`, `seeds` and `profile`."
    )
    seeds: int = Field(1, ge=1, le=_MOST_SEEDS, description="How many times each recipe is trained.")


class RecipeOptions(TypedDict, total=False):
    networks: str | Sequence[str]
    learners: Learner | Sequence[Learner]
    recipes: Mapping[str, Mapping[str, Any]]
    seeds: int
    out: str | Path


class StudySettings(RecipeSettings):
    """A project's `study` section. Its recipe and its days are those of `train`, `evaluate` and `ensemble`.

    Example:
        settings = fotia.StudySettings(networks=["convlstm"], recipes={"seamless": {"seamless": True}}, seeds=5)
    """

    networks: Annotated[list[RecipeName], OneOrMany] = Field(
        ["basic-cnn", "deeper-cnn-1", "deeper-cnn-2", "convlstm"], description="A network to compare; may be repeated."
    )
    seeds: int = Field(3, ge=1, le=_MOST_SEEDS, description="How many times each recipe is trained.")
    ensemble_network: RecipeName = Field("convlstm", description="The network whose ensemble is studied.")
    members: int = Field(7, ge=1, le=limits.MEMBERS, description="Of the ensemble; 1 leaves it out.")
    out: ConfigPath = Field(Path("study"), description="The folder to write to.")


class CrossValidationSettings(RecipeSettings):
    """A project's `cross_validation` section. With no network, learner or recipe, the `train` section is judged.

    Example:
        settings = fotia.CrossValidationSettings(years="2010..2018", learners=["trees", "logistic"], seeds=3)
    """

    years: YearList = Field([], description="The seasons to score; by default the last five that `train` may see.")
    validation_span: int | None = Field(
        None, ge=0, description="How many years just before a scored one validate; by default as many as in `train`."
    )
    retrain_every: int = Field(1, ge=1, description="Each model scores this many of the seasons.")
    out: ConfigPath = Field(Path("cross-validation"), description="The folder to write to.")
