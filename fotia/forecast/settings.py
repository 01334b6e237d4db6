"""Settings for training and for making maps, and the keywords that they are given by."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from pydantic import Field

from fotia.base import days, limits
from fotia.base.settings import ConfigPath, DayRanges, Settings
from fotia.forecast.samples.settings import Sampling, Years
from fotia.learning.settings import Hardware


class TrainSettings(Settings):
    """The defaults are the paper's recipe."""

    option_keys = {
        "train_years": "years.train",
        "validation_years": "years.validation",
        "test_years": "years.test",
        "accelerator": "hardware.accelerator",
        "devices": "hardware.devices",
        "strategy": "hardware.strategy",
    }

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
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the weights and the order of the samples.")
    years: Years = Field(default_factory=Years, description="The years of `train`, `validation` and `test`.")
    sampling: Sampling = Field(default_factory=Sampling, description="Which cells and days are learned from.")
    hardware: Hardware = Field(default_factory=Hardware, description="Where Lightning trains.")
    cache: ConfigPath | None = Field(None, description="Where samples are kept; by default beside the model.")
    out: ConfigPath | None = Field(None, description="The new model's folder.")

    def recipe(self) -> dict[str, Any]:
        """What a model records of these settings."""
        return self.model_dump(mode="json", exclude={"out", "cache"})

    def differences(self, recorded: Mapping[str, Any]) -> list[str]:
        """The keys in which a model's recorded recipe would give another model than these settings."""
        other = self.of(dict(recorded)).recipe()
        return [key for key, value in self.recipe().items() if key != "hardware" and other.get(key) != value]


class TrainOptions(TypedDict, total=False):
    seamless: bool
    members: int
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    precision: Literal["auto", "float32", "bfloat16"]
    seed: int
    years: Mapping[str, days.Years]
    train_years: days.Years
    validation_years: days.Years
    test_years: days.Years
    sampling: Mapping[str, Any]
    hardware: Mapping[str, Any]
    accelerator: str
    devices: int | str | list[int]
    strategy: str
    cache: str | Path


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
