"""Codes, units, quality layers and legends of source rasters."""

from datetime import date

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr

from fotia import FotiaError, check_cube, open_cube
from fotia.datacube.inputs import InputReader
from tests.datacube.build.layers.files import DAY, LAEA, write_tif

AXES = {"y": 1_803_500 - 1000 * np.arange(4), "x": 5_500_500 + 1000 * np.arange(6)}


def pixels(value, dtype="int16", odd=None):
    values = np.full((40, 60), value, dtype)
    if odd is not None:
        values[::10, ::10] = odd
    return values


@pytest.mark.parametrize(
    ("name", "values", "tags", "settings", "expected"),
    [
        ("fuel", pixels(30, "float32", -9999), {}, {}, 30),
        ("fuel", pixels(30, "float32", -3.4e38), {}, {}, 30),
        ("fuel", pixels(30, "float32", -88.8), {}, {"fill": -88.8}, 30),
        ("fuel", pixels(30, odd=255), {}, {"valid": [0, 300]}, 32.25),
        ("fuel", pixels(30, odd=77), {"scale_factor": 0.1}, {"scale": 0.5, "fill": 77}, 15),
        ("DEM", pixels(1000), {"units": "feet"}, {}, 304.8),
        ("DEM", pixels(1000), {"units": "m"}, {"unit": "ft"}, 3280.84),
        ("heat", pixels(200), {"units": "°C", "scale_factor": 0.1}, {"unit": "K"}, 293.15),
        ("DEM", pixels(1000), {"units": "DN"}, {"scale": 1}, 1000),
    ],
)
def test_stored_numbers_become_values(build, tmp_path, name, values, tags, settings, expected):
    write_tif(tmp_path / "v.tif", values, **tags)
    cube = build(grid=LAEA, days=DAY, static={name: {"files": "v.tif"} | settings})
    np.testing.assert_allclose(cube.read(name), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "values", "tags", "settings", "cause"),
    [
        ("fuel", pixels(30, odd=255), {}, {}, "give `fill: 255`"),
        ("DEM", pixels(100), {"units": "K"}, {}, "'K', which cannot be converted to m"),
        ("SLOPE", pixels(10), {"units": "%"}, {}, "cannot be converted to degrees"),
        ("POP_DENS", pixels(10), {"units": "people per pixel"}, {}, "counts: true"),
        ("share", pixels(0.6, "float32"), {}, {"scale": 0.0001, "valid": [0, 1]}, "in its unit already"),
        ("fuel", pixels(-9999), {}, {}, "no value anywhere"),
        ("fuel", pixels(1), {}, {"variable": "NDVI"}, "is not named NDVI"),
        ("fuel", np.stack([pixels(1), pixels(2)]), {}, {}, "holds 1, 2. Name one as `variable`"),
    ],
)
def test_doubtful_values_name_the_setting(build, tmp_path, name, values, tags, settings, cause):
    write_tif(tmp_path / "v.tif", values, **tags)
    with pytest.raises(FotiaError, match=cause):
        build(grid=LAEA, days=DAY, static={name: {"files": "v.tif"} | settings})


def test_bands_are_known_by_their_descriptions(build, tmp_path):
    for name, descriptions in ("named", ["evi", "ndvi"]), ("dated", ["2024_07_02_heat", "2024_07_01_heat"]):
        with rasterio.open(write_tif(tmp_path / f"{name}.tif", np.stack([pixels(1), pixels(2)])), "r+") as file:
            file.descriptions = descriptions
    sources = {"static": {"v": {"files": "named.tif", "variable": "NDVI"}}, "daily": {"heat": {"files": "dated.tif"}}}
    cube = build(grid=LAEA, days=f"{DAY}..2024-07-02", **sources)
    assert [cube.read("v").mean(), *(cube.read("heat", day).mean() for day in cube.days)] == [2, 2, 1]


@pytest.mark.parametrize("form", ["netcdf", "geotiffs", "own"])
def test_quality_layers_remove_pixels(build, tmp_path, form):
    kelvin = np.full((4, 6), 15000, "uint16")
    # The two lowest bits decide.
    quality = np.tile(np.uint16([0, 1, 2, 3, 0b1000000, 0b1000001]), (4, 1))
    settings = {"files": "VJ121A1D*", "scale": 0.02, "crs": "EPSG:3035"}
    if form == "netcdf":
        variables = {"LST_1KM": (("time", "y", "x"), kelvin[None]), "QC": (("time", "y", "x"), quality[None])}
        time = {"time": ("time", [0], {"units": f"days since {DAY}", "calendar": "julian"})}
        xr.Dataset(variables, AXES | time).to_netcdf(tmp_path / "VJ121A1D.002_1km_aid0001.nc")
    else:
        write_tif(tmp_path / "VJ121A1D.002_LST_1KM_doy2024183_aid0001.tif", kelvin, 1000)
        name = "VJ121A1D.002_QC_doy2024183_aid0001.tif" if form == "geotiffs" else f"trust_{DAY}.tif"
        write_tif(tmp_path / name, quality, 1000, nodata=0)
    if form == "own":
        settings["quality"] = {"files": "trust_*.tif", "bits": [0, 1], "keep": 0}
    cube = build(grid=LAEA, days=DAY, daily={"lst_day": settings, "all": settings | {"quality": False}})
    np.testing.assert_allclose(cube.read("lst_day", cube.days[0])[0], [300, np.nan, np.nan, np.nan, 300, np.nan])
    np.testing.assert_allclose(cube.read("all", cube.days[0]), 300)
    with pytest.raises(FotiaError, match="no quality layer"):
        build(grid=LAEA, days=DAY, daily={"lst_day": settings | {"quality": {"variable": "other", "keep": 0}}})


