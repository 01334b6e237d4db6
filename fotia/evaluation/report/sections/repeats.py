"""Cross-validation and seeds: how far the figures depend on the year, and on chance in training."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.blocks import Block, Chart, Column, Section, Table
from fotia.evaluation.report.chart_style import in_percent, legend_beside, line_styles, panels, restyled, short
from fotia.evaluation.report.tabulation import FORECAST
from fotia.evaluation.season.caveats import count_of
from fotia.evaluation.season.measures import measure_of
from fotia.evaluation.season.results import Evaluation

_BY_FIRE = {"recall_per_fire_at_area": "each day's", "recall_per_fire_at_season_area": "the season's"}


def section(evaluation: Evaluation) -> Section:
    tables = evaluation.tables
    blocks: list[Block] = []
    if "folds" in tables:
        blocks.append(_fold_table(evaluation))
    if "by_season" in tables and tables["by_season"].fires.any():
        caption = "A forecast that leads in one year only may have been lucky."
        blocks.append(Chart("seasons", caption, partial(_season_chart, evaluation)))
    if len(tables["seeds"]) and evaluation.summary["common"]["fires"]:
        caption = "Each dot is one seed. Two recipes differ only if their dots stand apart, and the days bear it out."
        blocks += [_seed_table(evaluation), Chart("seeds", caption, partial(_seed_chart, evaluation))]
    return Section("repeats", "Years and seeds", "From year to year, and from seed to seed", blocks)


def _fold_table(evaluation: Evaluation) -> Table:
    about = "Each season is scored by a model that saw only earlier ones. The rest of the report pools those seasons."
    columns = {
        "season": Column("Season scored"),
        "train_years": Column("Trained on"),
        "validation_years": Column("Tuned on"),
    }
    return Table("folds", "Cross-validation", about, evaluation.tables["folds"], columns)


def _seed_table(evaluation: Evaluation) -> Table:
    area = number_key(evaluation.season.settings.verdict_area)
    keys = [f"{key}/{area}" for key in (*_BY_FIRE, "recall_at_area", "recall_at_season_area")]
    rows = evaluation.tables["seeds"][evaluation.tables["seeds"].measure.isin(keys)]
    rows = rows.sort_values("measure", key=lambda measures: measures.map(keys.index), kind="stable")
    columns = {
        "measure": Column("Measure"),
        "seeds": Column("Seeds", "d"),
        "mean": Column("Mean", ".1%"),
        "sd": Column("Standard deviation", ".1%"),
        "lowest": Column("Lowest", ".1%"),
        "highest": Column("Highest", ".1%"),
    }
    about = (
        "The same recipe, trained again from other random starts. The verdict and the comparisons at equal area use "
        "the mean, and their intervals include this variation."
    )
    headed = rows.assign(measure=[measure_of(key).heading for key in rows.measure])
    return Table("seeds", "The variation between seeds", about, headed, FORECAST | columns)


def _season_chart(evaluation: Evaluation) -> Figure:
    season = evaluation.season
    area = season.settings.verdict_area
    table = evaluation.tables["by_season"]
    caught = table.pivot(index="season", columns="forecast", values=f"recall_per_fire_top_{number_key(area)}")
    fires = table.groupby("season").fires.max()
    figure, (axes,) = panels(3.6, right=2.6)
    for name, style in line_styles(season).items():
        if name in caught:
            axes.plot(range(len(caught)), caught[name], **restyled(style, marker="o", markersize=4))
    axes.set_xticks(range(len(caught)), [f"{year}\n{count_of(count, 'fire')}" for year, count in fires.items()])
    axes.set(title=f"Fires in each day's top {area:g}% of the land, season by season")
    axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
    in_percent(axes.yaxis)
    legend_beside(axes)
    return figure


def _seed_chart(evaluation: Evaluation) -> Figure:
    season = evaluation.season
    area = season.settings.verdict_area
    styles = line_styles(season)
    figure, both = panels(1.3 + 0.4 * len(season.contenders), 2, left=2.3, gap=0.12)
    for axes, (key, whose) in zip(both, _BY_FIRE.items(), strict=True):
        for place, (name, runs) in enumerate(season.contenders.items()):
            values = [evaluation.common[run][f"{key}/{number_key(area)}"].value for run in runs]
            axes.plot(values, np.full(len(runs), place), "o", color=styles[name]["color"], alpha=0.7)
        axes.set(title=f"In {whose} top {area:g}%", xlabel="Share of the fires")
        names = [short(styles[name]["label"], 30) for name in season.contenders]
        axes.set_yticks(range(len(names)), names if axes is both[0] else [])
        axes.set_ylim(len(names) - 0.5, -0.5)
        in_percent(axes.xaxis)
    longest = 1.05 * max(axes.get_xlim()[1] for axes in both)
    for axes in both:
        axes.set_xlim(0, longest)
    return figure
