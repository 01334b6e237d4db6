"""A datacube: stored variables together with the profile that gives them meaning."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube import corine
from fotia.datacube.derived.settings import FireHistory, Nearby, RecentDays
from fotia.datacube.grid import FIRECUBE_SHAPE, firecube_grid
from fotia.datacube.profile import DerivedFeature, Fires, Profile, ProfileLike, load_profile
from fotia.datacube.stack import Source, Stack

NO_CLASS = -1
PROFILE_ATTRIBUTE = "fotia_profile"

_DAYS_SEARCHED = 10


@dataclass(frozen=True)
class DayFires:
    """The cells where a fire began on one day, and those of which it is not known (None: no such cell)."""

    burned: np.ndarray
    unknown: np.ndarray | None = None
    # The fire layer as stored, which may hold areas or counts.
    values: np.ndarray | None = None


class Cube:
    """A cube as `open_cube` gives it. It reads lazily, a layer at a time; do not write to the arrays that it returns.

    Example:
        cube = fotia.open_cube("cube.nc")
        dataset = cube.to_xarray()
    """

    def __init__(self, stack: Stack, profile: Profile) -> None:
        self.stack = stack
        self.profile = profile
        self.grid = stack.grid
        self.days = stack.days
        self.label = stack.label
        self._editions: dict[str, dict[int, str]] = {}
        self._covers: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Cube, (self.stack, self.profile)

    def __repr__(self) -> str:
        rows, columns = self.grid.shape
        span = f" from {self.days[0]} to {self.days[-1]}" if self.days else ""
        return f"<Cube {self.label}: {rows} x {columns} cells, {len(self.days)} days{span}>"

    def to_xarray(self) -> xr.Dataset:
        """Every variable, lazily, with axes (time, y, x)."""
        return self.stack.to_xarray()

    def resolve(self, pattern: str, day: date) -> str:
        """The variable for a day: `{year}` becomes the latest edition up to that day, or else the first."""
        if pattern not in self._editions:
            expression = re.escape(pattern).replace(r"\{year\}", r"(\d{4})")
            names = [*self.stack.static_names, *self.stack.daily_names] if "{year}" in pattern else []
            matches = filter(None, (re.fullmatch(expression, name) for name in names))
            self._editions[pattern] = {int(match[1]): match[0] for match in matches}
        editions = self._editions[pattern]
        if not editions:
            return pattern
        return editions[max((year for year in editions if year <= day.year), default=min(editions))]

    def lacking(self, patterns: list[str]) -> list[str]:
        return [pattern for pattern in patterns if self.resolve(pattern, date.max) not in self.stack]

    def require(self, patterns: list[str]) -> None:
        if lacking := self.lacking(patterns):
            raise FotiaError(
                f"{self.label} lacks {listed(lacking, 30)}, which the profile {self.profile.name!r} asks for. "
                "A cube with other variables needs a profile of its own; `fotia cube check` lists what it holds."
            )

    def require_features(self, names: Iterable[str]) -> None:
        """Refuse features that the cube has no variables for, or that would show a map its own day's fires."""
        features = self.profile.features
        variables = []
        for name in names:
            feature = features[name]
            if not isinstance(feature, DerivedFeature):
                stored = name
            elif isinstance(feature.derivation, RecentDays | Nearby):
                stored = feature.derivation.feature
            else:
                if isinstance(feature.derivation, FireHistory):
                    variables.append(feature.derivation.variable or self.fire_profile.variable)
                continue
            self._refuse_own_fires(stored)
            variables.append(features[stored].variable or stored)
        self.require(list(dict.fromkeys(variables)))

    def stored_day(self, name: str, day: date) -> date:
        """The day on which the cube holds the layer of a daily feature that the map for `day` sees."""
        feature = self.profile.daily[name]
        if feature.shift is not None:
            shift = feature.shift
        elif self._holds_fires(feature.variable or name):
            shift = self.fire_shift
        else:
            shift = 0 if feature.lag else self._same_day_shift
        return day + timedelta(shift - feature.lag - feature.lookahead)

    def index_day(self, name: str, day: date) -> date:
        """The day on which the cube holds an index for `day`."""
        if self._holds_fires(name):
            raise FotiaError(f"{name} is made from the fires that maps are scored on, so it cannot be an index.")
        index = self.profile.indices.get(name)
        return day + timedelta(self._same_day_shift if index is None or index.shift is None else index.shift)

    def land_cover(self, day: date) -> np.ndarray:
        """Class codes (Corine as grid codes), and NO_CLASS where there is none."""
        return self._cover_and_mask(day)[0]

    def land_cover_names(self) -> dict[int, str]:
        """Names for the class codes. Several codes may share one."""
        cover = self.profile.land_cover
        if cover is None:
            return {}
        groups = corine.GROUPS if cover.corine else {}
        return {code: name for name, codes in groups.items() for code in codes} | cover.names

    def mask(self, day: date) -> np.ndarray:
        """The cells that are mapped and scored: those that the profile's land cover, mask and region all allow."""
        return self._cover_and_mask(day)[1]

    @property
    def mask_key(self) -> str:
        """What the profile says of the mask, for the keys of caches."""
        return digest(self.profile.land_cover, self.profile.mask, self.profile.region)

    def fires(self, day: date, at_least: float | None = None, variable: str | None = None) -> DayFires | None:
        """The day's fire pixels, on the mask or off it. None if the day's fires are not known at all.

        Another `variable` than the profile's is taken to be stored in the same way.
        """
        spec = self.profile.fires if variable else self.fire_profile
        spec = spec or Fires(variable=str(variable))
        variable = variable or spec.variable
        self.require([variable])
        held_on = day + timedelta(spec.shift)
        variable = self.resolve(variable, held_on)
        if not self.stack.has(variable, held_on):
            return None
        values = self.stack.read(variable, held_on)
        least = spec.at_least if at_least is None else at_least
        burned = values >= least if least > 0 else values > 0
        if spec.missing == "unburned":
            return DayFires(burned, None, values) if burned.any() or self._is_quiet(day, values) else None
        unknown = np.isnan(values)
        return None if unknown.all() else DayFires(burned, unknown if unknown.any() else None, values)

    @property
    def fire_profile(self) -> Fires:
        if self.profile.fires is None:
            raise FotiaError(f"The profile {self.profile.name!r} names no `fires` variable.")
        return self.profile.fires

    @property
    def fire_shift(self) -> int:
        return self.profile.fires.shift if self.profile.fires else 0

    def fire_count(self, day: date) -> float | None:
        """The cube's own count of the day's fires, if it keeps one."""
        name = self.fire_profile.count
        held_on = day + timedelta(self.fire_shift)
        if name is None or not self.stack.has(name, held_on):
            return None
        return float(self.stack.read(name, held_on))

    @property
    def _same_day_shift(self) -> int:
        """Where fires were moved back, the weather is taken to have moved with them: to assume less would show a map
        the next day's. For the same reason it is never taken to have moved forward."""
        return min(self.fire_shift, 0)

    def _holds_fires(self, variable: str) -> bool:
        fires = self.profile.fires
        counted = [history.variable for history in self.profile.derived.values() if isinstance(history, FireHistory)]
        return variable in counted or (fires is not None and variable in (fires.variable, fires.count, *fires.related))

    def _refuse_own_fires(self, name: str) -> None:
        variable = self.profile.stored_features[name].variable or name
        if not self._holds_fires(variable):
            return
        any_day = date(2000, 1, 1)
        if name in self.profile.static or self.stored_day(name, any_day) >= any_day + timedelta(self.fire_shift):
            raise FotiaError(
                f"The feature {name} would show a map the fires that it is to forecast, since {variable} holds them. "
                "Put it under `daily` with a `lag` of at least 1, or use a `fire_history` under `derived`."
            )

    def _is_quiet(self, day: date, values: np.ndarray) -> bool:
        """An empty layer is a day without fire, and not a lost one, if the cube's count agrees."""
        if not self.fire_count(day) or (values > 0).any():
            return True
        # The fires that are counted may lie outside a cropped cube.
        return self._is_cropped and not (np.isnan(values).all() and self._stores_zeros)

    @cached_property
    def _is_cropped(self) -> bool:
        """Whether the count of fires is for more cells than the cube has."""
        counted_cells = self.stack.variable(str(self.fire_profile.count)).attrs.get("cells")
        if counted_cells is None and np.isclose(self.grid.transform.a, firecube_grid().transform.a, rtol=1e-3):
            counted_cells = np.prod(FIRECUBE_SHAPE)
        return counted_cells is not None and bool(np.prod(self.grid.shape) < counted_cells)

    @cached_property
    def _stores_zeros(self) -> bool:
        """Whether unburned cells hold 0, so that a layer with no value at all is a lost one."""
        layers = ((self.resolve(self.fire_profile.variable, day), day) for day in self.days[:_DAYS_SEARCHED])
        return any((self.stack.read(*layer) == 0).any() for layer in layers if self.stack.has(*layer))

    def _cover_and_mask(self, day: date) -> tuple[np.ndarray, np.ndarray]:
        profile = self.profile
        patterns = [profile.land_cover.variable] if profile.land_cover else []
        patterns += profile.mask.variable if profile.mask else []
        patterns += [profile.region] if profile.region else []
        names = tuple(self.resolve(pattern, day) for pattern in patterns)
        if names not in self._covers:
            self.require(patterns)
            cover, mask = self._susceptible_cover(day)
            if profile.mask:
                total = sum(np.nan_to_num(self._map(name, day).astype(np.float32)) for name in profile.mask.variable)
                mask &= (total > 0) & (total >= np.float32(profile.mask.at_least))
            if profile.region:
                mask &= self._map(profile.region, day) > 0
            if not mask.any():
                raise FotiaError(f"No cell of {self.label} is left to map by {listed(names)} together.")
            self._covers[names] = cover, mask
        return self._covers[names]

    def _susceptible_cover(self, day: date) -> tuple[np.ndarray, np.ndarray]:
        spec = self.profile.land_cover
        if spec is None:
            return np.full(self.grid.shape, NO_CLASS, np.int16), np.ones(self.grid.shape, bool)
        cover = np.nan_to_num(self._map(spec.variable, day), nan=NO_CLASS).clip(NO_CLASS, 32767).astype(np.int16)
        susceptible = np.array(spec.susceptible)
        if spec.corine:
            cover = corine.grid_codes(cover)
            susceptible = corine.grid_codes(susceptible)
            cover[cover == 0] = NO_CLASS
        mask = np.isin(cover, susceptible)
        if not mask.any():
            name = self.resolve(spec.variable, day)
            raise FotiaError(f"No cell of {name} in {self.label} has one of the susceptible classes.")
        return cover, mask

    def _map(self, pattern: str, day: date) -> np.ndarray:
        """A variable that has days all the same is read on its first."""
        name = self.resolve(pattern, day)
        values = self.stack.read(name)
        if values.ndim != 2:
            raise FotiaError(f"{name} in {self.label} is not a map: it has no y and x axes.")
        return values


