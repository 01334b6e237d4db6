"""Settings for rasters and lines."""

from typing import Annotated, Literal

from pydantic import Field

from fotia.base.settings import OneOrMany, Settings
from fotia.datacube.readers.settings import Files, Matches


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
