"""Tiles joined pixel by pixel before they are resampled, so that their cuts, names and order decide nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from affine import Affine

from fotia.base.errors import FotiaError
from fotia.datacube.grid import Grid
from fotia.datacube.readers.warp import Image, Tile, apply, overlap, pixels_per_cell, placed, size

# In pixels. Providers round their tiles' corners and pixel sizes.
_SAME_PIXEL = 0.05
_WIDEST_MARGIN = 4096


@dataclass(frozen=True)
class Joining:
    """Where tiles differ, a pixel is midway between the extreme values, the greatest class, or the counts' sum."""

    kind: Literal["values", "classes", "counts"] = "values"
    # Whether files of just the same extent may disagree. If they do, they are usually not tiles of one layer.
    allow_rivals: bool = False


def mosaics(images: Iterable[Image], grid: Grid, joining: Joining) -> list[Image]:
    """One image for each lattice of pixels that reaches the grid, the finest first.

    The images give floats with NaN for no data, or integers with 0.
    """
    lattices: list[list[tuple[Image, Tile]]] = []
    copies = [copy for image in images for copy in placed(image, grid)]
    for image in sorted(copies, key=lambda copy: (abs(copy.transform.determinant), copy.transform[:6], copy.shape)):
        for members in lattices:
            if box := _box_on(members[0][0], image):
                members.append((image, box))
                break
        else:
            lattices.append([(image, (slice(0, image.shape[0]), slice(0, image.shape[1])))])
    return [_joined(members, grid, joining) for members in lattices]


def _box_on(first: Image, image: Image) -> Tile | None:
    """The image's place among the first one's pixels, if it has the same ones."""
    height, width = image.shape
    corners = np.array([[0, width, 0, width], [0, 0, height, height]])
    found = np.array(apply(~first.transform @ image.transform, *corners))
    left, top = (int(start) for start in found[:, 0].round())
    if np.abs(found - corners - [[left], [top]]).max() > _SAME_PIXEL or not first.crs.equals(image.crs, True):
        return None
    return slice(top, top + height), slice(left, left + width)


def _joined(members: list[tuple[Image, Tile]], grid: Grid, joining: Joining) -> Image:
    """With an empty margin of a cell, so that a cell on the edge knows how much of it has values."""
    first = members[0][0]
    margin = min(int(pixels_per_cell(first, grid)) + 2, _WIDEST_MARGIN)
    top, left = (min(box[axis].start for _, box in members) - margin for axis in (0, 1))
    bottom, right = (max(box[axis].stop for _, box in members) + margin for axis in (0, 1))
    members = [(image, _relative(box, top, left)) for image, box in members]
    return replace(
        first,
        transform=first.transform @ Affine.translation(left, top),
        shape=(bottom - top, right - left),
        read=partial(_read, members, joining),
        parts=[box for _, box in members],
    )


def _relative(box: Tile, top: int, left: int) -> Tile:
    rows, columns = box
    return slice(rows.start - top, rows.stop - top), slice(columns.start - left, columns.stop - left)


def _read(members: list[tuple[Image, Tile]], joining: Joining, window: Tile) -> np.ndarray:
    shape = [side.stop - side.start for side in window]
    pieces: list[tuple[Image, Tile, Tile, np.ndarray]] = []
    for image, box in members:
        if size(shared := overlap(box, window)):
            values = image.read(_relative(shared, box[0].start, box[1].start))
            for rival, rival_box, _, rival_values in pieces:
                if rival_box == box and not joining.allow_rivals:
                    _refuse_disagreement(rival, rival_values, image, values)
            pieces.append((image, box, _relative(shared, window[0].start, window[1].start), values))
    dtype = pieces[0][3].dtype
    if len(pieces) == 1 and pieces[0][3].size == size(window):
        return pieces[0][3]
    greatest = np.full(shape, np.nan if dtype.kind == "f" else 0, dtype)
    for _, _, place, values in pieces:
        np.fmax(greatest[place], values, out=greatest[place])
    if joining.kind == "classes" or len(pieces) == 1:
        return greatest
    least = greatest.copy()
    for _, _, place, values in pieces:
        np.fmin(least[place], values, out=least[place])
    if joining.kind == "counts" and not joining.allow_rivals:
        # Each country's file holds its own part of a pixel on the border.
        return np.where(least == greatest, least, least + greatest)
    return least + (greatest - least) / 2


def _refuse_disagreement(first: Image, first_values: np.ndarray, second: Image, second_values: np.ndarray) -> None:
    if first_values.dtype.kind == "f":
        differ = np.abs(first_values - second_values) > 1e-5 * np.abs(first_values)
    else:
        differ = (first_values != second_values) & (first_values != 0) & (second_values != 0)
    if differ.any():
        remedy = ", or average them with `overlap: mean`" if first_values.dtype.kind == "f" else ""
        raise FotiaError(
            f"{first.label} and {second.label} hold other values for the same place and time. "
            f"Choose one with `files` or `variable`{remedy}."
        )
