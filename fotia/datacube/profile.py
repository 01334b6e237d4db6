"""A profile declares what a cube's variables mean. No other module knows a variable's name."""

from collections.abc import Mapping
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from fotia.base.settings import OneOrMany, Settings, read_yaml

DayCount = Annotated[int, Field(ge=0, le=366)]


class Feature(Settings):
    """A model input. Its stored values, times `scale` plus `offset`, are in `unit`."""

    # The cube's name for it, if not the feature's own. `{year}` stands for the latest edition up to the day.
    variable: str | None = None
    unit: str = "1"
    scale: float = 1
    offset: float = 0
    # The physical range, in `unit`. A rare value outside is a gap; many are a sign of wrong units.
    valid: tuple[float, float] | None = None
    # The variable holds no-data codes outside `valid`, on any share of the cells.
    fill_codes: bool = False
    transform: Literal["log1p"] | None = None
    # Makes a class map into 1 where it has one of these codes, and 0 elsewhere.
    classes: list[int] = []
    # The map for day D sees this variable up to D - lag.
    lag: DayCount = 0
    # A composite that the cube dates from its window's first day also holds this many later days.
    lookahead: DayCount = 0
    # A layer with values on a smaller share of the mapped cells, as from a broken download, is wholly missing.
    least_coverage: Annotated[float, Field(ge=0, le=1)] = 0
    # A wholly missing day takes the last layer that is at most this many days older.
    max_age: DayCount = 0
    # A day that is still missing then is a gap, not an error.
    may_be_missing: bool = False

    @property
    def meaning(self) -> str:
        """What a model and a cube must agree on; the rest only says how this cube stores it."""
        kind = f"as classes {sorted(self.classes)}" if self.classes else f"in {self.unit}"
        return f"{kind} with lag {self.lag}" + (f" and {self.transform}" if self.transform else "")


class LandCover(Settings):
    variable: str
    # Corine may be stored as grid codes 1..44 or as 111..523; fotia speaks of it in grid codes.
    corine: bool = False
    susceptible: Annotated[list[int], OneOrMany, Field(min_length=1)]
    names: dict[int, str] = {}


class KnownFire(Settings):
    name: str
    start: date
    lon: float
    lat: float


class Fires(Settings):
    variable: str
    # A cell is a fire pixel when its value is above 0 and at least this.
    at_least: float = 0
    missing: Literal["unburned", "unknown"] = "unknown"
    # A variable with each day's number of fires, which tells a quiet day from a lost layer.
    count: str | None = None
    # Days from a fire's start to the day that the cube holds it on: -1 if the layers were moved a day back.
    shift: Annotated[int, Field(ge=-31, le=31)] = 0
    # Fires with a known start, against which `cube check` tests the dating.
    known: list[KnownFire] = []


class Index(Settings):
    """A danger index or class map in the cube, scored as a forecast of its own."""

    # A cell is flagged when its value is strictly above this: 3.5 flags classes 4 and up.
    threshold: float
    # Divides the index to bring it beside probabilities, as in FWI / 70.
    scale: Annotated[float, Field(gt=0)] = 1
    # The values at which a new danger class starts.
    class_limits: list[float] = []
    label: str | None = None


class Profile(Settings):
    """What a cube's variables mean. Wherever a function takes one, a dictionary or a file's path will do.

    Example:
        profile = fotia.Profile.of({"extends": "firecube", "daily": {"sminx": None}})
    """

    name: str = "custom"
    crs: str | None = None
    daily: dict[str, Feature] = {}
    static: dict[str, Feature] = {}
    land_cover: LandCover
    # A variable that is above 0 where fires are recorded. Nothing else is trained on, mapped or scored.
    region: str | None = None
    fires: Fires | None = None
    indices: dict[str, Index] = {}

    @model_validator(mode="before")
    @classmethod
    def _extend(cls, values: Any) -> Any:
        """`extends: firecube` starts from that profile; a null removes an entry."""
        if not (isinstance(values, dict) and "extends" in values):
            return values
        changes = dict(values)
        if changes.pop("extends") != "firecube":
            raise ValueError("a profile can only extend firecube")
        return merge_changes(firecube().model_dump(), {"name": "custom"} | changes)

    @model_validator(mode="after")
    def _distinct_features(self) -> Self:
        if both := self.daily.keys() & self.static.keys():
            raise ValueError(f"{min(both)} is both daily and static")
        return self

    def __repr__(self) -> str:
        return f"<Profile {self.name}: {len(self.daily)} daily and {len(self.static)} static features>"

    @property
    def features(self) -> dict[str, Feature]:
        """In channel order: daily, then static."""
        return self.daily | self.static


def merge_changes(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        else:
            nested = isinstance(value, dict) and isinstance(base.get(key), dict)
            merged[key] = merge_changes(base[key], value) if nested else value
    return merged


@cache
def firecube() -> Profile:
    return Profile.from_file(Path(__file__).with_name("firecube.yaml"))


# A profile; its keys and values; `firecube`; or the path of a profile file, or of a project file that has one.
ProfileLike = Profile | Mapping[str, Any] | str | Path


def load_profile(profile: ProfileLike | None) -> Profile:
    """FireCube's by default."""
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, Mapping):
        return Profile.of(dict(profile))
    if profile in (None, "firecube"):
        return firecube()
    path = Path(str(profile))
    values = read_yaml(path)
    if isinstance(values, dict) and "profile" in values:
        values = values["profile"]
        if isinstance(values, str):
            return firecube() if values == "firecube" else Profile.from_file(path.parent / values)
    return Profile.of(values, path)


def _from_name(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | Path):
        return value
    return load_profile(None if str(value) == "firecube" else (info.context or {}).get("folder", Path()) / value)


# In a project file: `firecube`, the path of a profile file, or the profile itself.
ProfileSetting = Annotated[Profile, BeforeValidator(_from_name)]
