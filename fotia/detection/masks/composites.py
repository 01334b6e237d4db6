"""Pictures of a scene. In the infrared, flames are red to yellow and burn scars brown; true colour shows the smoke."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from io import BytesIO

import numpy as np
from PIL import Image

from fotia.detection.landsat.rasters import Box, dilated
from fotia.detection.landsat.scene import LandsatScene
from fotia.detection.landsat.stacks import USUAL_SCALING
from fotia.detection.masks.mask import fire_places

_OUTLINE = (0, 255, 255)
_LEAST_SIDE = 768
# Of a panel. Two side by side are then wider than most screens.
_MOST_SIDE = 1400
_GAP = 8


@dataclass(frozen=True)
class Composite:
    """Three bands as red, green and blue, under one stretch of reflectance for all scenes."""

    bands: tuple[int, ...]
    # For each band, the reflectance that is black.
    blacks: tuple[float, ...]
    white: float
    power: float

    def channels(self, read: Callable[[int], np.ndarray]) -> np.ndarray:
        """Bytes by (colour, row, column), from what `read` gives for each band. None is 0, which is for no data."""
        multiplier, offset = USUAL_SCALING
        reflectance = multiplier * np.arange(65536) + offset
        channels = []
        for band, black in zip(self.bands, self.blacks, strict=True):
            brightness = np.clip((reflectance - black) / (self.white - black), 0, 1) ** self.power
            channels.append(np.rint(1 + 254 * brightness).astype(np.uint8)[read(band)])
        return np.stack(channels)

    def picture(self, read: Callable[[int], np.ndarray]) -> np.ndarray:
        return np.dstack(list(self.channels(read)))


INFRARED = Composite((7, 6, 2), blacks=(0, 0, 0), white=0.8, power=0.7)
# The air itself is bright, most of all in blue, and land is far darker here than in the infrared.
TRUE_COLOUR = Composite((4, 3, 2), blacks=(0.02, 0.035, 0.06), white=0.35, power=0.6)


def band_reader(scene: LandsatScene, box: Box, shape: tuple[int, int] | None = None) -> Callable[[int], np.ndarray]:
    """Gives a band's digital numbers in the box, thinned to `shape` if one is given."""
    # Murphy's rule needs no band 2, so a user may not have fetched it.
    stand_in = max(set(scene.bands) - {6, 7}, default=7)
    return lambda band: scene.read([band if band in scene.bands else stand_in], box, shape)[0]


def overview_png(scene: LandsatScene, mask: np.ndarray) -> bytes:
    """The infrared, and true colour beside it, with a cyan line round every fire, however small it comes out."""
    height, width = scene.frame.shape
    thinning = -(-max(height, width) // _MOST_SIDE)
    zoom = max(1, _LEAST_SIDE // max(height, width))
    shape = -(-height // thinning), -(-width // thinning)
    fire = np.zeros(shape, bool)
    for rows, columns in fire_places(mask):
        fire[rows * shape[0] // height, columns * shape[1] // width] = True
    fire = _zoomed(fire, zoom)
    outline = dilated(fire, 3) & ~dilated(fire, 2)
    read = cache(band_reader(scene, scene.frame.everything, shape))
    panels = []
    for composite in [INFRARED, TRUE_COLOUR] if set(TRUE_COLOUR.bands) <= scene.bands.keys() else [INFRARED]:
        colours = _zoomed(composite.picture(read), zoom)
        colours[outline] = _OUTLINE
        panels += [np.full((len(colours), _GAP, 3), 255, np.uint8), colours]
    file = BytesIO()
    Image.fromarray(np.concatenate(panels[1:], axis=1)).save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()


def _zoomed(picture: np.ndarray, zoom: int) -> np.ndarray:
    return picture.repeat(zoom, 0).repeat(zoom, 1) if zoom > 1 else picture
