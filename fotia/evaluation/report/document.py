"""The report: one HTML file that opens offline."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fotia.evaluation.report.day_picker import colour_keys, data_address, picker_data
from fotia.evaluation.report.figures import figures_of
from fotia.evaluation.report.map_sheets import Backdrop
from fotia.evaluation.report.report_tables import report_tables
from fotia.evaluation.season.results import Evaluation


def report_of(evaluation: Evaluation) -> tuple[str, dict[str, bytes]]:
    """The page, and its figures by name."""
    season = evaluation.season
    backdrop = Backdrop.of(season)
    figures = figures_of(evaluation, backdrop)
    templates = FileSystemLoader(Path(__file__).with_name("page"))
    environment = Environment(loader=templates, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    bounds = {
        area: max(own[f"{area}_error_bound"] or 0 for own in evaluation.summary["forecasts"].values())
        for area in ("auroc", "auprc")
    }
    page = environment.get_template("report.html").render(
        summary=evaluation.summary,
        verdict=evaluation.verdict,
        settings=season.settings,
        forecasts=season.forecasts,
        fire_size=season.cube.fire_profile,
        cube=Path(season.cube.label).name,
        first=season.days[0].day,
        last=season.days[-1].day,
        bounds=bounds,
        tables=report_tables(evaluation),
        figures={name: data_address(png) for name, png in figures.items()},
        keys=colour_keys(evaluation),
        picker=picker_data(evaluation, backdrop),
    )
    return page, figures
