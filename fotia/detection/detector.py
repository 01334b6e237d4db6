"""Fires in one scene, by a threshold rule or a trained network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from fotia.base.errors import FotiaError, listed
from fotia.base.options import lists_options, with_options
from fotia.detection.landsat.rasters import Box, widened, within
from fotia.detection.landsat.scene import LandsatScene, open_scene
from fotia.detection.masks.mask import FIRE, NO_DATA, labelled_map, origin_of
from fotia.detection.settings import RULES, DetectOptions, DetectSettings

if TYPE_CHECKING:
    import xarray as xr

    from fotia.detection.segmentation.model import Segmenter

# Read around an area, so that its edge is judged in context. The rules see no further.
_CONTEXT_PIXELS = 64


@dataclass(frozen=True)
class Finding:
    # Cropped, as the arrays are, to the area.
    scene: LandsatScene
    mask: np.ndarray
    # For each pixel, from 0 to 100 or NO_DATA: a model's probability, rounded down. Rules have none.
    percent: np.ndarray | None
    # From 0 to 100, for each fire pixel in reading order. NaN from one rule, which says only yes or no.
    confidence: np.ndarray


class Detector:
    """A rule or a model, ready for any number of scenes."""

    def __init__(self, settings: DetectSettings) -> None:
        self.settings = settings
        self.model = _load_model(settings.method, settings.device) if isinstance(settings.method, Path) else None
        self.name = f"{self.model.design.network} {self.model.hash[:12]}" if self.model else str(settings.method)
        # What decides a mask, besides its scene.
        self.choices = {"method": self.name}
        if self.model:
            self.choices["threshold"] = str(settings.threshold)
        self.area = None
        if settings.area:
            from fotia.detection.landsat.area import Area

            self.area = Area(settings.area)
            self.choices["area"] = self.area.hash

    def find(self, scene: LandsatScene) -> Finding:
        around, box, inside = self.crop(scene)
        if self.model:
            mask, percent = self.model.segment(around, self.settings.threshold)
            confidence = percent[mask == FIRE]
        else:
            # Numba and torch are each slow and large to import, and no method needs both.
            from fotia.detection.scan import rule_votes

            mask, votes = rule_votes(around, self.name, self.settings.window)
            percent = None
            confidence = np.rint(votes * (100 / 3)).astype(np.uint8)
            if self.name not in ("vote", "intersection"):
                confidence = np.full(len(votes), np.nan)
        if inside is None:
            return Finding(scene, mask, percent, confidence)
        wanted = np.zeros(mask.shape, bool)
        wanted[box] = inside
        confidence = confidence[wanted[mask == FIRE]]
        if percent is not None:
            percent = np.where(inside, percent[box], NO_DATA)
        return Finding(around.part(box), np.where(inside, mask[box], NO_DATA), percent, confidence)

    def crop(self, scene: LandsatScene) -> tuple[LandsatScene, Box, np.ndarray | None]:
        """The area's surroundings, the area's box in them, and the box's pixels that lie in the area."""
        if not self.area:
            return scene, scene.frame.everything, None
        box, inside = self.area.window(scene)
        around = widened(box, _CONTEXT_PIXELS, scene.frame.shape)
        return scene.part(around), within(box, around), inside


def _load_model(folder: Path, device: str) -> "Segmenter":
    if not folder.is_dir():
        raise FotiaError(f"{folder} is neither a rule ({listed(RULES)}) nor the folder of a model.")
    from fotia.detection.segmentation.model import load_segmenter

    return load_segmenter(folder, device)


def detector_of(method: Path | str | None, settings: DetectSettings | None, options: DetectOptions) -> Detector:
    return Detector(*with_options({"method": method, **options}, settings or DetectSettings()))


@lists_options(DetectSettings)
def detect(
    scene: Path | str,
    method: Path | str | None = None,
    settings: DetectSettings | None = None,
    **options: Unpack[DetectOptions],
) -> "xr.DataArray":
    """The fire mask of a Level-1 product or a ten-band patch: 1 fire, 0 none, 255 no data.

    `method` is schroeder (the default), murphy, kumar-roy, vote, intersection, or the folder of a trained model.

    Example:
        mask = fotia.detect("scene.tar", "vote", area=[23.1, 38.6, 23.6, 39.1])
    """
    detector = detector_of(method, settings, options)
    with open_scene(scene, detector.settings.sun_elevation) as opened:
        found = detector.find(opened)
    attributes = origin_of(found.scene, detector.choices) | {"_FillValue": NO_DATA}
    return labelled_map(found.mask, found.scene.frame, "fire", attributes)


@lists_options(DetectSettings)
def fire_probability(
    scene: Path | str, model: Path | str, settings: DetectSettings | None = None, **options: Unpack[DetectOptions]
) -> "xr.DataArray":
    """A trained model's probability of fire at each pixel, from 0 to 1; NaN where there is no data.

    Example:
        probability = fotia.fire_probability("scene.tar", "unet")
    """
    detector = detector_of(model, settings, options)
    if not detector.model:
        raise FotiaError(f"{model} is a rule, and only a trained model gives probabilities.")
    with open_scene(scene, detector.settings.sun_elevation) as opened:
        around, box, inside = detector.crop(opened)
        probability = np.concatenate(list(detector.model.probability(around)))[box]
    if inside is not None:
        probability[~inside] = np.nan
    origin = origin_of(opened, {"method": detector.name})
    return labelled_map(probability, around.frame.part(box), "fire_probability", origin)
