"""Which feeds a project downloads. One that is left out is not fetched."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from pydantic import BeforeValidator, Field, StringConstraints

from fotia.base.days import parse_day
from fotia.base.settings import ConfigPath, OneOrMany, Settings

Address = Annotated[str, StringConstraints(pattern=r"^https?://\S+$")]
Mirror = Literal["ecmwf", "aws", "google"] | Address
Country = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]{3}$", to_upper=True)]


class Era5Land(Settings):
    at_once: int = Field(4, ge=1, le=20, description="The most requests in the Climate Data Store's queue.")


class OpenForecast(Settings):
    model: Literal["ifs", "aifs-single"] = Field("ifs", description="ECMWF's physical model, or its learned one.")
    days: int = Field(10, ge=1, le=13, description="Whole days after today.")
    mirrors: Annotated[list[Mirror], OneOrMany] = Field(
        ["ecmwf", "aws", "google"], min_length=1, description="Tried in turn. ECMWF's own keeps only the last few days."
    )


class Firms(Settings):
    satellite: Literal["VIIRS_NOAA20", "VIIRS_NOAA21", "VIIRS_SNPP", "MODIS"] = Field(
        "VIIRS_NOAA20", description="One for all years, so that the years compare."
    )
    url: Address = Field("https://firms.modaps.eosdis.nasa.gov", description="The server.")


class WorldCover(Settings):
    url: Address = Field("https://esa-worldcover.s3.eu-central-1.amazonaws.com", description="The server.")


class Elevation(Settings):
    url: Address = Field("https://copernicus-dem-90m.s3.amazonaws.com", description="The server.")


class WorldPop(Settings):
    countries: Annotated[list[Country], OneOrMany] = Field(min_length=1, description="Three-letter ISO codes.")
    url: Address = Field("https://data.worldpop.org", description="The server.")


class FetchSettings(Settings):
    """What is downloaded: a project's `fetch` section.

    Example:
        settings = fotia.FetchSettings.of({"since": "2021-01-01", "era5_land": {}, "forecast": {"days": 5}})
    """

    folder: ConfigPath = Field(Path("downloads"), validate_default=True, description="Holds a folder for each feed.")
    since: Annotated[date, BeforeValidator(parse_day)] | None = Field(
        None, description="The first day of weather and fires; by default the start of last year."
    )
    minutes: float = Field(30, ge=0, description="How long to wait in the Climate Data Store's queue.")
    tries: int = Field(6, ge=1, le=20, description="Of each transfer. The pause between them doubles from 2 s.")
    pressure: bool = Field(False, description="Also fetch surface pressure, which a model of FireCube needs.")
    era5_land: Era5Land | None = Field(None, description="Past weather.")
    forecast: OpenForecast | None = Field(None, description="Coming weather, from ECMWF's open data.")
    firms: Firms | None = Field(None, description="Fires that a satellite saw.")
    worldcover: WorldCover | None = Field(None, description="Land cover.")
    elevation: Elevation | None = Field(None, description="Copernicus's 90 m elevation model.")
    worldpop: WorldPop | None = Field(None, description="Population.")

    def first_day(self, today: date) -> date:
        return self.since or date(today.year - 1, 1, 1)


class FetchOptions(TypedDict, total=False):
    folder: str | Path
    since: str | date
    minutes: float
    tries: int
    pressure: bool
