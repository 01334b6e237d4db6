"""The study's figure of methods' masks side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch as Swatch

from fotia.detection.dataset.folds import Patch
from fotia.detection.landsat.rasters import Box
from fotia.detection.masks.composites import COMPOSITE_BANDS, false_colour
from fotia.detection.masks.mask import FIRE
from fotia.detection.masks.outputs import save_figure

# By twice the label plus the finding.
_VERDICTS = {"no fire": (25, 25, 25), "false alarm": (86, 180, 233), "missed": (240, 90, 0), "found": (255, 255, 255)}
_CLOSE_UP = 80


def draw_side_by_side(
    patches: Sequence[Patch], found: Mapping[str, Sequence[list[int]]], labels: str, path: Path
) -> None:
    """A row for each patch: its composite, its label, and what each entry `found` there, as flat places."""
    titles = ["B7 B6 B2", "label", *found]
    figure = Figure((max(1.45 * len(titles), 7), 1.45 * len(patches) + 1.1), layout="constrained")
    grid = figure.subplots(len(patches), len(titles), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    colours = np.array(list(_VERDICTS.values()), np.uint8)
    for row, patch in enumerate(patches):
        with patch.open() as (scene, label):
            box = _close_up(label == FIRE)
            panels = [
                np.moveaxis(false_colour(scene.read(COMPOSITE_BANDS, box)), 0, -1),
                colours[np.where(label[box] == FIRE, 3, 0)],
            ]
        for places in found.values():
            verdicts = np.where(label == FIRE, 2, 0)
            verdicts.flat[places[row]] += 1
            panels.append(colours[verdicts[box]])
        for axes, panel in zip(grid[row], panels, strict=True):
            axes.imshow(panel, interpolation="nearest")
        grid[row, 0].set_ylabel(f"fold {patch.fold}", fontsize=9)
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(fill(title, 20), fontsize=9)
    swatches = [
        Swatch(facecolor=colour / 255, edgecolor="grey", label=name)
        for name, colour in zip(_VERDICTS, colours, strict=True)
    ]
    figure.legend(handles=swatches[::-1], loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(f"Close-ups of test patches, with labels from {labels}", fontsize=10, parse_math=False)
    save_figure(figure, path)


def _close_up(fire: np.ndarray) -> Box:
    """Around the fire pixel nearest to the middle of them all."""
    pixels = np.argwhere(fire) if fire.any() else np.array([fire.shape]) // 2
    centre = pixels[np.abs(pixels - np.median(pixels, axis=0)).sum(axis=1).argmin()]
    side = min(_CLOSE_UP, *fire.shape)
    top, left = np.clip(centre - side // 2, 0, np.subtract(fire.shape, side)).tolist()
    return slice(top, top + side), slice(left, left + side)
