"""Draws what a model loses without each of its inputs."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fotia.evaluation.figure_style import house_style

_BAR = "#0072b2"
_INTERVAL = "#1c2530"


def importance_chart(table: pd.DataFrame, titles: dict[str, str], area: float) -> Figure:
    """A panel for each of the losses that has a title, and one for the sway."""
    places = np.arange(len(table))
    with house_style():
        figure = Figure((10, 1.4 + 0.28 * len(table)), layout="constrained")
        *panels, swaying = figure.subplots(1, len(titles) + 1, sharey=True)
        for axes, (name, title) in zip(panels, titles.items(), strict=True):
            axes.sharex(panels[0])
            axes.barh(places, 100 * table[name], 0.6, color=_BAR)
            axes.hlines(places, 100 * table[f"{name}_low"], 100 * table[f"{name}_high"], _INTERVAL, linewidth=1)
            axes.axvline(0, color=_INTERVAL, linewidth=0.8)
            axes.grid(axis="x")
            axes.set(title=title, xlabel=f"Points lost from the top {area:g}% without the input,\nwith 95% interval")
        swaying.barh(places, table.sway - 1, 0.6, left=1, color=_BAR)
        swaying.grid(axis="x")
        swaying.set(title="Sway", xlabel="Typical factor on a cell's odds")
        panels[0].set_yticks(places, table.index)
        panels[0].invert_yaxis()
    return figure
