"""The figure of a data set's fire pixels per patch."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fotia.detection.masks.outputs import save_figure

_BINS = {"0": 0, "1": 1, "2–9": 2, "10–99": 10, "100–999": 100, "1,000+": 1000}


def draw_fire_pixels(patches: pd.DataFrame, path: Path) -> None:
    counts = np.bincount(np.digitize(patches["fire_pixels"], list(_BINS.values())) - 1, minlength=len(_BINS))
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    bars = axes.bar(list(_BINS), 100 * counts / counts.sum(), color="#c8501e")
    axes.bar_label(bars, [f"{count:,}" for count in counts])
    axes.set(xlabel="Fire pixels in the patch", ylabel="Share of patches, %")
    axes.set_title(f"{len(patches):,} patches in {patches['fold'].nunique()} folds", pad=12)
    axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, path)
