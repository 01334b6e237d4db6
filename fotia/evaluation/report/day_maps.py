"""What the report's map viewer shows: every day's pictures and fires, within a budget of bytes."""

import base64
from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd

from fotia.datacube.readers.districts import Districts
from fotia.datacube.readers.settings import Zones
from fotia.evaluation.daily.scoring import ScoredDay
from fotia.evaluation.daily.thumbnails import Levels, deflated, levels_of, stride_for
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.map_figure import class_numbers
from fotia.evaluation.number_lists import number_key
from fotia.evaluation.report.map_sheet import colour_scale
from fotia.evaluation.report.tabulation import size_column
from fotia.evaluation.season.caveats import count_of
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.season.scored import Season
from fotia.viewer.colours import as_hex
from fotia.viewer.geography import fire_shape, geography
from fotia.viewer.ground import ground_of
from fotia.viewer.places import read_places
from fotia.viewer.settings import Gazetteer


def day_maps(evaluation: Evaluation) -> dict[str, Any]:
    """All but the pictures, which it names by their numbers."""
    season = evaluation.season
    leader = evaluation.verdict.leader
    names = sorted(season.forecasts, key=lambda name: name != leader)
    numbers = {picture: number for number, picture in enumerate(_distinct_pictures(season))}
    measured = {(row["forecast"], row["date"].date()): row for row in evaluation.days.to_dict("records")}
    fires = _fire_records(evaluation, names)
    days = []
    for day in season.days:
        maps = [
            {"picture": numbers[name, day.own[name].picture], "text": _caption(measured[name, day.day], season)}
            if name in day.own
            else {"text": f"No map. {day.missing[name]}"}
            for name in names
        ]
        shown = [fires[str(day.day), number] | shape for number, shape in enumerate(_fire_shapes(day))]
        pixels = int(day.fires.on_mask.sum())
        days.append({"date": str(day.day), "text": _day_text(day), "pixels": pixels, "fires": shown, "maps": maps})
    return {
        "geography": _geography(season),
        "area": season.settings.verdict_area,
        "sizeHeading": size_column(evaluation)[1].heading,
        "forecasts": [_colour_key(season.forecasts[name]) for name in names],
        "regions": _region_results(evaluation, names),
        "firstDay": str(most_fire_first(season.days_of(leader))[0].day),
        "days": days,
    }


