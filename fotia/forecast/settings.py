"""Settings for training and for making maps."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from fotia.base import limits
from fotia.base.settings import ConfigPath, OneOrMany, Settings
from fotia.forecast.samples.settings import Sampling, Years
from fotia.learning.settings import Hardware


class TrainSettings(Settings):
    """The defaults are the paper's recipe."""

    network: str = "convlstm"
    seamless: bool = False
    members: Annotated[int, Field(ge=1, le=limits.MEMBERS)] = 1
    epochs: PositiveInt = 30
    batch_size: Annotated[int, Field(ge=2)] = 256
    learning_rate: PositiveFloat = 1e-4
    weight_decay: NonNegativeFloat = 0.01
    # Of the arithmetic; weights stay float32. `auto` takes bfloat16 where the processor has it.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    years: Years = Years()
    sampling: Sampling = Sampling()
    hardware: Hardware = Hardware()
    # Where samples are cached; by default `.fotia-samples` beside the model.
    cache: ConfigPath | None = None
    out: ConfigPath | None = None


class EngineSettings(Settings):
    """How maps are computed, by `map` and by every other command that runs a model."""

    method: Literal["shared", "patchwise"] = "shared"
    tolerance: Annotated[float, Field(ge=0, le=0.1)] = 1e-3
    device: str = "auto"
    scheduler: str | None = None


class MapSettings(Settings):
    date: Annotated[list[Annotated[str, BeforeValidator(str)]], OneOrMany] = ["latest"]
    out: ConfigPath = Path("maps")
