"""Real files as their providers deliver them. The right values were computed without fotia."""

from datetime import date

import numpy as np
import pytest
import xarray as xr

from fotia import FotiaError, open_cube
from fotia.datacube.grid import cell_km2

ALPS = {"crs": "EPSG:32632", "resolution": 1000, "bounds": [525_000, 5_090_000, 535_000, 5_100_000]}
SAO_TOME = {"crs": "EPSG:32632", "resolution": 1000, "bounds": [228_000, 20_000, 244_000, 40_000]}
WORLDCOVER = "ESA_WorldCover_10m_2021_v200_N00E006_Map.tif"


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "providers"


def at(cube, name, x, y, day=None):
    return cube.read(name, day)[np.abs(cube.grid.y - y).argmin(), np.abs(cube.grid.x - x).argmin()]


@pytest.mark.parametrize(
    ("file", "scale"),
    [("MOD13A1_NDVI_2016_193.tif", 0.0001), ("made_ndvi_packed.nc", 0.0001), ("made_ndvi_packed.nc", None)],
)
def test_modis_ndvi(build, folder, file, scale):
    ndvi = {"files": folder / file, "scale": scale, "window": 16}
    cube = build(grid=ALPS, days="2016-07-25..2016-07-26", daily={"ndvi": ndvi})
    assert np.isnan(cube.read("ndvi", cube.days[0])).all()
    assert at(cube, "ndvi", 530_500, 5_095_500, cube.days[1]) == pytest.approx(0.884, abs=0.001)


def test_flag_values_are_gaps(build, folder):
    path = folder / "made_ndvi_flags.nc"
    with xr.open_dataset(path, mask_and_scale=False) as file:
        stored = file.NDVI.values[0]
    expected = np.where(stored > 250, np.nan, stored * 0.004 - 0.08)
    assert (stored == 254).any()
    cube = build(grid={"like": path}, days="2016-07-26", daily={"ndvi": {"files": path, "window": 16}})
    np.testing.assert_allclose(cube.read("ndvi", cube.days[0]), expected, atol=1e-4)
    np.testing.assert_allclose(open_cube(path).stack.read("NDVI", date(2016, 7, 11)), expected, atol=1e-6)


@pytest.mark.parametrize("given", [{}, {"variable": "Lai_500m", "scale": 0.1}])
def test_appeears_netcdf(build, folder, given):
    path = folder / "appeears_MCD15A3H.061_500m_aid0001.nc"
    cube = build(grid={"like": path}, days="2010-08-01", daily={"lai": {"files": path} | given})
    assert np.nanmean(cube.read("lai", cube.days[0])) == pytest.approx(3.4041, abs=1e-4)
    assert open_cube(cube.source).profile.daily["lai"].lookahead == 3, "its four days end later"


def test_hdf4_is_named(build, folder):
    with pytest.raises(FotiaError, match="is HDF4"):
        build(days="2019-11-01", daily={"lst_day": {"files": folder / "MOD11A1*.hdf"}})


def test_corine(build, folder):
    grid = {"crs": "EPSG:3035", "resolution": 1000, "bounds": [4_040_000, 3_060_000, 4_060_000, 3_080_000]}
    cube = build(grid=grid, days="2020-01-01", corine={2018: folder / "corine_aachen_100m.tif"})
    assert at(cube, "CLC_2018", 4_050_500, 3_070_500) == 18


def test_worldcover(build, folder):
    cube = open_cube(build(grid=SAO_TOME, days="2021-01-01", land_cover={2021: folder / WORLDCOVER}).source)
    assert cube.stack.read("cover_2021_trees").mean() == pytest.approx(0.975, abs=0.0005)
    assert cube.mask(date.max).mean() > 0.97
    assert cube.land_cover_names()[10] == "trees"
    assert cube.profile.static["cover_trees"].variable == "cover_{year}_trees"


def test_worldcover_is_not_corine(build, folder):
    with pytest.raises(FotiaError, match="`land_cover` with its `legend`"):
        build(grid=SAO_TOME, days="2021-01-01", corine={2021: folder / WORLDCOVER})


@pytest.mark.parametrize(
    "grid",
    [
        {"crs": "EPSG:32619", "resolution": 1000, "bounds": [380_000, 1_368_000, 410_000, 1_400_000]},
        {"crs": "EPSG:4326", "resolution": 0.01, "bounds": [-70.1, 12.4, -69.8, 12.7]},
    ],
)
def test_worldpop_keeps_its_people(build, folder, grid):
    people = {"files": folder / "abw_ppp_2020_UNadj_constrained.tif"}
    cube = build(grid=grid, days="2020-01-01", static={"POP_DENS_2020": people | {"counts": True}})
    assert np.nansum(cube.read("POP_DENS_2020") * cell_km2(cube.grid)) == pytest.approx(106_766, abs=2)
    with pytest.raises(FotiaError, match="counts: true"):
        build(grid=grid, days="2020-01-01", static={"POP_DENS_2020": people})
