"""How the forecasts did on the days with fire."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.report.blocks import Block, Chart, Column, Section, Table, Text
from fotia.evaluation.report.chart_style import (
    in_percent,
    legend_beside,
    line_styles,
    panels,
    restyled,
    short,
    tick_days,
)
from fotia.evaluation.report.day_maps import most_fire_first
from fotia.evaluation.report.map_sheet import map_sheet, named_days
from fotia.evaluation.report.tabulation import fire_columns, measure_table
from fotia.evaluation.season.caveats import count_of
from fotia.evaluation.season.results import Evaluation

_DAYS_SHOWN = 4


def section(evaluation: Evaluation) -> Section:
    season = evaluation.season
    blocks: list[Block] = []
    if evaluation.summary["fire_days"]:
        blocks.append(_percentile_table(evaluation))
    else:
        blocks.append(Text("No scored day had a fire."))
    if evaluation.days.recall.notna().any():
        caption = "Each forecast at its own threshold, so they flag different amounts of land."
        blocks.append(Chart("percentiles", caption, partial(_percentile_chart, evaluation)))
        caption = "Yellow: every fire pixel was flagged. Dark blue: none was. White: no forecast."
        blocks.append(Chart("daily_recall", caption, partial(_daily_recall_chart, evaluation)))
    named = named_days(season, quiet=False)
    if days := named or _worst_days(evaluation):
        caption = (
            f"The forecasts on {'the chosen days' if named else 'the days with most fire pixels'}. "
            f"Above each map: how many fire pixels lie in its top {season.settings.verdict_area:g}%."
        )
        blocks.append(Chart("fire_day_maps", caption, partial(map_sheet, season, days)))
    return Section("fire-days", "Fire days", "On days with fire", [*blocks, _missed_table(evaluation)])


def _worst_days(evaluation: Evaluation) -> list[ScoredDay]:
    days = [day for day in evaluation.season.days_of(evaluation.verdict.leader) if day.fires.is_fire_day]
    return sorted(most_fire_first(days)[:_DAYS_SHOWN], key=lambda day: day.day)


def _percentile_table(evaluation: Evaluation) -> Table:
    about = (
        "Daily recall is the share of a day's fire pixels that were flagged. A P60 of 0.90 means that it was 0.90 or "
        "more on 40% of the fire days. Read it beside the land flagged: a map that flags everything has perfect recall."
    )
    return measure_table(evaluation, "percentiles", "Daily recall", about, source="percentiles")


def _missed_table(evaluation: Evaluation) -> Table:
    leader = evaluation.season.forecasts[evaluation.verdict.leader]
    area = evaluation.season.settings.verdict_area
    fires = evaluation.tables["missed_fires"]
    missed = fires[(fires.forecast == leader.name) & (fires.outcome == "missed")]
    about = (
        f"A fire is missed when less than half of its scored pixels lie in the top {area:g}% of its day's map. "
        "Its best rank is that of its highest pixel. The largest come first, and a date leads to the map."
    )
    columns = fire_columns(evaluation) | {"top_percent": Column("Best rank, top %", ".1f")}
    return Table(
        "missed_fires", f"The {count_of(len(missed), 'fire')} that {leader.title} missed", about, missed, columns
    )


def _percentile_chart(evaluation: Evaluation) -> Figure:
    season = evaluation.season
    figure, (axes,) = panels(3.8, right=2.6)
    styles = line_styles(season)
    for name, *recalls, flagged in evaluation.tables["percentiles"].dropna().itertuples(index=False):
        label = styles[name]["label"]
        if not season.forecasts[name].is_repeat:
            label += f"\nflags {flagged:.0%} of the land"
        axes.plot(season.settings.percentiles, recalls, **restyled(styles[name], label=label, marker="o", markersize=4))
    axes.set(title="Percentiles of daily recall", xlabel="Percentile of the fire days", ylim=(-0.03, 1.03))
    axes.set(ylabel="Fire pixels flagged that day")
    in_percent(axes.yaxis)
    legend_beside(axes)
    return figure


def _daily_recall_chart(evaluation: Evaluation) -> Figure:
    forecasts = evaluation.season.forecasts
    recall = evaluation.days.pivot(index="forecast", columns="date", values="recall")
    recall = recall.reindex([name for name, forecast in forecasts.items() if forecast.kind != "seed"])
    recall = recall.dropna(how="all").dropna(axis=1, how="all")
    rows, days = recall.shape
    figure, (axes,) = panels(1.15 + 0.27 * rows, left=2.1, right=1.1)
    image = axes.imshow(recall.to_numpy(), "cividis", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set(title="Daily recall of fire pixels, fire day by fire day", facecolor="white")
    axes.set_yticks(range(rows), [short(forecasts[name].title) for name in recall.index])
    tick_days(axes, recall.columns)
    axes.hlines(np.arange(rows - 1) + 0.5, -0.5, days - 0.5, "white", linewidth=2)
    axes.grid(False)
    bar = axes.inset_axes((1.02, 0, 0.02, 1))
    figure.colorbar(image, bar, ticks=[0, 0.5, 1], format=PercentFormatter(1, 0), label="Flagged")
    return figure
