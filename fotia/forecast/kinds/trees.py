"""Gradient-boosted trees, stored in LightGBM's text format."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from lightgbm import Booster

# The answers to this many questions fit in one integer.
_MOST_ANSWERS = 64
# For fewer cells, sorting them by their answers costs more than it saves.
_FEW_CELLS = 200
# LightGBM reads values up to this size as 0, and puts its thresholds beside 0 there.
_ALMOST_ZERO = np.float32(1e-35)


class Splits(NamedTuple):
    """The questions of all trees, one tree after another. A cell goes left where its value is at most the threshold."""

    # Where each tree's splits start, and where the last one's end.
    starts: np.ndarray
    channels: np.ndarray
    thresholds: np.ndarray
    # (split, side): a later split of the same tree, counted from its start, or a negative number for a leaf.
    children: np.ndarray
    # (split, side): the leaf's value, where the child is one.
    values: np.ndarray


@dataclass(frozen=True)
class Forest:
    text: str
    splits: Splits

    @classmethod
    def read(cls, content: bytes, channels: int) -> "Forest":
        text = content.decode()
        _, *blocks = text.partition("end of trees")[0].split("\nTree=")
        trees = [_tree(block, channels) for block in blocks]
        starts = np.cumsum([0, *(len(tree.channels) for tree in trees)])
        _, *joined = map(np.concatenate, zip(*trees, strict=True))
        return cls(text, Splits(starts, *joined))

    @cached_property
    def booster(self) -> "Booster":
        from lightgbm import Booster

        return Booster(model_str=self.text)

    def log_odds(self, columns: np.ndarray) -> np.ndarray:
        from fotia.forecast.kinds.tree_kernel import sum_of_trees

        return sum_of_trees(np.ascontiguousarray(columns, np.float32), *self.splits)

    def contributions(self, columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """LightGBM's own (TreeSHAP). Cells that answer all of a tree's questions alike share that tree's."""
        to_groups = np.eye(groups.max() + 1)[groups]
        sizes = np.diff(self.splits.starts)
        if columns.shape[1] <= _FEW_CELLS or sizes.max() > _MOST_ANSWERS:
            return (self.booster.predict(columns.T, pred_contrib=True)[:, :-1] @ to_groups).T  # type: ignore[call-overload]
        totals = np.zeros((columns.shape[1], to_groups.shape[1]), np.float32)
        for tree in range(len(sizes)):
            kinds, answers = pd.factorize(self._answers(tree, columns))
            examples = np.empty(len(answers), int)
            examples[kinds] = np.arange(len(kinds))
            own = self.booster.predict(columns[:, examples].T, start_iteration=tree, num_iteration=1, pred_contrib=True)
            totals += (np.asarray(own)[:, :-1] @ to_groups).astype(np.float32).take(kinds, axis=0)
        return totals.T

    def _answers(self, tree: int, columns: np.ndarray) -> np.ndarray:
        """For each cell, a bit for each of the tree's splits."""
        splits = range(self.splits.starts[tree], self.splits.starts[tree + 1])
        answers = np.zeros(columns.shape[1], np.min_scalar_type(2 ** len(splits) - 1))
        for split in splits:
            answers += answers
            answers |= columns[self.splits.channels[split]] > self.splits.thresholds[split]
        return answers


def _tree(block: str, channels: int) -> Splits:
    """One tree's splits, checked: the kernel follows their numbers blindly."""
    lines = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
    leaves = np.array(lines["leaf_value"].split(), np.float32)
    if len(leaves) == 1:
        # A lone leaf is a split with that leaf on both sides.
        lines |= {"split_feature": "0", "threshold": "0", "left_child": "-1", "right_child": "-1"}
    asked = np.array(lines["split_feature"].split(), np.int64)
    exact = np.array(lines["threshold"].split(), float).reshape(asked.shape)
    children = np.array([lines["left_child"].split(), lines["right_child"].split()], np.int64).T.reshape(len(asked), 2)
    is_later = (children > np.arange(len(asked))[:, None]) & (children < len(asked))
    if not (is_later | (children < 0)).all() or asked.min() < 0 or asked.max() >= channels:
        raise ValueError("a tree refers to a split or a feature that it does not have")
    # Rounded down, a threshold divides float32 values exactly as it did.
    rounded = exact.astype(np.float32)
    thresholds = np.where(
        (rounded > exact) | (rounded == -_ALMOST_ZERO), np.nextafter(rounded, np.float32(-np.inf)), rounded
    )
    values = leaves[np.where(children < 0, ~children, 0)]
    return Splits(np.array([0, len(asked)]), asked, thresholds, np.ascontiguousarray(children), values)
