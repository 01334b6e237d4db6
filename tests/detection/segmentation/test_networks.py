import numpy as np
import pandas as pd
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.synthetic_landsat import write_raster
from fotia.base.errors import FotiaError
from fotia.detection.dataset.folds import open_folds
from fotia.detection.detector import detect, fire_probability
from fotia.detection.landsat.scene import open_scene
from fotia.detection.scoring import score_detection
from fotia.detection.segmentation import training
from fotia.detection.segmentation.hardware import freeze_unused, scoring_device, usable_hardware
from fotia.detection.segmentation.losses import pixel_loss
from fotia.detection.segmentation.model import Segmenter, network_input
from fotia.detection.segmentation.networks import build_network
from fotia.detection.segmentation.training import train_segmenter
from fotia.detection.settings import NETWORKS, Design, Loss, SegmenterSettings
from fotia.detection.study.trials import score_segmenter
from fotia.learning.bundle import open_bundle
from fotia.learning.settings import Hardware
from tests.detection.scenes import burning, read_band

TINY = SegmenterSettings(size="tiny", tile=64, batch_size=4, learning_rate=0.01, validation_fold="none")


def write_patch(fold, name, numbers, label):
    for kind, values in (("images", numbers), ("masks", label.astype(np.uint8))):
        (fold / kind).mkdir(parents=True, exist_ok=True)
        write_raster(fold / kind / f"{name}.tif", values)


@pytest.fixture(scope="module")
def wide_fires(tmp_path_factory):
    """Round fires, wide enough for the networks that answer at an eighth of the resolution."""
    folder, random = tmp_path_factory.mktemp("wide-fires"), np.random.default_rng(0)
    for index in range(24):
        numbers, (rows, columns) = burning((64, 64), [], index), np.indices((64, 64))
        label = np.hypot(rows - random.integers(64), columns - random.integers(64)) < random.uniform(12, 20)
        numbers[6][label] += 30_000
        write_patch(folder / ("kfold1" if index < 6 else "kfold2"), index, numbers, label)
    return folder


@pytest.mark.parametrize("network", NETWORKS)
def test_each_network_learns_to_find_fires_it_has_not_seen(network, wide_fires, tmp_path):
    recipe = TINY.updated(network=network, bands="B5 B6 B7 B10", learning_rate=0.005, steps=70)
    model = train_segmenter(wide_fires, tmp_path / "model", recipe, test_fold=1)
    # Calling every pixel fire scores under 30.
    assert score_segmenter(model, open_folds(wide_fires), 1)["f1"] > 75


@pytest.mark.parametrize("network", NETWORKS)
def test_the_full_networks_fit_together(network):
    with torch.device("meta"):
        full = build_network(Design(network=network, bands="all"))
        assert sum(weights.numel() for weights in full.parameters()) > 20e6
        if network != "mask2former":
            assert full(torch.empty(2, 10, 256, 256)).shape == (2, 256, 256)


