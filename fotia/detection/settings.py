"""Settings for cutting patches, training a segmentation network and running the study."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from fotia.base.settings import ConfigPath, OneOrMany, Settings
from fotia.learning.settings import Hardware

# The bands of a patch, in order. Band 8 is left out, since its pixels are of another size.
TEN_BANDS = (1, 2, 3, 4, 5, 6, 7, 9, 10, 11)

Rule = Literal["schroeder", "murphy", "kumar-roy", "vote", "intersection"]
Network = Literal["unet", "fcn", "pspnet", "upernet", "deeplabv3+", "segformer", "mask2former"]
LossName = Literal["cross-entropy", "focal", "dice", "tversky", "class-balanced-focal"]
RULES: tuple[str, ...] = get_args(Rule)
NETWORKS: tuple[str, ...] = get_args(Network)


def plain_name(name: Any) -> Any:
    """`Kumar_Roy` is `kumar-roy`."""
    return name.strip().lower().replace("_", "-") if isinstance(name, str) else name


def _split_bands(bands: Any) -> Any:
    if not isinstance(bands, str | int | list | tuple):
        return bands
    text = " ".join(map(str, bands)) if isinstance(bands, list | tuple) else str(bands)
    return TEN_BANDS if plain_name(text) == "all" else text.upper().replace("B", " ").replace(",", " ").split()


def _known_bands(bands: tuple[int, ...]) -> tuple[int, ...]:
    if not bands or not set(bands) <= set(TEN_BANDS):
        raise ValueError("choose among bands 1 to 7 and 9 to 11")
    return tuple(sorted(set(bands)))


AnyCase = BeforeValidator(plain_name)
# `[5, 6, 7]`, `B5,B6,B7` or `all`.
Bands = Annotated[tuple[int, ...], BeforeValidator(_split_bands), AfterValidator(_known_bands)]
# The networks halve their input five times.
Side = Annotated[int, Field(ge=64, le=1024, multiple_of=32)]


class PatchSettings(Settings):
    # A threshold rule, or the folder that holds a label for each scene.
    labels: Annotated[Annotated[Rule, AnyCase] | ConfigPath, Field(union_mode="left_to_right")] = "schroeder"
    size: Side = 256
    overlap: NonNegativeInt = 220
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    seed: NonNegativeInt = 0
    # For scenes that do not state their own. By default it is estimated from the product's name.
    sun_elevation: float | None = None

    @model_validator(mode="after")
    def _patches_advance(self) -> Self:
        if self.overlap > (most := self.size * 15 // 16):
            raise ValueError(f"patches of {self.size} can overlap by at most {most}, not {self.overlap}")
        return self


class Loss(Settings):
    name: Annotated[LossName, AnyCase] = "cross-entropy"
    # Of both focal losses.
    gamma: Annotated[float, Field(ge=0)] = 2.0
    # Tversky's weight on false alarms; misses weigh 1 - alpha.
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.3
    # Of the class-balanced loss: n pixels of a class count as (1 - beta^n) / (1 - beta).
    beta: Annotated[float, Field(ge=0, lt=1)] = 0.9999

    def __str__(self) -> str:
        return {
            "focal": f"focal γ={self.gamma:g}",
            "tversky": f"tversky α={self.alpha:g}",
            "class-balanced-focal": f"class-balanced-focal γ={self.gamma:g} β={self.beta}",
        }.get(self.name, self.name)


NamedLoss = Annotated[Loss, BeforeValidator(lambda loss: {"name": loss} if isinstance(loss, str) else loss)]


class Design(Settings):
    """What a bundle needs, besides its weights, to give a mask."""

    network: Annotated[Network, AnyCase] = "unet"
    size: Annotated[Literal["tiny", "full"], AnyCase] = "full"
    bands: Bands = (2, 6, 7)
    # The side of what the network sees at once. In training it is cut from patches that are larger.
    tile: Side = 256
    # The network is given (digital number - centre) / spread. The defaults are a reflectance of 0.2, each.
    centre: float = 15_000
    spread: PositiveFloat = 10_000


class Recipe(Design):
    """The defaults are the paper's."""

    loss: NamedLoss = Loss()
    steps: PositiveInt = 25_000
    steps_per_checkpoint: PositiveInt = 500
    batch_size: Annotated[int, Field(ge=2, le=4096)] = 32
    learning_rate: PositiveFloat = 1e-4
    seed: NonNegativeInt = 0
    # Processes that read patches; 0 reads them in the training process.
    workers: Annotated[int, Field(ge=0, le=256)] = 0
    hardware: Hardware = Hardware()

    def decisive(self) -> dict[str, Any]:
        """The settings that say what is trained, as opposed to where."""
        return self.model_dump(mode="json", exclude={"workers", "hardware"})


class Comparisons(Settings):
    """What the study compares. Each entry changes one thing in the recipe; an empty list skips a comparison."""

    methods: Annotated[list[Annotated[Rule | Network, AnyCase]], OneOrMany] = Field(
        default=[*RULES[:3], *NETWORKS], validate_default=True
    )
    losses: Annotated[list[NamedLoss], OneOrMany] = []
    bands: list[Bands] = []
    # The test folds for losses and bands. Methods are tested on every fold.
    folds: Annotated[list[PositiveInt], OneOrMany, Field(min_length=1)] = [1]


class DetectionSettings(Settings):
    # The patches: what `fotia detection patches` writes, and `train` and `study` read.
    data: ConfigPath | None = None
    patches: PatchSettings = Field(default_factory=PatchSettings)
    train: Recipe = Field(default_factory=Recipe)
    study: Comparisons = Field(default_factory=Comparisons)
