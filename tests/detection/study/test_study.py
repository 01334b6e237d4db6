import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics

from fotia.detection.study import trials
from fotia.detection.study.comparisons import detection_study
from fotia.detection.study.measures import count_pixels, measures, recall_by_size
from fotia.detection.study.published import PUBLISHED
from fotia.project import load_project
from tests.places import CONFIGS

PROJECT = """
detection:
  train: {size: tiny, tile: 64, steps: 2, batch_size: 2}
  study:
    methods: [schroeder, Murphy, unet]
    losses: [cross-entropy, {name: focal, gamma: 1}]
    bands: [[2, 6, 7], all]
"""


def test_measures_match_scikit_learn():
    random = np.random.default_rng(0)
    label, mask = random.choice([0, 1, 255], (40, 40), p=[0.7, 0.2, 0.1]), random.integers(2, size=(40, 40))
    known = label[label != 255], mask[label != 255]
    peers = [metrics.f1_score, metrics.recall_score, metrics.precision_score, metrics.balanced_accuracy_score]
    expected = [100 * peer(*known) for peer in (*peers, metrics.jaccard_score)]
    assert measures(pd.DataFrame([count_pixels(mask, label)])).iloc[0].tolist() == pytest.approx(expected)


def test_recall_by_fire_size():
    label, mask = np.zeros((2, 20, 20), np.uint8)
    label[0, 0] = label[0, 5] = label[3, 3] = label[4, 4] = label[10:12, :5] = 1
    mask[0, 0] = mask[10, :3] = 1
    recall = recall_by_size(pd.DataFrame([count_pixels(mask, label)])).iloc[0]
    assert recall.tolist() == pytest.approx([50, 0, 30, np.nan], nan_ok=True)


def test_a_study_that_is_stopped_goes_on_and_writes_its_tables(run, patch_folder, monkeypatch):
    Path("fotia.yaml").write_text(PROJECT)
    command = ["detection", "study", "--data", patch_folder, "--out", "study"]
    tested, score_patches = [], trials._score_patches

    def stopping_once(detector, patches):
        tested.append(patches[0].fold)
        if len(tested) == 13:
            raise OSError("stopped")
        return score_patches(detector, patches)

    monkeypatch.setattr(trials, "_score_patches", stopping_once)
    run(*command, fails=True)
    printed = run(*command)
    # Three methods on five folds, one more loss, one more band set, and the trial that was stopped.
    assert len(tested) == 15 + 2 + 1

    summary = pd.read_csv("study/summary.csv", index_col="entry")
    by_fold = pd.read_csv("study/folds.csv").query("entry == 'schroeder'")
    # The labels are Murphy's on the whole scene, and in a patch the rule cannot see past the edge.
    assert summary.loc["murphy", "recall"] > 99.9
    assert summary.loc["murphy", ["precision", "precision_sd", "folds", "paper_f1"]].tolist() == [100, 0, 5, 74.25]
    assert 0 < by_fold["f1"].mean() < 100
    assert f"| schroeder | {np.mean(by_fold['f1']):.2f} ± {np.std(by_fold['f1'], ddof=1):.2f} |" in printed
    assert "labels from the murphy rule" in printed and "| unet | 94.49 ± 1.42 |" in printed
    assert all(Image.open(f"study/{name}.png").width > 500 for name in ("methods", "losses", "bands", "fire-pixels"))


def test_the_figure_has_the_largest_fire_even_if_the_stored_trials_do_not(patch_folder, tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr("fotia.detection.study.comparisons.draw_side_by_side", lambda *shown: drawn.append(shown[:2]))
    detection_study(patch_folder, tmp_path / "study", methods="murphy")
    for trial in (tmp_path / "study" / "runs").iterdir():
        trial.write_text(json.dumps(json.loads(trial.read_text()) | {"examples": {}}))
    detection_study(patch_folder, tmp_path / "study", methods="murphy")
    assert drawn[0] == drawn[1]
    assert drawn[0][0][-1].fire_pixels == pd.read_csv(patch_folder / "patches.csv")["fire_pixels"].max()


def test_a_study_keeps_off_the_results_of_another(run, patch_folder, tmp_path):
    command = ["detection", "study", "--method", "vote", "--out", "study", "--data"]
    run(*command, patch_folder)
    assert "differs in its steps" in run(*command, patch_folder, "--steps", 9, fails=True)
    fewer = shutil.copytree(patch_folder, tmp_path / "fewer")
    shutil.rmtree(fewer / "kfold5")
    assert "differs in its data" in run(*command, fewer, fails=True)
    assert "already exists" in run("detection", "study", "--data", patch_folder, "--out", fewer, fails=True)
    assert "Give --data" in run("detection", "study", "--out", "study", fails=True)


@pytest.mark.parametrize("name", ["land8fire.yaml", "land8fire-small.yaml"])
def test_the_configs_cover_every_row_of_the_papers_tables(name, patch_folder, tmp_path, monkeypatch):
    section = load_project(CONFIGS / name).detection
    monkeypatch.setattr("fotia.detection.study.comparisons.trial", lambda _, *rest: trials.trial("murphy", *rest))
    monkeypatch.setattr("fotia.detection.study.comparisons._draw", lambda *_: None)
    summary = detection_study(patch_folder, tmp_path / "study", section.train, section.study)
    assert summary["paper_f1"].notna().sum() == len(PUBLISHED)
