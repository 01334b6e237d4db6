"""Stored values to the profile's units, and the checks that catch other units before they make a wrong map."""

from dataclasses import dataclass

import numpy as np

from fotia.base.errors import FotiaError
from fotia.datacube.conversion import conversion, is_blank
from fotia.datacube.profile import Feature

# The share of a layer's values that may lie outside its physical range.
_STRAY_SHARE = 0.001
# Resampling blends fill codes with measurements, so more is allowed beside a variable's few codes.
_BLENDED_SHARE = 0.1
_MOST_CODES = 3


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
        minimum = float(present.min())
        mean = float(present.mean())
        magnitude = mean if minimum >= 0 else float(np.abs(present).mean())
        return cls(present.size, minimum, float(present.max()), mean, magnitude)


def refuse_other_unit(label: object, feature: Feature, what: str) -> None:
    """A `units` label that is not the profile's unit, where the profile names one and converts nothing."""
    if is_blank(label) or feature.unit == "1" or (feature.scale, feature.offset) != (1, 0):
        return
    # FireCube labels its kilometres so. True metres would fall outside the physical range.
    if (label, feature.unit) == ("meters", "km") and feature.valid:
        return
    factors = conversion(label, feature.unit)
    if factors == (1, 0):
        return
    if factors:
        remedy = f"Convert it, or give it `scale: {factors[0]:.8g}` and `offset: {factors[1]:.8g}` in the profile."
    else:
        remedy = "Correct its label, or give its `scale` and `offset` in the profile."
    raise FotiaError(f"{what} has the units {label}, but the profile expects {feature.unit}. {remedy}")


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
    if feature.valid and (problem := _sign_of_other_units(values, outside, feature, float(high - low))):
        raise FotiaError(
            f"{what} seems to be in other units: it runs from {np.nanmin(values):g} to {np.nanmax(values):g}, "
            f"and {problem} {low:g}..{high:g} (unit: {feature.unit})."
        )
    values[outside] = np.nan
    if feature.classes:
        return np.where(np.isnan(values), values, np.isin(values, feature.classes))
    return np.log1p(np.maximum(values, 0)) if feature.transform else values


def _sign_of_other_units(values: np.ndarray, outside: np.ndarray, feature: Feature, span: float) -> str | None:
    if strays := np.count_nonzero(outside):
        present = np.count_nonzero(~np.isnan(values))
        codes = np.sort(np.unique_counts(values[outside]).counts)[-_MOST_CODES:].sum() if feature.fill_codes else 0
        if (strays - codes) / present > (_BLENDED_SHARE if feature.fill_codes else _STRAY_SHARE):
            return f"{strays / present:.1%} of its values are outside"
    # A layer that was already in the unit all but vanishes under the profile's scale.
    if feature.scale < 1e-4 and 0 < np.fmax.reduce(np.abs(values), axis=None) < 1e-6 * span:
        return f"with the profile's scale of {feature.scale:g} it fills almost none of"
    return None
