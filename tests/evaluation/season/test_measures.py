import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import ndimage, stats
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from fotia.evaluation.daily.one_day import score_day
from fotia.evaluation.daily.quantile_sketch import cells_above, knots_of
from fotia.evaluation.season.bootstrap import Bootstrap
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import caught_slowly, cube_of, daily, recall_slowly, season


@pytest.fixture(scope="module")
def scored():
    fires, cover, scores = season()
    result = evaluate(cube_of(fires, cover), maps={"a": daily(scores)}, report=False)
    mask = np.isin(cover, [1, 2])
    return result, fires, scores, mask, cover


def test_each_day_agrees_with_scikit_learn_and_scipy(scored):
    result, fires, scores, mask, _ = scored
    for row, burned, values in zip(result.days.itertuples(), fires[:, mask], scores[:, mask], strict=True):
        assert row.skewness == approx(stats.skew(values.astype(float)))
        assert row.flagged_share == approx((values > 0.5).mean())
        assert row.noise == approx(((values >= 0.4) & (values <= 0.6)).mean())
        if burned.any():
            assert row.recall == approx(recall_score(burned, values > 0.5))
            assert row.precision == approx(precision_score(burned, values > 0.5))
            assert row.auroc == approx(roc_auc_score(burned, values))
        else:
            assert np.isnan(row.recall) and np.isnan(row.auroc)


def test_the_season_agrees_with_scores_and_the_plain_algorithms(scored):
    from scores.categorical import BinaryContingencyManager

    result, fires, scores, mask, _ = scored
    own, burned, values = result.summary["forecasts"]["a"], fires[:, mask], scores[:, mask]
    table = BinaryContingencyManager(xr.DataArray(values > 0.5) * 1.0, xr.DataArray(burned) * 1.0)
    assert own["recall"] == approx(float(table.probability_of_detection()))
    assert own["precision"] == approx(float(table.success_ratio()))
    recalls = [(v[b] > 0.5).mean() for v, b in zip(values, burned, strict=True) if b.any()]
    assert own["recall_percentiles"] == approx({str(q): np.percentile(recalls, q) for q in range(40, 91, 10)})
    assert own["recall_at_area"] == approx({str(a): recall_slowly(scores, fires, mask, a) for a in (1, 5, 10, 20)})
    assert own["no_fire"]["skewness"] == approx(np.median(stats.skew(values[::4].astype(float), axis=1)))
    assert (result.summary["fire_days"], result.summary["no_fire_days"]) == (18, 6) == (own["fire_days"], 6)
    assert own["fire_pixels_off_mask"] == fires[:, ~mask].sum() > 0
    curve = result.tables["recall_curve"].set_index("area").recall
    assert curve[[0, 37, 100]].tolist() == approx([0, recall_slowly(scores, fires, mask, 37), 1])
    shares = np.histogram(values[::4], 50, (0, 1))[0] / values[::4].size
    assert result.tables["no_fire_histograms"].land_share.tolist() == approx(shares)
    for name in ("recall", "flagged_share", "precision", "hit_rate", "auroc", "auprc"):
        assert own["intervals"][name][0] < own[name] < own["intervals"][name][1]


def test_fires_are_connected_pixels(scored):
    result, fires, scores, mask, _ = scored
    hits, caught = [], []
    for burned, values in zip(fires, scores, strict=True):
        labels, count = ndimage.label(burned, np.ones((3, 3)))
        for fire in ((labels == number) & mask for number in range(1, count + 1)):
            hits.append((values[fire] > 0.5).any())
            caught.append(caught_slowly(values[mask], fire[mask], 10) / fire.sum() if fire.any() else np.nan)
    own, caught = result.summary["forecasts"]["a"], np.array(caught)
    assert (own["fires_hit"], own["fires"]) == (sum(hits), np.isfinite(caught).sum())
    assert own["recall_per_fire_at_area"]["10"] == approx(np.nanmean(caught)) == result.verdict.by_day.recall.value
    assert result.tables["by_month"].recall_per_fire_top_10.item() == approx(np.nanmean(caught))
    outcomes = {"missed": (caught < 0.5).sum(), "off the mask": np.isnan(caught).sum()}
    assert result.tables["missed_fires"].outcome.value_counts().to_dict() == outcomes


def test_breakdown_by_land_cover(scored):
    result, fires, scores, _, cover = scored
    row = result.tables["by_land_cover"].set_index("land_cover").loc["farms"]
    burned, values = fires[:, cover == 2], scores[:, cover == 2]
    assert row.fire_pixels == burned.sum()
    assert (row.recall, row.flagged_share) == approx(((values[burned] > 0.5).mean(), (values > 0.5).mean()))


@pytest.mark.parametrize("form", ["probability", "tiny", "narrow", "classes"])
def test_pooled_areas_lie_within_their_stated_bounds(form):
    fires, _, scores = season(6, (90, 110))
    scores = {"tiny": scores**9 / 1e4, "narrow": 0.5 + scores / 1e3, "classes": (scores * 5).round() / 5}.get(
        form, scores
    )
    own = evaluate(cube_of(fires), maps={"a": daily(scores)}, report=False).summary["forecasts"]["a"]
    for name, measure in (("auroc", roc_auc_score), ("auprc", average_precision_score)):
        assert abs(own[name] - measure(fires.ravel(), scores.ravel())) <= own[f"{name}_error_bound"] + 1e-12
    assert own["auroc_error_bound"] <= 0.002 and own["auprc_error_bound"] <= 0.02 * own["auprc"]


