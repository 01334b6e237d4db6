"""Where and when a forecast did well: by season, month, land cover and region, and fire by fire."""

from collections import defaultdict

import numpy as np
import pandas as pd

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.scored import Season

_SQUARE_KM_PER_SQUARE_DEGREE = 111.195**2


def pixel_table(season: Season) -> pd.DataFrame:
    """A row for every fire pixel and forecast; the forecast's columns are NaN where it did not score the pixel."""
    grid = season.cube.grid
    days = season.days
    area = season.settings.verdict_area
    sizes = [day.fires.rows.size for day in days]
    kept = "rows", "columns", "fire", "on_mask", "recorded"
    fires = {name: np.concatenate([getattr(day.fires, name) for day in days]) for name in kept}
    lon, lat = grid.lonlat(fires.pop("rows"), fires.pop("columns"))
    cell = abs(grid.transform.a * grid.transform.e)
    metres = grid.crs.axis_info[0].unit_conversion_factor
    in_km2 = _SQUARE_KM_PER_SQUARE_DEGREE * np.cos(np.radians(lat)) if grid.crs.is_geographic else metres**2 / 1e6
    places = {
        "date": np.repeat([str(day.day) for day in days], sizes),
        "season": np.repeat([str(season.years[day.day]) for day in days], sizes),
        "month": np.repeat([f"{day.day:%Y-%m}" for day in days], sizes),
        "land_cover": np.array([name for day in days for name in day.fire_places[0]], str),
        "region": np.array([name for day in days for name in day.fire_places[1]], str),
    }
    pixels = pd.DataFrame(places | fires).assign(lon=lon, lat=lat, area_km2=cell * in_km2)
    tables = []
    for name in season.forecasts:
        by_day = [
            [own.scores, own.is_flagged, own.caught([area])[0], 100 * (own.above + own.tied / 2) / own.cells]
            if (own := day.own.get(name))
            else np.full((4, size), np.nan)
            for day, size in zip(days, sizes, strict=True)
        ]
        score, flagged, caught, top = np.concatenate(by_day, axis=1)
        tables.append(pixels.assign(forecast=name, score=score, flagged=flagged, caught=caught, top_percent=top))
    return pd.concat(tables, ignore_index=True)


def breakdown_table(season: Season, pixels: pd.DataFrame, by: str) -> pd.DataFrame:
    """By `season`, `month`, `land_cover` or `region`. The top share is the whole map's, not the group's."""
    land: dict[tuple[str, str], np.ndarray] = {}
    for name, forecast in season.forecasts.items():
        flagging = [1, np.nan if forecast.meaning.threshold is None else 1]
        land |= {(name, group): counts * flagging for group, counts in sorted(_land(season, name, by).items())}
    index = pd.MultiIndex.from_tuples(land, names=["forecast", by])
    cells, flagged = np.array(list(land.values())).T
    scored = pixels[pixels.score.notna()]
    groups = scored.groupby(["forecast", by])
    means = groups[["flagged", "caught"]].mean().reindex(index)
    by_fire = scored.groupby(["forecast", by, "date", "fire"]).caught.mean().groupby(["forecast", by])
    area = number_key(season.settings.verdict_area)
    table = {
        "fire_pixels": groups.size().reindex(index, fill_value=0),
        "recall": means.flagged,
        "flagged_share": flagged / np.where(cells > 0, cells, np.nan),
        f"recall_top_{area}": means.caught,
        "fires": by_fire.size().reindex(index, fill_value=0),
        f"recall_per_fire_top_{area}": by_fire.mean().reindex(index),
    }
    return pd.DataFrame(table)[cells > 0].reset_index()


def fire_table(pixels: pd.DataFrame) -> pd.DataFrame:
    """A row for every fire and forecast. A fire is caught when at least half of it lies in the day's top share."""
    fires = pixels.groupby(["forecast", "date", "fire"], sort=False).agg(
        lon=("lon", "mean"),
        lat=("lat", "mean"),
        region=("region", "first"),
        land_cover=("land_cover", "first"),
        pixels=("lon", "size"),
        area_km2=("area_km2", "sum"),
        recorded=("recorded", "sum"),
        highest_score=("score", "max"),
        top_percent=("top_percent", "min"),
        recall=("flagged", "mean"),
        caught_share=("caught", "mean"),
        on_mask=("on_mask", "any"),
    )
    outcomes = {
        "off the mask": ~fires.pop("on_mask"),
        "no forecast": fires.highest_score.isna(),
        "caught": fires.caught_share >= 0.5,
    }
    return fires.assign(outcome=np.select(list(outcomes.values()), list(outcomes), "missed")).reset_index()


def _land(season: Season, name: str, by: str) -> dict[str, np.ndarray]:
    """Cell-days, and flagged ones, of each group."""
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    by_zone: dict[tuple[str, ...], np.ndarray] = {}
    for day in season.days_of(name):
        counts = day.own[name].zone_cells.astype(float)
        if by in ("season", "month"):
            period = str(season.years[day.day]) if by == "season" else f"{day.day:%Y-%m}"
            totals[period] += counts.sum(axis=0)
        else:
            covers, regions = day.zone_places
            groups = tuple(regions if by == "region" else covers)
            by_zone[groups] = by_zone.get(groups, 0) + counts
    for groups, zones in by_zone.items():
        for group, counts in zip(groups, zones, strict=True):
            totals[group] += counts
    return totals
