"""What a cube is built from. Wherever a section is a mapping, its keys name the cube's variables."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self, TypedDict
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveFloat, model_validator

from fotia.base.days import Days
from fotia.base.settings import ConfigPath, DayRanges, Settings
from fotia.datacube.build.fires.settings import BurntAreas, Classes, Firms, Incidents, LandsatMasks, Points
from fotia.datacube.build.layers.settings import DatedRaster, LandCoverMap, Lines, Raster
from fotia.datacube.build.weather.settings import Weather
from fotia.datacube.readers.settings import Name, Zones


class GridSettings(Settings):
    """The cells of `like` (firecube, a cube or a GeoTIFF) within `bounds`, or square cells that fill `bounds`."""

    like: Literal["firecube"] | ConfigPath | None = Field(None, union_mode="left_to_right")
    crs: str | None = None
    resolution: PositiveFloat | None = None
    # West, south, east and north, in the grid's own units.
    bounds: tuple[float, float, float, float] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        is_copied = self.like and not (self.crs or self.resolution)
        is_stated = not self.like and self.crs and self.resolution and self.bounds
        if not (is_copied or is_stated):
            raise ValueError("give either `like`, or `crs`, `resolution` and `bounds`")
        # West lies east of east on a grid across the date line.
        if self.bounds and not (self.bounds[0] != self.bounds[2] and self.bounds[1] < self.bounds[3]):
            raise ValueError("`bounds` go west, south, east, north")
        return self


Year = Annotated[int, Field(ge=1000, le=9999)]
AnyFires = Annotated[Incidents | Firms | BurntAreas | LandsatMasks, Field(discriminator="kind")]


class BuildSettings(Settings):
    """What a cube is built from: a project's `build` section.

    Example:
        settings = fotia.BuildSettings.of({"grid": {"like": "firecube"}, "days": "2024-07-01..2024-07-31"})
    """

    grid: GridSettings | None = Field(None, description="The cube's cells.")
    days: DayRanges = Field([], description="DAY or FROM..TO; may be repeated. By default all that have weather.")
    timezone: Annotated[float, Field(ge=-12, le=14)] | ZoneInfo | None = Field(
        None,
        description="The standard time whose midnight begins a day: a name such as America/Los_Angeles, or hours "
        "ahead of UTC. By default from the grid's longitude, and UTC within two hours of Greenwich.",
    )
    weather: Weather | None = Field(None, description="Gridded weather, or that of stations.")
    daily: dict[Name, DatedRaster] = Field({}, description="Dated rasters, such as satellite products.")
    static: dict[Name, Raster] = Field({}, description="Rasters that do not change.")
    slopes: dict[Name, Name] = Field({}, description="Each slope with the name of its elevation.")
    corine: dict[Year, ConfigPath] = Field({}, description="Corine land cover, by the edition's year.")
    land_cover: dict[Year, LandCoverMap] = Field(
        {}, description="Land cover in any legend, such as WorldCover's, by the edition's year."
    )
    distances: dict[Name, Lines] = Field({}, description="Distances to the nearest road, river or other line.")
    zones: dict[Name, Zones] = Field({}, description="The number of the polygon at each cell.")
    points: dict[Name, Points] = Field(
        {}, description="Layers that count a table's points in each cell, or add up a column."
    )
    fires: dict[Name, AnyFires] = Field({}, description="Models are trained and scored on the first.")
    classes: dict[Name, Classes] = Field({}, description="Daily maps from tables by district.")
    fwi: bool = Field(True, description="Compute the FWI system along with the weather.")
    profile: dict[str, Any] = Field({}, description="Changes to the profile that the cube carries.")
    compress: bool = Field(True, description="Compress the cube.")

    @property
    def utc_offset(self) -> float | None:
        """In hours. A named zone's is its present one, without summer time."""
        if not isinstance(self.timezone, ZoneInfo):
            return self.timezone
        year = datetime.now(self.timezone).year
        offsets = [datetime(year, month, 1, tzinfo=self.timezone).utcoffset() or timedelta() for month in (1, 7)]
        return min(offsets) / timedelta(hours=1)


class BuildOptions(TypedDict, total=False):
    days: Days
    timezone: str | float
    compress: bool
