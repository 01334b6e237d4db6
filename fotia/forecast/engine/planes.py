"""A day's inputs, and the tiles that are cut from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


@dataclass(frozen=True)
class Planes:
    """`daily` (days, C, y, x) and `static` (C, y, x) are half a patch larger than `mask` on every side."""

    daily: np.ndarray
    static: np.ndarray
    mask: np.ndarray

    @property
    def channels(self) -> int:
        return self.daily.shape[1] + self.static.shape[0]

    def of_day(self, day: int) -> tuple[np.ndarray, np.ndarray]:
        """A day's and the static inputs as (C, place)."""
        area = self.static.shape[1] * self.static.shape[2]
        return self.daily[day].reshape(-1, area), self.static.reshape(-1, area)

    def places(self, box: Box) -> np.ndarray:
        """The place in `of_day` of each cell (y, x) of a box of the inputs. Past their edge, the edge is repeated."""
        rows, columns = (
            np.arange(part.start, part.stop).clip(0, side - 1)
            for part, side in zip(box.slices, self.static.shape[1:], strict=True)
        )
        return rows[:, None] * self.static.shape[2] + columns

    def copy_into(self, cells: Tensor, top: int, left: int) -> None:
        """Fill `cells` (days, y, x, C) from that corner of the inputs. Past their edge, the edge is repeated."""
        box = Box(top, left, *cells.shape[1:3])
        split = self.daily.shape[1]
        for day, planes in zip(cells, self.daily, strict=True):
            day[..., :split] = _cut(planes, box).to(cells.device).permute(1, 2, 0)
        cells[..., split:] = _cut(self.static, box).to(cells.device).permute(1, 2, 0).contiguous()

    def patches(self, pixels: np.ndarray, side: int) -> Tensor:
        """The patches (N, days, C, side, side) of the pixels (N, 2)."""
        patches = np.empty((len(pixels), len(self.daily), self.channels, side, side), np.float32)
        for patch, (top, left) in zip(patches, pixels, strict=True):
            patch[:, : self.daily.shape[1]] = self.daily[..., top : top + side, left : left + side]
            patch[:, self.daily.shape[1] :] = self.static[..., top : top + side, left : left + side]
        return torch.from_numpy(patches)


def tiles(mask: np.ndarray, side: int) -> Iterator[Box]:
    """Boxes of at most `side` that hold each cell of the mask once, and are drawn tight around them."""
    for rows in _runs(np.flatnonzero(mask.any(axis=1)), side):
        for columns in _runs(np.flatnonzero(mask[rows].any(axis=0)), side):
            used = np.flatnonzero(mask[rows, columns].any(axis=1))
            yield Box(
                rows.start + int(used[0]), columns.start, int(used[-1] - used[0]) + 1, columns.stop - columns.start
            )


def _runs(places: np.ndarray, longest: int) -> Iterator[slice]:
    while len(places):
        # Equal parts, so that no sliver pays for a whole margin.
        span = places[-1] + 1 - places[0]
        end = np.searchsorted(places, places[0] + np.ceil(span / np.ceil(span / longest)))
        yield slice(int(places[0]), int(places[end - 1]) + 1)
        places = places[end:]


def _cut(planes: np.ndarray, box: Box) -> Tensor:
    top = max(box.top, 0)
    left = max(box.left, 0)
    inside = planes[:, top : box.top + box.height, left : box.left + box.width]
    above = top - box.top
    before = left - box.left
    below = box.height - above - inside.shape[1]
    after = box.width - before - inside.shape[2]
    if above or below or before or after:
        inside = np.pad(inside, ((0, 0), (above, below), (before, after)), mode="edge")
    return torch.from_numpy(np.require(inside, requirements=["C", "W"]))
