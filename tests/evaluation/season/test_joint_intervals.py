import numpy as np
from pytest import approx
from scipy import stats

from benchmarks.false_findings import Case, false_findings
from fotia.evaluation.season.bootstrap import Bootstrap
from fotia.evaluation.season.joint_intervals import Averaged, simultaneous


def test_the_best_of_ten_equal_forecasts_is_seldom_a_winner():
    rates = false_findings(Case(forecasts=11, days=60, persistence=0.3), trials=60, resamples=100)
    assert rates.best_alone > 0.05 and rates.best <= rates.any_pair <= 0.05


def test_spells_that_outlast_the_blocks_seldom_make_a_winner():
    assert false_findings(Case(persistence=0.8), trials=400, resamples=200).any_pair <= 0.05


def test_a_real_lead_is_found():
    assert false_findings(Case(lead=0.3), trials=40, resamples=100).last > 0.8


def test_a_lucky_seed_is_seldom_a_better_recipe():
    rates = false_findings(Case(forecasts=3, seeds=3, seed_spread=0.1), trials=100, resamples=100)
    assert rates.best_alone > 0.15 and rates.any_pair <= 0.05


def test_on_independent_days_an_interval_is_close_to_students():
    days = np.random.default_rng(0).normal(size=(6, 400))
    bootstrap = Bootstrap(2000, 1, 0)
    estimates = simultaneous([Averaged(bootstrap.ratio(series, np.ones(400))) for series in days])
    for series, (_, low, high) in zip(days, estimates, strict=True):
        expected = stats.ttest_1samp(series, 0).confidence_interval(1 - 0.05 / 6)
        assert high - low == approx(expected.high - expected.low, rel=0.1)


def test_where_days_leave_no_doubt_an_interval_is_students_over_the_seeds():
    seeds = [0.2, 0.3, 0.35]
    runs = [Bootstrap(100, 1, 0).ratio(np.full(30, share), np.ones(30)) for share in seeds]
    expected = tuple(stats.ttest_1samp(seeds, 0).confidence_interval())
    assert Averaged.of(runs).estimate()[1:] == approx(expected) == simultaneous([Averaged.of(runs)])[0][1:]
