"""Training a segmentation network on patches."""

import math
from pathlib import Path
from typing import Any, Unpack

import pytorch_lightning as pl
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from fotia.base.errors import FotiaError, listed
from fotia.base.files import atomic_write
from fotia.base.options import lists_options, with_options
from fotia.base.progress import log
from fotia.detection.dataset.folds import Folds, Patch, open_folds
from fotia.detection.segmentation.batches import Batches
from fotia.detection.segmentation.curve import validate, write_curve
from fotia.detection.segmentation.hardware import freeze_unused, usable_hardware
from fotia.detection.segmentation.losses import pixel_loss
from fotia.detection.segmentation.model import KIND, stored_network
from fotia.detection.segmentation.networks import build_network
from fotia.detection.settings import Design, SegmenterOptions, SegmenterSettings
from fotia.learning.bundle import Bundle, open_bundle, weight_files, write_bundle
from fotia.learning.fitting import fit, workspace

_LEAST_CURVE_POINTS = 20


@lists_options(SegmenterSettings)
def train_segmenter(
    data: Path | str,
    out: Path | str,
    settings: SegmenterSettings | None = None,
    test_fold: int | None = None,
    **options: Unpack[SegmenterOptions],
) -> Path:
    """Train on all but the test and validation folds, and save the model and its learning curve at `out`.

    A rerun resumes an interrupted run.

    Example:
        model = fotia.train_segmenter("patches", "unet", test_fold=1, encoder="timm/resnet18.a1_in1k", steps=2000)
    """
    (recipe,) = with_options(options, settings or SegmenterSettings())
    return train_on_folds(open_folds(data), Path(out), recipe, test_fold)


def train_on_folds(folds: Folds, out: Path, recipe: SegmenterSettings, test_fold: int | None) -> Path:
    """For callers that have the folds open, since opening them reads every label."""
    validation_fold = _validation_fold(recipe, test_fold)
    kept_out = [fold for fold in (test_fold, validation_fold) if fold is not None]
    training = _training_patches(folds, kept_out)
    parent = open_bundle(recipe.start_from, KIND) if recipe.start_from else None
    recipe = _continuing(recipe, parent, folds, kept_out)
    recipe = recipe.updated(tile=_tile(recipe, parent, training))
    hardware = usable_hardware(recipe.hardware, recipe.network)
    origin = recipe.decisive() | {"test_fold": test_fold, "labels": folds.labels, "patches": len(training)}
    origin |= {"validation_fold": validation_fold, "start_from": parent.hash if parent else None}
    with workspace(out, origin, folds.version) as space:
        torch.manual_seed(recipe.seed)
        network = stored_network(parent)[1] if parent else build_network(recipe, pretrained=True)
        validation = None if validation_fold is None else Batches(folds.of(validation_fold), recipe)
        module = _Segmentation(network, Batches(training, recipe), validation)
        fit(
            module,
            None,
            None,
            space,
            epochs=math.ceil(recipe.steps / recipe.steps_per_checkpoint),
            seed=recipe.seed,
            hardware=hardware,
            reload_dataloaders_every_n_epochs=1,
            use_distributed_sampler=False,
        )
        if space.run is None:
            raise SystemExit  # Only the first process of a multi-device run goes on.
        design = recipe.model_dump(mode="json", include=set(Design.model_fields), exclude_none=True)
        history = origin | {"data_version": folds.version, "mlflow_run": space.run.id}
        with atomic_write(out) as draft:
            write_bundle(draft, KIND, weight_files([network.state_dict()]), design, history)
            role = "test" if validation_fold == test_fold else "validation"
            write_curve(module.curve, f"{role} fold {validation_fold}" if validation else None, draft)
    return out


def _validation_fold(recipe: SegmenterSettings, test_fold: int | None) -> int | None:
    """Unasked, none is taken from training. The curve chooses nothing, so the weights are the same with or without."""
    if recipe.validation_fold == "none":
        return None
    if recipe.validation_fold != "test":
        return recipe.validation_fold
    if test_fold is None:
        log.info("All folds are trained on. For a validation curve, keep one out with --validation-fold")
    return test_fold


