import shutil
from itertools import combinations
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from benchmarks.synthetic_landsat import PRODUCT, write_raster
from fotia.base.errors import FotiaError
from fotia.detection.dataset.folds import open_folds
from fotia.detection.dataset.patches import cut_patches, patch_corners
from fotia.detection.detector import detect
from fotia.detection.settings import PatchSettings
from tests.detection.scenes import SIX_FIRES, burning, read_band


def test_five_folds_of_the_papers_patches_share_no_pixel_and_no_cluster(run, tmp_path):
    # The first two fires are separate clusters whose patches overlap.
    places = [(20, 100), (200, 330), *((20, column) for column in range(900, 2800, 500))]
    scene = write_raster(tmp_path / "scene.tif", burning((290, 2700), places))
    run("detection", "patches", scene, "--out", "patches")
    table = pd.read_csv("patches/patches.csv")
    assert sorted(table["fold"].unique()) == [1, 2, 3, 4, 5]
    assert np.diff(sorted(table["column"].unique())).min() == 36

    fire = detect(scene).values == 1
    covered = np.zeros((6, *fire.shape), bool)
    for patch in table.itertuples():
        box = np.s_[patch.row : patch.row + 256, patch.column : patch.column + 256]
        covered[patch.fold][box] = True
        assert np.array_equal(read_band(f"patches/kfold{patch.fold}/masks/{patch.name}.tif"), fire[box])
    assert covered.sum(axis=0).max() == 1
    clusters, count = ndimage.label(fire, np.ones((3, 3)))
    assert count >= 6
    for cluster in range(1, count + 1):
        assert covered[:, clusters == cluster].all(axis=1).sum() == 1
    assert Image.open("patches/fire-pixels.png").width > 500


@given(st.integers(64, 200), st.integers(64, 200), st.integers(0, 63), st.floats(0, 0.999), st.floats(0, 0.999))
def test_a_fire_anywhere_is_in_a_patch_and_every_patch_has_it(height, width, overlap, down, across):
    fire = np.zeros((height, width), bool)
    fire[int(down * height), int(across * width)] = True
    patches = [fire[top : top + 64, left : left + 64] for top, left in patch_corners(fire, 64, overlap)]
    assert patches
    assert all(patch.shape == (64, 64) and patch.any() for patch in patches)


def test_two_scenes_of_the_same_ground_fall_in_the_same_fold(tmp_path):
    scenes = [write_raster(tmp_path / f"{seed}.tif", burning((240, 390), SIX_FIRES, seed)) for seed in (1, 2)]
    table = cut_patches(scenes, tmp_path / "patches", PatchSettings(size=64, overlap=32))
    assert table["group"].nunique() == 6
    for a, b in combinations(table.itertuples(), 2):
        assert a.fold == b.fold or max(abs(a.row - b.row), abs(a.column - b.column)) >= 64


def test_a_patch_is_a_scene_with_its_sun_and_its_place(patch_folder, six_fires):
    patch = open_folds(patch_folder).patches[0]
    mask = detect(patch.image, "murphy")
    assert np.array_equal(mask, read_band(patch.mask))
    assert np.array_equal(mask, detect(six_fires, "murphy").sel(x=mask.x, y=mask.y))


def test_the_overlap_follows_the_size(tmp_path):
    scene = write_raster(tmp_path / "scene.tif", burning((128, 700), [(64, 70), (64, 620)]))
    table = cut_patches(scene, tmp_path / "patches", size=128, folds=2)
    assert sorted(table["column"])[:3] == [0, 18, 36]


