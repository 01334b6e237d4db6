"""A trained forecast model: its networks, its features, and how it was trained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import pandas as pd

from fotia.base.digest import digest
from fotia.base.errors import FotiaError, explaining
from fotia.base.settings import Settings
from fotia.datacube.cube import Cube
from fotia.datacube.inputs import InputReader, MissingInput
from fotia.datacube.profile import Profile
from fotia.forecast.features import Features
from fotia.forecast.samples.settings import Years
from fotia.learning.bundle import Bundle, open_bundle, save_bundle

if TYPE_CHECKING:
    from torch.nn import Module

    from fotia.forecast.networks import Network

# A user's own network, or what makes it from the number of channels. A bare module sees one day's 25 x 25 patch.
OwnNetwork = Union["Module", Callable[[int], "Module"]]

KIND = "forecast"


class Training(Settings):
    """How a model came about. `years` holds only years that gave samples."""

    profile: Profile
    years: Years
    settings: dict[str, Any]
    # Fire and no-fire samples of each split.
    samples: dict[str, dict[str, int]]
    # recall, precision, f1, auroc, auprc of the members' mean, by split (validation, test); None if undefined.
    scores: dict[str, dict[str, float | None]]
    mlflow_run: str | None = None
    # `day_fingerprint` of a few training days, which tells the cube from another wherever it is moved.
    cube: dict[date, str] = {}


def day_fingerprint(cube: Cube, day: date) -> str | None:
    """A hash of the day's features, mask and fires; None if the cube lacks them."""
    try:
        inputs = InputReader(cube).inputs(day, 1, [*cube.profile.daily], [*cube.profile.static])
    except MissingInput:
        return None
    fires = cube.fires(day)
    return digest(inputs.digest, cube.mask(day), fires and fires.burned)


@dataclass(frozen=True)
class Model:
    """Opening one imports no torch; its networks are built on first use."""

    bundle: Bundle
    features: Features
    training: Training
    factory: OwnNetwork | None = None

    @property
    def path(self) -> Path:
        return self.bundle.path

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def hash(self) -> str:
        return self.bundle.hash

    @property
    def members(self) -> int:
        return self.bundle.members

    def score_table(self) -> pd.DataFrame:
        """The scores on the validation and test samples."""
        return pd.DataFrame(self.training.scores, dtype=float).T

    @cached_property
    def networks(self) -> list["Network"]:
        from fotia.forecast.networks import rebuild

        description = self.bundle.model["network"]
        if description is None and self.factory is None:
            raise FotiaError(
                f"The network of {self.path} is its author's own code, which a model never holds. "
                "Open it from Python: fotia.load_model(path, network=make_network)."
            )
        with explaining(
            f"The weights of {self.path} do not fit its network", RuntimeError, LookupError, TypeError, ValueError
        ):
            channels = len(self.features.channels)
            networks = [
                own_network(self.factory, channels) if self.factory else rebuild(description)
                for _ in range(self.members)
            ]
            for member, network in enumerate(networks):
                network.load_state_dict(self.bundle.weights(member))
        return [network.eval() for network in networks]


def own_network(factory: OwnNetwork, channels: int) -> "Network":
    from fotia.forecast.networks import Network

    module = factory(channels)
    return module if isinstance(module, Network) else Network(module)


def load_model(path: Model | str | Path, network: OwnNetwork | None = None) -> Model:
    """Open a model. `network` is needed only for one whose network has layers that fotia cannot describe."""
    if isinstance(path, Model):
        return path
    bundle = open_bundle(Path(path), KIND)
    features = Features.of(bundle.model.get("features"), bundle.path)
    return Model(bundle, features, Training.of(bundle.training, bundle.path), network)


def save_model(path: Path, networks: Sequence["Network"], features: Features, training: Training) -> None:
    from fotia.forecast.networks import describe

    model = {"network": describe(networks[0]), "features": features.model_dump(mode="json")}
    save_bundle(path, KIND, [network.state_dict() for network in networks], model, training.model_dump(mode="json"))
