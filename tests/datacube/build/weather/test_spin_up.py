from datetime import date

import numpy as np
import pytest

from fotia.datacube.build.cubes import append_cube, build_cube, update_fwi
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.check import check_cube
from fotia.datacube.cube import open_cube
from fotia.datacube.stack import Stack
from fotia.datacube.unsettled_fwi import unsettled_days
from fotia.evaluation.sources.stored_maps import cube_forecasts
from tests.datacube.build.weather.samples import by_day, save, sources, steps


@pytest.fixture
def settings(settings_of, tmp_path):
    """Weather for 28 May to 6 June, with rain on every third afternoon."""
    rain = np.where(np.arange(240) % 72 == 16, 0.005, 0)
    save(steps("2024-05-28", 240, tp=rain), tmp_path / "era5_1.nc")
    return settings_of(weather=sources("era5*.nc", rain="hourly"))


def unsettled(cube):
    return sorted(unsettled_days(Stack(cube)))


def test_codes_run_through_the_weather_before_and_between_the_cubes_days(settings, tmp_path):
    whole, parts = tmp_path / "whole.nc", tmp_path / "parts.nc"
    build_cube(settings, whole)
    build_cube(settings, parts, days="2024-06-01")
    append_cube(settings, parts, days="2024-06-04..2024-06-06")
    for name in "dc", "dmc", "fwi":
        np.testing.assert_array_equal(by_day(parts, name), by_day(whole, name)[[4, 7, 8, 9]])
    assert not unsettled(parts)
    update_fwi(whole, dc=200)
    update_fwi(parts, dc=200, sources=settings)
    np.testing.assert_array_equal(by_day(parts, "dc"), by_day(whole, "dc")[[4, 7, 8, 9]])


def test_deleting_the_earlier_weather_undoes_no_spin_up(settings, tmp_path):
    cube = tmp_path / "cube.nc"
    build_cube(settings, cube, days="2024-06-06")
    (tmp_path / "era5_1.nc").unlink()
    save(steps("2024-06-07", 24), tmp_path / "era5_2.nc")
    changes = append_cube(settings, cube)
    assert (changes.added, changes.replaced) == ([date(2024, 6, 7)], {})
    assert "up to date" in str(update_fwi(cube))
    assert by_day(cube, "dc").min() > 60


def test_a_start_in_the_dry_season_is_marked_until_it_is_mended(settings, tmp_path, caplog):
    cube = tmp_path / "cube.nc"
    save(steps("2024-06-08", 48), tmp_path / "era5_3.nc")
    build_cube(settings, cube, days="2024-06-09")
    assert "The FWI of 2024-06-09 is likely too low" in caplog.text
    assert unsettled(cube) == [date(2024, 6, 9)]
    save(steps("2024-06-07", 24), tmp_path / "era5_2.nc")
    assert append_cube(settings, cube).replaced == {"fwi": [date(2024, 6, 9)]}
    assert not unsettled(cube)


def test_only_stating_both_slow_codes_clears_the_mark(settings, tmp_path):
    cube = tmp_path / "cube.nc"
    save(steps("2024-07-08", 24), tmp_path / "era5_3.nc")
    build_cube(settings, cube, FwiSettings.of({"dc": 15}), days="2024-07-08")
    assert unsettled(cube)
    update_fwi(cube, dc=15, dmc=6)
    assert not unsettled(cube)


def test_the_check_and_the_evaluation_name_the_marked_days(settings, tmp_path):
    path = tmp_path / "cube.nc"
    save(steps("2024-07-08", 24), tmp_path / "era5_3.nc")
    build_cube(settings, path, days=["2024-06-06", "2024-07-08"])
    warning = "The FWI of 2024-07-08 is likely too low"
    assert check_cube(path).finding.str.contains(warning).sum() == 1
    cube = open_cube(path)
    assert warning in cube_forecasts(cube, ["fwi"], cube.days, {})[0].notes[0]
    assert not cube_forecasts(cube, ["fwi"], cube.days[:1], {})[0].notes
