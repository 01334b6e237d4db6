"""What lies under a map: sea, the region's land and the land beyond it, as far as the cube tells them apart."""

import re
from datetime import date
from enum import IntEnum
from typing import Any

import numpy as np
from contourpy import contour_generator

from fotia.datacube.cube import NO_CLASS, Cube
from fotia.datacube.grid import Grid, cell_metres
from fotia.datacube.readers.districts import Districts

_CORINE_SEA = 44
_WATER = re.compile(r"(?<![a-z])(water|sea|ocean)s?(?![a-z])", re.IGNORECASE)
_HEIGHT = re.compile(r"dem|elevation|height|altitude", re.IGNORECASE)


class Ground(IntEnum):
    UNKNOWN = 0
    WATER = 1
    OUTSIDE = 2
    # In the region. It shows only where a map has no value.
    UNMAPPED = 3


GROUND_COLOURS = ["#ffffff", "#d5e5f1", "#f0efec", "#c9c9c5"]
GROUND_NAMES = ["no data", "water", "land outside the region", "land not mapped"]


def ground_of(cube: Cube, day: date, districts: Districts | None = None) -> np.ndarray:
    """A (y, x) map of Ground. A cell is water only on the evidence of its land cover or its height.

    The region is the profile's, or else the districts, or else all the land.
    """
    cover = cube.land_cover(day)
    ground = np.full(cube.grid.shape, Ground.OUTSIDE, np.uint8)
    ground[np.isin(cover, _water_classes(cube))] = Ground.WATER
    uncovered = cover == NO_CLASS
    height = _height(cube, day)
    if height is None:
        ground[uncovered] = Ground.UNKNOWN
    else:
        # Elevation models give the sea no value, or zero.
        ground[np.isnan(height) | (uncovered & (height == 0))] = Ground.WATER
    if cube.profile.region:
        ground[cube.stack.read(cube.profile.region) > 0] = Ground.UNMAPPED
    elif districts:
        ground[districts.cells > 0] = Ground.UNMAPPED
    else:
        ground[ground == Ground.OUTSIDE] = Ground.UNMAPPED
    ground[cube.mask(day)] = Ground.UNMAPPED
    return ground


def shorelines(ground: np.ndarray) -> list[np.ndarray]:
    """Around the region's land, as (column, row) points from the grid's north-west corner."""
    if min(ground.shape) < 2:
        return []
    lines: Any = contour_generator(z=(ground == Ground.UNMAPPED).astype(float), line_type="Separate").lines(0.5)
    return [line + 0.5 for line in lines]


def cell_size(grid: Grid) -> tuple[float, float]:
    """The height and width of the middle cell, in metres on the ground."""
    heights, widths = cell_metres(grid)
    middle = grid.shape[0] // 2
    return float(heights[middle]), float(widths[middle])


def _water_classes(cube: Cube) -> list[int]:
    cover = cube.profile.land_cover
    if cover is None:
        return []
    if cover.corine:
        return [_CORINE_SEA]
    codes = [code for code, name in cover.names.items() if _WATER.search(name)]
    for name, feature in cube.profile.static.items():
        if feature.variable == cover.variable and _WATER.search(name):
            codes += feature.classes or []
    return codes


def _height(cube: Cube, day: date) -> np.ndarray | None:
    for name, feature in cube.profile.static.items():
        variable = cube.resolve(feature.variable or name, day)
        if _HEIGHT.fullmatch(name) and variable in cube.stack.static_names:
            return cube.stack.read(variable)
    return None
