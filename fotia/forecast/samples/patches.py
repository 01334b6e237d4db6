"""The patches around the chosen samples: cut in one pass over the cube, cached, and memory-mapped."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.layer import Layer
from fotia.forecast.features import Features
from fotia.forecast.samples.cache import cached_folder, reading_listing, write_listing
from fotia.forecast.samples.reading import SamplePass
from fotia.forecast.samples.sampling import choose_samples
from fotia.forecast.samples.settings import Sampling, Years

_GAP = np.iinfo(np.uint16).max
_SAMPLES_AT_ONCE = 64


@dataclass(frozen=True)
class Samples:
    folder: Path
    table: pd.DataFrame
    features: Features
    patch: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, (self.folder, self.patch)

    @cached_property
    def patches(self) -> np.ndarray:
        """Features as float16 (sample, layer, y, x). Layers are each step's daily channels, then the static ones."""
        layers = len(self.features.layer_channels)
        return np.memmap(self.folder / "patches", np.float16, "r", shape=(len(self.table), layers, *[self.patch] * 2))

    def indices(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.table.split == split)


def load_samples(
    cube: Cube, years: Years, sampling: Sampling, history: int, patch: int, cache: Path, names: Sequence[str] = ()
) -> Samples:
    """The cached samples for these settings and this state of the cube, cut first if there are none.

    They hold the features with these `names`, or else all.
    """
    names = [*(names or cube.profile.features)]
    sampling = sampling.filled_in(sees_patches=True)

    def write(folder: Path) -> None:
        _write(folder, cube, choose_samples(cube, years, sampling, history), names, history, patch)

    key = "patches", years.model_dump_json(), sampling.model_dump_json(), names, history, patch
    return _open(cached_folder(cube, cache, key, write), patch)


def _open(folder: Path, patch: int) -> Samples:
    with reading_listing(folder) as (table, features):
        samples = Samples(folder, table, features, patch)
        samples.patches  # noqa: B018  Mapping the file checks its size.
        return samples


def _write(folder: Path, cube: Cube, chosen: pd.DataFrame, names: list[str], history: int, patch: int) -> None:
    """The scaling is known only after the pass, so patches are first packed by their own layer's range."""
    reading = SamplePass(cube, chosen, names, history)
    needed = len(chosen) * len(reading.layer_names) * patch**2 * 2
    if needed > shutil.disk_usage(folder).free:
        raise FotiaError(
            f"The samples need {needed / 1e9:.1f} GB, and the disk has no space for them; set `train.cache`."
        )
    ranges = []
    with (folder / "patches").open("w+b") as file:
        for rows, inputs in reading.days(whole_layers=True):
            layers = inputs.layers
            packing = np.array([_packing(layer) for layer in layers], np.float32)
            for start in range(rows.start, rows.stop, _SAMPLES_AT_ONCE):
                some = chosen.iloc[start : min(start + _SAMPLES_AT_ONCE, rows.stop)]
                file.write(_cut(layers, packing, some, cube.grid.shape, patch).data)
                ranges.append((len(some), packing))
        table = reading.table()
        features = reading.features()
        _unpack_to_features(file, ranges, features, patch)
    write_listing(folder, table, features)


def _packing(layer: Layer | None) -> tuple[float, float]:
    """The value of code 0, and of one step."""
    if layer is None:
        return 0, 1
    return layer.summary.minimum, (layer.summary.maximum - layer.summary.minimum) / (_GAP - 1) or 1


def _cut(
    layers: list[Layer | None], packing: np.ndarray, samples: pd.DataFrame, shape: tuple[int, int], patch: int
) -> np.ndarray:
    offsets = np.arange(patch) - patch // 2
    rows = samples.row.to_numpy()[:, None, None] + offsets[:, None]
    columns = samples.column.to_numpy()[:, None, None] + offsets
    beyond = (rows < 0) | (rows >= shape[0]) | (columns < 0) | (columns >= shape[1])
    rows = rows.clip(0, shape[0] - 1)
    columns = columns.clip(0, shape[1] - 1)
    band = slice(int(rows.min()), int(rows.max()) + 1)
    cells = (rows - band.start) * shape[1] + columns
    values = np.full((len(samples), len(layers), patch, patch), np.nan, np.float32)
    for index, layer in enumerate(layers):
        if layer is not None:
            values[:, index] = layer.rows(band).take(cells)
    codes = np.rint((values - packing[:, 0, None, None]) / packing[:, 1, None, None]).clip(0, _GAP - 1)
    return np.where(np.isnan(codes) | beyond[:, None], _GAP, codes).astype(np.uint16)


def _unpack_to_features(file: BinaryIO, ranges: list[tuple[int, np.ndarray]], features: Features, patch: int) -> None:
    channels = features.layer_channels
    position = 0
    for count, packing in ranges:
        file.seek(position)
        codes = np.frombuffer(file.read(count * len(channels) * patch**2 * 2), np.uint16).reshape(
            count, len(channels), -1
        )
        values = np.where(codes == _GAP, np.float32(np.nan), codes * packing[:, 1, None] + packing[:, 0, None])
        for index, channel in enumerate(channels):
            channel.scale(values[:, index], out=values[:, index])
        file.seek(position)
        position += file.write(values.astype(np.float16).data)
