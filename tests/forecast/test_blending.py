import pickle
import shutil
from itertools import permutations
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit, logit

import fotia
from fotia import FotiaError
from fotia.forecast import training
from fotia.forecast.blending import blend
from fotia.forecast.settings import TrainSettings

DAY = "2021-07-20"


def log_odds(cube, model):
    return logit(fotia.predict(cube, model, DAY, tolerance=0).fire_probability.values.astype(float))


def test_a_blend_is_the_weighted_mean_of_its_parts_log_odds(cube_in_memory, blended, trees, logistic):
    expected = expit(0.75 * log_odds(cube_in_memory, trees) + 0.25 * log_odds(cube_in_memory, logistic))
    travelled = pickle.loads(pickle.dumps(blended))
    np.testing.assert_allclose(fotia.predict(cube_in_memory, travelled, DAY).fire_probability, expected, atol=1e-6)
    assert len(logistic.features.channels) == len(trees.features.channels) - 10
    assert len(list(blended.path.with_name(".fotia-samples").glob("*/"))) == 1, "the parts share one reading"
    assert blended.score_table().auroc["part-0 (trees)", "test"] == trees.training.scores["test"]["auroc"]


def test_finished_models_of_any_kind_blend(cube_in_memory, trained_model, logistic, tmp_path):
    model = blend([logistic, trained_model], tmp_path / "both")
    expected = expit((log_odds(cube_in_memory, logistic) + log_odds(cube_in_memory, trained_model)) / 2)
    np.testing.assert_allclose(fotia.predict(cube_in_memory, model, DAY).fire_probability, expected, atol=1e-5)
    shutil.rmtree(model.path / "part-1")
    shutil.copytree(logistic.path, model.path / "part-1")
    with pytest.raises(FotiaError, match="part-1 is not the model that it blended"):
        fotia.load_model(model.path)
    with pytest.raises(FotiaError, match="needs 2 weights"):
        blend([logistic, trained_model], tmp_path / "other", [1, -1])


def test_a_year_that_one_part_learned_from_validates_no_blend(cube_in_memory, logistic, tmp_path):
    options = {"learner": "logistic", "features": "max_t2m", "sampling": {"max_positives": 2}}
    later = fotia.train(cube_in_memory, tmp_path / "later", years={"train": 2019, "test": []}, **options)
    years = blend([logistic, later], tmp_path / "both").training.years
    assert (years.train, years.validation, years.test) == ([2018, 2019], [], [2021])


def test_an_interrupted_blend_keeps_its_finished_parts(cube_in_memory, tmp_path, monkeypatch):
    parts = [{"learner": "logistic", "features": name} for name in ("max_t2m", "DEM")]
    options = {"blend": parts, "sampling": {"max_positives": 2}, "validation_years": [], "test_years": []}
    fitting = Mock(wraps=training.train_cellwise)
    monkeypatch.setattr(training, "train_cellwise", fitting)
    with monkeypatch.context() as patched, pytest.raises(ConnectionError):
        patched.setattr(training, "write_blend", Mock(side_effect=ConnectionError))
        fotia.train(cube_in_memory, tmp_path / "model", **options)
    assert len(fotia.train(cube_in_memory, tmp_path / "model", **options).features.channels) == 2
    assert fitting.call_count == 2
    assert not list(tmp_path.glob("*.training"))


def test_a_blend_reads_the_features_that_only_one_of_its_parts_had(cube_in_memory, tmp_path):
    dataset = cube_in_memory.stack.source
    options = {"learner": "logistic", "sampling": {"max_positives": 2}, "validation_years": [], "test_years": []}
    parts = []
    for own, other in permutations(["max_t2m", "min_rh"]):
        profile = {"extends": "firecube", "daily": {other: None}}
        parts.append(fotia.train(dataset, tmp_path / own, profile=profile, features=own, **options))
    expected = (log_odds(dataset, parts[0]) + log_odds(dataset, parts[1])) / 2
    np.testing.assert_allclose(expit(log_odds(dataset, blend(parts, tmp_path / "both"))), expit(expected), atol=1e-6)


@pytest.mark.parametrize("rank", ["RANK", "SLURM_PROCID"])
def test_a_launchers_other_processes_join_only_in_the_networks(rank, cube_in_memory, tmp_path, monkeypatch):
    monkeypatch.setenv(rank, "1")
    monkeypatch.setattr(training, "_train_one", Mock())
    with pytest.raises(SystemExit):
        fotia.train(cube_in_memory, tmp_path / "model", blend=["trees", "basic-cnn"])
    assert [call.args[2].learner for call in training._train_one.call_args_list] == ["network"]
    assert not list(tmp_path.iterdir())


def test_mistakes_are_named_before_any_training(run, synthetic_cube, blended, tmp_path):
    train = "train", "--cube", synthetic_cube, "--out", "model"
    assert "Cannot blend 'logistc'" in run(*train, "--blend", "trees", "--blend", "logistc", fails=True)
    assert "--rounds would change nothing" in run(*train, "--rounds", 5, fails=True)
    assert "--epochs would" in run(*train, "--blend", "trees", "--blend", "logistic", "--epochs", 5, fails=True)
    assert "part-0" in run("ensemble", "--cube", synthetic_cube, "--model", blended.path, fails=True)
    assert not list(tmp_path.iterdir())


def test_a_part_has_the_common_settings_under_its_own():
    common = {"members": 3, "sampling": {"months": "11..2", "fires_at_least": 1}}
    own = {"network": "basic-cnn", "weight": "2", "sampling": {"fires_at_least": None}}
    settings = TrainSettings.of(common | {"blend": ["trees", own]})
    (_, trees), (weight, network) = settings.parts()
    assert (trees.learner, trees.members, trees.sampling.fires_at_least) == ("trees", 3, 1)
    assert (weight, network.learner, network.sampling.fires_at_least) == (2, "network", None)
    assert network.sampling.months == [11, 12, 1, 2]
    assert settings.differences(settings.recipe()) == []
    assert settings.updated(network="convlstm").learner == "network"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"blend": ["trees"]}, "two parts or more"),
        ({"blend": ["trees", {"learner": "logistic", "years": {"train": 2021}}]}, "its own `years`"),
        ({"blend": ["trees", {"learner": "logistic", "weight": 0}]}, "above 0"),
        ({"blend": ["trees", {"learner": "trees", "leafs": 3}]}, "unknown key leafs"),
        ({"network": "trees"}, "give it as the `learner`"),
    ],
)
def test_settings_that_make_no_blend(values, cause):
    with pytest.raises(FotiaError, match=cause):
        TrainSettings.of(values)
