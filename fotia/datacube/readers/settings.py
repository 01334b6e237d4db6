"""How a project file names tables, polygons and variables."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from fotia.base.settings import ConfigPath, OneOrMany, Settings

# It becomes a folder's name in a Zarr store.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,63}$")]
# Paths, which may hold *, ? and **.
Files = Annotated[list[ConfigPath], OneOrMany, Field(min_length=1)]
# Column names, each with the values that it is matched against.
Matches = dict[str, Annotated[list[Annotated[str, BeforeValidator(str)]], OneOrMany]]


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
