"""The paper's tables, and those that come from the days' histograms."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fotia.base.days import describe_days, runs_of
from fotia.evaluation.daily.day_statistics import CHANCE_EDGES, HISTOGRAM_EDGES
from fotia.evaluation.daily.one_day import day_measures
from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.bootstrap import Estimate
from fotia.evaluation.season.scored import Season

Measures = Mapping[str, Mapping[str, Estimate]]


def days_table(season: Season) -> pd.DataFrame:
    areas = season.settings.all_areas
    rows = (
        {"forecast": name, "date": day.day}
        | day_measures(day.own[name], day.fires, areas)
        | {"seen_in": forecast.seen_years.get(day.day.year, "")}
        for name, forecast in season.forecasts.items()
        for day in season.days_of(name)
    )
    return pd.DataFrame(rows).astype({"date": "datetime64[s]", "fires_hit": "Int64"})


def long_table(measures: Measures) -> pd.DataFrame:
    rows = [(name, key, *estimate) for name, own in measures.items() for key, estimate in own.items()]
    return pd.DataFrame(rows, columns=["forecast", "measure", "value", "low", "high"])


def percentile_table(season: Season, measures: Measures) -> pd.DataFrame:
    columns = {f"P{key}": f"recall_percentiles/{key}" for key in map(number_key, season.settings.percentiles)}
    columns["flagged_share"] = "flagged_share_on_fire_days"
    rows = ({"forecast": name} | {c: own[key].value for c, key in columns.items()} for name, own in measures.items())
    return pd.DataFrame(rows)


def sample_table(season: Season) -> pd.DataFrame:
    """The models' scores on their 2:1 test samples, as training measured them: the fire class, then the other."""
    scored = {name: f.test_scores for name, f in season.forecasts.items() if any(f.test_scores.values())}
    columns = ["recall", "precision", "f1", "auroc", "auprc", "no_fire_recall", "no_fire_precision", "no_fire_f1"]
    table = pd.DataFrame([[scores.get(key) for key in columns] for scores in scored.values()], list(scored), columns)
    return table.astype(float).rename_axis("forecast").reset_index()


def ranking_table(season: Season, measures: Measures, common: Measures) -> pd.DataFrame:
    """The models' values and places (1 is best) by the test set and by the daily maps.

    A recipe's values are the mean over its seeds, and `_sd` their standard deviation.
    """
    models = [name for name, forecast in season.forecasts.items() if forecast.kind in ("model", "seed")]
    samples = sample_table(season).set_index("forecast").reindex(models)
    area = number_key(season.settings.verdict_area)
    names = samples.index
    at_area = "recall_at_area", "recall_per_fire_at_area", "recall_per_fire_at_season_area"
    values = {
        "test_f1": samples.f1,
        "test_recall": samples.recall,
        "daily_recall": percentile_table(season, measures).set_index("forecast").filter(regex="^P").mean(axis=1),
        **{key: {name: common[name][f"{key}/{area}"].value for name in names} for key in at_area},
        "no_fire_skewness": {name: measures[name]["no_fire/skewness"].value for name in names},
    }
    recipes = names.map(lambda name: season.forecasts[name].recipe or name)
    runs = pd.DataFrame(values, names, dtype=float).groupby(recipes, sort=False)
    means = runs.mean()
    places = means.rank(ascending=False, method="min").astype("Int64").add_suffix("_rank")
    return pd.concat([means, places, runs.std().add_suffix("_sd")], axis=1).assign(seeds=runs.size()).reset_index()


def seed_table(season: Season, measures: Measures) -> pd.DataFrame:
    """How each measure of a recipe varies between its seeds."""
    rows = [
        (name, key, estimate.value)
        for name, runs in season.contenders.items()
        for run in runs
        for key, estimate in measures[run].items()
        if len(runs) > 1
    ]
    values = pd.DataFrame(rows, columns=["forecast", "measure", "value"]).astype({"value": float})
    runs = values.groupby(["forecast", "measure"], sort=False).value
    return runs.agg(seeds="count", mean="mean", sd="std", lowest="min", highest="max").reset_index()


def no_fire_histogram_table(season: Season) -> pd.DataFrame:
    """The share of the land in each bin of value / scale, over all no-fire days."""
    rows = []
    for name in season.forecasts:
        if quiet := [day.own[name].histogram for day in season.days_of(name) if day.fires.is_quiet]:
            shares = np.sum(quiet, axis=0) / np.sum(quiet)
            rows += [(name, *row) for row in zip(HISTOGRAM_EDGES, HISTOGRAM_EDGES[1:], shares, strict=False)]
    return pd.DataFrame(rows, columns=["forecast", "from", "to", "land_share"])


def class_table(season: Season) -> pd.DataFrame:
    """For each danger class: its share of the land, its share of the fire pixels, and the second over the first."""
    rows = []
    for name, forecast in season.forecasts.items():
        if limits := forecast.meaning.class_limits:
            days = [day.own[name] for day in season.days_of(name)]
            cells = np.sum([day.class_cells for day in days], axis=0)
            classes = [np.digitize(day.scores[day.scored], np.array(limits, day.scores.dtype)) for day in days]
            fires = np.bincount(np.concatenate(classes), minlength=cells.size)
            shares = cells / cells.sum(), fires, fires / (fires.sum() or np.nan)
            rows += [(name, *row) for row in zip(range(1, cells.size + 1), [np.nan, *limits], *shares, strict=True)]
    table = pd.DataFrame(rows, columns=["forecast", "class", "from", "land_share", "fire_pixels", "fire_share"])
    return table.assign(times_average=table.fire_share / table.land_share.where(table.land_share > 0))


def reliability_table(season: Season) -> pd.DataFrame:
    """For real probabilities: the mean forecast chance in each bin, beside how often its cells burned."""
    rows = []
    for name in season.forecasts:
        bins = np.sum([day.own[name].reliability for day in season.days_of(name)], axis=0)
        for start, (cells, chances, fires) in zip(CHANCE_EDGES, bins, strict=False):
            if cells:
                rows.append((name, start, int(cells), int(fires), chances / cells, fires / cells))
    return pd.DataFrame(rows, columns=["forecast", "from", "cells", "fire_pixels", "forecast_chance", "observed_rate"])


def input_gap_table(season: Season) -> pd.DataFrame:
    rows = [(name, str(day.day), gap) for day in season.days for name, gaps in day.input_gaps.items() for gap in gaps]
    return pd.DataFrame(rows, columns=["forecast", "date", "input"])


def left_out_table(season: Season) -> pd.DataFrame:
    """Runs of days that were asked for and not scored, for all forecasts or for one."""
    held = set(season.cube.days)
    known = {day.day for day in season.days}
    causes = {
        "": {
            day: "Its fires are not known." if day in held else "The cube does not hold it."
            for day in season.wanted
            if day not in known
        }
    }
    for name in (forecast.name for forecast in season.asked if forecast.kind != "subset"):
        causes[name] = {day.day: day.missing[name] for day in season.days if name in day.missing}
    rows = [
        (name, describe_days(run), len(run), " ".join(list(dict.fromkeys(days[day] for day in run))[:2]))
        for name, days in causes.items()
        for run in runs_of(days)
    ]
    return pd.DataFrame(rows, columns=["forecast", "dates", "days", "cause"])
