"""Settings for training and for making maps, and the keywords that they are given by."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field, model_validator

from fotia.base import days, limits
from fotia.base.settings import ConfigPath, DayRanges, Settings, as_list
from fotia.forecast.learners.settings import FeatureList, LogisticSettings, TreeSettings
from fotia.forecast.samples.settings import NegativeSource, Sampling, Years
from fotia.learning.settings import Hardware

Learner = Literal["network", "trees", "logistic", "blend"]

_NETWORK_KEYS = {
    "network",
    "seamless",
    "epochs",
    "batch_size",
    "learning_rate",
    "weight_decay",
    "precision",
    "hardware",
}
# The keys that only one learner reads.
_OWN_KEYS = {"network": _NETWORK_KEYS, "trees": {"trees"}, "logistic": {"logistic"}}
_BLENDS_OWN_KEYS = {"blend", "years", "cache", "out"}


def _blend_parts(given: Any) -> list[Any]:
    """A learner's or a network's name stands for a part with no other setting of its own."""
    return [
        {"learner" if part in _OWN_KEYS else "network": part} if isinstance(part, str) else part
        for part in as_list(given)
    ]


def _weight(given: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise ValueError(f"the weight of a blend's part is a number above 0, not {given!r}")


class TrainSettings(Settings):
    """A project's `train` section. The defaults are the paper's recipe.

    Example:
        settings = fotia.TrainSettings(learner="trees", members=3)
    """

    option_keys = {
        "train_years": "years.train",
        "validation_years": "years.validation",
        "test_years": "years.test",
        "months": "sampling.months",
        "negatives_from": "sampling.negatives_from",
        "fires_at_least": "sampling.fires_at_least",
        "rounds": "trees.rounds",
        "leaves": "trees.leaves",
        "min_leaf": "trees.min_leaf",
        "accelerator": "hardware.accelerator",
        "devices": "hardware.devices",
        "strategy": "hardware.strategy",
    }

    learner: Learner = Field("network", description="The kind of model.")
    features: FeatureList = Field([], description="Learn only from these: a name, a pattern or a group.")
    without: FeatureList = Field([], description="Leave these features out: a name, a pattern or a group.")
    network: str = Field("convlstm", description="convlstm, basic-cnn, deeper-cnn-1 or deeper-cnn-2.")
    seamless: bool = Field(False, description="Leave the padding out, which makes maps far faster.")
    members: int = Field(1, ge=1, le=limits.MEMBERS, description="Train an ensemble of this many.")
    epochs: int = Field(30, ge=1, description="Passes over the samples.")
    batch_size: int = Field(256, ge=2, description="Samples in a step.")
    learning_rate: float = Field(1e-4, gt=0, description="Adam's rate at the start.")
    weight_decay: float = Field(0.01, ge=0, description="Adam's weight decay.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto", description="Of the arithmetic; auto takes bfloat16 where the processor has it."
    )
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds all that is random in the fit.")
    years: Years = Field(default_factory=Years, description="The years of `train`, `validation` and `test`.")
    sampling: Sampling = Field(default_factory=Sampling, description="Which cells and days are learned from.")
    trees: TreeSettings = Field(default_factory=TreeSettings, description="The settings of the trees.")
    logistic: LogisticSettings = Field(default_factory=LogisticSettings, description="Those of logistic regression.")
    blend: Annotated[list[dict[str, Any]], BeforeValidator(_blend_parts)] = Field(
        [], max_length=limits.MEMBERS, description="A learner or network to blend; may be repeated."
    )
    hardware: Hardware = Field(default_factory=Hardware, description="Where Lightning trains.")
    cache: ConfigPath | None = Field(None, description="Where samples are kept; by default beside the model.")
    out: ConfigPath | None = Field(None, description="The new model's folder.")

    @model_validator(mode="before")
    @classmethod
    def _blend_is_meant(cls, values: Any) -> Any:
        return {"learner": "blend"} | values if isinstance(values, dict) and values.get("blend") else values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.network in ("trees", "logistic", "blend"):
            raise ValueError(f"{self.network} is no network; give it as the `learner`")
        if self.learner == "blend" and len(self.parts()) < 2:
            raise ValueError("a blend needs two parts or more, such as `blend: [trees, logistic]`")
        return self

    def updated(self, **options: Any) -> Self:
        """To name a network, or the parts of a blend, is to ask for that learner."""
        implied = [learner for learner in ("blend", "network") if options.get(learner)]
        if implied and not options.get("learner"):
            options["learner"] = implied[0]
        return super().updated(**options)

    def parts(self) -> list[tuple[float, Self]]:
        """Each part of a blend with its weight. It has these settings, with its own on top."""
        common = self.model_dump(exclude_unset=True, exclude={"learner", "blend"})
        parts = []
        for part in self.blend:
            own = dict(part)
            weight = _weight(own.pop("weight", 1))
            if shared := _BLENDS_OWN_KEYS & own.keys():
                raise ValueError(f"a blend's part cannot have its own `{min(shared)}`")
            if not own.keys() & {"learner", "network"}:
                raise ValueError("each part of a blend needs a `learner` or a `network`")
            for key, section in common.items():
                if isinstance(section, dict) and isinstance(own.get(key), dict):
                    own[key] = section | own[key]
            parts.append((weight, self.of(common | own)))
        return parts

    def ignored(self, options: Iterable[str]) -> list[str]:
        """Those of these options that belong to a learner which is not trained."""
        learners = {part.learner for _, part in self.parts()} if self.learner == "blend" else {self.learner}
        unread = {key for learner, keys in _OWN_KEYS.items() if learner not in learners for key in keys}
        return [name for name in options if self.option_keys.get(name, name).partition(".")[0] in unread]

    @property
    def full_sampling(self) -> Sampling:
        return self.sampling.filled_in(sees_patches=self.learner == "network")

    def recipe(self) -> dict[str, Any]:
        """What a model records of these settings: those that its learner reads, with every default filled in."""
        if self.learner == "blend":
            parts = [{"weight": weight} | part.recipe() for weight, part in self.parts()]
            for part in parts:
                del part["years"]
            return {"learner": "blend", "years": self.years.model_dump(), "blend": parts}
        unread = [keys for learner, keys in _OWN_KEYS.items() if learner != self.learner]
        recipe = self.model_dump(mode="json", exclude={"out", "cache", "blend"}.union(*unread))
        return recipe | {"sampling": self.full_sampling.model_dump(mode="json")}

    def differences(self, recorded: Mapping[str, Any]) -> list[str]:
        """The keys in which a model's recorded recipe would give another model than these settings."""
        other = self.of(dict(recorded)).recipe()
        return [key for key, value in self.recipe().items() if key != "hardware" and other.get(key) != value]


