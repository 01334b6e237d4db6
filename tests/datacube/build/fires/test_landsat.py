from datetime import date

import numpy as np
import pytest
import rasterio
from affine import Affine

from benchmarks.synthetic_landsat import CRS, PRODUCT, TRANSFORM, write_raster
from fotia.datacube.build.cubes import append_cube
from fotia.datacube.build.fires.landsat import LandsatFires
from fotia.datacube.build.fires.settings import LandsatMasks
from fotia.datacube.day_clock import DayClock
from fotia.datacube.readers.catalogue import Catalogue
from fotia.datacube.stack import Stack
from fotia.detection.dataset.labels import export_for_labelling, import_label
from fotia.detection.writing import detect_scenes, write_detection
from tests.detection.scenes import burning, read_band

GRID = {"crs": CRS, "resolution": 900, "bounds": [600_000, 4_397_300, 602_700, 4_400_000]}
DAY = date(2021, 8, 5)


def fires_of(build, files, kind="landsat"):
    return build(grid=GRID, days=str(DAY), fires={"fires": {"kind": kind, "files": files}}).read("fires", DAY)


def per_cell(mask):
    return mask.reshape(3, 30, 3, 30).sum(axis=(1, 3))


@pytest.mark.parametrize("strips", [[(0, 40), (40, 50), (50, 90)], [(0, 50), (35, 90)]])
def test_the_parts_of_a_scene_give_the_cube_of_the_whole(build, tmp_path, strips):
    numbers = burning((90, 90), [(45, 45), (15, 40)], radius=6)
    write_detection(write_raster(tmp_path / f"{PRODUCT}.tif", numbers), tmp_path / "whole.tif")
    for left, right in strips:
        transform = TRANSFORM @ Affine.translation(left, 0)
        part = write_raster(tmp_path / f"{PRODUCT}_{left}.tif", numbers[:, :, left:right], transform=transform)
        write_detection(part, tmp_path / f"part{left}.tif")
    mosaic = np.zeros((90, 90), int)
    for left, right in strips:
        mosaic[:, left:right] |= read_band(tmp_path / f"part{left}.tif")
    assert np.array_equal(fires_of(build, "part*.tif"), per_cell(mosaic))
    assert np.array_equal(
        fires_of(build, "whole_points.csv", "firms") > 0, per_cell(read_band(tmp_path / "whole.tif")) > 0
    )


def test_a_label_stands_for_the_draft_beside_it(build, tmp_path):
    scene = write_raster(tmp_path / f"{PRODUCT}.tif", burning((90, 90), [(45, 45), (15, 15)]))
    label = read_band(export_for_labelling(scene, tmp_path / "labels")[0])
    label[:30] = 0
    import_label(scene, write_raster(tmp_path / "corrected.tif", label), tmp_path / "labels")
    assert np.array_equal(fires_of(build, "labels/*.tif"), per_cell(label))


def test_a_place_that_later_scenes_show_to_be_persistent_heat_is_no_fire(build, settings_of, tmp_path):
    def detect_on(day, *places):
        scene = write_raster(tmp_path / f"{PRODUCT.replace('20210805', day)}.tif", burning((90, 90), places))
        detect_scenes(scene, tmp_path / "season")

    sources = {"grid": GRID, "days": str(DAY), "fires": {"fires": {"kind": "landsat", "files": "season/scenes/*.tif"}}}
    detect_on("20210805", (45, 45), (15, 15))
    expected = build("cube.zarr", **sources).read("fires", DAY)
    assert expected[0, 0] > 0 and expected[1, 1] > 0
    detect_on("20210821", (45, 45))
    detect_on("20210906", (45, 45))
    append_cube(settings_of(**sources), tmp_path / "cube.zarr", days=str(DAY))
    expected[1, 1] = 0
    assert np.array_equal(Stack(tmp_path / "cube.zarr").read("fires", DAY), expected)


@pytest.mark.parametrize("states_its_time", [True, False])
def test_a_morning_in_australia_is_the_day_after_its_utc_date(shared_data, tmp_path, states_its_time):
    product = shared_data / "landsat" / "products" / "LC08_L1TP_090084_20160121_20170405_01_T1"
    write_detection(product, tmp_path / "mask.tif")
    if not states_its_time:
        with rasterio.open(tmp_path / "mask.tif", "r+") as mask:
            mask.update_tags(ACQUISITION_TIME="")
    settings = LandsatMasks(kind="landsat", files=tmp_path / "mask.tif")
    for offset, day in ((0, 21), (10, 22)):
        source = LandsatFires("fires", settings, None, Catalogue(tmp_path / "cube"), DayClock(offset))
        assert list(source.offers) == [date(2016, 1, day)]
