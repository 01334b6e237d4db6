"""Which figures an evaluation has, each as a PNG."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fotia.evaluation.figure_style import draw_map, house_style, png_of
from fotia.evaluation.report import charts
from fotia.evaluation.report.map_sheets import Backdrop, days_to_show, map_sheet
from fotia.evaluation.season.results import Evaluation


def figures_of(evaluation: Evaluation, backdrop: Backdrop) -> dict[str, bytes]:
    with house_style():
        return {name: png_of(figure) for name, figure in _figures(evaluation, backdrop)}


def _figures(evaluation: Evaluation, backdrop: Backdrop) -> Iterator[tuple[str, Figure]]:
    """Only those that have something to show."""
    season, tables, verdict = evaluation.season, evaluation.tables, evaluation.verdict
    quiet, burning = days_to_show(season, verdict.leader)
    if any(
        day.own[verdict.leader].scored.any()
        for day in season.days_of(*filter(None, [verdict.leader, verdict.reference]))
    ):
        yield "verdict", charts.verdict_chart(evaluation)
    if evaluation.summary["common"]["fire_pixels"] and len(season.forecasts) > 2:
        yield "recall_curve", charts.curve_chart(evaluation)
    if evaluation.days.recall.notna().any():
        yield "percentiles", charts.percentile_chart(evaluation)
        yield "daily_recall", charts.daily_recall_chart(evaluation)
    if len(tables["rankings"]) > 1:
        yield "rankings", charts.ranking_chart(evaluation)
    if quiet:
        yield "no_fire_distributions", charts.no_fire_chart(evaluation, quiet)
        yield "no_fire_maps", map_sheet(season, backdrop, quiet)
    if burning:
        yield "fire_day_maps", map_sheet(season, backdrop, burning)
    if any(f.reading.calibration for f in season.forecasts.values()) and tables["reliability"].fire_pixels.any():
        yield "reliability", charts.reliability_chart(evaluation)
    if evaluation.spread is not None:
        yield "ensemble_size", charts.size_chart(tables["ensemble_size"], season.settings.verdict_area)
        spread = evaluation.spread.values
        limits = MaxNLocator(7).tick_values(0, max(np.nanpercentile(spread, 99), 1e-6))[1:-1]
        title = "How much the members differ, averaged over the days"
        yield (
            "spread",
            draw_map(season.cube, season.days[-1].day, spread, title, list(limits), None, "Standard deviation"),
        )
