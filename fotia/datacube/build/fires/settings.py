"""Settings for fires and official classes."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from fotia.base.settings import DayRanges, OneOrMany, Settings
from fotia.datacube.readers.settings import Files, Table, Zones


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
