"""Maps on paper, with coordinates, a scale, a labelled colour bar and a key."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from fotia.datacube.cube import Cube
from fotia.datacube.grid import Grid
from fotia.datacube.readers.districts import Districts
from fotia.evaluation.figure_style import house_style
from fotia.viewer.colours import COAST, FIRE, INK, MUTED, as_bytes
from fotia.viewer.geography import district_shapes, home_first, rings_of
from fotia.viewer.ground import GROUND_COLOURS, GROUND_NAMES, cell_size, ground_of, shorelines

_MOST_PLACES = 14
# Two names stand at least this share of the map's width or height apart.
_NAME_ROOM = 0.13, 0.04


@dataclass(frozen=True, eq=False)
class ColourScale:
    title: str
    # A new colour starts at each limit, so there is one colour more.
    limits: Sequence[float]
    colours: np.ndarray
    # For classes: each colour's name.
    names: Sequence[str] | None = None

    def draw(self, axes: Axes, size: float = 9) -> None:
        axes.imshow(self.colours[:, None], origin="lower", aspect="auto", interpolation="nearest")
        if names := self.names or class_numbers(self.limits):
            axes.set_yticks(range(len(names)), names, size=size)
        else:
            shown = list(enumerate(self.limits))[:: 1 if len(self.limits) < 7 else 2]
            axes.set_yticks([step + 0.5 for step, _ in shown], [f"{limit:.3g}" for _, limit in shown], size=size)
        axes.set_xticks([])
        axes.tick_params(length=2, pad=2, left=False, labelleft=False, right=True, labelright=True, color=MUTED)
        axes.spines[:].set_visible(True)
        axes.set_ylabel(self.title, size=size, labelpad=3)


class Basemap:
    """All that is the same on every map of a cube. Axes are in cells from the grid's north-west corner."""

    def __init__(self, cube: Cube, day: date, districts: Districts | None = None, most_pixels: int = 2200) -> None:
        self.grid = cube.grid
        height, self._cell_width = cell_size(cube.grid)
        self._aspect = height / self._cell_width
        self._stride = ceil(max(cube.grid.shape) / most_pixels)
        self.ground = ground_of(cube, day, districts)
        self._ground = self.ground[:: self._stride, :: self._stride]
        if districts:
            lines = [shapely.get_coordinates(ring) for ring in rings_of(district_shapes(cube.grid, districts))]
        else:
            lines = [line * self._stride for line in shorelines(self._ground)]
        self._outlines = Path.make_compound_path(*map(Path, lines))

    @property
    def height_to_width(self) -> float:
        rows, columns = self.grid.shape
        return self._aspect * rows / columns

    def draw(self, axes: Axes, values: np.ndarray | None, scale: ColourScale, line_width: float = 0.4) -> None:
        """`values` is (y, x), NaN where there is none."""
        picture = as_bytes(GROUND_COLOURS)[self._ground]
        if values is not None:
            shown = values[:: self._stride, :: self._stride]
            known = ~np.isnan(shown)
            picture[known] = scale.colours[np.digitize(shown[known], np.array(scale.limits, shown.dtype))]
        bottom, right = np.array(picture.shape[:2]) * self._stride
        axes.imshow(picture, extent=(0, right, bottom, 0), aspect="auto", interpolation="none")
        axes.add_artist(PathPatch(self._outlines, fill=False, edgecolor=COAST, linewidth=line_width))
        axes.set(xlim=(0, self.grid.shape[1]), ylim=(self.grid.shape[0], 0), xticks=[], yticks=[], autoscale_on=False)
        axes.spines[:].set_visible(True)

    def label_longitudes(self, axes: Axes, most: int = 5, size: float = 9) -> None:
        rows, columns = self.grid.shape
        lon, _ = self.grid.lonlat(np.full(columns, rows - 1), np.arange(columns))
        axes.set_xticks(*_degree_ticks(np.unwrap(lon, period=360), most, "W", "E"), size=size)
        axes.tick_params(axis="x", length=2, pad=2, color=MUTED)

    def label_latitudes(self, axes: Axes, most: int = 5, size: float = 9) -> None:
        rows, _ = self.grid.shape
        _, lat = self.grid.lonlat(np.arange(rows), np.zeros(rows, int))
        axes.set_yticks(*_degree_ticks(lat, most, "S", "N"), size=size)
        axes.tick_params(axis="y", length=2, pad=2, color=MUTED)

    def draw_scale_bar(self, axes: Axes, size: float = 9) -> None:
        """True at the map's middle."""
        map_km = self.grid.shape[1] * self._cell_width / 1000
        km = _round_length(map_km / 4)
        halo = [withStroke(linewidth=2.5, foreground="white")]
        ends = [0.04, 0.04 + km / map_km]
        axes.plot(ends, [0.04, 0.04], color=INK, marker="|", markersize=4, linewidth=1.2, transform=axes.transAxes)
        axes.annotate(
            f"{km:g} km", (0.04, 0.04), (0, 4), "axes fraction", "offset points", size=size, path_effects=halo
        )

    def key(self, with_fires: bool = False) -> list[Any]:
        """Legend entries for the kinds of ground that the map has."""
        kinds = np.unique(self._ground)[::-1]
        entries: list[Any] = [
            Patch(facecolor=GROUND_COLOURS[kind], edgecolor=COAST, linewidth=0.4, label=GROUND_NAMES[kind])
            for kind in kinds
        ]
        fire = Line2D([], [], linestyle="", marker="o", markerfacecolor=FIRE, markeredgecolor=INK, label="fire pixel")
        return [fire, *entries] if with_fires else entries


