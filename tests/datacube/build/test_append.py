import errno
import shutil
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml

from fotia.base.errors import FotiaError
from fotia.datacube import writer
from fotia.datacube.build.cubes import append_cube, build_cube, update_fwi
from fotia.datacube.build.weather.steps import netcdf_file
from fotia.datacube.cube import open_cube
from fotia.datacube.rechunk import rechunk_cube
from fotia.datacube.stack import Stack
from tests.datacube.build.weather.samples import by_day, save, sources, steps

FIRST = date(2024, 7, 1)
SOURCES = [{"files": "era5-land/*.nc", "rain": "since-midnight"}, {"files": "forecast/*.nc", "rain": "hourly"}]

either_format = pytest.mark.parametrize("name", ["cube.zarr", "cube.nc"])


def day(number):
    return FIRST + timedelta(number - 1)


def contents(path):
    stack = Stack(path)
    loaded = stack._parts[0].dataset.load()
    stack.close()
    return loaded


@pytest.fixture
def settings(settings_of, providers, tmp_path):
    """Reanalysis for 1 July, and a forecast to the 4th."""
    providers.write_era5_land(tmp_path, day(1))
    providers.write_forecast(tmp_path, day(2))
    return settings_of(weather={"sources": SOURCES})


@either_format
def test_later_data_replace_forecasts_as_in_one_build(settings, providers, tmp_path, name, snapshot):
    cube = tmp_path / name
    build_cube(settings, cube)
    forecast = contents(cube)
    providers.write_era5_land(tmp_path, day(2))
    providers.write_forecast(tmp_path, day(4))
    changes = append_cube(settings, cube)
    assert changes.added == [day(5), day(6)] and changes.replaced["fwi"] == [day(1), day(2), day(3), day(4)]
    after = contents(cube)
    assert after.weather_rank.values.tolist() == [1, 1, 2, 2, 2, 2]
    assert (after.max_t2m[[1, 3]] != forecast.max_t2m[[1, 3]]).all() and (after.max_t2m[2] == forecast.max_t2m[2]).all()
    build_cube(settings, tmp_path / "batch.nc")
    xr.testing.assert_equal(after, contents(tmp_path / "batch.nc"))

    before = snapshot(cube)
    for download in tmp_path.glob("*/*.nc"):
        download.touch()
    assert "up to date" in str(append_cube(settings, cube)) and "up to date" in str(update_fwi(cube))
    assert snapshot(cube) == before


def test_deleted_downloads_lose_nothing_and_known_ones_are_not_opened_again(settings, providers, tmp_path, monkeypatch):
    providers.write_forecast(tmp_path, day(1))
    build_cube(settings, tmp_path / "cube.zarr")
    before = contents(tmp_path / "cube.zarr")
    shutil.rmtree(tmp_path / "era5-land")
    providers.write_forecast(tmp_path, day(5))
    opened, open_store = [], netcdf_file.open_store
    monkeypatch.setattr(netcdf_file, "open_store", lambda path: opened.append(path.name) or open_store(path))
    append_cube(settings, tmp_path / "cube.zarr")
    xr.testing.assert_equal(contents(tmp_path / "cube.zarr").isel(time=[0, 1, 2]), before.isel(time=[0, 1, 2]))
    assert f"forecast_{day(5)}.nc" in opened
    opened.clear()
    append_cube(settings, tmp_path / "cube.zarr")
    assert not opened


def test_a_missing_day_stops_it_but_a_winter_can_be_skipped(settings, providers, tmp_path):
    build_cube(settings, tmp_path / "cube.nc")
    providers.write_forecast(tmp_path, day(300))
    with pytest.raises(FotiaError, match="weather for 2024-07-05..2025-04-25 is missing"):
        append_cube(settings, tmp_path / "cube.nc")
    assert append_cube(settings, tmp_path / "cube.nc", days=day(300)).added == [day(300)]
    assert append_cube(settings, tmp_path / "cube.nc").added == [day(301), day(302)]


