"""PyTorch networks that classify the patch around each cell, mapped by the engine."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from fotia.base.errors import FotiaError, explaining
from fotia.base.progress import log
from fotia.datacube.inputs import DayInputs
from fotia.forecast.features import Features
from fotia.forecast.predictor import Scores
from fotia.forecast.settings import EngineSettings
from fotia.learning.bundle import Bundle

if TYPE_CHECKING:
    from torch.nn import Module

    from fotia.forecast.engine import Prediction
    from fotia.forecast.networks import Network

# A user's own network, or what makes it from the number of channels. A bare module sees one day's 25 x 25 patch.
OwnNetwork = Union["Module", Callable[[int], "Module"]]

# The features of this many cells are in memory at once: 115 channels and days of them take 0.7 GB.
_CELLS_PER_BAND = 1_500_000
# Explaining patches of this many cells, days and members in all takes about half a minute on a processor.
_EXPLAINED_PATCH_CELLS = 500_000


@dataclass(frozen=True, repr=False)
class NetworkPredictor:
    bundle: Bundle
    features: Features
    own: OwnNetwork | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkPredictor, (self.bundle, self.features, self.own)

    @cached_property
    def networks(self) -> list["Network"]:
        from fotia.forecast.networks import rebuild

        path = self.bundle.path
        description = self.bundle.model["network"]
        if description is None and self.own is None:
            raise FotiaError(
                f"The network of {path} is its author's own code, which a model never holds. "
                "Open it from Python: fotia.load_model(path, network=my_network)."
            )
        networks = []
        problems = RuntimeError, LookupError, TypeError, ValueError
        with explaining(f"The weights of {path} do not fit its network", *problems):
            for member in range(self.bundle.members):
                if self.own is None:
                    network = rebuild(description)
                else:
                    network = own_network(self.own, len(self.features.channels))
                network.load_state_dict(self.bundle.weights(member))
                networks.append(network.eval())
        return networks

    def scores(self, inputs: DayInputs, mask: np.ndarray, engine: EngineSettings) -> Scores:
        _name_device(engine.device)
        bands = [self._band(inputs, mask, rows, engine) for rows in _bands(mask)]
        method = {
            "engine": engine.method,
            "tolerance": engine.tolerance,
            "depth": ", ".join(sorted({"exact" if band.depth is None else str(band.depth) for band in bands})),
            "precision": ", ".join(sorted({band.precision for band in bands})),
            "checked_error": max(band.checked_error for band in bands),
        }
        return Scores(np.concatenate([band.probability for band in bands], axis=1), method)

    @property
    def cells_explained_cheaply(self) -> int:
        network = self.networks[0]
        return max(1, _EXPLAINED_PATCH_CELLS // (len(self.networks) * network.history * network.patch**2))

    def contributions(
        self, inputs: DayInputs, mask: np.ndarray, groups: np.ndarray, engine: EngineSettings
    ) -> np.ndarray:
        from fotia.forecast.kinds.attribution import channel_contributions

        gap = np.array([np.nan], np.float32)
        ordinary = np.concatenate([channel.scale(gap) for channel in self.features.channels])
        bands = []
        for rows in _bands(mask):
            daily, static = self.features.window(inputs, rows, mask.shape, self.networks[0].patch // 2)
            bands.append(channel_contributions(self.networks, daily, static, mask[rows], ordinary, engine.device))
        return np.eye(groups.max() + 1, dtype=np.float32)[groups].T @ np.concatenate(bands, axis=1)

    def _band(self, inputs: DayInputs, mask: np.ndarray, rows: slice, engine: EngineSettings) -> "Prediction":
        from fotia.forecast.engine import predict

        daily, static = self.features.window(inputs, rows, mask.shape, self.networks[0].patch // 2)
        return predict(self.networks, daily, static, mask[rows], **engine.model_dump(exclude={"scheduler"}))


def own_network(own: OwnNetwork, channels: int) -> "Network":
    """A copy of the user's network, so that theirs is never trained, moved or given other weights."""
    from torch.nn import Module

    from fotia.forecast.networks import Network

    module = deepcopy(own if isinstance(own, Module) else own(channels))
    network = module if isinstance(module, Network) else Network(module)
    return network.cpu()


@cache
def _name_device(device: str) -> None:
    from fotia.forecast.engine import describe_device

    log.info("Mapping on %s", describe_device(device))


def _bands(mask: np.ndarray) -> list[slice]:
    """Runs of rows that together hold the whole mask."""
    used = np.flatnonzero(mask.any(axis=1))
    end = int(used[-1]) + 1
    height = max(32, _CELLS_PER_BAND // mask.shape[1])
    bands = (slice(top, min(top + height, end)) for top in range(int(used[0]), end, height))
    return [rows for rows in bands if mask[rows].any()]
