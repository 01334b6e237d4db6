import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.synthetic_landsat import to_numbers, write_raster
from fotia.detection.detector import detect
from fotia.detection.landsat.names import parse_name
from tests.detection.reference import reference_masks
from tests.detection.scenes import burning, write_product

THREE = ["schroeder", "murphy", "kumar-roy"]
LAND = [0.10, 0.08, 0.07, 0.05, 0.20, 0.14, 0.06]


def fire_pixels(mask):
    return {tuple(pixel) for pixel in np.argwhere(mask.values == 1).tolist()}


def awkward_scene(shape, seed, oddness):
    """Land with a lake and a warm field, strewn with fires, marginal pixels, burning water and impossible values."""
    random = np.random.default_rng(seed)
    reflectance = np.array(LAND)[:, None, None] + random.normal(0, 0.01, (7, *shape))
    for cover in ([0.2, 0.16, 0.13, 0.1, 0.07, 0.04, 0.02], [0.1, 0.1, 0.1, 0.12, 0.2, 0.19, 0.24]):
        top, left = random.integers(shape)
        reflectance[:, top : top + 12, left : left + 12] = np.array(cover)[:, None, None]
    for _ in range(int(oddness * shape[0] * shape[1]) + 2):
        row, column = random.integers(shape)
        pixel = reflectance[:, row, column]
        kinds = [
            [*pixel[:5], random.uniform(0.1, 0.4), random.uniform(0.2, 0.7)],
            [*pixel[:5], *random.uniform(0.3, 1.3, 2)],
            [*pixel[:4], random.uniform(0.2, 0.6), random.uniform(0.7, 1.3), random.uniform(-0.1, 0.3)],
            [0.19, 0.9, 1.2, 1.1, 1.0, 0.9, 0.5],
            [0.3, 0.2, 0.1, 0.05, 0.02, 0.5, 0.9],
            [*pixel[:4], *random.choice([-0.05, 0, 2e-5, 0.3, 0.6], 3)],
            random.uniform(-0.1, 1.2, 7),
        ]
        reflectance[:, row, column] = kinds[random.integers(len(kinds))]
        if random.random() < 0.5:
            reflectance[5, row - 1, column] = random.uniform(0.2, 0.7)
    no_data = random.random(shape) < 0.02
    no_data[: random.integers(4)] = True
    return to_numbers(reflectance), no_data, random.random(shape) < 0.1


@settings(max_examples=40)
@given(
    shape=st.sampled_from([(1, 9), (7, 5), (24, 31), (14, 100), (90, 17)]),
    seed=st.integers(0, 10**6),
    oddness=st.sampled_from([0.01, 0.04, 0.2]),
    sun=st.floats(5, 90),
    window=st.sampled_from([7, 16, 256]),
    source=st.sampled_from([1, 2, "patch"]),
)
def test_rules_equal_the_per_pixel_reference(tmp_path_factory, shape, seed, oddness, sun, window, source):
    numbers, no_data, saturated = awkward_scene(shape, seed, oddness)
    folder = tmp_path_factory.mktemp("scene")
    if source == "patch":
        numbers[seed % 5][no_data] = 0
        saturated = (numbers[5] == 65535) | (numbers[6] == 65535)
        scene = write_raster(folder / "patch.tif", np.concatenate([numbers, numbers[:3]]))
    else:
        scene = write_product(folder, numbers, no_data, saturated, collection=source)
    a, b, c = (expected := reference_masks(numbers, no_data, saturated, sun)).values()
    for method, pixels in (expected | {"vote": a & b | a & c | b & c, "intersection": a & b & c}).items():
        mask = detect(scene, method, sun_elevation=sun, window=window)
        assert fire_pixels(mask) == pixels, method
        assert np.array_equal(mask.values == 255, no_data)


@pytest.mark.parametrize(("distance", "is_fire"), [(30, False), (31, True)])
def test_schroeders_background_reaches_thirty_pixels_across_windows(tmp_path, distance, is_fire):
    reflectance = np.tile(np.array([*LAND, 0, 0, 0])[:, None, None], (1, 3, 80))
    reflectance[6, 1, 15] = 0.45
    # A huge ratio of band 7 to band 5, which swamps the deviation of any window that holds it.
    reflectance[4, 1, 15 + distance] = 1e-4
    patch = write_raster(tmp_path / "patch.tif", to_numbers(reflectance))
    assert ((1, 15) in fire_pixels(detect(patch, "schroeder", window=8))) == is_fire


@pytest.mark.parametrize(("green", "is_fire"), [(0.7, True), (0.5, False)])
def test_water_stays_out_of_schroeders_background(tmp_path, green, is_fire):
    reflectance = np.tile(np.array([*LAND, 0, 0, 0])[:, None, None], (1, 9, 9))
    reflectance[6, 2, 2] = 0.45
    # Bright enough to hide the candidate, and water only if greener than blue.
    reflectance[:7, 5:] = np.array([0.5, 0.6, green, 0.7, 0.6, 0.5, 0.4])[:, None, None]
    patch = write_raster(tmp_path / "patch.tif", to_numbers(reflectance))
    assert fire_pixels(detect(patch, "schroeder")) == ({(2, 2)} if is_fire else set())


def test_any_window_gives_the_same_mask(tmp_path):
    places = np.random.default_rng(0).integers(200, size=(60, 2))
    scene = write_product(tmp_path, burning((200, 210), places), tiled=True, blockxsize=64, blockysize=64)
    whole = detect(scene, "vote", window=1000)
    assert (whole == 1).sum() > 300
    for window in (5, 33, 64):
        assert detect(scene, "vote", window=window).equals(whole)


@pytest.mark.parametrize(
    ("patch", "sun", "counts"),
    [
        ("p00441", 51.5, [118, 142, 137]),
        ("p00847", 58.4, [8, 13, 19]),
        ("p00819", 53.1, [548, 755, 757]),
        ("p00484", 64.6, [18, 24, 64]),
    ],
)
def test_real_patches_give_the_known_counts(shared_data, patch, sun, counts):
    (path,) = (shared_data / "landsat" / "patches").glob(f"*{patch}.tif")
    assert [len(fire_pixels(detect(path, rule, sun_elevation=sun))) for rule in THREE] == counts


@pytest.mark.parametrize(
    ("name", "sun"),
    [
        ("LC08_L1TP_090084_20160121_20170405_01_T1", 55.486),
        ("LC08_L1GT_089074_20220506_20220512_02_T2", 43.244),
        ("LC09_L1TP_112081_20220209_20220209_02_T1", 54.143),
        ("LC08_L2SP_098084_20210503_20210508_02_T1", 31.264),
    ],
)
def test_the_sun_implied_by_a_name_is_near_the_one_usgs_states(name, sun):
    assert parse_name(name).sun_elevation() == pytest.approx(sun, abs=0.15)


def test_the_rules_need_neither_the_extra_nor_other_slow_imports(product, tmp_path):
    blocked = "['torch', 'torchvision', 'transformers', 'segmentation_models_pytorch', 'xarray', 'geopandas']"
    script = f"import sys; sys.modules.update(dict.fromkeys({blocked})); from fotia.cli.app import main; main()"
    command = [sys.executable, "-c", script, "detect", product, "--method", "vote", "--out", tmp_path / "mask.tif"]
    assert "fire pixels in 1 clusters" in subprocess.check_output(command, text=True)
