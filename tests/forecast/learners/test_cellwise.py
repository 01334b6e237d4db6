import subprocess
import sys

import lightgbm
import numpy as np
import pytest
from mlflow import MlflowClient
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fotia
from fotia import FotiaError
from fotia.forecast.labelled import as_map, day_features, training_samples
from tests.forecast.conftest import SMALL

DAY = "2021-07-20"


def without_gaps(features, model):
    means = {channel.name: channel.mean for channel in model.features.channels}
    return features.to_pandas()[[*means]].fillna(means).to_numpy(np.float32)


def test_the_trees_map_is_lightgbms_prediction_from_the_public_features(cube_in_memory, trees):
    cells = without_gaps(day_features(cube_in_memory, DAY), trees)
    mapped = fotia.predict(cube_in_memory, trees, DAY).member_probability
    for member in range(2):
        booster = lightgbm.Booster(model_file=trees.path / f"member-{member}.txt")
        # Training saw 30 negatives for each fire, and the score is for two.
        expected = as_map(cube_in_memory, DAY, expit(booster.predict(cells, raw_score=True) + np.log(15)))
        np.testing.assert_allclose(mapped[member], expected, atol=1e-6)
    assert abs(mapped[0] - mapped[1]).max() > 0.01
    assert trees.training.scores["test"]["auroc"] > 0.6


def test_the_regression_is_scikit_learns_on_the_public_samples(cube_in_memory, tmp_path):
    options = {"sampling": SMALL["sampling"] | {"size_weights": {1: 3}}, "validation_years": [], "test_years": []}
    model = fotia.train(cube_in_memory, tmp_path / "model", learner="logistic", logistic={"c": 0.1}, **options)
    samples = training_samples(cube_in_memory, **options)
    ordinary = samples.features[~samples.fire].mean("sample")
    np.testing.assert_allclose([channel.mean for channel in model.features.channels], ordinary, rtol=1e-4)
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-10))
    weights = np.where(samples.fire, 3, 1)
    peer.fit(
        without_gaps(samples.features, model).astype(float), samples.fire, logisticregression__sample_weight=weights
    )
    log_odds = peer.decision_function(without_gaps(day_features(cube_in_memory, DAY), model).astype(float))
    expected = as_map(cube_in_memory, DAY, expit(log_odds + np.log(30 / 3 / 2)))
    np.testing.assert_allclose(fotia.predict(cube_in_memory, model, DAY).fire_probability, expected, atol=1e-5)


def test_trees_are_logged(trees):
    client = MlflowClient()
    logged = client.get_run(trees.training.mlflow_run).data
    assert logged.params["learner"] == "trees"
    assert logged.metrics["test_auroc"] == pytest.approx(trees.training.scores["test"]["auroc"])
    curve = client.get_metric_history(trees.training.mlflow_run, "member-1/train_loss")
    assert (curve[0].step, curve[-1].step) == (1, 25)
    assert curve[-1].value < curve[0].value


def test_a_seed_fixes_the_trees_and_a_direction_binds_them(cube_in_memory, trees, tmp_path):
    options = SMALL | {"learner": "trees", "cache": trees.path.parents[1] / ".fotia-samples"}
    assert fotia.train(cube_in_memory, tmp_path / "same", members=2, **options).hash == trees.hash
    options["trees"] = SMALL["trees"] | {"falling": "max_t2m", "lightgbm": {"extra_trees": True}}
    forest = fotia.train(cube_in_memory, tmp_path / "bound", **options).predictor.members[0]
    assert "[extra_trees: 1]" in forest.text
    features = day_features(cube_in_memory, DAY)
    cool, hot = (without_gaps(features + k * (features.feature == "max_t2m"), trees).T for k in (-5, 5))
    free = trees.predictor.members[0]
    assert (free.log_odds(hot) > free.log_odds(cool)).any()
    assert (forest.log_odds(hot) <= forest.log_odds(cool)).all()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lightgbm": {"min_child_samples": 5}}, "cannot take min_child_samples"),
        ({"lightgbm": {"max_bin": "many"}}, "LightGBM refuses"),
        ({"lightgbm": {"linear_tree": True}}, "constant leaves"),
        ({"rising": "windiness"}, "no feature or group"),
        ({"min_leaf": 5000}, "every map would be flat"),
    ],
)
def test_trees_that_cannot_be_had(cube_in_memory, trees, tmp_path, changes, cause):
    options = SMALL | {"trees": SMALL["trees"] | changes, "cache": trees.path.parents[1] / ".fotia-samples"}
    with pytest.raises(FotiaError, match=cause):
        fotia.train(cube_in_memory, tmp_path / "model", learner="trees", **options)
    assert not (tmp_path / "model").exists()


def test_no_job_with_trees_imports_torch(synthetic_cube, tmp_path):
    script = f"""
import sys, fotia
cube = {str(synthetic_cube)!r}
options = dict(blend=["trees", "logistic"], rounds=2, min_leaf=5, test_years=[])
fotia.train(cube, "model", sampling=dict(max_positives=3, negatives_per_positive=9), **options)
fotia.write_maps(cube, "model")
fotia.calibrate(cube, "model", days="2019-07-15..2019-07-31")
fotia.evaluate(cube, "model", days="2021-07-29..2021-07-31")
fotia.explain_cell(cube, "model")
fotia.run_nightly(cube, "model", now="2021-07-30T19:00")
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert {file.suffix for file in (tmp_path / "model").rglob("*.*")} == {".json", ".txt"}
