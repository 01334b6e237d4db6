"""Networks whose borders matter, inputs for them, and the answer of one forward pass a pixel."""

import numpy as np
import torch
from torch import nn

from fotia.forecast.networks import ChannelNorm, ConvLSTM, Network, build_network

CHANNELS = 5


def inputs(network, mask, seed=0, daily_channels=2):
    """Rough fields with a block of filled gaps."""
    random = np.random.default_rng(seed)
    sides = [side + network.patch - 1 for side in mask.shape]
    daily = random.random((network.history, daily_channels, *sides), np.float32)
    daily[..., 3:14, 5:17] = 0.5
    return daily, random.random((CHANNELS - daily_channels, *sides), np.float32), mask


def patches(network, daily, static, mask):
    static = np.broadcast_to(static, (len(daily), *static.shape))
    cells, side = np.concatenate([daily, static], 1), network.patch
    return torch.from_numpy(np.stack([cells[..., y : y + side, x : x + side] for y, x in np.argwhere(mask)]))


def answer(network, daily, static, mask):
    with torch.no_grad():
        parts = patches(network, daily, static, mask).split(32)
        return torch.cat([network(part)[:, 1].exp() for part in parts]).numpy()


def sharpened(network, gain=2.0, spread=1.0):
    """Large weights and uneven statistics, with log-odds around 0 that differ by `spread` from pixel to pixel."""
    network.eval()
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                layer.weight *= gain
            elif isinstance(layer, ChannelNorm | nn.BatchNorm1d | nn.BatchNorm2d):
                layer.weight.uniform_(-1.5, 1.5)
                layer.bias.normal_(0, 0.3)
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.running_mean.normal_(0, 0.3)
                layer.running_var.uniform_(0.5, 2)
        scores = network(patches(network, *inputs(network, np.ones((2, 4), bool))))
        odds = scores[:, 1] - scores[:, 0]
        last = [layer for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv2d)][-1]
        last.bias[1] -= odds.mean()
        for tensor in last.weight, last.bias:
            tensor *= spread / odds.std().clamp(min=0.05)
    return network


def paper_network(name, seamless=False, seed=0):
    torch.manual_seed(seed)
    return sharpened(build_network(name, CHANNELS, seamless))


def small_convlstm(seed=0, history=8, patch=17, hidden=8):
    """The paper's ConvLSTM at a size whose whole maps are quick to check."""
    torch.manual_seed(seed)
    body = [ChannelNorm(CHANNELS), ConvLSTM(CHANNELS, hidden), nn.Conv2d(hidden, 4, 3, padding=1), nn.ReLU()]
    head = [nn.MaxPool2d(2), nn.Flatten(), nn.Linear(4 * (patch // 2) ** 2, 8), nn.ReLU(), nn.Linear(8, 2)]
    return Network(nn.Sequential(*body, *head), history, patch).eval()


def border_carrier(switch=False):
    """A ConvLSTM that carries the top border one row down each day, to a dense layer that reads only row 8.

    With `switch`, the dense layer hears it only at pixels where the first daily channel is above 5.
    """
    cell, dense, last = ConvLSTM(CHANNELS, 2), nn.Linear(2 * 19 * 19, 1), nn.Linear(1, 2)
    with torch.no_grad():
        for tensor in [*cell.parameters(), *dense.parameters(), *last.parameters()]:
            tensor.zero_()
        # Always let in, never keep, always show. Unit 0 is negative unless the cell above it is positive...
        cell.gates.bias[:] = torch.tensor([9, 9, -9, -9, 9, 9, -2, -10 if switch else 10])
        cell.gates.weight[6, CHANNELS, 0, 1] = 6
        # ...or, on the first day, the second daily channel starts it. Unit 1 is the switch.
        cell.gates.weight[6, 1, 0, 1] = 5
        cell.gates.weight[7, 0, 1, 1] = 2
        dense.weight.view(2, 19, 19)[0, 8, 9] = -1
        dense.weight.view(2, 19, 19)[1, 9, 9] = 1
        dense.bias[:] = -0.5
        last.weight[1] = 1
    return Network(nn.Sequential(cell, nn.Flatten(), dense, nn.ReLU(), last), 10, 19).eval()


def carrier_inputs(mask):
    daily, static, mask = inputs(border_carrier(), mask)
    daily[:, 1] = np.arange(10)[:, None, None] == 0
    return daily, static, mask
