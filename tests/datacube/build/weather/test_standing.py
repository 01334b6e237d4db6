"""The better source wins."""

import pytest

from fotia.base.errors import FotiaError
from fotia.datacube.build.cubes import append_cube, build_cube
from tests.datacube.build.weather.samples import by_day, save, sources, steps


@pytest.fixture
def highs(settings_of, tmp_path):
    """Build the cube or append to it, and give each day's highest temperature."""

    def after_reading(*patterns, **keys):
        cube = tmp_path / "cube.nc"
        (append_cube if cube.exists() else build_cube)(settings_of(weather=sources(*patterns, **keys), fwi=False), cube)
        return by_day(cube, "max_t2m").round(2).tolist()

    return after_reading


def era5(first, hours, t2m, expver):
    return steps(first, hours, t2m=t2m).assign_coords(expver=("valid_time", [expver] * hours))


def test_final_replaces_preliminary_and_is_never_given_up(highs, tmp_path):
    for day in 1, 2:
        save(era5(f"2024-07-0{day}", 24, 300, "0005"), tmp_path / f"era5_{day}.nc")
    assert highs("era5*") == [300, 300]
    save(era5("2024-07-01", 48, 303, "0001"), tmp_path / "era5_0.nc", at="2024-10-01")
    assert highs("era5*") == [303, 303]
    (tmp_path / "era5_0.nc").unlink()
    assert highs("era5*") == [303, 303]


@pytest.mark.parametrize("patterns", [["w/*"], ["w/a*", "w/z*"], ["w/z*", "w/a*"]])
def test_reanalysis_beats_forecast_and_new_forecast_old_however_they_are_listed(highs, tmp_path, patterns):
    save(steps("2024-07-01", 48, t2m=300), tmp_path / "w/a.nc", at="2024-07-08")
    save(steps("2024-07-02", 72, t2m=301), tmp_path / "w/z2.nc", at="2024-07-02")
    save(steps("2024-07-02", 48, t2m=302), tmp_path / "w/z1.nc", at="2024-07-02 12:00")
    assert highs(*patterns) == [300, 300, 302, 301]


def test_a_stated_run_beats_the_span_and_the_time_of_saving(highs, tmp_path):
    for name, run, first, t2m in (
        ("new", "2024-06-30T12", "2024-07-01", 302),
        ("old", "2024-06-29T12", "2024-07-02", 301),
    ):
        stated = {"forecast_reference_time": steps(run, 1).valid_time.values[0]}
        save(steps(first, 48, t2m=t2m).assign_coords(stated), tmp_path / f"f_{name}.nc")
    assert highs("f_*") == [302, 302, 301]


def test_a_reanalysis_put_first_later_leaves_the_forecasts_replaceable(highs, tmp_path):
    save(steps("2024-07-01", 72, t2m=301), tmp_path / "forecast.nc")
    assert highs("forecast.nc") == [301] * 3
    save(steps("2024-07-01", 24, t2m=300), tmp_path / "era5.nc")
    save(steps("2024-07-03", 48, t2m=302), tmp_path / "forecast.nc")
    assert highs("era5.nc", "forecast.nc") == [300, 301, 302, 302]
    save(era5("2024-07-02", 24, 299, "0005"), tmp_path / "era5.nc")
    assert highs("era5.nc", "forecast.nc") == [300, 299, 302, 302]


def test_a_new_forecast_may_lack_pressure_but_not_wind(highs, tmp_path, caplog):
    save(steps("2024-07-01", 24), tmp_path / "f1.nc")
    highs("f*", forecast=True)
    save(steps("2024-07-01 12:00", 36, t2m=302).drop_vars("sp"), tmp_path / "f2.nc")
    assert highs("f*", forecast=True) == [302, 302]
    assert "2024-07-02 has no max_sp" in caplog.text
    save(steps("2024-07-02", 48).drop_vars("u10"), tmp_path / "f3.nc")
    with pytest.raises(FotiaError, match="f3.nc lacks u10"):
        highs("f*", forecast=True)
