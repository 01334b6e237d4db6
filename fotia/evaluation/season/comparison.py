"""Forecasts side by side at equal area, always on the same days and cells."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.measures import figures_of
from fotia.evaluation.season.scored import Season
from fotia.evaluation.season.view import View

CURVE_AREAS = np.concatenate([[0, 0.1, 0.25, 0.5], np.arange(1, 101)])


@dataclass(frozen=True)
class Pair:
    """Two forecasts on what both cover."""

    season: Season
    first: View
    second: View

    @classmethod
    def of(cls, season: Season, first: str, second: str) -> "Pair":
        return cls(season, season.view(first, [second]), season.view(second, [first]))

    def difference(self, area: float, per_fire: bool = False) -> Estimate:
        """The first's recall at that area less the second's, both resampled on the same days."""
        part, whole = ("fires_caught", "fires") if per_fire else ("caught", "fire_pixels")
        part = f"{part}_{number_key(area)}"
        return self.season.bootstrap.ratio(self.first[part] - self.second[part], self.first[whole]).estimate()


def recall_at(season: Season, view: View, area: float) -> Estimate:
    return season.bootstrap.ratio(view[f"caught_{number_key(area)}"], view["fire_pixels"]).estimate()


def finding(difference: Estimate) -> str:
    if np.isnan(difference.low):
        return "too few fire days"
    # Sums of tied shares differ in their last digits even where two forecasts rank alike.
    return "better" if difference.low > 1e-9 else "worse" if difference.high < -1e-9 else "no clear difference"


def contenders(season: Season) -> tuple[str, str | None]:
    """The forecast that the verdict is about, and its reference: the named one, a baseline, or the runner-up."""
    forecasts = season.forecasts
    area = season.settings.verdict_area
    baselines = [name for name, forecast in forecasts.items() if forecast.is_baseline]
    reference = season.settings.reference or next(iter(baselines), None)
    others = [name for name in forecasts if name != reference]
    if not others:
        return next(iter(forecasts)), None
    candidates = [name for name in others if forecasts[name].kind in ("model", "maps")] or others

    def merit(name: str) -> float:
        alone = reference is None
        lead = (
            recall_at(season, season.view(name), area)
            if alone
            else Pair.of(season, name, str(reference)).difference(area)
        )
        return float(np.nan_to_num(lead.value, nan=-np.inf))

    leader, *rest = sorted(candidates, key=merit, reverse=True)
    return leader, reference or next(iter(rest), None)


def differences_table(season: Season, leader: str) -> pd.DataFrame:
    """Every pair at every area, the leader's first. An ensemble's members are only set against the leader."""
    names = sorted(season.forecasts, key=lambda name: name != leader)
    rows = []
    for first, second in combinations(names, 2):
        if first != leader and "member" in (season.forecasts[first].kind, season.forecasts[second].kind):
            continue
        pair = Pair.of(season, first, second)
        shared = len(pair.first.days), int(pair.first["fire_pixels"].sum())
        for area in season.settings.all_areas:
            for counted in ("pixels", "fires"):
                difference = pair.difference(area, per_fire=counted == "fires")
                rows.append((first, second, area, counted, *difference, finding(difference), *shared))
    columns = ["forecast", "against", "area", "counting", "difference", "low", "high", "finding", "days", "fire_pixels"]
    return pd.DataFrame(rows, columns=columns)


def common_views(season: Season) -> dict[str, View]:
    """Each forecast on the days and cells that all of them cover."""
    return {name: season.view(name, list(season.forecasts)) for name in season.forecasts}


def common_measures(season: Season) -> dict[str, dict[str, Estimate]]:
    figures = {name: figures_of(view, only_common=True) for name, view in common_views(season).items()}
    return {name: {key: figure.estimate() for key, figure in own.items()} for name, own in figures.items()}


def recall_curve(view: View) -> np.ndarray:
    """Pooled recall at each of CURVE_AREAS."""
    caught = sum((np.nansum(ranks.caught(CURVE_AREAS), axis=1) for ranks in view.ranks), np.zeros(CURVE_AREAS.size))
    return caught / (view["fire_pixels"].sum() or np.nan)


def curve_table(season: Season) -> pd.DataFrame:
    curves = (
        pd.DataFrame({"forecast": name, "area": CURVE_AREAS, "recall": recall_curve(view)})
        for name, view in common_views(season).items()
    )
    return pd.concat(curves, ignore_index=True)
