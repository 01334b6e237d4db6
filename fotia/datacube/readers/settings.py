"""How a project file names tables, polygons and variables."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from fotia.base.settings import ConfigPath, OneOrMany, Settings


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name} is not a text encoding such as utf-8 or cp1253") from None
    return codecs.lookup(name).name


# It becomes a folder's name in a Zarr store.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
# Paths, which may hold *, ? and **.
Files = Annotated[list[ConfigPath], OneOrMany, Field(min_length=1)]
# YAML makes a number of a name such as 2024.
Text = Annotated[str, BeforeValidator(str)]
Texts = Annotated[list[Text], OneOrMany]
# Column names, each with the values that it is matched against.
Matches = dict[str, Texts]


class Opening(Settings):
    """What a table or a file of shapes may not settle by itself."""

    encoding: Annotated[Text, AfterValidator(_known_encoding)] | None = Field(
        None, description="Of the text. By default UTF-8, UTF-16, Windows-1252 and Windows-1253 are recognised."
    )
    layer: Texts = Field([], description="The layers, sheets or zipped files to read. By default, all that belong.")


class Zones(Opening):
    file: ConfigPath = Field(description="Polygons as GeoJSON, GeoPackage, FlatGeobuf or shapefile, zipped or not.")
    field: str = Field(description="The attribute that identifies a polygon.")


class TableFormat(Opening):
    day_first: bool | None = Field(None, description="Whether 03/07/2024 is in July, if the table does not show it.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, if the table does not show it.")
    keep: Matches = Field({}, description="Use only the rows that have one of these values in each of these columns.")
    drop: Matches = Field({}, description="Leave out the rows that have one of these values in one of these columns.")


class Table(TableFormat):
    files: Files = Field(description="CSV files or workbooks, zipped or not.")
    date: str = Field("date", description="The column that dates a row.")


class Located(Settings):
    lon: str = Field("lon", description="The column of longitudes, or of eastings.")
    lat: str = Field("lat", description="The column of latitudes, or of northings.")
    crs: str = Field("EPSG:4326", description="The coordinate system of those two columns.")
