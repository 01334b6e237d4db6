"""Scores on the 2:1 samples. They say little about whole maps; `fotia evaluate` scores those."""

import numpy as np


def sample_scores(probability: np.ndarray, fire: np.ndarray) -> dict[str, float | None]:
    """Recall, precision and F1 at p > 0.5, AUROC with ties halved, and AUPRC as average precision.

    A score whose denominator is zero is None.
    """
    flagged = probability > 0.5
    hits = np.count_nonzero(flagged & fire)
    fires = np.count_nonzero(fire)
    others = np.count_nonzero(~fire)
    _, level = np.unique(-probability, return_inverse=True)
    fires_at = np.bincount(level, fire)
    all_at = np.bincount(level)
    fires_down_to = fires_at.cumsum()
    return {
        "recall": _ratio(hits, fires),
        "precision": _ratio(hits, flagged.sum()),
        "f1": _ratio(2 * hits, fires + flagged.sum()),
        "auroc": _ratio((all_at - fires_at) @ (fires_down_to - fires_at / 2), fires * others),
        "auprc": _ratio(fires_at @ (fires_down_to / all_at.cumsum()), fires),
    }


def _ratio(part: float | np.number, total: float | np.number) -> float | None:
    return float(part / total) if total else None