def test_the_unet_finds_single_pixels(run, tmp_path):
    numbers = burning((64, 64), [])
    label = np.random.default_rng(0).random((64, 64)) < 0.02
    numbers[6][label] = 50_000
    write_patch(tmp_path / "data" / "kfold1", "specks", numbers, label)
    write_patch(tmp_path / "data" / "kfold1", "cut-short", numbers[:, :40], label[:40])
    options = ["--size", "tiny", "--batch-size", 2, "--learning-rate", 0.02, "--steps", 80]
    run("detection", "train", "--data", "data", "--out", "model", "--loss", "focal", "--gamma", 0.5, *options)

    scene, expected = burning((100, 150), []), np.zeros((100, 150), np.uint8)
    scene[6, 3::13, 5::11], expected[3::13, 5::11] = 50_000, 1
    scene[:, :, 120:], expected[:, 120:] = 0, 255
    run("detect", write_raster(tmp_path / "scene.tif", scene), "--method", "model", "--out", "mask.tif")
    assert np.array_equal(read_band("mask.tif"), expected)

    probability = fire_probability("scene.tif", "model").values
    assert np.array_equal(read_band("mask_probability.tif"), np.nan_to_num(100 * probability, nan=255).astype(int))
    assert (
        pd.read_csv("mask_points.csv")["confidence"].tolist() == (100 * probability[expected == 1]).astype(int).tolist()
    )
    loose, strict = (detect("scene.tif", "model", threshold=threshold) == 1 for threshold in (0.01, 0.99))
    assert np.array_equal([loose, strict], [probability > 0.01, probability > 0.99])
    assert loose.sum() > strict.sum()
    (tmp_path / "labels").mkdir()
    write_raster(tmp_path / "labels" / "scene.tif", expected)
    swept = score_detection("scene.tif", labels="labels", methods="model").thresholds.set_index("threshold")
    assert swept.loc[[0.01, 0.99], ["tp", "fp"]].sum(axis=1).tolist() == [loose.sum(), strict.sum()]
    assert swept.loc[0.5, "f1"] == 100
    run("detect", "scene.tif", "--out", "mask.tif", "--overwrite")
    assert not (tmp_path / "mask_probability.tif").exists()


