"""The static page. It is made from the archive alone, so the same archive gives the same bytes."""

import json
from datetime import date
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from fotia.base.derived_files import write_if_changed
from fotia.evaluation.calibration import CLASS_NAMES
from fotia.evaluation.figure_style import danger_colours
from fotia.nightly.archive import Archive, Issue
from fotia.nightly.districts import OUTLINES_FILE
from fotia.nightly.scores import AREAS, pooled

_MOST_PAST_DAYS = 400


def write_page(archive: Archive, scores: pd.DataFrame, first_coming: date, today: date, title: str) -> None:
    """It opens on the first coming day. Today's map stays beside it until the day is over."""
    latest = [archive.issues[day][-1] for day in sorted(archive.issues)]
    timely = scores[~scores["late"]]
    templates = Environment(loader=PackageLoader("fotia.nightly", "."), autoescape=True, undefined=StrictUndefined)
    templates.filters["share"] = lambda share: "–" if pd.isna(share) else f"{share:.0%}"
    page = templates.get_template("page.html").render(
        title=title,
        first_coming=first_coming,
        current=[(issue, _districts(archive, issue)) for issue in latest if issue.day >= today],
        past=[issue for issue in reversed(latest) if issue.day < today][:_MOST_PAST_DAYS],
        issues=archive.issues,
        scores=scores.set_index("date").to_dict("index"),
        scored_days=len(timely),
        fire_pixels=int(timely["fire_pixels"].sum()),
        pooled={name: row for name, prefix in (("This map", ""), ("FWI", "fwi_")) if (row := pooled(timely, prefix))},
        areas=AREAS,
        class_names=CLASS_NAMES,
        colours=[f"#{colour.tobytes().hex()}" for colour in danger_colours(len(CLASS_NAMES))],
    )
    with write_if_changed(archive.folder / "index.html") as scratch:
        scratch.write_text(page, encoding="utf-8")


def _districts(archive: Archive, issue: Issue) -> list[dict[str, Any]]:
    """From the GeoJSON, where names stand as they are; the CSV quotes those that a spreadsheet would run."""
    path = archive.folder / issue.folder / OUTLINES_FILE
    return [feature["properties"] for feature in json.loads(path.read_bytes())["features"]] if path.exists() else []
