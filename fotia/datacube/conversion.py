"""Values from the unit that they are labelled with to the one that is wanted. UDUNITS parses the labels."""

import re
from functools import lru_cache

import numpy as np
from cf_units import Unit, suppress_errors

from fotia.base.errors import FotiaError

# Spellings that UDUNITS lacks or reads otherwise: to it, kph is kilophots, C coulombs and ms-1 per millisecond.
_SPELLINGS = {
    r"kph|kmph|kmh(-1)?|km/hr?": "km/h",
    r"mph": "mile/h",
    r"mps|ms\W*-1|m/s": "m/s",
    r"kn": "knot",
    r"(°|º|deg(rees?)?)?[ _]*c(elsius|entigrade)?": "degC",
    r"(°|º|deg(rees?)?)?[ _]*f(ahrenheit)?": "degF",
    r"(°|º|deg(rees?)?)?[ _]*k(elvins?)?": "K",
    r"hpa|mb": "hPa",
    r"pa": "Pa",
    r"deg": "degree",
    r"gpm|m ?a\.?s\.?l\.?|m(et(er|re)s)? (above .*|of water( equivalent)?)": "m",
    r"pct|per cent": "%",
    r"fraction|\(0 ?- ?1\)|/100 %": "1",
}
_PEOPLE = re.compile(r"^(people|persons?|humans|inhabitants)\s*(?=/|per |km|m|ha)", re.IGNORECASE)
_SUPERSCRIPTS = str.maketrans("⁻¹²³", "-123")
_NO_LABEL = ("", "-", "~", "n/a", "na", "none", "unknown", "unitless", "dimensionless", "no_unit", "no units")
_LONGEST_LABEL = 100


def is_blank(label: object) -> bool:
    """Whether a label says nothing of the unit."""
    return str(label).strip().lower() in _NO_LABEL


def is_measure(label: object) -> bool:
    """Whether a label names a unit, and not a mere number."""
    return _parsed(str(label)) not in (None, Unit("1"))


def conversion(label: object, unit: str) -> tuple[float, float] | None:
    """The scale and offset from one unit to another; None unless both are units of one quantity.

    Rain may be a depth or a mass of water on an area, and a day's may be labelled per day.
    """
    return _conversion(str(label), unit)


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


@lru_cache(256)
def _conversion(label: str, unit: str) -> tuple[float, float] | None:
    if label == unit:
        return 1, 0
    stored = _parsed(label)
    wanted = _parsed(unit)
    # UDUNITS takes an angle for a mere number, but a slope in percent is no multiple of one in degrees.
    if stored is None or wanted is None or ("rad" in stored.definition) != ("rad" in wanted.definition):
        return None
    readings = [stored]
    if re.search(r"(/|per )\s*d(ay)?$|\bd(ay)?\W*-1$", label):
        readings.append(stored * Unit("day"))
    if "kg" in stored.definition:
        readings += [reading / Unit("1000 kg m-3") for reading in readings]
    for reading in readings:
        if reading.is_convertible(wanted):
            zero, one, two = (reading.convert(float(number), wanted) for number in range(3))
            # It also converts between reciprocals, such as s and Hz.
            if np.isfinite(zero) and np.isclose(two - one, one - zero):
                return float(f"{one - zero:.12g}"), float(f"{zero:.12g}")
    return None


@lru_cache(256)
def _parsed(label: str) -> Unit | None:
    if is_blank(label) or len(label) > _LONGEST_LABEL:
        return None
    text = _PEOPLE.sub("1 ", label.strip().translate(_SUPERSCRIPTS))
    usual = (name for pattern, name in _SPELLINGS.items() if re.fullmatch(pattern, text, re.IGNORECASE))
    try:
        with suppress_errors():
            unit = Unit(next(usual, text))
    except ValueError:
        return None
    return unit if unit.is_udunits() and not unit.is_time_reference() else None
