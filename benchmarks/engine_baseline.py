"""The fastest patch-by-patch networks that we can make in PyTorch.

They get every trick of the engine that is not the sharing of work: channels-last memory, packed oneDNN weights, one
sigmoid for all gates, a float32 state beside 16-bit products, and carefully rounded weights and inputs. The grid is
normalised before the clock starts; cutting the patches from it is timed.
"""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from benchmarks.measure import best_time
from fotia.forecast.engine.arithmetic import dither_, round_together
from fotia.forecast.engine.devices import computing_on, half_precision
from fotia.forecast.engine.patchwise import patchwise
from fotia.forecast.engine.planes import Planes
from fotia.forecast.engine.prediction import probability_of
from fotia.forecast.engine.thread_pool import ThreadPool, alone, thread_pool_for
from fotia.forecast.networks import ConvLSTM, Network


class Convolution(nn.Module):
    """A padded 3 x 3 convolution of channels-last cells."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype, relu: bool = False) -> None:
        super().__init__()
        rounded = round_together(weight.flatten(2).transpose(1, 2), dtype).transpose(1, 2).unflatten(2, (3, 3))
        self.weight = rounded.contiguous(memory_format=torch.channels_last)
        self.bias = bias
        self.relu = relu
        self.onednn = weight.is_cpu and torch.backends.mkldnn.is_available()
        self._packed: dict[torch.Size, Tensor] = {}

    def forward(self, cells: Tensor) -> Tensor:
        if not self.onednn:
            cells = nn.functional.conv2d(cells, self.weight, self.bias.to(cells.dtype), padding=1)
            return cells.relu() if self.relu else cells
        window = [1, 1], [1, 1], [1, 1], 1
        if cells.shape not in self._packed:
            self._packed[cells.shape] = torch.ops.mkldnn._reorder_convolution_weight(self.weight, *window, cells.shape)
        after = "relu" if self.relu else "none"
        return torch.ops.mkldnn._convolution_pointwise(
            cells, self._packed[cells.shape], self.bias, *window, after, [], ""
        )


class Recurrence(nn.Module):
    def __init__(self, layer: ConvLSTM, dtype: torch.dtype) -> None:
        super().__init__()
        scale = layer.gates.weight.new_tensor([1, 1, 1, 2]).repeat_interleave(layer.hidden)
        weight = layer.gates.weight * scale[:, None, None, None]
        bias = layer.gates.bias * scale
        self.first = Convolution(weight[:, : layer.channels], bias, dtype)
        self.later = Convolution(weight, bias, dtype)

    def forward(self, days: Tensor) -> Tensor:
        hidden = memory = None
        for day in days:
            gates = self.first(day) if hidden is None else self.later(torch.cat([day, hidden], 1))
            keep_new, keep_old, show, candidate = gates.float().sigmoid_().chunk(4, 1)
            if memory is None:
                memory = (candidate - 0.5).mul_(keep_new).mul_(4)
            else:
                memory.mul_(keep_old).addcmul_(candidate - 0.5, keep_new, value=4)
            hidden = memory.sigmoid().mul_(2).sub_(1).mul_(show).to(day.dtype)
        return hidden


class Tuned(nn.Module):
    """One of the paper's padded networks, for normalised channels-last patches (days, N, C, 25, 25)."""

    def __init__(self, network: Network, dtype: torch.dtype) -> None:
        super().__init__()
        layers = list(network.module)
        end = [type(layer) for layer in layers].index(nn.Flatten)
        body: list[nn.Module] = []
        for layer, after in zip(layers[1:end], layers[2:], strict=False):
            if isinstance(layer, nn.Conv2d):
                folded = fuse_conv_bn_eval(layer, after) if isinstance(after, nn.BatchNorm2d) else layer
                body.append(Convolution(folded.weight.detach(), folded.bias.detach(), dtype, relu=True))
            elif isinstance(layer, ConvLSTM):
                body.append(Recurrence(layer, dtype))
            elif isinstance(layer, nn.MaxPool2d):
                body.append(Pooling())
        self.body = nn.Sequential(*body)
        self.head = copy.deepcopy(nn.Sequential(*layers[end + 1 :]))
        # The dense layer reads the cells as they lie, channels last.
        width = [layer.out_channels for layer in layers if isinstance(layer, nn.Conv2d)][-1]
        self.head[0].weight.data = self.head[0].weight.unflatten(1, (width, -1)).transpose(1, 2).flatten(1).detach()

    def forward(self, days: Tensor) -> Tensor:
        cells = self.body(days if len(days) > 1 else days[0])
        scores = self.head(cells.movedim(1, -1).flatten(1).float())
        return scores[:, 1] - scores[:, 0]


