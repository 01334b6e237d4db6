"""The study's tables: means over folds, beside the paper's figures."""

from collections.abc import Iterable, Sequence

import pandas as pd

from fotia.detection.dataset.folds import Folds
from fotia.detection.settings import SegmenterSettings
from fotia.detection.study.measures import MEASURES, SIZES, measures, recall_by_size
from fotia.detection.study.published import PUBLISHED, PUBLISHED_SD


def summarise(counts: pd.DataFrame) -> pd.DataFrame:
    """From the counts of each comparison, entry and fold: the mean and sample standard deviation over folds.

    A fold on which a measure is undefined is left out of its mean. Recall by size pools the folds' pixels.
    """
    keys = [counts["comparison"], counts["entry"]]
    by_entry = measures(counts).groupby(keys, sort=False)
    parts = [
        by_entry.size().rename("folds"),
        by_entry.mean(),
        by_entry.std().add_suffix("_sd"),
        recall_by_size(counts.select_dtypes("number").groupby(keys, sort=False).sum()),
    ]
    summary = pd.concat(parts, axis=1)
    for figures, suffix in ((PUBLISHED, ""), (PUBLISHED_SD, "_sd")):
        rows = [figures.get(key, [float("nan")] * len(MEASURES)) for key in summary.index]
        summary[[f"paper_{name}{suffix}" for name in MEASURES]] = rows
    return summary.reset_index()


def markdown_tables(summary: pd.DataFrame, folds: Folds, recipe: SegmenterSettings) -> str:
    start = f"on the pretrained {recipe.encoder}, " if recipe.encoder else ""
    tile = min(recipe.tile, max(min(patch.shape) for patch in folds.patches) // 32 * 32)
    sections = [
        "# Detection study",
        f"{len(folds.patches):,} patches in {len(folds.numbers)} folds, with labels from {folds.labels}. "
        f"Unless an entry says otherwise: {recipe.network}, {start}size {recipe.size}, {recipe.loss}, "
        f"bands {', '.join(map(str, recipe.bands))}, "
        f"{recipe.steps:,} steps of {recipe.batch_size} tiles of {tile} pixels. "
        "Figures are percentages, as mean ± standard deviation over test folds; a fold where nothing is flagged has no "
        "precision, and is left out of that mean. The paper's figures are for the Land8Fire data set and its own "
        "recipe, and can be compared only with a study of that data set.",
    ]
    for comparison, entries in summary.groupby("comparison", sort=False):
        rows = entries.to_dict("records")
        sections += [f"## {str(comparison).capitalize()}", _measure_table(rows, "")]
        sizes = ([row["entry"], *(markdown_cell(row[f"recall_{size}"]) for size in SIZES)] for row in rows)
        sections += ["Recall by fire size, in pixels:", markdown_table(["", *SIZES], sizes)]
        if published := [row for row in rows if pd.notna(row["paper_f1"])]:
            sections += ["As printed in the paper:", _measure_table(published, "paper_")]
    return "\n\n".join(sections) + "\n"


def _measure_table(rows: Sequence[dict], prefix: str) -> str:
    cells = (
        [row["entry"], *(markdown_cell(row[prefix + name], row[f"{prefix}{name}_sd"]) for name in MEASURES)]
        for row in rows
    )
    return markdown_table(["", *MEASURES.values()], cells)


def markdown_cell(value: float, deviation: float | None = None) -> str:
    if pd.isna(value):
        return "n/a"
    return f"{value:.2f}" if pd.isna(deviation) else f"{value:.2f} ± {deviation:.2f}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