def open_cube(cube: Cube | Source, profile: ProfileLike | None = None) -> Cube:
    """Open a netCDF file, a Zarr store, a folder of either, or an `xarray.Dataset`.

    Its profile is the given one, else the one that a built cube carries, else FireCube's.

    Example:
        cube = fotia.open_cube("cube.nc", profile={"extends": "firecube", "daily": {"sminx": None}})
    """
    return open_with_fallback(cube, profile, None)


def open_with_fallback(source: Cube | Source, profile: ProfileLike | None, fallback: Profile | None) -> Cube:
    """As `open_cube`, with `fallback` in the place of FireCube's profile."""
    if isinstance(source, Cube) and profile is None:
        return source
    chosen = load_profile(profile or fallback)
    stack = source.stack if isinstance(source, Cube) else Stack(source, chosen.crs)
    if PROFILE_ATTRIBUTE not in stack.attrs:
        return Cube(stack, chosen)
    with explaining(f"Cannot read the profile in {stack.label}", ValueError, TypeError):
        own = Profile.of(json.loads(stack.attrs[PROFILE_ATTRIBUTE]))
    if profile is None:
        return Cube(stack if chosen.crs is None else Stack(stack.source), own)
    if misread := _misread(own, chosen):
        raise FotiaError(
            f"The profile {chosen.name!r} would misread {listed(misread)} in {stack.label}, which carries a profile "
            "of its own. Give none; to change that one, set `build.profile` and run `fotia cube append`."
        )
    return Cube(stack, chosen)


def _misread(own: Profile, given: Profile) -> list[str]:
    """The variables of which `given` says that they are stored otherwise than they are."""
    stored = {feature.variable or name: feature for name, feature in own.stored_features.items()}
    wrong = []
    for name, feature in given.stored_features.items():
        if truth := stored.get(feature.variable or name):
            rescaled = feature.unit == truth.unit and (feature.scale, feature.offset) != (truth.scale, truth.offset)
            if rescaled or feature.lookahead != truth.lookahead:
                wrong.append(name)
    if given.fires and given.fires.missing == "unburned":
        wrong.append(f"the missing values of {given.fires.variable}")
    return wrong
