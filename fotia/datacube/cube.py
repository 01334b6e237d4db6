"""A datacube: stored variables together with the profile that gives them meaning."""

import json
import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import xarray as xr

from fotia.base.errors import FotiaError, explaining, listed
from fotia.datacube import corine
from fotia.datacube.profile import Fires, Profile, ProfileLike, load_profile
from fotia.datacube.stack import Source, Stack

NO_CLASS = -1
PROFILE_ATTRIBUTE = "fotia_profile"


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
        self._covers: dict[str, tuple[np.ndarray, np.ndarray]] = {}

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

    def land_cover(self, day: date) -> np.ndarray:
        """Class codes (Corine as grid codes), and NO_CLASS where there is none."""
        return self._cover_and_mask(day)[0]

    def land_cover_names(self) -> dict[int, str]:
        """Names for the class codes. Several codes may share one."""
        cover = self.profile.land_cover
        groups = corine.GROUPS if cover.corine else {}
        return {code: name for name, codes in groups.items() for code in codes} | cover.names

    def mask(self, day: date) -> np.ndarray:
        """The cells that are mapped and scored: susceptible land cover inside the profile's region."""
        return self._cover_and_mask(day)[1]

    def fires(self, day: date, at_least: float | None = None) -> DayFires | None:
        """The day's fire pixels, on the mask or off it. None if the day's fires are not known at all."""
        spec = self.fire_profile
        self.require([spec.variable])
        held_on = day + timedelta(spec.shift)
        if not self.stack.has(spec.variable, held_on):
            return None
        values = self.stack.read(spec.variable, held_on)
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

    def fire_count(self, day: date) -> float | None:
        """The cube's own count of the day's fires, if it keeps one."""
        name = self.fire_profile.count
        held_on = day + timedelta(self.fire_profile.shift)
        if name is None or not self.stack.has(name, held_on):
            return None
        return float(self.stack.read(name, held_on))

    def _is_quiet(self, day: date, values: np.ndarray) -> bool:
        """An empty layer is a day without fire only if the cube's count agrees."""
        count = self.fire_count(day)
        return count is None or count == 0 or bool((values > 0).any())

    def _cover_and_mask(self, day: date) -> tuple[np.ndarray, np.ndarray]:
        spec = self.profile.land_cover
        region = self.profile.region
        name = self.resolve(spec.variable, day)
        if name not in self._covers:
            self.require([spec.variable, *filter(None, [region])])
            cover = np.nan_to_num(self.stack.read(name), nan=NO_CLASS).clip(NO_CLASS, 32767).astype(np.int16)
            susceptible = np.array(spec.susceptible)
            if spec.corine:
                cover = corine.grid_codes(cover)
                susceptible = corine.grid_codes(susceptible)
                cover[cover == 0] = NO_CLASS
            mask = np.isin(cover, susceptible)
            if region:
                mask &= self.stack.read(region) > 0
            if not mask.any():
                raise FotiaError(f"No cell of {name} in {self.label} has one of the susceptible classes.")
            self._covers[name] = cover, mask
        return self._covers[name]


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
    stored = {feature.variable or name: feature for name, feature in own.features.items()}
    wrong = []
    for name, feature in given.features.items():
        if truth := stored.get(feature.variable or name):
            rescaled = feature.unit == truth.unit and (feature.scale, feature.offset) != (truth.scale, truth.offset)
            if rescaled or feature.lookahead != truth.lookahead:
                wrong.append(name)
    if given.fires and given.fires.missing == "unburned":
        wrong.append(f"the missing values of {given.fires.variable}")
    return wrong
