"""The plain method: one forward pass for each pixel. It runs any network, and is what the rest is checked against."""

import numpy as np
import torch

from fotia.forecast.engine.planes import Planes
from fotia.forecast.networks import Network

# Cells (days x side x side) in a batch. On a CPU, small batches stay in the cache.
_CPU_CELLS = 40_000
_GPU_CELLS = 1_600_000


def patchwise(network: Network, planes: Planes, pixels: np.ndarray, device: torch.device) -> np.ndarray:
    """The log-odds of fire at the pixels (N, 2)."""
    batch = max(1, (_CPU_CELLS if device.type == "cpu" else _GPU_CELLS) // (network.history * network.patch**2))
    result = np.empty(len(pixels), np.float32)
    for start in range(0, len(pixels), batch):
        scores = network(planes.patches(pixels[start : start + batch], network.patch).to(device))
        result[start : start + batch] = (scores[:, 1] - scores[:, 0]).cpu().numpy()
    return result
