from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from PIL import Image

from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.dataset.label_files import read_label
from fotia.detection.dataset.label_marks import Marks
from fotia.detection.dataset.labels import export_for_labelling, import_label
from fotia.detection.landsat.scene import open_scene
from tests.detection.scenes import burning, read_band, write_product

LABEL = np.zeros((4, 6), np.uint8)
LABEL[0, 1:3] = 1


RED, BLUE, WHITE, BLACK = (255, 0, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with open_scene(write_raster(tmp_path_factory.mktemp("scene") / "scene.tif", burning((4, 6), []))) as opened:
        yield opened


def save_picture(path, classes, colours, palette=False):
    image = Image.fromarray(np.uint8(classes if palette else np.array(colours)[classes]))
    if palette:
        image.putpalette(np.ravel(colours).tolist())
    image.save(path)
    return path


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


def test_labels_as_other_tools_save_them(scene, tmp_path):
    Image.fromarray(LABEL * 255).save(tmp_path / "white.png")
    Image.fromarray(np.dstack([0 * LABEL, 128 * LABEL, 0 * LABEL, 0 * LABEL + 255])).save(tmp_path / "green.png")
    Image.fromarray(LABEL.astype(bool)).save(tmp_path / "one-bit.png")
    write_raster(tmp_path / "float.tif", LABEL.astype(np.float32), nodata=-9999)
    write_raster(tmp_path / "burnt-in.TIF", LABEL, nodata=0)
    write_raster(tmp_path / "south-up.tif", LABEL[::-1], transform=Affine(30, 0, 600_000, 0, 30, 4_399_880))
    for path in tmp_path.iterdir():
        assert np.array_equal(read_label(path, scene), LABEL), path


@pytest.mark.parametrize("palette", [False, True])
@pytest.mark.parametrize("fire_first", [False, True])
@pytest.mark.parametrize(("ground", "fire"), [(WHITE, RED), (BLACK, RED), (BLACK, WHITE), (WHITE, BLUE)])
def test_one_colour_on_black_or_white_is_fire(scene, tmp_path, palette, fire_first, ground, fire):
    classes, colours = (1 - LABEL, [fire, ground]) if fire_first else (LABEL, [ground, fire])
    assert np.array_equal(read_label(save_picture(tmp_path / "a.png", classes, colours, palette), scene), LABEL)
    unburnt = save_picture(tmp_path / "b.png", np.full_like(LABEL, fire_first), colours, palette)
    assert not read_label(unburnt, scene).any()


@pytest.mark.parametrize("palette", [False, True])
@pytest.mark.parametrize(
    ("colours", "answer"), [([BLACK, RED, BLUE], "red"), ([WHITE, BLACK, WHITE], "black"), ([RED, BLUE, RED], "#00f")]
)
def test_colours_that_leave_doubt_get_a_question(scene, tmp_path, palette, colours, answer):
    classes = LABEL.copy()
    classes[2] = 2 if colours[2] != colours[0] else 0
    picture = save_picture(tmp_path / "a.png", classes, colours, palette)
    with pytest.raises(FotiaError, match="Say what marks fire"):
        read_label(picture, scene)
    assert np.array_equal(read_label(picture, scene, Marks([answer])), LABEL)


@pytest.mark.parametrize("ground", [WHITE, RED])
def test_what_is_transparent_is_no_fire(scene, tmp_path, ground):
    overlay = save_picture(tmp_path / "a.png", LABEL, [(*ground, 0), (*RED, 128)])
    assert np.array_equal(read_label(overlay, scene), LABEL)


@pytest.mark.parametrize(("brush", "answer"), [(WHITE, "white"), (BLACK, "black")])
def test_black_or_white_on_a_transparent_ground_gets_a_question(scene, tmp_path, brush, answer):
    overlay = save_picture(tmp_path / "a.png", LABEL, [(*BLACK, 0), (*brush, 255)])
    with pytest.raises(FotiaError, match="transparent ground"):
        read_label(overlay, scene)
    assert np.array_equal(read_label(overlay, scene, Marks([answer])), LABEL)


@pytest.mark.parametrize("saved", ["in place", "anew", "as 0 and 255", "with cloud as no data"])
def test_255_painted_on_the_draft_is_fire_and_cloud_stays_unseen(tmp_path, saved):
    no_data, cloud = np.zeros((2, 80, 90), bool)
    no_data[:5], cloud[50:, :30] = True, True
    product = write_product(tmp_path / "product", burning(), no_data, cloud=cloud)
    corrected = export_for_labelling(product, tmp_path)[0]
    values = read_band(corrected)
    values[10:15, 70:75] = 255
    if saved == "in place":
        with rasterio.open(corrected, "r+") as raster:
            raster.write(values, 1)
    else:
        values[(values == 1) & (saved == "as 0 and 255")] = 255
        values[cloud & (saved == "with cloud as no data")] = 255
        corrected = write_raster(tmp_path / "corrected.tif", values, nodata=255)
    changes = import_label(product, corrected, tmp_path)
    assert (changes.added, changes.removed) == (25, 0)
    with rasterio.open(changes.name) as label:
        assert np.array_equal(label.read_masks(1) == 0, no_data | cloud)


def test_a_real_cloudy_product_keeps_its_seen_pixels(shared_data, tmp_path):
    product = shared_data / "landsat" / "products" / "LC08_L1TP_090084_20160121_20170405_01_T1"
    draft = export_for_labelling(product, tmp_path)[0]
    for path in (draft, import_label(product, draft, tmp_path).name):
        with rasterio.open(path) as raster:
            assert raster.read(1, masked=True).count() == 160


def test_what_a_label_does_not_cover_is_unknown(scene, tmp_path):
    expected = np.where(np.arange(6) < 4, LABEL, 255).astype(np.uint8)
    assert np.array_equal(read_label(write_raster(tmp_path / "cropped.tif", LABEL[:, :4]), scene), expected)
    clipped = write_raster(tmp_path / "clipped.tif", expected[:, :5], nodata=255)
    assert np.array_equal(read_label(clipped, scene), expected)
    untagged = write_raster(tmp_path / "untagged.tif", expected)
    with pytest.raises(FotiaError, match="`--fire 1,255` or `--fire 1`"):
        read_label(untagged, scene)
    assert np.array_equal(read_label(untagged, scene, Marks(["1"])), expected)
    assert np.array_equal(read_label(untagged, scene, Marks(["1", "255"])), expected > 0)


@pytest.mark.parametrize("nodata", [None, 255])
def test_a_data_sets_ignored_pixels_are_never_taken_for_fire(scene, tmp_path, nodata):
    label = LABEL.copy()
    label[2, 3] = 255
    path = write_raster(tmp_path / "label.tif", label, nodata=nodata)
    with pytest.raises(FotiaError, match="may be fire or unknown"):
        read_label(path, scene)
    assert np.array_equal(read_label(path, scene, Marks(["1"])), label)
    unburnt = write_raster(tmp_path / "unburnt.tif", label * (1 - LABEL), nodata=nodata)
    assert np.array_equal(read_label(unburnt, scene, Marks(["1"])), label * (1 - LABEL))


@pytest.mark.parametrize("fire", ["red", "255"])
def test_a_stored_label_is_read_the_same_whatever_marks_fire_in_others(scene, tmp_path, fire):
    cropped = write_raster(tmp_path / "cropped.tif", LABEL[:, :4])
    stored = import_label(scene.bands[1].raster.name, cropped, tmp_path).name
    assert np.array_equal(read_label(Path(stored), scene, Marks([fire])), read_band(stored))


@pytest.mark.parametrize("ending", ["tif", "png", "geojson", "gpkg", "shp"])
def test_a_label_leads_to_no_other_file(scene, tmp_path, ending):
    gpd.GeoSeries([shapely.box(600_000, 4_399_940, 600_090, 4_400_000)], crs=CRS).to_file(tmp_path / "other.gpkg")
    pointer = tmp_path / f"label.{ending}"
    if ending in ("tif", "png"):
        rasterio.shutil.copy(write_raster(tmp_path / "other.tif", LABEL), pointer, driver="VRT")
    else:
        layer = f'<OGRVRTLayer name="other"><SrcDataSource>{tmp_path}/other.gpkg</SrcDataSource></OGRVRTLayer>'
        pointer.write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
    with pytest.raises(FotiaError, match=pointer.name):
        read_label(pointer, scene)


def test_what_is_not_this_scenes_label_is_refused(scene, tmp_path):
    Image.fromarray(LABEL[:2]).save(tmp_path / "small.png")
    (tmp_path / "broken.gpkg").write_text("not a GeoPackage")
    gpd.GeoSeries([shapely.box(21, 30, 22, 31)], crs=4326).to_file(tmp_path / "elsewhere.geojson")
    causes = {
        tmp_path / "small.png": "has the shape",
        tmp_path / "broken.gpkg": "not the .gpkg",
        tmp_path / "elsewhere.geojson": "No polygon",
        write_raster(tmp_path / "grey.tif", np.arange(24, dtype=np.uint8).reshape(4, 6)): "one value for fire",
        write_raster(tmp_path / "far.tif", LABEL, transform=Affine(30, 0, 500_000, 0, -30, 4e6)): "outside its scene",
    }
    for path, cause in causes.items():
        with pytest.raises(FotiaError, match=cause):
            read_label(path, scene)
