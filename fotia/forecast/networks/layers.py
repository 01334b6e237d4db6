"""The wrapper that every network wears, and the two layers that PyTorch lacks."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fotia.base.errors import FotiaError

LONGEST_HISTORY = 366
LARGEST_PATCH = 255


class Network(nn.Module):
    """Any module that gives two scores (no fire, fire) for a patch of side `patch` over `history` days.

    The module gets (N, C, patch, patch) if `history` is 1, and (N, history, C, patch, patch) otherwise.
    Its scores are logits or log-probabilities.
    """

    def __init__(self, module: nn.Module, history: int = 1, patch: int = 25) -> None:
        super().__init__()
        if not isinstance(module, nn.Module):
            raise FotiaError(f"A network wraps a torch.nn.Module, not a {type(module).__name__}.")
        if not isinstance(history, int) or not 1 <= history <= LONGEST_HISTORY:
            raise FotiaError(f"A network's history is 1 to {LONGEST_HISTORY} days, not {history!r}.")
        if not isinstance(patch, int) or not 1 <= patch <= LARGEST_PATCH or patch % 2 == 0:
            raise FotiaError(f"A network's patch has an odd side of 1 to {LARGEST_PATCH} cells, not {patch!r}.")
        self.module = module
        self.history = history
        self.patch = patch

    def forward(self, patches: Tensor) -> Tensor:
        """Log-probabilities (N, 2) of patches (N, history, C, patch, patch)."""
        scores = self.module(patches[:, 0] if self.history == 1 else patches)
        if scores.shape != (len(patches), 2):
            raise FotiaError(
                f"A network must give two scores (no fire, fire) for each patch, shape ({len(patches)}, 2), "
                f"but this one gave {tuple(scores.shape)}."
            )
        return scores.float().log_softmax(1)


class ChannelNorm(nn.Module):
    """LayerNorm over each pixel's channels. Its result lies channels-last, which convolutions run fastest on."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.weight = nn.Parameter(torch.ones(channels))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, cells: Tensor) -> Tensor:
        return functional.layer_norm(cells.movedim(-3, -1), (self.channels,), self.weight, self.bias).movedim(-1, -3)


class ConvLSTM(nn.Module):
    """One 3 x 3 ConvLSTM cell, run over (N, days, C, H, W); gives the last hidden state.

    Without padding the state loses a ring of cells each day. The gates are input, forget, output, candidate.
    """

    def __init__(self, channels: int, hidden: int, padded: bool = True) -> None:
        super().__init__()
        self.channels = channels
        self.hidden = hidden
        self.padded = padded
        self.gates = nn.Conv2d(channels + hidden, 4 * hidden, 3, padding=int(padded))

    def forward(self, days: Tensor) -> Tensor:
        first, *later = days.unbind(1) if days.ndim == 5 else [days]
        weight = self.gates.weight.contiguous(memory_format=torch.channels_last)
        state, cell = self._update(self._gates(first, weight[:, : self.channels]), None)
        for number, day in enumerate(later, 1):
            if not self.padded:
                day = day[..., number:-number, number:-number]
                cell = cell[:, 1:-1, 1:-1]
            both = torch.cat([day.movedim(1, -1), state], -1).movedim(-1, 1)
            state, cell = self._update(self._gates(both, weight), cell)
        return state.movedim(-1, 1)

    def _gates(self, cells: Tensor, weight: Tensor) -> Tensor:
        cells = cells.contiguous(memory_format=torch.channels_last)
        return functional.conv2d(cells, weight, self.gates.bias, padding=int(self.padded)).movedim(1, -1)

    def _update(self, gates: Tensor, cell: Tensor | None) -> tuple[Tensor, Tensor]:
        keep_new, keep_old, show, candidate = gates.chunk(4, -1)
        new = keep_new.sigmoid() * candidate.contiguous().tanh()
        cell = new if cell is None else torch.addcmul(new, keep_old.sigmoid(), cell)
        return show.sigmoid() * cell.tanh(), cell
