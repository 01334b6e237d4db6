"""The top of the report: the verdict, how much it rests on, and the few terms that it needs."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.blocks import Block, Bullets, Chart, Counts, Definitions, Section, Text
from fotia.evaluation.report.chart_style import (
    AT_RANDOM,
    Style,
    curve_axes,
    in_percent,
    line_styles,
    panels,
    restyled,
    short,
)
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.verdict import Answer
from fotia.viewer.colours import INK, MUTED


def section(evaluation: Evaluation) -> Section:
    verdict = evaluation.verdict
    summary = evaluation.summary
    blocks: list[Block] = [Text(caution, "caution") for caution in verdict.cautions]
    blocks.append(Text(verdict.explanation, "lead"))
    if not np.isnan(verdict.by_day.recall.value):
        caption = (
            "Every forecast watches the same amount of land, so none gains by warning everywhere. Above, it picks that "
            "land anew each day. Below, it may spend more on some days and less on others. Each fire counts once. "
            "Whiskers and bands are each forecast's own interval, and do not tell whether a difference is clear. "
            "A further baseline's bar is of the days that every forecast covers."
        )
        blocks.append(Chart("verdict", caption, partial(_verdict_chart, evaluation)))
    counts = {
        "days scored": summary["days"],
        "days with fire": summary["fire_days"],
        "days without fire": summary["no_fire_days"],
        "fires": max(own["fires"] for own in summary["forecasts"].values()),
        "fire pixels": summary["fire_pixels"],
    }
    blocks += [Bullets(verdict.comparisons), Definitions(_terms(evaluation)), Counts(counts)]
    return Section("verdict", "Verdict", verdict.headline, blocks)


def _terms(evaluation: Evaluation) -> dict[str, str]:
    forecasts = evaluation.season.forecasts
    terms = {}
    if any("fwi" in f"{name} {forecast.title}".lower() for name, forecast in forecasts.items()):
        terms["FWI"] = (
            "The Canadian Fire Weather Index, which most fire services use. It rates a day by its heat, dryness and "
            "wind, and knows nothing of the land or of people."
        )
    for forecast in forecasts.values():
        if forecast.kind == "climatology":
            terms[forecast.title] = "A map of where fires began in earlier years. It is the same on every day."
    terms["Fire and fire pixel"] = "A fire pixel is a cell with a recorded fire. Those of a day that touch are a fire."
    terms["Interval"] = (
        "Another run of days would give other figures. The interval is the range that holds the true figure 95 times "
        "in 100, and stands in small print under it. A difference is clear only if its interval leaves out zero."
    )
    return terms


def _verdict_chart(evaluation: Evaluation) -> Figure:
    verdict = evaluation.verdict
    area = evaluation.season.settings.verdict_area
    styles = line_styles(evaluation.season)
    figure, (day_bars, day_curves, season_bars, season_curves) = panels(6.8, 2, 2, left=0.2, bottom=0.8)
    rows = [
        ("day", verdict.by_day, day_bars, day_curves, f"Where: fires in each day's top {area:g}% of the land"),
        ("season", verdict.by_season, season_bars, season_curves, f"Where and when: in the season's top {area:g}%"),
    ]
    recalls = {budget: _recalls(evaluation, answer, budget) for budget, answer, *_ in rows}
    ends = [end for own in recalls.values() for recall in own.values() for end in recall]
    longest = min(1, max(0.3, 1.1 * np.nanmax([area / 100, *ends])))
    for budget, answer, bars, curves, title in rows:
        _draw_bars(bars, evaluation, recalls[budget], styles)
        bars.set(title=title, xlim=(0, longest), xlabel=f"Share of the fires\n{_finding(evaluation, answer)}")
        _draw_curves(curves, evaluation.verdict_curves[evaluation.verdict_curves.budget == budget], styles)
        curve_axes(curves, area, "The same, for any share", budget)
    day_curves.legend(loc="lower right", fontsize=8.5)
    return figure


def _recalls(evaluation: Evaluation, answer: Answer, budget: str) -> dict[str, Estimate]:
    """With the best baseline, or the figure would flatter a forecast that beats only its reference."""
    verdict = evaluation.verdict
    area = number_key(evaluation.season.settings.verdict_area)
    recalls = {verdict.leader: answer.recall}
    if verdict.reference:
        recalls[verdict.reference] = answer.reference_recall
    if answer.best_baseline and answer.best_baseline not in recalls:
        measure = "recall_per_fire_at_area" if budget == "day" else "recall_per_fire_at_season_area"
        recall = evaluation.compared[answer.best_baseline][f"{measure}/{area}"]
        if not np.isnan(recall.value):
            recalls[answer.best_baseline] = recall
    return recalls


def _finding(evaluation: Evaluation, answer: Answer) -> str:
    reference = evaluation.verdict.reference
    rival = short(evaluation.season.titles[reference]) if reference else "picking at random"
    return f"Against {rival}: {answer.finding}"


def _draw_bars(axes: Axes, evaluation: Evaluation, recalls: dict[str, Estimate], styles: dict[str, Style]) -> None:
    area = evaluation.season.settings.verdict_area
    for place, (name, (value, low, high)) in enumerate(recalls.items()):
        axes.barh(place, value, 0.42, color=styles[name]["color"])
        axes.plot([low, high], [place, place], color=INK, marker="|", linewidth=1.2)
        label = f"{short(evaluation.season.titles[name], 40)}: {value:.0%}"
        axes.text(0.005, place - 0.29, label, size=11, weight="bold")
    axes.barh(len(recalls), area / 100, 0.42, color=AT_RANDOM["color"])
    axes.text(0.005, len(recalls) - 0.29, f"Picking at random: {area:g}%", size=11, color=MUTED)
    axes.set(ylim=(len(recalls) + 0.4, -0.7), yticks=[])
    axes.grid(False)
    in_percent(axes.xaxis)


def _draw_curves(axes: Axes, curves: pd.DataFrame, styles: dict[str, Style]) -> None:
    for name, curve in curves.groupby("forecast", sort=False):
        style = styles[str(name)]
        axes.fill_between(curve.area / 100, curve.low, curve.high, color=style["color"], alpha=0.13, linewidth=0)
        axes.plot(curve.area / 100, curve.recall_per_fire, **restyled(style, linewidth=2.2))
