import pickle
import time
from datetime import date, timedelta

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pyproj import CRS

from fotia import FotiaError, open_cube
from fotia.datacube.profile import Profile
from fotia.datacube.stack import Stack
from tests.cubes import FIRST_DAY, PROFILE, PROFILE_VALUES, small_cube

CLEAN = small_cube()

FORMS = {
    "south first": lambda cube: cube.isel(y=slice(None, None, -1)),
    "east first": lambda cube: cube.isel(x=slice(None, None, -1)),
    "lat and lon": lambda cube: cube.rename(y="lat", x="lon"),
    "capitals": lambda cube: cube.rename(y="Latitude", x="Longitude", time="Time"),
    "valid_time": lambda cube: cube.rename(time="valid_time").assign_coords(number=0),
    "transposed": lambda cube: cube.transpose("x", "time", "y"),
    "0 to 360": lambda cube: cube.assign_coords(x=cube.x % 360).sortby("x"),
    "float32 axes": lambda cube: cube.assign_coords(x=cube.x.astype("float32"), y=cube.y.astype("float32")),
    "stamped at noon": lambda cube: cube.assign_coords(time=cube.time + pd.Timedelta(hours=12)),
    "unsorted days": lambda cube: cube.isel(time=np.random.default_rng(0).permutation(14)),
    "a band axis": lambda cube: cube.expand_dims(band=[1]),
}


def assert_reads_as_clean(source, tolerance=0):
    cube = open_cube(source, PROFILE)
    assert cube.days == [FIRST_DAY + timedelta(n) for n in range(14)]
    assert cube.grid.matches(open_cube(CLEAN, PROFILE).grid)
    for step in (3, 13, 0, 4):
        np.testing.assert_allclose(cube.stack.read("heat", cube.days[step]), CLEAN.heat[step], atol=tolerance, rtol=0)
    np.testing.assert_array_equal(cube.mask(FIRST_DAY), CLEAN.cover > 0)
    np.testing.assert_allclose(cube.to_xarray().heat.squeeze(), CLEAN.heat, atol=tolerance, rtol=0)


@pytest.mark.parametrize("form", FORMS)
def test_any_layout_reads_as_the_clean_cube(form, tmp_path):
    FORMS[form](CLEAN).to_netcdf(tmp_path / "cube.nc")
    assert_reads_as_clean(tmp_path / "cube.nc")


@pytest.mark.parametrize("chunks", [(14, 2, 3), (5, 9, 12), (1, 4, 4)])
def test_any_chunking(chunks, tmp_path):
    flipped = FORMS["south first"](CLEAN)
    flipped.to_netcdf(tmp_path / "cube.nc", encoding={"heat": {"chunksizes": chunks, "zlib": True}})
    flipped.to_zarr(tmp_path / "cube.zarr", encoding={"heat": {"chunks": chunks}}, consolidated=False)
    assert_reads_as_clean(tmp_path / "cube.nc")
    assert_reads_as_clean(tmp_path / "cube.zarr")


def test_chunks_longer_than_the_staging_file(tmp_path, monkeypatch):
    monkeypatch.setattr("fotia.datacube.stack._STAGED_BYTES", 3 * 9 * 12 * 4)
    monkeypatch.setattr("fotia.datacube.stack._SLAB_BYTES", 1)
    CLEAN.to_netcdf(tmp_path / "cube.nc", encoding={"heat": {"chunksizes": (14, 2, 3)}})
    assert_reads_as_clean(tmp_path / "cube.nc")


def test_packed_integers(tmp_path):
    packing = {"dtype": "int16", "scale_factor": 0.001, "add_offset": 300, "_FillValue": -32768}
    CLEAN.to_netcdf(tmp_path / "cube.nc", encoding={"heat": packing})
    assert_reads_as_clean(tmp_path / "cube.nc", tolerance=0.001)


def test_a_folder_of_files_in_different_layouts(tmp_path):
    CLEAN.isel(time=slice(8, None)).to_netcdf(tmp_path / "a.nc")
    FORMS["float32 axes"](FORMS["south first"](CLEAN.isel(time=slice(8)))).to_netcdf(tmp_path / "b.nc")
    assert_reads_as_clean(tmp_path)
    assert_reads_as_clean(pickle.loads(pickle.dumps(open_cube(tmp_path, PROFILE))))


