"""From a layer's decoded tiles to the grid's cells."""

from dataclasses import replace

import numpy as np
from affine import Affine

from fotia.base.errors import FotiaError, listed
from fotia.datacube.grid import Grid, cell_km2
from fotia.datacube.readers.area_sums import area_sums
from fotia.datacube.readers.mosaic import Joining, mosaics
from fotia.datacube.readers.warp import Image, Tile, pixels_per_cell, placed, warp_tiles


def resampled(joined: list[Image], grid: Grid, resampling: str) -> np.ndarray:
    """Where mosaics of different pixels meet, each counts by how much of the cell it fills; of classes, the fullest."""
    if len(joined) == 1:
        return area_sums(joined[0], grid).means if resampling == "average" else _warped(joined[0], grid, resampling)
    layer = np.zeros(grid.shape)
    weights = np.zeros(grid.shape)
    for mosaic in joined:
        sums = area_sums(mosaic, grid)
        values = sums.means if resampling == "average" else _warped(mosaic, grid, resampling)
        weight = np.where(np.isnan(values), 0, np.maximum(sums.filled_share, 1e-9))
        if resampling in ("mode", "nearest"):
            layer = np.where(weight > weights, values, layer)
            weights = np.maximum(weight, weights)
        else:
            weights += weight
            layer += np.nan_to_num(values - layer) * weight / np.maximum(weights, 1e-9)
    return np.where(weights > 0, layer, np.nan).astype(np.float32)


def resampled_array(values: np.ndarray, source: Grid, grid: Grid, resampling: str) -> np.ndarray:
    """Floats on the `source` grid, with NaN for no data."""
    image = Image(source.crs, source.transform, source.shape, values.__getitem__)
    return resampled(mosaics([image], grid, Joining()), grid, resampling)


def per_km2(joined: list[Image], tiles: list[Image], grid: Grid) -> np.ndarray:
    """Each pixel's count goes to the cells under it, by area. Within a tile, no data is a count of none."""
    counts = np.zeros(grid.shape)
    filled = np.zeros(grid.shape)
    for mosaic in joined:
        sums = area_sums(mosaic, grid)
        counts += sums.totals
        filled += sums.filled_share
    # Neighbouring countries share only the pixels on their border.
    if np.count_nonzero(filled > 1.5) > np.count_nonzero(filled) / 2:
        files = listed(mosaic.label for mosaic in joined)
        raise FotiaError(f"{files} count the same land. Choose one with `files`.")
    density = counts / cell_km2(grid)
    return np.where(reached(tiles, grid) | (counts > 0), density, np.nan).astype(np.float32)


def reached(tiles: list[Image], grid: Grid) -> np.ndarray:
    """The cells that any tile touches, with a value or without."""
    cells = np.zeros(grid.shape, bool)
    for image in (copy for tile in tiles for copy in placed(tile, grid)):
        # Pixels of half a cell outline it as well as finer ones.
        thinning = max(1, pixels_per_cell(image, grid) / 2)
        height, width = (int(np.ceil(side / thinning)) for side in image.shape)
        coarser = image.transform @ Affine.scale(image.shape[1] / width, image.shape[0] / height)
        outline = replace(image, transform=coarser, shape=(height, width), read=_ones)
        cells |= area_sums(outline, grid).is_filled
    return cells


def _ones(tile: Tile) -> np.ndarray:
    return np.ones([side.stop - side.start for side in tile], np.float32)


def _warped(image: Image, grid: Grid, resampling: str) -> np.ndarray:
    layer = np.full(grid.shape, np.nan, np.float32)
    for tile, values in warp_tiles(image, grid, np.asarray, resampling):
        layer[tile] = values
    return layer
