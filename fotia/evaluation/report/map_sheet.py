"""A sheet of maps: a row for each forecast and a column for each day."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fotia.base.days import parse_days
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.figure_style import StyledFigure
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.map_figure import Basemap, ColourScale, axes_in_inches, mark_fire_pixels
from fotia.evaluation.report.chart_style import WIDTH, line_styles, short
from fotia.evaluation.season.scored import Season
from fotia.viewer.colours import MUTED, danger_colours

_MOST_COLUMNS = 11
_MOST_ROWS = 8
# A panel has this many pixels to an inch, if the grid has so many cells.
_PANEL_DPI = 260
_SMALL_TEXT = 7.5
# In inches.
_LEFT = 0.5
_RIGHT = 0.95
_TOP = 0.25
_BOTTOM = 0.55
_ROW_GAP = 0.3
_CAPTION = 0.16
_COLUMN_GAP = 0.05
_TALLEST_PANEL = 3
_SHORTEST_BAR = 0.9
# A narrower panel has short words above it.
_ROOMY_PANEL = 1.35


def named_days(season: Season, quiet: bool) -> list[ScoredDay]:
    """The no-fire days, or the others, that the settings ask the figures to show."""
    named = set(parse_days(season.settings.show_days))
    return [day for day in season.days if day.day in named and day.fires.is_quiet == quiet][:_MOST_COLUMNS]


def colour_scale(forecast: Forecast) -> ColourScale:
    limits = forecast.meaning.colour_limits
    if forecast.kind == "index":
        title = short(forecast.title, 18)
    else:
        title = "Daily chance" if forecast.meaning.is_chance else "Score"
    return ColourScale(title, limits, danger_colours(len(limits) + 1))


def map_sheet(season: Season, days: Sequence[ScoredDay]) -> Figure:
    forecasts = [f for f in season.forecasts.values() if not f.is_repeat and f.kind != "climatology"]
    forecasts = forecasts[:_MOST_ROWS] or list(season.forecasts.values())
    widest = (WIDTH - _LEFT - _RIGHT) / max(len(days), 3) - _COLUMN_GAP
    basemap = Basemap(season.cube, days[-1].day, most_pixels=round(widest * _PANEL_DPI))
    width = min(widest, _TALLEST_PANEL / basemap.height_to_width)
    height = width * basemap.height_to_width
    bar_height = max(height, _SHORTEST_BAR)
    tops = _TOP + _ROW_GAP + _CAPTION + np.arange(len(forecasts)) * (bar_height + _ROW_GAP + _CAPTION)
    figure = StyledFigure(figsize=(WIDTH, tops[-1] + bar_height + _BOTTOM))
    is_narrow = width < _ROOMY_PANEL
    date_size = _SMALL_TEXT if is_narrow else 9.5
    for column, day in enumerate(days):
        left = _LEFT + column * (width + _COLUMN_GAP)
        _write(figure, left + width / 2, _TOP, f"{day.day:%d %b %Y}", ha="center", size=date_size, color=MUTED)
        for forecast, top in zip(forecasts, tops, strict=True):
            axes = axes_in_inches(figure, left, top, width, height)
            _draw_panel(axes, basemap, season, day, forecast)
            caption = _caption(day, forecast, season.settings.verdict_area, is_narrow)
            axes.set_title(caption, size=_SMALL_TEXT, weight="normal", color=MUTED, pad=3)
            if column == 0:
                basemap.label_latitudes(axes, 4, _SMALL_TEXT)
                basemap.draw_scale_bar(axes, _SMALL_TEXT)
            if forecast is forecasts[-1]:
                basemap.label_longitudes(axes, 1 if is_narrow else 3, _SMALL_TEXT)
    styles = line_styles(season)
    bar_left = _LEFT + len(days) * (width + _COLUMN_GAP) + 0.2
    for forecast, top in zip(forecasts, tops, strict=True):
        _write(figure, _LEFT, top - _CAPTION - 0.06, "■", color=styles[forecast.name]["color"])
        _write(figure, _LEFT + 0.17, top - _CAPTION - 0.06, short(forecast.title, 80), weight="bold")
        colour_scale(forecast).draw(axes_in_inches(figure, bar_left, top, 0.12, bar_height), _SMALL_TEXT)
    key = basemap.key(with_fires=any(day.fires.rows.size for day in days))
    figure.legend(handles=key, loc="lower left", bbox_to_anchor=(0.04, 0), ncols=len(key), fontsize=8.5)
    return figure


def _draw_panel(axes: Axes, basemap: Basemap, season: Season, day: ScoredDay, forecast: Forecast) -> None:
    values = None
    if forecast.name in day.own:
        mask = season.cube.mask(day.day)
        on_mask = forecast.source.values(day.day)
        values = np.full(mask.shape, np.nan, on_mask.dtype)
        values[mask] = on_mask
    basemap.draw(axes, values, colour_scale(forecast), line_width=0.2)
    mark_fire_pixels(axes, day.fires.rows, day.fires.columns, size=2.5)


def _caption(day: ScoredDay, forecast: Forecast, area: float, is_narrow: bool) -> str:
    if forecast.name not in day.own:
        return "no map"
    own = day.own[forecast.name]
    if day.fires.is_quiet:
        return "constant" if np.isnan(own.skewness) else f"{'skew' if is_narrow else 'skewness'} {own.skewness:.2f}"
    caught = f"{np.nansum(own.caught([area])):.0f}"
    scored = own.scored.sum()
    return f"{caught}/{scored} pixels" if is_narrow else f"top {area:g}%: {caught} of {scored} fire pixels"


def _write(figure: Figure, left: float, top: float, text: str, **style: Any) -> None:
    wide, tall = figure.get_size_inches()
    figure.text(left / wide, 1 - top / tall, text, **style)
