"""A profile declares what a cube's variables mean. No other module knows a variable's name."""

from collections.abc import Mapping
from datetime import date
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from fotia.base.settings import OneOrMany, Settings, read_yaml
from fotia.datacube.derived.settings import Coordinate, Derivation, FireHistory, Nearby, RecentDays

DayCount = Annotated[int, Field(ge=0, le=366)]
Shift = Annotated[int, Field(ge=-31, le=31)]

_MOST_FEATURES = 1000


class Feature(Settings):
    """A model input. Its stored values, times `scale` plus `offset`, are in `unit`."""

    variable: str | None = Field(
        None, description="The cube's name for it, if another. `{year}` takes the latest edition up to the day."
    )
    unit: str = Field("1", description="The unit that a model sees it in.")
    scale: float = Field(1, description="Multiplies the stored values.")
    offset: float = Field(0, description="Is added after `scale`.")
    valid: tuple[float, float] | None = Field(
        None,
        description="The physical range, in `unit`. A stray value outside is a gap; many mean other units.",
    )
    fill_codes: bool = Field(False, description="No-data codes lie outside `valid`, on any share of the cells.")
    transform: Literal["log1p"] | None = Field(None, description="Is applied last.")
    classes: list[int] = Field([], description="Makes a class map 1 where it has one of these codes, and 0 elsewhere.")
    lag: DayCount = Field(0, description="The map for day D sees this variable up to D - lag.")
    lookahead: DayCount = Field(
        0, description="A composite that the cube dates from its window's first day also holds this many later days."
    )
    least_coverage: float = Field(
        0, ge=0, le=1, description="A layer with values on a smaller share of the mapped cells is wholly missing."
    )
    max_age: DayCount = Field(0, description="A wholly missing day takes the last layer at most this many days older.")
    may_be_missing: bool = Field(False, description="A day that is still missing then is a gap, not an error.")
    shift: Shift | None = Field(
        None, description="Days from a value's own day to the day that the cube holds it on; by default as the fires."
    )
    group: str | None = Field(None, description="What `fotia explain` counts it under, such as wind or dryness.")

    @property
    def meaning(self) -> str:
        """What a model and a cube must agree on; the rest only says how this cube stores it."""
        kind = f"as classes {sorted(self.classes)}" if self.classes else f"in {self.unit}"
        return f"{kind} with lag {self.lag}" + (f" and {self.transform}" if self.transform else "")


class DerivedFeature(Feature):
    """An input that is worked out from the cube."""

    derivation: Derivation
    is_daily: bool
    # Of the feature that it is made from.
    source_meaning: str = ""

    @property
    def meaning(self) -> str:
        return f"{self.derivation.meaning} {self.source_meaning}".rstrip()


class Mask(Settings):
    variable: Annotated[list[str], OneOrMany] = Field(
        min_length=1, description="A map, or several that are added up. `{year}` takes the latest edition."
    )
    at_least: float = Field(0, description="A cell is mapped when its value is above 0 and at least this.")

    @model_validator(mode="before")
    @classmethod
    def _from_names(cls, values: Any) -> Any:
        return {"variable": values} if isinstance(values, str | list) else values


class LandCover(Settings):
    variable: str = Field(description="The map of class codes. `{year}` takes the latest edition up to the day.")
    corine: bool = Field(False, description="The codes are Corine's, as 1..44 or as 111..523.")
    susceptible: Annotated[list[int], OneOrMany] = Field(min_length=1, description="The classes that can burn.")
    names: dict[int, str] = Field({}, description="Names for the codes. Several may share one.")


class KnownFire(Settings):
    name: str
    start: date
    lon: float
    lat: float


class Fires(Settings):
    variable: str = Field(description="The daily map of the fires that began in each cell.")
    at_least: float = Field(0, description="A cell is a fire pixel when its value is above 0 and at least this.")
    missing: Literal["unburned", "unknown"] = Field("unknown", description="What a missing value means.")
    count: str | None = Field(
        None, description="A variable with each day's number of fires, which tells a quiet day from a lost layer."
    )
    shift: Shift = Field(0, description="Days from a fire's start to the day that the cube holds it on, such as -1.")
    related: Annotated[list[str], OneOrMany] = Field(
        [], description="Other variables that are made from the same fires, and so are no same-day inputs."
    )
    known: list[KnownFire] = Field([], description="Fires with a known start, by which `cube check` tests the dating.")


