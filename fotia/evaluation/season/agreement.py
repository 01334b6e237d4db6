"""The ensemble study: how far the members agree, what a majority outvotes, and what more members add."""

from collections import Counter
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from fotia.base.progress import progress
from fotia.evaluation.number_lists import number_key
from fotia.evaluation.season.caveats import count_of
from fotia.evaluation.season.measures import equal_area, flagged, no_fire
from fotia.evaluation.season.results import Evaluation, without_nan
from fotia.evaluation.season.scored import Season
from fotia.evaluation.sources.members import Combined, MemberSource


def with_ensemble_study(evaluation: Evaluation, mean: str, source: MemberSource) -> Evaluation:
    season = evaluation.season
    members = [name for name, forecast in season.forecasts.items() if forecast.kind == "member"]
    agreement = agreement_table(season, members)
    outvoted = outvoted_table(evaluation.tables["fires"], members, mean)
    counts = {name: int(agreement[name].sum()) for name in ("majority_agreement", "unanimous_hit", "unanimous_miss")}
    area = season.settings.verdict_area
    caught = [evaluation.measures[member][f"recall_per_fire_at_area/{number_key(area)}"].value for member in members]
    findings = [
        f"On {counts['majority_agreement']} of {count_of(len(agreement), 'fire day')}, most of the {len(members)} "
        f"members have the same daily recall. On {count_of(counts['unanimous_hit'], 'day')} every member flags every "
        f"fire pixel, and on {count_of(counts['unanimous_miss'], 'day')} no member flags any.",
        f"Flagged by a minority of members and not by the mean: {count_of(len(outvoted), 'fire')}.",
    ]
    if not np.isnan(caught).any():
        findings.append(
            f"The members differ only in their seed, and catch from {min(caught):.0%} to {max(caught):.0%} of the "
            f"fires in each day's top {area:g}%."
        )
    summary = {"members": len(members), "fire_days": len(agreement)} | {f"{k}_days": n for k, n in counts.items()}
    summary = without_nan(summary | {"outvoted_fires": len(outvoted), "findings": findings})
    tables = {"agreement": agreement, "outvoted_fires": outvoted, "ensemble_size": size_table(season, mean)}
    return replace(
        evaluation,
        summary=evaluation.summary | {"ensemble": summary},
        tables=evaluation.tables | tables,
        spread=mean_spread(season, mean, source),
    )


def agreement_table(season: Season, members: list[str]) -> pd.DataFrame:
    """Each fire day's recall by every member and rule, and whether most members have exactly the same."""
    names = [name for name, forecast in season.forecasts.items() if not forecast.is_baseline]
    views = {name: season.view(name) for name in names}
    first = views[members[0]]
    pixels = first["fire_pixels"]
    hits = np.array([views[member]["hits"] for member in members]).T
    agreeing = np.array([max(Counter(day).values()) for day in hits])
    table = {
        "date": [str(day.day) for day in first.days],
        "fire_pixels": pixels.astype(int),
        **{name: view["hits"] / np.where(pixels > 0, pixels, np.nan) for name, view in views.items()},
        "members_agreeing": agreeing,
        "majority_agreement": agreeing > len(members) / 2,
        "unanimous_hit": hits.min(axis=1) == pixels,
        "unanimous_miss": hits.max(axis=1) == 0,
    }
    return pd.DataFrame(table)[pixels > 0].reset_index(drop=True)


def outvoted_table(fires: pd.DataFrame, members: list[str], mean: str) -> pd.DataFrame:
    """Fires that at least one member and fewer than half of them flag, and the mean does not."""
    by_members = fires[fires.forecast.isin(members)]
    votes = (by_members.recall > 0).groupby([by_members.date, by_members.fire]).sum().rename("members_hitting")
    unflagged = fires[(fires.forecast == mean) & (fires.recall == 0)].join(votes, on=["date", "fire"])
    outvoted = unflagged[(unflagged.members_hitting > 0) & (unflagged.members_hitting < len(members) / 2)]
    return outvoted.drop(columns=["forecast", "recall", "caught_share", "outcome"]).sort_values(
        "recorded", ascending=False
    )


def size_table(season: Season, mean: str) -> pd.DataFrame:
    """The skill of the mean of so many members, averaged over subsets, with the worst and the best subset's."""
    areas = [season.settings.verdict_area]
    rows = []
    for forecast in season.asked:
        if forecast.kind in ("member", "subset") or forecast.name == mean:
            view = season.view(forecast.name)
            rows.append(
                {
                    "members": len(cast(Combined, forecast.source).chosen),
                    "recall_at_area": equal_area.recall_at_area.compute(view, areas)[0].value,
                    "recall": flagged.recall.compute(view).value,
                    "flagged_share": flagged.flagged_share.compute(view).value,
                    "no_fire_skewness": no_fire.skewness.compute(view).value,
                    "recall_per_fire_at_area": equal_area.recall_per_fire_at_area.compute(view, areas)[0].value,
                }
            )
    sizes = pd.DataFrame(rows).groupby("members")
    extremes = {"worst": sizes.recall_at_area.min(), "best": sizes.recall_at_area.max(), "subsets": sizes.size()}
    return sizes.mean().assign(**extremes).reset_index()


def mean_spread(season: Season, mean: str, source: MemberSource) -> xr.DataArray:
    cube = season.cube
    total, days = np.zeros((2, *cube.grid.shape))
    for scored in progress(season.days_of(mean), "Spread"):
        mask = cube.mask(scored.day)
        total[mask] += source.members(scored.day).std(axis=0)
        days += mask
    values = (total / np.where(days > 0, days, np.nan)).astype(np.float32)
    about = {"long_name": "standard deviation of the members' scores, mean over days", "grid_mapping": "spatial_ref"}
    return xr.DataArray(values, cube.grid.coordinates(), ("y", "x"), "spread", about | {"units": "1"})
