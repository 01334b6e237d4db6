"""Options for making a synthetic cube and for copying a cube."""

from typing import TypedDict

from pydantic import Field

from fotia.base.settings import DayRanges, Settings

_SUMMERS = [*(f"{year}-06-01..{year}-09-30" for year in range(2017, 2021)), "2021-06-01..2021-08-29"]


class SynthSettings(Settings):
    size: str | tuple[int, int] = Field("96x128", description="Rows x columns; FireCube is 983x1253.")
    days: DayRanges = Field(
        default_factory=_SUMMERS.copy, description="FROM..TO; may be repeated. By default the summers of 2017 to 2021."
    )
    all_variables: bool = Field(False, description="Write all 90 of FireCube's variables, not only those in use.")
    seed: int = Field(0, ge=0, description="Seeds the land, the weather and the fires.")


class SynthOptions(TypedDict, total=False):
    all_variables: bool
    seed: int


class RechunkSettings(Settings):
    compress: bool = Field(True, description="Compress the copy.")
    crs: str | None = Field(None, description="The coordinate system, if the cube names none.")


class RechunkOptions(TypedDict, total=False):
    compress: bool
    crs: str
