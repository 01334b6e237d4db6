"""Trains networks with Lightning, on the patches around the samples."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import torch
from torch import nn

from fotia.base.errors import FotiaError, explaining
from fotia.base.files import atomic_write
from fotia.base.progress import log
from fotia.datacube.cube import Cube
from fotia.forecast.features import Features
from fotia.forecast.kinds.network import OwnNetwork, own_network
from fotia.forecast.learners.members import Members
from fotia.forecast.learners.record import unscored_training, with_scores
from fotia.forecast.model import Training, write_model
from fotia.forecast.networks import Network, build_network, describe
from fotia.forecast.samples.patches import load_samples
from fotia.forecast.selection import chosen_features
from fotia.forecast.settings import TrainSettings
from fotia.learning.bundle import weight_files
from fotia.learning.fitting import fit, workspace


def train_networks(cube: Cube, out: Path, settings: TrainSettings, cache: Path, own: OwnNetwork | None) -> None:
    names = chosen_features(cube.profile, settings.features, settings.without)
    networks = _first_weights(len(names), settings, own)
    first = networks[0]
    samples = load_samples(cube, settings.years, settings.sampling, first.history, first.patch, cache, names)
    training = unscored_training(cube, samples.table, settings)
    is_validated = bool(training.samples["validation"]["fire"])
    if not is_validated:
        log.warning("The validation years give no sample, so the last epoch's weights are kept")
    with workspace(out, training.settings, samples.folder.name + repr(first)) as space:
        members = Members(networks, samples, settings)
        device = fit(
            members,
            None,
            None,
            space,
            epochs=settings.epochs,
            seed=settings.seed,
            hardware=settings.hardware,
            reload_dataloaders_every_n_epochs=1,
            limit_val_batches=None if is_validated else 0,
        )
        if space.run is None:
            raise SystemExit  # Only the first process of a multi-device run goes on.
        if not members.best_loss.isfinite().all():
            raise FotiaError("Training diverged: the loss is not a number. Lower the learning rate.")
        training = with_scores(training, samples.table, members.to(device).probabilities, space.run)
        save_networks(out, list(members.best), samples.features, training)  # type: ignore[arg-type]


def save_networks(out: Path, networks: Sequence[Network], features: Features, training: Training) -> None:
    files = weight_files([network.state_dict() for network in networks])
    with atomic_write(out) as draft:
        write_model(draft, files, {"network": describe(networks[0])}, features, training)


def _first_weights(channels: int, settings: TrainSettings, own: OwnNetwork | None) -> list[Network]:
    """Each member before training. Of a module that is given, the first keeps the weights and the others draw anew."""
    networks: list[Network] = []
    for number in range(settings.members):
        torch.manual_seed(settings.seed * 1000 + number)
        if own is None:
            networks.append(build_network(settings.network, channels, settings.seamless))
            continue
        network = own_network(own, channels).train()
        if networks and _start_alike(network, networks[0]):
            _draw_weights(network)
            if _start_alike(network, networks[0]):
                raise FotiaError(
                    "The members would all be alike, since no layer of the network has `reset_parameters`. "
                    "Give a function that makes the network from the number of channels."
                )
        networks.append(network)
    if own is not None:
        _require_fit(networks[0], channels)
    return networks


def _start_alike(network: Network, other: Network) -> bool:
    return all(map(torch.equal, network.parameters(), other.parameters()))


def _draw_weights(network: nn.Module) -> None:
    """Frozen layers keep theirs."""
    for layer in network.modules():
        is_trained = [parameter.requires_grad for parameter in layer.parameters(recurse=False)]
        if is_trained and all(is_trained) and hasattr(layer, "reset_parameters"):
            layer.reset_parameters()  # type: ignore[operator]


def _require_fit(network: Network, channels: int) -> None:
    patches = torch.zeros(2, network.history, channels, network.patch, network.patch)
    problem = f"The network cannot run on patches of {channels} channels and {network.patch} cells a side"
    with explaining(problem, RuntimeError), torch.no_grad():
        deepcopy(network).eval()(patches)
