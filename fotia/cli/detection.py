from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fotia.base.errors import FotiaError
from fotia.cli.detect import Overwrite, ScenePath
from fotia.cli.options import Config, Seed

Folder = Annotated[Path, Option("--out", help="The folder to write to.")]
Data = Annotated[Path | None, Option(help="Patches in folds: from `fotia detection patches`, or Land8Fire's kfolds.")]
Steps = Annotated[int | None, Option(help="Training steps. Default 25,000.")]
Size = Annotated[str | None, Option(help="full, or tiny for a CPU.")]


def export(scene: ScenePath, out: Folder, overwrite: Overwrite = False) -> None:
    """Write a scene's B7/B6/B2 composite and Schroeder mask, to correct in a GIS."""
    from fotia.detection.dataset.labels import export_for_labelling

    print(*export_for_labelling(scene, out, overwrite=overwrite), sep="\n")


def label(
    scene: ScenePath,
    corrected: Annotated[Path, Argument(help="The corrected mask: .tif, .png, .geojson, .gpkg or .shp.")],
    out: Folder,
    overwrite: Overwrite = False,
) -> None:
    """Take a corrected mask back as the scene's label."""
    from fotia.detection.dataset.labels import import_label

    changes = import_label(scene, corrected, out, overwrite=overwrite)
    print(f"{changes.fire_pixels} fire pixels ({changes.added} added, {changes.removed} removed): {changes.name}")


def patches(
    scenes: Annotated[list[Path], Argument(help="Level-1 products or ten-band GeoTIFFs.")],
    out: Annotated[Path | None, Option(help="The folder to make.")] = None,
    labels: Annotated[str | None, Option(help="A folder of labels, or a threshold rule. Default schroeder.")] = None,
    size: Annotated[int | None, Option(help="The side of a patch. Default 256.")] = None,
    overlap: Annotated[int | None, Option(help="Pixels that neighbouring patches share. Default 220.")] = None,
    folds: Annotated[int | None, Option(help="Default 5.")] = None,
    sun_elevation: Annotated[float | None, Option(help="In degrees, for scenes that do not state it.")] = None,
    seed: Seed = None,
    config: Config = None,
) -> None:
    """Cut patches around fires, and deal them into folds that share no ground."""
    from fotia.detection.dataset.patches import cut_patches
    from fotia.project import load_project

    section = load_project(config).detection
    settings = section.patches.updated(
        labels=labels, size=size, overlap=overlap, folds=folds, seed=seed, sun_elevation=sun_elevation
    )
    table = cut_patches(scenes, _data_folder(out or section.data, "out"), settings)
    by_fold = table.groupby("fold").agg(
        patches=("name", "size"), groups=("group", "nunique"), fire_pixels=("fire_pixels", "sum")
    )
    print(by_fold.reset_index().to_string(index=False))


def train(
    out: Annotated[Path, Option(help="The model's folder.")],
    data: Data = None,
    network: Annotated[
        str | None, Option(help="unet, fcn, pspnet, upernet, deeplabv3+, segformer or mask2former.")
    ] = None,
    size: Size = None,
    bands: Annotated[str | None, Option(help="Such as 5,6,7, or all. Default 2,6,7.")] = None,
    loss: Annotated[str | None, Option(help="cross-entropy, focal, dice, tversky or class-balanced-focal.")] = None,
    gamma: Annotated[float | None, Option(help="Of the focal losses. Default 2.")] = None,
    steps: Steps = None,
    batch_size: Annotated[int | None, Option(help="Default 32.")] = None,
    learning_rate: Annotated[float | None, Option(help="Default 0.0001.")] = None,
    tile: Annotated[int | None, Option(help="The side of what the network sees at once. Default 256.")] = None,
    test_fold: Annotated[int | None, Option(help="Keep this fold out of training, and score the model on it.")] = None,
    seed: Seed = None,
    config: Config = None,
) -> None:
    """Train a segmentation network, for `fotia detect --method MODEL`."""
    from fotia.detection.dataset.folds import open_folds
    from fotia.detection.segmentation.training import train_segmenter
    from fotia.detection.study.trials import score_segmenter
    from fotia.project import load_project

    section = load_project(config).detection
    recipe = section.train.updated(network=network, size=size, bands=bands, tile=tile, seed=seed)
    recipe = recipe.updated(steps=steps, batch_size=batch_size, learning_rate=learning_rate)
    recipe = recipe.updated(loss=recipe.loss.updated(name=loss, gamma=gamma))
    folds = open_folds(_data_folder(data or section.data, "data"))
    print(train_segmenter(folds, out, recipe, test_fold))
    if test_fold is not None:
        print(f"Fold {test_fold}, against labels from {folds.labels}, in percent:")
        print(score_segmenter(out, folds, test_fold).to_string(float_format="%.2f"))


def study(
    out: Folder,
    data: Data = None,
    method: Annotated[list[str] | None, Option(help="A rule or network to compare; repeat for more.")] = None,
    size: Size = None,
    steps: Steps = None,
    seed: Seed = None,
    config: Config = None,
) -> None:
    """Compare methods, losses and bands over the folds. A rerun goes on where it stopped."""
    from fotia.detection.study.comparisons import TABLES_FILE, detection_study
    from fotia.project import load_project

    section = load_project(config).detection
    recipe = section.train.updated(size=size, steps=steps, seed=seed)
    data = _data_folder(data or section.data, "data")
    detection_study(data, out, recipe, section.study.updated(methods=method or None))
    print((out / TABLES_FILE).read_text(encoding="utf-8"), end="")


def _data_folder(folder: Path | None, option: str) -> Path:
    if folder is None:
        raise FotiaError(f"Give --{option}, or set `data` in the `detection` section of the project file.")
    return folder


COMMANDS: list[Callable[..., None]] = [export, label, patches, train, study]
