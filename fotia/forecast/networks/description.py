"""Networks as plain data: a tree of known layers and their sizes, which holds no code."""

import json
from collections import OrderedDict
from collections.abc import Iterator
from itertools import count
from typing import Any

import torch
from torch import nn

from fotia.base.errors import FotiaError, explaining
from fotia.forecast.networks.layers import ChannelNorm, ConvLSTM, Network

_BATCH_NORM = ("num_features", "eps", "momentum", "affine")
_POOL = ("kernel_size", "stride")
# The known layers, and the arguments that each may be built with. All others keep their defaults.
_ARGUMENTS: dict[type[nn.Module], tuple[str, ...]] = {
    ChannelNorm: ("channels",),
    ConvLSTM: ("channels", "hidden", "padded"),
    nn.Conv2d: ("in_channels", "out_channels", "kernel_size", "padding", "dilation", "bias"),
    nn.Linear: ("in_features", "out_features", "bias"),
    nn.BatchNorm1d: _BATCH_NORM,
    nn.BatchNorm2d: _BATCH_NORM,
    nn.MaxPool2d: _POOL,
    nn.AvgPool2d: _POOL,
    nn.AdaptiveAvgPool2d: ("output_size",),
    nn.Flatten: (),
    nn.Identity: (),
    nn.Dropout: ("p", "inplace"),
    nn.Dropout2d: ("p", "inplace"),
    nn.ReLU: ("inplace",),
    nn.LeakyReLU: ("negative_slope", "inplace"),
    nn.ELU: ("alpha", "inplace"),
    nn.GELU: ("approximate",),
    nn.SiLU: ("inplace",),
    nn.Tanh: (),
    nn.Sigmoid: (),
    nn.LogSoftmax: ("dim",),
}
_KINDS = {kind.__name__: kind for kind in _ARGUMENTS}
_MOST_LAYERS = 256
_MOST_PARAMETERS = 50_000_000
_LARGEST_SIZE = 1 << 22
# Of a kernel, padding, dilation or stride.
_WIDEST_WINDOW = 255
_WINDOWS = ("kernel_size", "padding", "dilation", "stride", "output_size")


def describe(network: Network) -> dict[str, Any] | None:
    """What `rebuild` needs to make the same network again, or None if that cannot be done."""
    if type(network) is not Network:
        return None
    try:
        description = {"history": network.history, "patch": network.patch, "module": _describe(network.module)}
        description = json.loads(json.dumps(description))
        twin = _outline(description)
    except (KeyError, TypeError, FotiaError):
        return None
    # Whatever the description leaves out (a stride, a hook, a replaced method) makes the twin differ.
    return description if _same(network, twin) else None


def rebuild(description: Any) -> Network:
    """The described network, with fresh random weights."""
    _outline(description)
    return _network(description)


def layers_of(module: nn.Module) -> list[nn.Module]:
    """The layers of nested sequences, in the order that they run."""
    if type(module) is nn.Sequential:
        return [layer for child in module for layer in layers_of(child)]
    return [module]


def _describe(module: Any) -> dict[str, Any]:
    if type(module) is nn.Sequential:
        return {"layer": "Sequential", "of": [[name, _describe(child)] for name, child in module._modules.items()]}
    arguments = {name: getattr(module, name) for name in _ARGUMENTS[type(module)]}
    if "bias" in arguments:
        arguments["bias"] = module.bias is not None
    return {"layer": type(module).__name__} | arguments


def _outline(description: Any) -> Network:
    """The network without memory for its weights, so that its size is known before any is spent."""
    problems = KeyError, TypeError, ValueError, RuntimeError, AttributeError
    with explaining("The network's description is not valid", *problems), torch.device("meta"):
        network = _network(description)
    if sum(tensor.numel() for tensor in network.state_dict().values()) > _MOST_PARAMETERS:
        raise FotiaError(f"The described network has more than {_MOST_PARAMETERS:,} parameters.")
    return network


def _network(description: Any) -> Network:
    return Network(_build(description["module"], count()), description["history"], description["patch"])


def _build(entry: dict[str, Any], built: Iterator[int]) -> nn.Module:
    if next(built) >= _MOST_LAYERS:
        raise FotiaError(f"The described network has more than {_MOST_LAYERS} layers.")
    arguments = dict(entry)
    name = arguments.pop("layer")
    if name == "Sequential":
        return nn.Sequential(OrderedDict((key, _build(child, built)) for key, child in arguments["of"]))
    if name not in _KINDS or set(arguments) != set(_ARGUMENTS[_KINDS[name]]):
        raise FotiaError(f"The network's description has a layer that fotia does not know: {str(entry)[:200]}")
    return _KINDS[name](**{key: _bounded(key, value) for key, value in arguments.items()})


def _bounded(name: str, value: Any) -> Any:
    if isinstance(value, list) and len(value) == 2 and all(isinstance(side, int) for side in value):
        return tuple(_bounded(name, side) for side in value)
    largest = _WIDEST_WINDOW if name in _WINDOWS else _LARGEST_SIZE
    if value in (None, "same", "valid", "none", "tanh") or (isinstance(value, int | float) and abs(value) <= largest):
        return value
    raise FotiaError(f"The network's description has an unusable {name}: {str(value)[:50]}")


def _same(module: Any, twin: Any) -> bool:
    return (
        type(module) is type(twin)
        and not (module._forward_hooks or module._forward_pre_hooks)
        and _settings(module) == _settings(twin)
        and _tensors(module) == _tensors(twin)
        and list(module._modules) == list(twin._modules)
        and all(map(_same, module._modules.values(), twin._modules.values()))
    )


def _settings(module: nn.Module) -> dict[str, str]:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_") and name != "training"}
    return {name: repr(value) for name, value in public.items()}


def _tensors(module: nn.Module) -> dict[str, tuple[torch.Size, torch.dtype]]:
    own = [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]
    return {name: (tensor.shape, tensor.dtype) for name, tensor in own}
