"""What happened on a day: its fire pixels, joined into fires, and the cells on which that is known."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from scipy import ndimage

from fotia.datacube.cube import DayFires


@dataclass(frozen=True, eq=False)
class FirePixels:
    """A day's fire pixels in row order, on the mask or off it."""

    day: date
    rows: np.ndarray
    columns: np.ndarray
    # Pixels that touch, at a side or a corner, share a number from 0 up.
    fire: np.ndarray
    # The place among the mask's cells; -1 off the mask.
    cell: np.ndarray
    # As the cube records them: hectares in some cubes, just 1 in others.
    recorded: np.ndarray
    # Cells of the mask of which it is not known whether they burned.
    unknown_cells: int

    @cached_property
    def on_mask(self) -> np.ndarray:
        return self.cell >= 0

    def weights(self, counted: np.ndarray) -> np.ndarray:
        """For each counted pixel, one over the number of its fire's, so that every fire weighs 1."""
        fire = self.fire[counted]
        return 1 / np.bincount(fire)[fire]

    @property
    def is_fire_day(self) -> bool:
        return bool(self.on_mask.any())

    @property
    def is_quiet(self) -> bool:
        """No fire anywhere, and every cell was seen: only then is every alarm a false one."""
        return not self.rows.size and not self.unknown_cells


def fire_pixels(day: date, fires: DayFires, mask_cells: np.ndarray) -> tuple[FirePixels, np.ndarray]:
    """The fire pixels, and the places of the unknown cells among `mask_cells` (the mask's flat indices)."""
    burned = np.flatnonzero(fires.burned)
    rows, columns = np.divmod(burned, fires.burned.shape[1])
    place = np.searchsorted(mask_cells, burned).clip(max=mask_cells.size - 1)
    cell = np.where(mask_cells[place] == burned, place, -1)
    unknown = np.empty(0, int) if fires.unknown is None else np.flatnonzero(fires.unknown.take(mask_cells))
    recorded = (fires.burned if fires.values is None else fires.values)[rows, columns].astype(float)
    return FirePixels(day, rows, columns, _join(rows, columns), cell, recorded, unknown.size), unknown


def _join(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if not rows.size:
        return rows
    rows = _squeezed(rows)
    columns = _squeezed(columns)
    burned = np.zeros((rows.max() + 1, columns.max() + 1), bool)
    burned[rows, columns] = True
    return ndimage.label(burned, np.ones((3, 3)))[0][rows, columns] - 1


def _squeezed(positions: np.ndarray) -> np.ndarray:
    """Positions with every gap shrunk to one cell, which keeps what touches and leaves little grid to label."""
    used, index = np.unique(positions, return_inverse=True)
    return np.diff(used, prepend=used[0]).clip(max=2).cumsum()[index]
