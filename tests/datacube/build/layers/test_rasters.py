from datetime import date, timedelta

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr
from pyproj import Geod

from fotia.base.errors import FotiaError
from fotia.datacube import corine
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.cube import open_cube, open_with_fallback
from fotia.datacube.readers import warp
from tests.datacube.build.layers.files import DAY, LAEA, by_cell, write_tif


@pytest.mark.parametrize("pixels_per_tile", [8_000_000, 2000])
def test_fill_codes_go_before_averaging_whatever_the_tiles(build, tmp_path, monkeypatch, pixels_per_tile):
    monkeypatch.setattr(warp, "_PIXELS_PER_TILE", pixels_per_tile)
    stored = np.random.default_rng(0).integers(0, 2000, (40, 60)).astype("int16")
    stored[::3, ::7], stored[1::5, 2::3], stored[5, 5] = -9999, 77, 32000
    write_tif(tmp_path / "dem_west.tif", stored[:, :30], nodata=-9999)
    write_tif(tmp_path / "dem_east.tif", stored[:, 30:], nodata=-9999, corner=(5_503_000, 1_804_000))
    cube = build(grid=LAEA, days=DAY, static={"DEM": {"files": "dem_*.tif", "scale": 0.5, "fill": 77}})
    metres = np.where(np.isin(stored, [-9999, 77, 32000]), np.nan, stored * 0.5)
    np.testing.assert_allclose(cube.read("DEM"), np.nanmean(by_cell(metres), axis=2), rtol=1e-5)


def test_a_sinusoidal_raster_lands_in_place(build, providers, tmp_path):
    providers.write_raster(tmp_path / "a.tif", providers.SINUSOIDAL, 230, lambda lon, lat: lon + 2 * lat, "float32", -1)
    cube = build(days=DAY, static={"a": {"files": "a.tif"}})
    lon, lat = cube.grid.lonlat(*np.indices(cube.grid.shape))
    np.testing.assert_allclose(cube.read("a")[:, 1:], (lon + 2 * lat)[:, 1:], atol=2e-3)


def test_slope_of_a_plane_in_degrees_on_either_kind_of_grid(build, providers, tmp_path):
    providers.write_raster(tmp_path / "dem.tif", "EPSG:3035", 200, lambda lon, lat: 11100 * (lat - 37.7), "float32", -1)
    in_degrees = {"crs": "EPSG:4326", "resolution": 0.02, "bounds": [23, 38, 23.1, 38.1]}
    projected = {"crs": "EPSG:3857", "resolution": 2000, "bounds": [2_560_000, 4_580_000, 2_570_000, 4_590_000]}
    for grid in in_degrees, projected:
        cube = build(grid=grid, days=DAY, static={"DEM": {"files": "dem.tif"}}, slopes={"SLOPE": "DEM"})
        np.testing.assert_allclose(cube.read("SLOPE")[1:-1, 1:-1], np.degrees(np.arctan(0.1)), rtol=0.02)


@pytest.mark.parametrize("three_digits", [False, True])
def test_corine_majority_and_fractions(build, tmp_path, three_digits):
    codes = np.random.default_rng(0).choice([1, 2, 12, 17, 18, 21, 24, 28, 32, 44, 48], (40, 60))
    codes[:10, :10] = 48
    stored = np.array([0, *corine.THREE_DIGIT_CODES, 0, 0, 0, 999])[codes] if three_digits else codes
    write_tif(tmp_path / "clc.tif", stored.astype("int16"))
    cube = build(grid=LAEA, days=DAY, corine={2018: "clc.tif"})
    majority, fractions = cube.read("CLC_2018"), np.array([cube.read(f"CLC_2018_{group}") for group in range(10)])
    assert np.isnan(majority[0, 0]) and np.isnan(fractions[:, 0, 0]).all()
    for cell in list(np.ndindex(4, 6))[1:]:
        known = [code for code in by_cell(codes)[cell] if code != 48]
        assert majority[cell] == max(sorted(set(known)), key=known.count)
        shares = [known.count(code) / len(known) for code in (1, 2, 12, 17, 18, 21, 24, 28, 32, 44)]
        assert fractions[:, *cell] == pytest.approx(shares)


