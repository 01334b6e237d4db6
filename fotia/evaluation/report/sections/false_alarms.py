"""How calm the maps are on days without fire."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fotia.evaluation.daily.day_statistics import HISTOGRAM_EDGES, UNDECIDED
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.report.blocks import Block, Chart, Section, Text
from fotia.evaluation.report.chart_style import Style, line_styles, panels, restyled
from fotia.evaluation.report.map_sheet import map_sheet, named_days
from fotia.evaluation.report.tabulation import measure_table
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.scored import Season
from fotia.viewer.colours import MUTED

_DAYS_SHOWN = 6
_COLUMNS = 4
_MOST_CLASSES = 10
_SKEWNESSES_IN_A_ROW = 4
_MOST_SKEWNESSES = 8


def section(evaluation: Evaluation) -> Section:
    season = evaluation.season
    blocks: list[Block] = []
    if evaluation.summary["no_fire_days"]:
        about = (
            "A calm map is low nearly everywhere: its skewness is high, and it flags little land. "
            "Skewness alone ignores how high the whole map is, so read both."
        )
        blocks.append(measure_table(evaluation, "no_fire", "How calm the maps are", about))
    else:
        blocks.append(Text("No scored day was known to be free of fire, so false alarms cannot be judged this way."))
    named = named_days(season, quiet=True)
    if days := named or _calm_to_alarmed(evaluation):
        caption = "How the land is spread over the scores. The further left, the fewer false alarms."
        blocks.append(Chart("no_fire_distributions", caption, partial(_distribution_chart, season, days)))
        leader = season.forecasts[evaluation.verdict.leader].title
        choice = "" if named else f", picked evenly from the calmest map of {leader} to its most alarmed"
        caption = f"The forecasts on no-fire days{choice}."
        blocks.append(Chart("no_fire_maps", caption, partial(map_sheet, season, days)))
    return Section("no-fire-days", "False alarms", "False alarms on days without fire", blocks)


def _calm_to_alarmed(evaluation: Evaluation) -> list[ScoredDay]:
    leader = evaluation.verdict.leader
    quiet = [day for day in evaluation.season.days_of(leader) if day.fires.is_quiet]
    quiet.sort(key=lambda day: day.own[leader].mean)
    places = np.linspace(0, len(quiet) - 1, min(len(quiet), _DAYS_SHOWN))
    return sorted((quiet[round(place)] for place in places), key=lambda day: day.day)


def _distribution_chart(season: Season, chosen: Sequence[ScoredDay]) -> Figure:
    """Each forecast's distribution over all no-fire days, and on each chosen one."""
    styles = _scaled_styles(season)
    colours = {name: style["color"] for name, style in styles.items() if not season.forecasts[name].is_repeat}
    quiet = [day for day in season.days if day.fires.is_quiet]
    groups = {f"All no-fire days ({len(quiet)})": quiet} | {f"{day.day:%d %b %Y}": [day] for day in chosen}
    # One more panel holds the legend.
    rows = len(groups) // _COLUMNS + 1
    figure, every = panels(0.85 + 2.4 * rows, _COLUMNS, rows, top=0.65)
    for number, (axes, (title, days)) in enumerate(zip(every, groups.items(), strict=False)):
        _draw_distributions(axes, days, styles)
        _print_skewness(axes, days, colours)
        starts_row = number % _COLUMNS == 0
        axes.axvspan(*UNDECIDED, color="#f1f3f6", zorder=0)
        axes.set_yticks([-4, -2, 0], ["0.01%", "1%", "100%"] if starts_row else [])
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.set_title(title, pad=25)
        axes.set(xlim=(0, 1), ylim=(-4.5, 0.1), ylabel="Share of the land" if starts_row else "")
    for axes in every[len(groups) :]:
        axes.set_axis_off()
    every[len(groups)].legend(*every[0].get_legend_handles_labels(), loc="upper left", fontsize=8.5, borderaxespad=0)
    figure.supxlabel("Score, in steps of 0.02. Shaded: undecided, 0.4 to 0.6", size=9.5, color=MUTED)
    return figure


def _scaled_styles(season: Season) -> dict[str, Style]:
    """Labels say what an index is divided by, and a map of a few classes is drawn as points."""
    plain = line_styles(season)
    styles = {}
    for name, forecast in season.forecasts.items():
        style = plain[name]
        if forecast.kind == "climatology":
            continue
        if forecast.meaning.scale != 1:
            style = restyled(style, label=f"{style['label']} / {forecast.meaning.scale:.3g}")
        if all(day.own[name].knots.shape[1] <= _MOST_CLASSES for day in season.days_of(name)):
            style = restyled(style, linestyle="", marker="D", markersize=4)
        styles[name] = style
    return styles


def _draw_distributions(axes: Axes, days: Sequence[ScoredDay], styles: dict[str, Style]) -> None:
    for name, style in styles.items():
        if counts := [day.own[name].histogram for day in days if name in day.own]:
            # Powers of ten by hand: a logarithmic axis takes several times as long to draw.
            shares = np.log10(np.maximum(np.sum(counts, axis=0) / np.sum(counts), 1e-9))
            axes.plot(HISTOGRAM_EDGES[:-1] + 0.01, shares, drawstyle="steps-mid", **style)


def _print_skewness(axes: Axes, days: Sequence[ScoredDay], colours: dict[str, str]) -> None:
    """In each forecast's colour, under the panel's title. Of several days, it is their median."""
    for place, name in enumerate(list(colours)[:_MOST_SKEWNESSES]):
        values = [day.own[name].skewness for day in days if name in day.own and not np.isnan(day.own[name].skewness)]
        row, column = divmod(place, _SKEWNESSES_IN_A_ROW)
        text = f"{np.median(values):.2f}" if values else "none"
        offset = 48 + 26 * column, 13 - 9 * row
        axes.annotate(
            text, (0, 1), offset, "axes fraction", "offset points", color=colours[name], size=8, weight="bold"
        )
    axes.annotate("Skewness", (0, 1), (0, 13), "axes fraction", "offset points", color=MUTED, size=8)
