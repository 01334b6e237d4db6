"""The running score: each past day's last map against the fires, once they are known."""

from contextlib import closing
from datetime import date
from typing import Any

import pandas as pd

from fotia.base.derived_files import write_if_changed
from fotia.base.digest import digest
from fotia.base.files import write_json
from fotia.base.spreadsheet import write_csv
from fotia.datacube.cube import Cube
from fotia.datacube.stack import Stack
from fotia.evaluation.daily.one_day import score_day
from fotia.nightly.archive import FORMAT_VERSION, MAP_FILE, Archive, Issue, read_record
from fotia.nightly.known_fires import fire_versions

AREAS = (5, 10, 20)

_TOP = [f"recall_top_{area}" for area in AREAS]
_MEASURES = ["fire_pixels", "fires", "unknown_cells", "recall", "flagged_share", *_TOP]
_COLUMNS = [*_MEASURES, "fwi_fire_pixels", *(f"fwi_{name}" for name in _TOP)]


def update_scores(archive: Archive, cube: Cube, today: date) -> pd.DataFrame:
    """One row for each day that is over and whose fires are known. A day is scored again if its fires change."""
    path = archive.folder / ".scores.json"
    known: Any = read_record(path)["days"] if path.exists() else {}
    for day, fires in fire_versions(cube, [day for day in archive.issues if day < today]).items():
        issues = archive.issues[day]
        key = digest(issues[-1].number, issues[-1].inputs_hash, fires)
        if known.get(str(day), {}).get("key") != key and (archive.folder / issues[-1].folder / MAP_FILE).exists():
            known[str(day)] = {"key": key, "row": _score(archive, cube, issues[-1])}
    with write_if_changed(path) as scratch:
        write_json(scratch, {"format_version": FORMAT_VERSION, "days": dict(sorted(known.items()))})
    rows = [{"date": date.fromisoformat(day)} | entry["row"] for day, entry in sorted(known.items()) if entry["row"]]
    table = pd.DataFrame(rows, columns=["date", "late", *_COLUMNS]).astype(
        {"late": bool} | dict.fromkeys(_COLUMNS, float)
    )
    with write_if_changed(archive.folder / "scores.csv") as scratch:
        write_csv(scratch, table.convert_dtypes())
    return table


def pooled(scores: pd.DataFrame, prefix: str = "") -> list[float] | None:
    """The share of all fire pixels caught at each of AREAS; None without any. `fwi_` gives the FWI's."""
    pixels = scores[f"{prefix}fire_pixels"]
    return [float((scores[prefix + name] * pixels).sum() / pixels.sum()) for name in _TOP] if pixels.sum() else None


def _score(archive: Archive, cube: Cube, issue: Issue) -> dict[str, Any] | None:
    with closing(Stack(archive.folder / issue.folder / MAP_FILE)) as product:
        measures = product.grid.matches(cube.grid) and score_day(
            cube, issue.day, product.read("fire_probability"), areas=AREAS
        )
        if not measures:
            return None
        index = score_day(cube, issue.day, product.read("fwi"), areas=AREAS) if "fwi" in product else None
    row = measures | {f"fwi_{name}": value for name, value in (index or {}).items()}
    return {"late": issue.late} | {name: float(row[name]) for name in _COLUMNS if pd.notna(row.get(name))}
