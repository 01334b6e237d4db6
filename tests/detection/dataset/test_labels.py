import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from PIL import Image

from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.dataset.labels import read_label
from fotia.detection.landsat.rasters import Frame
from tests.detection.scenes import read_band

FRAME = Frame((4, 6), TRANSFORM, rasterio.CRS.from_string(CRS))
LABEL = np.zeros((4, 6), np.uint8)
LABEL[0, 1:3] = 1


def test_a_corrected_raster_becomes_the_label_of_the_patches(run, six_fires, tmp_path):
    run("detection", "export", six_fires, "--out", "work")
    draft = tmp_path / "work" / f"{PRODUCT}_schroeder.tif"
    with rasterio.open(tmp_path / "work" / f"{PRODUCT}_composite.tif") as composite:
        assert (composite.count, composite.crs, composite.transform) == (3, CRS, TRANSFORM)
        assert composite.read()[:, 40, 40].argmax() == 0
    cut = ["detection", "patches", six_fires, "--labels", "work", "--size", 64, "--overlap", 0, "--folds", 2]
    assert "holds no" in run(*cut, "--out", "patches", fails=True)

    with rasterio.open(draft, "r+") as raster:
        corrected = raster.read(1)
        removed = corrected[:100, :100].sum()
        corrected[:100, :100], corrected[120, 100:103] = 0, 1
        raster.write(corrected, 1)
    assert f"(3 added, {removed} removed)" in run("detection", "label", six_fires, draft, "--out", "work")
    assert "already exists" in run("detection", "export", six_fires, "--out", "work", fails=True)

    run(*cut, "--out", "patches")
    assert 3 in [read_band(mask).sum() for mask in tmp_path.glob("patches/*/masks/*")]


@pytest.mark.parametrize("ending", ["geojson", "gpkg", "shp"])
def test_corrected_polygons_become_the_label(run, product, tmp_path, ending):
    run("detection", "export", product, "--out", "work")
    drawn = gpd.GeoSeries([shapely.box(600_000, 4_399_940, 600_090, 4_400_000)], crs=CRS).to_crs(4326)
    kept = gpd.read_file(f"work/{PRODUCT}_schroeder.geojson").geometry
    gpd.GeoSeries([*kept, *drawn], crs=4326).to_file(f"corrected.{ending}")
    assert "(6 added, 0 removed)" in run("detection", "label", product, f"corrected.{ending}", "--out", "work")
    assert read_band(tmp_path / "work" / f"{PRODUCT}_label.tif")[:2, :3].all()


def test_labels_as_other_tools_save_them(tmp_path):
    Image.fromarray(LABEL * 255).save(tmp_path / "white.png")
    Image.fromarray(np.dstack([0 * LABEL, 128 * LABEL, 0 * LABEL, 0 * LABEL + 255])).save(tmp_path / "green.png")
    Image.fromarray(LABEL.astype(bool)).save(tmp_path / "one-bit.png")
    write_raster(tmp_path / "float.tif", LABEL.astype(np.float32), nodata=-9999)
    write_raster(tmp_path / "burnt-in.TIF", LABEL, nodata=0)
    write_raster(tmp_path / "south-up.tif", LABEL[::-1], transform=Affine(30, 0, 600_000, 0, 30, 4_399_880))
    for path in tmp_path.iterdir():
        assert np.array_equal(read_label(path, FRAME), LABEL), path


def test_what_a_label_does_not_cover_is_unknown(tmp_path):
    expected = np.where(np.arange(6) < 4, LABEL, 255).astype(np.uint8)
    assert np.array_equal(read_label(write_raster(tmp_path / "cropped.tif", LABEL[:, :4]), FRAME), expected)
    assert np.array_equal(read_label(write_raster(tmp_path / "untagged.tif", expected), FRAME), expected)


def test_what_is_not_this_scenes_label_is_refused(tmp_path):
    Image.fromarray(LABEL[:2]).save(tmp_path / "small.png")
    (tmp_path / "broken.gpkg").write_text("not a GeoPackage")
    gpd.GeoSeries([shapely.box(21, 30, 22, 31)], crs=4326).to_file(tmp_path / "elsewhere.geojson")
    causes = {
        tmp_path / "small.png": "has the shape",
        tmp_path / "broken.gpkg": "Cannot read",
        tmp_path / "elsewhere.geojson": "No polygon",
        write_raster(tmp_path / "grey.tif", np.arange(24, dtype=np.uint8).reshape(4, 6)): "one value for fire",
        write_raster(tmp_path / "far.tif", LABEL, transform=Affine(30, 0, 500_000, 0, -30, 4e6)): "outside its scene",
    }
    for path, cause in causes.items():
        with pytest.raises(FotiaError, match=cause):
            read_label(path, FRAME)
