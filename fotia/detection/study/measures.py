"""How well a mask matches its label. Each mask is reduced to counts that add up; the measures come from their sums."""

import numpy as np
import pandas as pd

from fotia.detection.landsat.rasters import dilated
from fotia.detection.masks.clusters import clustered_pixels
from fotia.detection.masks.mask import FIRE

MEASURES = {"f1": "F1", "recall": "Recall", "precision": "Precision", "mean_accuracy": "mAccuracy", "iou": "IoU"}
# A fire's size is the number of pixels in its cluster, within the patch or scene.
SIZES = {"1": 1, "2-9": 2, "10-99": 10, "100+": 100}


def count_pixels(mask: np.ndarray, label: np.ndarray) -> dict[str, int]:
    """Pixels without a label are left out. A labelled fire pixel where the mask has no data is a miss."""
    rows, columns, cluster = clustered_pixels(label)
    found = mask[rows, columns] == FIRE
    false_pixels = np.count_nonzero(label[mask == FIRE] == 0)
    counts = {
        "tp": found.sum(),
        "fp": false_pixels,
        "fn": (~found).sum(),
        "tn": np.count_nonzero(label == 0) - false_pixels,
    }
    size_class = _size_classes(cluster)[cluster]
    for index, size in enumerate(SIZES):
        counts[f"pixels_{size}"] = np.count_nonzero(size_class == index)
        counts[f"found_{size}"] = np.count_nonzero(found[size_class == index])
    return {name: int(count) for name, count in counts.items()}


def count_fires(mask: np.ndarray, label: np.ndarray) -> dict[str, int]:
    """The labelled fires of each size, and those of which the mask has at least a pixel."""
    rows, columns, cluster = clustered_pixels(label)
    found = np.bincount(cluster, mask[rows, columns] == FIRE) > 0
    size_class = _size_classes(cluster)
    counts = {}
    for index, size in enumerate(SIZES):
        counts[f"fires_{size}"] = int(np.count_nonzero(size_class == index))
        counts[f"fires_found_{size}"] = int(np.count_nonzero(found[size_class == index]))
    return counts


def _size_classes(cluster: np.ndarray) -> np.ndarray:
    return np.digitize(np.bincount(cluster), list(SIZES.values())) - 1


def false_alarms(mask: np.ndarray, label: np.ndarray) -> pd.DataFrame:
    """The mask's clusters that lie on labelled ground and touch no fire: a `row` and `column` in each, and `pixels`."""
    rows, columns, cluster = clustered_pixels(mask)
    is_true = np.bincount(cluster, dilated(label == FIRE)[rows, columns]) > 0
    is_judged = np.bincount(cluster, label[rows, columns] == 0) > 0
    first = np.unique(cluster, return_index=True)[1]
    clusters = pd.DataFrame({"pixels": np.bincount(cluster), "row": rows[first], "column": columns[first]})
    return clusters[is_judged & ~is_true].sort_values("pixels", ascending=False, kind="stable", ignore_index=True)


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
