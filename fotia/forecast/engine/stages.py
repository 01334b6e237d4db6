"""Turns a network's layers into stages, each of which reads a window of cells from earlier stages."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from fotia.forecast.networks import ChannelNorm, ConvLSTM, Network, describe
from fotia.forecast.networks.description import layers_of

_IDLE = (nn.Identity, nn.Dropout, nn.Dropout2d)
_POINTWISE = (ChannelNorm, nn.BatchNorm2d, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Tanh, nn.Sigmoid)
# A flattened patch that no dense layer reads next is passed on whole, if it has at most this many values.
_WIDEST_PASS = 1024
# Each cell's taps are listed, so their number bounds the working memory.
_MOST_TAPS = 1024

Kind = Literal["day", "product", "max", "mean", "step"]


class Window(NamedTuple):
    """Along one axis, position p reads the positions p * step + offset."""

    taps: int = 1
    step: int = 1
    dilation: int = 1
    padding: int = 0

    @property
    def offsets(self) -> range:
        return range(-self.padding, self.taps * self.dilation - self.padding, self.dilation)

    def size_after(self, size: int) -> int:
        return (size + self.padding - 1 - self.offsets[-1]) // self.step + 1


class Read(NamedTuple):
    source: int
    windows: tuple[Window, Window]


class Stage(NamedTuple):
    """A `day` reads nothing. A `step` reads the last step's state, if there is one, and then its input's gates."""

    kind: Kind
    width: int
    sides: tuple[int, int]
    reads: tuple[Read, ...]
    # Stages that share a buffer are never needed at the same time.
    buffer: str

    @property
    def memory(self) -> str:
        """The buffer of a step's cell state."""
        return f"{self.buffer} memory"


@dataclass
class Weights:
    """A stage's matrix (outputs, taps, inputs), its bias, and the layers that then act on each cell alone."""

    matrix: Tensor | None = None
    bias: Tensor | None = None
    pointwise: list[nn.Module] = field(default_factory=list)


@dataclass(frozen=True)
class Program:
    """A network as stages, up to its first dense layer, and the layers that follow it."""

    stages: tuple[Stage, ...]
    weights: tuple[Weights, ...]
    head: nn.Module


class _Unknown(Exception):
    """The layers are arranged in a way that only the patch-by-patch method can run."""


def stored_types(stages: tuple[Stage, ...], dtype: torch.dtype) -> list[torch.dtype]:
    """The type of each stage's values, which is also what the next stage multiplies in.

    What follows a recurrence is little work but would make most of bfloat16's error, so it stays in float32.
    """
    steps = [number for number, stage in enumerate(stages) if stage.kind == "step"]
    half = steps[-1] if steps and dtype == torch.bfloat16 else len(stages) - 1
    return [dtype] * half + [torch.float32] * (len(stages) - half)


def program_of(network: Network, channels: int) -> Program | None:
    """None for a network whose work cannot be shared. The network must be in evaluation mode and fit the channels."""
    if describe(network) is None:
        return None
    try:
        return _Builder(network, channels).build()
    except _Unknown:
        return None


