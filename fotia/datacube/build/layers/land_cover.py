"""A cell's class of land cover and its shares, from a finer map in any legend."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.datacube.build.layers.legends import CORINE, UNKNOWN, WORLDCOVER, Legend, legend_of
from fotia.datacube.build.layers.listing import Layer, list_layers, open_files
from fotia.datacube.build.layers.settings import LandCoverMap
from fotia.datacube.grid import Grid
from fotia.datacube.readers.area_sums import class_areas
from fotia.datacube.readers.images import OpenFiles
from fotia.datacube.readers.mosaic import Joining, mosaics
from fotia.datacube.readers.warp import Image, Tile

# Areas are counted in whole millionths of a cell, so that rounding breaks no tie.
_WHOLE_CELL = 1_000_000
# A neighbour may reach this far into a gap by the rounding of their coordinates.
_SLIVER = 1_000
_MOST_UNKNOWN_SHARE = 0.01
# Corine's roads, ports, airports, mines, dumps, building sites, parks and sports grounds.
_RARE_IN_CORINE = slice(4, 12)
_HOW_TO_SETTLE = "Put it under `land_cover` with its `legend`: worldcover, corine, or names for groups of its codes."


def cover_layers(settings: LandCoverMap, grid: Grid, is_assumed: bool = False) -> np.ndarray:
    """Each cell's class, then the share of each group. With `is_assumed`, what only resembles Corine is refused."""
    legend = legend_of(settings)
    layers = np.full((1 + len(legend.groups), *grid.shape), np.nan, np.float32)
    most_seen = np.full(grid.shape, _SLIVER)
    totals = np.zeros(UNKNOWN + 1, np.int64)
    listing = list_layers(settings)
    with closing(open_files(settings)) as opened:
        images = [_class_numbers(_image(opened, layer), legend) for layer in listing.layers]
        for mosaic in mosaics(images, grid, Joining("classes")):
            # No data, each class, and unknown codes.
            for (rows, columns), areas in class_areas(mosaic, grid, len(legend.codes) + 2):
                counts = np.rint(areas / np.maximum(areas.sum(axis=0), 1e-30) * _WHOLE_CELL).astype(np.int32)
                totals[1 : counts.shape[0] - 1] += counts[1:-1].sum(axis=(1, 2), dtype=np.int64)
                totals[UNKNOWN] += counts[-1].sum(dtype=np.int64)
                seen = counts[1:-1].sum(axis=0)
                is_fuller = seen > most_seen[rows, columns]
                np.copyto(layers[:, rows, columns], _class_and_shares(counts[:-1], legend), where=is_fuller)
                np.copyto(most_seen[rows, columns], seen, where=is_fuller)
    labels = " ".join(layer.labels for layer in listing.layers)
    _refuse_other_legend(totals, legend, listed(settings.files), labels if is_assumed else None)
    return layers


def _image(opened: OpenFiles, layer: Layer) -> Image:
    if len(layer.days) > 1:
        raise FotiaError(f"{layer.file} holds land cover of several dates. Give each edition a file of its own.")
    return opened.image(layer.file, layer.name)


def _class_numbers(image: Image, legend: Legend) -> Image:
    table = legend.table()
    every_byte = np.arange(256, dtype=np.uint8)
    byte_table = np.where(image.coding.gaps(every_byte), np.uint8(0), table[:256])

    def read(tile: Tile) -> np.ndarray:
        stored = image.read(tile)
        if stored.dtype == np.uint8 and not np.ma.is_masked(stored):
            return np.frombuffer(bytearray(stored.data).translate(byte_table.tobytes()), np.uint8).reshape(stored.shape)
        codes = np.ma.getdata(stored)
        gaps = image.coding.gaps(stored) | (codes < 0) | (codes >= 32767)
        return np.where(gaps, np.uint8(0), table[np.where(gaps, 0, codes).astype(np.uint16)])

    return replace(image, read=read)


def _class_and_shares(counts: np.ndarray, legend: Legend) -> np.ndarray:
    """The commonest class, the lowest code on a tie. If the legend says which can burn, of the larger side."""
    total = np.maximum(counts[1:].sum(axis=0), 1)
    shares = [counts[legend.numbers_of(codes)].sum(axis=0) / total for codes in legend.groups.values()]
    candidates = counts[1:]
    if legend.susceptible:
        can_burn = np.isin(legend.codes, legend.susceptible_codes)
        mostly_burns = 2 * candidates[can_burn].sum(axis=0) >= total
        candidates = np.where(can_burn[:, None, None] == mostly_burns, candidates, 0)
    return np.array([np.array(legend.codes)[candidates.argmax(axis=0)], *shares], np.float32)


def _refuse_other_legend(totals: np.ndarray, legend: Legend, what: str, labels: str | None) -> None:
    if totals[UNKNOWN] > _MOST_UNKNOWN_SHARE * totals.sum():
        share = totals[UNKNOWN] / totals.sum()
        raise FotiaError(f"{what} has codes that {legend.name} lacks on {share:.0%} of its land. {_HOW_TO_SETTLE}")
    if not totals.any():
        raise FotiaError(f"{what} has no class of {legend.name} anywhere on the grid.")
    if legend is CORINE and labels is not None and (other := _other_than_corine(totals, labels)):
        raise FotiaError(f"{what} is not in Corine's legend, but seems to be {other}. {_HOW_TO_SETTLE}")


def _other_than_corine(totals: np.ndarray, labels: str) -> str | None:
    """Other legends use Corine's numbers too, but then its rarest classes cover the land."""
    if "worldcover" in labels.lower():
        return "WorldCover"
    if totals[_RARE_IN_CORINE].sum() < 0.2 * totals.sum():
        return None
    present = set(np.flatnonzero(totals[:UNKNOWN]).tolist())
    if present <= set(WORLDCOVER.codes):
        return "WorldCover"
    return "in one of at most 17 classes, such as MODIS's" if max(present) <= 17 else None
