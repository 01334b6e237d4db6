"""Files that a release wrote, from a synthetic scene, must go on opening."""

import shutil

import numpy as np

from benchmarks.synthetic_landsat import PRODUCT, write_raster
from fotia.detection.dataset.folds import open_folds
from fotia.detection.dataset.label_files import read_label
from fotia.detection.detector import detect
from fotia.detection.landsat.scene import open_scene
from fotia.detection.settings import Comparisons
from fotia.detection.study.comparisons import detection_study
from fotia.detection.writing import detect_scenes
from tests.detection.scenes import burning, read_band
from tests.places import FORMATS

STORED = FORMATS / "detection-1"


def test_a_stored_model_gives_the_stored_mask_and_clusters():
    image = open_folds(STORED / "patches").patches[0].image
    mask = detect(image, STORED / "model")
    assert (mask == 1).any()
    assert np.array_equal(mask, read_band(STORED / "mask.tif"))
    with open_scene(image) as scene:
        assert np.array_equal(mask, read_label(STORED / "mask.geojson", scene))


def test_a_stored_folder_of_scenes_takes_more(stored_format, tmp_path):
    out = stored_format("detected-scenes-1", tmp_path)
    stored = (out / "points.csv").read_text()
    detect_scenes(write_raster(tmp_path / f"{PRODUCT}.tif", burning()), out)
    grown = (out / "points.csv").read_text()
    assert grown.startswith(stored) and PRODUCT in grown.removeprefix(stored)


def test_a_stored_study_of_stored_patches_needs_no_new_trial(tmp_path, monkeypatch):
    monkeypatch.delattr("fotia.detection.study.trials._score_patches")
    study = shutil.copytree(STORED / "study", tmp_path / "study")
    summary = detection_study(STORED / "patches", study, comparisons=Comparisons(methods=["schroeder"]))
    assert summary[["folds", "f1"]].values.tolist() == [[2, 100]]
