import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from affine import Affine
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from rasterio.features import rasterize
from scipy import ndimage

from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, write_raster
from fotia.detection.clusters import cluster_pixels, fire_clusters
from fotia.detection.detector import detect, write_detection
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
    assert (picture == (0, 255, 255)).all(axis=-1).any()


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_clusters_are_scipys(fire):
    rows, columns, cluster = cluster_pixels(fire)
    assert np.array_equal(cluster + 1, ndimage.label(fire, np.ones((3, 3)))[0][fire])
    assert np.array_equal([rows, columns], np.nonzero(fire))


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
    assert "at most 90" in run("detect", patch, "--sun-elevation", "nan", "--out", "m.tif", fails=True)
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


def test_a_full_disk_leaves_the_earlier_files(run, product, tmp_path, monkeypatch):
    run("detect", product, "--out", "mask.tif")
    before = {path: path.read_bytes() for path in tmp_path.glob("mask.*")}
    write_bytes = Path.write_bytes

    def until_the_picture(path, content):
        if path.suffix == ".png":
            raise OSError(28, "No space left on device")
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_the_picture)
    error = run("detect", product, "--method", "murphy", "--out", "mask.tif", "--overwrite", fails=True)
    assert "Cannot write mask.png" in error and "No space left" in error
    assert {path: path.read_bytes() for path in tmp_path.glob("mask.*")} == before


def test_bad_options_are_explained(run, product):
    assert "neither a rule" in run("detect", product, "--method", "murfy", "--out", "m.tif", fails=True)
    assert "must end in .tif" in run("detect", product, "--out", "m.png", fails=True)
    assert "at least one pixel" in run("detect", product, "--window", 0, "--out", "m.tif", fails=True)
