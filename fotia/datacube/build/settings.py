"""What a cube is built from. Wherever a section is a mapping, its keys name the cube's variables."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from fotia.base.settings import ConfigPath, DayRanges, Settings
from fotia.datacube.build.fires.settings import BurntAreas, Classes, Firms, Incidents, LandsatMasks
from fotia.datacube.build.layers.settings import DatedRaster, Lines, Raster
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
        if (self.crs or self.resolution) if self.like else not (self.crs and self.resolution and self.bounds):
            raise ValueError("give either `like`, or `crs`, `resolution` and `bounds`")
        if self.bounds and not (self.bounds[0] < self.bounds[2] and self.bounds[1] < self.bounds[3]):
            raise ValueError("`bounds` go west, south, east, north")
        return self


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
