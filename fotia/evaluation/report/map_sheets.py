"""Sheets of maps, a row for each forecast and a column for each day, and the choice of those days."""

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
from fotia.evaluation.report.charts import WIDTH, short
from fotia.evaluation.season.scored import Season

_NO_FIRE_DAYS, _FIRE_DAYS, _MOST_CHOSEN_DAYS, _MOST_ROWS = 6, 4, 11, 8
# In inches.
_LEGEND_WIDTH, _ROW_GAP, _COLUMN_GAP, _TOP = 0.95, 0.3, 0.05, 0.3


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


def days_to_show(season: Season, leader: str) -> tuple[list[ScoredDay], list[ScoredDay]]:
    """The no-fire days and fire days named in the settings, or else representative ones.

    Those are no-fire days spread evenly from the leader's calmest map to its most alarmed, and the worst fire days.
    """
    named = set(parse_days(season.settings.show_days))
    quiet = sorted((d for d in season.days_of(leader) if d.fires.is_quiet), key=lambda day: day.own[leader].mean)
    quiet = [quiet[round(place)] for place in np.linspace(0, len(quiet) - 1, min(len(quiet), _NO_FIRE_DAYS))]
    burning = sorted(
        (d for d in season.days_of(leader) if d.fires.is_fire_day), key=lambda day: -day.fires.on_mask.sum()
    )
    chosen = [day for day in season.days if day.day in named]
    quiet = [day for day in chosen if day.fires.is_quiet] or quiet
    burning = [day for day in chosen if not day.fires.is_quiet] or burning[:_FIRE_DAYS]
    quiet, burning = (sorted(days[:_MOST_CHOSEN_DAYS], key=lambda day: day.day) for days in (quiet, burning))
    return quiet, burning


def map_sheet(season: Season, backdrop: Backdrop, days: Sequence[ScoredDay]) -> Figure:
    """One axes in inches holds every map, which draws many times faster than an axes for each."""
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
    limits = forecast.reading.colour_limits
    extent = left, left + 0.13, top + height, top
    axes.imshow(
        figure_style.danger_colours(len(limits) + 1)[::-1, None], extent=extent, aspect="auto", interpolation="nearest"
    )
    for step, limit in list(enumerate(limits, 1))[:: 1 if len(limits) < 7 else 2]:
        level = top + height * (1 - step / (len(limits) + 1))
        axes.text(left + 0.17, level, f"{limit:.3g}", size=8, va="center", color=figure_style.MUTED)
