"""The forecasts side by side with one budget for the whole season, which also asks whether they know the bad days."""

from dataclasses import replace
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.blocks import Block, Chart, Section, Table, Text
from fotia.evaluation.report.chart_style import legend_beside, line_styles, panels, restyled, tick_days
from fotia.evaluation.report.equal_area import equal_area_blocks
from fotia.evaluation.report.tabulation import measure_table
from fotia.evaluation.season.results import Evaluation
from fotia.viewer.colours import MUTED


def section(evaluation: Evaluation) -> Section:
    blocks: list[Block] = []
    if evaluation.summary["fire_days"]:
        about = (
            "Each forecast picks the same share of all the cells and days together, so it may watch more land on the "
            "days that it finds dangerous. A map that never changes does no better here than day by day."
        )
        caption = "A forecast that knows the dangerous days rises with the bars. One whose line is flat does not."
        chart = Chart("days_ranked", caption, partial(_day_chart, evaluation))
        blocks = [Text(about), *equal_area_blocks(evaluation, "season"), _day_table(evaluation), chart]
    return Section("when", "When", "Where and when: which forecast also picks the right days?", blocks)


def _day_table(evaluation: Evaluation) -> Table:
    """At the verdict's area only."""
    about = (
        "Of two days, the one with more fires should have the higher map; 0.5 is no skill. The mean map is a "
        "forecast's own average of the season so far, with the same share of the land every day, so what the "
        "forecast gains on it is owed to its changes from day to day."
    )
    table = measure_table(evaluation, "when", "Does it know the dangerous days?", about)
    settings = evaluation.season.settings
    other_areas = tuple(f"/{number_key(area)}" for area in settings.all_areas if area != settings.verdict_area)
    return replace(table, columns={key: c for key, c in table.columns.items() if not key.endswith(other_areas)})


def _day_chart(evaluation: Evaluation) -> Figure:
    season = evaluation.season
    styles = line_styles(season)
    levels = evaluation.days.pivot(index="date", columns="forecast", values="mean")
    fires = evaluation.days.groupby("date").fires.max()
    places = np.arange(len(levels))
    figure, (above, below) = panels(4.6, 1, 2, right=2.6)
    for name, forecast in season.forecasts.items():
        if not forecast.is_repeat:
            above.plot(places, levels[name] / levels[name].abs().mean(), **restyled(styles[name], linewidth=1.2))
    above.set(
        title="Each day's map, averaged over the land",
        ylabel="Times its usual level",
        ylim=(0, above.get_ylim()[1] * 1.05),
    )
    legend_beside(above)
    below.bar(places, fires, 0.8, color=MUTED)
    below.set(title="Fires on each day", ylabel="Fires")
    below.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    tick_days(below, levels.index)
    above.set_xticks(below.get_xticks(), [])
    for axes in (above, below):
        axes.set_xlim(-0.5, len(levels) - 0.5)
    return figure
