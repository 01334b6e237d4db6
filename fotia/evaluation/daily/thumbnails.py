"""Small pictures of the daily maps, for the report: PNGs whose pixels are colour steps, 0 where there is no value."""

import io
from collections.abc import Sequence
from functools import cache
from math import ceil

import numpy as np
from PIL import Image

_LONGEST_SIDE = 420


def stride_for(shape: tuple[int, ...]) -> int:
    """A picture shows every so-many-th cell."""
    return ceil(max(shape) / _LONGEST_SIDE)


class Painter:
    """Draws values that are given on a mask's cells."""

    def __init__(self, mask: np.ndarray) -> None:
        stride = stride_for(mask.shape)
        self._shown = mask[::stride, ::stride]
        self._cells = (mask.cumsum().reshape(mask.shape) - 1)[::stride, ::stride][self._shown]

    def paint(self, values: np.ndarray, limits: Sequence[float]) -> bytes:
        shown = values[self._cells]
        steps = (~np.isnan(shown)).view(np.uint8)
        for limit in limits:
            steps += shown >= limit
        pixels = np.zeros(self._shown.shape, np.uint8)
        pixels[self._shown] = steps
        image = Image.fromarray(pixels)
        image.putpalette(_palette(len(limits) + 1))
        return _png(image)


def halved(picture: bytes) -> bytes:
    image = Image.open(io.BytesIO(picture))
    return _png(image.resize((ceil(image.width / 2), ceil(image.height / 2)), Image.Resampling.NEAREST))


def rgba_of(picture: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(picture)).convert("RGBA"))


@cache
def _palette(steps: int) -> bytes:
    from fotia.evaluation.figure_style import danger_colours

    return bytes(3) + danger_colours(steps).tobytes()


def _png(image: Image.Image) -> bytes:
    content = io.BytesIO()
    image.save(content, "png", transparency=0, compress_level=5)
    return content.getvalue()
