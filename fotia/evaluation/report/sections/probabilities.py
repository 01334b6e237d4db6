"""For calibrated models: whether cells burn as often as forecast."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from scipy.special import gammaincinv

from fotia.evaluation.report.blocks import Block, Chart, Section
from fotia.evaluation.report.chart_style import AT_RANDOM, legend_beside, line_styles, panels, restyled
from fotia.evaluation.report.tabulation import measure_table
from fotia.evaluation.season.results import Evaluation


def section(evaluation: Evaluation) -> Section:
    blocks: list[Block] = []
    if any(forecast.meaning.calibration for forecast in evaluation.season.forecasts.values()):
        about = (
            "Over all cells, each a fire pixel or not. Skill above zero beats the reference. "
            "Fire is so rare that even a useful forecast has a skill close to zero."
        )
        measures = {name: own for name, own in evaluation.measures.items() if "brier" in own}
        blocks.append(measure_table(evaluation, "brier", "Brier scores", about, measures))
        if evaluation.tables["reliability"].fire_pixels.any():
            caption = (
                "Bars are 95% Poisson intervals, too narrow where fires have many pixels. "
                "Bins without a fire pixel are not drawn."
            )
            blocks.append(Chart("reliability", caption, partial(reliability_chart, evaluation)))
    return Section("probabilities", "Probabilities", "Real probabilities", blocks)


def reliability_chart(evaluation: Evaluation) -> Figure:
    figure, (axes,) = panels(4.4, left=1.0, right=3.4)
    styles = line_styles(evaluation.season)
    table = evaluation.tables["reliability"].query("fire_pixels > 0")
    for name, bins in table.groupby("forecast", sort=False):
        low = gammaincinv(bins.fire_pixels, 0.025) / bins.cells
        high = gammaincinv(bins.fire_pixels + 1, 0.975) / bins.cells
        axes.vlines(bins.forecast_chance, low, high, styles[str(name)]["color"], alpha=0.45)
        axes.plot(bins.forecast_chance, bins.observed_rate, **restyled(styles[str(name)], marker="o"))
    rates = table[["forecast_chance", "observed_rate"]].to_numpy().clip(1e-10)
    powers = range(int(np.floor(np.log10(rates.min() / 2))), int(np.ceil(np.log10(rates.max() * 2))) + 1)
    ticks = [10.0**power for power in powers]
    ends = ticks[0], ticks[-1]
    axes.plot(ends, ends, label="Perfectly reliable", **AT_RANDOM)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, title="Do cells burn as often as forecast?")
    axes.set(xlabel="Forecast chance that a cell is a fire pixel on a day", ylabel="Share of such cells that were")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [f"1e{power}" for power in powers])
        axis.set_minor_locator(NullLocator())
    legend_beside(axes)
    return figure
