"""The scored cells under one land-cover edition, with the zones that breakdowns count by."""

from datetime import date

import numpy as np

from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.regions import Regions


class ZonedMask:
    def __init__(self, cube: Cube, day: date, regions: Regions | None) -> None:
        self.mask = cube.mask(day)
        self.cells = np.flatnonzero(self.mask)
        self._cover = cube.land_cover(day)
        self._cover_names = cube.land_cover_names()
        self._regions = regions
        # A zone is a land-cover code within a region, so that one count a day serves both breakdowns.
        region = regions.index.take(self.cells) if regions else np.full(self.cells.size, -1)
        pairs = (region.astype(np.int64) + 1) << 16 | self._cover.take(self.cells)
        _, first, self._zone = np.unique(pairs, return_index=True, return_inverse=True)
        self._zone_sizes = np.bincount(self._zone)
        self.zone_covers, self.zone_regions = self.names_at(*np.divmod(self.cells[first], self.mask.shape[1]))
        self.digest = digest(self.mask, self._zone)

    def names_at(self, rows: np.ndarray, columns: np.ndarray) -> tuple[list[str], list[str]]:
        """The land cover and the region of these cells."""
        covers = [self._cover_names.get(code, f"class {code}") for code in self._cover[rows, columns].tolist()]
        if self._regions is None:
            return covers, [""] * len(covers)
        names = [*self._regions.names, "outside the regions"]
        return covers, [names[number] for number in self._regions.index[rows, columns]]

    def zone_cells(self, values: np.ndarray, threshold: float | None) -> np.ndarray:
        """(zone, [cells that have a value, cells above the threshold])."""
        size = self._zone_sizes.size
        missing = np.bincount(self._zone.compress(np.isnan(values)), minlength=size)
        flagged = np.bincount(
            self._zone.compress(values > (np.inf if threshold is None else threshold)), minlength=size
        )
        return np.column_stack([self._zone_sizes - missing, flagged]).astype(np.int32)
