"""The models' scores on their test samples, against those on whole maps."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fotia.evaluation.report.blocks import Block, Chart, Column, Section, Table
from fotia.evaluation.report.chart_style import legend_beside, line_styles, panels, restyled
from fotia.evaluation.report.tabulation import FORECAST
from fotia.evaluation.season.results import Evaluation

_SCORES = {"recall": "Recall", "precision": "Precision", "f1": "F1", "auroc": "AUROC", "auprc": "AUPRC"}


def section(evaluation: Evaluation) -> Section:
    blocks: list[Block] = []
    if len(evaluation.tables["test_set"]):
        blocks.append(_score_table(evaluation))
    if len(evaluation.tables["rankings"]) > 1:
        caption = "Lines that cross are models that change places from one way of judging to the next."
        blocks += [_ranking_table(evaluation), Chart("rankings", caption, partial(_ranking_chart, evaluation))]
    return Section("test-set", "Test set", "The test set", blocks)


def _score_table(evaluation: Evaluation) -> Table:
    about = (
        "Scores from training, on samples of single pixels, chosen so that a large share are fire pixels. "
        "They say little about false alarms on a real map."
    )
    columns = FORECAST | {key: Column(heading, ".3f") for key, heading in _SCORES.items()}
    return Table("test_set", "Scores on the test samples", about, evaluation.tables["test_set"], columns)


def _ways_of_ranking(evaluation: Evaluation) -> dict[str, str]:
    return {
        "test_f1": "Test set: F1",
        "test_recall": "Test set: recall",
        "daily_recall": "Maps: daily recall",
        "recall_at_area": f"Maps: top {evaluation.season.settings.verdict_area:g}% of the land",
        "no_fire_skewness": "Maps: no-fire skewness",
    }


def _ranking_table(evaluation: Evaluation) -> Table:
    ways = _ways_of_ranking(evaluation)
    rankings = evaluation.tables["rankings"]
    rows = rankings.assign(**{key: _with_places(rankings, key) for key in ways})
    about = "Every recall here counts fire pixels. Daily recall is the mean of its percentiles."
    columns = FORECAST | {key: Column(heading, "s") for key, heading in ways.items()}
    return Table("rankings", "The test set against the maps", about, rows, columns)


def _with_places(rankings: pd.DataFrame, key: str) -> list[str]:
    pairs = zip(rankings[key], rankings[f"{key}_rank"], strict=True)
    return ["–" if pd.isna(value) else f"{value:.3f} (no. {place})" for value, place in pairs]


def _ranking_chart(evaluation: Evaluation) -> Figure:
    table = evaluation.tables["rankings"].set_index("forecast")
    styles = line_styles(evaluation.season)
    ways = _ways_of_ranking(evaluation)
    figure, (axes,) = panels(1.5 + 0.42 * len(table), right=2.6)
    for shift, (name, row) in zip(np.linspace(-0.08, 0.08, len(table)), table.iterrows(), strict=True):
        places = row[[f"{key}_rank" for key in ways]].astype("Float64").to_numpy(float, na_value=np.nan)
        axes.plot(places + shift, **restyled(styles[str(name)], marker="o", markersize=8))
    axes.set_xticks(range(len(ways)), [heading.replace(": ", ":\n") for heading in ways.values()])
    axes.set(title="Do the test set and the maps rank the models alike?", ylabel="Place")
    axes.set(yticks=range(1, len(table) + 1), ylim=(len(table) + 0.4, 0.6))
    legend_beside(axes)
    return figure
