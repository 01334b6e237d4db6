"""Batches of tiles, drawn from patches."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from fotia.detection.dataset.folds import Patch
from fotia.detection.masks.mask import FIRE, NO_DATA
from fotia.detection.segmentation.model import network_input
from fotia.detection.settings import SegmenterSettings

_CACHED_PATCHES = 256


class Batches(Dataset):
    """The batch of each (step, process). It depends on nothing else, so a resumed run equals an unbroken one."""

    def __init__(self, patches: list[Patch], recipe: SegmenterSettings) -> None:
        self.patches = patches
        self.recipe = recipe
        self.cache: dict[int, np.ndarray] = {}

    def __getitem__(self, draw: tuple[int, int]) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng([self.recipe.seed, *draw])
        chosen = random.integers(len(self.patches), size=self.recipe.batch_size)
        tiles = np.stack([self._tile(self._layers(index), random) for index in chosen])
        return network_input(tiles[:, :-1], self.recipe), torch.from_numpy(tiles[:, -1].astype(np.uint8))

    def _layers(self, index: int) -> np.ndarray:
        """The bands, and below them the label. A patch cut short by the edge of its scene is padded with no data."""
        if index in self.cache:
            return self.cache[index]
        with self.patches[index].open() as (scene, label):
            box = scene.frame.everything
            numbers = scene.read(self.recipe.bands, box) * ~scene.no_data(box)
        padding = [(0, max(0, self.recipe.tile - side)) for side in label.shape]
        layers = np.concatenate(
            [np.pad(numbers, [(0, 0), *padding]), np.pad(label, padding, constant_values=NO_DATA)[None]]
        )
        if len(self.cache) < _CACHED_PATCHES:
            self.cache[index] = layers
        return layers

    def _tile(self, layers: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Flipped at random. Of tiles smaller than their patch, three in four are placed over a fire pixel."""
        tile = self.recipe.tile
        shape = np.array(layers.shape[1:])
        fires = np.flatnonzero(layers[-1] == FIRE)
        spot = random.choice(fires) if len(fires) and random.random() < 0.75 else random.integers(shape.prod())
        top, left = np.clip(divmod(spot, shape[1]) - random.integers(tile, size=2), 0, shape - tile)
        down, across = random.choice([-1, 1], 2)
        return layers[:, top : top + tile, left : left + tile][:, ::down, ::across]
