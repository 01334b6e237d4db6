"""Writes the page."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fotia.base.derived_files import write_if_changed
from fotia.base.digest import digest
from fotia.datacube.cube import Cube
from fotia.evaluation.calibration import CLASS_NAMES
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.clock import Clock
from fotia.nightly.page.day_files import write_day_files
from fotia.nightly.page.languages import read_languages
from fotia.nightly.page.scripts import call, write_script
from fotia.nightly.region import Region
from fotia.nightly.scores import AREAS, pooled
from fotia.nightly.settings import NightlySettings
from fotia.viewer import assets
from fotia.viewer.colours import as_hex, danger_colours
from fotia.viewer.geography import geography
from fotia.viewer.ground import cell_size, ground_of

_WEB = Path(__file__).with_name("web")
_SCRIPTS = ("wording.js", "scene.js", "lists.js", "briefing.js", "warnings.js", "page.js")


def write_page(
    archive: Archive,
    cube: Cube,
    region: Region,
    scores: pd.DataFrame,
    clock: Clock,
    settings: NightlySettings,
    lead_scores: pd.DataFrame | None = None,
) -> None:
    """`index.html` is written after all that it loads, so it never names a file that is not there yet."""
    folder = archive.folder
    today = clock.now.date()
    languages = read_languages(settings.language)
    addresses = write_day_files(archive, cube, today)
    own_scripts = "\n".join((_WEB / name).read_text("utf-8") for name in _SCRIPTS)
    ground = ground_of(cube, clock.first_coming, region.districts)
    land = geography(cube.grid, ground, region.districts, region.places)
    scripts = [
        write_script(folder, "viewer.js", f"{assets.script()}\n{own_scripts}"),
        write_script(folder, "geography.js", call("Page.start", land)),
    ]
    by_day = {row["date"]: row for row in _records(scores)}
    has_own_title = settings.title != NightlySettings.model_fields["title"].default
    content = {
        "title": settings.title if has_own_title else None,
        "rehearsal": clock.rehearsal,
        "languages": languages,
        "firstComing": str(clock.first_coming),
        "nextRunDue": clock.next_run_due(settings).isoformat(),
        "timeZone": settings.timezone.key if settings.timezone else None,
        "classColours": as_hex(danger_colours(len(CLASS_NAMES))),
        "cell": _about_cells(cube),
        "score": _running_score(scores),
        "leadScores": [] if lead_scores is None else _records(lead_scores),
        "days": [_day(archive.issues[day], addresses[day], by_day.get(day)) for day in sorted(archive.issues)],
    }
    version = digest(call("", content), scripts)[:10]
    current = [issues[-1] for day, issues in sorted(archive.issues.items()) if day >= today]
    write_html(
        folder,
        "index.html",
        words=languages[0],
        content=content | {"version": version},
        scripts=scripts,
        viewer_styles=assets.styles(),
        current=current,
    )
    # An open page asks for this now and then.
    write_script(folder, "latest.js", call("Page.latest", {"version": version, "nextRunDue": content["nextRunDue"]}))


def write_html(products: Path, template: str, **values: Any) -> None:
    templates = Environment(loader=FileSystemLoader(_WEB), autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    with write_if_changed(products / "index.html") as scratch:
        scratch.write_text(templates.get_template(template).render(values), encoding="utf-8")


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _day(issues: list[Issue], address: str, score: dict[Any, Any] | None) -> dict[str, Any]:
    *earlier, issue = issues
    return {
        "day": str(issue.day),
        "script": address,
        "issued": f"{issue.issued:%Y-%m-%dT%H:%M}",
        "late": issue.late,
        "shares": [round(share, 3) for share in issue.class_shares],
        "earlier": [[f"{one.issued:%Y-%m-%dT%H:%M}", (one.folder / "map.png").as_posix()] for one in earlier],
        "score": score and {key: score[key] for key in ("fire_pixels", "recall_top_10", "fwi_recall_top_10")},
    }


def _running_score(scores: pd.DataFrame) -> dict[str, Any]:
    timely = scores[~scores["late"]]
    # As the shares do, the counts leave out the nights without a model, once there are others.
    has_model = timely["flagged_share"].notna()
    counted = timely[has_model] if has_model.any() else timely
    return {
        "days": len(counted),
        "cells": int(counted["fire_pixels"].sum()),
        "areas": AREAS,
        "map": pooled(timely),
        "fwi": pooled(timely, "fwi_"),
    }


def _about_cells(cube: Cube) -> dict[str, Any]:
    """What a chance is the chance of."""
    height, width = cell_size(cube.grid)
    fires = cube.profile.fires
    least = fires.at_least if fires else 0
    unit = ""
    if fires and least and fires.variable in cube.stack:
        unit = cube.to_xarray()[fires.variable].attrs.get("units", "")
    return {"km2": float(f"{height * width / 1e6:.2g}"), "leastFire": least, "fireUnit": "" if unit == "1" else unit}
