"""The Land8Fire study: methods, losses and bands, compared over folds."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write, exclusive, write_json, write_text
from fotia.base.options import lists_options, with_options
from fotia.base.ownership import require_own
from fotia.base.spreadsheet import write_csv
from fotia.detection.dataset.folds import Folds, open_folds
from fotia.detection.dataset.histogram import draw_fire_pixels
from fotia.detection.settings import NETWORKS, TEN_BANDS, Comparisons, SegmenterSettings, StudyOptions
from fotia.detection.study.figures import draw_side_by_side
from fotia.detection.study.measures import MEASURES, measures
from fotia.detection.study.tables import markdown_tables, summarise
from fotia.detection.study.trials import Outcome, example_patches, trial
from fotia.learning.tracking import tracked

FORMAT_VERSION = 1
TABLES_FILE = "tables.md"

_IDENTITY_FILE = "study.json"
_MOST_EXAMPLES = 5

# A comparison, the name of one of its entries, that entry's rule or recipe, and its test folds.
Entry = tuple[str, str, str | SegmenterSettings, list[int]]
# The outcome on each test fold, by comparison and entry.
Outcomes = dict[str, dict[str, dict[int, Outcome]]]


@lists_options(SegmenterSettings, Comparisons)
def detection_study(
    data: Path | str,
    out: Path | str,
    settings: SegmenterSettings | None = None,
    comparisons: Comparisons | None = None,
    **options: Unpack[StudyOptions],
) -> pd.DataFrame:
    """Run the trials that `out` does not hold yet, then write the tables and pictures. Gives summary.csv.

    `settings` and `comparisons` are the `train` and `study` of a project's `detection` section.

    Example:
        summary = fotia.detection_study("patches", "study", methods=["murphy", "unet"], size="tiny", steps=300)
    """
    recipe, comparisons = with_options(options, settings or SegmenterSettings(), comparisons or Comparisons())
    folds = open_folds(data)
    out = Path(out).resolve()
    entries = list(_entries(recipe, comparisons, folds))
    _check(entries, folds, recipe)
    outcomes: Outcomes = {}
    with exclusive(out):
        _claim(out, folds, recipe)
        for comparison, entry, method, numbers in entries:
            by_fold = {fold: trial(method, folds, fold, out / "runs") for fold in numbers}
            outcomes.setdefault(comparison, {})[entry] = by_fold
        summary = _write_tables(outcomes, folds, recipe, out)
        _draw(outcomes, folds, out)
    _track(summary, recipe, folds, out)
    return summary


def _entries(recipe: SegmenterSettings, comparisons: Comparisons, folds: Folds) -> Iterator[Entry]:
    for method in comparisons.methods:
        yield "methods", method, recipe.updated(network=method) if method in NETWORKS else method, folds.numbers
    for loss in comparisons.losses:
        yield "losses", str(loss), recipe.model_copy(update={"loss": loss}), comparisons.folds
    for bands in comparisons.bands:
        name = "all ten" if bands == TEN_BANDS else " ".join(f"B{band}" for band in bands)
        yield "bands", name, recipe.updated(bands=bands), comparisons.folds


def _check(entries: list[Entry], folds: Folds, recipe: SegmenterSettings) -> None:
    """Find now what would otherwise stop the study days in."""
    if not entries:
        raise FotiaError("The study has nothing to compare: its methods, losses and bands are all empty.")
    if recipe.start_from:
        raise FotiaError("Each of a study's trials starts afresh. Take `start_from` out of its settings.")
    hardware = recipe.hardware
    one_device = len(hardware.devices) == 1 if isinstance(hardware.devices, list) else str(hardware.devices) == "1"
    if not one_device or hardware.num_nodes > 1:
        raise FotiaError("A study trains on one device. Set `devices: 1`, or name one as in `devices: [2]`.")
    for fold in {fold for *_, numbers in entries for fold in numbers}:
        folds.of(fold)
    if any(isinstance(method, SegmenterSettings) for _, _, method, _ in entries):
        from fotia.detection.segmentation.networks import require_extra

        require_extra()


def _claim(out: Path, folds: Folds, recipe: SegmenterSettings) -> None:
    """A folder belongs to one set of patches and one recipe, so that its tables are never replaced by another's."""
    identity = {"format_version": FORMAT_VERSION, "data": folds.version, **recipe.decisive()}
    require_own(out, partial(_unless_same_study, identity))
    if not (out / _IDENTITY_FILE).exists():
        with atomic_write(out) as draft:
            write_json(draft / _IDENTITY_FILE, identity)


def _unless_same_study(identity: dict[str, Any], out: Path) -> str | None:
    file = out / _IDENTITY_FILE
    if not file.exists():
        return "already exists"
    with explaining(f"{file} is damaged", ValueError, TypeError):
        stored = json.loads(file.read_bytes())
        changed = [key for key in identity | stored if stored.get(key) != identity.get(key)]
    return f"holds a study that differs in its {', '.join(changed)}" if changed else None


def _write_tables(outcomes: Outcomes, folds: Folds, recipe: SegmenterSettings, out: Path) -> pd.DataFrame:
    counts = pd.DataFrame(
        {"comparison": comparison, "entry": entry, "fold": fold, **outcome.counts}
        for comparison, entries in outcomes.items()
        for entry, by_fold in entries.items()
        for fold, outcome in by_fold.items()
    )
    summary = summarise(counts)
    write_csv(out / "folds.csv", counts.join(measures(counts)))
    write_csv(out / "summary.csv", summary)
    write_text(out / TABLES_FILE, markdown_tables(summary, folds, recipe))
    return summary


def _draw(outcomes: Outcomes, folds: Folds, out: Path) -> None:
    draw_fire_pixels(folds.table(), out / "fire-pixels.png")
    for comparison, entries in outcomes.items():
        tested = next(iter(entries.values()))
        patches = sorted(
            (patch for fold in tested for patch in example_patches(folds.of(fold))), key=lambda patch: patch.fire_pixels
        )
        # Evenly from the smallest fire to the largest, on which methods fail most.
        picks = np.linspace(0, len(patches) - 1, _MOST_EXAMPLES).round().astype(int)
        patches = [patches[pick] for pick in np.unique(picks)]
        found = {
            entry: [by_fold[patch.fold].examples[patch.name] for patch in patches] for entry, by_fold in entries.items()
        }
        draw_side_by_side(patches, found, folds.labels, out / f"{comparison}.png")


def _track(summary: pd.DataFrame, recipe: SegmenterSettings, folds: Folds, out: Path) -> None:
    with tracked(f"detection study {out.name}") as run:
        run.log_settings(recipe.decisive() | {"labels": folds.labels, "data_version": folds.version})
        rows = summary.to_dict("records")
        run.log_metrics({f"{row['comparison']}/{row['entry']}/{name}": row[name] for row in rows for name in MEASURES})