class Pooling(nn.Module):
    """Faster on a CPU than MaxPool2d, which also notes where each maximum was."""

    def forward(self, cells: Tensor) -> Tensor:
        rows = torch.maximum(cells[:, :, :-1:2], cells[:, :, 1::2])
        return torch.maximum(rows[..., :-1:2], rows[..., 1::2])


@dataclass(frozen=True)
class Baseline:
    name: str
    seconds_per_pixel: float


def tuned_baseline(network: Network, sample: Planes, tolerance: float, device: torch.device) -> Baseline:
    """The fastest precision and batch size that keep the tolerance on every pixel of a small grid without sea."""
    found = []
    refused = ""
    with computing_on(device):
        network = copy.deepcopy(network).to(device)
        exact = probability_of(patchwise(network, sample, np.argwhere(sample.mask), device))
        for dtype in filter(None, [half_precision(device) if tolerance else None, torch.float32]):
            label = str(dtype).removeprefix("torch.")
            tuned = Tuned(network, dtype)
            run = torch.compile(tuned, dynamic=False) if device.type == "cuda" else tuned
            patches = _patches(_grid(sample, device, network.module[0], dtype))
            batch, seconds = _best_batch(run, patches, network.history, device)
            error = np.abs(probability_of(_log_odds(run, patches, batch, alone(device))) - exact).max()
            if error <= max(tolerance, 1e-5):
                found.append(Baseline(f"tuned patch by patch, {label}, batch {batch}{refused}", seconds))
            else:
                refused = f" ({label} is off by {error:.1e})"
    return min(found, key=lambda baseline: baseline.seconds_per_pixel)


def plain_baseline(network: Network, sample: Planes, device: torch.device) -> Baseline:
    """The network as it is written, in float32 and channels-last, at its best batch size."""

    def run(days: Tensor) -> Tensor:
        return network(days.transpose(0, 1))[:, 1]

    with computing_on(device):
        network = copy.deepcopy(network).to(device)
        patches = _patches(_grid(sample, device, nn.Identity(), torch.float32))
        batch, seconds = _best_batch(run, patches, network.history, device)
    return Baseline(f"the unchanged network, float32, batch {batch}", seconds)


def _grid(sample: Planes, device: torch.device, normalise: nn.Module, dtype: torch.dtype) -> Tensor:
    """(days, y, x, C)."""
    cells = torch.empty(len(sample.daily), *sample.static.shape[1:], sample.channels, device=device)
    sample.copy_into(cells, 0, 0)
    cells = normalise(cells.movedim(-1, 1)).movedim(1, -1)
    return (dither_(cells.flatten(0, 2)) if dtype == torch.bfloat16 else cells).to(dtype).view(cells.shape)


def _patches(grid: Tensor) -> Tensor:
    """A view (days, y, x, 25, 25, C)."""
    return grid.unfold(1, 25, 1).unfold(2, 25, 1).movedim(3, -1)


def _log_odds(run: Callable[[Tensor], Tensor], patches: Tensor, batch: int, threads: ThreadPool) -> np.ndarray:
    rows = max(1, batch // patches.shape[2])
    parts = [part for strip in patches.split(rows, 1) for part in strip.split(batch, 2)]

    def compute(number: int, _: object) -> None:
        parts[number] = run(parts[number].contiguous().flatten(1, 2).movedim(-1, 2))

    threads(compute, range(len(parts)))
    return torch.cat(parts).cpu().numpy()


def _best_batch(
    run: Callable[[Tensor], Tensor], patches: Tensor, history: int, device: torch.device
) -> tuple[int, float]:
    """The batch size, and its seconds a pixel, with PyTorch's threads or with a thread for each batch."""
    sizes = [2, 4, 8, 16, 32] if history > 1 else [16, 32, 64, 128, 256]
    sizes = [256, 1024, 4096] if device.type == "cuda" else sizes
    timed = patches[:, : max(1, max(sizes) * max(2, torch.get_num_threads()) // patches.shape[2])]
    timed = timed if history > 1 else patches
    with thread_pool_for(device) as threads:
        seconds = {
            (size, threads): best_time(partial(_log_odds, run, timed, size, threads))
            for size in sizes
            for threads in (alone(device), threads)
        }
    best = min(seconds, key=seconds.__getitem__)
    return best[0], seconds[best] / timed.shape[1:3].numel()
