"""What `fotia init` is told."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self, TypedDict
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, model_validator

from fotia.base.settings import Settings

Longitude = Annotated[float, Field(ge=-180, le=360)]
# WorldCover ends here.
Latitude = Annotated[float, Field(ge=-60, le=84)]


def _four_numbers(given: Any) -> Any:
    numbers = re.findall(r"[^\s,;\[\]()]+", given.replace("−", "-")) if isinstance(given, str) else given
    if isinstance(numbers, Sequence) and len(numbers) != 4:
        raise ValueError("give four numbers, west, south, east and north, as in 19.3,34.7,28.4,41.8")
    return numbers


class InitSettings(Settings):
    bounds: Annotated[tuple[Longitude, Latitude, Longitude, Latitude], BeforeValidator(_four_numbers)] | None = Field(
        None, description="West, south, east and north in degrees, as in 19.3,34.7,28.4,41.8."
    )
    region: Path | None = Field(None, description="A file of polygons, in place of bounds. Only they are mapped.")
    field: str | None = Field(None, description="Its attribute that names the districts; by default `name`, if any.")
    resolution: float | None = Field(
        None, ge=0.25, le=50, description="A cell's side in km; by default the finest that gives at most 100,000 cells."
    )
    timezone: ZoneInfo | None = Field(None, description="Such as Europe/Athens; by default that of most of the land.")
    years: int = Field(5, ge=2, le=8, description="Whole years of history to learn from.")
    title: str = Field("Wildfire danger", description="On the page and the pictures.")
    out: Path = Field(Path(), description="The project's folder.")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.bounds is None) == (self.region is None):
            raise ValueError("give either --bounds WEST,SOUTH,EAST,NORTH or --region FILE")
        if self.bounds and (self.bounds[0] == self.bounds[2] or self.bounds[1] >= self.bounds[3]):
            raise ValueError("`bounds` go west, south, east, north")
        return self


class InitOptions(TypedDict, total=False):
    bounds: str | Sequence[float]
    region: str | Path
    field: str
    resolution: float
    timezone: str | ZoneInfo
    years: int
    title: str
    out: str | Path
