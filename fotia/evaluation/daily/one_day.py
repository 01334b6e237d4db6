"""One day's measures: a row of days.csv."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from fotia.datacube.cube import Cube
from fotia.evaluation.daily.day_statistics import DayStatistics, FireRanks, day_statistics
from fotia.evaluation.daily.observed import FirePixels, fire_pixels
from fotia.evaluation.forecast import ValueMeaning
from fotia.evaluation.number_lists import number_key


def score_day(
    cube: Cube, day: date, scores: np.ndarray, threshold: float = 0.5, areas: Sequence[float] = (1, 5, 10, 20)
) -> dict[str, float] | None:
    """The measures of a (y, x) map against the day's fires, NaN where undefined; None if the fires are not known."""
    observed = cube.fires(day)
    if observed is None:
        return None
    cells = np.flatnonzero(cube.mask(day))
    fires, unknown = fire_pixels(day, observed, cells)
    values = scores.take(cells).astype(np.result_type(scores, np.float32))
    values[unknown] = np.nan
    return day_measures(day_statistics(values, fires, ValueMeaning(threshold)), fires, areas)


def day_counts(ranks: FireRanks, fires: FirePixels, areas: Sequence[float]) -> dict[str, float]:
    """Counts that add up over days. A fire is hit when any of its pixels is flagged."""
    scored = ranks.scored
    fire = fires.fire[scored]
    flagged = ranks.is_flagged[scored]
    caught = ranks.caught(areas)[:, scored]
    has_threshold = not np.isnan(ranks.flagged)
    counts: dict[str, float] = {
        "cells": ranks.cells,
        "flagged": ranks.flagged,
        "squared_error": ranks.squared_error,
        "fire_pixels": fire.size,
        "hits": flagged.sum() if has_threshold else np.nan,
        "fires": int(np.count_nonzero(np.bincount(fire))),
        "fires_hit": int(np.count_nonzero(np.bincount(fire, flagged))) if has_threshold else np.nan,
    }
    for area, pixels, whole_fires in zip(areas, caught.sum(axis=1), caught @ fires.weights(scored), strict=True):
        counts[f"caught_{number_key(area)}"] = pixels
        counts[f"fires_caught_{number_key(area)}"] = whole_fires
    return counts


def day_measures(statistics: DayStatistics, fires: FirePixels, areas: Sequence[float]) -> dict[str, float]:
    counts = day_counts(statistics, fires, areas)
    pixels = counts["fire_pixels"]
    cells = statistics.cells
    keys = [number_key(area) for area in areas]
    return {
        "fire_pixels": pixels,
        "recall": _share(counts["hits"], pixels),
        "flagged_share": _share(statistics.flagged, cells),
        "skewness": statistics.skewness,
        "noise": _share(statistics.undecided, cells),
        "mean": statistics.mean,
        "precision": _share(counts["hits"], statistics.flagged),
        "auroc": _auroc(statistics),
        **{f"recall_top_{key}": _share(counts[f"caught_{key}"], pixels) for key in keys},
        "fires": counts["fires"],
        "fires_hit": counts["fires_hit"],
        "cells": cells,
        "unknown_cells": fires.unknown_cells,
        "fire_pixels_off_mask": int((~fires.on_mask).sum()),
        "fire_pixels_without_forecast": int(fires.on_mask.sum()) - pixels,
        "no_fire_day": fires.is_quiet,
        **{f"recall_per_fire_top_{key}": _share(counts[f"fires_caught_{key}"], counts["fires"]) for key in keys},
    }


def _auroc(ranks: FireRanks) -> float:
    """The Mann-Whitney statistic, exact from the fire pixels' mid-ranks."""
    pixels = int(ranks.scored.sum())
    others_above = np.nansum(ranks.above + ranks.tied / 2) - pixels**2 / 2
    return 1 - _share(others_above, pixels * (ranks.cells - pixels))


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