def day_pictures(season: Season, most_bytes: float) -> dict[str, Any]:
    """As text. Where they do not fit they keep only their colour steps, and then are thinned until they do."""
    pictures = _distinct_pictures(season)
    grid_shape = season.cube.grid.shape
    first_stride = stride = stride_for(grid_shape)
    fitted = [picture for _, picture in pictures]

    def excess() -> float:
        return sum(map(len, fitted)) * 4 / 3 / most_bytes

    has_values = excess() <= 1
    if not has_values:
        steps = {name: _step_of_level(forecast) for name, forecast in season.forecasts.items()}
        fitted = [deflated(steps[name].take(levels_of(picture, grid_shape))) for name, picture in pictures]
    unthinned = fitted
    while excess() > 1 and stride < max(grid_shape):
        stride = max(stride + 1, round(stride * sqrt(excess())))
        kept = np.ix_(*(np.arange(0, size, stride) // first_stride for size in grid_shape))
        fitted = [deflated(levels_of(picture, grid_shape)[kept]) for picture in unthinned]
    rows, columns = (ceil(size / stride) for size in grid_shape)
    codes = [base64.b64encode(picture).decode() for picture in fitted]
    return {"rows": rows, "columns": columns, "stride": stride, "hasValues": has_values, "codes": codes}


def most_fire_first(days: list[ScoredDay]) -> list[ScoredDay]:
    """By their fire pixels, and then by the sizes that the cube records."""
    return sorted(days, key=lambda day: (-day.fires.on_mask.sum(), -day.fires.recorded[day.fires.on_mask].sum()))


def _geography(season: Season) -> dict[str, Any]:
    grid = season.cube.grid
    settings = season.settings
    districts = places = None
    if settings.regions:
        districts = Districts.read(Zones(file=settings.regions, field=settings.region_field), grid)
    if settings.places:
        places = read_places(Gazetteer(file=settings.places), grid)
    return geography(grid, ground_of(season.cube, season.days[-1].day, districts), districts, places)


def _colour_key(forecast: Forecast) -> dict[str, Any]:
    scale = colour_scale(forecast)
    limits = [f"{limit:.3g}" for limit in scale.limits]
    between = [f"{low} to {high}" for low, high in zip(limits, limits[1:], strict=False)]
    labels = class_numbers(scale.limits) or [f"below {limits[0]}", *between, f"{limits[-1]} and up"]
    steps, values = Levels(scale.limits).described()
    return {
        "name": forecast.name,
        "title": forecast.title,
        "quantity": scale.title,
        "colours": as_hex(scale.colours),
        "labels": labels,
        "steps": steps,
        "values": values,
    }


def _step_of_level(forecast: Forecast) -> np.ndarray:
    """Both count from 1, and 0 stays a cell without a value."""
    steps, _ = Levels(forecast.meaning.colour_limits).described()
    return np.array([0, *(step + 1 for step in steps)], np.uint8)


def _distinct_pictures(season: Season) -> list[tuple[str, bytes]]:
    """Each with its forecast's name."""
    pictures = ((name, day.own[name].picture) for name in season.forecasts for day in season.days_of(name))
    return list(dict.fromkeys(pictures))


def _fire_shapes(day: ScoredDay) -> list[dict[str, Any]]:
    fires = day.fires
    pixels_of = pd.Series(fires.fire).groupby(fires.fire).indices
    return [fire_shape(fires.rows[pixels], fires.columns[pixels]) for _, pixels in sorted(pixels_of.items())]


def _fire_records(evaluation: Evaluation, names: list[str]) -> dict[tuple[str, int], dict[str, Any]]:
    """By date and number. Outcomes are read from the table of fires, so the maps and the tables cannot differ."""
    size, _ = size_column(evaluation)
    has_cover = evaluation.season.cube.profile.land_cover is not None
    records: dict[tuple[str, int], dict[str, Any]] = {}
    for row in evaluation.tables["fires"].to_dict("records"):
        about = {"id": str(row["fire"]), "pixels": row["pixels"], "size": round(row[size], 1)}
        about |= {
            "cover": row["land_cover"] if has_cover else "",
            "region": row["region"],
            "results": [None] * len(names),
        }
        record = records.setdefault((row["date"], row["fire"]), about)
        rank = None if np.isnan(row["top_percent"]) else float(f"{row['top_percent']:.2g}")
        record["results"][names.index(row["forecast"])] = [row["outcome"], rank]
    return records


def _region_results(evaluation: Evaluation, names: list[str]) -> dict[str, Any]:
    """By region: how many of all the days' fire pixels it has, and the share of them that each forecast caught."""
    if "by_region" not in evaluation.tables:
        return {}
    column = f"recall_top_{number_key(evaluation.season.settings.verdict_area)}"
    results = {}
    for region, rows in evaluation.tables["by_region"].groupby("region"):
        shares = rows.set_index("forecast")[column].reindex(names)
        caught = [None if np.isnan(share) else round(share, 3) for share in shares]
        results[str(region)] = {"pixels": int(rows.fire_pixels.max()), "caught": caught}
    return results


def _day_text(day: ScoredDay) -> str:
    if not day.fires.rows.size:
        return "no fire" if day.fires.is_quiet else "no fire seen"
    return f"{count_of(int(day.fires.fire.max()) + 1, 'fire')}, {count_of(day.fires.rows.size, 'fire pixel')}"


def _caption(row: dict[Any, Any], season: Season) -> str:
    area = season.settings.verdict_area
    sentences = []
    if row["fire_pixels"]:
        sentences.append(f"Its top {area:g}% holds {row[f'recall_top_{number_key(area)}']:.0%} of the fire pixels.")
    if not np.isnan(row["flagged_share"]):
        fires = f" and {row['recall']:.0%} of the fire pixels" if row["fire_pixels"] else ""
        sentences.append(f"It flags {row['flagged_share']:.0%} of the land{fires}.")
    return " ".join(sentences)
