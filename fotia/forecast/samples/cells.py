"""The features of the samples' own cells, for the learners that see no patch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from fotia.datacube.cube import Cube
from fotia.forecast.features import Features
from fotia.forecast.samples.cache import cached_folder, reading_listing, write_listing
from fotia.forecast.samples.reading import SamplePass
from fotia.forecast.samples.sampling import choose_samples
from fotia.forecast.samples.settings import Sampling, Years
from fotia.forecast.selection import columns_of, with_channels


@dataclass(frozen=True)
class CellSamples:
    table: pd.DataFrame
    features: Features
    # float32 (channel, sample), in the profile's units and with NaN for gaps.
    columns: np.ndarray

    def of_features(self, names: Sequence[str]) -> "CellSamples":
        is_kept = [channel.name in names for channel in self.features.channels]
        return CellSamples(self.table, with_channels(self.features, names), self.columns[is_kept])

    def of_split(self, split: str) -> "CellSamples":
        is_kept = (self.table.split == split).to_numpy()
        return CellSamples(self.table[is_kept], self.features, self.columns.compress(is_kept, axis=1))


def read_cell_samples(cube: Cube, years: Years, sampling: Sampling, names: Sequence[str]) -> CellSamples:
    chosen = choose_samples(cube, years, sampling, history=1)
    cells = np.ravel_multi_index((chosen.row, chosen.column), cube.grid.shape)
    reading = SamplePass(cube, chosen, names, history=1)
    columns = np.empty((len(names), len(chosen)), np.float32)
    done = 0
    for rows, inputs in reading.days(whole_layers=False):
        count = rows.stop - rows.start
        columns[:, done : done + count] = columns_of(inputs, cells[rows])
        done += count
    table = reading.table()
    columns = columns[:, :done]
    is_trained_on = (table.split == "train").to_numpy()
    for name, column in zip(names, columns, strict=True):
        reading.add_range(name, column[is_trained_on])
    return CellSamples(table, reading.features(), columns)


def load_cell_samples(cube: Cube, years: Years, sampling: Sampling, names: Sequence[str], cache: Path) -> CellSamples:
    """From the cache, into which they are read first if they are not there."""
    key = "cells", years.model_dump_json(), sampling.model_dump_json(), [*names]
    folder = cached_folder(cube, cache, key, partial(_write, cube, years, sampling, names))
    with reading_listing(folder) as (table, features):
        return CellSamples(table, features, np.load(folder / "columns.npy"))


def _write(cube: Cube, years: Years, sampling: Sampling, names: Sequence[str], folder: Path) -> None:
    samples = read_cell_samples(cube, years, sampling, names)
    np.save(folder / "columns.npy", samples.columns)
    write_listing(folder, samples.table, samples.features)