class Index(Settings):
    """A danger index or class map in the cube, scored as a forecast of its own."""

    threshold: float = Field(description="A cell is flagged strictly above this: 3.5 flags classes 4 and up.")
    scale: float = Field(1, gt=0, description="Divides the index to bring it beside probabilities, as in FWI / 70.")
    class_limits: list[float] = Field([], description="The values at which a new danger class starts.")
    label: str | None = Field(None, description="Its name in reports.")
    shift: Shift | None = Field(None, description="As a feature's.")


class Profile(Settings):
    """What a cube's variables mean. Wherever a function takes one, a dictionary or a file's path will do.

    Example:
        profile = fotia.Profile.of({"extends": "firecube", "daily": {"sminx": None}})
    """

    name: str = Field("custom", description="Its name in messages.")
    crs: str | None = Field(None, description="The grid's projection, if the cube states none.")
    daily: dict[str, Feature] = Field({}, description="The inputs that change from day to day.")
    static: dict[str, Feature] = Field({}, description="The inputs that do not.")
    derived: dict[str, Derivation] = Field({}, description="The inputs that are worked out, such as fire history.")
    land_cover: LandCover | None = Field(None, description="The classes of land, and those that are mapped.")
    mask: Mask | None = Field(None, description="The cells that are mapped, by any variable.")
    region: str | None = Field(
        None, description="A variable above 0 where fires are recorded. Nothing else is trained on, mapped or scored."
    )
    fires: Fires | None = Field(None, description="The fires that models learn from and maps are scored on.")
    indices: dict[str, Index] = Field({}, description="Variables that are scored as baselines.")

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
    def _complete(self) -> Self:
        if not (self.land_cover or self.mask or self.region):
            raise ValueError("give `land_cover`, `mask` or `region`, to say which cells are mapped")
        if both := self.daily.keys() & self.static.keys():
            raise ValueError(f"{min(both)} is both daily and static")
        names = set(self.stored_features)
        for name, derivation in self.derived.items():
            self._require_source(name, derivation)
            made = derivation.each(name).keys()
            if taken := names & made:
                raise ValueError(f"derived.{name} makes {min(taken)}, which is another feature's name")
            names |= made
            if len(names) > _MOST_FEATURES:
                raise ValueError(f"there are more than {_MOST_FEATURES} features")
        return self

    def _require_source(self, name: str, derivation: Derivation) -> None:
        if isinstance(derivation, RecentDays) and derivation.feature not in self.daily:
            raise ValueError(f"derived.{name} is of {derivation.feature}, which is not under `daily`")
        if isinstance(derivation, Nearby) and derivation.feature not in self.stored_features:
            raise ValueError(f"derived.{name} is of {derivation.feature}, which is not under `daily` or `static`")

    def __repr__(self) -> str:
        return (
            f"<Profile {self.name}: {len(self.daily_features)} daily and {len(self.static_features)} static features>"
        )

    @property
    def features(self) -> dict[str, Feature]:
        """In channel order: daily, then static."""
        return self.daily_features | self.static_features

    @property
    def daily_features(self) -> dict[str, Feature]:
        """The stored ones, then the derived."""
        return self.daily | {name: feature for name, feature in self._derived_features().items() if feature.is_daily}

    @property
    def static_features(self) -> dict[str, Feature]:
        derived = self._derived_features()
        return self.static | {name: feature for name, feature in derived.items() if not feature.is_daily}

    @property
    def stored_features(self) -> dict[str, Feature]:
        return self.daily | self.static

    def group_of(self, name: str) -> str:
        """What a feature counts under when a map is explained. A daily one without a group stands alone."""
        feature = self.stored_features.get(name) or self._derived_features()[name]
        return feature.group or ("land" if name in self.static else name)

    def _derived_features(self) -> dict[str, DerivedFeature]:
        features: dict[str, DerivedFeature] = {}
        for name, derivation in self.derived.items():
            if isinstance(derivation, FireHistory | Coordinate):
                features |= _expanded(name, derivation, is_daily=derivation.kind not in ("longitude", "latitude"))
            else:
                meaning = self.stored_features[derivation.feature].meaning
                features |= _expanded(
                    name, derivation, derivation.feature in self.daily, meaning, self.group_of(derivation.feature)
                )
        return features


@lru_cache(256)
def _expanded(
    name: str, derivation: Derivation, is_daily: bool, source_meaning: str = "", source_group: str = ""
) -> dict[str, DerivedFeature]:
    features = {}
    for own_name, single in derivation.each(name).items():
        usual_group = single.usual_group if isinstance(single, FireHistory | Coordinate) else source_group
        features[own_name] = DerivedFeature(
            derivation=single, is_daily=is_daily, source_meaning=source_meaning, group=single.group or usual_group
        )
    return features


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
