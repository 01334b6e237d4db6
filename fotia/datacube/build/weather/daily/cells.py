"""From daily values at stations or on a coarse grid to the cube's cells."""

from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from fotia.datacube.build.weather.variables import quantity_name, relative_humidity, wind_direction

# Puts values on the cube's cells.
Spread = Callable[[np.ndarray], np.ndarray]

# Per metre of height. The temperature's is the standard atmosphere's, and the dew point's that of well-mixed air.
_LAPSE_RATES = {"t2m": 0.0065, "d2m": 0.002}
# Pressure falls by a factor of e in 8.4 km. Humidity rises as those two lapse rates imply at 20 °C.
_GROWTH_RATES = {"sp": -1 / 8400, "rh": 0.00027}

_FOR_NOON_HUMIDITY = ("noon_t2m", "noon_d2m")


def with_derived(units: Mapping[str, str]) -> dict[str, str]:
    """Those variables, and the noon humidity if it follows from them."""
    return {**units, "noon_rh": "1"} if units.keys() >= set(_FOR_NOON_HUMIDITY) else dict(units)


def ingredients(names: Sequence[str], given: Collection[str]) -> list[str]:
    """Those of the given variables that these come from."""
    wanted = [*names, *_FOR_NOON_HUMIDITY] if "noon_rh" in names and "noon_rh" not in given else names
    return [name for name in given if name in wanted]


def on_cells(name: str, values: np.ndarray, spread: Spread, rise: Callable[[], np.ndarray] | None) -> np.ndarray:
    """`rise` gives how far each cell lies above the ground that its values come from."""
    quantity = quantity_name(name)
    if quantity == "wind_direction":
        # An angle cannot be averaged, but its components can.
        angles = np.radians(values)
        return wind_direction(spread(-np.sin(angles)), spread(-np.cos(angles)))
    # Stations write a trace of rain as -0.1 mm, and a grid's packing leaves its zeros a little off.
    layer = spread(np.maximum(values, 0) if quantity == "tp" else values)
    if rise and quantity in _LAPSE_RATES:
        layer = layer - np.float32(_LAPSE_RATES[quantity]) * rise()
    if rise and quantity in _GROWTH_RATES:
        layer = layer * np.exp(np.float32(_GROWTH_RATES[quantity]) * rise())
    return np.minimum(layer, 1) if quantity == "rh" else layer


def completed(layers: dict[str, np.ndarray], names: Sequence[str]) -> dict[str, np.ndarray]:
    """Those of the named variables that are among the layers, or follow from them."""
    if "noon_rh" not in layers and layers.keys() >= set(_FOR_NOON_HUMIDITY):
        layers["noon_rh"] = relative_humidity(layers["noon_t2m"], layers["noon_d2m"])
    return {name: layers[name] for name in names if name in layers}
