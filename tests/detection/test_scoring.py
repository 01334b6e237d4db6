import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import f1_score

from benchmarks.synthetic_landsat import write_raster
from fotia.base.errors import FotiaError
from fotia.detection.detector import detect
from fotia.detection.scoring import score_detection
from tests.detection.scenes import burning


@pytest.fixture
def folders(tmp_path):
    for name in ("scenes", "labels", "theirs"):
        (tmp_path / name).mkdir()
    return tmp_path / "scenes", tmp_path / "labels", tmp_path / "theirs"


def test_a_rule_is_scored_over_the_pixels_of_all_scenes(run, folders):
    scenes, labels, _ = folders
    found, true = [], []
    for seed in (0, 1):
        scene = write_raster(scenes / f"{seed}.tif", burning(places=[(30, 40), (60, 10)], seed=seed))
        true.append(detect(scene, "murphy", sun_elevation=60).values)
        true[-1][50:] = 0
        write_raster(labels / f"{seed}_label.tif", true[-1])
        found.append(detect(scene).values)
    printed = run("detection", "score", scenes, "--labels", labels, "--sun-elevation", 60, "--out", "scores")
    assert f"| schroeder | {100 * f1_score(np.ravel(true), np.ravel(found)):.2f} |" in printed
    summary = pd.read_csv("scores/summary.csv", index_col="method")
    assert summary.loc["murphy", ["recall", "false_alarms", "km2"]].tolist() == pytest.approx([100, 2, 12.96])
    assert "already exists" in run("detection", "score", scenes, "--labels", labels, "--out", scenes, fails=True)
    assert "Give --labels" in run("detection", "score", scenes, fails=True)


def test_a_mask_from_elsewhere_on_a_worked_example(folders):
    scenes, labels, theirs = folders
    write_raster(scenes / "a.tif", burning((20, 20), []))
    label, mask = np.zeros((2, 20, 20), np.uint8)
    label[0, 0] = label[5, 5:8] = label[10:12, :5] = 1
    label[18:] = 255
    # Part of a fire, a pixel beside a fire, a false alarm of two pixels, and one where nothing is known.
    mask[5, 6:9] = mask[12, 5] = mask[2, 15:17] = mask[19, 19] = 255
    write_raster(labels / "a.tif", label)
    Image.fromarray(mask).save(theirs / "a_mask.png")
    with pytest.raises(FotiaError, match="--fire 1"):
        score_detection(scenes, labels=labels, masks=theirs)
    scores = score_detection(scenes, labels=labels, masks=theirs, fire=1)
    row = scores.summary.iloc[0]
    assert row[["method", "tp", "fp", "fn", "tn"]].tolist() == ["theirs", 2, 4, 12, 342]
    assert row[["fires_found_1", "fires_found_2-9", "fires_found_10-99", "fires_10-99"]].tolist() == [0, 1, 0, 1]
    assert scores.false_alarms[["pixels", "row", "column"]].values.tolist() == [[2, 2, 15]]
    assert row["per_1000_km2"] == pytest.approx(1000 / (360 * 0.0009))
