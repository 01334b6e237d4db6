from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr
from pytest import approx, raises

from fotia.base.errors import FotiaError
from fotia.datacube.cube import open_cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.season.results import summarise
from fotia.evaluation.season.scored import score_season
from fotia.workflows.evaluate import evaluate
from fotia.workflows.model_forecast import as_seeds
from tests.evaluation.cases import PROFILE, cube_of, daily, dataset_of, season

QUICK = {"resamples": 200, "areas": 10}


def where_against_when():
    """Fires start on one day in ten, and a little more often in the north. One map knows each of the two."""
    random = np.random.default_rng(0)
    hot = np.broadcast_to((np.arange(60) % 10 == 0)[:, None, None], (60, 20, 30))
    north = np.broadcast_to((np.arange(20) < 2)[:, None], hot.shape)
    fires = random.random(hot.shape) < np.where(hot, 0.03, 0.0003) * np.where(north, 6, 1)
    return fires, north * 0.9, hot * 0.9


def test_the_verdict_says_when_its_two_answers_disagree():
    fires, where, when = where_against_when()
    maps = {"where": daily(where), "when": daily(when)}
    verdict = evaluate(cube_of(fires), maps=maps, reference="when", **QUICK).verdict
    assert (verdict.by_day.finding, verdict.by_season.finding) == ("better", "worse")
    assert verdict.finding == "no clear difference" and "The two answers disagree" in verdict.explanation
    assert verdict.headline == (
        "where catches fewer fires than when over the whole season, though where catches more fires day by day"
    )
    assert "daily changes of where add nothing clear" in verdict.explanation


def test_one_large_fire_does_not_decide():
    fires, small, large = np.zeros((3, 20, 20, 30))
    fires[:, 0, [0, 2, 4]] = small[:, :2] = 1
    fires[:, 10:14, :10] = large[:, 10:14, :15] = 1
    result = evaluate(cube_of(fires), maps={"small": daily(small), "large": daily(large)}, reference="large", **QUICK)
    assert result.summary["forecasts"]["small"]["recall_at_area"]["10"] == approx(3 / 43)
    assert result.verdict.finding == "better" and "75% of the fires, and large 25%" in result.verdict.explanation
    assert "Counting fire pixels, so that large fires weigh more: worse day by day" in result.verdict.comparisons[0]


def test_failing_to_beat_the_best_baseline_comes_first():
    fires = np.zeros((20, 20, 30))
    fires[:, 0, [0, 2, 4]] = 1
    danger = np.ones(fires.shape)
    later = dataset_of(fires, danger=danger)
    earlier = later.assign_coords(time=pd.date_range("2019-07-01", periods=20))
    cube = open_cube(xr.concat([earlier, later], "time", data_vars="minimal"), PROFILE)
    half_right = np.zeros(fires.shape)
    half_right[:, :, :3] = 1
    verdict = evaluate(cube, maps={"a": daily(half_right)}, **QUICK).verdict
    assert verdict.headline == "a does not beat the best baseline, Climatology 2019"
    assert verdict.finding == "better" and verdict.explanation.startswith("a catches more fires than danger.")


def test_a_recipe_is_judged_by_its_seeds_and_not_by_a_lucky_one():
    fires, cover, scores = season(40)
    noise = np.random.default_rng(1).random(scores.shape)
    maps = {f"{share}": daily((1 - share) * scores + share * noise) for share in (0, 0.9, 0.5, 0.6)}
    alone = evaluate(cube_of(fires, cover), maps=maps, reference="0.6", **QUICK)
    assert (alone.verdict.leader, alone.verdict.finding) == ("0", "better")

    *runs, other = alone.season.asked
    forecasts = [*as_seeds([replace(run, name="recipe", kind="model") for run in runs]), other]
    result = summarise(
        score_season(alone.season.cube, forecasts, alone.season.wanted, alone.season.settings, Cache(None))
    )
    caught = [alone.measures[run.name]["recall_per_fire_at_area/10"].value for run in runs]
    assert result.verdict.headline == "No clear difference between recipe (average of 3 seeds) and 0.6"
    assert result.summary["recipes"]["recipe"]["recall_per_fire_at_area"]["10"] == approx(np.mean(caught))
    ranked = result.tables["rankings"].iloc[0]
    assert (ranked.recall_per_fire_at_area, ranked.recall_per_fire_at_area_sd) == approx(
        (np.mean(caught), np.std(caught, ddof=1))
    )
    assert result.tables["seeds"].set_index("measure").highest["recall_per_fire_at_area/10"] == max(caught)


def test_forecasts_with_no_day_in_common_and_seasons_without_fire_have_nothing_to_judge_by():
    fires, cover, scores = season(8)
    apart = {"a": daily(scores[:4]), "b": daily(scores[4:], "2021-07-05")}
    result = evaluate(cube_of(fires, cover), maps=apart, **QUICK)
    assert "cover no fire in common" in str(result) and result.summary["common"]["days"] == 0
    quiet = evaluate(cube_of(np.zeros_like(fires), cover), maps={"a": daily(scores)}, **QUICK)
    assert result.verdict.headline == quiet.verdict.headline == "No fire to judge by"
    assert quiet.summary["forecasts"]["a"]["day_ranking"] is None and quiet.tables["season_curve"].recall.isna().all()


def test_a_later_seed_that_saw_the_scored_days_is_named():
    fires, cover, scores = season(8)
    scored = evaluate(cube_of(fires, cover), maps={"a": daily(scores)}, **QUICK).season
    clean = replace(scored.asked[0], kind="model")
    forecasts = as_seeds([clean, replace(clean, seen_years={2021: "train"})])
    result = summarise(score_season(scored.cube, forecasts, scored.wanted, scored.settings, Cache(None)))
    assert result.verdict.cautions == [
        "a/seed-1 was trained on 8 of the scored days (2021), so its figures flatter it."
    ]


def test_the_fires_themselves_are_no_forecast():
    fires, cover, _ = season(8)
    with raises(FotiaError, match="fire holds the very fires"):
        evaluate(cube_of(fires, cover), variables="fire")
