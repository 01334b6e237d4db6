"""The report: one HTML file that opens offline, and holds its tables' CSV files too."""

import base64
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fotia.base.spreadsheet import csv_bytes
from fotia.evaluation.report.blocks import Section, Table
from fotia.evaluation.report.day_maps import day_maps, day_pictures
from fotia.evaluation.report.tabulation import shown
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.verdict import Verdict
from fotia.viewer import assets
from fotia.viewer.rasters import packed

# The day pictures get what the rest leaves.
MOST_BYTES = 24_500_000
_LEAST_PICTURE_BYTES = 2_000_000
_PICTURES = "PICTURES GO HERE"


def report_page(evaluation: Evaluation, sections: Sequence[Section], pngs: Mapping[str, bytes]) -> str:
    season = evaluation.season
    templates = FileSystemLoader(Path(__file__).with_name("page"))
    environment = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["shown"] = partial(shown, evaluation=evaluation)
    tables = [block.source or block.name for part in sections for block in part.blocks if isinstance(block, Table)]
    files = {name: evaluation.tables[name] for name in dict.fromkeys([*tables, "fires"])} | {"days": evaluation.days}
    page = environment.get_template("report.html").render(
        top=sections[0],
        sections=sections[1:],
        tone=_tone(evaluation.verdict),
        version=evaluation.summary["fotia_version"],
        cube=Path(season.cube.label).name,
        first=season.days[0].day,
        last=season.days[-1].day,
        figures={name: base64.b64encode(png).decode() for name, png in pngs.items()},
        files={name: packed(csv_bytes(table)) for name, table in files.items()},
        day_maps=day_maps(evaluation),
        pictures=_PICTURES,
        viewer_script=assets.script(),
        viewer_styles=assets.styles(),
    )
    room = max(MOST_BYTES - len(page.encode()), _LEAST_PICTURE_BYTES)
    before, _, after = page.rpartition(_PICTURES)
    return before + json.dumps(day_pictures(season, room)) + after


def _tone(verdict: Verdict) -> str:
    """The colour of the page's top. A forecast that does not beat every baseline gets no winner's colour."""
    if verdict.finding == "worse":
        return "worse"
    falls_short = any(answer.beats_baselines is False for answer in (verdict.by_day, verdict.by_season))
    return "better" if verdict.finding == "better" and not falls_short else "neutral"
