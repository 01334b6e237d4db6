"""The study's figure of methods' masks side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch as Swatch

from fotia.detection.dataset.folds import Patch
from fotia.detection.landsat.rasters import Box
from fotia.detection.masks.clusters import clustered_pixels
from fotia.detection.masks.composites import INFRARED, TRUE_COLOUR, band_reader
from fotia.detection.masks.mask import FIRE
from fotia.detection.masks.outputs import save_figure

# By twice the label plus the finding.
_VERDICTS = {"no fire": (25, 25, 25), "false alarm": (86, 180, 233), "missed": (240, 90, 0), "found": (255, 255, 255)}
_LEAST_SIDE = 80
_MARGIN = 8


def draw_side_by_side(
    patches: Sequence[Patch], found: Mapping[str, Sequence[list[int]]], labels: str, path: Path
) -> None:
    """A row for each patch: its composites, its label, and what each entry `found` there, as flat places."""
    titles = ["true colour", "B7 B6 B2", "label", *found]
    figure = Figure((max(1.45 * len(titles), 7), 1.45 * len(patches) + 1.1), layout="constrained")
    grid = figure.subplots(len(patches), len(titles), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    colours = np.array(list(_VERDICTS.values()), np.uint8)
    for row, patch in enumerate(patches):
        with patch.open() as (scene, label):
            box = _close_up(label)
            read = band_reader(scene, box)
            panels = [TRUE_COLOUR.picture(read), INFRARED.picture(read), colours[np.where(label[box] == FIRE, 3, 0)]]
        for places in found.values():
            verdicts = np.where(label == FIRE, 2, 0)
            verdicts.flat[places[row]] += 1
            panels.append(colours[verdicts[box]])
        for axes, panel in zip(grid[row], panels, strict=True):
            axes.imshow(panel, interpolation="nearest")
        grid[row, 0].set_ylabel(f"fold {patch.fold}\n{patch.fire_pixels:,} fire pixels", fontsize=9)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(fill(title, 20), fontsize=9)
    swatches = [
        Swatch(facecolor=colour / 255, edgecolor="grey", label=name)
        for name, colour in zip(_VERDICTS, colours, strict=True)
    ]
    figure.legend(handles=swatches[::-1], loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(f"Close-ups of test patches, with labels from {labels}", fontsize=10, parse_math=False)
    save_figure(figure, path)


def _close_up(label: np.ndarray) -> Box:
    """A square that holds the whole of the largest fire."""
    rows, columns, cluster = clustered_pixels(label)
    pixels = np.array([label.shape]) // 2
    if len(cluster):
        pixels = np.column_stack([rows, columns])[cluster == np.bincount(cluster).argmax()]
    centre = (pixels.min(axis=0) + pixels.max(axis=0)) // 2
    side = min(max(_LEAST_SIDE, int(np.ptp(pixels, axis=0).max()) + 2 * _MARGIN), *label.shape)
    top, left = np.clip(centre - side // 2, 0, np.subtract(label.shape, side)).tolist()
    return slice(top, top + side), slice(left, left + side)
