"""What an evaluation found: its tables, its summary and its verdict."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import pandas as pd
import xarray as xr

from fotia.base.days import runs_of
from fotia.base.errors import listed
from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season import tables
from fotia.evaluation.season.bootstrap import Estimate, Resampled
from fotia.evaluation.season.breakdowns import breakdown_table, fire_table, pixel_table
from fotia.evaluation.season.caveats import count_of, left_out_notes
from fotia.evaluation.season.comparison import BUDGETS, Comparison, averaged
from fotia.evaluation.season.curves import Curves
from fotia.evaluation.season.joint_intervals import Averaged
from fotia.evaluation.season.measures import counts_of, figures_of
from fotia.evaluation.season.scored import Season
from fotia.evaluation.season.tables import Measures
from fotia.evaluation.season.verdict import Verdict, verdict_of
from fotia.evaluation.season.view import View

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`days`, `summary` and `tables` are days.csv, summary.json and tables/*.csv. Printing it gives the main tables.

    Example:
        result = fotia.evaluate("cube.nc", "model", days="2021-07-25..2021-07-31")
        print(result.verdict.headline, result.summary["forecasts"]["model"]["recall_at_area"])
    """

    days: pd.DataFrame
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    verdict: Verdict
    season: Season
    # Each forecast on its own days and cells, and on those common to all.
    measures: Measures
    common: Measures
    # As `common`, by contender: a recipe's figures are the mean over its seeds, whose variation the intervals include.
    compared: Measures
    # The curves of the verdict's leader and reference under each `budget`, on what both cover.
    verdict_curves: pd.DataFrame
    # For an ensemble: the (y, x) standard deviation between members, averaged over the days.
    spread: xr.DataArray | None = None

    def __repr__(self) -> str:
        scored = f"{listed(self.season.forecasts, 4)} on {count_of(len(self.season.days), 'day')}"
        return f"<Evaluation of {scored}: {self.verdict.headline}>"

    def __str__(self) -> str:
        summary = self.summary
        shared = self.summary["common"]
        parts = [
            f"{count_of(summary['days'], 'day')} ({', '.join(summary['dates'])}): "
            f"{summary['fire_days']} with fire, {summary['no_fire_days']} without.",
            "Percentiles of the daily recall of fire pixels, and the share of land flagged on fire days\n"
            f"{_text(self._daily_recall())}",
            f"Share of the fires caught in the top share of the land, on the {count_of(shared['days'], 'day')} and "
            f"{count_of(shared['fires'], 'fire')} that all forecasts cover\n{_text(self._fires_caught())}",
            "\n".join([f"{self.verdict.headline}.", self.verdict.explanation, *self.verdict.comparisons]),
            "\n".join([*summary.get("ensemble", {}).get("findings", []), *self.verdict.cautions, *summary["notes"]]),
        ]
        return "\n\n".join(filter(None, parts))

    def _daily_recall(self) -> pd.DataFrame:
        """A row for each forecast, with a recipe's seeds averaged."""
        season = self.season
        daily = self.tables["percentiles"].set_index("forecast").rename(columns={"flagged_share": "flagged"})
        daily["no-fire skewness"] = [own["no_fire/skewness"].value for own in self.measures.values()]
        daily["fire days"] = [own["fire_days"] for own in self.summary["forecasts"].values()]
        rows = [
            season.titles[forecast.recipe if forecast.recipe and forecast.kind == "seed" else name]
            for name, forecast in season.forecasts.items()
        ]
        return daily.groupby(pd.Index(rows), sort=False).mean().astype({"fire days": int})

    def _fires_caught(self) -> pd.DataFrame:
        keys = {"each day": "recall_per_fire_at_area", "over the season": "recall_per_fire_at_season_area"}
        titles = self.season.titles
        columns = {
            (budget, f"{area}%"): {titles[name]: own[f"{key}/{area}"].value for name, own in self.compared.items()}
            for budget, key in keys.items()
            for area in map(number_key, self.season.settings.all_areas)
        }
        return pd.DataFrame(columns)