def draw_map(
    basemap: Basemap, values: np.ndarray, scale: ColourScale, title: str, places: pd.DataFrame | None = None
) -> Figure:
    """One map, ten inches wide with its colour bar and key."""
    height = min(7 * basemap.height_to_width, 8)
    width = height / basemap.height_to_width
    tall = max(height, 3.2) + 0.9
    with house_style():
        figure = Figure(figsize=(10, tall))
        axes = axes_in_inches(figure, 0.7, 0.45, width, height)
        axes.set_title(title)
        basemap.draw(axes, values, scale)
        basemap.label_longitudes(axes)
        basemap.label_latitudes(axes)
        basemap.draw_scale_bar(axes)
        if places is not None:
            _name_places(axes, basemap.grid, home_first(places, basemap.ground))
        bar_height = min(tall - 2.1, 2.6)
        scale.draw(axes_in_inches(figure, width + 1.1, 0.45, 0.22, bar_height))
        corner = (width + 0.8) / 10, 1 - (bar_height + 0.6) / tall
        figure.legend(handles=basemap.key(), loc="upper left", bbox_to_anchor=corner, fontsize=8.5, handlelength=1.3)
    return figure


def axes_in_inches(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    wide, tall = figure.get_size_inches()
    return figure.add_axes((left / wide, 1 - (top + height) / tall, width / wide, height / tall))


def mark_fire_pixels(axes: Axes, rows: np.ndarray, columns: np.ndarray, size: float) -> None:
    """Dots on darker dots, so that the pixels of one fire merge into one outlined shape."""
    for colour, width in ((INK, size + 1.6), (FIRE, size)):
        axes.plot(columns + 0.5, rows + 0.5, "o", color=colour, markersize=width, markeredgewidth=0)


def class_numbers(limits: Sequence[float]) -> list[str] | None:
    """Limits such as 2, 3, 4 and 5 part the classes 1 to 5."""
    if len(limits) < 2 or limits[0] % 1 or any(high - low != 1 for low, high in pairwise(limits)):
        return None
    return [f"{number:g}" for number in (limits[0] - 1, *limits)]


def _degree_ticks(degrees: np.ndarray, most: int, negative: str, positive: str) -> tuple[np.ndarray, list[str]]:
    """Where round degrees fall among the cells along an edge. An edge that passes a pole has none."""
    if not (np.all(np.diff(degrees) > 0) or np.all(np.diff(degrees) < 0)):
        return np.array([]), []
    order = np.argsort(degrees)
    low, high = degrees.min(), degrees.max()
    ticks = [tick for tick in MaxNLocator(most, steps=[1, 2, 5]).tick_values(low, high) if low <= tick <= high]
    signed = [tick - 360 if tick > 180 else tick for tick in ticks]
    labels = [f"{abs(tick):g}°{negative if tick < 0 else positive}" for tick in signed]
    return np.interp(ticks, degrees[order], order + 0.5), labels


def _round_length(longest: float) -> float:
    power = 10 ** np.floor(np.log10(longest))
    return float(max(step * power for step in (1, 2, 5) if step * power <= longest))


def _name_places(axes: Axes, grid: Grid, places: pd.DataFrame) -> None:
    """The largest that have room."""
    rows, columns = grid.shape
    halo = [withStroke(linewidth=2, foreground="white")]
    named: list[np.ndarray] = []
    for name, column, row in places[["name", "column", "row"]].itertuples(index=False):
        spot = np.array([column / columns, row / rows])
        if spot[0] > 1 - _NAME_ROOM[0] or any(np.all(abs(spot - other) < _NAME_ROOM) for other in named):
            continue
        axes.plot(column, row, "o", color=INK, markersize=3, markeredgecolor="white", markeredgewidth=0.5)
        axes.annotate(name, (column, row), (3, 2), textcoords="offset points", size=8, path_effects=halo)
        named.append(spot)
        if len(named) == _MOST_PLACES:
            return
