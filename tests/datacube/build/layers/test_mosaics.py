"""However the same rasters are tiled, named, ordered, repeated or appended, the cube is the same."""

import zipfile
from datetime import date, timedelta

import numpy as np
import pytest
import shapely
import xarray as xr
from affine import Affine
from pyproj import CRS

from fotia import FotiaError
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.grid import Grid, cell_km2
from fotia.datacube.readers.area_sums import area_sums
from fotia.datacube.readers.warp import Image
from fotia.datacube.stack import Stack
from tests.datacube.build.layers.files import DAY, LAEA, write_tif

# Pixels in degrees that cover LAEA, and lie askew on it.
WEST, NORTH, PIXEL = 23.46, 38.41, 0.003
SHAPE = 30, 40


def scatter(values, folder, random, suffix=""):
    """Write a raster as tiles that may overlap or come twice, under random names and in random formats."""
    folder.mkdir(exist_ok=True)
    row, column = (random.integers(4, side - 4) for side in SHAPE)
    over = random.integers(3)
    boxes = [np.s_[0 : row + over, 0:column], np.s_[row:, 0 : column + over], np.s_[0:, column:]]
    paths = []
    for rows, columns in [*boxes, boxes[random.integers(3)]]:
        path = folder / f"{''.join(random.choice(list('bcdghjk'), 8))}{suffix}"
        west = WEST + PIXEL * columns.start - 360 * random.integers(2)
        north = NORTH - PIXEL * rows.start
        tile = values[rows, columns]
        form = random.choice(["tif", "tif", "zip", "nc"])
        if form == "nc":
            y, x = (PIXEL * (np.arange(side) + 0.5) for side in tile.shape)
            dataset = xr.Dataset({"v": (("lat", "lon"), tile)}, {"lat": north - y, "lon": west + x})
            dataset.sortby("lat").to_netcdf(path.with_suffix(".nc"), encoding={"v": {"_FillValue": -1}})
        else:
            tif = write_tif(path.with_suffix(".tif"), tile, PIXEL, -1, "EPSG:4326", (west, north))
        if form == "zip":
            with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
                archive.write(tif, f"../tiles/{tif.name}")
                archive.writestr("README.txt", "no raster")
            tif.unlink()
        paths.append(path.with_suffix(f".{form}"))
    return paths


def whole(path, values):
    return write_tif(path, values, PIXEL, -1, "EPSG:4326", (WEST, NORTH))


