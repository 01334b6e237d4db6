"""Losses over a batch's pixels. p is the probability given to a pixel's true class."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from fotia.detection.masks.mask import FIRE, NO_DATA
from fotia.detection.settings import Loss


def pixel_loss(logits: Tensor, label: Tensor, loss: Loss) -> Tensor:
    """Pixels labelled NO_DATA count for nothing."""
    fire = label == FIRE
    known = label != NO_DATA
    if loss.name in ("dice", "tversky"):
        return _tversky(logits.sigmoid() * known, fire, 0.5 if loss.name == "dice" else loss.alpha)
    weights = _class_balance(fire, known, loss.beta) if loss.name == "class-balanced-focal" else known
    terms = _focal(torch.where(fire, logits, -logits), 0 if loss.name == "cross-entropy" else loss.gamma)
    return (terms * weights).sum() / known.sum().clamp(min=1)


def _focal(true_logits: Tensor, gamma: float) -> Tensor:
    """-(1 - p)^gamma log p. The power is taken in logs, which keeps the gradient finite for gamma below 1."""
    cross_entropy = -logsigmoid(true_logits)
    return cross_entropy * torch.exp(gamma * logsigmoid(-true_logits)) if gamma else cross_entropy


def _tversky(probability: Tensor, fire: Tensor, alpha: float) -> Tensor:
    """1 - (TP + 1) / (TP + alpha FP + (1 - alpha) FN + 1), with soft counts. Dice is alpha = 1/2."""
    hits = (probability * fire).sum()
    false_alarms = probability.sum() - hits
    misses = fire.sum() - hits
    return 1 - (hits + 1) / (hits + alpha * false_alarms + (1 - alpha) * misses + 1)


def _class_balance(fire: Tensor, known: Tensor, beta: float) -> Tensor:
    """Weights of 1 / (1 - beta^n) for a class with n pixels in the batch, scaled to sum to 2 (Cui et al., 2019)."""
    counts = torch.stack([(known & ~fire).sum(), fire.sum()]).clamp(min=1).cpu()
    weights = 1 / (1 - beta ** counts.double())
    background, burning = (2 * weights / weights.sum()).tolist()
    return torch.where(fire, burning, background) * known