def test_day_and_night_each_take_their_own_quality_layer(build, tmp_path):
    for product, quality in ("VJ121A1D", 0), ("VJ121A1N", 2):
        write_tif(tmp_path / f"{product}.002_LST_1KM_20240701T000000_aid0001.tif", pixels(300))
        write_tif(tmp_path / f"{product}.002_QC_20240701T000000_aid0001.tif", pixels(quality))
    daily = {"day": {"files": "*.tif", "variable": "VJ121A1D"}, "night": {"files": "*.tif", "variable": "VJ121A1N"}}
    cube = build(grid=LAEA, days=DAY, daily=daily)
    np.testing.assert_array_equal([cube.read(name, cube.days[0]).mean() for name in daily], [300, np.nan])


@pytest.mark.parametrize(
    ("layers", "figure"),
    [
        ({"VI_Quality": (0b100001, 0b100010)}, {"radius_of_sphere": 6371007.181}),
        ({"VI_Quality": (2, 0), "pixel_reliability": (4, 5)}, {"semi_major_axis": 6371007.181}),
    ],
)
def test_viirs_ndvi_in_its_native_projection(build, tmp_path, layers, figure):
    """Each quality layer has a good value, which is given to the north, and a bad one."""
    radius = 6371007.181
    latitudes = np.arange(38.3975, 38, -0.005)
    axes = ("time", "ydim", "xdim")
    north = np.broadcast_to(latitudes[:, None] > 38.2, (1, 80, 200))
    variables = {f"_500_m_16_days_{name}": (axes, np.int16(np.where(north, *pair))) for name, pair in layers.items()}
    variables["_500_m_16_days_NDVI"] = axes, np.full(north.shape, 6000, "int16"), {"scale_factor": 0.0001}
    variables["crs"] = (), 0, {"grid_mapping_name": "sinusoidal", "longitude_of_central_meridian": 0.0} | figure
    time = "time", [0], {"units": "days since 2024-06-16", "calendar": "julian"}
    places = {"time": time, "ydim": radius * np.radians(latitudes), "xdim": 1_975_000 + 500.0 * np.arange(200)}
    xr.Dataset(variables, places).to_netcdf(tmp_path / "VJ113A1.002_500m_aid0001.nc")
    grid = {"crs": "EPSG:4326", "resolution": 0.05, "bounds": [23, 38.1, 23.1, 38.3]}
    cube = build(grid=grid, days=DAY, daily={"ndvi": {"files": "VJ113A1*.nc", "window": 16}})
    np.testing.assert_allclose(cube.read("ndvi", cube.days[0])[:, 0], [0.6, 0.6, np.nan, np.nan], rtol=1e-6)


def test_water_is_no_sign_of_other_units_in_ndvi(build, tmp_path):
    stored = pixels(6000)
    stored[:, 30:] = np.random.default_rng(0).integers(-9000, -2500, (40, 30))
    write_tif(tmp_path / "VJ113A1.002_500_m_16_days_NDVI_doy2024168_aid0001.tif", stored)
    ndvi = {"files": "*.tif", "window": 16}
    cube = build(grid=LAEA, days=DAY, daily={"ndvi": ndvi | {"scale": 0.0001}})
    np.testing.assert_allclose(cube.read("ndvi", cube.days[0])[0], [0.6] * 3 + [np.nan] * 3, rtol=1e-6)
    with pytest.raises(FotiaError, match="other units"):
        build(grid=LAEA, days=DAY, daily={"ndvi": ndvi})


def test_a_forecast_raster_lies_on_its_valid_day(build, tmp_path):
    times = {"time": np.datetime64(DAY, "ns"), "valid_time": np.datetime64("2024-07-02", "ns")}
    xr.Dataset({"v": (("y", "x"), np.ones((4, 6)))}, AXES | times).to_netcdf(tmp_path / f"run_{DAY}.nc")
    cube = build(grid=LAEA, days=f"{DAY}..2024-07-02", daily={"v": {"files": "run_*", "crs": "EPSG:3035"}})
    np.testing.assert_array_equal([cube.read("v", day).mean() for day in cube.days], [np.nan, 1])


def test_a_later_revision_replaces_the_earlier(build, tmp_path):
    for made, kelvin in ("2024184010101", 290), ("2024200010101", 300):
        write_tif(tmp_path / f"MOD11A1.A2024183.h19v05.061.{made}.tif", pixels(kelvin))
    cube = build(grid=LAEA, days=DAY, daily={"lst_day": {"files": "*.tif"}})
    assert cube.read("lst_day", cube.days[0]).mean() == 300


