"""False-colour pictures, in which flames are red to yellow, burn scars brown, and smoke blue."""

from io import BytesIO

import numpy as np
from PIL import Image

from fotia.detection.landsat.rasters import dilated
from fotia.detection.landsat.scene import USUAL_SCALING, LandsatScene
from fotia.detection.masks.mask import fire_places

COMPOSITE_BANDS = (7, 6, 2)

_WHITE_REFLECTANCE = 0.8
_OUTLINE = (0, 255, 255)
_LEAST_SIDE = 768
_MOST_SIDE = 2048


def false_colour(numbers: np.ndarray) -> np.ndarray:
    """Bytes for digital numbers, under one stretch for all scenes. None is 0, which is kept for no data."""
    multiplier, offset = USUAL_SCALING
    brightness = np.clip((multiplier * np.arange(65536) + offset) / _WHITE_REFLECTANCE, 0, 1) ** 0.7
    return np.rint(1 + 254 * brightness).astype(np.uint8)[numbers]


def overview_png(scene: LandsatScene, mask: np.ndarray) -> bytes:
    """The scene in bands 7, 6 and 2, with a cyan line round every fire, however small it comes out."""
    height, width = scene.frame.shape
    thinning = -(-max(height, width) // _MOST_SIDE)
    zoom = max(1, _LEAST_SIDE // max(height, width))
    shape = -(-height // thinning), -(-width // thinning)
    # Murphy's rule needs no band 2, so a user may not have fetched it.
    bands = [band if band in scene.bands else max(set(scene.bands) - {6, 7}, default=7) for band in COMPOSITE_BANDS]
    colours = np.moveaxis(false_colour(scene.read(bands, scene.frame.everything, shape)), 0, -1)
    fire = np.zeros(shape, bool)
    for rows, columns in fire_places(mask):
        fire[rows * shape[0] // height, columns * shape[1] // width] = True
    colours, fire = (image.repeat(zoom, 0).repeat(zoom, 1) for image in (colours, fire))
    colours[dilated(fire, 3) & ~dilated(fire, 2)] = _OUTLINE
    return png(colours)


def png(image: np.ndarray) -> bytes:
    file = BytesIO()
    Image.fromarray(image).save(file, "PNG", compress_level=1)
    return file.getvalue()
