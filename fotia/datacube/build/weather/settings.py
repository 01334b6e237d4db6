"""Settings for the weather and the FWI."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from fotia.base.settings import ConfigPath, OneOrMany, Settings
from fotia.datacube.readers.settings import Files, Name, Table

Rain = Literal["hourly", "per-step", "every-3h", "every-6h", "every-12h", "since-midnight", "since-start"]


class WeatherFiles(Settings):
    """Gridded weather in steps of one to six hours: netCDF or GRIB."""

    kind: Literal["steps"] = "steps"
    files: Files
    rain: Rain | None = Field(None, description="What `tp` holds, where neither the file nor its values settle it.")
    forecast: bool | None = Field(None, description="Whether these are forecasts, if the files do not show it.")


class Column(Settings):
    column: str = Field(description="Its header in the table.")
    unit: str = Field(description="Such as degC, %, km/h, mm, hPa or degrees.")


class StationList(Settings):
    """The columns that place the stations."""

    file: ConfigPath | None = Field(None, description="A table of the stations; by default the weather's own rows.")
    station: str | None = Field(None, description="The station's code, if the weather's table calls it otherwise.")
    lon: str = Field("lon", description="Degrees east.")
    lat: str = Field("lat", description="Degrees north.")
    height: str | None = Field(None, description="Metres above the sea. With it, values follow each cell's height.")


class Stations(Table):
    """Tables with a row for each station and day."""

    kind: Literal["stations"]
    station: str = Field("station", description="The column with the station's code.")
    stations: StationList = Field(default_factory=StationList, description="Where the stations are.")
    variables: dict[Name, Column] = Field(min_length=1, description="The cube's variables, each with its column.")
    missing: Annotated[list[float], OneOrMany] = Field([], description="Numbers that stand for no value.")
    reach_km: float = Field(250, gt=0, le=2000, description="A station has no weight beyond this distance.")
    max_gap: int = Field(5, ge=0, le=31, description="Days without any report over which the last reports stand in.")


class GridVariable(Settings):
    variable: str = Field(description="Its name in the files.")
    unit: str | None = Field(None, description="By default the file's own label.")


def _by_name(value: Any) -> Any:
    return {"variable": value} if isinstance(value, str) else value


class DailyGrids(Settings):
    """netCDF files with a map a day, as E-OBS and gridMET have."""

    kind: Literal["daily"]
    files: Files
    variables: dict[Name, Annotated[GridVariable, BeforeValidator(_by_name)]] = Field(
        min_length=1, description="The cube's variables, each with its name in the files."
    )
    height: str | None = Field(None, description="The files' own elevation. With it, values follow each cell's height.")
    crs: str | None = Field(None, description="The coordinate system, if the files name none.")
    forecast: bool | None = Field(None, description="Whether these are forecasts, if the files do not show it.")


def _kind(source: Any) -> Any:
    return source.get("kind", "steps") if isinstance(source, dict) else getattr(source, "kind", None)


AnyWeather = Annotated[
    Annotated[WeatherFiles, Tag("steps")] | Annotated[Stations, Tag("stations")] | Annotated[DailyGrids, Tag("daily")],
    Discriminator(
        _kind, custom_error_type="kind", custom_error_message="give `files`, and as `kind` steps, stations or daily"
    ),
]


class Weather(Settings):
    sources: list[AnyWeather] = Field(min_length=1, description="Among equals, the first is the most trusted.")
    extra: Annotated[list[Name], OneOrMany] = Field([], description="More variables to store and give to models.")
    noon_utc: int | None = Field(
        None, ge=0, le=23, description="The hour of local standard noon; by default from the grid's longitude."
    )
    coast_km: float = Field(
        100,
        ge=0,
        le=500,
        description="A cell without weather, as on ERA5-Land's coasts, takes the nearest that is at most this far.",
    )
    elevation: Name = Field("DEM", description="The static variable with each cell's height, for a source's `height`.")

    @model_validator(mode="after")
    def _files_differ(self) -> Self:
        patterns = [tuple(source.files) for source in self.sources if source.kind == "steps"]
        if len(set(patterns)) < len(patterns):
            raise ValueError("two sources have the same `files`")
        return self


class FwiInputs(Settings):
    """The cube's variables for noon weather. Their `units` say how to convert them."""

    temperature: str
    humidity: str
    wind: str
    # The rain of the 24 hours to noon is `rain` today plus `earlier_rain` yesterday.
    rain: str
    earlier_rain: str | None = None


class FwiSettings(Settings):
    """How the Fire Weather Index is computed: a project's `fwi` section.

    Example:
        settings = fotia.FwiSettings.of({"dc": 300, "season_gap": 60})
    """

    weather: Literal["noon", "extremes"] | FwiInputs = Field(
        "noon", description="noon; extremes, for a cube without noon weather; or the cube's own variables."
    )
    ffmc: float = Field(85, ge=0, le=101, description="The Fine Fuel Moisture Code before a season's first day.")
    dmc: float = Field(6, ge=0, description="The Duff Moisture Code before a season's first day.")
    dc: float = Field(15, ge=0, description="The Drought Code before a season's first day.")
    season_gap: int = Field(
        30, ge=1, description="The codes start afresh after this many days without weather. Fewer are an error."
    )
    out: ConfigPath | None = Field(None, description="A cube of the FWI alone, which later runs extend.")


class FwiOptions(TypedDict, total=False):
    ffmc: float
    dmc: float
    dc: float
    season_gap: int
    out: str | Path
