"""Settings for detecting, cutting patches, training a segmentation network and running the study."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypedDict, get_args

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from fotia.base.settings import ConfigPath, OneOrMany, Settings, as_list
from fotia.learning.settings import Hardware

# The bands of a patch, in order. Band 8 is left out, since its pixels are of another size.
TEN_BANDS = (1, 2, 3, 4, 5, 6, 7, 9, 10, 11)

Rule = Literal["schroeder", "murphy", "kumar-roy", "vote", "intersection"]
Architecture = Literal["unet", "fcn", "pspnet", "upernet", "deeplabv3+", "segformer", "mask2former"]
LossName = Literal["cross-entropy", "focal", "dice", "tversky", "class-balanced-focal"]
RULES: tuple[str, ...] = get_args(Rule)
NETWORKS: tuple[str, ...] = get_args(Architecture)
# The training settings that a study has no use for: each of its trials starts afresh, on all other folds.
ONE_MODEL_ONLY = ("start_from", "validation_fold")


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


def _split_marks(marks: Any) -> list[str]:
    return ",".join(map(str, as_list(marks))).replace(",", " ").split()


def _checked_bounds(area: Any) -> Any:
    """Numbers between commas are bounds; any other text is a path. The union's own errors would be unreadable."""
    if isinstance(area, str) and re.fullmatch(r"[\d\s.,;()\[\]+-]+", area):
        area = re.findall(r"[\d.+-]+", area)
    if area is None or isinstance(area, str | PathLike):
        return area
    with suppress(TypeError, ValueError):
        west, south, east, north = map(float, area)
        if -90 <= south < north <= 90 and west != east and abs(west) <= 360 and abs(east) <= 360:
            return west, south, east, north
    raise ValueError("give west,south,east,north in degrees, or a file of polygons")


def _timm_name(name: str | None) -> str | None:
    """Other names could make timm read a folder or a stranger's repository when a stored model is opened."""
    if name is not None and not re.fullmatch(r"timm/\w[\w.-]*", name):
        raise ValueError("give the hub name of one of timm's models, such as timm/resnet18.a1_in1k")
    return name


AnyCase = BeforeValidator(plain_name)
# `[5, 6, 7]`, `B5,B6,B7` or `all`.
Bands = Annotated[tuple[int, ...], BeforeValidator(_split_bands), AfterValidator(_known_bands)]
# The networks halve their input five times.
Side = Annotated[int, Field(ge=64, le=1024, multiple_of=32)]
RuleOrFolder = Annotated[Annotated[Rule, AnyCase] | ConfigPath, Field(union_mode="left_to_right")]
FireMarks = Annotated[list[str], BeforeValidator(_split_marks)]
Bounds = tuple[float, float, float, float]


class LabelSettings(Settings):
    fire: FireMarks = Field(
        [], description="The values or colours that mark fire in a label that leaves doubt, such as 1,255 or red."
    )


class LabelOptions(TypedDict, total=False):
    fire: int | str | Sequence[int | str]


class MethodSettings(Settings):
    """How a rule or a model is run."""

    threshold: float = Field(0.5, gt=0, lt=1, description="A model finds fire where its probability is above this.")
    sun_elevation: float | None = Field(None, description="In degrees, for a patch that does not state it.")
    window: int = Field(256, ge=1, description="Rows that the rules read at a time. The mask is the same for any.")
    device: str = Field("auto", description="For a model: cpu, cuda, cuda:1 and so on; auto is a GPU if there is one.")


class MethodOptions(TypedDict, total=False):
    threshold: float
    sun_elevation: float | None
    window: int
    device: str


class DetectSettings(MethodSettings):
    method: RuleOrFolder = Field("schroeder", description=f"{', '.join(RULES)}, or the folder of a model.")
    area: Annotated[Bounds | ConfigPath | None, BeforeValidator(_checked_bounds)] = Field(
        None, description="Crop to west,south,east,north in degrees, or to the polygons of a file."
    )
    persistent_days: int = Field(
        3,
        ge=0,
        description="Among many scenes, a place that burns on this many days, which span a month, is marked as "
        "persistent heat. 0 marks none.",
    )


