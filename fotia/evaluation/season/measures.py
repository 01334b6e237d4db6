"""A forecast's figures for the season, on all the days and cells that it covers."""

import numpy as np

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.pooled import pooled_areas
from fotia.evaluation.season.scored import Season, View


def season_measures(season: Season, name: str) -> dict[str, Estimate]:
    """Keyed as in summary.json, with `/` between its levels."""
    view, ratio = season.view(name), season.bootstrap.ratio
    pixels, flagged, cells = view["fire_pixels"], view["flagged"], view["cells"]
    return {
        **recall_percentiles(season, view),
        "recall": ratio(view["hits"], pixels),
        "flagged_share": ratio(flagged, cells),
        "flagged_share_on_fire_days": ratio(flagged * (pixels > 0), cells * (pixels > 0)),
        "precision": ratio(view["hits"], flagged),
        "hit_rate": ratio(view["fires_hit"], view["fires"]),
        **equal_area_measures(season, view),
        **pooled_areas([day.own[name] for day in view.days], season.bootstrap),
        **no_fire_measures(season, name),
        **_brier_measures(season, name, view),
    }


def season_counts(season: Season, name: str) -> dict[str, float]:
    view = season.view(name)
    on_mask = sum(int(day.fires.on_mask.sum()) for day in season.days)
    return {
        "days": len(view.days),
        "fire_days": int(np.count_nonzero(view["fire_pixels"])),
        "no_fire_days": sum(day.fires.is_quiet for day in view.days),
        "days_without_map": len(season.days) - len(view.days),
        "fire_pixels": int(view["fire_pixels"].sum()),
        "fire_pixels_off_mask": sum(day.fires.rows.size for day in season.days) - on_mask,
        "fire_pixels_without_forecast": on_mask - int(view["fire_pixels"].sum()),
        "fires": int(view["fires"].sum()),
        "fires_hit": np.nan if np.isnan(hit := view["fires_hit"].sum()) else int(hit),
    }


def recall_percentiles(season: Season, view: View) -> dict[str, Estimate]:
    percentiles = season.settings.percentiles
    daily = view["hits"] / np.where(view["fire_pixels"] > 0, view["fire_pixels"], np.nan)
    estimates = zip(percentiles, season.bootstrap.percentiles(daily, percentiles), strict=True)
    return {f"recall_percentiles/{number_key(percentile)}": estimate for percentile, estimate in estimates}


def equal_area_measures(season: Season, view: View) -> dict[str, Estimate]:
    """Recall in each day's top share of the land: pooled over fire pixels, and with every fire weighing the same."""
    keys, ratio = [number_key(area) for area in season.settings.all_areas], season.bootstrap.ratio
    by_pixel = {f"recall_at_area/{key}": ratio(view[f"caught_{key}"], view["fire_pixels"]) for key in keys}
    return by_pixel | {f"recall_per_fire_at_area/{k}": ratio(view[f"fires_caught_{k}"], view["fires"]) for k in keys}


def no_fire_measures(season: Season, name: str) -> dict[str, Estimate]:
    days = season.days_of(name)
    quiet = np.array([day.fires.is_quiet for day in days])
    skewness, undecided, flagged, cells = np.array(
        [(own.skewness, own.undecided, own.flagged, own.cells) for own in (day.own[name] for day in days)]
    ).T
    return {
        "no_fire/skewness": season.bootstrap.percentiles(np.where(quiet, skewness, np.nan), [50])[0],
        "no_fire/noise": season.bootstrap.ratio(undecided * quiet, cells * quiet),
        "no_fire/flagged_share": season.bootstrap.ratio(flagged * quiet, cells * quiet),
    }


def _brier_measures(season: Season, name: str, view: View) -> dict[str, Estimate]:
    """Skill is 1 - Brier / the reference's Brier: against the scored days' own fire rate, and against climatology."""
    errors, ratio = view["squared_error"], season.bootstrap.ratio
    if np.isnan(errors).any():
        return {}
    rate = view["fire_pixels"].sum() / view["cells"].sum()
    constant = rate**2 * view["cells"] + (1 - 2 * rate) * view["fire_pixels"]
    measures = {"brier": ratio(errors, view["cells"]), "brier_skill_over_constant": ratio(constant - errors, constant)}
    for other, forecast in season.forecasts.items():
        if forecast.kind == "climatology" and other != name:
            own, reference = season.view(name, [other])["squared_error"], season.view(other, [name])["squared_error"]
            measures["brier_skill"] = ratio(reference - own, reference)
    return measures
