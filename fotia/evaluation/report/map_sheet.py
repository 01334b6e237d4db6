"""Sheets of maps, a row for each forecast and a column for each day."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from fotia.base.days import parse_days
from fotia.evaluation import figure_style
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.daily.thumbnails import rgba_of, stride_for
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.report.chart_style import WIDTH, short
from fotia.evaluation.season.scored import Season

_MOST_COLUMNS = 11
_MOST_ROWS = 8
# In inches.
_LEGEND_WIDTH = 0.95
_ROW_GAP = 0.3
_COLUMN_GAP = 0.05
_TOP = 0.3


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Sea, land and coast at the pictures' resolution."""

    stride: int
    aspect: float
    colours: np.ndarray
    coast: list[np.ndarray]

    @classmethod
    def of(cls, season: Season) -> "Backdrop":
        stride = stride_for(season.cube.grid.shape)
        land = figure_style.land_of(season.cube, season.days[-1].day)[::stride, ::stride]
        colours = np.where(land[..., None], figure_style.rgb(figure_style.UNSCORED), figure_style.rgb(figure_style.SEA))
        coast = figure_style.coastline(land) if min(land.shape) > 1 else []
        return cls(stride, figure_style.cell_aspect(season.cube.grid), colours, coast)


def named_days(season: Season) -> list[ScoredDay]:
    """Those that the settings ask the figures to show."""
    named = set(parse_days(season.settings.show_days))
    return [day for day in season.days if day.day in named]


def map_sheet(season: Season, days: Sequence[ScoredDay]) -> Figure:
    """One axes in inches holds every map, which draws many times faster than an axes for each."""
    backdrop = Backdrop.of(season)
    days = days[:_MOST_COLUMNS]
    forecasts = [f for f in season.forecasts.values() if f.kind not in ("member", "climatology")][:_MOST_ROWS]
    forecasts = forecasts or list(season.forecasts.values())
    rows, columns = backdrop.colours.shape[:2]
    shape = backdrop.aspect * rows / columns
    width = min((WIDTH - _LEGEND_WIDTH) / max(len(days), 3) - _COLUMN_GAP, 3 / shape)
    height = width * shape
    row_height = max(height, 0.9) + _ROW_GAP
    total = _TOP + len(forecasts) * row_height + 0.1
    figure = Figure(figsize=(WIDTH, total))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.05, WIDTH - 0.05), ylim=(total, 0), autoscale_on=False)
    axes.set_axis_off()
    coast = Path.make_compound_path(*map(Path, backdrop.coast))
    for column, day in enumerate(days):
        left = column * (width + _COLUMN_GAP)
        axes.text(left + width / 2, _TOP - 0.08, f"{day.day:%d %b %Y}", ha="center", color=figure_style.MUTED)
        for row, forecast in enumerate(forecasts):
            top = _TOP + _ROW_GAP + row * row_height
            extent = left, left + width, top + height, top
            axes.imshow(_painted(backdrop, day, forecast), extent=extent, aspect="auto", interpolation="nearest")
            place = Affine2D().translate(0.5, 0.5).scale(width / columns, height / rows).translate(left, top)
            axes.add_artist(
                PathPatch(place.transform_path(coast), fill=False, edgecolor=figure_style.COAST, linewidth=0.25)
            )
            fires = place.transform(np.column_stack([day.fires.columns, day.fires.rows]) / backdrop.stride)
            figure_style.mark_fires(axes, fires[:, 1], fires[:, 0], size=3)
            if forecast.name not in day.own:
                axes.text(left + width / 2, top + height / 2, "no map", ha="center", backgroundcolor="white")
    for row, forecast in enumerate(forecasts):
        top = _TOP + _ROW_GAP + row * row_height
        axes.text(0, top - 0.07, short(forecast.title, 80), weight="bold")
        _colour_key(axes, forecast, len(days) * (width + _COLUMN_GAP) + 0.08, top, row_height - _ROW_GAP)
    return figure


def _painted(backdrop: Backdrop, day: ScoredDay, forecast: Forecast) -> np.ndarray:
    if forecast.name not in day.own:
        return backdrop.colours
    picture = rgba_of(day.own[forecast.name].picture)
    return np.where(picture[..., 3:] > 0, picture[..., :3], backdrop.colours)


def _colour_key(axes: Axes, forecast: Forecast, left: float, top: float, height: float) -> None:
    limits = forecast.meaning.colour_limits
    extent = left, left + 0.13, top + height, top
    axes.imshow(
        figure_style.danger_colours(len(limits) + 1)[::-1, None], extent=extent, aspect="auto", interpolation="nearest"
    )
    for step, limit in list(enumerate(limits, 1))[:: 1 if len(limits) < 7 else 2]:
        level = top + height * (1 - step / (len(limits) + 1))
        axes.text(left + 0.17, level, f"{limit:.3g}", size=8, va="center", color=figure_style.MUTED)