class DetectOptions(MethodOptions, total=False):
    area: Sequence[float] | str | Path


class ManyScenesOptions(DetectOptions, total=False):
    persistent_days: int


class ScoreSettings(MethodSettings, LabelSettings):
    labels: ConfigPath | None = Field(None, description="The folder with a label for each scene.")
    methods: Annotated[list[RuleOrFolder], OneOrMany] = Field(
        [], description="Rules and models' folders to score. Without these or masks: the three rules and their vote."
    )
    masks: Annotated[list[ConfigPath], OneOrMany] = Field(
        [], description="Folders of masks from elsewhere to score, named as labels are."
    )
    mask_fire: FireMarks = Field([], description="What marks fire in the masks from elsewhere, if they leave doubt.")


class ScoreOptions(MethodOptions, LabelOptions, total=False):
    labels: str | Path
    methods: str | Path | Sequence[str | Path]
    masks: str | Path | Sequence[str | Path]
    mask_fire: int | str | Sequence[int | str]


class PatchSettings(LabelSettings):
    labels: RuleOrFolder = Field("schroeder", description="A folder with a label for each scene, or a threshold rule.")
    size: Side = Field(256, description="The side of a patch, a multiple of 32.")
    overlap: int | None = Field(
        None, ge=0, description="Pixels that neighbouring patches share. By default 220 of 256, as in the paper."
    )
    fire_free: int = Field(
        0, ge=0, description="Patches without fire to cut from each scene, first where the rules raise false alarms."
    )
    folds: int = Field(5, ge=2, le=100, description="How many folds the patches are dealt into.")
    seed: int = Field(0, ge=0, description="Seeds the dealing.")
    sun_elevation: float | None = Field(
        None, description="In degrees, for scenes that do not state it. By default it is estimated from their names."
    )

    @property
    def shared_pixels(self) -> int:
        return self.size * 220 // 256 if self.overlap is None else self.overlap

    @model_validator(mode="after")
    def _patches_advance(self) -> Self:
        if self.shared_pixels > (most := self.size * 15 // 16):
            raise ValueError(f"patches of {self.size} can overlap by at most {most}, not {self.overlap}")
        return self


class PatchOptions(LabelOptions, total=False):
    labels: str | Path
    size: int
    overlap: int
    fire_free: int
    folds: int
    seed: int
    sun_elevation: float


class Loss(Settings):
    name: Annotated[LossName, AnyCase] = Field("cross-entropy", description="What training minimises.")
    gamma: float = Field(2.0, ge=0, description="The power of both focal losses.")
    alpha: float = Field(0.3, ge=0, le=1, description="Tversky's weight on false alarms; misses weigh 1 - alpha.")
    beta: float = Field(
        0.9999, ge=0, lt=1, description="In the class-balanced loss, n pixels count as (1 - beta^n) / (1 - beta)."
    )

    def __str__(self) -> str:
        return {
            "focal": f"focal γ={self.gamma:g}",
            "tversky": f"tversky α={self.alpha:g}",
            "class-balanced-focal": f"class-balanced-focal γ={self.gamma:g} β={self.beta}",
        }.get(self.name, self.name)


NamedLoss = Annotated[Loss, BeforeValidator(lambda loss: {"name": loss} if isinstance(loss, str) else loss)]


class Design(Settings):
    """What a bundle needs, besides its weights, to give a mask."""

    network: Annotated[Architecture, AnyCase] = Field("unet", description="The segmentation network.")
    size: Annotated[Literal["tiny", "full"], AnyCase] = Field("full", description="The network's; tiny suits a CPU.")
    bands: Bands = Field((2, 6, 7), description="The bands that the network sees, such as 5,6,7, or all.")
    tile: Side = Field(
        256, description="The side of what the network sees at once. Unset, it shrinks to fit the patches."
    )
    encoder: Annotated[str | None, AfterValidator(_timm_name)] = Field(
        None, description="A pretrained encoder to download and start from, such as timm/resnet18.a1_in1k."
    )
    centre: float = Field(15_000, description="The network is given (digital number - centre) / spread.")
    spread: float = Field(10_000, gt=0, description="See centre. Each default is a reflectance of 0.2.")


class SegmenterSettings(Design):
    """The paper gives the bands, loss, steps, batch size and learning rate. The other defaults are inferred."""

    option_keys: ClassVar[dict[str, str]] = {
        "gamma": "loss.gamma",
        "alpha": "loss.alpha",
        "beta": "loss.beta",
        # Last, since it takes the place of the section that the others are found in.
        "loss": "loss.name",
    }

    loss: NamedLoss = Loss()
    steps: int = Field(25_000, ge=1, description="Training steps.")
    steps_per_checkpoint: int = Field(500, ge=1, description="An interrupted run loses at most this many steps.")
    batch_size: int = Field(32, ge=2, le=4096, description="Tiles in a step.")
    learning_rate: float = Field(1e-4, gt=0, description="Adam's.")
    seed: int = Field(0, ge=0, description="Seeds the weights and the batches.")
    workers: int = Field(0, ge=0, le=256, description="Processes that read patches, besides the one that trains.")
    start_from: ConfigPath | None = Field(None, description="A trained model, whose design and weights are taken over.")
    validation_fold: Annotated[Literal["test", "none"], AnyCase] | PositiveInt = Field(
        "test",
        description="The fold that the learning curve follows: a number, which is then kept out of training too; "
        "test, the test fold if there is one; or none.",
    )
    hardware: Hardware = Field(Hardware(), description="Lightning's accelerator, devices, strategy and num_nodes.")

    def decisive(self) -> dict[str, Any]:
        """The settings that say what is trained, as opposed to where."""
        return self.model_dump(mode="json", exclude={"workers", "hardware", *ONE_MODEL_ONLY}, exclude_none=True)


class _TrainingOptions(TypedDict, total=False):
    network: Architecture
    size: Literal["tiny", "full"]
    bands: str | Sequence[int]
    tile: int
    encoder: str
    centre: float
    spread: float
    loss: LossName
    gamma: float
    alpha: float
    beta: float
    steps: int
    steps_per_checkpoint: int
    batch_size: int
    learning_rate: float
    seed: int
    workers: int
    hardware: Mapping[str, Any]


class SegmenterOptions(_TrainingOptions, total=False):
    start_from: str | Path
    validation_fold: int | Literal["test", "none"]


class Comparisons(Settings):
    """What the study compares. Each entry changes one thing in the recipe; an empty list skips a comparison."""

    option_keys: ClassVar[dict[str, str]] = {"band_sets": "bands"}

    methods: Annotated[list[Annotated[Rule | Architecture, AnyCase]], OneOrMany] = Field(
        [*RULES[:3], *NETWORKS], validate_default=True, description="The rules and networks to compare."
    )
    losses: Annotated[list[NamedLoss], OneOrMany] = Field([], description="The losses to compare.")
    bands: list[Bands] = Field([], description="The sets of bands to compare, each such as 5,6,7.")
    folds: Annotated[list[PositiveInt], OneOrMany] = Field(
        [1], min_length=1, description="The test folds for losses and bands. Methods are tested on every fold."
    )


class StudyOptions(_TrainingOptions, total=False):
    methods: str | Sequence[str]
    losses: Sequence[LossName | Mapping[str, Any]]
    band_sets: Sequence[str | Sequence[int]]
    folds: int | Sequence[int]


class DetectionSettings(Settings):
    data: ConfigPath | None = Field(
        None, description="Patches in folds: from `fotia detection patches`, or Land8Fire's dataset/kfolds."
    )
    detect: DetectSettings = Field(default_factory=DetectSettings)
    score: ScoreSettings = Field(default_factory=ScoreSettings)
    patches: PatchSettings = Field(default_factory=PatchSettings)
    train: SegmenterSettings = Field(default_factory=SegmenterSettings)
    study: Comparisons = Field(default_factory=Comparisons)
