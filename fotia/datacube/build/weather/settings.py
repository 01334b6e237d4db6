"""Settings for the weather and the FWI."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat

from fotia.base.settings import ConfigPath, OneOrMany, Settings
from fotia.datacube.readers.settings import Files, Name


class WeatherFiles(Settings):
    files: Files
    # What `tp` holds: the last hour's rain (ERA5), all since 00 UTC (ERA5-Land), or all since the file's start.
    rain: Literal["hourly", "since-midnight", "since-start"]


class Weather(Settings):
    # The most trusted first: reanalysis, then forecasts.
    sources: Annotated[list[WeatherFiles], Field(min_length=1)]
    # More of FireCube's weather variables than a model needs.
    extra: Annotated[list[Name], OneOrMany] = []
    # The hour of local standard noon; by default from the grid's longitude.
    noon_utc: Annotated[int, Field(ge=0, le=23)] | None = None
    # A cell without weather, as on ERA5-Land's coasts, takes the nearest that is at most this far.
    coast_km: Annotated[float, Field(ge=0, le=500)] = 100


class FwiInputs(Settings):
    """The cube's variables for noon weather. Their `units` say how to convert them."""

    temperature: str
    humidity: str
    wind: str
    # The rain of the 24 hours to noon is `rain` today plus `earlier_rain` yesterday.
    rain: str
    earlier_rain: str | None = None


class FwiSettings(Settings):
    # `extremes` is for a cube like FireCube, which has no noon weather. It gives higher values.
    weather: Literal["noon", "extremes"] | FwiInputs = "noon"
    # The codes of the day before a season's first.
    ffmc: Annotated[float, Field(ge=0, le=101)] = 85
    dmc: NonNegativeFloat = 6
    dc: NonNegativeFloat = 15
    # A new season starts after this many skipped days or more. Fewer are an error.
    season_gap: Annotated[int, Field(ge=1)] = 30
    # A cube of its own for the results.
    out: ConfigPath | None = None