@either_format
def test_a_full_disk_leaves_the_cube_as_it_was(settings, providers, tmp_path, name, snapshot, monkeypatch):
    build_cube(settings, tmp_path / name)
    providers.write_forecast(tmp_path, day(3))
    before, write = snapshot(tmp_path / name), writer.CubeWriter.write

    def until_full(self, variable, values, when=None):
        if when == day(5):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, variable, values, when)

    monkeypatch.setattr(writer.CubeWriter, "write", until_full)
    with pytest.raises(FotiaError, match="No space left"):
        append_cube(settings, tmp_path / name)
    assert snapshot(tmp_path / name) == before and not list(tmp_path.glob(".*.draft"))


KILLED = """
import os, signal, sys
from pathlib import Path
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.build.settings import BuildSettings

settings, replace, write = BuildSettings.model_validate_json(sys.argv[1]), Path.replace, Path.write_bytes
for cube, fatal in zip(sys.argv[2::2], sys.argv[3::2]):
    if os.fork() == 0:
        Path.replace = lambda a, b: os.kill(os.getpid(), signal.SIGKILL) if fatal in str(b) else replace(a, b)
        Path.write_bytes = lambda a, b: os.kill(os.getpid(), signal.SIGKILL) if fatal in str(a) else write(a, b)
        append_cube(settings, cube)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_kill_leaves_the_old_cube_or_the_new_one(settings, providers, tmp_path):
    early, late = tmp_path / "early.zarr", tmp_path / "late.zarr"
    build_cube(settings, early)
    shutil.copytree(early, late)
    old = contents(early)
    providers.write_forecast(tmp_path, day(3))
    moments = [early, "draft/new/.early.zarr.change/fwi/c.4", late, "late.zarr/max_tp/zarr.json"]
    subprocess.run([sys.executable, "-c", KILLED, settings.model_dump_json(), *moments], check=True)
    xr.testing.assert_identical(contents(early), old)
    assert (late / ".pending").exists()
    append_cube(settings, early)
    assert len(contents(late).time) == 5
    xr.testing.assert_identical(contents(late), contents(early))
    assert not list(tmp_path.glob(".*.draft"))


def test_nothing_is_overwritten_unasked(settings, tmp_path, synthetic_cube):
    (tmp_path / "cube.nc").write_text("mine")
    with pytest.raises(FotiaError, match="already exists"):
        build_cube(settings, tmp_path / "cube.nc")
    shutil.copyfile(synthetic_cube, tmp_path / "cube.nc")
    with pytest.raises(FotiaError, match="changes no other cube"):
        append_cube(settings, tmp_path / "cube.nc")


def test_a_source_can_join_later_and_names_cannot_clash(settings, settings_of, providers, tmp_path):
    build_cube(settings, tmp_path / "cube.zarr")
    providers.write_surface_temperature(tmp_path, day(2))
    raster = {"files": "modis/*Day*", "scale": 0.02}
    assert append_cube(settings_of(daily={"lst_day": raster}), tmp_path / "cube.zarr").replaced == {"lst_day": [day(2)]}
    assert {"lst_day", "max_t2m"} <= open_cube(tmp_path / "cube.zarr").profile.daily.keys()
    with pytest.raises(FotiaError, match="Time is taken"):
        append_cube(settings_of(daily={"Time": raster}), tmp_path / "cube.zarr")
    with pytest.raises(FotiaError, match="should match pattern"):
        settings_of(daily={"../up": raster})


def test_an_integer_variable_refuses_what_it_cannot_hold(settings, tmp_path):
    grid, stored = Stack(xr.Dataset(coords={"y": [1, 0], "x": [0, 1]})).grid, writer.Stored("static", "int8")
    with (
        pytest.raises(FotiaError, match="cannot hold 300"),
        writer.new_cube(tmp_path / "a.nc", grid, [FIRST], {"a": stored}) as cube,
    ):
        cube.write("a", np.full((2, 2), 300))


@either_format
def test_rechunking_keeps_every_value_and_inherits_no_packing(run, tmp_path, name):
    random, axes = np.random.default_rng(0), ("lon", "time", "lat")
    for year, top in (2020, 10), (2021, 5000):
        values = random.uniform(0, top, (5, 4, 3))
        values[0, 0, 0] = np.nan
        coordinates = {"time": pd.date_range(f"{year}-07-01 10:00", periods=4), "lat": [1, 2, 3], "lon": np.arange(5)}
        variables = {"a": (axes, values, {"units": "K"}), "level": (axes, values // 50), "n": ("time", np.arange(4))}
        packing = {"dtype": "int16", "_FillValue": -1, "chunksizes": (2, 4, 2)}
        (tmp_path / "years").mkdir(exist_ok=True)
        xr.Dataset(variables | {"dem": (axes[::2], np.ones((5, 3)))}, coordinates, {"title": "t"}).to_netcdf(
            tmp_path / "years" / f"{year}.nc", encoding={"a": packing | {"scale_factor": top / 3e4}, "level": packing}
        )
    run("cube", "rechunk", "years", "--out", name)
    old, new = Stack(tmp_path / "years"), Stack(tmp_path / name)
    assert (new.days, new.days_per_chunk("a"), old.days_per_chunk("a")) == (old.days, 1, 4)
    assert (new.attrs["title"], new.variable("a").attrs["units"]) == ("t", "K")
    for variable in "a", "level", "n", "dem":
        np.testing.assert_array_equal(*([stack.read(variable, when) for when in old.days] for stack in (old, new)))


def test_a_cube_of_format_1_opens_and_grows(stored_format, settings, tmp_path):
    cube = rechunk_cube(stored_format("built-cube-1.nc", tmp_path), tmp_path / "cube.zarr")
    assert open_cube(cube).profile.daily["max_t2m"].unit == "K"
    assert append_cube(settings, cube).added == [day(2), day(3), day(4)]


def test_a_cube_of_format_2_keeps_its_days_and_its_spin_up(stored_format, settings_of, tmp_path):
    cube = stored_format("built-cube-2.nc", tmp_path)
    save(steps("2024-07-02 08:00", 24, west=-121), tmp_path / "era5.nc")
    changes = append_cube(settings_of(grid=None, weather=sources("era5.nc")), cube)
    assert (changes.added, changes.replaced) == ([day(2)], {})
    # At 300 K the code gains 8.237 on a dry day of June, of which it was spun up on two, and 8.537 in July.
    np.testing.assert_allclose(by_day(cube, "dc"), 15 + 2 * 8.237 + 8.537 * np.array([1, 2]), atol=0.01)


def test_the_commands_take_their_sources_from_the_project_file(run, settings, providers, tmp_path):
    assert "under `build`" in run("cube", "build", "--out", "cube.nc", fails=True)
    project = {"cube": "cube.nc", "build": settings.model_dump(mode="json", exclude_unset=True)}
    (tmp_path / "fotia.yaml").write_text(yaml.safe_dump(project))
    assert "Added 2024-07-01..2024-07-02" in run("cube", "build", "--days", "2024-07-01..2024-07-02")
    assert "Added 2024-07-03..2024-07-04" in run("cube", "append")
    (tmp_path / "fotia.yaml").write_text(yaml.safe_dump(project | {"fwi": {"dc": 300}}))
    assert "Updated fwi on 2024-07-01..2024-07-04" in run("cube", "fwi")
    assert contents(tmp_path / "cube.nc").dc.min() > 250


@pytest.mark.parametrize("covers", [[], "2024-07-01..2024-07-31"])
def test_a_rolling_fire_download_wipes_no_earlier_fires(settings_of, tmp_path, covers):
    def download(*days):
        rows = "".join(f"38.1,23.05,{day(number)}\n" for number in days)
        (tmp_path / "firms.csv").write_text(f"latitude,longitude,acq_date\n{rows}")

    fires = {"hot": {"kind": "firms", "files": "firms.csv", "covers": covers}}
    download(1, 2, 2, 3)
    build_cube(settings_of(days="2024-07-01..2024-07-04", fires=fires), tmp_path / "cube.nc")
    download(2, 3, 3, 4)
    append_cube(settings_of(fires=fires), tmp_path / "cube.nc", days=day(4))
    assert contents(tmp_path / "cube.nc").hot.sum(["y", "x"]).values.tolist() == [1, 2, 2, 1]
