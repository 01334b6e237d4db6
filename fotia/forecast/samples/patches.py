"""The patches around the chosen samples: cut in one pass over the cube, cached, and memory-mapped."""

import json
import shutil
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from filelock import FileLock

from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write, write_json
from fotia.base.progress import log, progress
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import InputReader, Layer, MissingInput
from fotia.datacube.units import LayerSummary
from fotia.forecast.features import Channel, Features
from fotia.forecast.samples.sampling import choose_samples
from fotia.forecast.samples.settings import Sampling, Years

# Part of the cache key: raise it when the same settings would give other patches.
_CACHE_VERSION = 1
_GAP = np.iinfo(np.uint16).max
_SAMPLES_AT_ONCE = 64


@dataclass(frozen=True)
class Samples:
    folder: Path
    table: pd.DataFrame
    features: Features
    patch: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, (self.folder,)

    @cached_property
    def patches(self) -> np.ndarray:
        """Features as float16 (sample, layer, y, x). Layers are each step's daily channels, then the static ones."""
        layers = len(self.features.layer_channels)
        return np.memmap(self.folder / "patches", np.float16, "r", shape=(len(self.table), layers, *[self.patch] * 2))

    def indices(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.table.split == split)


def load_samples(cube: Cube, years: Years, sampling: Sampling, history: int, patch: int, cache: Path) -> Samples:
    """The cached samples for these settings and this state of the cube, cut first if there are none."""
    settings = [part.model_dump_json() for part in (cube.profile, years, sampling)]
    source = digest(cube.stack.source if isinstance(cube.stack.source, Path) else None)[:8]
    state = digest(_CACHE_VERSION, cube.stack.version())[:16]
    folder = cache / f"{source}-{state}-{digest(settings, history, patch)[:16]}"
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            # Samples of an earlier state of the cube can never be used again, and take gigabytes.
            for outdated in set(cache.glob(f"{source}-*/")) - set(cache.glob(f"{source}-{state}-*")):
                shutil.rmtree(outdated, ignore_errors=True)
            with atomic_write(folder) as draft:
                draft.mkdir()
                _write(draft, cube, choose_samples(cube, years, sampling, history), history, patch)
    return _open(folder)


def _open(folder: Path) -> Samples:
    with explaining(f"The sample cache {folder} is damaged; remove it", OSError, ValueError, KeyError):
        stored = json.loads((folder / "samples.json").read_bytes())
        table = pd.read_csv(folder / "samples.csv", parse_dates=["day"])
        samples = Samples(folder, table, Features.of(stored["features"]), stored["patch"])
        samples.patches  # noqa: B018  Mapping the file checks its size.
        return samples


def _write(folder: Path, cube: Cube, table: pd.DataFrame, history: int, patch: int) -> None:
    """The scaling is known only after the pass, so patches are first packed by their own layer's range."""
    profile = cube.profile
    reader = InputReader(cube)
    needed = len(table) * (history * len(profile.daily) + len(profile.static)) * patch**2 * 2
    if needed > shutil.disk_usage(folder).free:
        raise FotiaError(
            f"The samples need {needed / 1e9:.1f} GB, and the disk has no space for them; set `train.cache`."
        )
    summaries: dict[str, dict[str, LayerSummary]] = defaultdict(dict)
    ranges = []
    skipped = {}
    with (folder / "patches").open("w+b") as file:
        for day, rows in progress(table.groupby("day"), "Cutting samples"):
            try:
                inputs = reader.inputs(day, history, [*profile.daily], [*profile.static])
            except MissingInput as error:
                skipped[day] = error
                continue
            layers = inputs.layers
            for name, layer in zip([*profile.daily] * history + [*profile.static], layers, strict=True):
                if layer is not None and rows.split.iloc[0] == "train":
                    summaries[name][layer.label] = layer.summary
            packing = np.array([_packing(layer) for layer in layers], np.float32)
            for start in range(0, len(rows), _SAMPLES_AT_ONCE):
                some = rows.iloc[start : start + _SAMPLES_AT_ONCE]
                file.write(_cut(layers, packing, some, cube.grid.shape, patch).data)
                ranges.append((len(some), packing))
        table = _without_days(table, skipped)
        daily, static = (
            [Channel.fitted(name, feature.meaning, summaries[name].values()) for name, feature in group.items()]
            for group in (profile.daily, profile.static)
        )
        features = Features(daily=daily, static=static, history=history)
        _unpack_to_features(file, ranges, features, patch)
    table.to_csv(folder / "samples.csv", index=False)
    write_json(folder / "samples.json", {"features": features.model_dump(mode="json"), "patch": patch})


def _without_days(table: pd.DataFrame, skipped: dict[Any, MissingInput]) -> pd.DataFrame:
    if not skipped:
        return table
    kept = table[~table.day.isin(skipped)]
    cause = next(iter(skipped.values()))
    if kept.fire[kept.split == "train"].nunique() < 2:
        raise FotiaError(f"The training days lack inputs. {cause}")
    log.warning("Left out %d samples on %s. %s", len(table) - len(kept), describe_days(skipped), cause)
    return kept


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
