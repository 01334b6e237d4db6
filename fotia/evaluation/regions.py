"""The named regions that results are broken down by."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError
from fotia.datacube.build.settings import Zones
from fotia.datacube.grid import Grid


@dataclass(frozen=True, eq=False)
class Regions:
    names: list[str]
    # (y, x): the place in `names` of the region that holds the cell's centre; -1 outside them all.
    index: np.ndarray


def read_regions(path: Path, grid: Grid, field: str | None = None) -> Regions:
    from fotia.datacube.build.vectors import Districts

    districts = Districts.read(Zones(file=path, field=field or _name_field(path)), grid)
    return Regions([str(name) for name in districts.names], districts.cells - 1)


def _name_field(path: Path) -> str:
    """The attribute called `name` or like it, else the first with text, else the first."""
    import geopandas

    from fotia.datacube.build.vectors import read_shapes

    # Refuses, with the cause, whatever is not a file of shapes.
    read_shapes(path, [])
    table = geopandas.read_file(path, ignore_geometry=True).dropna(axis=1)
    if table.columns.empty:
        raise FotiaError(f"{path} has no attribute that names every polygon.")
    is_text = pd.api.types.is_string_dtype
    return min(table, key=lambda key: (key.lower() != "name", "name" not in key.lower(), not is_text(table[key])))