def test_activefires_names_for_masks_and_fire_free_patches_where_a_rule_errs(tmp_path):
    (tmp_path / "masks").mkdir()
    scene = write_raster(tmp_path / f"{PRODUCT}_p00847.tif", burning((240, 390), SIX_FIRES))
    label = detect(scene).values
    label[:, 300:] = 0
    write_raster(tmp_path / "masks" / f"{PRODUCT}_v1_p00847.tif", label)
    write_raster(tmp_path / "masks" / f"{PRODUCT}_Voting_p00847.tif", 0 * label)
    options = {"labels": tmp_path / "masks", "size": 64, "overlap": 0, "folds": 4, "fire_free": 2}
    table = cut_patches(scene, tmp_path / "patches", **options)
    assert (table.groupby("fold")["fire_pixels"].sum() > 0).all()
    free = table[table["fire_pixels"] == 0].sort_values("row")
    for patch, (row, column) in zip(free.itertuples(), [(40, 340), (190, 340)], strict=True):
        assert 0 <= row - patch.row < 64 and 0 <= column - patch.column < 64


def test_too_few_fires_and_a_taken_folder_are_refused(run, product, patch_folder, tmp_path):
    small = ["--size", 64, "--overlap", 32]
    assert "too few for 5 folds" in run("detection", "patches", product, *small, "--out", "new", fails=True)
    assert "given twice" in run("detection", "patches", product, product, *small, "--out", "new", fails=True)
    assert "too small" in run("detection", "patches", product, "--out", "new", fails=True)
    assert "overlap by at most 60" in run(
        "detection", "patches", product, "--size", 64, "--overlap", 61, "--out", "new", fails=True
    )
    assert not (tmp_path / "new").exists()
    assert "already exists" in run("detection", "patches", product, "--out", patch_folder, fails=True)


@pytest.mark.parametrize("layout", ["zips", "zips of folders", "unpacked in place"])
def test_land8fires_layout_loads(patch_folder, tmp_path, layout):
    ours = open_folds(patch_folder)
    for patch in ours.patches:
        fold = tmp_path / "dataset" / "kfolds" / f"kfold{patch.fold}"
        fold.mkdir(parents=True, exist_ok=True)
        Image.fromarray(read_band(patch.mask) * 255).save(fold / f"{patch.name}.png")
        shutil.copy(patch.image, fold / f"{patch.name}.TIF")
        for kind, name in (("images", f"{patch.name}.TIF"), ("masks", f"{patch.name}.png")):
            if layout.startswith("zips"):
                with ZipFile(fold / f"{kind}.zip", "a") as archive:
                    archive.write(fold / name, name if layout == "zips" else f"{kind}/{name}")
                    archive.writestr(f"__MACOSX/._{name}", "")
                (fold / name).unlink()
    theirs = open_folds(tmp_path)
    assert theirs.table().equals(ours.table())
    assert (ours.labels, theirs.labels) == ("the murphy rule", "the data set's own masks")
    with theirs.patches[-1].open() as (scene, label):
        assert np.array_equal(label, read_band(ours.patches[-1].mask))
        assert np.array_equal(scene.read([1], scene.frame.everything)[0], read_band(ours.patches[-1].image))


def test_a_patchs_name_holds_no_folder_where_backslashes_part_them(patch_folder, tmp_path):
    patch = open_folds(patch_folder).patches[0]
    (tmp_path / "kfold1").mkdir()
    for kind, file in (("images", patch.image), ("masks", patch.mask)):
        with ZipFile(tmp_path / "kfold1" / f"{kind}.zip", "w") as archive:
            archive.write(file, f"{kind}\\{patch.name}.tif")
    assert [found.name for found in open_folds(tmp_path).patches] == [patch.name]


def test_broken_folds_are_refused(patch_folder, tmp_path):
    with pytest.raises(FotiaError, match="holds no folders kfold1"):
        open_folds(tmp_path)
    data = shutil.copytree(patch_folder, tmp_path / "data")
    shutil.copytree(data / "kfold1", data / "kfold6")
    with pytest.raises(FotiaError, match="more than one fold"):
        open_folds(data)
    next(data.glob("kfold2/masks/*")).unlink()
    with pytest.raises(FotiaError, match="kfold2, an image or a mask is missing"):
        open_folds(data)
