"""Synthetic GRIB, laid out as each provider delivers it."""

import bz2
import gzip
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from benchmarks.synthetic_grib import message
from fotia.base.errors import FotiaError
from fotia.datacube.build.provenance import stored_offers
from tests.datacube.build.weather.samples import by_day, sources

RUN = datetime(2024, 7, 1)
CROPPED = np.array([38.5, 38, 37.5]), np.array([22.5, 23, 23.5])
# Millimetres in the hour that ends at each step.
RAIN = np.r_[0, np.arange(24) % 7 / 4]


def field(name, hour, lat, lon):
    """The temperature is linear in time and place, so that interpolation has an exact answer."""
    values = {"2t": 290 + hour / 4 + 0.2 * (lat[:, None] - 38), "2d": 280, "2r": 40, "sp": 1e5, "10u": 3, "10v": 4}
    return np.broadcast_to(values[name], (len(lat), len(lon))).astype(float)


def step_of(hour, start, names=("2t", "2d", "10u", "10v"), grid=CROPPED, rain_as=8, **keys):
    """By name, with the rain since the hour `start`. Its parameter `rain_as` is in kg/m2, but ECMWF's 193 in metres."""
    lat, lon = grid
    messages = {name: message(name, field(name, hour, *grid), lat, lon, RUN, hour, **keys) for name in names}
    if start is not None:
        rain = np.full((len(lat), len(lon)), RAIN[start + 1 : hour + 1].sum() / (1000 if rain_as == 193 else 1))
        messages["tp"] = message("tp", rain, lat, lon, RUN, f"{start}-{hour}", parameterNumber=rain_as, **keys)
    return messages


def ecmwf(folder, hours, rain_as):
    """Global from the date line, a file a step, with an index beside it."""
    grid = np.arange(90, -91, -10), np.arange(-180, 180, 8)
    for hour in hours:
        keys = {"centre": "ecmf", "localTablesVersion": 1, "packingType": "grid_ccsds"}
        messages = step_of(hour, 0, grid=grid, rain_as=rain_as, **keys)
        (folder / f"{hour}h.grib2").write_bytes(b"".join(messages.values()))
        (folder / f"{hour}h.index").write_text("{}")


def gfs(folder):
    """Global from Greenwich, no suffix, relative humidity, and rain both in buckets and since the start."""
    grid = np.arange(90, -91, -10), np.arange(0, 360, 10)
    for hour in range(0, 25, 3):
        bucket = (hour - 1) // 6 * 6 if hour else None
        messages = [*step_of(hour, bucket, ("2t", "2r", "10u", "10v"), grid).values()]
        messages += step_of(hour, 0 if hour else None, (), grid).values()
        (folder / f"gfs.f{hour:03}").write_bytes(b"".join(messages))


def icon(folder):
    """South first, a compressed file for each variable and step, and steps in minutes."""
    grid = CROPPED[0][::-1], CROPPED[1]
    for hour in range(0, 25, 6):
        minutes = {"centre": "edzw", "indicatorOfUnitOfTimeRange": 0}
        messages = step_of(hour, None, grid=grid, **minutes, forecastTime=60 * hour)
        summed = {"indicatorOfUnitForTimeRange": 0, "lengthOfTimeRange": 60 * hour}
        messages |= step_of(hour, 0, (), grid, rain_as=52, **minutes, **summed)
        for name, content in messages.items():
            pack = gzip.compress if name == "2d" else bz2.compress
            (folder / f"{hour}_{name}.grib2.bz2").write_bytes(pack(content))


def reanalysis(folder, product, expver="0001", warmer=0):
    """Edition 1 in a zip. ERA5 sums an hour's rain and ERA5-Land the day's, which has no values at sea."""
    lat, lon = CROPPED
    keys = {"edition": 1, "marsClass": product, "experimentVersionNumber": expver}
    sea = np.where(np.arange(9).reshape(3, 3) == 8, np.nan, 0) if product == "l5" else np.zeros((3, 3))
    messages = []
    for hour in range(0, 25, 1 if product == "ea" else 6):
        for name in ("2t", "2d", "10u", "10v") if hour % 6 == 0 else ():
            messages.append(message(name, field(name, hour, lat, lon) + sea + warmer, lat, lon, RUN, hour, **keys))
        if hour:
            rain = RAIN[hour] if product == "ea" else RAIN[: hour + 1].sum()
            messages.append(message("tp", sea + rain / 1000, lat, lon, RUN, f"{hour - 1}-{hour}", **keys))
    with zipfile.ZipFile(folder / f"download{expver}.zip", "w") as archive:
        archive.writestr("data.grib", b"".join(messages))


FEEDS = {
    "IFS": lambda folder: ecmwf(folder, [0, 3, 6, 12, 18, 24], rain_as=193),
    "AIFS": lambda folder: ecmwf(folder, range(0, 25, 6), rain_as=52),
    "GFS": gfs,
    "ICON-EU": icon,
    "ERA5": lambda folder: reanalysis(folder, "ea"),
    "ERA5-Land": lambda folder: reanalysis(folder, "l5"),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "feed").mkdir()
    return tmp_path / "feed"


