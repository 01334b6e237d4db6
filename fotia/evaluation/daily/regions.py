"""The named regions that results are broken down by."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid
from fotia.datacube.readers.settings import Zones


@dataclass(frozen=True, eq=False)
class Regions:
    names: list[str]
    # (y, x): the place in `names` of the region that holds the cell's centre; -1 outside them all.
    index: np.ndarray


def read_regions(path: Path, grid: Grid, field: str) -> Regions:
    from fotia.datacube.readers.districts import Districts

    try:
        districts = Districts.read(Zones(file=path, field=field), grid)
    except FotiaError as error:
        raise FotiaError(f"Cannot use --regions with --region-field {field}. {error}") from error
    return Regions([str(name) for name in districts.names], districts.cells - 1)
