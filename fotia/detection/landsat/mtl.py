"""The MTL, a Landsat product's metadata, as text, XML or JSON and of Collection 1 or 2."""

import json
import math
from dataclasses import dataclass
from datetime import date, time
from xml.etree import ElementTree

from fotia.base.days import parse_day
from fotia.base.errors import FotiaError, explaining
from fotia.detection.settings import TEN_BANDS

MOST_BYTES = 1_000_000

Groups = dict[str, dict[str, str]]

# A Level-2 MTL repeats keys with Level-1 values in other groups, so only these are read. Collection 2's come first.
_GROUPS = (
    "PRODUCT_CONTENTS",
    "IMAGE_ATTRIBUTES",
    "LEVEL1_RADIOMETRIC_RESCALING",
    "METADATA_FILE_INFO",
    "PRODUCT_METADATA",
    "RADIOMETRIC_RESCALING",
)


@dataclass(frozen=True)
class Metadata:
    product: str | None
    satellite: str
    day: date | None
    utc_time: time | None
    sun_elevation: float | None
    band_files: dict[int, str]
    # Rows of (multiplier, offset) that turn the numbers of bands 1 to 7 into reflectance.
    scaling: list[tuple[float, float]]
    fill_file: str | None
    saturation_file: str | None
    collection: int


def parse_mtl(content: bytes, name: str) -> Metadata:
    """Refuses all but a Level-1 product of Landsat 8 or 9. The ending of `name` gives the format."""
    parse = {"xml": _xml_groups, "json": _json_groups}.get(name.lower().rpartition(".")[2], _text_groups)
    problems = (ValueError, LookupError, AttributeError, RecursionError, ElementTree.ParseError)
    with explaining(f"Cannot read the MTL {name}", *problems):
        groups = parse(content)
        values = {key: value for group in reversed(_GROUPS) for key, value in groups.get(group, {}).items()}
        _refuse_other_products(values, name)
        return _metadata(values)


def _metadata(values: dict[str, str]) -> Metadata:
    old_quality = values.get("FILE_NAME_BAND_QUALITY")
    return Metadata(
        product=values.get("LANDSAT_PRODUCT_ID"),
        satellite=f"L{values['SPACECRAFT_ID'][-1]}",
        day=parse_day(values["DATE_ACQUIRED"]) if values.get("DATE_ACQUIRED") else None,
        utc_time=time.fromisoformat(centre[:8]) if (centre := values.get("SCENE_CENTER_TIME")) else None,
        sun_elevation=_number(values, "SUN_ELEVATION", -90, 90) if values.get("SUN_ELEVATION") else None,
        band_files={band: values[key] for band in TEN_BANDS if (key := f"FILE_NAME_BAND_{band}") in values},
        scaling=[
            (
                _number(values, f"REFLECTANCE_MULT_BAND_{band}", 1e-6, 1e-4),
                _number(values, f"REFLECTANCE_ADD_BAND_{band}", -1, 1),
            )
            for band in range(1, 8)
        ],
        fill_file=old_quality or values.get("FILE_NAME_QUALITY_L1_PIXEL"),
        saturation_file=old_quality or values.get("FILE_NAME_QUALITY_L1_RADIOMETRIC_SATURATION"),
        collection=1 if old_quality else 2,
    )


def _refuse_other_products(values: dict[str, str], name: str) -> None:
    level = values.get("PROCESSING_LEVEL") or values.get("DATA_TYPE")
    spacecraft = values.get("SPACECRAFT_ID")
    if not level or not spacecraft:
        raise ValueError("it names no processing level or no spacecraft")
    if not level.startswith("L1"):
        raise level_2_refusal(name, level)
    if spacecraft not in ("LANDSAT_8", "LANDSAT_9"):
        raise FotiaError(f"{name} is from {spacecraft}; only Landsat 8 and 9 have the bands that the methods use.")


def level_2_refusal(name: str, level: str) -> FotiaError:
    return FotiaError(
        f"{name} is a Level-2 product ({level}), which holds surface reflectance. Get the scene's Level-1 product."
    )


def _number(values: dict[str, str], key: str, least: float, most: float) -> float:
    if key not in values:
        raise ValueError(f"it has no {key}")
    try:
        number = float(values[key])
    except ValueError:
        number = math.nan
    if not least <= number <= most:
        raise ValueError(f"{key} is {values[key]!r}, not a number from {least:g} to {most:g}")
    return number


def _text_groups(content: bytes) -> Groups:
    groups: Groups = {}
    inside: list[str] = []
    for line in content.decode("utf-8-sig", "replace").splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key == "GROUP":
            inside.append(value)
        elif key == "END_GROUP":
            if not inside or inside.pop() != value:
                raise ValueError(f"group {value} ends where it is not open")
        elif inside:
            groups.setdefault(inside[-1], {})[key] = value.strip('"')
    if inside:
        raise ValueError(f"it is cut off inside group {inside[-1]}")
    return groups


def _xml_groups(content: bytes) -> Groups:
    root = ElementTree.fromstring(content)
    return {group.tag: {entry.tag: (entry.text or "").strip() for entry in group} for group in root}


def _json_groups(content: bytes) -> Groups:
    (root,) = json.loads(content).values()
    return {name: {key: str(value) for key, value in group.items()} for name, group in root.items()}