def _training_patches(folds: Folds, kept_out: list[int]) -> list[Patch]:
    held_out = {patch for fold in kept_out for patch in folds.of(fold)}
    training = [patch for patch in folds.patches if patch not in held_out]
    if not any(patch.fire_pixels for patch in training):
        raise FotiaError("The training folds hold no fire to learn from.")
    return training


def _continuing(
    recipe: SegmenterSettings, parent: Bundle | None, folds: Folds, kept_out: list[int]
) -> SegmenterSettings:
    """The settings with the design of the model that training starts from. Only the tile is free to differ."""
    if not parent:
        return recipe
    design = Design.of(parent.model, parent.path).model_dump(exclude={"tile"})
    given = recipe.model_dump(include=recipe.model_fields_set & design.keys())
    if differing := [f"{key} {design[key]}" for key, value in given.items() if value != design[key]]:
        raise FotiaError(f"{parent.path} has {listed(differing)}. Training from it cannot change that.")
    past = parent.training
    unseen = past.get("test_fold"), past.get("validation_fold")
    if past.get("data_version") == folds.version and (seen := [fold for fold in kept_out if fold not in unseen]):
        raise FotiaError(f"{parent.path} was trained on fold {seen[0]} of these patches, so that is no test of it.")
    return recipe.updated(**design)


def _tile(recipe: SegmenterSettings, parent: Bundle | None, training: list[Patch]) -> int:
    """One that was not chosen shrinks to fit the patches."""
    side = max(min(patch.shape) for patch in training)
    tile = recipe.tile
    if "tile" not in recipe.model_fields_set:
        tile = min(parent.model["tile"] if parent else tile, max(64, side // 32 * 32))
    if side < tile:
        raise FotiaError(f"The patches have a side of {side}, less than the tile, {tile}. Lower --tile.")
    return tile


class _Segmentation(pl.LightningModule):
    def __init__(self, network: torch.nn.Module, batches: Batches, validation: Batches | None) -> None:
        super().__init__()
        self.network = network
        self.batches = batches
        self.validation = validation
        self.recipe = batches.recipe
        self.curve: list[dict[str, float]] = []
        self.recent_losses: list[Tensor] = []

    def setup(self, stage: str) -> None:
        if isinstance(self.trainer.strategy, pl.strategies.ParallelStrategy):
            freeze_unused(self.network, torch.zeros(1, len(self.recipe.bands), self.recipe.tile, self.recipe.tile))

    def train_dataloader(self) -> DataLoader:
        last = min(self.global_step + self.recipe.steps_per_checkpoint, self.recipe.steps)
        draws = [(step, self.global_rank) for step in range(self.global_step, last)]
        return DataLoader(self.batches, None, sampler=draws, num_workers=self.recipe.workers)

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        image, label = batch
        loss = pixel_loss(self.network(image), label, self.recipe.loss)
        self.log("loss", loss, on_step=False, on_epoch=True, batch_size=len(image), sync_dist=True)
        self.recent_losses.append(loss.detach())
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        step = self.global_step
        intervals = math.ceil(self.recipe.steps / _LEAST_CURVE_POINTS), self.recipe.steps_per_checkpoint
        if step == self.recipe.steps or any(step % interval == 0 for interval in intervals):
            scores = validate(self.network, self.validation, self.device) if self.validation else {}
            self.curve.append({"step": step, "loss": torch.stack(self.recent_losses).mean().item(), **scores})
            self.recent_losses.clear()

    def on_train_epoch_end(self) -> None:
        if not self.trainer.callback_metrics["loss"].isfinite():
            raise FotiaError("Training diverged: the loss is no longer a number. Lower the learning rate.")
        self.log_dict({name: value for name, value in self.curve[-1].items() if name.startswith("validation")})

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["curve"] = self.curve

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curve = checkpoint["curve"]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.recipe.learning_rate, fused=self.device.type in ("cpu", "cuda"))
