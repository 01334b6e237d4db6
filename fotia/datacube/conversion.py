"""Weather from the unit that it is labelled with to the one that a formula wants."""

import re

import numpy as np

from fotia.base.errors import FotiaError

# For each quantity, the scale and offset from a unit to the first one, by its spellings.
# Kilometres are left out: FireCube labels its distances in km as meters.
_QUANTITIES: tuple[dict[str, tuple[float, float]], ...] = (
    {"k kelvin degk": (1, 0), "°c c degc celsius degreecelsius degreescelsius degreesc": (1, 273.15)},
    {"pa": (1, 0), "hpa mbar millibars": (100, 0), "kpa": (1000, 0)},
    {"m metres meters": (1, 0), "mm kgm-2 kg/m2 mm/day": (0.001, 0), "ft feet": (0.3048, 0)},
    {"m/s ms-1": (1, 0), "km/h kmh-1": (1 / 3.6, 0), "kt knots": (1852 / 3600, 0)},
)


def conversion(label: object, unit: str) -> tuple[float, float] | None:
    """The scale and offset from one unit to another; None unless both are known units of one quantity."""
    for quantity in _QUANTITIES:
        factors = {spelling: factor for spellings, factor in quantity.items() for spelling in spellings.split()}
        stored, wanted = (factors.get(re.sub(r"[\s*^_]", "", str(name)).lower()) for name in (label, unit))
        if stored and wanted:
            return stored[0] / wanted[0], (stored[1] - wanted[1]) / wanted[0]
    return None


def converted(values: np.ndarray, label: object, unit: str, what: str) -> np.ndarray:
    """As float32 in `unit`. A label that is missing or unknown is refused."""
    if (factors := conversion(label, unit)) is None:
        raise FotiaError(f"{what} has the units {label!r}, which cannot be converted to {unit}.")
    return values.astype(np.float32) * np.float32(factors[0]) + np.float32(factors[1])


def refuse_outside(values: np.ndarray, low: float, high: float, unit: str, what: str) -> None:
    """Weather has no fill codes, so one impossible value condemns the layer."""
    if ((values < low) | (values > high)).any():
        raise FotiaError(
            f"{what} seems to be in other units than its label says: it runs from {np.nanmin(values):g} to "
            f"{np.nanmax(values):g} {unit}, and weather stays within {low:g}..{high:g}."
        )
