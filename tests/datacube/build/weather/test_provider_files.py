"""Real downloads, against values that xarray and cfgrib give."""

import zipfile
from datetime import date

import numpy as np
import pytest
import xarray as xr

from fotia.base.errors import FotiaError
from fotia.datacube.build.weather.steps.files import pieces_in
from fotia.datacube.build.weather.steps.reader import StepReader
from fotia.datacube.grid import Grid
from fotia.datacube.readers.catalogue import Catalogue
from tests.datacube.build.weather.samples import by_day, sources

CORNWALL = {"crs": "EPSG:27700", "resolution": 1000, "bounds": [160000, 20000, 200000, 60000]}


@pytest.fixture
def files(shared_data):
    return shared_data / "providers"


def corner_at(lat, lon):
    """A grid whose first cell lies there."""
    return {"crs": "EPSG:4326", "resolution": 0.01, "bounds": [lon - 0.005, lat - 0.015, lon + 0.015, lat + 0.005]}


def test_era5s_zip_with_its_member_of_means(build, files, tmp_path):
    with zipfile.ZipFile(tmp_path / "era5.zip", "w") as archive:
        for path in files.glob("era5_newcds_cornwall*"):
            archive.write(path, path.name)
    cube = build("cube.nc", grid=CORNWALL, days="2018-05-01..2018-05-30", weather=sources("era5.zip"))
    found = [cube.read(name, date(2018, 5, 22))[19, 20] for name in ("max_t2m", "min_rh", "dc", "fwi")]
    assert found[:3] == pytest.approx([293.2305, 0.570, 108.20], abs=0.006)
    # xclim's, on the noon values of the files' own points, interpolated by xarray.
    assert found[3] == pytest.approx(8.1925, abs=0.002)
    assert 1000 * by_day(tmp_path / "cube.nc", "max_tp").sum() == pytest.approx(53.9, abs=0.05)


def test_buckets(build, files, tmp_path):
    keys = {"grid": CORNWALL, "days": "2018-05-01..2018-05-30", "fwi": False}
    for wrong in "hourly", "since-start":
        with pytest.raises(FotiaError, match="Set `rain` to every-6h,"):
            build(weather=sources(files / "made_rain_buckets.nc", rain=wrong), **keys)
    build("cube.nc", weather=sources(files / "made_rain_buckets.nc"), **keys)
    assert 1000 * by_day(tmp_path / "cube.nc", "max_tp").sum() == pytest.approx(53.9, abs=0.05)


def test_era5_land_with_two_variables(build, files):
    weather = sources(files / "era5land_newcds_sierraleone_202502.nc")
    cube = build(grid=corner_at(8.218, -12.0036), days="2025-02-13", fwi=False, weather=weather)
    assert 1000 * cube.read("max_tp", date(2025, 2, 13))[0, 0] == pytest.approx(1.2344, abs=0.005)


@pytest.mark.parametrize("converted", [False, True])
def test_era5_land_along_both_time_and_step(build, files, tmp_path, converted):
    path = files / "era5land_toba_202401_t2m.grib"
    if converted:
        pytest.importorskip("cfgrib")
        first_days = tmp_path / "first.grib"
        first_days.write_bytes(path.read_bytes()[: 236 * 72])
        path = tmp_path / "converted.nc"
        xr.load_dataset(first_days, engine="cfgrib", indexpath="", decode_timedelta=True).to_netcdf(path)
    cube = build(grid=corner_at(2.7, 98.8), timezone=0, days="2024-01-02", fwi=False, weather=sources(path))
    assert cube.read("max_t2m", date(2024, 1, 2))[0, 0] == pytest.approx(296.684, abs=0.001)


STEPS = [
    ("era5land_newcds_kerala_20250911_partial.zip", "tp", 10, 77, 0.0050445),
    ("ifs_opendata_2026071612_24h_tp.grib2", "tp", 47, 11, 0.0078125),
    ("ifs_opendata_2025011518_24h_2t_msl.grib2", "t2m", 38, 23.75, 280.908),
    ("icon-eu_2020062300_000_T_2M.grib2.bz2", "t2m", 38, 23.75, 291.856),
    ("gfs_2011011012_f120_surface.grib2", "t2m", 37.5, 22.5, 288.21),
]


def first_steps(path, lat, lon, folder):
    """By quantity, its piece and first value at a point."""
    reader = StepReader(Grid(np.array([lat, lat - 0.01]), np.array([lon, lon + 0.01])), 0)
    pieces = pieces_in([path], Catalogue(folder / "cube"))
    layers = [reader.regridder(piece)(reader.read(piece, piece.hours[:1], piece, date.min)[0]) for piece in pieces]
    reader.keep_open([])
    return {piece.quantity: (piece, layer[0, 0]) for piece, layer in zip(pieces, layers, strict=True)}


@pytest.mark.parametrize(("name", "quantity", "lat", "lon", "value"), STEPS)
def test_files_of_less_than_a_day(files, tmp_path, name, quantity, lat, lon, value):
    assert first_steps(files / name, lat, lon, tmp_path)[quantity][1] == pytest.approx(value, rel=2e-5)


def test_gfs_has_both_winds_in_one_message_and_rain_in_a_bucket(files, tmp_path):
    cfgrib = pytest.importorskip("cfgrib")
    path = files / "gfs_2011011012_f120_surface.grib2"
    found = first_steps(path, 37.5, 22.5, tmp_path)
    assert found.keys() == {"t2m", "rh", "sp", "u10", "v10", "tp"}
    rain = found["tp"][0]
    assert (rain.starts[0] - rain.run, rain.hours[0] - rain.run) == (114, 120)
    winds = cfgrib.open_dataset(path, indexpath="", filter_by_keys={"typeOfLevel": "heightAboveGround", "level": 10})
    for name in "u10", "v10":
        assert found[name][1] == pytest.approx(winds[name].sel(latitude=37.5, longitude=22.5).item(), abs=1e-4)