def summarise(season: Season, notes: Iterable[str] = ()) -> Evaluation:
    figures = {name: figures_of(season.view(name)) for name in season.forecasts}
    measures = _estimates(figures)
    common = _estimates({name: figures_of(_common_view(season, name), only_common=True) for name in season.forecasts})
    comparison = Comparison(season)
    contenders = list(season.contenders)
    compared = _estimates({name: comparison.side(name, *contenders).figures for name in contenders})
    over_seeds = {name: averaged([figures[run] for run in runs]) for name, runs in season.contenders.items()}
    verdict = verdict_of(comparison, over_seeds)
    curves = Curves(season)
    pixels = pixel_table(season)
    fires = fire_table(pixels)
    made = {
        "percentiles": tables.percentile_table(season, measures),
        "test_set": tables.sample_table(season),
        "rankings": tables.ranking_table(season, measures, common),
        "measures": tables.long_table(measures),
        "equal_area": tables.long_table(common),
        "differences": comparison.table("day"),
        "season_differences": comparison.table("season"),
        "recall_curve": curves.table(contenders, "day"),
        "season_curve": curves.table(contenders, "season"),
        "seeds": tables.seed_table(season, measures),
        "no_fire_histograms": tables.no_fire_histogram_table(season),
        "classes": tables.class_table(season),
        "reliability": tables.reliability_table(season),
        **{f"by_{group}": breakdown_table(season, pixels, group) for group in _groupings(season)},
        "fires": fires,
        "missed_fires": fires[fires.outcome != "caught"].sort_values("recorded", ascending=False, kind="stable"),
        "left_out": tables.left_out_table(season),
        "input_gaps": tables.input_gap_table(season),
    }
    summary = _summary(season, measures, common) | {
        "verdict": asdict(verdict),
        "differences": made["differences"].to_dict("records"),
        "season_differences": made["season_differences"].to_dict("records"),
        "recipes": _recipes(season, over_seeds),
        "notes": [*left_out_notes(season), *notes],
    }
    pair = [name for name in (verdict.leader, verdict.reference) if name]
    verdict_curves = pd.concat(
        [curves.table(pair, budget).assign(budget=budget) for budget in BUDGETS], ignore_index=True
    )
    days = tables.days_table(season)
    return Evaluation(days, without_nan(summary), made, verdict, season, measures, common, compared, verdict_curves)


def without_nan(content: Any) -> Any:
    """JSON has null for what is undefined."""
    if isinstance(content, dict):
        return {key: without_nan(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [without_nan(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content


def _estimates(figures: Mapping[str, Mapping[str, Resampled | Averaged]]) -> Measures:
    return {name: {key: figure.estimate() for key, figure in own.items()} for name, own in figures.items()}


def _recipes(season: Season, figures: Mapping[str, Mapping[str, Averaged]]) -> dict[str, Any]:
    seeded = _estimates({name: own for name, own in figures.items() if len(season.contenders[name]) > 1})
    return {name: {"seeds": season.contenders[name]} | _nested(own) for name, own in seeded.items()}


def _common_view(season: Season, name: str) -> View:
    return season.view(name, list(season.forecasts))


def _groupings(season: Season) -> list[str]:
    applies = {
        "season": len(set(season.years.values())) > 1,
        "month": True,
        "land_cover": season.cube.profile.land_cover is not None,
        "region": season.settings.regions is not None,
    }
    return [group for group in applies if applies[group]]


def _summary(season: Season, measures: Measures, common: Measures) -> dict[str, Any]:
    days = season.days
    shared = _common_view(season, next(iter(season.forecasts)))
    forecasts = {
        name: {"kind": forecast.kind, "threshold": forecast.meaning.threshold, "scale": forecast.meaning.scale}
        | counts_of(season.view(name))
        | {"trained_on_days": sum(forecast.seen_years.get(d.day.year) == "train" for d in season.days_of(name))}
        | _nested(measures[name])
        | {"test_set": dict(forecast.test_scores) or None}
        | ({"smoothing": forecast.smoothing} if forecast.kind == "climatology" else {})
        for name, forecast in season.forecasts.items()
    }
    return {
        "format_version": FORMAT_VERSION,
        "fotia_version": version("fotia"),
        "dates": [f"{run[0]}..{run[-1]}" for run in runs_of(day.day for day in days)],
        "days": len(days),
        "fire_days": sum(day.fires.is_fire_day for day in days),
        "no_fire_days": sum(day.fires.is_quiet for day in days),
        "fire_pixels": season.fire_pixels,
        "fire_pixels_off_mask": season.fire_pixels_off_mask,
        "forecasts": forecasts,
        "common": {
            "days": len(shared.days),
            "fire_days": int((shared["fire_pixels"] > 0).sum()),
            "fire_pixels": int(shared["fire_pixels"].sum()),
            "fires": int(shared["fires"].sum()),
            "forecasts": {name: _nested(own) for name, own in common.items()},
        },
    }


def _nested(measures: Mapping[str, Estimate]) -> dict[str, Any]:
    """The values, and under `intervals` the [low, high] of those that have one."""
    values: dict[str, Any] = {}
    intervals: dict[str, Any] = {}
    for key, (value, low, high) in measures.items():
        *groups, name = key.split("/")
        for content, entry in ((values, value), (intervals, None if math.isnan(low) else [low, high])):
            for group in groups:
                content = content.setdefault(group, {})
            content[name] = entry
    return values | {"intervals": intervals}


def _text(table: pd.DataFrame) -> str:
    return table.rename_axis(None).to_string(float_format="{:.3f}".format, na_rep="-")
