"""One script for each day, with its maps, districts and fires. The page loads only the day that it shows."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from fotia.base.digest import digest
from fotia.base.files import write_text
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.observed import fire_pixels
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.districts import OUTLINES_FILE
from fotia.nightly.known_fires import fire_versions
from fotia.nightly.page.downloads import publish_downloads
from fotia.nightly.page.layers import rasters_of
from fotia.nightly.page.notes import parts_of
from fotia.nightly.page.scripts import FOLDER, call
from fotia.viewer.geography import fire_shape

# Raise it with any change to what a day's script holds: all are then written anew.
_LAYOUT = 2
_NOT_FOR_THE_PAGE = ("valid_day", "issue_time", "notes")


def write_day_files(archive: Archive, cube: Cube, today: date) -> dict[date, str]:
    """Each day's address. A script is written only when its issue or its fires have changed."""
    fires = fire_versions(cube, [day for day in archive.issues if day < today])
    addresses = {}
    for day, (*_, issue) in archive.issues.items():
        version = digest(_LAYOUT, issue.number, issue.inputs_hash, fires.get(day), cube.grid.x, cube.grid.y)[:10]
        name = f"{FOLDER}/days/{day}.js"
        header = f"// {version}\n"
        if not _starts_with(archive.folder / name, header):
            content = _day(archive, issue, cube, with_fires=day in fires)
            write_text(archive.folder / name, header + call("Page.loaded", content))
        addresses[day] = f"{name}?{version}"
    return addresses


def _day(archive: Archive, issue: Issue, cube: Cube, with_fires: bool) -> dict[str, Any]:
    content = {
        "day": str(issue.day),
        "notes": parts_of(issue.notes),
        "files": publish_downloads(archive.folder, issue),
        "districts": _districts(archive.folder / issue.folder / OUTLINES_FILE),
        "rasters": {},
        "fires": None,
    }
    product = archive.stored_map(issue, cube.grid)
    if product is not None:
        index = cube.profile.indices.get("fwi")
        content["rasters"] = rasters_of(product, index.class_limits if index else ())
        content["fires"] = _fires(cube, issue.day, product) if with_fires else None
    return content


def _districts(path: Path) -> list[dict[str, Any]]:
    """From the GeoJSON, where names stand as they are; the CSV quotes those that a spreadsheet would run."""
    if not path.exists():
        return []
    rows = (feature["properties"] for feature in json.loads(path.read_bytes())["features"])
    return [{key: value for key, value in row.items() if key not in _NOT_FOR_THE_PAGE} for row in rows]


def _fires(cube: Cube, day: date, product: xr.Dataset) -> list[dict[str, Any]] | None:
    """Largest first, each with the highest class that was forecast on it."""
    observed = cube.fires(day)
    if observed is None:
        return None
    pixels, _ = fire_pixels(day, observed, np.flatnonzero(cube.mask(day)))
    classes = product["danger_class"].fillna(0).values[0][pixels.rows, pixels.columns]
    fires = []
    for own in pd.Series(pixels.fire).groupby(pixels.fire).indices.values():
        about = {"cells": own.size, "size": round(pixels.recorded[own].sum(), 1), "danger": int(classes[own].max())}
        fires.append(about | fire_shape(pixels.rows[own], pixels.columns[own]))
    return sorted(fires, key=lambda fire: -fire["size"])


def _starts_with(path: Path, header: str) -> bool:
    if not path.exists():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline() == header
