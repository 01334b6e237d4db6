"""What the report's charts share. Margins are set in inches: automatic layout would draw every figure twice."""

from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fotia.evaluation.figure_style import MUTED
from fotia.evaluation.season.scored import Season

Style = dict[str, Any]

WIDTH = 10.0
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", "#000000")
AT_RANDOM: Style = {"color": "#98a2ae", "linestyle": (0, (1, 2)), "linewidth": 1.4}

_BASELINE_COLOURS = ("#d55e00", "#6a51a3", "#4d4d4d")


def line_styles(season: Season) -> dict[str, Style]:
    """A forecast looks the same in every chart: baselines dashed, an ensemble's members thin and grey."""
    colours = cycle(COLOURS)
    baseline_colours = cycle(_BASELINE_COLOURS)
    member_labels = iter(["Each member"])
    styles: dict[str, Style] = {}
    for name, forecast in season.forecasts.items():
        # matplotlib leaves a label that starts with an underscore out of the legend.
        label = short(forecast.title).lstrip("_")
        if forecast.kind == "member":
            styles[name] = {"color": "#a9b2bd", "linewidth": 0.8, "zorder": 1.8, "label": next(member_labels, "_")}
        elif forecast.is_baseline:
            styles[name] = {"color": next(baseline_colours), "linestyle": "--", "linewidth": 1.6, "label": label}
        else:
            styles[name] = {"color": next(colours), "linestyle": "-", "linewidth": 1.6, "label": label}
    return styles


def restyled(style: Style, **changes: Any) -> Style:
    return style | changes


def short(text: str, most: int = 26) -> str:
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"


def panels(
    height: float, columns: int = 1, rows: int = 1, left: float = 0.8, right: float = 0.25, gap: float = 0.2
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": left / WIDTH, "right": 1 - right / WIDTH, "top": 1 - 0.42 / height, "bottom": 0.62 / height}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | {"wspace": gap, "hspace": 0.4})
    for axes in grid.flat:
        axes.grid(True)
    return figure, list(grid.flat)


def in_percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(PercentFormatter(1, 0))


def curve_axes(axes: Axes, area: float, title: str) -> None:
    axes.plot([0, 1], [0, 1], label="Picking at random", **AT_RANDOM)
    axes.axvline(area / 100, color=MUTED, linewidth=0.8)
    axes.set(title=title, xlabel="Land watched, highest rated first", ylabel="Fire pixels caught")
    axes.set(xlim=(0, 1), ylim=(0, 1.02))
    in_percent(axes.xaxis, axes.yaxis)


def legend_beside(axes: Axes) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0)