class SampleOptions(TypedDict, total=False):
    features: str | Sequence[str]
    without: str | Sequence[str]
    years: Mapping[str, days.Years]
    train_years: days.Years
    validation_years: days.Years
    test_years: days.Years
    sampling: Mapping[str, Any]
    months: int | str | Sequence[int]
    negatives_from: NegativeSource
    fires_at_least: float
    cache: str | Path


class TrainOptions(SampleOptions, total=False):
    learner: Learner
    members: int
    seed: int
    trees: Mapping[str, Any]
    rounds: int
    leaves: int
    min_leaf: int
    logistic: Mapping[str, Any]
    blend: Sequence[str | Mapping[str, Any]]
    seamless: bool
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    precision: Literal["auto", "float32", "bfloat16"]
    hardware: Mapping[str, Any]
    accelerator: str
    devices: int | str | list[int]
    strategy: str


class EngineSettings(Settings):
    """How maps are computed, by `map` and by every other command that runs a model."""

    option_keys = {"engine": "method"}

    method: Literal["shared", "patchwise"] = Field(
        "shared", description="How a network is mapped; patchwise is the slow reference."
    )
    tolerance: float = Field(1e-3, ge=0, le=limits.TOLERANCE, description="Largest error in probability; 0 is exact.")
    device: str = Field("auto", description="cpu, cuda, cuda:1 and so on; auto takes a GPU if there is one.")
    scheduler: str | None = Field(None, description="Spread the days over the Dask cluster at this address.")

    def as_options(self) -> dict[str, Any]:
        """The keywords that give these settings to a function that runs a model."""
        return {"engine": self.method} | self.model_dump(exclude={"method"})


class EngineOptions(TypedDict, total=False):
    engine: Literal["shared", "patchwise"]
    tolerance: float
    device: str
    scheduler: str


class MapSettings(Settings):
    option_keys = {"days": "date"}

    date: DayRanges = Field(["latest"], description="DAY, FROM..TO or latest; may be repeated.")
    out: ConfigPath = Field(Path("maps"), description="The folder to write to.")
