"""Settings for fires, official classes and other tables of points."""

from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from fotia.base.settings import DayRanges, Settings
from fotia.datacube.readers.settings import Files, Located, Table, TableFormat, Texts, Zones


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError(f"{name} is not a time zone such as UTC or Europe/Athens")
    return name


TimeZone = Annotated[str, AfterValidator(_known_zone)]


class FireTable(Table):
    covers: DayRanges = Field([], description="The days on which no row means no fire. By default, each file's own.")
    replace: DayRanges = Field([], description="The days whose stored fires an append forgets, for the files' alone.")
    id: Texts | None = Field(
        None, description="The columns that identify a fire, or [] for none. By default one such as id or fire_id."
    )
    time: str | None = Field(None, description="The column of the time of day. By default `time`, if there is one.")
    timezone: TimeZone | None = Field(None, description="Of times that state none. By default they are the region's.")


class Incidents(FireTable, Located):
    kind: Literal["incidents"]
    area: Texts = Field([], description="The columns whose sum is the burned area. Without any, fires are counted.")
    to_hectares: PositiveFloat = Field(1, description="The hectares in one unit of `area`.")
    at_least: NonNegativeFloat = Field(0, description="Leave out the fires of fewer hectares than this.")
    count: bool = Field(False, description="Count the fires, rather than add up their areas.")

    @model_validator(mode="after")
    def _sizes_need_areas(self) -> Self:
        if self.at_least and not self.area:
            raise ValueError("`at_least` needs `area`")
        return self


class Firms(FireTable):
    kind: Literal["firms"]
    date: str = Field("acq_date", description="The column that dates a row.")
    timezone: TimeZone | None = Field("UTC", description="Of times that state none.")
    min_confidence: float = Field(
        0, ge=0, le=100, description="VIIRS's low, nominal and high count as 0, 30 and 80, where MODIS's classes start."
    )


class BurntAreas(FireTable):
    kind: Literal["polygons"]
    date: str = Field("firedate", description="The attribute that dates a fire's start.")


class LandsatMasks(Settings):
    kind: Literal["landsat"]
    files: Files = Field(description="The masks that `fotia detect` wrote.")
    least_seen: float = Field(
        0.5, gt=0, le=1, description="A cell without a fire is unknown unless this share was seen."
    )
    persistent_days: int = Field(
        3,
        ge=0,
        description="A place that burns on this many days, a month or more apart, is persistent heat. 0 keeps it.",
    )


class Classes(Table):
    districts: Zones = Field(description="The districts' polygons.")
    district: str = Field("district", description="The column that matches the polygons' `field`.")
    value: str = Field("class", description="The column of the class.")
    threshold: float = Field(3.5, description="A class above this counts as flagged when the map is scored.")


class Points(TableFormat, Located):
    files: Files = Field(description="Tables or layers of points.")
    sum: Texts = Field([], description="The columns to add up in each cell. Without any, points are counted.")
    per_km2: bool = Field(False, description="Divide by the cell's area.")