@given(st.integers(1, 5000), st.integers(1, 4000), st.integers(0, 99))
def test_knots_bracket_the_true_counts(cells, distinct, seed):
    values = np.sort(np.random.default_rng(seed).integers(distinct, size=cells)).astype(float)
    levels = np.arange(-1, distinct + 1, 0.5)
    above, tied, too_high, too_low = cells_above(knots_of(values), levels)
    for truth, estimate in ((values.searchsorted(levels, "right"), above), (values.searchsorted(levels), above + tied)):
        assert (estimate - too_high - 1e-9 <= cells - truth).all() and (
            cells - truth <= estimate + too_low + 1e-9
        ).all()
    assert (too_high + too_low <= 0.002 * cells).all()


@given(st.integers(1, 6), st.floats(0.1, 100), st.integers(0, 99))
def test_ties_are_shared_in_proportion(distinct, area, seed):
    random = np.random.default_rng(seed)
    values, fires = random.integers(distinct, size=(5, 7)), random.random((5, 7)) < 0.4
    cube = cube_of([fires])
    measures = score_day(cube, cube.days[0], values, areas=[area])
    recall = next(value for name, value in measures.items() if name.startswith("recall_top"))
    assert recall == approx(caught_slowly(values, fires, area) / fires.sum())


def test_a_worked_day_with_scores_of_exactly_a_half_and_one():
    scores = np.array([[[1, 0.5, 0.5, 0.5, 0], [0, 0, 0, 0, 0]]] * 2, np.float32)
    fires = [[[1, 1, 0, 0, 0], [0, 0, 0, 0, 30]], np.zeros((2, 5))]
    result = evaluate(cube_of(fires), maps={"a": daily(scores)}, report=False)
    day = result.days.iloc[0]
    assert (day.recall, day.flagged_share, day.noise) == approx((1 / 3, 0.1, 0.3))
    assert (day.fires, day.fires_hit) == (2, 1)
    # The top 20% is the 1 and a third of each 0.5. The first fire has two pixels, and the second is not caught.
    assert day.recall_top_20 == approx((1 + 1 / 3) / 3)
    assert result.summary["forecasts"]["a"]["recall_per_fire_at_area"]["20"] == approx((1 + 1 / 3) / 2 / 2)
    assert result.tables["no_fire_histograms"].land_share.iloc[[0, 25, 49]].tolist() == approx([0.6, 0.3, 0.1])
    missed = result.tables["missed_fires"].iloc[0]
    assert (missed.date, missed.lon, missed.lat, missed.pixels) == ("2021-07-01", approx(22.04), approx(38.99), 1)
    assert missed.recorded == 30 and missed.area_km2 == approx(1.112**2 * np.cos(np.radians(39)), rel=0.01)


def test_a_map_of_ones_has_perfect_recall_and_no_skill():
    fires, cover, scores = season()
    result = evaluate(cube_of(fires, cover), maps={"a": daily(np.ones_like(scores))}, report=False)
    own = result.summary["forecasts"]["a"]
    assert own["recall_percentiles"]["40"] == own["flagged_share"] == 1
    assert own["recall_at_area"]["10"] == approx(0.1) and own["auroc"] == approx(0.5)
    assert own["no_fire"]["skewness"] is None and result.verdict.finding == "no clear difference"


def test_unseen_cells_and_days_are_neither_scored_nor_quiet():
    fires = np.zeros((4, 2, 3))
    fires[0, 0, 0], fires[:2, 1, 1], fires[2] = 1, np.nan, np.nan
    scores = np.full(fires.shape, 0.1)
    scores[:, 1, 1] = 0.9
    result = evaluate(cube_of(fires), maps={"a": daily(scores)}, report=False, days="2021-07-01..2021-07-04")
    assert result.days.cells.tolist() == [5, 5, 6] and result.days.flagged_share.tolist() == [0, 0, 1 / 6]
    assert [result.summary[key] for key in ("days", "fire_days", "no_fire_days")] == [3, 1, 1]
    assert result.tables["left_out"].dates.tolist() == ["2021-07-03"]


def test_resampled_percentiles_are_those_of_the_resampled_days():
    values = np.random.default_rng(0).random(40)
    values[::3] = np.nan
    bootstrap = Bootstrap(200, 5, 0)
    resampled = [np.nanpercentile(np.repeat(values, drawn.astype(int)), 40) for drawn in bootstrap.weights(40)]
    expected = bootstrap.around(np.nanpercentile(values, 40), np.array(resampled), ~np.isnan(values))
    assert bootstrap.percentiles(values, [40])[0].estimate() == approx(expected.estimate())


def test_intervals_cover_the_truth_on_correlated_days():
    from scipy.signal import lfilter

    series = lfilter([1], [1, -0.5], np.random.default_rng(1).normal(size=(400, 90)))

    def coverage(block_days):
        bootstrap = Bootstrap(400, block_days, 0)
        estimates = (bootstrap.ratio(days, np.ones(90)).estimate() for days in series)
        return np.mean([low < 0 < high for _, low, high in estimates])

    assert coverage(1) < 0.8 and 0.89 < coverage(5) < 0.98
