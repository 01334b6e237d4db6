"""Files that the first release wrote must stay usable."""

import json
import shutil

import numpy as np
from pytest import approx

from fotia.evaluation.calibration import load_calibration
from fotia.workflows.evaluate import evaluate
from tests.evaluation.cases import cube_of, daily
from tests.places import FORMATS

STORED = FORMATS / "evaluation-1"


def evaluate_one_day(folder):
    maps = {"a": daily([[[0.9, 0.2], [0.6, 0.1]]])}
    return evaluate(cube_of([[[1, 1], [0, 0]]]), maps=maps, report=False, out=folder / "out")


def test_a_calibration_opens():
    calibration = load_calibration(STORED, "hash")
    assert calibration.probability(np.array([0.5])) == approx(1 / (1 + np.exp(9)))
    assert calibration.danger_class(np.array([0.1, 0.95])).tolist() == [1, 5]


def test_stored_results_are_replaced_and_keep_their_keys(tmp_path):
    summary = evaluate_one_day(shutil.copytree(STORED, tmp_path / "stored")).summary
    stored = json.loads((STORED / "out" / "summary.json").read_text())
    assert stored.keys() <= summary.keys() and stored["forecasts"]["a"].keys() <= summary["forecasts"]["a"].keys()
    assert stored["forecasts"]["a"]["recall_percentiles"] == summary["forecasts"]["a"]["recall_percentiles"]
