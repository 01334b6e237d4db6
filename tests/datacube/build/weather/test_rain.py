import numpy as np
import pandas as pd
import pytest

from fotia.base.errors import FotiaError
from fotia.datacube.build.weather.steps import rain_conventions
from fotia.datacube.build.weather.steps.pieces import Piece
from tests.datacube.build.weather.samples import by_day, save, sources, steps

PERIODS = {"hourly": 1, "every-3h": 3, "every-6h": 6, "every-12h": 12, "since-midnight": 24, "since-start": 1000}


def showers(seed=0, hours=73):
    """The rain in the hour that ends at each step, in metres."""
    random = np.random.default_rng(seed)
    return np.where(random.random(hours) < 0.3, random.uniform(3e-4, 3e-3, hours), 0) * (np.arange(hours) > 0)


def summed(rain, period):
    return np.array([rain[(hour - 1) // period * period + 1 : hour + 1].sum() for hour in range(len(rain))])


def settled(values, setting, files=1):
    pieces = [
        Piece("f", None, "", 0, "tp", "", hours, None, **rain_conventions.evidence_in([(hours, values[hours, None])]))
        for hours in np.array_split(np.arange(len(values)), files)
    ]
    rain_conventions.settle(pieces, setting)
    return pieces[0].convention


@pytest.mark.parametrize("truth", PERIODS)
def test_every_wrong_setting_is_refused_and_the_right_one_recommended(truth):
    for seed, files in enumerate([1, 1, 10, 240]):
        values = summed(showers(seed, 240), PERIODS[truth])
        assert settled(values, truth, files) == settled(values, None, files) == truth
        for setting in PERIODS.keys() - {truth}:
            with pytest.raises(FotiaError, match=f"not `{setting}`.* Set `rain` to {truth},"):
                settled(values, setting, files)


def test_one_storm_shows_a_running_total_but_not_which():
    storm = np.r_[np.zeros(14), np.full(8, 0.001), np.zeros(3)]
    assert settled(storm, "hourly") == "hourly"
    for setting in "hourly", None:
        with pytest.raises(FotiaError, match="Set `rain` to every-12h or since-midnight or since-start"):
            settled(storm.cumsum(), setting)


@pytest.mark.parametrize(("rain", "every"), [("every-6h", 1), ("every-6h", 3), ("since-start", 6), ("per-step", 3)])
def test_a_days_rain_is_its_own_at_any_step(build, tmp_path, rain, every):
    values = summed(showers(), PERIODS.get(rain, every))[::every]
    save(steps("2024-07-01", len(values), every, tp=values), tmp_path / "weather.nc")
    build("cube.nc", fwi=False, weather=sources("weather.nc", rain=rain))
    np.testing.assert_allclose(by_day(tmp_path / "cube.nc", "max_tp"), showers()[1:].reshape(3, 24).sum(1), rtol=1e-5)


def test_hourly_rain_from_every_third_hour_is_no_days_rain(build, tmp_path):
    save(steps("2024-07-01", 25, 3, tp=showers()[::3]), tmp_path / "weather.nc")
    with pytest.raises(FotiaError, match="lacks tp at 01, 02, 04"):
        build(weather=sources("weather.nc", rain="hourly"))


def test_stated_periods_overrule_the_setting(build, tmp_path):
    weather = steps("2024-07-01", 25, 3, tp=summed(showers(), 6)[::3])
    ends = weather.indexes["valid_time"]
    weather["bounds"] = (("valid_time", "side"), np.column_stack([(ends - pd.Timedelta("1h")).floor("6h"), ends]))
    weather.valid_time.attrs["bounds"] = "bounds"
    weather.valid_time.encoding["units"] = "hours since 2024-01-01"
    weather.tp.attrs["cell_methods"] = "valid_time: sum"
    save(weather, tmp_path / "weather.nc")
    build("cube.nc", fwi=False, weather=sources("weather.nc", rain="hourly"))
    np.testing.assert_allclose(by_day(tmp_path / "cube.nc", "max_tp"), showers()[1:].reshape(3, 24).sum(1), rtol=1e-5)


def test_thinned_hours_are_not_taken_for_sums_of_their_steps(build, tmp_path):
    save(steps("2024-05-01", 16, every=3, tp=np.arange(16) % 5 / 1000), tmp_path / "era5.nc")
    with pytest.raises(FotiaError, match="ERA5 is `hourly` at any spacing"):
        build(weather=sources("era5.nc"))
