"""What the report's charts share. Margins are set in inches: automatic layout would draw every figure twice."""

import zlib
from collections import Counter
from itertools import cycle
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from fotia.evaluation.figure_style import StyledFigure
from fotia.evaluation.season.scored import Season
from fotia.viewer.colours import MUTED

Style = dict[str, Any]

WIDTH = 10.0
AT_RANDOM: Style = {"color": "#98a2ae", "linestyle": (0, (1, 2)), "linewidth": 1.4}

# Okabe and Ito's colours and some of Paul Tol's, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#000000", "#882255", "#999933", "#44aa99")
_INDEX_COLOURS = ("#d55e00", "#4d4d4d", "#a6761d")
_CLIMATOLOGY_COLOUR = "#6a51a3"
# With this start, no two of fotia's own networks and learners ask for the same colour.
_HASH_START = 116
_REPEAT_COLOUR = "#a9b2bd"
_MOST_DATE_TICKS = 9


def forecast_colours(season: Season) -> dict[str, str]:
    """A colour follows from the forecast's kind and name, so it is the same in other evaluations too.

    Where two names ask for the same colour, the later in the alphabet takes the next that is free.
    """
    index_colours = cycle(_INDEX_COLOURS)
    colours: dict[str, str] = {}
    for name, forecast in season.forecasts.items():
        if forecast.is_repeat:
            colours[name] = _REPEAT_COLOUR
        elif forecast.is_baseline:
            colours[name] = _CLIMATOLOGY_COLOUR if forecast.kind == "climatology" else next(index_colours)
    for name in sorted({*season.forecasts, *season.contenders} - colours.keys()):
        first = zlib.crc32(name.removesuffix("/mean").encode(), _HASH_START) % len(_COLOURS)
        preferred = _COLOURS[first:] + _COLOURS[:first]
        uses = Counter(colours.values())
        colours[name] = min(preferred, key=uses.__getitem__)
    return colours


def line_styles(season: Season) -> dict[str, Style]:
    """A forecast looks the same in every chart: baselines dashed, further seeds and members thin and grey."""
    colours = forecast_colours(season)
    repeat_labels = iter(["Each member or seed"])
    styles: dict[str, Style] = {}
    for name, forecast in season.forecasts.items():
        if forecast.is_repeat:
            style = {"linewidth": 0.8, "zorder": 1.8, "label": next(repeat_labels, "_")}
        else:
            # matplotlib leaves a label that starts with an underscore out of the legend.
            label = short(forecast.title).lstrip("_")
            style = {"linestyle": "--" if forecast.is_baseline else "-", "linewidth": 1.6, "label": label}
        styles[name] = {"color": colours[name], **style}
    # An ensemble's members are also compared as one contender, which is no forecast.
    for name in season.contenders.keys() - styles.keys():
        styles[name] = {"color": colours[name], "linewidth": 1.6, "label": short(season.titles[name])}
    return styles


def restyled(style: Style, **changes: Any) -> Style:
    return style | changes


def short(text: str, most: int = 26) -> str:
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def panels(
    height: float,
    columns: int = 1,
    rows: int = 1,
    left: float = 0.8,
    right: float = 0.25,
    gap: float = 0.2,
    top: float = 0.42,
    bottom: float = 0.62,
) -> tuple[Figure, list[Axes]]:
    figure = StyledFigure(figsize=(WIDTH, height))
    margins = {"left": left / WIDTH, "right": 1 - right / WIDTH, "top": 1 - top / height, "bottom": bottom / height}
    # Between two rows lie the labels of the upper and the title of the lower.
    between_rows = top + bottom - 0.17
    row_height = (height - top - bottom - (rows - 1) * between_rows) / rows
    spacing = {"wspace": gap, "hspace": between_rows / row_height}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | spacing)
    for axes in grid.flat:
        axes.grid(True)
    return figure, list(grid.flat)


def in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def curve_axes(axes: Axes, area: float, title: str, budget: str, counted: str = "Fires") -> None:
    axes.plot([0, 1], [0, 1], label="Picking at random", **AT_RANDOM)
    axes.axvline(area / 100, color=MUTED, linewidth=0.8)
    watched = "Land watched each day" if budget == "day" else "Share of all the cells and days watched"
    axes.set(title=title, xlabel=watched, ylabel=f"{counted} caught", xlim=(0, 1), ylim=(0, 1.02))
    in_percent(axes.xaxis, axes.yaxis)


def tick_days(axes: Axes, days: pd.Index) -> None:
    """For an x axis that counts these days, whatever the gaps between them."""
    ticks = range(0, len(days), ceil(len(days) / _MOST_DATE_TICKS))
    axes.set_xticks(ticks, [f"{days[place]:%d %b\n%Y}" for place in ticks])


def legend_beside(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
