"""Settings for the nightly run."""

from zoneinfo import ZoneInfo

from pydantic import Field

from fotia.base.settings import ConfigPath, Settings
from fotia.datacube.readers.settings import Zones


class NightlySettings(Settings):
    out: ConfigPath | None = Field(None, description="The folder to write to; by default `products` here.")
    title: str = Field("Wildfire danger", description="On the page and the pictures.")
    districts: Zones | None = Field(None, description="Polygons to rank: a `file`, and the `field` that names them.")
    days_ahead: int = Field(3, ge=1, le=46, description="The most coming days to map. Only the first must have inputs.")
    deadline_hour: int = Field(
        9, ge=0, le=23, description="A day counts as coming until this hour. After it, its map is never replaced."
    )
    timezone: ZoneInfo | None = Field(None, description="Such as Europe/Athens; by default the machine's.")
    forecast_max_age: int = Field(1, ge=0, le=46, description="How many days older than tonight's a forecast may be.")
    catch_up_days: int = Field(60, ge=0, le=366, description="How far back missed days are made up for.")
