"""How well a mask matches its label. Each mask is reduced to counts that add up; the measures come from their sums."""

import numpy as np
import pandas as pd
from scipy import ndimage

from fotia.detection.masks.mask import FIRE

MEASURES = {"f1": "F1", "recall": "Recall", "precision": "Precision", "mean_accuracy": "mAccuracy", "iou": "IoU"}
# A fire's size is the number of pixels in its cluster, within the patch.
SIZES = {"1": 1, "2-9": 2, "10-99": 10, "100+": 100}


def count_pixels(mask: np.ndarray, label: np.ndarray) -> dict[str, int]:
    """Pixels without a label are left out. A labelled fire pixel where the mask has no data is a miss."""
    found = mask == FIRE
    fire = label == FIRE
    clear = label == 0
    cells = {"tp": found & fire, "fp": found & clear, "fn": ~found & fire, "tn": ~found & clear}
    cluster = ndimage.label(fire, np.ones((3, 3)))[0][fire]
    size_class = np.digitize(np.bincount(cluster)[cluster], list(SIZES.values())) - 1
    for index, size in enumerate(SIZES):
        cells[f"pixels_{size}"] = size_class == index
        cells[f"found_{size}"] = (size_class == index) & found[fire]
    return {name: int(np.count_nonzero(pixels)) for name, pixels in cells.items()}


def measures(counts: pd.DataFrame) -> pd.DataFrame:
    """The fire class's measures in percent, for each row of counts. One with a denominator of zero is NaN.

    F1 = 2TP / (2TP + FP + FN), recall = TP / (TP + FN), precision = TP / (TP + FP), IoU = TP / (TP + FP + FN).
    Mean accuracy is the mean of the recalls of fire and of background.
    """
    tp, fp, fn, tn = (counts[name] for name in ("tp", "fp", "fn", "tn"))
    shares = {
        "f1": 2 * tp / (2 * tp + fp + fn),
        "recall": tp / (tp + fn),
        "precision": tp / (tp + fp),
        "mean_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "iou": tp / (tp + fp + fn),
    }
    return 100 * pd.DataFrame(shares)


def recall_by_size(counts: pd.DataFrame) -> pd.DataFrame:
    """Of the pixels in fires of each size, the percentage found."""
    return pd.DataFrame({f"recall_{size}": 100 * counts[f"found_{size}"] / counts[f"pixels_{size}"] for size in SIZES})
