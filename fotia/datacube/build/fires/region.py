"""Whether a file of fires is about the grid's region at all. Only then is a day without a row fire-free there."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid

_ENOUGH_ON_THE_GRID = 10
_NEARLY_NONE = 0.1
_OUTLYING_SHARE = 0.02
_FAR_DEGREES = 3


def is_about_grid(
    path: Path, degrees: np.ndarray, swapped: Callable[[], np.ndarray], grid: Grid, on_grid: np.ndarray
) -> bool:
    """A national table is about a small grid inside its country, however few of its fires are there.

    `swapped` gives the places with their two coordinates exchanged. A file that fits the grid that way is refused.
    """
    is_placed = ~np.isnan(degrees).any(axis=0)
    hits = on_grid.sum()
    if hits >= is_placed.sum() / 2:
        return bool(is_placed.sum() >= _NEARLY_NONE * len(is_placed))
    swapped_hits = (grid.locate(*swapped())[0] >= 0).sum()
    is_surrounded = _degrees_away(degrees[:, is_placed], grid) == 0
    is_impossible = (np.abs(degrees[1, is_placed]) > 90).mean() > 0.5
    if is_impossible or swapped_hits > max(hits, is_placed.sum() / 2 if is_surrounded else 0):
        raise FotiaError(
            f"The grid holds {hits:,} of the {is_placed.sum():,} fires of {path}. "
            "Are longitude and latitude swapped, or in another `crs`?"
        )
    share = hits / is_placed.sum()
    return bool(is_surrounded or share > _NEARLY_NONE or hits >= _ENOUGH_ON_THE_GRID and share >= _OUTLYING_SHARE / 2)


def is_far_from_grid(degrees: np.ndarray, grid: Grid) -> bool:
    is_placed = ~np.isnan(degrees).any(axis=0)
    return not is_placed.any() or _degrees_away(degrees[:, is_placed], grid) > _FAR_DEGREES


def _degrees_away(degrees: np.ndarray, grid: Grid) -> float:
    """From the box that holds the bulk of the places to the grid's."""
    degrees = np.nan_to_num(degrees, posinf=0, neginf=0)
    height, width = grid.shape
    lon, lat = grid.lonlat([height // 2, 0, 0, -1, -1], [width // 2, 0, -1, 0, -1])
    outlying = int(np.ceil(_OUTLYING_SHARE * degrees.shape[1])) if degrees.shape[1] > 4 else 0

    def east_of_grid(longitudes: np.ndarray) -> np.ndarray:
        return (longitudes - lon[0] + 180) % 360 - 180

    gaps = [0.0]
    for places, corners in (east_of_grid(degrees[0]), east_of_grid(lon)), (degrees[1], lat):
        low, high = np.sort(places)[[outlying, -1 - outlying]]
        gaps += [low - corners.max(), corners.min() - high]
    return max(gaps)
