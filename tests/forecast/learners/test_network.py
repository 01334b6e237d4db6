import json
import shutil
import signal
import subprocess
import sys
from copy import deepcopy

import numpy as np
import pytest
import torch
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from mlflow import MlflowClient
from sklearn import metrics
from torch import nn

import fotia
from fotia import FotiaError
from fotia.forecast.learners.members import Members, network_input
from fotia.forecast.sample_scores import sample_scores
from fotia.forecast.samples.patches import load_samples
from fotia.forecast.samples.settings import Sampling, Years
from fotia.forecast.settings import TrainSettings

BRIEF = {"epochs": 3, "batch_size": 16, "learning_rate": 1e-3, "sampling": {"max_positives": 12}}


def with_dropout(channels):
    return nn.Sequential(nn.Conv2d(channels, 2, 3), nn.MaxPool2d(4), nn.Flatten(), nn.Dropout(), nn.Linear(50, 2))


class OwnCode(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.linear = nn.Linear(channels, 2)

    def forward(self, patches):
        return self.linear(patches[:, :, 12, 12] - patches[:, :, 0].mean(-1))


def test_an_ensemble_learns_and_is_logged(trained_model):
    model = fotia.load_model(trained_model)
    assert model.training.scores["test"]["auroc"] > 0.7
    first, second = (next(network.module[1].parameters()) for network in model.networks[:2])
    assert not torch.allclose(first, second, atol=0.01)
    client, run = MlflowClient(), model.training.mlflow_run
    logged = client.get_run(run).data
    assert logged.params["members"] == "3"
    for name in ("recall", "f1", "auroc", "auprc"):
        assert logged.metrics[f"test_{name}"] == pytest.approx(model.training.scores["test"][name])
    assert [point.step for point in client.get_metric_history(run, "member-2/validation_loss")] == [1, 2, 3]


def test_a_resumed_run_equals_an_unbroken_one(synthetic_cube, tmp_path, monkeypatch):
    unbroken = fotia.train(synthetic_cube, tmp_path / "unbroken", network=with_dropout, **BRIEF)
    step, epochs = Members.training_step, []

    def interrupted(self, batch):
        epochs.append(self.current_epoch)
        if epochs.count(2) == 2:
            raise ConnectionError
        step(self, batch)

    monkeypatch.setattr(Members, "training_step", interrupted)
    with pytest.raises(ConnectionError):
        fotia.train(synthetic_cube, tmp_path / "resumed", network=with_dropout, **BRIEF)
    assert not (tmp_path / "resumed").exists()
    before = len(epochs)
    assert fotia.train(synthetic_cube, tmp_path / "resumed", network=with_dropout, **BRIEF).hash == unbroken.hash
    assert set(epochs[before:]) == {2}
    assert fotia.train(synthetic_cube, tmp_path / "other", network=with_dropout, seed=1, **BRIEF).hash != unbroken.hash


@pytest.mark.parametrize("fire_weight", [1, 4])
def test_members_in_pieces_train_as_plain_adam_does(synthetic_cube, tmp_path, monkeypatch, fire_weight):
    monkeypatch.setattr("fotia.forecast.learners.members._CELLS_PER_PIECE", 5 * 625)
    recipe = BRIEF | {"epochs": 1, "precision": "float32", "members": 2}
    recipe["sampling"] = BRIEF["sampling"] | {"size_weights": {1: fire_weight}}
    model = fotia.train(synthetic_cube, tmp_path / "model", network=OwnCode, **recipe)
    samples = load_samples(fotia.open_cube(synthetic_cube), Years(), Sampling(max_positives=12), 1, 25, tmp_path)
    torch.manual_seed(1)
    plain = OwnCode(25)
    adam = torch.optim.Adam(plain.parameters(), 1e-3, weight_decay=0.01)
    for batch in np.split(np.random.default_rng([0, 0]).permutation(samples.indices("train")), [16, 32]):
        patches = network_input(torch.from_numpy(samples.patches[batch]), samples.features)[:, 0]
        adam.zero_grad()
        fire = torch.tensor(samples.table.fire[batch].to_numpy(int))
        # A third of the samples are fires, and the weights average 1.
        weights = torch.tensor([1, fire_weight]) * 3 / (2 + fire_weight)
        nn.functional.cross_entropy(plain(patches), fire, weights, reduction="none").mean().backward()
        adam.step()
    torch.testing.assert_close(model.networks[1].module.linear.weight, plain.linear.weight)


def test_a_users_own_code_is_never_stored_and_maps_patch_by_patch(synthetic_cube, tmp_path):
    model = fotia.train(synthetic_cube, tmp_path / "model", network=OwnCode, **BRIEF | {"epochs": 1})
    with pytest.raises(FotiaError, match="author's own code"):
        fotia.predict(synthetic_cube, tmp_path / "model")
    default = fotia.predict(synthetic_cube, fotia.load_model(tmp_path / "model", OwnCode))
    reference = fotia.predict(synthetic_cube, model, engine="patchwise")
    np.testing.assert_array_equal(default.fire_probability, reference.fire_probability)


def test_a_module_is_trained_and_loaded_as_a_copy(synthetic_cube, tmp_path):
    module = OwnCode(25).eval()
    before = deepcopy(module.state_dict())
    recipe = BRIEF | {"epochs": 1, "members": 2}
    model = fotia.train(synthetic_cube, tmp_path / "model", network=module, **recipe)
    first, second = (network.module.linear.weight for network in fotia.load_model(model.path, module).networks)
    assert 0 < (first - before["linear.weight"]).abs().max() < 0.01, "the first member starts from the given weights"
    assert (second - first).abs().max() > 0.1
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert not module.training
    assert repr(model) == "<Model model: 2 members of custom, 25 features, trained on 2018>"
    with pytest.raises(FotiaError, match="cannot run on patches of 25 channels"):
        fotia.train(synthetic_cube, tmp_path / "other", network=OwnCode(7))


def test_two_processes_train_one_model_after_another(synthetic_cube, tmp_path):
    (tmp_path / "fotia.yaml").write_text("train: {sampling: {max_positives: 12}, batch_size: 8, epochs: 1}")
    options = "--blend basic-cnn --blend deeper-cnn-1 --members 2 --accelerator cpu --devices 2 --strategy ddp"
    command = [sys.executable, "-m", "fotia", "train", "--cube", synthetic_cube, "--out", "model", *options.split()]
    printed = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True, timeout=300)
    assert printed.stdout.count("The model is in") == 1, printed.stderr
    assert fotia.load_model(tmp_path / "model" / "part-1").members == 2