def test_distance_to_the_kept_lines(build, tmp_path):
    lines = shapely.linestrings([[(23, 37), (23, 39)], [(23.3, 37), (23.3, 39)]])
    gpd.GeoDataFrame({"FClass": ["primary", "track"]}, geometry=lines, crs=4326).to_crs(2100).to_file(
        tmp_path / "roads.gpkg"
    )
    cube = build(days=DAY, distances={"ROAD_DISTANCE": {"files": "roads.gpkg", "keep": {"fclass": "primary"}}})
    lon, lat = cube.grid.lonlat(*np.indices(cube.grid.shape))
    metres = Geod(ellps="WGS84").inv(lon, lat, np.full_like(lon, 23), lat)[2]
    np.testing.assert_allclose(cube.read("ROAD_DISTANCE"), metres / 1000, atol=0.05)


@pytest.fixture
def ndvi(tmp_path):
    """Two composites, from 9 and 25 June."""
    for day_of_year, value in (161, 4000), (177, 6000):
        write_tif(
            tmp_path / f"MOD13A2.A2024{day_of_year}.h19v05.061.2024200000000.tif", np.full((4, 6), value, "int16"), 1000
        )
    return {"files": "MOD13A2*.tif", "scale": 0.0001, "window": 16}


def test_a_composite_is_carried_forward_from_its_last_day_and_never_back(build, ndvi):
    cube = build(grid=LAEA, days="2024-06-20..2024-07-28", daily={"ndvi": ndvi})
    values = [cube.read("ndvi", day)[0, 0] for day in cube.days]
    np.testing.assert_allclose(values, [np.nan] * 4 + [0.4] * 16 + [0.6] * 16 + [np.nan] * 3, rtol=1e-6)


def test_dekads_from_netcdf(build, providers, tmp_path):
    for last in date(2024, 7, 20), date(2024, 7, 31):
        providers.write_composites(tmp_path, last)
    cube = build(days="2024-07-19..2024-08-10", daily={"sminx": {"files": "soil/*.nc", "window": "dekad"}})
    values = np.array([cube.read("sminx", day)[1, 1] for day in cube.days])
    assert np.isnan(values[[0, -1]]).all() and len(set(values[1:12])) == len(set(values[12:22])) == 1
    assert values[11] != values[12]


def test_a_model_sees_the_same_composite_as_it_would_in_firecube(build, ndvi, tmp_path):
    from fotia.datacube.inputs import InputReader

    corine = {2018: write_tif(tmp_path / "clc.tif", np.full((4, 6), 24, "uint8"), 1000)}
    built = open_cube(build(grid=LAEA, days="2024-06-09..2024-07-26", daily={"ndvi": ndvi}, corine=corine).source)
    as_firecube = np.repeat([0.4e8, 0.6e8, np.nan], 16)[:, None, None] * np.ones((4, 6))
    axes = built.grid.coordinates() | {"time": np.array(built.days, "datetime64[ns]")}
    variables = {"ndvi": (("time", "y", "x"), as_firecube), "CLC_2018": (("y", "x"), np.full((4, 6), 24))}
    firecube = open_cube(xr.Dataset(variables, axes))
    for day in (date(2024, 6, 25) + timedelta(later) for later in range(32)):
        ours, theirs = (InputReader(cube).inputs(day, 1, ["ndvi"], []).daily[0][0].rows() for cube in (built, firecube))
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_a_built_cube_is_never_read_with_firecubes_scales(build, ndvi):
    from fotia.datacube.profile import firecube

    path = build(grid=LAEA, days=DAY, daily={"ndvi": ndvi}).source
    for cube in open_cube(path), open_with_fallback(path, None, firecube()), open_cube(open_cube(path).to_xarray()):
        feature = cube.profile.daily["ndvi"]
        assert (feature.scale, feature.lookahead, feature.meaning) == (1, 0, firecube().daily["ndvi"].meaning)
    with pytest.raises(FotiaError, match="would misread ndvi"):
        open_cube(path, "firecube")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scale": None}, "other units.*Give its `scale`"),
        ({"window": None}, "is a composite"),
        ({"files": "nothing*.tif"}, "No file matches"),
        ({"crs": "EPSG:32633"}, "outside the grid"),
        ({"files": "undated.tif"}, "holds no date"),
        ({"files": "cut_20240609.tif"}, "truncated"),
    ],
)
def test_faults_are_named(build, ndvi, tmp_path, change, cause):
    write_tif(tmp_path / "undated.tif", np.arange(2400, dtype="int16").reshape(40, 60))
    write_tif(
        tmp_path / "MOD13A2.A2024161.h19v05.061.2024200000000.tif", np.arange(2400, dtype="int16").reshape(40, 60) + 9
    )
    (tmp_path / "cut_20240609.tif").write_bytes((tmp_path / "undated.tif").read_bytes()[:2000])
    with pytest.raises(FotiaError, match=cause):
        build(grid=LAEA, days=DAY, daily={"ndvi": ndvi | change})


