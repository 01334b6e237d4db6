"""The forecasts side by side, each watching the same amount of land."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from fotia.evaluation.report.blocks import Block, Chart, Column, Section, Table, Text
from fotia.evaluation.report.chart_style import curve_axes, legend_beside, line_styles, panels
from fotia.evaluation.report.tabulation import FIRE_PIXELS, FORECAST, measure_table
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    blocks: list[Block] = []
    if evaluation.summary["common"]["fire_pixels"]:
        blocks.append(_equal_area_table(evaluation))
        if len(evaluation.season.forecasts) > 2:
            caption = "The higher the curve, the more fire pixels a forecast catches for the same land watched."
            blocks.append(Chart("recall_curve", caption, partial(_curve_chart, evaluation)))
    else:
        blocks.append(Text("No fire began on the days and cells that every forecast covers."))
    blocks += [_differences_table(evaluation), _class_table(evaluation)]
    return Section("comparison", "Comparison", "Which forecast catches most?", blocks)


def _equal_area_table(evaluation: Evaluation) -> Table:
    about = (
        "The share that lies in each day's highest-rated land, on the "
        f"{evaluation.summary['common']['days']} days that every forecast covers. Small figures are 95% intervals."
    )
    title = "Caught at equal area"
    return measure_table(evaluation, "equal_area", title, about, evaluation.common, "equal_area")


def _differences_table(evaluation: Evaluation) -> Table:
    area = evaluation.season.settings.verdict_area
    rows = evaluation.tables["differences"].query("area == @area and counting == 'pixels'")
    points = [Estimate(*100 * row) for row in rows[["difference", "low", "high"]].to_numpy()]
    columns = {
        "against": Column("Against"),
        "points": Column("Points more", "+.1f"),
        "finding": Column("Finding"),
        "days": Column("Days", ",d"),
    }
    return Table(
        "differences",
        f"Pair by pair, in the top {area:g}%",
        "Each pair is compared on what both cover. A difference is clear only when its interval leaves out zero.",
        rows.assign(points=pd.Series(points, rows.index, object)),
        FORECAST | columns | FIRE_PIXELS,
    )


def _class_table(evaluation: Evaluation) -> Table:
    columns = {
        "class": Column("Class", "d"),
        "from": Column("From", ".3g"),
        "land_share": Column("Share of land", ".1%"),
        "fire_share": Column("Share of fire pixels", ".1%"),
        "times_average": Column("Times the average rate", ".1f"),
    }
    about = "A useful class holds a larger share of the fire pixels than of the land."
    return Table("classes", "Danger classes", about, evaluation.tables["classes"], FORECAST | columns | FIRE_PIXELS)


def _curve_chart(evaluation: Evaluation) -> Figure:
    figure, (axes,) = panels(4.2, right=3.0)
    styles = line_styles(evaluation.season)
    for name, curve in evaluation.tables["recall_curve"].groupby("forecast", sort=False):
        axes.plot(curve.area / 100, curve.recall, **styles.get(str(name), {}))
    curve_axes(axes, evaluation.season.settings.verdict_area, "Fire pixels caught against land watched")
    legend_beside(axes)
    return figure
