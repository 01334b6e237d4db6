import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from affine import Affine
from pyproj import Transformer

from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.detector import detect
from fotia.detection.landsat.search import find_scenes
from fotia.detection.writing import detect_scenes
from tests.detection.scenes import burning, read_band

FLARE = (30, 40)


def write_pass(folder, day, places):
    folder.mkdir(exist_ok=True)
    return write_raster(folder / f"{PRODUCT.replace('20210805', day)}.tif", burning(places=places))


def test_points_lie_on_the_fire_pixels_with_the_rules_that_agree(run, product):
    run("detect", product, "--method", "vote", "--out", "fires.tif")
    points = pd.read_csv("fires_points.csv")
    x, y = Transformer.from_crs(4326, CRS, always_xy=True).transform(points["longitude"], points["latitude"])
    mask = detect(product, "vote")
    rows, columns = np.nonzero(mask.values == 1)
    np.testing.assert_allclose([x, y], [mask.x[columns], mask.y[rows]], atol=1)
    votes = sum(detect(product, rule).values[rows, columns] for rule in ("schroeder", "murphy", "kumar-roy"))
    assert set(votes) == {2, 3}
    assert points["confidence"].tolist() == [{2: 67, 3: 100}[count] for count in votes]
    assert points.loc[0, ["acq_date", "satellite", "method", "scan"]].tolist() == ["2021-08-05", "L8", "vote", 0.03]
    alone = detect_scenes(product, "alone", "murphy")
    assert len(alone) and alone["confidence"].isna().all()


def test_a_later_run_skips_what_is_done_and_marks_persistent_heat(run, tmp_path, snapshot):
    write_pass(tmp_path / "in", "20210601", [FLARE, (65, 10)])
    write_pass(tmp_path / "in", "20210617", [FLARE])
    assert " and 0 of persistent heat" in run("detect", "in", "--out", "season")
    before = snapshot(tmp_path / "season" / "scenes")
    write_pass(tmp_path / "in", "20210703", [FLARE])
    write_pass(tmp_path / "in", "20210719", [])
    (tmp_path / "in" / "cut.tar").write_text("cut off")
    assert "1 of 5 scenes failed" in run("detect", "in", "--out", "season", fails=True)
    assert before.items() < snapshot(tmp_path / "season" / "scenes").items()
    points = pd.read_csv("season/points.csv")
    masks = [read_band(mask) for mask in tmp_path.glob("season/scenes/*.tif")]
    assert (points["type"] == 0).sum() == sum(mask[50:].sum() for mask in masks) > 0
    assert (points["type"] == 2).sum() == sum(mask[:50].sum() for mask in masks) > 0

    (tmp_path / "in" / "cut.tar").unlink()
    assert "another method" in run("detect", "in", "--method", "murphy", "--out", "season", fails=True)
    assert set(detect_scenes("in", "season", "murphy", overwrite=True)["method"]) == {"murphy"}
    assert "already exists" in run("detect", "in", "--out", "in", fails=True)
    assert "must name a folder" in run("detect", "in", "--out", "one.tif", fails=True)


def test_a_scene_processed_twice_has_its_points_once_and_namesakes_are_refused(tmp_path):
    scenes = [write_raster(tmp_path / f"{PRODUCT.replace('T1', tier)}.tif", burning()) for tier in ("RT", "T1")]
    assert len(detect_scenes(scenes, tmp_path / "out")) == detect(scenes[0]).sum() > 0
    (tmp_path / "other").mkdir()
    namesakes = [write_raster(folder / "stack.tif", burning()) for folder in (tmp_path, tmp_path / "other")]
    with pytest.raises(FotiaError, match="Several scenes are named stack"):
        detect_scenes(namesakes, tmp_path / "out")


def test_scenes_on_different_lattices_share_their_points_too(tmp_path):
    whole = write_raster(tmp_path / f"{PRODUCT}.tif", burning())
    moved = write_raster(tmp_path / f"{PRODUCT}_2.tif", burning(), transform=TRANSFORM @ Affine.translation(0.3, 0.3))
    assert len(detect_scenes([whole, moved], tmp_path / "out")) == detect(whole).sum() > 0


def test_among_many_scenes_a_product_keeps_its_own_sun(product, tmp_path):
    detect_scenes([product, write_raster(tmp_path / "stack.tif", burning())], tmp_path / "out", sun_elevation=20)
    for name, elevation in ((PRODUCT, 60), ("stack", 20)):
        with rasterio.open(tmp_path / "out" / "scenes" / f"{name}.tif") as mask:
            assert float(mask.tags()["SUN_ELEVATION"]) == elevation


def test_labels_beside_their_scenes_are_not_scenes(tmp_path):
    for name in ("a.tar", "a_label.tif", "a_composite.tif", "b_p01.tif", "b_v1_p01.tif", "c_v2.tif"):
        (tmp_path / name).touch()
    assert [path.name for path in find_scenes(tmp_path)] == ["a.tar", "b_p01.tif", "c_v2.tif"]


def test_an_area_gives_the_whole_scenes_answer_even_where_it_cuts_a_fire(run, tmp_path):
    scene = write_raster(tmp_path / "scene.tif", burning((300, 300), [(150, 150), (200, 170), (20, 20)], radius=8))
    whole = detect(scene, "vote", sun_elevation=60)
    triangle = shapely.Polygon([(604_510, 4_396_000), (604_510, 4_392_000), (607_003.3, 4_393_001.7)])
    gpd.GeoSeries([triangle], crs=CRS).to_file("area.gpkg")
    cropped = detect(scene, "vote", sun_elevation=60, area="area.gpkg")
    inside = shapely.contains_xy(triangle, *np.meshgrid(cropped.x, cropped.y))
    assert np.array_equal(cropped, np.where(inside, whole.sel(x=cropped.x, y=cropped.y), 255))
    assert (cropped[:, 0] == 1).any()
    gpd.read_file("area.gpkg").to_file("evia.geojson")
    assert "replace the area" in run(
        "detect", scene, "--area", "evia.geojson", "--out", "evia.tif", "--overwrite", fails=True
    )

    points = detect_scenes(scene, "all", "vote", sun_elevation=60).query("longitude > 22.2195")
    run("detect", scene, "--method", "vote", "--sun-elevation", 60, "--area", "22.2195,-60,179,80", "--out", "east")
    columns = ["longitude", "latitude", "confidence"]
    assert pd.read_csv("east/points.csv")[columns].values.tolist() == points[columns].values.tolist() != []
    assert detect(scene, area=[170, 0, 30, 50]).shape == (300, 300)
    with pytest.raises(FotiaError, match="outside the area"):
        detect(scene, area=[30, 0, 20, 50])
    for bounds in ("20,40,23,38", "20,38,23", "604510,4392000,607003,4396000"):
        assert "area: give west,south,east,north" in run(
            "detect", scene, "--area", bounds, "--out", "a.tif", fails=True
        )