def test_what_no_landsat_scene_saw_is_unknown_up_to_the_score(build, tmp_path):
    from fotia.evaluation.daily.one_day import score_day

    mask = np.zeros((134, 100), "uint8")
    mask[:, 70:] = 255
    mask[5, 5] = mask[6, 5] = mask[100, 68] = 1
    write_tif(tmp_path / "mask.tif", mask, 30, 255, ACQUISITION_DATE=DAY, FOTIA_MASK_FORMAT=1)
    write_tif(tmp_path / "clc.tif", np.full((40, 60), 24, "uint8"))
    fires = {"landsat": {"kind": "landsat", "files": "mask.tif"}}
    cube = open_cube(build(grid=LAEA, days=f"{DAY}..2024-07-02", corine={2018: "clc.tif"}, fires=fires).source)
    seen, unseen = cube.days
    expected = np.full((4, 6), np.nan)
    expected[:, :2], expected[0, 0], expected[3, 2] = 0, 2, 1
    np.testing.assert_array_equal(cube.stack.read("landsat", seen), expected)
    np.testing.assert_array_equal(cube.fires(seen).unknown, np.isnan(expected))
    score = score_day(cube, seen, np.where(expected == 0, 0.1, 0.9))
    assert (score["cells"], score["unknown_cells"], score["recall"], score["precision"]) == (9, 15, 1, 1)
    assert cube.fires(unseen) is None and score_day(cube, unseen, np.ones((4, 6))) is None
    with pytest.raises(FotiaError, match="not a fire mask"):
        build(grid=LAEA, days=DAY, fires={"landsat": {"kind": "landsat", "files": "clc.tif"}})


def test_a_cell_under_cloud_is_unknown(build, tmp_path):
    write_tif(tmp_path / "mask.tif", np.zeros((40, 60), "uint8"), 100, 255, ACQUISITION_DATE=DAY, FOTIA_MASK_FORMAT=1)
    with rasterio.open(tmp_path / "mask.tif", "r+") as file:
        file.write_mask(np.tile(np.arange(60) >= 17, (40, 1)))
    cube = build(grid=LAEA, days=DAY, fires={"landsat": {"kind": "landsat", "files": "mask.tif"}})
    np.testing.assert_array_equal(cube.read("landsat", cube.days[0]), [[np.nan, np.nan, 0, 0, 0, 0]] * 4)


def test_a_deleted_tile_keeps_its_values_and_a_revised_one_does_not(build, settings_of, tmp_path):
    def write(name, kelvin, west):
        write_tif(tmp_path / f"{name}_{DAY}.tif", np.tile(np.float32(kelvin), (4, 1)), 1000, corner=(west, 1_804_000))

    write("west", [300, 301, 302], 5_500_000)
    write("east", [310, 311, 312], 5_503_000)
    sources = {"grid": LAEA, "days": DAY, "daily": {"lst_day": {"files": "*.tif"}}}
    build("cube.zarr", **sources)
    (tmp_path / f"west_{DAY}.tif").unlink()
    write("east", [320, 321, np.nan], 5_503_000)
    append_cube(settings_of(**sources), tmp_path / "cube.zarr")
    cube = open_cube(tmp_path / "cube.zarr")
    np.testing.assert_array_equal(cube.stack.read("lst_day", cube.days[0]), [[300, 301, 302, 320, 321, np.nan]] * 4)
