"""GRIB messages with values of our own, laid out as the providers lay theirs out."""

from datetime import datetime
from typing import Any

import numpy as np

# Discipline 0's category and number, the kind of surface, and its height.
_PARAMETERS = {
    "2t": (0, 0, 103, 2),
    "2d": (0, 6, 103, 2),
    "2r": (1, 1, 103, 2),
    "sp": (3, 0, 1, 0),
    "10u": (2, 2, 103, 10),
    "10v": (2, 3, 103, 10),
    "tp": (1, 8, 1, 0),
}


def message(
    name: str, values: np.ndarray, lat: np.ndarray, lon: np.ndarray, run: datetime, step: int | str, **keys: Any
) -> bytes:
    """Edition 2, or with `edition=1` ECMWF's own first. Rain is in kg/m2 in the one and in metres in the other.

    Rain's `step` is a range such as "6-9". NaN is left out by a bitmap.
    """
    import eccodes

    edition = keys.pop("edition", 2)
    described: dict[str, Any] = {"dataDate": int(f"{run:%Y%m%d}"), "dataTime": 100 * run.hour}
    if edition == 1:
        described["shortName"] = name
    else:
        category, number, surface, height = _PARAMETERS[name]
        described |= {"centre": "kwbc", "productDefinitionTemplateNumber": 8 if name == "tp" else 0}
        described |= {"parameterCategory": category, "parameterNumber": number, "typeOfFirstFixedSurface": surface}
        described |= {"level": height}
    described |= {"stepType": "accum"} if isinstance(step, str) else {}
    described |= {
        "stepRange": str(step),
        "Ni": len(lon),
        "Nj": len(lat),
        "jScansPositively": int(lat[1] > lat[0]),
        "latitudeOfFirstGridPointInDegrees": float(lat[0]),
        "latitudeOfLastGridPointInDegrees": float(lat[-1]),
        "longitudeOfFirstGridPointInDegrees": float(lon[0] % 360),
        "longitudeOfLastGridPointInDegrees": float(lon[-1] % 360),
        "iDirectionIncrementInDegrees": float(lon[1] - lon[0]),
        "jDirectionIncrementInDegrees": float(abs(lat[1] - lat[0])),
        "bitmapPresent": int(np.isnan(values).any()),
        "bitsPerValue": 16,
    }
    handle = eccodes.codes_grib_new_from_samples(f"regular_ll_sfc_grib{edition}")
    try:
        for key, value in (described | keys).items():
            eccodes.codes_set(handle, key, value)
        eccodes.codes_set_values(handle, np.nan_to_num(values, nan=9999).ravel().astype(float))
        return bytes(eccodes.codes_get_message(handle))
    finally:
        eccodes.codes_release(handle)
