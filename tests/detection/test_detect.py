import json
import resource
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pyproj import Geod
from rasterio.features import rasterize
from scipy import ndimage

from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.detector import detect
from fotia.detection.landsat.rasters import Frame
from fotia.detection.masks.clusters import find_clusters, fire_clusters
from fotia.detection.writing import write_detection
from tests.detection.scenes import burning, read_band, write_product


def test_the_command_writes_a_mask_clusters_and_a_picture(run, tmp_path):
    no_data = np.zeros((80, 90), bool)
    no_data[:5] = True
    product = write_product(tmp_path / "product", burning(places=[(30, 40), (60, 10)]), no_data)
    printed = run("detect", product, "--method", "Kumar_Roy", "--out", "out/mask.tif")

    with rasterio.open("out/mask.tif") as raster:
        mask = raster.read(1)
        assert (raster.crs, raster.transform, raster.nodata, mask.dtype) == (CRS, TRANSFORM, 255, np.uint8)
        assert {"ACQUISITION_DATE": "2021-08-05", "FOTIA_MASK_FORMAT": "1"}.items() <= raster.tags().items()
    assert np.array_equal(mask == 255, no_data)
    assert printed.startswith(f"{(mask == 1).sum()} fire pixels in 2 clusters")

    clusters = gpd.read_file("out/mask.geojson")
    assert clusters.crs == "EPSG:4326"
    assert np.array_equal(rasterize(clusters.to_crs(CRS).geometry, mask.shape, transform=TRANSFORM), mask == 1)
    assert clusters["area_ha"].tolist() == pytest.approx(0.09 * clusters["pixels"])

    picture = np.array(Image.open("out/mask.png"))
    zoom = len(picture) // 80
    red, green, blue = picture[30 * zoom, 40 * zoom]
    assert red > 200 and red >= green > blue
    assert picture.shape[1] > 2 * 90 * zoom
    red, green, blue = picture[30 * zoom, -50 * zoom]
    assert red < 200 or min(green, blue) > 200, "flames do not show in true colour"
    assert (picture == (0, 255, 255)).all(axis=-1).any()


def clusters_of(fire, transform=TRANSFORM, crs=CRS):
    return find_clusters(fire.astype(np.uint8), Frame(fire.shape, transform, rasterio.CRS.from_string(crs)), None)


@given(
    st.sampled_from([(1, 9), (9, 1), (12, 12), (300, 4)]), st.sampled_from([0, 0.2, 0.4, 0.6, 1]), st.integers(0, 99)
)
def test_clusters_are_scipys(shape, share, seed):
    fire = np.random.default_rng(seed).random(shape) < share
    labels, count = ndimage.label(fire, np.ones((3, 3)))
    found = clusters_of(fire)
    assert len(found.table) == count
    largest_first = 1 + np.argsort(-np.bincount(labels[fire] - 1), kind="stable")
    for label, outline, row in zip(largest_first, found.outlines(0, count), found.table.itertuples(), strict=True):
        pixels = np.argwhere(labels == label)
        assert np.array_equal(rasterize([outline], shape, transform=TRANSFORM), labels == label)
        assert [row.pixels, row.row, row.column] == [len(pixels), *np.rint(pixels.mean(axis=0))]


@pytest.mark.parametrize("share", [0, 0.4])
def test_the_geojson_in_pieces_is_what_geopandas_makes_of_the_clusters(share, monkeypatch):
    monkeypatch.setattr("fotia.detection.masks.clusters._RUNS_AT_ONCE", 7)
    found = clusters_of(np.random.default_rng(0).random((30, 30)) < share)
    features = json.loads(b"".join(found.geojson()))["features"]
    assert [feature["properties"] for feature in features] == found.table.to_dict("records")
    expected = gpd.GeoSeries(found.outlines(0, len(features)), crs=CRS).to_crs(4326)
    for feature, outline in zip(features, expected, strict=True):
        written = shapely.geometry.shape(feature["geometry"])
        assert shapely.hausdorff_distance(written, outline) < 1e-7
        assert all(part.exterior.is_ccw for part in shapely.get_parts(written))


def test_areas_on_a_grid_of_degrees_are_those_on_the_ellipsoid():
    found = clusters_of(np.ones((20, 20)), Affine(3e-4, 0, 20, 0, -3e-4, 60), "EPSG:4326")
    square_metres = abs(Geod(ellps="WGS84").geometry_area_perimeter(found.outlines(0, 1)[0])[0])
    assert found.table["area_ha"].item() == pytest.approx(square_metres / 1e4, rel=1e-4)


def test_only_speckle_past_the_limits_is_refused():
    assert clusters_of(np.ones((2000, 2000))).table["pixels"].tolist() == [4_000_000]
    chequers = np.indices((1500, 1500)).sum(axis=0) % 2
    with pytest.raises(FotiaError, match="Too many runs of fire pixels:"):
        clusters_of(chequers)
    with pytest.raises(FotiaError, match="in one cluster"):
        clusters_of(chequers[:100])


