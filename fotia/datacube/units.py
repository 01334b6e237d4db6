"""Stored values to the profile's units, and the checks that catch other units before they make a wrong map."""

from dataclasses import dataclass

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.profile import Feature

# The share of a layer's values that may lie outside its physical range.
_STRAY_SHARE = 0.001
_FILL_CODE_SHARE = 0.98

# Units that get mixed up, by spelling. FireCube's own wrong labels (% and meters) are left out on purpose.
_RIVAL_UNITS = (
    {"k": "K", "kelvin": "K", "degc": "°C", "°c": "°C", "c": "°C", "celsius": "°C", "degree_celsius": "°C"},
    {"m": "m", "mm": "mm", "kg m-2": "mm", "mm/day": "mm", "ft": "ft"},
    {"pa": "Pa", "hpa": "hPa", "mbar": "hPa", "kpa": "kPa"},
    {"m/s": "m/s", "m s-1": "m/s", "m s**-1": "m/s", "km/h": "km/h", "km h-1": "km/h", "knots": "kt", "kt": "kt"},
)


@dataclass(frozen=True)
class LayerSummary:
    """Of the values that are present."""

    count: int
    minimum: float = np.inf
    maximum: float = -np.inf
    mean: float = 0
    magnitude: float = 0

    @classmethod
    def of(cls, values: np.ndarray) -> "LayerSummary":
        present = values[~np.isnan(values)]
        if not present.size:
            return cls(0)
        minimum, mean = float(present.min()), float(present.mean())
        magnitude = mean if minimum >= 0 else float(np.abs(present).mean())
        return cls(present.size, minimum, float(present.max()), mean, magnitude)


def refuse_other_unit(label: object, feature: Feature, what: str) -> None:
    """A `units` label that contradicts the profile, where the profile converts nothing."""
    if (feature.scale, feature.offset) != (1, 0):
        return
    for spellings in _RIVAL_UNITS:
        stored, declared = (spellings.get(str(unit).strip().lower()) for unit in (label, feature.unit))
        if stored and declared and stored != declared:
            raise FotiaError(
                f"{what} has the units {label}, but the profile expects {feature.unit}. "
                "Convert it, or give its `scale` and `offset` in the profile."
            )


def checked_values(stored: np.ndarray, feature: Feature, what: str) -> np.ndarray:
    """A new float32 layer in the feature's unit and transform, with NaN for whatever is not a measurement."""
    if stored.ndim != 2:
        raise FotiaError(f"{what} is not a map: it has no y and x axes.")
    values = stored.astype(np.float32, order="C")
    if (feature.scale, feature.offset) != (1, 0):
        values *= feature.scale
        values += feature.offset
    low, high = feature.valid or (np.finfo(np.float32).min, np.finfo(np.float32).max)
    outside = (values < low) | (values > high)
    if strays := np.count_nonzero(outside):
        share = strays / np.count_nonzero(~np.isnan(values))
        all_one_code = feature.fill_codes and np.ptp(values[outside]) == 0
        if feature.valid and share > (_FILL_CODE_SHARE if feature.fill_codes else _STRAY_SHARE) and not all_one_code:
            raise FotiaError(
                f"{what} seems to be in other units: {share:.1%} of its values are outside {low:g}..{high:g} "
                f"(unit: {feature.unit}); they run from {np.nanmin(values):g} to {np.nanmax(values):g}."
            )
        values[outside] = np.nan
    if feature.classes:
        return np.where(np.isnan(values), values, np.isin(values, feature.classes))
    return np.log1p(np.maximum(values, 0)) if feature.transform else values
