"""The top of the report: the verdict, and how much it rests on."""

from functools import partial

from matplotlib.figure import Figure

from fotia.evaluation.figure_style import INK, MUTED
from fotia.evaluation.report.blocks import Block, Bullets, Chart, Counts, Section, Text
from fotia.evaluation.report.chart_style import AT_RANDOM, curve_axes, in_percent, line_styles, panels, restyled, short
from fotia.evaluation.season.comparison import CURVE_AREAS, Pair, recall_at, recall_curve
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    verdict = evaluation.verdict
    summary = evaluation.summary
    blocks: list[Block] = [Text(verdict.explanation, "lead")]
    blocks += [Text(caution, "caution") for caution in verdict.cautions]
    compared = evaluation.season.days_of(verdict.leader, verdict.reference or verdict.leader)
    if any(day.own[verdict.leader].scored.any() for day in compared):
        caption = (
            "Each day, every forecast picks the same amount of land, so none gains by warning everywhere. "
            "Fires are counted by burned map cell (pixel), on the days and cells that both forecasts cover."
        )
        blocks.append(Chart("verdict", caption, partial(_verdict_chart, evaluation)))
    counts = {
        "days scored": summary["days"],
        "days with fire": summary["fire_days"],
        "days without fire": summary["no_fire_days"],
        "fire pixels": summary["fire_pixels"],
    }
    return Section("verdict", "Verdict", verdict.headline, [*blocks, Bullets(verdict.comparisons), Counts(counts)])


def _verdict_chart(evaluation: Evaluation) -> Figure:
    season = evaluation.season
    verdict = evaluation.verdict
    area = season.settings.verdict_area
    styles = line_styles(season)
    pair = Pair.of(season, verdict.leader, verdict.reference or verdict.leader)
    views = {verdict.leader: pair.first} | ({verdict.reference: pair.second} if verdict.reference else {})
    figure, (bars, curves) = panels(3.9, 2, left=0.2, gap=0.18)
    for place, (name, view) in enumerate(views.items()):
        value, low, high = recall_at(season, view, area)
        bars.barh(place, value, 0.42, color=styles[name]["color"])
        bars.plot([low, high], [place, place], color=INK, marker="|", linewidth=1.2)
        label = f"{short(season.forecasts[name].title, 40)}: {value:.0%}"
        bars.text(0.005, place - 0.29, label, size=12, weight="bold")
        curves.plot(CURVE_AREAS / 100, recall_curve(view), **restyled(styles[name], linewidth=2.4))
    bars.barh(len(views), area / 100, 0.42, color=AT_RANDOM["color"])
    bars.text(0.005, len(views) - 0.29, f"Picking at random: {area:g}%", size=12, color=MUTED)
    bars.set(ylim=(len(views) + 0.45, -0.65), yticks=[], xlim=(0, min(1, max(0.3, bars.get_xlim()[1] * 1.1))))
    bars.set(title=f"Fire pixels in the top {area:g}% of the land", xlabel="Their share, with its 95% interval")
    bars.grid(False)
    in_percent(bars.xaxis)
    curve_axes(curves, area, "The same, for any share of the land")
    curves.legend(loc="lower right")
    return figure