@pytest.mark.parametrize("feed", FEEDS)
def test_a_feed_needs_only_its_files(build, folder, tmp_path, feed):
    FEEDS[feed](folder)
    cube = build("cube.nc", weather=sources("feed/*"))
    assert cube.days == [RUN.date()]
    assert "max_sp" not in cube
    north = cube.grid.y[:, None] - 38 + np.zeros(cube.grid.shape)
    np.testing.assert_allclose(cube.read("noon_t2m", RUN.date()), 292.5 + 0.2 * north, atol=0.03)
    assert by_day(tmp_path / "cube.nc", "max_tp") == pytest.approx(RAIN.sum() / 1000, rel=1e-3)
    assert by_day(tmp_path / "cube.nc", "max_wind_speed") == pytest.approx(5)
    assert by_day(tmp_path / "cube.nc", "noon_rh") == pytest.approx(0.4 if feed == "GFS" else 0.441, abs=0.003)
    made = stored_offers(cube, "weather")[RUN.date()].forecast_at
    assert made is None if feed.startswith("ERA5") else made.replace(tzinfo=None) == RUN


def test_final_era5_beats_preliminary(build, folder, tmp_path):
    reanalysis(folder, "l5")
    reanalysis(folder, "l5", "0005", warmer=1)
    build("cube.nc", weather=sources("feed/*"))
    assert by_day(tmp_path / "cube.nc", "noon_t2m") == pytest.approx(292.52, abs=0.02)


def test_a_local_day_is_joined_from_consecutive_runs(build, folder, tmp_path):
    lat, lon = CROPPED
    for run, mm_an_hour in (RUN - timedelta(1), 1), (RUN, 0.5):
        for hour in range(0, 37, 6):
            messages = [message(n, field(n, hour, lat, lon), lat, lon, run, hour) for n in ("2t", "2d", "10u", "10v")]
            messages.append(message("tp", np.full((3, 3), mm_an_hour * hour), lat, lon, run, f"0-{hour}"))
            (folder / f"{run:%d}_{hour}").write_bytes(b"".join(messages))
    assert build("cube.nc", timezone=10, weather=sources("feed/*")).days == [date(2024, 7, 1)]
    assert by_day(tmp_path / "cube.nc", "max_tp") == pytest.approx((10 * 1 + 14 * 0.5) / 1000)


@pytest.mark.parametrize("west", [179.8, -0.2])
def test_a_global_grid_has_no_seam(build, folder, west):
    lat, lon = np.arange(90, -91, -10), np.arange(0, 360, 10)
    wave = 290 + 10 * np.sin(np.radians(lon)) + np.zeros((19, 1))
    (folder / "t").write_bytes(b"".join(message("2t", wave, lat, lon, RUN, hour) for hour in range(0, 25, 6)))
    grid = {"crs": "EPSG:4326", "resolution": 0.1, "bounds": [west, 38, west + 0.4, 38.2]}
    cube = build(grid=grid, timezone=0, fwi=False, weather=sources("feed/*"))
    expected = np.interp(cube.grid.x, lon, wave[0], period=360)
    np.testing.assert_allclose(cube.read("max_t2m", RUN.date())[0], expected, atol=1e-3)


@pytest.mark.parametrize("pack", [bytes, bz2.compress])
def test_a_cut_download_is_named(build, folder, pack):
    (folder / "cut").write_bytes(pack(b"".join(step_of(6, 0).values()))[:-20])
    with pytest.raises(FotiaError, match="cut.*truncated"):
        build(weather=sources("feed/*"))


def test_an_ensemble_is_refused(build, folder):
    members = [{"productDefinitionTemplateNumber": 1, "number": number} for number in (1, 2)]
    (folder / "ens").write_bytes(b"".join(step_of(6, None, ["2t"], **keys)["2t"] for keys in members))
    with pytest.raises(FotiaError, match="several members"):
        build(weather=sources("feed/*"))


def test_a_field_that_is_decoded_only_as_far_as_the_region_is_right(build, folder):
    lat, lon = np.arange(40, 30, -0.5), np.arange(20, 26.5, 0.5)
    values = np.random.default_rng(0).uniform(280, 300, (lat.size, lon.size))
    steps = (message("2t", values, lat, lon, RUN, hour, packingType="grid_ccsds") for hour in range(0, 25, 6))
    (folder / "t").write_bytes(b"".join(steps))
    grid = {"crs": "EPSG:4326", "resolution": 0.5, "bounds": [22.25, 36.25, 26.25, 38.25]}
    cube = build(grid=grid, fwi=False, weather=sources("feed/*") | {"coast_km": 0})
    np.testing.assert_allclose(cube.read("max_t2m", RUN.date()), values[4:8, 5:], atol=1e-3)
