"""A static layer from a table of points."""

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.base.progress import log
from fotia.datacube.build.fires.settings import Points
from fotia.datacube.grid import Grid, cell_km2
from fotia.datacube.readers.catalogue import require_files
from fotia.datacube.readers.rows import Rows, summarise


def points_layer(settings: Points, grid: Grid) -> np.ndarray:
    """The number of points in each cell, or the sum of their column. A cell without any holds 0."""
    totals = np.zeros(grid.shape)
    placed = 0
    for path in require_files(settings.files):
        rows = Rows.of_table(path, settings, [settings.lon, settings.lat, *settings.sum])
        # A static layer is never rewritten, so a gap in it would stay.
        if rows.is_cut:
            raise FotiaError(f"{path} breaks off in row {rows.cells.index[-1]}. Fetch it again.")
        degrees, numbers = rows.points(settings, settings.sum)
        rows.reject(np.isnan(degrees[0]), "no location")
        row, column = grid.locate(*degrees)
        rows.reject(row < 0, "outside the grid")
        amounts = numbers[settings.sum].sum(axis=1, min_count=1).to_numpy() if settings.sum else np.ones(len(row))
        rows.reject(np.isnan(amounts), f"no number in {listed(settings.sum)}")
        np.add.at(totals, (row[rows.usable], column[rows.usable]), amounts[rows.usable])
        placed += rows.usable.sum()
        if not rows.usable.all():
            log.info("Rows of %s not used: %s.", path, summarise(rows.unused()))
    if not placed:
        raise FotiaError(
            f"No point of {listed(settings.files)} is on the grid. Are `lon` and `lat` swapped, or in another `crs`?"
        )
    if settings.per_km2:
        totals /= cell_km2(grid)
    return totals.astype(np.float32)
