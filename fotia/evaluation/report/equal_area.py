"""The table, the curves and the pairs of a comparison at equal area, under either way of choosing the land."""

from dataclasses import replace
from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from fotia.evaluation.report.blocks import Block, Chart, Column, Table
from fotia.evaluation.report.chart_style import curve_axes, legend_beside, line_styles, panels
from fotia.evaluation.report.tabulation import FIRE_PIXELS, FIRES, FORECAST, measure_table
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.comparison import Budget
from fotia.evaluation.season.results import Evaluation

# The names of each budget's measures, curves and differences.
_TABLES = {
    "day": ("equal_area", "recall_curve", "differences"),
    "season": ("season_area", "season_curve", "season_differences"),
}
_TOP = {"day": "each day's top", "season": "the season's top"}


def equal_area_blocks(evaluation: Evaluation, budget: Budget) -> list[Block]:
    measures, curves, differences = _TABLES[budget]
    blocks: list[Block] = []
    if evaluation.summary["common"]["fires"]:
        caption = "A higher curve catches more for the same watch. Large fires weigh more in the right panel."
        blocks += _share_tables(evaluation, measures, budget)
        blocks.append(Chart(curves, caption, partial(_curve_chart, evaluation, curves, budget)))
    return [*blocks, _pair_table(evaluation, differences, budget)]


def _share_tables(evaluation: Evaluation, name: str, budget: Budget) -> list[Table]:
    """One table would be too wide for both ways of counting."""
    common = evaluation.summary["common"]
    whole = measure_table(evaluation, name, "", "", evaluation.compared, source="equal_area")
    covered = f"on the {common['days']:,} days that every forecast covers"
    by_fire = {key: column for key, column in whole.columns.items() if "per_fire" in key}
    by_pixel = {key: column for key, column in whole.columns.items() if key not in by_fire}
    fires = replace(
        whole,
        name=f"{name}_fires",
        title=f"Fires in {_TOP[budget]} share of the land",
        about=f"{common['fires']:,} fires, {covered}. Each counts once, by the share of its pixels that lie there.",
        columns=FORECAST | by_fire,
    )
    if common["fires"] == common["fire_pixels"]:
        return [replace(fires, about=f"{common['fires']:,} fires, {covered}. Each is a single fire pixel.")]
    pixels = replace(
        whole,
        title=f"Fire pixels in {_TOP[budget]} share of the land",
        about=f"{common['fire_pixels']:,} fire pixels, {covered}. One large fire can decide these.",
        columns=by_pixel,
    )
    return [fires, pixels]


def _pair_table(evaluation: Evaluation, name: str, budget: Budget) -> Table:
    area = evaluation.season.settings.verdict_area
    at_area = evaluation.tables[name].query("area == @area")
    by_fire, by_pixel = (at_area[at_area.counting == counting].reset_index() for counting in ("fires", "pixels"))
    rows = by_fire.assign(fire_points=_points(by_fire), pixel_points=_points(by_pixel), pixel_finding=by_pixel.finding)
    columns = {
        "against": Column("Against"),
        "fire_points": Column("Fires: points more", "+.1f"),
        "finding": Column("Finding by fires"),
        "pixel_points": Column("Fire pixels: points more", "+.1f"),
        "pixel_finding": Column("Finding by fire pixels"),
    }
    about = (
        "Each pair is compared on what both cover. The intervals hold for all the pairs at once, so the best of many "
        "forecasts does not win by luck."
    )
    title = f"Pair by pair, in {_TOP[budget]} {area:g}%"
    return Table(name, title, about, rows, FORECAST | columns | FIRES | FIRE_PIXELS)


def _points(differences: pd.DataFrame) -> pd.Series:
    points = [Estimate(*100 * row) for row in differences[["difference", "low", "high"]].to_numpy()]
    return pd.Series(points, differences.index, object)


def _curve_chart(evaluation: Evaluation, table: str, budget: Budget) -> Figure:
    area = evaluation.season.settings.verdict_area
    styles = line_styles(evaluation.season)
    figure, (fires, pixels) = panels(3.9, 2, right=2.6, gap=0.28)
    for name, curve in evaluation.tables[table].groupby("forecast", sort=False):
        fires.plot(curve.area / 100, curve.recall_per_fire, **styles[str(name)])
        pixels.plot(curve.area / 100, curve.recall, **styles[str(name)])
    curve_axes(fires, area, "Counting fires", budget)
    curve_axes(pixels, area, "Counting fire pixels", budget, "Fire pixels")
    legend_beside(pixels)
    return figure
