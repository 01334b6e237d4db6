"""The paper's four networks, padded as published or seamless."""

from itertools import pairwise

from torch import nn

from fotia.base.errors import FotiaError, listed
from fotia.forecast.networks.layers import ChannelNorm, ConvLSTM, Network

_PATCH = 25
# Widths of the blocks, widths of the classifier, and the patch that the same layers need without padding.
_CNNS = {
    "basic-cnn": ((16,), (2304, 16, 8), 27),
    "deeper-cnn-1": ((16, 32, 64), (576, 64, 32, 16), 39),
    "deeper-cnn-2": ((16, 32, 64, 128), (128, 64, 32, 16), 47),
}
NAMES = (*_CNNS, "convlstm")


def build_network(name: str, channels: int, seamless: bool = False) -> Network:
    """A network with fresh random weights. A seamless one has the same parameters, no padding and a larger patch."""
    if name not in NAMES:
        raise FotiaError(f"There is no network called {name!r}. The networks are {listed(NAMES)}.")
    return _convlstm(channels, seamless) if name == "convlstm" else _cnn(name, channels, seamless)


def _cnn(name: str, channels: int, seamless: bool) -> Network:
    blocks, classifier, seamless_patch = _CNNS[name]
    layers: list[nn.Module] = [ChannelNorm(channels)]
    for before, after in pairwise((channels, *blocks)):
        convolution = nn.Conv2d(before, after, 3, padding=int(not seamless))
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    return Network(nn.Sequential(*layers, *_classifier(classifier)), 1, seamless_patch if seamless else _PATCH)


def _convlstm(channels: int, seamless: bool) -> Network:
    layers = [
        ChannelNorm(channels),
        ConvLSTM(channels, 32, padded=not seamless),
        nn.Conv2d(32, 32, 3, padding=int(not seamless)),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
    ]
    return Network(nn.Sequential(*layers, *_classifier((4608, 64, 32), dropout=0.5)), 10, 47 if seamless else _PATCH)


def _classifier(widths: tuple[int, ...], dropout: float = 0.0) -> list[nn.Module]:
    layers: list[nn.Module] = [nn.Flatten()]
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU(), *([nn.Dropout(dropout)] if dropout else [])]
    return [*layers, nn.Linear(widths[-1], 2)]
