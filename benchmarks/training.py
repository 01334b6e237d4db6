"""An epoch of seven members beside seven plain Lightning runs that load each sample from a file of its own.

The plain runs use fotia's own networks, so only the training around them differs.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytorch_lightning as pl
import torch
from torch.utils.data import DataLoader, Dataset

from benchmarks.inputs import training_cube
from benchmarks.measure import WORK, Result, best_time
from fotia import open_cube
from fotia.forecast.learners.members import Members, network_input
from fotia.forecast.networks import build_network
from fotia.forecast.samples.patches import Samples, load_samples
from fotia.forecast.samples.settings import Sampling
from fotia.forecast.settings import TrainSettings

MEMBERS = 7
ON_GPU = torch.cuda.is_available()


class SampleFiles(Dataset):
    def __init__(self, samples: Samples, folder: Path) -> None:
        self.items = [(folder / f"{index}.npy", int(samples.table.fire[index])) for index in samples.indices("train")]
        for index, (path, _) in zip(samples.indices("train"), self.items, strict=True):
            np.save(path, network_input(torch.from_numpy(samples.patches[[index]]), samples.features)[0].numpy())

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[np.ndarray, int]:
        return np.load(self.items[index][0]), self.items[index][1]


class Plain(pl.LightningModule):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.network = build_network(name, 25)

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        return torch.nn.functional.nll_loss(self.network(batch[0]), batch[1])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), 1e-4, weight_decay=0.01)


def one_epoch(module: pl.LightningModule, loader: DataLoader | None = None) -> None:
    silent = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False)
    pl.Trainer(max_epochs=1, devices=1, limit_val_batches=0, **silent).fit(module, loader)


def compare(name: str, positives: int) -> Result:
    settings = TrainSettings(sampling=Sampling(max_positives=positives))
    networks = [build_network(name, 25) for _ in range(MEMBERS)]
    cube = open_cube(training_cube())
    cache = WORK / ".fotia-samples"
    samples = load_samples(cube, settings.years, settings.sampling, networks[0].history, 25, cache)
    members = Members(networks, samples, settings)
    with TemporaryDirectory(dir=WORK) as folder:
        loader = DataLoader(SampleFiles(samples, Path(folder)), 256, True, num_workers=8 * ON_GPU, pin_memory=ON_GPU)
        plain = MEMBERS * best_time(lambda: one_epoch(Plain(name), loader), repeats=2)
    together = best_time(lambda: one_epoch(members), repeats=2)
    loading = best_time(lambda: [network_input(x, samples.features).shape for x, *_ in members.train_dataloader()])
    note = f"{3 * positives} samples; loading them takes {loading / together:.1%} of fotia's time"
    return Result(f"train seven {name}", together, "seven times one plain run", plain, 3 if ON_GPU else None, note)


def run(quick: bool) -> list[Result]:
    scale = 0.1 if quick else 10 if ON_GPU else 1
    return [compare("convlstm", int(85 * scale)), compare("basic-cnn", int(1000 * scale))]
