"""An evaluation's figures, as Matplotlib figures and as files."""

from collections.abc import Collection, Mapping
from pathlib import Path

from matplotlib.figure import Figure

from fotia.base.errors import FotiaError, listed
from fotia.base.files import atomic_write
from fotia.base.settings import as_list
from fotia.evaluation.figure_style import house_style, rendered
from fotia.evaluation.report.blocks import Chart
from fotia.evaluation.report.contents import charts_of, sections_of
from fotia.evaluation.season.results import Evaluation


def draw_figures(evaluation: Evaluation, names: str | Collection[str] | None = None) -> dict[str, Figure]:
    """The report's figures as Matplotlib figures, by the names of their files. By default all that it has.

    Example:
        result = fotia.evaluate("cube.nc", "model", days="2021-07-25..2021-07-31")
        figure = fotia.draw_figures(result, "verdict")["verdict"]
        figure.suptitle("July 2021")
        figure.savefig("verdict.pdf")
    """
    charts = charts_of(sections_of(evaluation))
    wanted = list(charts) if names is None else as_list(names)
    if unknown := [name for name in wanted if name not in charts]:
        raise FotiaError(f"This evaluation has no figure {listed(unknown)}. It has {listed(charts, 30) or 'none'}.")
    with house_style():
        return {name: charts[name].draw() for name in wanted}


def write_charts(folder: Path, charts: Mapping[str, Chart], formats: Collection[str]) -> dict[str, bytes]:
    """Write each into `folder`/figures in these formats, and return their PNGs."""
    pngs = {}
    for name, chart in charts.items():
        with house_style():
            figure = chart.draw()
        pngs[name] = rendered(figure)
        for file_format in formats:
            with atomic_write(folder / "figures" / f"{name}.{file_format}") as draft:
                draft.write_bytes(pngs[name] if file_format == "png" else rendered(figure, file_format))
    return pngs
