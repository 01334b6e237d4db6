from datetime import date

import numpy as np
import pytest

from fotia.datacube.build.cubes import append_cube, build_cube, update_fwi
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.weather.settings import FwiSettings
from fotia.datacube.stack import Stack
from tests.datacube.build.weather.samples import by_day, save, sources, steps


@pytest.fixture
def settings(settings_of, tmp_path):
    """Weather for 28 May to 6 June, with rain on every third afternoon."""
    rain = np.where(np.arange(240) % 72 == 16, 0.005, 0)
    save(steps("2024-05-28", 240, tp=rain), tmp_path / "era5_1.nc")
    return settings_of(weather=sources("era5*.nc", rain="hourly"))


def unsettled(cube):
    return [day for day, offer in stored_offers(Stack(cube), "fwi").items() if offer.unsettled]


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
    build_cube(settings, tmp_path / "stated.nc", FwiSettings.of({"dc": 300}), days="2024-06-09")
    assert not unsettled(tmp_path / "stated.nc")
    save(steps("2024-06-07", 24), tmp_path / "era5_2.nc")
    assert append_cube(settings, cube).replaced == {"fwi": [date(2024, 6, 9)]}
    assert not unsettled(cube)
