"""The Lightning module that trains an ensemble. Members share each batch, and nothing else."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor, nn
from torch.nn.functional import nll_loss
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torch.utils.data import DataLoader, Dataset

from fotia.forecast.engine import has_bfloat16
from fotia.forecast.features import Features
from fotia.forecast.networks import Network
from fotia.forecast.samples.patches import Samples
from fotia.forecast.settings import TrainSettings

# Packed float16 layers, labels and weights.
Batch = tuple[Tensor, Tensor, Tensor]

# On a CPU, a batch goes through in pieces of about this many cells and days, which stay in cache.
_CELLS_PER_PIECE = 100_000


class Patches(Dataset[Batch]):
    """Whole batches, straight from the memory map."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.labels = samples.table.fire.to_numpy(np.int64)
        weights = samples.table.weight
        self.weights = (weights / weights.groupby(samples.table.split).transform("mean")).to_numpy(np.float32)

    def __getitems__(self, indices: list[int]) -> Batch:
        layers = torch.from_numpy(self.samples.patches[indices])
        return layers, torch.from_numpy(self.labels[indices]), torch.from_numpy(self.weights[indices])


def network_input(layers: Tensor, features: Features) -> Tensor:
    """Packed layers as (sample, step, channel, y, x), the static channels repeated at every step."""
    count = len(layers)
    daily = len(features.daily)
    steps = layers[:, : features.history * daily].reshape(count, features.history, daily, *layers.shape[2:])
    static = layers[:, None, features.history * daily :].expand(-1, features.history, -1, -1, -1)
    return torch.cat([steps, static], dim=2).float()


class Members(pl.LightningModule):
    """Each member has its own optimiser and schedule, and keeps the weights of its best validation epoch."""

    best_loss: Tensor

    def __init__(self, networks: Sequence[Network], samples: Samples, settings: TrainSettings) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.samples = samples
        self.settings = settings
        self.networks = nn.ModuleList(networks)
        self.best = deepcopy(self.networks).requires_grad_(False)
        self.register_buffer("best_loss", torch.full((len(networks),), torch.inf))
        # Batch statistics would change if a batch went through in pieces.
        self._divisible = not any(isinstance(layer, nn.modules.batchnorm._BatchNorm) for layer in self.modules())

    def configure_optimizers(self) -> Any:
        rate = self.settings.learning_rate
        decay = self.settings.weight_decay
        optimizers = [torch.optim.Adam(n.parameters(), rate, weight_decay=decay, fused=True) for n in self.networks]
        return optimizers, [ReduceLROnPlateau(optimizer) for optimizer in optimizers]

    def train_dataloader(self) -> DataLoader[Batch]:
        order = np.random.default_rng([self.settings.seed, self.current_epoch]).permutation(
            self.samples.indices("train")
        )
        # BatchNorm cannot train on a last batch of one.
        return self.loader(order[:-1] if len(order) % self.settings.batch_size == 1 else order)

    def val_dataloader(self) -> DataLoader[Batch]:
        return self.loader(self.samples.indices("validation"))

    def loader(self, indices: np.ndarray) -> DataLoader[Batch]:
        """Without workers: a batch is one copy from the memory map, made while a GPU is busy with the last."""
        return DataLoader(
            Patches(self.samples),
            self.settings.batch_size,
            sampler=indices.tolist(),
            collate_fn=tuple,
            pin_memory=self.device.type == "cuda",
        )

    def training_step(self, batch: Batch) -> None:
        self.zero_grad()
        losses = torch.zeros_like(self.best_loss)
        shares = self._loss_shares(batch, losses, in_pieces=self._divisible)
        # Distributed training averages all gradients at once, so it needs a single backward pass.
        for share in [sum(shares, torch.zeros((), device=self.device))] if self.trainer.world_size > 1 else shares:
            self.manual_backward(share)
        for optimizer in self.trainer.strategy._lightning_optimizers:
            optimizer.step()
        self._log_losses("train_loss", losses, len(batch[1]))

    def validation_step(self, batch: Batch) -> None:
        losses = torch.zeros_like(self.best_loss)
        list(self._loss_shares(batch, losses, in_pieces=True))
        self._log_losses("validation_loss", losses, len(batch[1]))

    def on_train_epoch_end(self) -> None:
        metrics = self.trainer.callback_metrics
        validated = "validation_loss" in metrics
        for member, config in enumerate(self.trainer.lr_scheduler_configs):
            loss = metrics[f"member-{member}/{'validation' if validated else 'train'}_loss"]
            config.scheduler.step(float(loss))  # type: ignore[arg-type]
            if loss < self.best_loss[member] or (not validated and loss.isfinite()):
                self.best_loss[member] = loss
                self.best[member].load_state_dict(self.networks[member].state_dict())

    @torch.no_grad()
    def probabilities(self, split: str) -> np.ndarray:
        """The mean fire probability of the members' best weights on a split's samples, in float32."""
        self.best.eval()
        found = [
            torch.stack([network(inputs)[:, 1].exp() for network in self.best]).mean(dim=0).cpu()
            for layers, labels, weights in self.loader(self.samples.indices(split))
            for inputs, _, _ in self._pieces((layers.to(self.device), labels, weights), in_pieces=True)
        ]
        return torch.cat(found).numpy() if found else np.zeros(0, np.float32)

    def _loss_shares(self, batch: Batch, totals: Tensor, in_pieces: bool) -> Iterator[Tensor]:
        """The terms of each member's mean loss, one at a time, while adding them to `totals`."""
        for inputs, labels, weights in self._pieces(batch, in_pieces):
            for member, network in enumerate(self.networks):
                with torch.autocast(self.device.type, torch.bfloat16, enabled=self._in_bfloat16):
                    log_probabilities = network(inputs)
                share = nll_loss(log_probabilities.float(), labels, reduction="none") @ weights / len(batch[1])
                totals[member] += share.detach()
                yield share

    def _pieces(self, batch: Batch, in_pieces: bool) -> Iterator[Batch]:
        features = self.samples.features
        small = max(1, _CELLS_PER_PIECE // (features.history * self.samples.patch**2))
        size = small if in_pieces and self.device.type == "cpu" else len(batch[1])
        for layers, labels, weights in zip(*(part.split(size) for part in batch), strict=True):
            yield network_input(layers, features), labels, weights

    @property
    def _in_bfloat16(self) -> bool:
        if self.settings.precision != "auto":
            return self.settings.precision == "bfloat16"
        return has_bfloat16(self.device)

    def _log_losses(self, name: str, losses: Tensor, count: int) -> None:
        each = {f"member-{member}/{name}": loss for member, loss in enumerate(losses)}
        self.log_dict({name: losses.mean()} | each, on_step=False, on_epoch=True, batch_size=count, sync_dist=True)
