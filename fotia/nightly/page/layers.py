"""A map file's variables, as the viewer's rasters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from fotia.nightly.reasons import LEAST_PUSH
from fotia.viewer.colours import as_hex, danger_colours, spread_colours
from fotia.viewer.rasters import graded_raster, raster

# EFFIS's, for a profile that has none.
_FWI_LIMITS = (11.2, 21.3, 38, 50, 70)
_SPREAD_LIMITS = (0.02, 0.05, 0.1, 0.15, 0.2)
_BINS = 200
# Added to a change of class, to keep it above the zero of a cell without a value.
_NO_CHANGE = 5
# Values that are told for a cell but not drawn, in whole numbers: a percentile, km/h, %, °C and mm.
_ONLY_TOLD = {
    "fwi_percentile": np.arange(-0.5, 101),
    "wind": np.arange(-0.5, 201),
    "humidity": np.arange(-0.5, 101),
    "temperature": np.arange(-60.5, 61),
    "rain": np.arange(-0.5, 251),
}
_ROUND_CHANCES = np.array([step * 10.0**power for power in range(-12, 0) for step in (1, 2, 5)])


def rasters_of(product: xr.Dataset, fwi_limits: Sequence[float]) -> dict[str, Any]:
    """Of one day's map file, with whichever of these variables it has."""
    day = product.isel(time=0)
    rasters = {"danger": raster(day["danger_class"].fillna(0).values)}
    if "calibrated_probability" in day:
        rasters["chance"] = _chance(day["calibrated_probability"])
    if "fwi" in day:
        top = np.fmax(_BINS, np.ceil(float(day["fwi"].max())))
        edges = np.linspace(-0.5, top + 0.5, _BINS + 2)
        rasters["fwi"] = _graded(day["fwi"].values, fwi_limits or _FWI_LIMITS, edges)
    if "change" in day:
        rasters["change"] = raster((day["change"] + _NO_CHANGE).fillna(0).values) | {"zero": _NO_CHANGE}
    if "spread" in day:
        # Scores lie within 0 and 1, so their standard deviation is at most a half.
        spread = graded_raster(day["spread"].values, _SPREAD_LIMITS, np.arange(-0.005, 0.51, 0.01))
        rasters["spread"] = spread | {"colours": as_hex(spread_colours(len(_SPREAD_LIMITS) + 1))}
    for name, edges in _ONLY_TOLD.items():
        if name in day:
            rasters[name] = graded_raster(day[name].values, (), edges)
    if "push" in day:
        rasters |= _reasons(day["push"])
    return rasters


def _graded(values: np.ndarray, limits: Sequence[float], edges: np.ndarray) -> dict[str, Any]:
    return graded_raster(values, limits, edges) | {"colours": as_hex(danger_colours(len(limits) + 1))}


def _chance(chance: xr.DataArray) -> dict[str, Any]:
    """Its colours are set around the model's usual chance, so that days can be compared."""
    usual = chance.attrs.get("base_rate", float(chance.mean()))
    middle = int(np.clip(_ROUND_CHANCES.searchsorted(usual), 3, _ROUND_CHANCES.size - 5))
    limits = _ROUND_CHANCES[middle - 3 : middle + 5].tolist()
    highest = max(float(chance.max()), limits[0])
    lowest = max(float(chance.min()), highest / 1e6)
    return _graded(chance.values, limits, np.geomspace(lowest * 0.99, highest * 1.01, _BINS))


def _reasons(push: xr.DataArray) -> dict[str, Any]:
    """For each cell, the two groups that raise its score most and the one that lowers it most, counted from 1."""
    explained = push.notnull().all("group").values
    pushes = push.values[:, explained]
    order = np.argsort(-pushes, axis=0)
    places = {"raised_most": (0, 1), "raised_next": (1, 1), "lowered_most": (-1, -1)}
    rasters = {}
    for name, (place, sign) in places.items():
        if place < len(order):
            matters = sign * np.take_along_axis(pushes, order[None, place], 0)[0] >= LEAST_PUSH
            codes = np.zeros(explained.shape, np.uint8)
            codes[explained] = np.where(matters, order[place] + 1, 0)
            rasters[name] = raster(codes) | {"groups": [None, *map(str, push["group_name"].values)]}
    return rasters
