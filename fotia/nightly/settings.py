"""Settings for the nightly run."""

from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from fotia.base.settings import ConfigPath, Settings
from fotia.datacube.readers.settings import Zones


class NightlySettings(Settings):
    # By default `products` in the working folder.
    out: ConfigPath | None = None
    title: str = "Wildfire danger"
    districts: Zones | None = None
    # The most coming days to map. The first must have inputs; the others are mapped as far as theirs reach.
    days_ahead: Annotated[int, Field(ge=1, le=46)] = 3
    # A day counts as coming until this hour of its morning. After it, its map is never replaced.
    deadline_hour: Annotated[int, Field(ge=0, le=23)] = 9
    # Such as Europe/Athens; by default the machine's.
    timezone: ZoneInfo | None = None
    # The most days that a forecast may be older than tonight's, when that has not arrived.
    forecast_max_age: Annotated[int, Field(ge=0, le=46)] = 1
    # How far back missed days are made up for.
    catch_up_days: Annotated[int, Field(ge=0, le=366)] = 60
