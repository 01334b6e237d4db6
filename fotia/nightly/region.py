"""The districts and places that a project names, on the cube's grid."""

from dataclasses import dataclass

import pandas as pd

from fotia.datacube.grid import Grid
from fotia.datacube.readers.districts import Districts
from fotia.nightly.settings import NightlySettings
from fotia.viewer.places import read_places


@dataclass(frozen=True, eq=False)
class Region:
    districts: Districts | None
    places: pd.DataFrame | None

    @classmethod
    def of(cls, settings: NightlySettings, grid: Grid) -> "Region":
        districts = Districts.read(settings.districts, grid) if settings.districts else None
        places = read_places(settings.places, grid) if settings.places else None
        return cls(districts, places)
