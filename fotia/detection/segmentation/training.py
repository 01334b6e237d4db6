"""Training a segmentation network on patches."""

import math
from pathlib import Path
from typing import Unpack

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from fotia.base.errors import FotiaError
from fotia.base.options import lists_options, with_options
from fotia.detection.dataset.folds import Folds, Patch, open_folds
from fotia.detection.masks.mask import FIRE, NO_DATA
from fotia.detection.segmentation.losses import pixel_loss
from fotia.detection.segmentation.model import KIND, network_input
from fotia.detection.segmentation.networks import build_network
from fotia.detection.settings import Design, SegmenterOptions, SegmenterSettings
from fotia.learning.bundle import save_bundle
from fotia.learning.fitting import fit, workspace

_CACHED_PATCHES = 256


@lists_options(SegmenterSettings)
def train_segmenter(
    data: Path | str | Folds,
    out: Path | str,
    settings: SegmenterSettings | None = None,
    test_fold: int | None = None,
    **options: Unpack[SegmenterOptions],
) -> Path:
    """Train on every fold but `test_fold`, and save the model at `out`. A rerun resumes an interrupted run.

    Example:
        model = fotia.train_segmenter("patches", "unet", test_fold=1, size="tiny", tile=64, steps=300)
    """
    (recipe,) = with_options(options, settings or SegmenterSettings())
    folds = open_folds(data)
    out = Path(out)
    training = _training_patches(folds, test_fold, recipe)
    torch.manual_seed(recipe.seed)
    module = _Segmentation(build_network(recipe), Batches(training, recipe))
    origin = recipe.decisive() | {"test_fold": test_fold, "labels": folds.labels, "patches": len(training)}
    with workspace(out, origin, folds.version) as space:
        fit(
            module,
            None,
            None,
            space,
            epochs=math.ceil(recipe.steps / recipe.steps_per_checkpoint),
            seed=recipe.seed,
            hardware=recipe.hardware,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
        )
        if space.run is None:
            raise SystemExit  # Only the first process of a multi-device run goes on.
        design = recipe.model_dump(mode="json", include=set(Design.model_fields))
        history = origin | {"data_version": folds.version, "mlflow_run": space.run.id}
        save_bundle(out, KIND, [module.network.state_dict()], design, history)
    return out


def _training_patches(folds: Folds, test_fold: int | None, recipe: SegmenterSettings) -> list[Patch]:
    held_out = set() if test_fold is None else set(folds.of(test_fold))
    training = [patch for patch in folds.patches if patch not in held_out]
    if not any(patch.fire_pixels for patch in training):
        raise FotiaError("The training folds hold no fire to learn from.")
    if (side := max(min(patch.shape) for patch in training)) < recipe.tile:
        raise FotiaError(f"The patches have a side of {side}, less than the tile, {recipe.tile}. Lower --tile.")
    return training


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


class _Segmentation(pl.LightningModule):
    def __init__(self, network: torch.nn.Module, batches: Batches) -> None:
        super().__init__()
        self.network = network
        self.batches = batches
        self.recipe = batches.recipe

    def train_dataloader(self) -> DataLoader:
        last = min(self.global_step + self.recipe.steps_per_checkpoint, self.recipe.steps)
        draws = [(step, self.global_rank) for step in range(self.global_step, last)]
        return DataLoader(self.batches, None, sampler=draws, num_workers=self.recipe.workers)

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        image, label = batch
        loss = pixel_loss(self.network(image), label, self.recipe.loss)
        self.log("loss", loss, on_step=False, on_epoch=True, batch_size=len(image), sync_dist=True)
        return loss

    def on_train_epoch_end(self) -> None:
        if not self.trainer.callback_metrics["loss"].isfinite():
            raise FotiaError("Training diverged: the loss is no longer a number. Lower the learning rate.")

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.recipe.learning_rate, fused=self.device.type in ("cpu", "cuda"))
