"""Settings for the nightly run."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from fotia.base.settings import ConfigPath, OneOrMany, Settings
from fotia.datacube.readers.settings import Zones
from fotia.viewer.settings import Places

Language = Annotated[Literal["en", "el", "fr"] | ConfigPath, Field(union_mode="left_to_right")]


class NightlySettings(Settings):
    """A project's `nightly` section.

    Example:
        settings = fotia.NightlySettings.of({"timezone": "Europe/Athens", "language": "el"})
    """

    out: ConfigPath | None = Field(None, description="The folder to write to; by default `products` here.")
    title: str = Field("Wildfire danger", description="On the page and the pictures.")
    districts: Zones | None = Field(None, description="Polygons to rank: a `file`, and the `field` that names them.")
    places: Places | None = Field(None, description="A gazetteer, for names on the maps: its path, or `file` and more.")
    language: Annotated[list[Language], OneOrMany] = Field(
        ["en"],
        min_length=1,
        description="Of the page: en, el, fr or a file of words; may be repeated.",
    )
    days_ahead: int = Field(
        10, ge=1, le=46, description="The most coming days to map. Only the first must have inputs."
    )
    deadline_hour: int = Field(
        9, ge=0, le=23, description="A day counts as coming until this hour. After it, its map is never replaced."
    )
    due_hour: int = Field(
        21,
        ge=0,
        le=23,
        description="The hour by which the daily run has ended. Past it, an older page warns.",
    )
    timezone: ZoneInfo | None = Field(None, description="Such as Europe/Athens; by default the machine's.")
    forecast_max_age: int = Field(1, ge=0, le=46, description="How many days older than tonight's a forecast may be.")
    catch_up_days: int = Field(60, ge=0, le=366, description="How far back missed days are made up for.")
    fetch: bool = Field(False, description="Download what the project's `fetch` section names, first.")
    learn: bool = Field(False, description="Train and calibrate the model, if it is not there, once the history is.")
