"""The layers that a model sees for a day: lagged, in the profile's units, and each read only once."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.profile import Feature
from fotia.datacube.spill import SpilledLayers
from fotia.datacube.units import LayerSummary, checked_values, refuse_other_unit

# Ten days of larger layers would not fit in a modest memory.
_MOST_CELLS_IN_MEMORY = 2_000_000


class MissingInput(FotiaError):
    """The cube lacks a day that a map or sample needs."""


class Layer:
    """One feature on one day, as float32 with NaN for gaps."""

    def __init__(self, values: np.ndarray, label: str, covers_enough: bool = True) -> None:
        self.label = label
        self.summary = LayerSummary.of(values)
        self.digest = digest(values)
        self.usable = covers_enough and self.summary.count > 0
        self._values: np.ndarray | SpilledLayers = values
        if values.size > _MOST_CELLS_IN_MEMORY:
            self._values = SpilledLayers(values.shape, values.dtype)
            self._values.write(0, 0, values)

    def rows(self, rows: slice = slice(None)) -> np.ndarray:
        return self._values.read(0, rows) if isinstance(self._values, SpilledLayers) else self._values[rows]


@dataclass(frozen=True)
class DayInputs:
    """`daily[step][channel]`, oldest step first, then `static[channel]`. None is a layer that is all gap."""

    day: date
    daily: list[list[Layer | None]]
    static: list[Layer]
    # What was carried forward or left as a gap, in words for the product.
    notes: list[str] = field(default_factory=list)

    @property
    def layers(self) -> list[Layer | None]:
        """Each step's daily channels, then the static ones."""
        return [*(layer for step in self.daily for layer in step), *self.static]

    @cached_property
    def digest(self) -> str:
        return digest([layer and layer.digest for layer in self.layers])


class InputReader:
    """Keeps the layers of recent days, so ask for days in ascending order."""

    def __init__(self, cube: Cube) -> None:
        self.cube = cube
        self._layers: dict[tuple[str, date | str], Layer] = {}
        self._last_used: dict[tuple[str, date | str], date] = {}
        self._ahead: dict[tuple[str, date | str], Future[Layer]] = {}
        self._days = set(cube.days)
        self._day = date.min

    def inputs(self, day: date, history: int, daily: list[str], static: list[str]) -> DayInputs:
        """The named features for the map of `day`, over the `history` days that end with it."""
        features = self.cube.profile.features
        self.cube.require([features[name].variable or name for name in [*daily, *static]])
        steps = [day - timedelta(back) for back in reversed(range(history))]
        if absent := [step for step in steps if step not in self._days]:
            raise MissingInput(
                f"The map for {day} needs {describe_days(steps)}, but {self.cube.label} lacks "
                f"{describe_days(absent)}. It holds {describe_days(self._days)}."
            )
        self._move_to(day)
        notes: dict[str, str] = {}
        layers = [[self._daily(name, features[name], step, notes) for name in daily] for step in steps]
        return DayInputs(day, layers, [self._static(name, features[name]) for name in static], [*notes.values()])

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """While the block computes, read in another thread the layers that the next day adds to this one's."""
        following = {(name, day + timedelta(1)) for name, day in self._layers if isinstance(day, date)}
        started = self._ahead
        self._ahead = {}
        with ThreadPoolExecutor(1) as thread:
            for name, day in following - self._layers.keys():
                variable = self.cube.profile.features[name].variable or name
                if self.cube.stack.has(variable, day):
                    self._ahead[name, day] = started.get((name, day)) or thread.submit(self._load, name, variable, day)
            yield

    def _move_to(self, day: date) -> None:
        if day != self._day:
            for key in [key for key, used in self._last_used.items() if used != self._day or day < used]:
                del self._layers[key], self._last_used[key]
            self._day = day

    def _daily(self, name: str, feature: Feature, step: date, notes: dict[str, str]) -> Layer | None:
        variable = feature.variable or name
        wanted = step - timedelta(feature.lag + feature.lookahead)
        for age in range(feature.max_age + 1):
            source = wanted - timedelta(age)
            if self.cube.stack.has(variable, source) and (layer := self._read(name, variable, source)).usable:
                if age:
                    notes[name] = f"{name} for {wanted} is carried forward from {source}."
                return layer
        # A lag may reach back past the start of the cube, or of a season in it.
        if feature.may_be_missing or wanted not in self._days:
            notes[name] = f"{name} is missing for {wanted}, and counts as a gap."
            return None
        age_limit = f" or the {feature.max_age} days before" if feature.max_age else ""
        share = f" on {feature.least_coverage:.0%} of the mapped cells" if feature.least_coverage else ""
        raise MissingInput(f"{self.cube.label} has no value of {variable} for {wanted}{age_limit}{share}.")

    def _static(self, name: str, feature: Feature) -> Layer:
        variable = self.cube.resolve(feature.variable or name, self._day)
        # Joining yearly files with xarray's defaults gives static layers a time axis.
        layer = self._read(name, variable, None if variable in self.cube.stack.static_names else self._day)
        if not layer.usable:
            raise FotiaError(f"{variable} in {self.cube.label} is wholly missing.")
        return layer

    def _read(self, name: str, variable: str, day: date | None) -> Layer:
        key = name, day or variable
        if key not in self._layers:
            ahead = self._ahead.pop(key, None)
            self._layers[key] = ahead.result() if ahead else self._load(name, variable, day)
        self._last_used[key] = self._day
        return self._layers[key]

    def _load(self, name: str, variable: str, day: date | None) -> Layer:
        stack = self.cube.stack
        feature = self.cube.profile.features[name]
        label = f"{variable} on {day}" if day else variable
        refuse_other_unit(stack.variable(variable, day).attrs.get("units"), feature, label)
        values = checked_values(stack.read(variable, day), feature, label)
        return Layer(values, label, self._covers_enough(values, feature))

    def _covers_enough(self, values: np.ndarray, feature: Feature) -> bool:
        if not feature.least_coverage:
            return True
        mask = self.cube.mask(self._day)
        return bool(np.count_nonzero(mask & ~np.isnan(values)) >= feature.least_coverage * np.count_nonzero(mask))
