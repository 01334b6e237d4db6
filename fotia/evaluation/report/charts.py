"""The report's charts. Margins are set in inches: automatic layout would draw every figure twice."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from scipy.special import gammaincinv

from fotia.evaluation.daily.day_statistics import HISTOGRAM_EDGES
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.figure_style import INK, MUTED
from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.comparison import CURVE_AREAS, Pair, recall_at, recall_curve
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.scored import Season

WIDTH = 10.0

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#000000")
_BASELINE_COLOURS = ("#d55e00", "#6a51a3", "#4d4d4d")
_CHANCE: dict[str, Any] = {"color": "#98a2ae", "linestyle": (0, (1, 2)), "linewidth": 1.4}


def verdict_chart(evaluation: Evaluation) -> Figure:
    season, verdict = evaluation.season, evaluation.verdict
    area, styles = season.settings.verdict_area, line_styles(season)
    pair = Pair.of(season, verdict.leader, verdict.reference or verdict.leader)
    views = {verdict.leader: pair.first} | ({verdict.reference: pair.second} if verdict.reference else {})
    figure, (bars, curves) = panels(3.9, 2, left=0.2, gap=0.18)
    for place, (name, view) in enumerate(views.items()):
        value, low, high = recall_at(season, view, area)
        bars.barh(place, value, 0.42, color=styles[name]["color"])
        bars.plot([low, high], [place, place], color=INK, marker="|", linewidth=1.2)
        bars.text(
            0.005, place - 0.29, f"{short(season.forecasts[name].title, 40)}: {value:.0%}", size=12, weight="bold"
        )
        curves.plot(CURVE_AREAS / 100, recall_curve(view), **_with(styles[name], linewidth=2.4))
    bars.barh(len(views), area / 100, 0.42, color=_CHANCE["color"])
    bars.text(0.005, len(views) - 0.29, f"Picking at random: {area:g}%", size=12, color=MUTED)
    bars.set(ylim=(len(views) + 0.45, -0.65), yticks=[], xlim=(0, min(1, max(0.3, bars.get_xlim()[1] * 1.1))))
    bars.set(title=f"Fires caught in the top {area:g}% of the land", xlabel="Share of the fires, with its 95% interval")
    bars.grid(False)
    bars.xaxis.set_major_formatter(PercentFormatter(1, 0))
    _curve_axes(curves, area, "The same, for any share of the land")
    curves.legend(loc="lower right")
    return figure


def curve_chart(evaluation: Evaluation) -> Figure:
    figure, (axes,) = panels(4.2, right=3.0)
    styles = line_styles(evaluation.season)
    for name, curve in evaluation.tables["recall_curve"].groupby("forecast", sort=False):
        axes.plot(curve.area / 100, curve.recall, **styles[str(name)])
    _curve_axes(axes, evaluation.season.settings.verdict_area, "Fires caught against land watched")
    _legend_beside(axes)
    return figure


def percentile_chart(evaluation: Evaluation) -> Figure:
    figure, (axes,) = panels(3.8, right=3.6)
    percentiles, styles = evaluation.season.settings.percentiles, line_styles(evaluation.season)
    for name, *recalls, flagged in evaluation.tables["percentiles"].dropna().itertuples(index=False):
        label = styles[name]["label"] + ("" if styles[name]["linewidth"] < 1 else f", flags {flagged:.0%} of the land")
        axes.plot(percentiles, recalls, **_with(styles[name], label=label, marker="o", markersize=4))
    axes.set(title="Percentiles of daily recall", xlabel="Percentile of the fire days", ylim=(-0.03, 1.03))
    axes.set(ylabel="Fire pixels flagged that day")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _legend_beside(axes)
    return figure


def ranking_chart(evaluation: Evaluation) -> Figure:
    table, styles = evaluation.tables["rankings"].set_index("forecast"), line_styles(evaluation.season)
    columns = {
        "test_f1": "Test set:\nF1",
        "test_recall": "Test set:\nrecall",
        "daily_recall": "Maps:\ndaily recall",
        "recall_at_area": f"Maps: recall in\nthe top {evaluation.season.settings.verdict_area:g}%",
        "no_fire_skewness": "Maps: no-fire\nskewness",
    }
    figure, (axes,) = panels(1.5 + 0.42 * len(table), right=2.6)
    for shift, (name, row) in zip(np.linspace(-0.08, 0.08, len(table)), table.iterrows(), strict=True):
        places = row[[f"{column}_rank" for column in columns]].astype("Float64").to_numpy(float, na_value=np.nan)
        axes.plot(places + shift, **_with(styles[str(name)], marker="o", markersize=8))
    axes.set_xticks(range(len(columns)), list(columns.values()))
    axes.set(title="Do the test set and the maps rank the models alike?", ylabel="Place")
    axes.set(yticks=range(1, len(table) + 1), ylim=(len(table) + 0.4, 0.6))
    _legend_beside(axes)
    return figure


def daily_recall_chart(evaluation: Evaluation) -> Figure:
    season, days = evaluation.season, evaluation.days
    recall = days.pivot(index="forecast", columns="date", values="recall").reindex(list(season.forecasts))
    recall = recall.dropna(how="all").dropna(axis=1, how="all")
    figure, (axes,) = panels(1.15 + 0.27 * len(recall), left=2.1, right=1.1)
    image = axes.imshow(recall.to_numpy(), "cividis", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.set(title="Daily recall, fire day by fire day", facecolor="white")
    axes.set_yticks(range(len(recall)), [short(season.forecasts[name].title) for name in recall.index])
    shown = range(0, recall.shape[1], -(-recall.shape[1] // 9))
    axes.set_xticks(shown, [f"{recall.columns[place]:%d %b\n%Y}" for place in shown])
    axes.hlines(np.arange(len(recall) - 1) + 0.5, -0.5, recall.shape[1] - 0.5, "white", linewidth=2)
    axes.grid(False)
    figure.colorbar(image, axes.inset_axes((1.02, 0, 0.02, 1)), ticks=[0, 0.5, 1], format=PercentFormatter(1, 0))
    return figure


def no_fire_chart(evaluation: Evaluation, chosen: Sequence[ScoredDay]) -> Figure:
    """Each forecast's distribution over all no-fire days, and on each chosen one."""
    season, styles = evaluation.season, line_styles(evaluation.season, scaled=True)
    quiet = [day for day in season.days if day.fires.is_quiet]
    groups = {f"All no-fire days ({len(quiet)})": quiet} | {f"{day.day:%d %b %Y}": [day] for day in chosen}
    rows = len(groups) // 4 + 1
    figure, every = panels(0.75 + 2.1 * rows, 4, rows)
    for number, (axes, (title, days)) in enumerate(zip(every, groups.items(), strict=False)):
        for name, forecast in season.forecasts.items():
            counts = [day.own[name].histogram for day in days if name in day.own]
            if counts and forecast.kind != "climatology":
                # Powers of ten by hand: a logarithmic axis takes several times as long to draw.
                shares = np.log10(np.maximum(np.sum(counts, axis=0) / np.sum(counts), 1e-9))
                is_classes = all(day.own[name].knots.shape[1] <= 10 for day in season.days_of(name))
                marks = {"linestyle": "", "marker": "D", "markersize": 4} if is_classes else {}
                axes.plot(HISTOGRAM_EDGES[:-1] + 0.01, shares, drawstyle="steps-mid", **_with(styles[name], **marks))
        axes.axvspan(0.4, 0.6, color="#f1f3f6", zorder=0)
        axes.set_yticks([-4, -2, 0], [] if number % 4 else ["0.01%", "1%", "100%"])
        axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        axes.set(title=title, xlim=(0, 1), ylim=(-4.5, 0.1), ylabel="" if number % 4 else "Share of the land")
    for axes in every[len(groups) :]:
        axes.set_axis_off()
    every[len(groups)].legend(*every[0].get_legend_handles_labels(), loc="upper left", fontsize=8.5, borderaxespad=0)
    figure.supxlabel("Score, in steps of 0.02. Shaded: undecided, 0.4 to 0.6", size=9.5, color=MUTED)
    return figure


