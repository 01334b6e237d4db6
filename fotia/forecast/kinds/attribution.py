"""Why a network scores a cell as it does: Captum's integrated gradients, summed over each channel's patch and days."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from fotia.forecast.engine import resolve_device
from fotia.forecast.engine.planes import Planes
from fotia.forecast.networks import Network

_STEPS = 24
# Cells (days x side x side) that go through a network at once, with their gradients.
_CELLS_AT_ONCE = 200_000


def channel_contributions(
    networks: Sequence[Network],
    daily: np.ndarray,
    static: np.ndarray,
    mask: np.ndarray,
    ordinary: np.ndarray,
    device: str,
) -> np.ndarray:
    """(channel, cell): the mean over the networks, against a patch that has each channel's `ordinary` value throughout.

    `daily`, `static` and `mask` are as the engine's `predict` takes them.
    """
    place = resolve_device(device)
    side = networks[0].patch
    planes = Planes(daily, static, mask)
    pixels = np.argwhere(mask)
    patches_at_once = max(1, _CELLS_AT_ONCE // (len(daily) * side**2))
    cells_at_once = max(1, patches_at_once // _STEPS)
    baseline = torch.from_numpy(ordinary).to(place)[:, None, None]
    totals = np.zeros((len(pixels), len(ordinary)), np.float32)
    for network in networks:
        method = IntegratedGradients(_LogOdds(network).to(place))
        for first in range(0, len(pixels), cells_at_once):
            patches = planes.patches(pixels[first : first + cells_at_once], side).to(place)
            found = method.attribute(
                patches, baseline.expand_as(patches), n_steps=_STEPS, internal_batch_size=patches_at_once
            )
            totals[first : first + len(patches)] += found.sum(dim=(1, 3, 4)).cpu().numpy()
    return totals.T / len(networks)


class _LogOdds(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = deepcopy(network).requires_grad_(False)

    def forward(self, patches: Tensor) -> Tensor:
        scores = self.network(patches)
        return scores[:, 1] - scores[:, 0]