@pytest.mark.parametrize("collection", [1, 2])
def test_cloud_without_fire_is_masked_and_the_values_stay(tmp_path, collection):
    no_data, cloud = np.zeros((2, 300, 90), bool)
    no_data[:5], cloud[20:280, :60] = True, True
    product = write_product(tmp_path / "product", burning((300, 90)), no_data, collection=collection, cloud=cloud)
    write_detection(product, tmp_path / "mask.tif")
    with rasterio.open(tmp_path / "mask.tif") as raster:
        mask = raster.read(1, masked=True)
        assert (raster.count, raster.nodata) == (1, 255)
    assert np.array_equal(mask.data, detect(product))
    assert (cloud & (mask.data == 1)).any()
    assert np.array_equal(mask.mask, no_data | (cloud & (mask.data == 0)))


def test_a_mask_works_with_rioxarray_and_keeps_its_place_when_cut(product):
    import rioxarray  # noqa: F401

    mask = detect(product)
    assert (mask.rio.crs, mask.rio.transform(), mask.rio.nodata) == (CRS, TRANSFORM, 255)
    assert fire_clusters(mask[10:, 20:]).geometry.equals(fire_clusters(mask).geometry)


def test_a_fire_on_the_antimeridian_is_cut_there(tmp_path):
    # In UTM zone 60, 180° east crosses 60° north at about this easting.
    transform = Affine(30, 0, 667_295 - 30 * 40, 0, -30, 6_655_205 + 30 * 30)
    patch = write_raster(tmp_path / "patch.tif", burning(radius=6), crs="EPSG:32660", transform=transform)
    write_detection(patch, tmp_path / "mask.tif")
    parts = gpd.read_file(tmp_path / "mask.geojson").explode().bounds
    assert (parts.minx.min(), parts.maxx.max()) == (-180, 180)
    assert (parts.maxx - parts.minx).max() < 0.1


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_patch_without_place_or_date_has_clusters_without_geometry(tmp_path):
    write_detection(write_raster(tmp_path / "patch.tif", burning(), crs=None, transform=None), tmp_path / "mask.tif")
    (feature,) = json.loads((tmp_path / "mask.geojson").read_text())["features"]
    assert feature["geometry"] is None
    assert (feature["properties"]["row"], feature["properties"]["column"]) == (30, 40)
    with rasterio.open(tmp_path / "mask.tif") as raster:
        assert "ACQUISITION_DATE" not in raster.tags()


def test_a_patch_takes_its_date_from_its_name_and_needs_a_sun(run, tmp_path):
    patch = write_raster(tmp_path / f"{PRODUCT}_p001.tif", burning())
    assert "Give --sun-elevation" in run("detect", patch, "--method", "murphy", "--out", "m.tif", fails=True)
    assert "night scene" in run("detect", patch, "--sun-elevation", 0, "--out", "m.tif", fails=True)
    assert "at most 90" in run("detect", patch, "--sun-elevation", 91, "--out", "m.tif", fails=True)
    assert not list(tmp_path.glob("m.*"))
    assert detect(patch).acquisition_date == "2021-08-05"


def test_nothing_is_overwritten_unasked(run, product):
    Path("mask.geojson").write_text("mine")
    assert "mask.geojson already exists" in run("detect", product, "--out", "mask.tif", fails=True)
    assert Path("mask.geojson").read_text() == "mine"
    run("detect", product, "--out", "mask.tif", "--overwrite")
    assert (read_band("mask.tif") == 1).any()
    band = product / f"{PRODUCT}_B7.TIF"
    assert "the scene itself" in run("detect", product, "--out", band, "--overwrite", fails=True)


def test_a_full_disk_leaves_the_earlier_files(run, product, tmp_path):
    run("detect", product, "--method", "murphy", "--out", "mask.tif")
    before = {path: path.read_bytes() for path in tmp_path.glob("mask.*")}
    command = [sys.executable, "-m", "fotia", "detect", product, "--method", "murphy", "--out", "mask.tif"]
    ended = subprocess.run(
        [*command, "--sun-elevation", "20", "--overwrite"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert ended.stderr.startswith("Error: Cannot write mask.png")
    assert {path: path.read_bytes() for path in tmp_path.glob("mask.*")} == before


def test_a_run_that_dies_among_its_renames_leaves_no_stale_mask_and_can_be_repeated(product, tmp_path, monkeypatch):
    out, replace = tmp_path / "mask.tif", Path.replace
    write_detection(product, out, "murphy")
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(Path, "replace", lambda draft, path: sys.exit() if path == out else replace(draft, path))
        write_detection(product, out, overwrite=True)
    assert sorted(path.name for path in tmp_path.glob("mask.*")) == ["mask.geojson", "mask.png"]
    assert write_detection(product, out)["pixels"].sum() == (read_band(out) == 1).sum()


def test_bad_options_are_explained(run, product):
    assert "neither a rule" in run("detect", product, "--method", "murfy", "--out", "m.tif", fails=True)
    assert "must end in .tif" in run("detect", product, "--out", "m.png", fails=True)
    assert "greater than or equal to 1" in run("detect", product, "--window", 0, "--out", "m.tif", fails=True)