def reliability_chart(evaluation: Evaluation) -> Figure:
    figure, (axes,) = panels(4.4, left=1.0, right=3.4)
    table, styles = evaluation.tables["reliability"], line_styles(evaluation.season)
    table = table[table.fire_pixels > 0]
    for name, bins in table.groupby("forecast", sort=False):
        low, high = (gammaincinv(bins.fire_pixels + extra, q) / bins.cells for extra, q in ((0, 0.025), (1, 0.975)))
        axes.vlines(bins.forecast_chance, low, high, styles[str(name)]["color"], alpha=0.45)
        axes.plot(bins.forecast_chance, bins.observed_rate, **_with(styles[str(name)], marker="o"))
    rates = table[["forecast_chance", "observed_rate"]].to_numpy().clip(1e-10)
    powers = range(int(np.floor(np.log10(rates.min() / 2))), int(np.ceil(np.log10(rates.max() * 2))) + 1)
    ticks, ends = [10.0**power for power in powers], (10.0 ** powers[0], 10.0 ** powers[-1])
    axes.plot(ends, ends, label="Perfectly reliable", **_CHANCE)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, title="Do fires come as often as forecast?")
    axes.set(xlabel="Forecast chance of fire in a cell on a day", ylabel="Share of such cells that burned")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [f"1e{power}" for power in powers])
        axis.set_minor_locator(NullLocator())
    _legend_beside(axes)
    return figure


