import numpy as np
import pytest
from pytest import approx
from scipy import stats

from fotia.evaluation.season.measures import when
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily, recall_slowly, season, season_recall_slowly


def uneven_season(days=24, shape=(20, 30)):
    """Some days are far more dangerous than others."""
    _, cover, scores = season(days, shape)
    random = np.random.default_rng(2)
    scores = (scores * random.uniform(0.2, 1, (days, 1, 1))).astype(np.float32)
    return random.random(scores.shape) < 0.6 * scores**2, cover, scores


@pytest.mark.parametrize("form", ["small", "large", "tiny", "classes"])
def test_the_seasons_recall_is_within_its_stated_bound_of_the_plain_algorithm(form):
    fires, cover, scores = uneven_season(8, (20, 30) if form == "small" else (90, 110))
    scores = {"tiny": scores**9 / 1e4, "classes": (scores * 5).round() / 5}.get(form, scores)
    result = evaluate(cube_of(fires, cover), maps={"a": daily(scores)}, units={"a": "probability"}, resamples=100)
    own, mask = result.summary["forecasts"]["a"], np.isin(cover, [1, 2])
    bound = own["season_area_error_bound"]
    assert bound <= (1e-12 if form == "small" else 0.01)
    for key, per_fire in (("recall_at_season_area", False), ("recall_per_fire_at_season_area", True)):
        expected = {str(area): season_recall_slowly(scores, fires, mask, area, per_fire) for area in (1, 5, 10, 20)}
        assert own[key] == approx(expected, abs=bound + 1e-9)
    curve = result.tables["season_curve"].set_index("area")
    assert curve.recall[[0, 37, 100]].tolist() == approx(
        [0, season_recall_slowly(scores, fires, mask, 37), 1], abs=0.01
    )
    assert curve.low[10] < curve.recall_per_fire[10] == own["recall_per_fire_at_season_area"]["10"] < curve.high[10]


def test_each_resample_chooses_its_own_top_of_the_season():
    fires, _, scores = uneven_season(12, (10, 12))
    view = evaluate(cube_of(fires), maps={"a": daily(scores)}, resamples=100).season.view("a")
    (figure,) = view.pooled.recall([10], "fires")
    for draw, drawn in zip(figure.draws[:20], view.season.bootstrap.weights(12).astype(int), strict=False):
        assert draw == approx(season_recall_slowly(scores.repeat(drawn, 0), fires.repeat(drawn, 0), True, 10, True))


def test_day_ranking_is_somers_d_in_every_resample():
    fires, _, scores = uneven_season(20, (10, 12))
    scores[5] = scores[6]
    result = evaluate(cube_of(fires), maps={"a": daily(scores), "same": daily(scores[[0] * 20])}, resamples=100)
    counts, means = result.days.query("forecast == 'a'").fires.to_numpy(), scores.mean(axis=(1, 2))
    figure = when.day_ranking.compute(result.season.view("a"))
    drawn = result.season.bootstrap.weights(20)[0].astype(int)
    assert figure.value == approx((stats.somersd(counts, means).statistic + 1) / 2)
    assert figure.draws[0] == approx((stats.somersd(counts.repeat(drawn), means.repeat(drawn)).statistic + 1) / 2)
    assert result.summary["forecasts"]["same"]["day_ranking"] == 0.5


def test_the_control_is_the_mean_map_on_the_forecasts_own_cells_and_pairs_share_theirs():
    fires, cover, scores = uneven_season()
    patchy = scores.copy()
    patchy[:3], patchy[8:12, :7] = np.nan, np.nan
    result = evaluate(cube_of(fires, cover), maps={"a": daily(patchy), "b": daily(scores**2 % 0.1)}, reference="b")
    own, scored = result.summary["forecasts"]["a"], np.isin(cover, [1, 2]) & ~np.isnan(patchy)
    # The first map is day 3's. The mean is renewed when the maps have doubled, and when the gap opens and closes.
    mean = np.zeros(scores.shape)
    for day in 3, 4, 6, 8, 12, 22:
        mean[day:] = np.nanmean(patchy[: day + 1].astype(float), axis=0)
    counts = result.days.query("forecast == 'a'").fires
    fire_days = np.flatnonzero((fires & scored).any(axis=(1, 2)))
    by_day = [season_recall_slowly(mean[[day]], fires[[day]], scored[[day]], 10, True) for day in fire_days]
    control = np.average(by_day, weights=counts[counts > 0])
    caught = season_recall_slowly(scores, fires, scored, 10, per_fire=True)
    assert own["mean_map"]["recall_at_season_area"]["5"] == approx(recall_slowly(mean, fires, scored, 5))
    assert own["mean_map"]["recall_per_fire_at_season_area"]["10"] == approx(control)
    assert own["gain_over_mean_map"]["10"] == approx(caught - control)
    other = season_recall_slowly(scores**2 % 0.1, fires, scored, 10, per_fire=True)
    assert result.verdict.by_season.difference.value == approx(caught - other)


def test_maps_that_mark_past_fires_tell_their_control_nothing_of_the_scored_ones(tmp_path):
    fires = np.zeros((16, 20, 30))
    fires[np.arange(16), np.arange(16), 5] = 1
    history = 0.9 * (fires.cumsum(axis=0) - fires)
    # The second run takes its first days from the cache, and the third all of them.
    for days in 5, 16, 16:
        result = evaluate(cube_of(fires[:days]), maps={"a": daily(history)}, resamples=100, cache=tmp_path)
        unmarked = [600 - (2 ** int(np.log2(day + 1)) - 1) for day in range(days)]
        expected = np.mean([(cells - 540) / cells for cells in unmarked])
        assert result.summary["forecasts"]["a"]["mean_map"]["recall_at_season_area"]["10"] == approx(expected)


def test_a_map_that_never_changes_gains_nothing_on_its_control():
    fires, cover, scores = uneven_season(12, (60, 70))
    result = evaluate(cube_of(fires, cover), maps={"a": daily(scores[[0] * 12])}, resamples=100)
    assert "add nothing clear" in result.verdict.explanation
