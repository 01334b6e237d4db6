"""The report: one HTML file that opens offline."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fotia.evaluation.report.blocks import Section
from fotia.evaluation.report.day_picker import colour_keys, data_address, picker_data
from fotia.evaluation.report.map_sheet import Backdrop
from fotia.evaluation.report.tabulation import shown
from fotia.evaluation.season.results import Evaluation


def report_page(evaluation: Evaluation, sections: Sequence[Section], pngs: Mapping[str, bytes]) -> str:
    season = evaluation.season
    templates = FileSystemLoader(Path(__file__).with_name("page"))
    environment = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["shown"] = partial(shown, evaluation=evaluation)
    return environment.get_template("report.html").render(
        top=sections[0],
        sections=sections[1:],
        finding=evaluation.verdict.finding,
        version=evaluation.summary["fotia_version"],
        area=season.settings.verdict_area,
        cube=Path(season.cube.label).name,
        first=season.days[0].day,
        last=season.days[-1].day,
        figures={name: data_address(png) for name, png in pngs.items()},
        keys=colour_keys(evaluation),
        picker=picker_data(evaluation, Backdrop.of(season)),
    )