def size_chart(table: pd.DataFrame, area: float) -> Figure:
    figure, (recall, skewness) = panels(3.4, 2)
    recall.fill_between(table.members, table.worst, table.best, color=_COLOURS[0], alpha=0.15, linewidth=0)
    recall.plot(table.members, table.recall_at_area, "o-", color=_COLOURS[0])
    recall.set(title=f"Recall in the top {number_key(area)}% of the land", xlabel="Members in the mean")
    recall.yaxis.set_major_formatter(PercentFormatter(1))
    skewness.plot(table.members, table.no_fire_skewness, "o-", color=_COLOURS[0])
    skewness.set(title="Skewness on no-fire days", xlabel="Members in the mean")
    for axes in (recall, skewness):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        # From zero, so that a slight change does not look like a large one.
        axes.axhline(0, color=MUTED, linewidth=0.8)
    return figure


def line_styles(season: Season, scaled: bool = False) -> dict[str, dict[str, Any]]:
    """A forecast looks the same in every chart: baselines dashed, an ensemble's members thin and grey."""
    colours, baseline_colours, member_labels = cycle(_COLOURS), cycle(_BASELINE_COLOURS), iter(["Each member"])
    styles: dict[str, dict[str, Any]] = {}
    for name, forecast in season.forecasts.items():
        scale = forecast.reading.scale
        label = short(forecast.title) + (f" / {scale:.3g}" if scaled and scale != 1 else "")
        if forecast.kind == "member":
            styles[name] = {"color": "#a9b2bd", "linewidth": 0.8, "zorder": 1.8, "label": next(member_labels, "_")}
        else:
            colour, dashes = (next(baseline_colours), "--") if forecast.is_baseline else (next(colours), "-")
            # matplotlib leaves a label that starts with an underscore out of the legend.
            styles[name] = {"color": colour, "linestyle": dashes, "linewidth": 1.6, "label": label.lstrip("_")}
    return styles


def short(text: str, most: int = 26) -> str:
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def panels(
    height: float, columns: int = 1, rows: int = 1, left: float = 0.8, right: float = 0.25, gap: float = 0.2
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": left / WIDTH, "right": 1 - right / WIDTH, "top": 1 - 0.42 / height, "bottom": 0.62 / height}
    every = list(
        figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | {"wspace": gap, "hspace": 0.4}).flat
    )
    for axes in every:
        axes.grid(True)
    return figure, every


def _with(style: dict[str, Any], **changes: Any) -> dict[str, Any]:
    return style | changes


def _curve_axes(axes: Axes, area: float, title: str) -> None:
    axes.plot([0, 1], [0, 1], label="Picking at random", **_CHANCE)
    axes.axvline(area / 100, color=MUTED, linewidth=0.8)
    axes.set(
        title=title, xlabel="Land watched, highest rated first", ylabel="Fires caught", xlim=(0, 1), ylim=(0, 1.02)
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))


def _legend_beside(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
