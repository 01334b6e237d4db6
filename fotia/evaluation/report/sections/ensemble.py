"""What an ensemble's members agree on, and what more of them add."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fotia.evaluation.map_figure import Basemap, ColourScale, draw_map
from fotia.evaluation.report.blocks import Block, Chart, Column, Section, Table, Text
from fotia.evaluation.report.chart_style import forecast_colours, in_percent, panels
from fotia.evaluation.report.tabulation import DATE, FIRE_PIXELS, fire_columns
from fotia.evaluation.season.results import Evaluation
from fotia.viewer.colours import MUTED, spread_colours


def section(evaluation: Evaluation) -> Section:
    blocks: list[Block] = []
    if "ensemble" in evaluation.summary:
        blocks += [Text(finding) for finding in evaluation.summary["ensemble"]["findings"]]
        blocks += [_agreement_table(evaluation), _outvoted_table(evaluation)]
        caption = (
            "What more members add: the average over subsets of each size. "
            "The band runs from the worst subset to the best."
        )
        blocks.append(Chart("ensemble_size", caption, partial(_size_chart, evaluation)))
        caption = "Where the members disagree. The map is also in spread.nc."
        blocks.append(Chart("spread", caption, partial(_spread_map, evaluation)))
    return Section("ensemble", "Ensemble", "The ensemble", blocks)


def _agreement_table(evaluation: Evaluation) -> Table:
    rows = evaluation.tables["agreement"]
    recalls = {str(key): Column(key.rpartition("/")[2].replace("member-", "#"), ".2f") for key in rows if "/" in key}
    columns = DATE | FIRE_PIXELS | recalls | {"members_agreeing": Column("Agreeing", "d")}
    about = "The share of the day's fire pixels that each flagged."
    return Table("agreement", "Daily recall of each rule and member", about, rows, columns)


def _outvoted_table(evaluation: Evaluation) -> Table:
    about = "A minority of the members flagged a pixel of these fires, and the mean did not."
    columns = fire_columns(evaluation) | {"members_hitting": Column("Members that flagged it", "d")}
    return Table("outvoted_fires", "Outvoted fires", about, evaluation.tables["outvoted_fires"], columns)


def _size_chart(evaluation: Evaluation) -> Figure:
    table = evaluation.tables["ensemble_size"]
    colour = forecast_colours(evaluation.season)[evaluation.verdict.leader]
    figure, (recall, skewness) = panels(3.4, 2)
    recall.fill_between(table.members, table.worst, table.best, color=colour, alpha=0.15, linewidth=0)
    recall.plot(table.members, table.recall_at_area, "o-", color=colour)
    recall.set(title=f"Fire pixels in each day's top {evaluation.season.settings.verdict_area:g}% of the land")
    in_percent(recall.yaxis)
    skewness.plot(table.members, table.no_fire_skewness, "o-", color=colour)
    skewness.set(title="Skewness on no-fire days")
    for axes in (recall, skewness):
        axes.set(xlabel="Members in the mean")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        # From zero, so that a slight change does not look like a large one.
        axes.axhline(0, color=MUTED, linewidth=0.8)
    return figure


def _spread_map(evaluation: Evaluation) -> Figure:
    season = evaluation.season
    spread = np.asarray(evaluation.spread)
    limits = MaxNLocator(7).tick_values(0, max(np.nanpercentile(spread, 99), 1e-6))[1:-1]
    title = "How much the members differ, averaged over the days"
    scale = ColourScale("Standard deviation of the scores", list(limits), spread_colours(len(limits) + 1))
    return draw_map(Basemap(season.cube, season.days[-1].day), spread, scale, title)
