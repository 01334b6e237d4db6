from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fotia.base.errors import FotiaError
from fotia.cli.detect import Overwrite, ScenePath, ScenePaths
from fotia.cli.options import Config, options_of
from fotia.detection.settings import (
    ONE_MODEL_ONLY,
    Comparisons,
    DetectionSettings,
    LabelSettings,
    PatchSettings,
    ScoreSettings,
    SegmenterSettings,
)
from fotia.project import load_project

Folder = Annotated[Path, Option("--out", help="The folder to write to.")]
Data = Annotated[Path | None, Option(help=DetectionSettings.model_fields["data"].description)]


def export(scene: ScenePath, out: Folder, overwrite: Overwrite = False) -> None:
    """Write a scene's B7/B6/B2 composite and Schroeder mask, to correct in a GIS."""
    from fotia.detection.dataset.labels import export_for_labelling

    print(*export_for_labelling(scene, out, overwrite=overwrite), sep="\n")


@options_of(LabelSettings)
def label(
    scene: ScenePath,
    corrected: Annotated[Path, Argument(help="The corrected mask: .tif, .png, .geojson, .gpkg or .shp.")],
    out: Folder,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Take a corrected mask back as the scene's label."""
    from fotia.detection.dataset.labels import import_label

    changes = import_label(scene, corrected, out, overwrite=overwrite, **options)
    unknown = f", {changes.unknown} pixels unknown" if changes.unknown else ""
    print(
        f"{changes.fire_pixels} fire pixels ({changes.added} added, {changes.removed} removed){unknown}: {changes.name}"
    )


@options_of(ScoreSettings, methods="--method")
def score(
    scenes: ScenePaths,
    out: Annotated[Path | None, Option(help="A folder for the tables, and for each false alarm's place.")] = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Score rules, models and masks from elsewhere against labelled scenes."""
    settings = load_project(config).detection.score.updated(**options)

    from fotia.detection.scoring import score_detection

    print(score_detection(scenes, out, settings))


@options_of(PatchSettings)
def patches(
    scenes: ScenePaths,
    out: Annotated[Path | None, Option(help="The folder to make.")] = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Cut patches around fires, and deal them into folds that share no ground."""
    from fotia.detection.dataset.patches import cut_patches

    section = load_project(config).detection
    table = cut_patches(scenes, _data_folder(out or section.data, "out"), section.patches, **options)
    by_fold = table.groupby("fold").agg(
        patches=("name", "size"), groups=("group", "nunique"), fire_pixels=("fire_pixels", "sum")
    )
    print(by_fold.reset_index().to_string(index=False))


@options_of(SegmenterSettings)
def train(
    out: Annotated[Path, Option(help="The model's folder.")],
    data: Data = None,
    test_fold: Annotated[int | None, Option(help="Keep this fold out of training, and score the model on it.")] = None,
    config: Config = None,
    **options: Any,
) -> None:
    """Train a segmentation network, for `fotia detect --method MODEL`."""
    from fotia.detection.dataset.folds import open_folds
    from fotia.detection.segmentation.hardware import scoring_device
    from fotia.detection.segmentation.training import train_on_folds
    from fotia.detection.study.trials import score_segmenter

    section = load_project(config).detection
    recipe = section.train.updated(**options)
    folds = open_folds(_data_folder(data or section.data, "data"))
    train_on_folds(folds, out, recipe, test_fold)
    print(f"The model is {out}, and its learning curve {out / 'curve.png'}")
    if test_fold is not None:
        print(f"Fold {test_fold}, against labels from {folds.labels}, in percent:")
        print(score_segmenter(out, folds, test_fold, scoring_device(recipe.hardware)).to_string(float_format="%.2f"))


@options_of(SegmenterSettings, only=SegmenterSettings.option_fields().keys() - ONE_MODEL_ONLY, panel="Training")
@options_of(Comparisons, methods="--method")
def study(out: Folder, data: Data = None, config: Config = None, **options: Any) -> None:
    """Compare methods, losses and bands over the folds. A rerun goes on where it stopped."""
    from fotia.detection.study.comparisons import TABLES_FILE, detection_study

    section = load_project(config).detection
    data = _data_folder(data or section.data, "data")
    detection_study(data, out, section.train, section.study, **options)
    print((out / TABLES_FILE).read_text(encoding="utf-8"), end="")


def _data_folder(folder: Path | None, option: str) -> Path:
    if folder is None:
        raise FotiaError(f"Give --{option}, or set `data` in the `detection` section of the project file.")
    return folder


COMMANDS: list[Callable[..., None]] = [export, label, score, patches, train, study]
