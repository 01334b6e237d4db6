"""A trained segmentation network, and its run over a scene of any size in blended tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import rasterio
import torch

from fotia.base.errors import FotiaError, explaining
from fotia.base.progress import progress
from fotia.detection.landsat.rasters import tile_starts
from fotia.detection.landsat.scene import LandsatScene
from fotia.detection.masks.mask import NO_DATA
from fotia.detection.segmentation.networks import build_network
from fotia.detection.settings import Design
from fotia.learning.bundle import Bundle, open_bundle

KIND = "detection"

_PIXELS_PER_BATCH = {"cpu": 256 * 256, "other": 16 * 256 * 256}
# Beside a network, decoding a tile twice costs nothing, and memory is scarce.
_CACHE_BYTES = 16 << 20


def network_input(numbers: np.ndarray, design: Design) -> torch.Tensor:
    return (torch.from_numpy(numbers.astype(np.float32)) - design.centre) / design.spread


@dataclass(frozen=True)
class Segmenter:
    design: Design
    network: torch.nn.Module
    device: torch.device
    hash: str

    def segment(self, scene: LandsatScene, threshold: float = 0.5) -> tuple[np.ndarray, np.ndarray]:
        """The mask, with fire where its probability is above `threshold`, and that probability in whole percent."""
        mask, percent = np.empty((2, *scene.frame.shape), np.uint8)
        top = 0
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES):
            for strip in self.probability(scene):
                rows = slice(top, top + len(strip))
                mask[rows] = np.where(np.isnan(strip), np.uint8(NO_DATA), strip > threshold)
                percent[rows] = np.nan_to_num(100 * strip, nan=NO_DATA)
                top = rows.stop
        return mask, percent

    def probability(self, scene: LandsatScene) -> Iterator[np.ndarray]:
        """The probability of fire, in strips from the top; NaN where there is no data.

        Tiles overlap by a quarter and fade into each other, so that no tile's edge shows.
        """
        height, width = scene.frame.shape
        tile = self.design.tile
        tops, lefts = (tile_starts(length, tile, tile - tile // 4) for length in (height, width))
        row_weights = _fades(tops, tile)
        column_weights = _fades(lefts, tile)
        blend = np.zeros((tile, max(width, tile)), np.float32)
        for index, top in enumerate(progress(tops, f"Segmenting {scene.name}")):
            box = slice(top, min(top + tile, height)), slice(0, width)
            unseen = scene.no_data(box)
            numbers = np.zeros((len(self.design.bands), *blend.shape), np.uint16)
            numbers[:, : len(unseen), :width] = scene.read(self.design.bands, box) * ~unseen
            seen_lefts = [left for left in lefts if not unseen[:, left : left + tile].all()]
            for left, probability in zip(seen_lefts, self._tiles(numbers, seen_lefts), strict=True):
                blend[:, left : left + tile] += probability * np.outer(row_weights[top], column_weights[left])
            done = [*tops, height][index + 1] - top
            yield np.where(unseen[:done], np.nan, blend[:done, :width])
            blend = np.concatenate([blend[done:], np.zeros_like(blend[:done])])

    def _tiles(self, numbers: np.ndarray, lefts: list[int]) -> Iterator[np.ndarray]:
        tile = self.design.tile
        batch = max(1, _PIXELS_PER_BATCH["cpu" if self.device.type == "cpu" else "other"] // tile**2)
        for first in range(0, len(lefts), batch):
            tiles = np.stack([numbers[:, :, left : left + tile] for left in lefts[first : first + batch]])
            with torch.inference_mode():
                probability = self.network(network_input(tiles, self.design).to(self.device)).sigmoid()
            if probability.isnan().any():
                raise FotiaError("The model gives no numbers; its training must have diverged.")
            yield from probability.cpu().numpy()


def _fades(starts: list[int], tile: int) -> dict[int, np.ndarray]:
    """Each tile's weights along one side, which sum to 1 at every pixel.

    Its outer sixteenth counts for nothing and the next eighth fades in, except at the edges of the scene.
    """
    rising = np.clip((np.arange(tile) + 0.5 - tile / 16) / (tile / 8), 0, 1)
    fades = {start: np.ones(tile) for start in starts}
    for before, after in pairwise(starts):
        fades[before] *= rising[::-1]
        fades[after] *= rising
    total = np.zeros(starts[-1] + tile)
    for start, fade in fades.items():
        total[start : start + tile] += fade
    return {start: (fade / total[start : start + tile]).astype(np.float32) for start, fade in fades.items()}


def stored_network(bundle: Bundle) -> tuple[Design, torch.nn.Module]:
    design = Design.of(bundle.model, bundle.path)
    network = build_network(design)
    with explaining(f"The weights of {bundle.path} do not fit its network", RuntimeError):
        network.load_state_dict(bundle.weights(0))
    return design, network


def load_segmenter(path: Path, device: str = "auto") -> Segmenter:
    bundle = open_bundle(path, KIND)
    design, network = stored_network(bundle)
    with explaining(f"Cannot use the device {device}", RuntimeError, AssertionError):
        place = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if device == "auto" else device)
        network.to(place)
    return Segmenter(design, network.eval(), place, bundle.hash)
