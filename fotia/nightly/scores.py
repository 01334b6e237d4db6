"""The running score: past days' maps against the fires, once they are known."""

from contextlib import closing
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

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
_FWI_TOP = [f"fwi_{name}" for name in _TOP]
_OBSERVED = ["fire_pixels", "fires", "unknown_cells"]
_COLUMNS = [*_OBSERVED, "recall", "flagged_share", *_TOP, "fwi_fire_pixels", *_FWI_TOP]

# By day: the `key` of what was scored, and its `row`.
Record = dict[str, dict[str, Any]]


class Scores(NamedTuple):
    # A row for each day's last map, and one for each lead time.
    days: pd.DataFrame
    leads: pd.DataFrame

    @classmethod
    def of(cls, days: Record, leads: dict[str, Record]) -> "Scores":
        rows = [_lead_row(int(lead), _table(record)) for lead, record in leads.items()]
        columns = ["lead_days", "days", "fire_pixels", *_TOP, *_FWI_TOP]
        by_lead = pd.DataFrame([row for row in rows if row["days"]], columns=columns)
        return cls(_table(days), by_lead.sort_values("lead_days", ignore_index=True))


def update_scores(archive: Archive, cube: Cube, today: date) -> Scores:
    """Of the days that are over and whose fires are known. A day is scored again if its fires change."""
    path = archive.folder / ".scores.json"
    stored: Any = read_record(path) if path.exists() else {}
    days: Record = stored.get("days", {})
    leads: dict[str, Record] = stored.get("leads", {})
    for day, fires in fire_versions(cube, [day for day in archive.issues if day < today]).items():
        issues = archive.issues[day]
        _renew(days, archive, cube, issues[-1], fires)
        last_by_lead = {issue.lead_days: issue for issue in issues if not issue.late}
        for lead, issue in last_by_lead.items():
            record = leads.setdefault(str(lead), {})
            if issue is issues[-1] and str(day) in days:
                record[str(day)] = days[str(day)]
            _renew(record, archive, cube, issue, fires)
    with write_if_changed(path) as scratch:
        write_json(scratch, {"format_version": FORMAT_VERSION, "days": dict(sorted(days.items())), "leads": leads})
    scores = Scores.of(days, leads)
    _write(archive.folder / "scores.csv", scores.days)
    _write(archive.folder / "lead_scores.csv", scores.leads)
    return scores


def pooled(scores: pd.DataFrame, prefix: str = "") -> list[float] | None:
    """The share of all fire pixels caught at each of AREAS; None without any. `fwi_` gives the FWI's."""
    scores = _comparable(scores).dropna(subset=prefix + _TOP[0])
    pixels = scores[f"{prefix}fire_pixels"]
    if not pixels.sum():
        return None
    return [float((scores[prefix + name] * pixels).sum() / pixels.sum()) for name in _TOP]


def _comparable(scores: pd.DataFrame) -> pd.DataFrame:
    """Once there are days with a model's map, the FWI is scored on those alone."""
    has_model = scores["flagged_share"].notna()
    return scores[has_model] if has_model.any() else scores


def _lead_row(lead_days: int, scores: pd.DataFrame) -> dict[str, Any]:
    counted = _comparable(scores)
    row: dict[str, Any] = {
        "lead_days": lead_days,
        "days": len(counted),
        "fire_pixels": int(counted["fire_pixels"].sum()),
    }
    row |= dict(zip(_TOP, pooled(scores) or [], strict=False))
    return row | dict(zip(_FWI_TOP, pooled(scores, "fwi_") or [], strict=False))


def _table(record: Record) -> pd.DataFrame:
    rows = [{"date": date.fromisoformat(day)} | entry["row"] for day, entry in sorted(record.items()) if entry["row"]]
    types = {"late": bool} | dict.fromkeys(_COLUMNS, float)
    return pd.DataFrame(rows, columns=["date", "late", *_COLUMNS]).astype(types)


def _write(path: Path, table: pd.DataFrame) -> None:
    with write_if_changed(path) as scratch:
        write_csv(scratch, table.convert_dtypes())


def _renew(record: Record, archive: Archive, cube: Cube, issue: Issue, fires: str) -> None:
    key = digest(issue.number, issue.inputs_hash, fires)
    path = archive.folder / issue.folder / MAP_FILE
    if record.get(str(issue.day), {}).get("key") != key and path.exists():
        record[str(issue.day)] = {"key": key, "row": _score(path, cube, issue)}


def _score(path: Path, cube: Cube, issue: Issue) -> dict[str, Any] | None:
    with closing(Stack(path)) as product:
        if not product.grid.matches(cube.grid):
            return None
        names = [name for name in ("fire_probability", "fwi") if name in product]
        found = {name: score_day(cube, issue.day, product.read(name), areas=AREAS) for name in names}
    index = found.get("fwi") or {}
    measures = found.get("fire_probability") or {name: index[name] for name in _OBSERVED if name in index}
    if not measures:
        return None
    row = measures | {f"fwi_{name}": value for name, value in index.items()}
    return {"late": issue.late} | {name: float(row[name]) for name in _COLUMNS if pd.notna(row.get(name))}
