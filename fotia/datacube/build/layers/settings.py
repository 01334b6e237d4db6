"""Settings for rasters, land cover and lines."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from fotia.base.settings import OneOrMany, Settings
from fotia.datacube.readers.settings import Files, Matches, Name, Opening

Codes = Annotated[list[int], OneOrMany, Field(min_length=1)]


class Quality(Settings):
    """A layer that says which pixels to trust."""

    variable: str | None = Field(None, description="Its variable or band, or a part of its GeoTIFFs' names.")
    files: Files | None = Field(None, description="Its files, if they are not among the raster's own.")
    bits: Annotated[list[Annotated[int, Field(ge=0, le=31)]], OneOrMany] = Field(
        [], max_length=2, description="The first and last bit of the field to test; 0 is the lowest. By default all."
    )
    keep: Codes = Field(description="The values of that field at which a pixel is kept.")

    @model_validator(mode="after")
    def _found_somewhere(self) -> Self:
        if not (self.variable or self.files):
            raise ValueError("give the quality layer's `variable` or `files`")
        return self


class RasterFiles(Settings):
    files: Files = Field(description="GeoTIFF or netCDF files, or zips of them. Tiles are joined.")
    variable: str | None = Field(
        None, description="Among several: the netCDF variable, the band, or a part of the GeoTIFFs' names."
    )
    crs: str | None = Field(None, description="The coordinate system, if the files name none.")


class Raster(RasterFiles):
    """Its stored numbers, times `scale` plus `offset`, are in `unit`."""

    scale: float | None = Field(None, description="Takes the place of the file's own scale and of its units label.")
    offset: float | None = Field(None, description="Takes the place of the file's own offset and of its units label.")
    fill: Annotated[list[float], OneOrMany] = Field([], description="Stored numbers that mean no data.")
    unit: str | None = Field(None, description="The cube's unit. For a variable that FireCube has, by default its own.")
    valid: tuple[float, float] | None = Field(None, description="The physical range in `unit`; likewise.")
    resampling: Literal["average", "bilinear", "nearest", "mode"] = Field(
        "average", description="How pixels become cells. `mode` is for classes, which are then no model input."
    )
    counts: bool | None = Field(None, description="Each pixel holds a count, as of people, and each cell a density.")
    quality: Quality | Literal[False] | None = Field(
        None, description="The quality layer. By default that of a known product, if it is there."
    )
    overlap: Literal["mean"] | None = Field(None, description="Average files that hold the same place and date.")

    @model_validator(mode="after")
    def _counts_are_summed(self) -> Self:
        if self.counts and self.resampling != "average":
            raise ValueError("`counts` are summed, so give no `resampling`")
        return self


class DatedRaster(Raster):
    window: Annotated[int, Field(ge=1, le=366)] | Literal["dekad"] | None = Field(
        None, description="The days that one composite covers, from its date on. A dekad is a third of a month."
    )


class LandCoverMap(RasterFiles):
    """One edition of land cover. Its files alone will do for the whole section."""

    legend: Literal["worldcover", "corine"] | dict[Name, Codes] = Field(
        "worldcover", description="A known legend, or names for groups of codes."
    )
    susceptible: Annotated[list[str], OneOrMany] = Field([], description="Those groups of your own that can burn.")

    @model_validator(mode="before")
    @classmethod
    def _from_files(cls, values: Any) -> Any:
        return values if isinstance(values, dict | LandCoverMap) else {"files": values}

    @model_validator(mode="after")
    def _legend_is_whole(self) -> Self:
        if isinstance(self.legend, str):
            if self.susceptible:
                raise ValueError("for a known legend, change `land_cover.susceptible` under `build.profile`")
            return self
        codes = [code for group in self.legend.values() for code in group]
        if not self.susceptible or not set(self.susceptible) <= self.legend.keys():
            raise ValueError("name the groups of the `legend` that can burn as `susceptible`")
        if len(codes) > min(len(set(codes)), 250) or not all(0 <= code <= 32767 for code in codes):
            raise ValueError("a `legend` has up to 250 codes from 0 to 32767, each in one group")
        return self


class Lines(Opening):
    files: Files = Field(description="Files of lines or polygons.")
    keep: Matches = Field({}, description="Only the shapes with one of these values in each of these columns.")
