"""What a cube is built from. Wherever a section is a mapping, its keys name the cube's variables."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, StringConstraints, model_validator

from fotia.base.settings import ConfigPath, OneOrMany, Settings

# It becomes a folder's name in a Zarr store.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
# Paths, which may hold *, ? and **.
Files = Annotated[list[ConfigPath], OneOrMany, Field(min_length=1)]
DayRanges = Annotated[list[Annotated[str, BeforeValidator(str)]], OneOrMany]
# Column names, each with the values that it is matched against.
Matches = dict[str, Annotated[list[Annotated[str, BeforeValidator(str)]], OneOrMany]]


class GridSettings(Settings):
    """The cells of `like` (firecube, a cube or a GeoTIFF) within `bounds`, or square cells that fill `bounds`."""

    like: Literal["firecube"] | ConfigPath | None = Field(None, union_mode="left_to_right")
    crs: str | None = None
    resolution: PositiveFloat | None = None
    # West, south, east and north, in the grid's own units.
    bounds: tuple[float, float, float, float] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.crs or self.resolution) if self.like else not (self.crs and self.resolution and self.bounds):
            raise ValueError("give either `like`, or `crs`, `resolution` and `bounds`")
        if self.bounds and not (self.bounds[0] < self.bounds[2] and self.bounds[1] < self.bounds[3]):
            raise ValueError("`bounds` go west, south, east, north")
        return self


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


class Raster(Settings):
    """GeoTIFF or netCDF. Its values, times `scale` plus `offset`, are in `unit`."""

    files: Files
    # In a netCDF file that has several.
    variable: str | None = None
    # For a file that names none.
    crs: str | None = None
    # By default a GeoTIFF's own. netCDF values are unpacked first.
    scale: float | None = None
    offset: float | None = None
    # Stored values that mean no data, besides the file's own.
    fill: Annotated[list[float], OneOrMany] = []
    # For a variable that FireCube has, these two default to its own.
    unit: str | None = None
    valid: tuple[float, float] | None = None
    resampling: Literal["average", "bilinear", "nearest", "mode"] = "average"


class DatedRaster(Raster):
    # The days that one composite covers, from its date on. A dekad is a third of a month.
    window: Annotated[int, Field(ge=1, le=366)] | Literal["dekad"] | None = None


class Lines(Settings):
    files: Files
    keep: Matches = {}


class Zones(Settings):
    file: ConfigPath
    # The attribute that identifies a polygon.
    field: str


class Table(Settings):
    files: Files
    date: str = "date"
    # Needed only if the file itself does not settle them.
    day_first: bool | None = None
    decimal: Literal[".", ","] | None = None
    keep: Matches = {}
    drop: Matches = {}


class FireTable(Table):
    # The days on which no row means no fire; by default, those from each file's first date to its last.
    covers: DayRanges = []


class Incidents(FireTable):
    kind: Literal["incidents"]
    lon: str = "lon"
    lat: str = "lat"
    # Of the two coordinate columns.
    crs: str = "EPSG:4326"
    # Columns whose sum, times `to_hectares`, is the burned area. Without any, fires are counted.
    area: Annotated[list[str], OneOrMany] = []
    to_hectares: PositiveFloat = 1


class Firms(FireTable):
    kind: Literal["firms"]
    date: str = "acq_date"
    # 0 to 100. VIIRS's low, nominal and high count as 0, 30 and 80, where MODIS's classes start.
    min_confidence: Annotated[float, Field(ge=0, le=100)] = 0


class BurntAreas(FireTable):
    kind: Literal["polygons"]
    date: str = "firedate"


class LandsatMasks(Settings):
    kind: Literal["landsat"]
    files: Files
    # A cell without a fire is unknown unless a scene saw this share of it.
    least_seen: Annotated[float, Field(gt=0, le=1)] = 0.5


class Classes(Table):
    districts: Zones
    # The table's columns: the one that matches the polygons' `field`, and the class.
    district: str = "district"
    value: str = "class"
    # A class above this counts as flagged when the map is scored.
    threshold: float = 3.5


class BuildSettings(Settings):
    grid: GridSettings | None = None
    # By default, every day from the weather's first to its last.
    days: DayRanges = []
    weather: Weather | None = None
    daily: dict[Name, DatedRaster] = {}
    static: dict[Name, Raster] = {}
    # Each slope with the name of its elevation.
    slopes: dict[Name, Name] = {}
    # By the edition's year.
    corine: dict[Annotated[int, Field(ge=1000, le=9999)], ConfigPath] = {}
    distances: dict[Name, Lines] = {}
    zones: dict[Name, Zones] = {}
    # Models are trained and scored on the first.
    fires: dict[Name, Annotated[Incidents | Firms | BurntAreas | LandsatMasks, Field(discriminator="kind")]] = {}
    classes: dict[Name, Classes] = {}
    # Compute the FWI system along with the weather.
    fwi: bool = True
    # Changes to the profile that the cube carries.
    profile: dict[str, Any] = {}
    compress: bool = True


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
