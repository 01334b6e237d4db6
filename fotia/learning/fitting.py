"""The Lightning set-up of every training run: seeded, logged, and resumed after an interruption."""

import io
import logging
import os
import shutil
import threading
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities import rank_zero_only
from rich.console import Console

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write, exclusive, write_text
from fotia.base.ownership import require_own
from fotia.base.progress import log
from fotia.learning.settings import Hardware
from fotia.learning.tracking import Run, tracked

# Lightning sets these as it starts its helpers.
_LAUNCH_VARIABLES = "MASTER_ADDR", "MASTER_PORT", "NODE_RANK", "LOCAL_RANK", "WORLD_SIZE"
_lost_helpers = threading.Event()


@dataclass(frozen=True)
class Workspace:
    """Where an unfinished model lives. `run` is None in all but the first process of a multi-device run."""

    folder: Path
    run: Run | None


@contextmanager
def workspace(out: Path, settings: Mapping[str, Any], data_version: str) -> Iterator[Workspace]:
    """Claim `out`, and find what an interrupted run with the same settings and data left behind.

    Save the bundle inside the block: the checkpoint is removed once the block has succeeded.
    """
    folder = out.with_name(f".{out.name}.training") / digest(sorted(settings.items()), data_version)
    if rank_zero_only.rank > 0:  # type: ignore[attr-defined]
        yield Workspace(folder, None)
        return
    run_file = folder / "run-id"
    with exclusive(out):
        require_own(out)
        with tracked(out.name, resume=run_file.read_text() if run_file.exists() else None) as run:
            write_text(run_file, run.id)
            run.log_settings(settings)
            yield Workspace(folder, run)
        shutil.rmtree(folder.parent)


def fit(
    module: pl.LightningModule,
    training: Iterable[Any] | None,
    validation: Iterable[Any] | None,
    space: Workspace,
    *,
    epochs: int,
    seed: int,
    hardware: Hardware,
    **trainer_options: Any,
) -> torch.device:
    """Train, with a checkpoint after each epoch, and return the device used. The module ends up on the CPU.

    What the module logs per epoch goes to MLflow and the log. Without loaders, it supplies its own.
    """
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    checkpoint = space.folder / "last.ckpt"
    on_terminal = Console(stderr=True).is_terminal
    bar = [pl.callbacks.RichProgressBar(console_kwargs={"stderr": True})] if on_terminal else []
    with warnings.catch_warnings():
        # Advice on loader workers and the like, which is for whoever wrote the loop.
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        with explaining("Cannot train on this hardware", MisconfigurationException, TypeError, ValueError):
            trainer = pl.Trainer(
                max_epochs=epochs,
                logger=False,
                callbacks=[_EachEpoch(checkpoint, space.run, seed), *bar],
                plugins=[_WholeCheckpoints()],
                enable_progress_bar=on_terminal,
                enable_model_summary=False,
                num_sanity_val_steps=0,
                **hardware.model_dump(),
                **trainer_options,
            )
        if resuming := checkpoint.exists():
            log.info("Resuming the interrupted training run")
        try:
            with _own_helpers(trainer):
                trainer.fit(module, training, validation, ckpt_path=checkpoint if resuming else None)
        except SystemExit:
            # Lightning ends in silence on Ctrl-C, and on SIGTERM even with the status of a success.
            raise SystemExit("Training was stopped. The same command resumes it.") from None
    return trainer.strategy.root_device


@contextmanager
def _own_helpers(trainer: pl.Trainer) -> Iterator[None]:
    """Helper processes end with their model. Lightning would take them to be there still for the next one."""
    launched_by_others = trainer.world_size > 1 and trainer.strategy.cluster_environment.creates_processes_externally  # type: ignore[attr-defined]
    if launched_by_others and _lost_helpers.is_set():
        raise FotiaError(
            "Processes that torchrun or a batch system has started train one model. Run the same command again for "
            "the next; it keeps the finished ones."
        )
    before = {name: os.environ.get(name) for name in _LAUNCH_VARIABLES}
    yield
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()) or trainer.world_size == 1:
        return
    torch.distributed.destroy_process_group()
    if launched_by_others:
        _lost_helpers.set()
    for name, value in before.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value


class _EachEpoch(pl.callbacks.Checkpoint):
    """Lightning runs a Checkpoint after the module's own end of epoch, whose changes must be saved too."""

    def __init__(self, checkpoint: Path, run: Run | None, seed: int) -> None:
        self.checkpoint = checkpoint
        self.run = run
        self.seed = seed

    def on_train_epoch_start(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        self.started = time.monotonic()

    def on_train_batch_start(self, trainer: pl.Trainer, module: pl.LightningModule, batch: Any, number: int) -> None:
        # Seeding each step makes a resumed run equal an unbroken one. Loaders must seed their own order.
        torch.manual_seed(int(digest(self.seed, trainer.current_epoch, number, trainer.global_rank)[:15], 16))

    def on_train_epoch_end(self, trainer: pl.Trainer, module: pl.LightningModule) -> None:
        trainer.save_checkpoint(self.checkpoint, weights_only=False)
        metrics = {name: float(value) for name, value in trainer.callback_metrics.items()}
        epoch = trainer.current_epoch + 1
        if self.run:
            self.run.log_metrics(metrics, epoch)
            shown = ", ".join(f"{name} {value:.4f}" for name, value in metrics.items() if "/" not in name)
            log.info(
                "Epoch %d of %d (%.0f s): %s",
                epoch,
                trainer.max_epochs,
                time.monotonic() - self.started,
                shown,
            )


class _WholeCheckpoints(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # PyTorch's own writer reports a full disk as any other RuntimeError.
        content = io.BytesIO()
        torch.save(checkpoint, content)
        with atomic_write(Path(path)) as draft:
            draft.write_bytes(content.getbuffer())

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: Any = None) -> dict[str, Any]:
        problem = f"Cannot resume from {path}; remove it to start again"
        with explaining(problem, EOFError, OSError, RuntimeError, UnpicklingError):
            # A full pickle could run code.
            return torch.load(path, map_location="cpu", weights_only=True)
