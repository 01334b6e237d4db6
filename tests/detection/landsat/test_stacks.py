import numpy as np
import pytest
import rasterio

from benchmarks.synthetic_landsat import BANDS, PRODUCT, mtl_text, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.detector import detect
from fotia.detection.landsat.names import parse_name
from fotia.detection.landsat.product import open_product
from fotia.detection.landsat.search import find_scenes
from fotia.detection.writing import write_detection
from tests.detection.scenes import burning, write_product

NUMBERS = burning()


def write_stack(path, bands, spelling="B{}", **stated):
    write_raster(path, NUMBERS[[BANDS.index(band) for band in bands]])
    with rasterio.open(path, "r+") as raster:
        raster.descriptions = [spelling.format(band) for band in bands]
        for name, value in stated.items():
            setattr(raster, name, [value] * len(bands))
    return path


@pytest.fixture
def expected(tmp_path):
    mask = detect(write_raster(tmp_path / "plain.tif", NUMBERS)).values
    assert mask.any()
    return mask


@pytest.mark.parametrize("bands", [sorted(BANDS, key=str), BANDS[::-1], range(1, 8)])
@pytest.mark.parametrize("spelling", ["B{}", "band {:02}", PRODUCT + "_B{}.TIF"])
def test_band_descriptions_decide_the_order(tmp_path, expected, bands, spelling):
    assert np.array_equal(detect(write_stack(tmp_path / "a.tif", bands, spelling)), expected)


def test_descriptions_that_only_count_and_the_usual_packing_change_nothing(tmp_path, expected):
    stack = write_stack(tmp_path / "a.tif", BANDS, scales=2e-5, offsets=-0.1)
    with rasterio.open(stack, "r+") as raster:
        raster.descriptions = [f"Band {place}" for place in range(1, 11)]
    assert np.array_equal(detect(stack), expected)


def test_stacks_of_other_numbers_are_refused(tmp_path):
    causes = {
        "Level-2": write_stack(tmp_path / "a.tif", BANDS, "SR_B{}"),
        "states a scale of 0.0001": write_stack(tmp_path / "b.tif", BANDS, scales=1e-4),
        "name a band twice": write_stack(tmp_path / "c.tif", [5, 6, 7, 7]),
    }
    for cause, stack in causes.items():
        with pytest.raises(FotiaError, match=cause):
            detect(stack)


def test_a_stacks_no_data_code_and_mask_band_count_and_saturation_is_not_taken_for_them(tmp_path, expected):
    assert (NUMBERS[6] == 65535).any()
    expected[:5] = 255
    coded = write_raster(tmp_path / "a.tif", np.where(expected == 255, 65535, NUMBERS), nodata=65535)
    with rasterio.open(write_raster(tmp_path / "b.tif", NUMBERS), "r+") as masked:
        masked.write_mask(expected != 255)
    for stack in (coded, masked.name):
        assert np.array_equal(detect(stack), expected)


def test_a_quality_band_and_an_mtl_beside_a_stack_make_it_the_product(run, tmp_path):
    no_data, cloud, saturated = np.zeros((3, 80, 90), bool)
    no_data[:5], cloud[50:], saturated[20:40] = True, True, True
    folder = write_product(tmp_path / "scene", NUMBERS, no_data, saturated, collection=1, cloud=cloud)
    write_detection(folder, tmp_path / "product.tif", "murphy")
    for band in folder.glob("*_B[0-9]*"):
        band.unlink()
    stack = write_raster(folder / f"{PRODUCT}.TIF", NUMBERS)
    assert find_scenes(folder) == [stack]
    run("detect", *folder.iterdir(), "--method", "murphy", "--out", "stack.tif")
    assert (tmp_path / "stack.tif").read_bytes() == (tmp_path / "product.tif").read_bytes()


def test_the_scenes_in_a_folder(tmp_path):
    inner = write_product(tmp_path / "inner", NUMBERS)
    assert find_scenes(tmp_path) == find_scenes(inner) == [inner]
    write_product(tmp_path, NUMBERS)
    for name in ("a.tar", f"{PRODUCT}.tar", "b.TIF", "b_BQA.TIF", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "lone_MTL.txt").write_text(mtl_text())
    assert [path.name for path in find_scenes(tmp_path)] == [f"{PRODUCT}_MTL.txt", "a.tar", "b.TIF", "inner"]


def test_a_scene_leads_to_no_other_file(tmp_path):
    stack = write_raster(tmp_path / "a.tif", NUMBERS)
    with rasterio.open(stack, "r+") as raster:
        raster.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=str(write_raster(tmp_path / "other.tif", NUMBERS)))
    with pytest.raises(FotiaError, match="points to another file"):
        detect(stack)


def test_a_name_gives_the_time_of_real_passes_within_two_minutes(shared_data):
    for path in (shared_data / "landsat" / "products").glob("*_T[12]*"):
        if "_MTL" not in path.name:
            with open_product(path) as (metadata, _):
                times = metadata.utc_time, parse_name(path.name).pass_time()
            assert np.ptp([60 * time.hour + time.minute for time in times]) <= 2