def test_a_grid_shifted_by_half_a_cell_is_another_grid(tmp_path):
    CLEAN.isel(time=slice(8)).to_netcdf(tmp_path / "a.nc")
    CLEAN.isel(time=slice(8, None)).assign_coords(x=CLEAN.x + 0.005).to_netcdf(tmp_path / "b.nc")
    with pytest.raises(FotiaError, match="b.nc is on another grid"):
        open_cube(tmp_path, PROFILE)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (CLEAN.isel(time=[0, 1, 1, 2]), "repeats 2020-07-02"),
        (CLEAN.isel(x=[0, 1, 2, 5]), "not evenly spaced"),
        (CLEAN.rename(x="i", y="j"), "no y/x"),
        (CLEAN.assign_coords(time=np.arange(14)), "does not hold dates"),
        (CLEAN.assign_coords(x=5e6 + 1e3 * np.arange(12)), "names no projection"),
    ],
)
def test_an_unusable_layout_names_its_cause(broken, cause):
    with pytest.raises(FotiaError, match=cause):
        open_cube(broken, PROFILE)


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
def test_a_truncated_download(kind, tmp_path):
    path = tmp_path / "cube.nc"
    CLEAN.to_netcdf(path, format=kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(FotiaError, match="truncated"):
        open_cube(path, PROFILE)


def test_a_projected_grid_ignores_a_stale_global_crs():
    axes = {"x": 4321000 + 1e3 * np.arange(12), "y": 3210000 - 1e3 * np.arange(9)}
    mapping = xr.Variable((), 0, CRS(3035).to_cf())
    grid = open_cube(CLEAN.assign_coords(axes | {"crs": mapping}).assign_attrs(crs="EPSG:4326"), PROFILE).grid
    # The projection's origin, by its definition.
    np.testing.assert_allclose(grid.lonlat(0, 0), (10, 52), atol=1e-6)
    assert grid.locate([10, 30], [52, 52])[0].tolist() == [0, -1]


def test_corine_codes_of_either_kind_and_the_edition_of_the_day():
    profile = Profile.of({"land_cover": {"variable": "CLC_{year}", "corine": True, "susceptible": [24]}})
    forest = CLEAN.cover == 1
    editions = {"CLC_2006": xr.where(forest, 312.0, np.nan), "CLC_2018": xr.where(forest, 2, 24)}
    cube = open_cube(CLEAN.assign(editions), profile)
    for year, expected in ((2001, forest), (2017, forest), (2018, ~forest), (2040, ~forest)):
        np.testing.assert_array_equal(cube.mask(date(year, 7, 1)), expected)


def test_missing_fire_values_are_unknown_unless_the_profile_says_unburned():
    dataset = CLEAN.assign(burned=CLEAN.burned.where(CLEAN.burned > 0), count=("time", [0, 2, *[0] * 12]))
    dataset.burned[:2] = np.nan
    dataset.burned[2, 0, 0] = 1
    days = [FIRST_DAY + timedelta(n) for n in range(3)]
    cautious = open_cube(dataset, PROFILE)
    assert cautious.fires(days[0]) is None
    assert cautious.fires(days[2]).unknown.sum() == dataset.burned[2].isnull().sum()
    fires = {"variable": "burned", "missing": "unburned", "count": "count"}
    counted = open_cube(dataset, Profile.of(PROFILE_VALUES | {"fires": fires}))
    assert not counted.fires(days[0]).burned.any()
    assert counted.fires(days[1]) is None, "the cube counts two fires that the layer lacks"
    assert counted.fires(days[2]).unknown is None
    assert counted.fires(date(2019, 1, 1)) is None


def test_a_file_of_one_day_without_a_time_axis_is_that_day(tmp_path):
    CLEAN.isel(time=slice(13)).to_netcdf(tmp_path / "past.nc")
    CLEAN.isel(time=13).to_netcdf(tmp_path / "tonight.nc")
    assert_reads_as_clean(tmp_path)
    CLEAN.isel(time=13, drop=True).to_netcdf(tmp_path / "undated.nc")
    (tmp_path / "tonight.nc").unlink()
    with pytest.raises(FotiaError, match="days in one file and none in another"):
        open_cube(tmp_path, PROFILE)


def test_a_layer_that_was_never_written_is_not_on_fire(tmp_path):
    CLEAN.drop_vars("burned").to_netcdf(tmp_path / "cube.nc")
    with netCDF4.Dataset(tmp_path / "cube.nc", "a") as file:
        file.createVariable("burned", "f4", ("time", "y", "x"))
    assert open_cube(tmp_path / "cube.nc", PROFILE).fires(FIRST_DAY) is None


def test_a_stack_that_was_opened_before_a_change_has_not_the_new_version(tmp_path):
    CLEAN.to_netcdf(tmp_path / "cube.nc")
    before = Stack(tmp_path / "cube.nc")
    # File times tick coarsely.
    time.sleep(0.02)
    CLEAN.to_netcdf(tmp_path / "new.nc")
    (tmp_path / "new.nc").replace(tmp_path / "cube.nc")
    assert before.version() != Stack(tmp_path / "cube.nc").version() == Stack(tmp_path / "cube.nc").version()
