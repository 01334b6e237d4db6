"""Rules, models and masks from elsewhere, scored against labels over whole scenes."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError, listed
from fotia.base.files import exclusive, write_text
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.progress import log, progress
from fotia.base.spreadsheet import write_csv
from fotia.detection.dataset.label_files import MaskFolder
from fotia.detection.dataset.label_marks import Marks
from fotia.detection.detector import Detector
from fotia.detection.landsat.scene import LandsatScene, open_scene
from fotia.detection.landsat.search import Scenes, find_scenes
from fotia.detection.masks.clusters import pixel_m2
from fotia.detection.masks.mask import FIRE, NO_DATA
from fotia.detection.masks.points import degrees_of
from fotia.detection.settings import RULES, DetectSettings, MethodSettings, ScoreOptions, ScoreSettings
from fotia.detection.study.measures import (
    MEASURES,
    SIZES,
    count_fires,
    count_pixels,
    false_alarms,
    measures,
    recall_by_size,
)
from fotia.detection.study.tables import markdown_cell, markdown_table

_TABLES_FILE = "scores.md"
_TITLE = "# Detection scores"

# Gives a scene's mask, and a model's probabilities in percent.
_Source = Callable[[LandsatScene], tuple[np.ndarray, np.ndarray | None]]


@dataclass(frozen=True, repr=False)
class DetectionScores:
    """Tables, of which `print` shows the first.

    `summary` has a row a method, from the counts of all scenes together, and `scenes` a row a method and scene.
    `false_alarms` has the place of each. `thresholds` has a model's measures at each percent of probability.

    Example:
        print(fotia.score_detection("scenes", labels="labels").summary[["method", "f1", "false_alarms"]])
    """

    summary: pd.DataFrame
    scenes: pd.DataFrame
    false_alarms: pd.DataFrame
    thresholds: pd.DataFrame

    def __repr__(self) -> str:
        return f"<DetectionScores of {listed(self.summary['method'])} on {self.scenes['scene'].nunique()} scenes>"

    def __str__(self) -> str:
        rows = self.summary.to_dict("records")
        first = rows[0]

        def table(header: list[str], cells: Callable[[Any], list[str]]) -> str:
            return markdown_table(["", *header], ([row["method"], *cells(row)] for row in rows))

        sections = [
            _TITLE,
            f"{self.scenes['scene'].nunique()} scene(s), with {first['km2']:,.0f} km² labelled, on which "
            f"{first['tp'] + first['fn']:,} pixels burn. In percent, over all their pixels:",
            table([*MEASURES.values()], lambda row: [markdown_cell(row[name]) for name in MEASURES]),
            "By fire size in pixels: the recall of pixels, and how many fires were found at all.",
            table([*SIZES], lambda row: [_size_cell(row, size) for size in SIZES]),
            "A false alarm is a cluster that touches no labelled fire. False pixels include those around true fires.",
            table(
                ["False alarms", "Per 1,000 km²", "False pixels"],
                lambda row: [f"{row['false_alarms']:,}", markdown_cell(row["per_1000_km2"]), f"{row['fp']:,}"],
            ),
        ]
        return "\n\n".join(sections)


def _size_cell(row: Any, size: str) -> str:
    if not row[f"fires_{size}"]:
        return "n/a"
    return f"{row[f'recall_{size}']:.2f} ({row[f'fires_found_{size}']} of {row[f'fires_{size}']})"


@lists_options(ScoreSettings)
def score_detection(
    scenes: Scenes,
    out: Path | str | None = None,
    settings: ScoreSettings | None = None,
    **options: Unpack[ScoreOptions],
) -> DetectionScores:
    """Score each method on the scenes, against their labels. Files are written only if `out` is given.

    Pixels without a label count for nothing. A labelled fire where a mask has no data is a miss.

    Example:
        print(fotia.score_detection("scenes", labels="labels", methods=["vote", "unet"], masks="their-masks"))
    """
    (settings,) = with_options(options, settings or ScoreSettings())
    if settings.labels is None:
        raise FotiaError("Give --labels, the folder with a label for each scene.")
    labels = MaskFolder(settings.labels, "label", Marks(settings.fire))
    paths = find_scenes(scenes)
    if out is None:
        return _score(paths, labels, settings)
    out = Path(out)
    with exclusive(out):
        require_own(out, _unless_scores)
        scores = _score(paths, labels, settings)
        write_text(out / _TABLES_FILE, f"{scores}\n")
        for name, table in vars(scores).items():
            write_csv(out / f"{name.replace('_', '-')}.csv", table)
    return scores


def _unless_scores(out: Path) -> str | None:
    tables = out / _TABLES_FILE
    return None if tables.is_file() and tables.read_bytes().startswith(_TITLE.encode()) else "already exists"


def _sources(settings: ScoreSettings) -> dict[str, _Source]:
    def detecting(method: str | Path) -> _Source:
        how = settings.model_dump(include=set(MethodSettings.model_fields))
        detector = Detector(DetectSettings(method=method, **how))
        return lambda scene: attrgetter("mask", "percent")(detector.find(scene))

    def reading(folder: Path) -> _Source:
        masks = MaskFolder(folder, "finding", Marks(settings.mask_fire, "--mask-fire"))
        return lambda scene: (masks.read(scene), None)

    methods = settings.methods if settings.methods or settings.masks else RULES[:4]
    given = [*((method, detecting) for method in methods), *((folder, reading) for folder in settings.masks)]
    names = [Path(source).absolute().name for source, _ in given]
    sources = {}
    for name, (source, opening) in zip(names, given, strict=True):
        if names.count(name) > 1:
            name = str(source.absolute()) if isinstance(source, Path) else source
        sources[name] = opening(source)  # type: ignore[arg-type]
    return sources


def _score(paths: list[Path], labels: MaskFolder, settings: ScoreSettings) -> DetectionScores:
    sources = _sources(settings)
    rows = []
    alarms = []
    # For each model, how many pixels without and with fire have each percent.
    histograms: dict[str, np.ndarray] = {}
    done = set()
    for path in progress(paths, "Scoring scenes"):
        with open_scene(path) as opened:
            if opened.name in done:
                raise FotiaError(f"The scene {opened.name} is given twice.")
            done.add(opened.name)
            scene = opened.with_sun_assumed(settings.sun_elevation)
            label = labels.read(scene)
            middle = np.array(label.shape)[:, None] // 2
            km2 = np.count_nonzero(label != NO_DATA) * float(np.mean(pixel_m2(scene.frame, *middle))) / 1e6
            for name, source in sources.items():
                mask, percent = source(scene)
                _note_gaps(name, scene, mask, label)
                place = {"method": name, "scene": scene.name}
                false = false_alarms(mask, label)
                longitude, latitude = degrees_of(scene, false["row"].to_numpy(), false["column"].to_numpy())
                alarms.append(pd.DataFrame(place | {"latitude": latitude, "longitude": longitude} | dict(false)))
                counts = count_pixels(mask, label) | count_fires(mask, label)
                rows.append(place | {"km2": km2, "false_alarms": len(false)} | counts)
                if percent is not None:
                    histograms[name] = histograms.get(name, 0) + _histogram(percent, label)
    by_scene = pd.DataFrame(rows)
    pooled = by_scene.drop(columns="scene").groupby("method", sort=False, as_index=False).sum()
    false = pd.concat(alarms, ignore_index=True)
    return DetectionScores(_with_measures(pooled), _with_measures(by_scene), false, _by_threshold(histograms))


def _note_gaps(name: str, scene: LandsatScene, mask: np.ndarray, label: np.ndarray) -> None:
    if gaps := np.count_nonzero(label[mask == NO_DATA] != NO_DATA):
        log.warning("%s has no data at %d labelled pixels of %s, which count as no fire found", name, gaps, scene.name)


def _with_measures(counts: pd.DataFrame) -> pd.DataFrame:
    names = counts.select_dtypes(exclude="number")
    density = (1000 * counts["false_alarms"] / counts["km2"]).rename("per_1000_km2")
    return pd.concat([names, measures(counts), recall_by_size(counts), density, counts.select_dtypes("number")], axis=1)


def _histogram(percent: np.ndarray, label: np.ndarray) -> np.ndarray:
    counts = np.zeros((2, NO_DATA + 1), int)
    # Row by row, since counting widens its input eightfold.
    for percents, labels in zip(percent, label, strict=True):
        for kind in (0, FIRE):
            counts[kind] += np.bincount(percents[labels == kind], minlength=NO_DATA + 1)
    return counts[:, :101]


def _by_threshold(histograms: dict[str, np.ndarray]) -> pd.DataFrame:
    rows = []
    for name, (clear, fire) in histograms.items():
        for percent in range(1, 100):
            found = {"tp": fire[percent:].sum(), "fp": clear[percent:].sum()}
            missed = {"fn": fire[:percent].sum(), "tn": clear[:percent].sum()}
            rows.append({"method": name, "threshold": percent / 100, **found, **missed})
    counts = pd.DataFrame(rows, columns=["method", "threshold", "tp", "fp", "fn", "tn"])
    return counts.join(measures(counts))