@pytest.mark.parametrize("shape", [(300, 420), (50, 200), (128, 128)])
def test_tiles_leave_no_seams(tmp_path, shape):
    """A network that sees 8 pixels around, and is badly wrong at a tile's padded edge, gives its one-pass answer."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 1, 17, padding=8), torch.nn.Flatten(1, 2))
    design, numbers = Design(tile=128), burning(shape)
    with open_scene(write_raster(tmp_path / "scene.tif", numbers)) as scene:
        tiled = np.concatenate(list(Segmenter(design, network, torch.device("cpu"), "").probability(scene)))
    padded = np.pad(numbers[[1, 5, 6]], [(0, 0), (0, max(0, 128 - shape[0])), (0, 0)])
    one_pass = network(network_input(padded[None], design)).sigmoid()[0, : shape[0]].detach()
    np.testing.assert_allclose(tiled, one_pass, atol=1e-5)


def test_tiles_that_disagree_fade_into_each_other(tmp_path):
    class Fickle(torch.nn.Module):
        def forward(self, tiles):
            return 9 * torch.randn(len(tiles), 1, 1).sign().expand(-1, 256, 256)

    torch.manual_seed(0)
    with open_scene(write_raster(tmp_path / "scene.tif", burning((500, 700)))) as scene:
        blend = np.concatenate(list(Segmenter(Design(), Fickle(), torch.device("cpu"), "").probability(scene)))
    assert np.ptp(blend) > 0.99
    assert max(np.abs(np.diff(blend, axis=axis)).max() for axis in (0, 1)) < 1 / 30


def test_an_interrupted_run_resumes_to_the_same_weights(patch_folder, tmp_path, monkeypatch):
    recipe = TINY.updated(network="fcn", steps=7, steps_per_checkpoint=3, batch_size=2, validation_fold=1)
    unbroken = train_segmenter(patch_folder, tmp_path / "unbroken", recipe)
    steps = []

    def failing_once(*arguments):
        steps.append(len(steps))
        if len(steps) == 5:
            raise MemoryError
        return pixel_loss(*arguments)

    monkeypatch.setattr(training, "pixel_loss", failing_once)
    with pytest.raises(MemoryError):
        train_segmenter(patch_folder, tmp_path / "resumed", recipe)
    resumed = train_segmenter(patch_folder, tmp_path / "resumed", recipe)
    assert len(steps) == 5 + 4
    assert open_bundle(resumed, "detection").hash == open_bundle(unbroken, "detection").hash
    curve = pd.read_csv(resumed / "curve.csv")
    assert curve.equals(pd.read_csv(unbroken / "curve.csv"))
    assert curve["step"].tolist() == [*range(1, 8)] and curve["validation_loss"].nunique() == 7


def test_the_test_fold_is_never_read_in_training(patch_folder, tmp_path, monkeypatch):
    folds, read = open_folds(patch_folder), set()
    opening = type(folds.patches[0]).open
    monkeypatch.setattr(type(folds.patches[0]), "open", lambda patch: read.add(patch.fold) or opening(patch))
    monkeypatch.setattr(
        training, "validate", lambda _, batches, __: {"validation_loss": 1, "validation_f1": batches.patches[0].fold}
    )
    model = train_segmenter(patch_folder, tmp_path / "m", TINY, test_fold=2, steps=3, batch_size=16, validation_fold=5)
    assert read == {1, 3, 4}
    assert set(pd.read_csv(model / "curve.csv")["validation_f1"]) == {5}


def test_the_default_curve_takes_no_patch_from_training_and_changes_no_weight(patch_folder, tmp_path):
    options = {"test_fold": 2, "size": "tiny", "steps": 2, "batch_size": 2}
    default = train_segmenter(patch_folder, tmp_path / "default", **options)
    plain = train_segmenter(patch_folder, tmp_path / "plain", validation_fold="none", **options)
    assert pd.read_csv(default / "curve.csv")["validation_loss"].notna().all()
    torch.testing.assert_close(
        *(open_bundle(model, "detection").weights(0) for model in (default, plain)), rtol=0, atol=0
    )


def test_training_starts_from_a_stored_model(patch_folder, tmp_path):
    first = train_segmenter(patch_folder, tmp_path / "first", TINY, bands="6,7", steps=2, seed=1)
    options = {"start_from": first, "steps": 1, "batch_size": 2, "learning_rate": 1e-9, "validation_fold": "none"}
    bundles = [
        open_bundle(model, "detection")
        for model in (first, train_segmenter(patch_folder, tmp_path / "second", **options))
    ]
    assert bundles[0].model == bundles[1].model
    torch.testing.assert_close(*(bundle.weights(0)["network.head.weight"] for bundle in bundles))
    with pytest.raises(FotiaError, match="has network unet"):
        train_segmenter(patch_folder, tmp_path / "third", network="fcn", **options)
    with pytest.raises(FotiaError, match="was trained on fold 2"):
        train_segmenter(patch_folder, tmp_path / "third", test_fold=2, **options)
    with pytest.raises(FotiaError, match="was trained on fold 3"):
        train_segmenter(patch_folder, tmp_path / "third", **options | {"validation_fold": 3})


@pytest.mark.parametrize("network", NETWORKS)
def test_each_network_takes_an_encoders_weights_and_only_when_asked(network, monkeypatch):
    import timm

    create, fetched = timm.create_model, []

    def from_the_hub(name, pretrained=False, **options):
        model = create(name, **options)
        if pretrained:
            fetched.append(model)
        return model

    monkeypatch.setattr(timm, "create_model", from_the_hub)
    design = Design(network=network, size="tiny", bands="6,7", tile=64, encoder="timm/test_resnet.r160_in1k")
    build_network(design)
    assert not fetched
    built = build_network(design, pretrained=True)
    for weight in fetched[0].parameters():
        assert any(own.shape == weight.shape and own.equal(weight) for own in built.parameters())
    assert built.training and built(torch.zeros(2, 2, 64, 64)).shape == (2, 64, 64)


def test_bad_encoders_are_refused():
    with pytest.raises(FotiaError, match="hub name"):
        Design.of({"encoder": "timm/local-dir:elsewhere"})
    with pytest.raises(FotiaError, match="cannot be built on the encoder timm/nonesuch"):
        build_network(Design(encoder="timm/nonesuch"), pretrained=True)


def test_mask2former_trains_under_ddp(tmp_path):
    def two_steps(network):
        parallel = torch.nn.parallel.DistributedDataParallel(network)
        for _ in range(2):
            parallel(image).sum().backward()

    image = torch.randn(2, 3, 64, 64)
    plain, frozen = (build_network(Design(network="mask2former", size="tiny")) for _ in range(2))
    freeze_unused(frozen, image)
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        two_steps(frozen)
        with pytest.raises(RuntimeError, match="unused_parameters"):
            two_steps(plain)
    finally:
        torch.distributed.destroy_process_group()


def test_a_model_is_tested_on_the_gpu_that_trained_it_and_apples_is_not_taken_unasked(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [scoring_device(Hardware(devices=devices)) for devices in ([2], "3,1", 2)] == ["cuda:2", "cuda:3", "cuda:0"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert usable_hardware(Hardware(), "pspnet").accelerator == "cpu"
    with pytest.raises(FotiaError, match="accelerator: cpu"):
        usable_hardware(Hardware(accelerator="gpu"), "upernet")


def test_bad_training_and_bad_models_are_refused(patch_folder, product, tmp_path, monkeypatch):
    with pytest.raises(FotiaError, match="Lower --tile"):
        train_segmenter(patch_folder, tmp_path / "model", tile=256)
    with pytest.raises(FotiaError, match="diverged"):
        train_segmenter(patch_folder, tmp_path / "model", TINY.updated(steps=4, learning_rate=1e30))
    model = train_segmenter(patch_folder, tmp_path / "model", TINY.updated(steps=1))
    with pytest.raises(FotiaError, match="Cannot use the device"):
        detect(product, model, device="abacus")
    monkeypatch.setattr("fotia.detection.segmentation.networks.find_spec", lambda name: None)
    with pytest.raises(FotiaError, match=r"fotia\[detection\]"):
        detect(product, model)


def test_losses_match_torch_and_torchvision():
    from torchvision.ops import sigmoid_focal_loss

    logits = torch.randn(500, generator=torch.Generator().manual_seed(0)) * 4
    label = torch.tensor([0, 0, 0, 1, 255], dtype=torch.uint8).repeat(100)
    known = logits[label != 255], label[label != 255].float()
    torch.testing.assert_close(pixel_loss(logits, label, Loss()), binary_cross_entropy_with_logits(*known))
    for gamma in (0, 0.5, 2, 4):
        expected = sigmoid_focal_loss(*known, alpha=-1, gamma=gamma, reduction="mean")
        torch.testing.assert_close(pixel_loss(logits, label, Loss(name="focal", gamma=gamma)), expected)
    # 300 and 100 pixels count as 95.1 and 63.4, so fire has 0.6 of the weight.
    balanced = 2 * sigmoid_focal_loss(*known, alpha=95.096 / (95.096 + 63.397), gamma=2, reduction="mean")
    torch.testing.assert_close(pixel_loss(logits, label, Loss(name="class-balanced-focal", beta=0.99)), balanced)


def test_dice_and_tversky_on_a_worked_example():
    # TP = 1.4, FN = 0.6 and FP = 0.2.
    logits, label = torch.logit(torch.tensor([0.9, 0.5, 0.2, 0.7])), torch.tensor([1, 1, 0, 255])
    assert pixel_loss(logits, label, Loss(name="dice")).item() == pytest.approx(1 - 2.4 / 2.8)
    assert pixel_loss(logits, label, Loss(name="tversky")).item() == pytest.approx(1 - 2.4 / (2.4 + 0.06 + 0.42))


@pytest.mark.parametrize("name", ["cross-entropy", "focal", "dice", "tversky", "class-balanced-focal"])
@pytest.mark.parametrize("label", [[0, 0], [1, 0], [255, 255]])
def test_gradients_stay_finite_at_the_extremes(name, label):
    logits = torch.tensor([200.0, -200.0], requires_grad=True)
    pixel_loss(logits, torch.tensor(label), Loss(name=name, gamma=0.5)).backward()
    assert logits.grad.isfinite().all()