class _Builder:
    def __init__(self, network: Network, channels: int) -> None:
        self.layers = [layer for layer in layers_of(network.module) if not isinstance(layer, _IDLE)]
        self.history = network.history
        self.stages = [Stage("day", channels, (network.patch, network.patch), (), "day")]
        self.weights = [Weights()]

    def build(self) -> Program:
        for place, layer in enumerate(self.layers):
            if isinstance(layer, _POINTWISE):
                self._pointwise(layer)
            elif isinstance(layer, ConvLSTM) and len(self.stages) == 1:
                self._recurrent(layer)
            elif self.history > 1 and len(self.stages) == 1:
                break
            elif isinstance(layer, nn.Flatten):
                head = self._dense(self.layers[place + 1 :])
                return Program(tuple(self.stages), tuple(self.weights), head)
            elif isinstance(layer, nn.Conv2d):
                self._add("product", [self._last(_convolution_windows(layer))], _weights(layer.weight, layer.bias))
            else:
                self._pool(layer)
        raise _Unknown

    def _add(self, kind: Kind, reads: list[Read], weights: Weights, buffer: str | None = None) -> None:
        source = self.stages[reads[0].source]
        down, across = reads[0].windows
        if down.taps * across.taps > _MOST_TAPS:
            raise _Unknown
        width = source.width if weights.matrix is None else len(weights.matrix)
        width = self.stages[reads[-1].source].width // 4 if kind == "step" else width
        sides = down.size_after(source.sides[0]), across.size_after(source.sides[1])
        buffer = buffer or ("odd" if source.buffer == "even" else "even")
        self.stages.append(Stage(kind, width, sides, tuple(reads), buffer))
        self.weights.append(weights)

    def _last(self, windows: tuple[Window, Window] = (Window(), Window())) -> Read:
        return Read(len(self.stages) - 1, windows)

    def _pointwise(self, layer: nn.Module) -> None:
        if self.stages[-1].kind == "step":
            self._add("max", [self._last()], Weights())
        last = self.weights[-1]
        if isinstance(layer, nn.BatchNorm2d) and self.stages[-1].kind == "product" and not last.pointwise:
            statistics = layer.running_mean, layer.running_var, layer.eps, layer.weight, layer.bias
            last.matrix, last.bias = fuse_conv_bn_weights(last.matrix, last.bias, *statistics)  # type: ignore[arg-type]
        else:
            last.pointwise.append(layer)

    def _recurrent(self, layer: ConvLSTM) -> None:
        # The candidate's tanh(x) is computed as 2 sigmoid(2x) - 1, so that one sigmoid serves all four gates.
        scale = layer.gates.weight.new_tensor([1, 1, 1, 2]).repeat_interleave(layer.hidden)
        weight = layer.gates.weight * scale[:, None, None, None]
        of_input = _weights(weight[:, : layer.channels], layer.gates.bias * scale)  # type: ignore[operator]
        of_state = _weights(weight[:, layer.channels :], None)
        window = Window(3, padding=int(layer.padded))
        for day in range(self.history):
            state = [self._last((window, window))] if day else []
            if day:
                self.stages.append(self.stages[0])
                self.weights.append(self.weights[0])
            self._add("product", [self._last((window, window))], of_input, "gates")
            crop = Window(padding=0 if layer.padded else -day)
            self._add("step", [*state, self._last((crop, crop))], of_state if day else Weights())

    def _pool(self, layer: nn.Module) -> None:
        if isinstance(layer, nn.MaxPool2d | nn.AvgPool2d):
            down, across = map(Window, _pair(layer.kernel_size), _pair(layer.stride))
        elif isinstance(layer, nn.AdaptiveAvgPool2d):
            down, across = map(_even_window, self.stages[-1].sides, _pair(layer.output_size))
        else:
            raise _Unknown
        self._add("max" if isinstance(layer, nn.MaxPool2d) else "mean", [self._last((down, across))], Weights())

    def _dense(self, layers: list[nn.Module]) -> nn.Module:
        """The first dense layer is a convolution as large as the patch. Gives the layers that are left."""
        width = self.stages[-1].width
        rows, columns = self.stages[-1].sides
        if layers and isinstance(layers[0], nn.Linear):
            weight = layers[0].weight.data
            bias = layers[0].bias
            layers = layers[1:]
        elif width * rows * columns <= _WIDEST_PASS:
            weight = torch.eye(width * rows * columns)
            bias = None
        else:
            raise _Unknown
        if any(isinstance(layer, nn.LogSoftmax) and layer.dim == 0 for layer in layers):
            raise _Unknown
        weights = _weights(weight.view(-1, width, rows, columns), bias)
        self._add("product", [self._last((Window(rows), Window(columns)))], weights)
        return nn.Sequential(*layers)


def _weights(kernel: Tensor, bias: Tensor | None) -> Weights:
    return Weights(kernel.detach().flatten(2).transpose(1, 2), None if bias is None else bias.detach())


def _pair(value: Any) -> tuple[Any, Any]:
    return value if isinstance(value, tuple) else (value, value)


def _even_window(size: int, parts: int | None) -> Window:
    if size % (parts or size):
        raise _Unknown
    return Window(size // (parts or size), size // (parts or size))


def _convolution_windows(layer: nn.Conv2d) -> tuple[Window, Window]:
    windows = []
    for taps, dilation, given in zip(layer.kernel_size, layer.dilation, _pair(layer.padding), strict=True):
        half = dilation * (taps - 1) // 2
        padding = {"same": half, "valid": 0}.get(given, given)
        # Every position must have a middle tap inside the patch.
        if padding > half or (taps % 2 == 0 and (padding or given == "same")):
            raise _Unknown
        windows.append(Window(taps, 1, dilation, padding))
    return windows[0], windows[1]
