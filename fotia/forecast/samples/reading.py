"""One pass over the days that have samples, which also finds the features' ranges in the training years."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pandas as pd

from fotia.base.days import describe_days
from fotia.base.errors import FotiaError
from fotia.base.progress import log, progress
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import DayInputs, InputReader, MissingInput
from fotia.datacube.layer import StoredLayer
from fotia.datacube.leaks import refuse_leaks
from fotia.datacube.units import LayerSummary
from fotia.forecast.features import Channel, Features

_BUSY_DAYS = 30


class SamplePass:
    """Go through `days` first; `table` and `features` then tell what it found."""

    def __init__(self, cube: Cube, table: pd.DataFrame, names: Sequence[str], history: int) -> None:
        self._cube = cube
        self._table = table
        self._history = history
        static = cube.profile.static_features
        self._daily = [name for name in names if name not in static]
        self._static = [name for name in names if name in static]
        self._summaries: dict[str, dict[str, LayerSummary]] = defaultdict(dict)
        self._skipped: dict[date, MissingInput] = {}
        self.layer_names = self._daily * history + self._static

    def days(self, whole_layers: bool) -> Iterator[tuple[slice, DayInputs]]:
        """Each day's rows of the given table, and its inputs. A day that lacks some is passed over.

        Without `whole_layers`, no lazy layer is worked out for its range: give that to `add_range`.
        """
        # Where small fires are sampled too, the busiest days are the likeliest to have fires of the scored size.
        fire_counts = self._table.day[self._table.fire & (self._table.split == "train")].value_counts()
        refuse_leaks(self._cube, list(fire_counts.index[:_BUSY_DAYS].date), self._daily + self._static)
        reader = InputReader(self._cube)
        firsts = self._table.drop_duplicates("day")
        ends = [*firsts.index[1:], len(self._table)]
        runs = list(zip(firsts.day.dt.date, firsts.split, firsts.index, ends, strict=True))
        for day, split, first, end in progress(runs, "Reading samples"):
            try:
                inputs = reader.inputs(day, self._history, self._daily, self._static)
            except MissingInput as error:
                self._skipped[day] = error
                continue
            for name, layer in zip(self.layer_names, inputs.layers, strict=True):
                if layer is not None and split == "train" and (whole_layers or isinstance(layer, StoredLayer)):
                    self._summaries[name][layer.label] = layer.summary
            yield slice(first, end), inputs

    def add_range(self, name: str, values: np.ndarray) -> None:
        """The training samples' values stand in for the layers of a feature that gave no range."""
        if not self._summaries[name]:
            self._summaries[name]["samples"] = LayerSummary.of(values)

    def table(self) -> pd.DataFrame:
        """The samples of the days that had their inputs."""
        if not self._skipped:
            return self._table
        kept = self._table[~self._table.day.isin(pd.to_datetime([*self._skipped]))]
        cause = next(iter(self._skipped.values()))
        if kept.fire[kept.split == "train"].nunique() < 2:
            raise FotiaError(f"The training days lack inputs. {cause}")
        log.warning("Left out %d samples on %s. %s", len(self._table) - len(kept), describe_days(self._skipped), cause)
        return kept.reset_index(drop=True)

    def features(self) -> Features:
        return Features(daily=self._channels(self._daily), static=self._channels(self._static), history=self._history)

    def _channels(self, names: list[str]) -> list[Channel]:
        declared = self._cube.profile.features
        return [Channel.fitted(name, declared[name].meaning, self._summaries[name].values()) for name in names]