@pytest.mark.parametrize("seed", range(3))
def test_static_layers(build, tmp_path, seed):
    random = np.random.default_rng(seed)
    values = random.choice([-1, 10, 20, 50, 80], SHAPE).astype("int16")
    whole(tmp_path / "whole.tif", values)

    def built(files):
        static = {how: {"files": files, "resampling": how} for how in ("average", "bilinear", "nearest", "mode")}
        static["counts"] = {"files": files, "counts": True}
        return build(grid=LAEA, days=DAY, static=static, land_cover={2021: files})

    clean = built("whole.tif")
    tiled = built(list(random.permutation(scatter(values, tmp_path / "tiles", random))))
    assert not np.isnan(clean.read("average")).any()
    for name in clean.static_names:
        np.testing.assert_allclose(tiled.read(name), clean.read(name), rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("seed", range(2))
def test_composites_that_arrive_in_any_order(build, settings_of, tmp_path, seed):
    random = np.random.default_rng(seed)
    tiles = []
    for first in date(2024, 7, 1), date(2024, 7, 3):
        values = random.integers(-1, 30, SHAPE).astype("int16")
        tiles += scatter(values, tmp_path / "tiles", random, f"_{first:%Y%m%d}")
    # The later composite overlaps the earlier one in time, and lacks some of its land.
    del tiles[-2:]

    def sources(files):
        return {"grid": LAEA, "days": "2024-07-04..2024-07-09", "daily": {"v": {"files": files, "window": 4}}}

    at_once = build(**sources(tiles))
    order = list(random.permutation(tiles))
    build("grown.nc", **sources(order[:2])).close()
    for count in 4, 6:
        append_cube(settings_of(**sources(order[:count])), tmp_path / "grown.nc")
    grown = Stack(tmp_path / "grown.nc")
    for day in at_once.days:
        np.testing.assert_allclose(grown.read("v", day), at_once.read("v", day), rtol=1e-5)
    assert not np.isnan(grown.read("v", grown.days[0] + timedelta(3))).any()
    grown.close()
    assert not append_cube(settings_of(**sources(tiles[::-1])), tmp_path / "grown.nc").replaced


def test_sheared_pixels_count_by_the_area_that_they_share_with_a_cell():
    values = np.random.default_rng(0).random((9, 11)).astype("float32")
    values[4, 5] = np.nan
    transform = Affine(0.7, 0.9, -4.2, 0.1, -0.6, 4.1)
    grid = Grid(np.array([2.5, 1.5, 0.5]), np.arange(4) + 0.5, CRS(3035))
    sums = area_sums(Image(grid.crs, transform, values.shape, values.__getitem__), grid)
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    pixels = [shapely.Polygon([transform @ (c + x, r + y) for x, y in corners]) for r, c in np.ndindex(values.shape)]
    for row, column in np.ndindex(grid.shape):
        shared = shapely.area(shapely.intersection(pixels, shapely.box(column, 2 - row, column + 1, 3 - row)))
        assert sums.totals[row, column] == pytest.approx(np.nansum(shared * values.ravel()) / -transform.determinant)


def test_tiles_with_other_pixels_share_a_cell_by_area(build, tmp_path):
    write_tif(tmp_path / "a.tif", np.full((40, 23), 10, "int16"))
    write_tif(tmp_path / "b.tif", np.full((80, 74), 20, "int16"), 50, corner=(5_502_300, 1_804_000))
    cube = build(grid=LAEA, days=DAY, static={"v": {"files": "*.tif"}})
    np.testing.assert_allclose(cube.read("v"), [[10, 10, 17, 20, 20, 20]] * 4, rtol=1e-6)


def test_two_countries_counts_add_up_on_their_border(build, tmp_path):
    write_tif(tmp_path / "a.tif", np.int16([[1, 2, 3, -1]] * 4), 1000, -1)
    write_tif(tmp_path / "b.tif", np.int16([[4, -1, 5]] * 4), 1000, -1, corner=(5_502_000, 1_804_000))
    cube = build(grid=LAEA, days=DAY, static={"people": {"files": "*.tif", "counts": True}})
    np.testing.assert_allclose(cube.read("people") * cell_km2(cube.grid), [[1, 2, 7, 0, 5, np.nan]] * 4, rtol=1e-5)


def test_rival_files_are_not_blended_unasked(build, tmp_path):
    for name, value in ("NDVI", 6), ("EVI", 4):
        write_tif(tmp_path / f"product_{name}.tif", np.full((4, 6), value, "int16"), 1000)
    with pytest.raises(FotiaError, match="other values for the same place.*`variable`"):
        build(grid=LAEA, days=DAY, static={"v": {"files": "*.tif"}})
    static = {"evi": {"files": "*.tif", "variable": "EVI"}, "both": {"files": "*.tif", "overlap": "mean"}}
    cube = build(grid=LAEA, days=DAY, static=static)
    assert (cube.read("evi").mean(), cube.read("both").mean()) == (4, 5)


@pytest.mark.parametrize(
    "grid",
    [
        {"bounds": [179, -17, 181, -16]},
        {"bounds": [179, -17, -179, -16]},
        {"bounds": [-181, -17, -179, -16]},
        {"bounds": [359, -17, 361, -16]},
        {"bounds": [239, -17, 241, -16]},
        {"crs": "EPSG:3460", "resolution": 25_000, "bounds": [2_000_000, 3_950_000, 2_250_000, 4_050_000]},
    ],
)
def test_longitudes_wrap(build, tmp_path, grid):
    def wave(lon):
        return np.sin(np.radians(8 * lon))

    static = {}
    for name, west in ("signed", -180), ("eastward", 0):
        values = np.tile(wave(west + 0.05 * (np.arange(7200) + 0.5)), (60, 1))
        path = write_tif(tmp_path / f"{name}.tif", values, 0.05, None, "EPSG:4326", (west, -15))
        static |= {name: {"files": path}, f"{name}_bilinear": {"files": path, "resampling": "bilinear"}}
    cube = build(grid={"crs": "EPSG:4326", "resolution": 0.25} | grid, days=DAY, static=static)
    rows, columns = np.indices(cube.grid.shape)
    lon, lat = cube.grid.lonlat(rows, columns)
    for name in static:
        np.testing.assert_allclose(cube.read(name), wave(lon), atol=0.003, err_msg=name)
    for turn in -360, 0:
        np.testing.assert_array_equal(cube.grid.locate(lon % 360 + turn, lat), [rows, columns])


def test_sinusoidal_tiles_meet_at_the_date_line(build, tmp_path):
    for name, west, value in ("east", 18.9e6, 1), ("west", -19.5e6, 2):
        values = np.full((60, 120), value, "int16")
        write_tif(tmp_path / f"{name}.tif", values, 5000, None, "+proj=sinu +R=6371007.181", (west, -1.7e6))
    grid = {"crs": "EPSG:4326", "resolution": 0.25, "bounds": [179.1, -17, 181.1, -16]}
    cube = build(grid=grid, days=DAY, static={"v": {"files": "*.tif"}})
    np.testing.assert_allclose(cube.read("v"), [[1, 1, 1, 1, 2, 2, 2, 2]] * 4)
