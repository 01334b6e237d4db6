"""The look of every figure, and a map with its coastline and legend."""

import io
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import date
from typing import Any

import matplotlib as mpl
import numpy as np
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fotia.datacube.cube import NO_CLASS, Cube
from fotia.datacube.grid import Grid

INK = "#1d2733"
MUTED = "#5b6775"
RULE = "#dde2e8"
SEA = "#e3eef6"
UNSCORED = "#d9d9d6"
COAST = "#55616e"
FIRE = "#00c2ff"
DPI = 130

_CORINE_SEA = 44
_STYLE: Any = {
    "font.size": 9.5,
    # Users' names are text, never formulas.
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    # A set height spares matplotlib from measuring every tick label to place the title.
    "axes.titley": 1.0,
    "grid.color": RULE,
    "grid.linewidth": 0.7,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.frameon": False,
}


def house_style() -> AbstractContextManager[None]:
    """Build and render figures inside this."""
    return mpl.rc_context(_STYLE)


def png_of(figure: Figure) -> bytes:
    content = io.BytesIO()
    with house_style():
        figure.savefig(content, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
    return content.getvalue()


def danger_colours(count: int) -> np.ndarray:
    """(count, RGB) bytes from pale yellow to dark red. Lightness falls all the way, so hue is never needed."""
    return mpl.colormaps["YlOrRd"](np.linspace(0.02, 1, count), bytes=True)[:, :3]


def land_of(cube: Cube, day: date) -> np.ndarray:
    """What the coastline encloses: the profile's region, or else all land cover but the sea."""
    if cube.profile.region:
        return cube.stack.read(cube.profile.region) > 0
    spec = cube.profile.land_cover
    named = [code for code, name in spec.names.items() if re.search(r"\b(water|sea|ocean)\b", name.lower())]
    return ~np.isin(cube.land_cover(day), [NO_CLASS, *([_CORINE_SEA] if spec.corine else named)]) | cube.mask(day)


def coastline(land: np.ndarray) -> list[np.ndarray]:
    """Lines of (column, row) points, with a cell's centre at whole numbers."""
    lines: Any = contour_generator(z=land.astype(float), line_type="Separate").lines(0.5)
    return lines


def cell_aspect(grid: Grid) -> float:
    """A cell's height over its width on the ground."""
    stretch = 1 / np.cos(np.radians(grid.y.mean())) if grid.crs.is_geographic else 1
    return float(-grid.transform.e / grid.transform.a * stretch)


def step_labels(limits: Sequence[float]) -> list[str]:
    between = (f"{low:.3g} to {high:.3g}" for low, high in zip(limits, limits[1:], strict=False))
    return [f"below {limits[0]:.3g}", *between, f"{limits[-1]:.3g} and up"]


def draw_map(
    cube: Cube,
    day: date,
    values: np.ndarray,
    title: str,
    limits: Sequence[float],
    labels: Sequence[str] | None = None,
    legend_title: str = "",
    burned: np.ndarray | None = None,
) -> Figure:
    """A (y, x) map, NaN where it has no value. A new colour starts at each limit; `labels` names the colours."""
    land = land_of(cube, day)
    colours = danger_colours(len(limits) + 1)
    aspect = cell_aspect(cube.grid)
    palette = np.vstack([colours, rgb(SEA), rgb(UNSCORED)])
    backdrop = np.where(land, len(colours) + 1, len(colours))
    steps = np.where(np.isnan(values), backdrop, np.digitize(values, np.array(limits, values.dtype)))
    height = float(np.clip(7.2 * aspect * land.shape[0] / land.shape[1], 3.2, 8))
    with house_style():
        figure = Figure(figsize=(10, height + 0.9))
        axes = figure.add_axes((0.08, 0.45 / (height + 0.9), 0.71, height / (height + 0.9)), title=title)
        axes.imshow(palette[steps], aspect=aspect, interpolation="nearest")
        axes.add_collection(LineCollection(coastline(land), colors=COAST, linewidths=0.45), autolim=False)
        _label_axes(axes, cube.grid)
        named = zip(colours / 255, labels or step_labels(limits), strict=True)
        keys: list[Any] = [Patch(facecolor=colour, edgecolor=RULE, label=label) for colour, label in named][::-1]
        keys.append(Patch(facecolor=UNSCORED, label="not mapped"))
        if burned is not None:
            rows, columns = np.nonzero(burned)
            keys.append(mark_fires(axes, rows, columns))
        axes.legend(handles=keys, title=legend_title, loc="upper left", bbox_to_anchor=(1.02, 1), alignment="left")
    return figure


def mark_fires(axes: Axes, rows: np.ndarray, columns: np.ndarray, size: float = 4.5) -> Line2D:
    """Dots on darker dots, so that the pixels of one fire merge into one outlined shape. Returns a legend key."""
    for colour, width in ((INK, size + 1.6), (FIRE, size)):
        axes.plot(columns, rows, "o", color=colour, markersize=width, markeredgewidth=0, scalex=False, scaley=False)
    return Line2D([], [], linestyle="", marker="o", markerfacecolor=FIRE, markeredgecolor=INK, label="fire")


def rgb(colour: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


def _label_axes(axes: Axes, grid: Grid) -> None:
    to_cell = ~grid.transform
    km = grid.crs.axis_info[0].unit_conversion_factor / 1000
    for axis, centres, step, start, signs in (
        (axes.xaxis, grid.x, to_cell.a, to_cell.c, "WE"),
        (axes.yaxis, grid.y, to_cell.e, to_cell.f, "SN"),
    ):
        low, high = centres.min(), centres.max()
        ticks = [tick for tick in mpl.ticker.MaxNLocator(5).tick_values(low, high) if low <= tick <= high]
        texts = [
            f"{abs(t):g}°{signs[0] if t < 0 else signs[1]}" if grid.crs.is_geographic else f"{t * km:g} km"
            for t in ticks
        ]
        axis.set_ticks([tick * step + start - 0.5 for tick in ticks], texts)
    axes.spines[:].set_visible(True)


rendered = png_of
