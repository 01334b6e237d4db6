"""The layers that a model sees for a day: lagged, in the profile's units, and each read only once."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from fotia.base.days import describe_days
from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.datacube.cube import Cube
from fotia.datacube.derived.settings import Nearby
from fotia.datacube.layer import Layer, StoredLayer
from fotia.datacube.profile import DerivedFeature, Feature
from fotia.datacube.units import checked_values, refuse_other_unit

if TYPE_CHECKING:
    from fotia.datacube.derived.layers import Deriver

# Products name an input that has values on a smaller share of the mapped cells. Weather often lacks the coast.
_FULL_STATIC_COVERAGE = 0.9
_FULL_DAILY_COVERAGE = 0.5

# A feature's name, with the day of its layer or else its variable.
_Key = tuple[str, date | str]


class MissingInput(FotiaError):
    """The cube lacks a day that a map or sample needs."""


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
        self.features = cube.profile.features
        self._layers: dict[_Key, Layer | None] = {}
        self._last_used: dict[_Key, date] = {}
        self._ahead: dict[_Key, Future[StoredLayer]] = {}
        self._required: set[str] = set()
        self._days = set(cube.days)
        self._day = date.min

    def inputs(self, day: date, history: int, daily: list[str], static: list[str]) -> DayInputs:
        """The named features for the map of `day`, over the `history` days that end with it."""
        if new := [name for name in [*daily, *static] if name not in self._required]:
            self.cube.require_features(new)
            self._required.update(new)
        steps = [day - timedelta(back) for back in reversed(range(history))]
        if absent := [step for step in steps if step not in self._days]:
            raise MissingInput(
                f"The map for {day} needs {describe_days(steps)}, but {self.cube.label} lacks "
                f"{describe_days(absent)}. It holds {describe_days(self._days)}."
            )
        self._move_to(day)
        notes: dict[str, str] = {}
        daily_layers = [[self._daily(name, step, notes) for name in daily] for step in steps]
        static_layers = [self._static(name, notes) for name in static]
        return DayInputs(day, daily_layers, static_layers, list(notes.values()))

    @contextmanager
    def reading_ahead(self) -> Iterator[None]:
        """While the block computes, read in another thread the layers that the next day adds to this one's."""
        stored = self.cube.profile.stored_features
        following = {
            (name, day + timedelta(1)) for name, day in self._layers if name in stored and isinstance(day, date)
        }
        started = self._ahead
        self._ahead = {}
        with ThreadPoolExecutor(1) as thread:
            for name, day in following - self._layers.keys():
                variable = self._variable(name, day)
                if self.cube.stack.has(variable, day):
                    self._ahead[name, day] = started.get((name, day)) or thread.submit(self._load, name, variable, day)
            yield

    @cached_property
    def _deriver(self) -> "Deriver":
        from fotia.datacube.derived.layers import Deriver

        return Deriver(self.cube, self._source)

    def _move_to(self, day: date) -> None:
        if day != self._day:
            for key in [key for key, used in self._last_used.items() if used != self._day or day < used]:
                del self._layers[key], self._last_used[key]
            self._day = day

    def _daily(self, name: str, step: date, notes: dict[str, str]) -> Layer | None:
        feature = self.features[name]
        if not isinstance(feature, DerivedFeature):
            return self._stored_daily(name, feature, step, notes)
        layer = self._kept((name, step), partial(self._deriver.layer, feature.derivation, step, f"{name} on {step}"))
        if layer is None:
            group = self.cube.profile.group_of(name)
            notes[f"derived {group}"] = f"Some derived inputs ({group}) count as gaps, for lack of known days."
        return layer

    def _stored_daily(self, name: str, feature: Feature, step: date, notes: dict[str, str]) -> Layer | None:
        wanted = self.cube.stored_day(name, step)
        for age in range(feature.max_age + 1):
            source = wanted - timedelta(age)
            variable = self._variable(name, source)
            if not self.cube.stack.has(variable, source):
                continue
            layer = self._read(name, variable, source)
            if layer.summary.count and layer.coverage >= feature.least_coverage:
                if age:
                    notes[name] = f"{name} for {wanted} is carried forward from {source}."
                elif layer.coverage < _FULL_DAILY_COVERAGE and not (feature.lag or feature.may_be_missing):
                    notes[name] = _coverage_note(layer)
                return layer
        # A lag may reach back past the start of the cube, or of a season in it.
        is_lagged = feature.lag > 0 or feature.lookahead > 0
        if feature.may_be_missing or (is_lagged and wanted not in self._days):
            notes[name] = f"{name} is missing for {wanted}, and counts as a gap."
            return None
        age_limit = f" or the {feature.max_age} days before" if feature.max_age else ""
        share = f" on {feature.least_coverage:.0%} of the mapped cells" if feature.least_coverage else ""
        variable = self._variable(name, wanted)
        raise MissingInput(f"{self.cube.label} has no value of {variable} for {wanted}{age_limit}{share}.")

    def _static(self, name: str, notes: dict[str, str]) -> Layer:
        feature = self.features[name]
        if isinstance(feature, DerivedFeature):
            derivation = feature.derivation
            edition = self._static(derivation.feature, notes).digest if isinstance(derivation, Nearby) else ""
            derived = self._kept((name, edition), partial(self._deriver.layer, derivation, self._day, name))
            assert derived is not None
            return derived
        variable = self._variable(name, self._day)
        # Joining yearly files with xarray's defaults gives static layers a time axis.
        layer = self._read(name, variable, None if variable in self.cube.stack.static_names else self._day)
        if not layer.summary.count or layer.coverage < feature.least_coverage:
            raise FotiaError(f"{variable} in {self.cube.label} is wholly missing.")
        if layer.coverage < _FULL_STATIC_COVERAGE:
            notes[name] = _coverage_note(layer)
        return layer

    def _source(self, name: str, step: date) -> Layer | None:
        """A stored feature, for one that is derived from it."""
        if name in self.cube.profile.static:
            return self._static(name, {})
        with suppress(MissingInput):
            return self._daily(name, step, {})
        return None

    def _variable(self, name: str, day: date) -> str:
        return self.cube.resolve(self.features[name].variable or name, day)

    def _read(self, name: str, variable: str, day: date | None) -> StoredLayer:
        key = name, day or variable
        ahead = self._ahead.pop(key, None)
        layer = self._kept(key, ahead.result if ahead else partial(self._load, name, variable, day))
        assert isinstance(layer, StoredLayer)
        return layer

    def _kept(self, key: _Key, make: Callable[[], Layer | None]) -> Layer | None:
        if key not in self._layers:
            self._layers[key] = make()
        self._last_used[key] = self._day
        return self._layers[key]

    def _load(self, name: str, variable: str, day: date | None) -> StoredLayer:
        stack = self.cube.stack
        feature = self.features[name]
        label = f"{variable} on {day}" if day else variable
        refuse_other_unit(stack.variable(variable, day).attrs.get("units"), feature, label)
        values = checked_values(stack.read(variable, day), feature, label)
        mask = self.cube.mask(day or self._day)
        return StoredLayer(values, label, 1 - np.count_nonzero(mask & np.isnan(values)) / np.count_nonzero(mask))


def _coverage_note(layer: StoredLayer) -> str:
    return f"{layer.label} has no value on {1 - layer.coverage:.0%} of the mapped cells."