def test_a_gpu_gets_its_batches_without_worker_processes(synthetic_cube, trained_model, monkeypatch):
    cache = trained_model.with_name(".fotia-samples")
    samples = load_samples(fotia.open_cube(synthetic_cube), Years(), Sampling(max_positives=150), 1, 25, cache)
    monkeypatch.setattr(Members, "device", torch.device("cuda"))
    loader = Members(fotia.load_model(trained_model).networks, samples, TrainSettings()).val_dataloader()
    assert (loader.num_workers, loader.pin_memory) == (0, True)


def test_a_finished_model_is_not_overwritten(run, synthetic_cube, trained_model):
    assert "already exists" in run("train", "--cube", synthetic_cube, "--out", trained_model, fails=True)
    assert "basic-cnn" in run("train", "--cube", synthetic_cube, "--out", "new", "--network", "resnet", fails=True)


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("member-1.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "do not match their hash"),
        ("model.json", lambda data: data[:100], "damaged"),
        ("model.json", lambda data: data.replace(b'"history": 1', b'"history": 2'), "do not match their hash"),
        ("model.json", lambda data: json.dumps(json.loads(data) | {"format_version": 9}).encode(), "upgrade fotia"),
    ],
)
def test_a_corrupt_bundle_is_refused(trained_model, tmp_path, file, change, cause):
    copy = shutil.copytree(trained_model, tmp_path / "model")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    with pytest.raises(FotiaError, match=cause):
        fotia.load_model(copy)


@given(st.lists(st.tuples(st.sampled_from([0, 0.2, 0.5, 0.7, 1]), st.booleans()), max_size=30))
def test_sample_scores_equal_scikit_learns(pairs):
    probability, fire = map(np.array, zip(*pairs, (0.9, True), (0.5, False), strict=True))
    assert sample_scores(probability, fire) == pytest.approx(
        {
            "recall": metrics.recall_score(fire, probability > 0.5),
            "precision": metrics.precision_score(fire, probability > 0.5),
            "f1": metrics.f1_score(fire, probability > 0.5),
            "auroc": metrics.roc_auc_score(fire, probability),
            "auprc": metrics.average_precision_score(fire, probability),
        }
    )


def test_a_terminated_run_is_no_success(synthetic_cube, tmp_path, monkeypatch):
    monkeypatch.setattr(Members, "on_train_batch_end", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="same command resumes"):
        fotia.train(synthetic_cube, tmp_path / "model", network=OwnCode, **BRIEF)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def test_a_channel_that_training_never_saw_is_ignored(synthetic_cube, tmp_path):
    with xr.open_dataset(synthetic_cube) as cube:
        short = cube.sel(time=slice("2018-07-15", "2018-07-30"))
        model = fotia.train(short, tmp_path / "model", network="basic-cnn", **BRIEF | {"epochs": 1})
        first, second = (fotia.predict(cube.assign(ndvi=cube.ndvi * k), model).fire_probability for k in (1, 0.5))
    xr.testing.assert_equal(first, second)
