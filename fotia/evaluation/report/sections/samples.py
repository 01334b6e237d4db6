"""The models' scores on their test samples, against those on whole maps."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fotia.evaluation.report.blocks import Block, Chart, Column, Section, Table
from fotia.evaluation.report.chart_style import legend_beside, line_styles, panels, restyled
from fotia.evaluation.report.tabulation import FORECAST
from fotia.evaluation.season.results import Evaluation

# The paper's table: three scores of each class, and two of both.
_SCORES = {
    "recall": "Fire: recall",
    "precision": "Fire: precision",
    "f1": "Fire: F1",
    "no_fire_recall": "No fire: recall",
    "no_fire_precision": "No fire: precision",
    "no_fire_f1": "No fire: F1",
    "auroc": "AUROC",
    "auprc": "AUPRC",
}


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
    area = evaluation.season.settings.verdict_area
    return {
        "test_f1": "Test pixels: F1",
        "test_recall": "Test pixels: recall",
        "daily_recall": "Fire pixels: daily recall",
        "recall_at_area": f"Fire pixels: day's top {area:g}%",
        "recall_per_fire_at_area": f"Fires: day's top {area:g}%",
        "recall_per_fire_at_season_area": f"Fires: season's top {area:g}%",
        "no_fire_skewness": "No-fire days: skewness",
    }


def _ranking_table(evaluation: Evaluation) -> Table:
    ways = _ways_of_ranking(evaluation)
    rankings = evaluation.tables["rankings"]
    rows = rankings.assign(**{key: _with_places(rankings, key) for key in ways})
    about = "Daily recall is the mean of its percentiles. With several seeds: their mean ± their standard deviation."
    columns = FORECAST | {key: Column(heading, "s") for key, heading in ways.items()}
    return Table("rankings", "The test set against the maps", about, rows, columns)


def _with_places(rankings: pd.DataFrame, key: str) -> list[str]:
    texts = []
    for row in rankings.to_dict("records"):
        spread = "" if pd.isna(row.get(f"{key}_sd")) else f" ± {row[f'{key}_sd']:.3f}"
        texts.append("–" if pd.isna(row[key]) else f"{row[key]:.3f}{spread} (no. {row[f'{key}_rank']})")
    return texts


def _ranking_chart(evaluation: Evaluation) -> Figure:
    table = evaluation.tables["rankings"].set_index("forecast")
    styles = line_styles(evaluation.season)
    ways = _ways_of_ranking(evaluation)
    figure, (axes,) = panels(1.5 + 0.42 * len(table), left=0.7, right=2.0)
    for shift, (name, row) in zip(np.linspace(-0.08, 0.08, len(table)), table.iterrows(), strict=True):
        places = row[[f"{key}_rank" for key in ways]].astype("Float64").to_numpy(float, na_value=np.nan)
        axes.plot(places + shift, **restyled(styles[str(name)], marker="o", markersize=8))
    axes.set_xticks(range(len(ways)), [heading.replace(": ", ":\n") for heading in ways.values()], size=8.5)
    axes.set(title="Do the test set and the maps rank the models alike?", ylabel="Place")
    axes.set(yticks=range(1, len(table) + 1), ylim=(len(table) + 0.4, 0.6))
    legend_beside(axes)
    return figure