def test_a_late_product_and_a_cloudy_week_stop_no_map(build, tmp_path):
    write_tif(tmp_path / f"lst_{DAY}.tif", pixels(300))
    for day in range(2, 9):
        write_tif(tmp_path / f"lst_2024-07-0{day}.tif", pixels(0), nodata=0)
    write_tif(tmp_path / "land.tif", pixels(1))
    sources = {"daily": {"lst_day": {"files": "lst_*"}}, "static": {"land": {"files": "land.tif"}}}
    cube = open_cube(build(grid=LAEA, days=f"{DAY}..2024-07-16", profile={"mask": "land"}, **sources).source)
    assert cube.profile.land_cover is None
    inputs = InputReader(cube).inputs(date(2024, 7, 16), 1, ["lst_day"], [])
    assert inputs.daily[0][0].rows().mean() == 300
    assert f"carried forward from {DAY}" in " ".join(inputs.notes)


@pytest.mark.parametrize(("columns", "status"), [(60, "ok"), (50, "note"), (10, "problem")])
def test_a_layer_on_part_of_the_land_is_not_ok(build, tmp_path, columns, status):
    write_tif(tmp_path / "dem.tif", pixels(500)[:, :columns])
    write_tif(tmp_path / "clc.tif", pixels(24))
    write_tif(tmp_path / f"heat_{DAY}.tif", pixels(24))
    sources = {"static": {"DEM": {"files": "dem.tif"}}, "daily": {"heat": {"files": "heat_*"}}}
    cube = build(grid=LAEA, days=DAY, corine={2018: "clc.tif"}, **sources)
    assert check_cube(cube.source).set_index("subject").status["DEM"] == status


@pytest.mark.parametrize(
    "codes", [[10], [10, 20, 30], [20, 30, 60, 80], [1, 5, 8, 9, 10, 12, 17]], ids=["trees", "few", "more", "MODIS"]
)
def test_other_legends_are_not_corine(build, tmp_path, codes):
    write_tif(tmp_path / "cover.tif", np.random.default_rng(0).choice(codes, (40, 60)).astype("uint8"))
    with pytest.raises(FotiaError, match="under `land_cover` with its `legend`"):
        build(grid=LAEA, days=DAY, corine={2018: "cover.tif"})


def test_a_legend_of_ones_own(build, tmp_path):
    codes = np.tile([0, 0, 0, 0, 1, 1, 1, 700, 700, 2], (40, 6)).astype("int16")
    codes[:, 50:] = 0
    write_tif(tmp_path / "cover.tif", codes)
    cover = {"files": "cover.tif", "legend": {"water": 0, "forest": [1, 2], "grass": 700}}
    cube = open_cube(build(grid=LAEA, days=DAY, land_cover={2020: cover | {"susceptible": ["forest", "grass"]}}).source)
    assert cube.land_cover(date.max)[0].tolist() == [1] * 5 + [0], "water is the commonest, but most can burn"
    assert cube.mask(date.max)[0].tolist() == [True] * 5 + [False]
    np.testing.assert_allclose(cube.stack.read("cover_2020_forest")[0], [0.4] * 5 + [0])


def test_shares_count_every_pixel_by_its_area(build, tmp_path):
    codes = np.random.default_rng(0).choice(np.uint8([0, 10, 10, 10, 50]), (40, 60)).repeat(3, axis=1)
    placing = {"pixel": 0.0006, "crs": "EPSG:4326", "corner": (22.99, 38.205), "nodata": 0}
    write_tif(tmp_path / "cover.tif", codes, **placing)
    write_tif(tmp_path / "built.tif", np.select([codes == 50, codes == 10], [2, 1]).astype("uint8"), **placing)
    grid = {"crs": "EPSG:32634", "resolution": 1000, "bounds": [674_000, 4_227_000, 685_000, 4_232_000]}
    cube = build(grid=grid, days=DAY, land_cover={2021: "cover.tif"}, static={"built": {"files": "built.tif"}})
    shares = cube.read("cover_2021_built")
    assert 0 < np.isnan(shares).mean() < 0.6
    compared = ~np.isnan(shares + cube.read("built"))
    np.testing.assert_allclose(shares[compared], cube.read("built")[compared] - 1, atol=1e-3)


def test_a_line_over_the_date_line_takes_the_short_way(build, tmp_path):
    line = shapely.LineString([(179.9, 0), (-179.9, 0)])
    gpd.GeoDataFrame(geometry=[line], crs=4326).to_file(tmp_path / "road.geojson")
    grid = {"crs": "EPSG:4326", "resolution": 1, "bounds": [178.5, -0.5, 181.5, 1.5]}
    cube = build(grid=grid, days=DAY, distances={"road": {"files": "road.geojson"}})
    np.testing.assert_allclose(cube.read("road")[1], [100.2, 0, 100.2], atol=0.1)
