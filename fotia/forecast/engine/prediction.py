"""A map's probabilities: choose a scheme, compute, check against the plain method, and go deeper if that fails."""

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from fotia.base import limits
from fotia.base.errors import FotiaError
from fotia.forecast.engine.choice import Chooser
from fotia.forecast.engine.cost import patch_work
from fotia.forecast.engine.devices import computing_on, is_out_of_memory, resolve_device
from fotia.forecast.engine.fused import kernel_works
from fotia.forecast.engine.patchwise import patchwise
from fotia.forecast.engine.planes import Planes
from fotia.forecast.engine.runner import Runner, Scheme
from fotia.forecast.engine.stages import program_of
from fotia.forecast.engine.thread_pool import ThreadPool, thread_pool_for
from fotia.forecast.networks import Network

# Two float32 computations of a probability may differ by rounding, but not by this much.
_ROUNDING = 1e-4
# A spot check sees few pixels, so it allows them only this share of the tolerance.
_ALLOWED = 0.6
# The spot check's share of a run's work, and its fewest and most pixels a member.
_CHECK_SHARE = 0.02
_EXACT_CHECKS = 2, 16
_SHORTCUT_CHECKS = 16, 256


@dataclass(frozen=True)
class Prediction:
    # Of fire: float32 (member, pixel of the mask in row order).
    probability: np.ndarray
    # How far into a patch its border was followed; None if all the way.
    depth: int | None = None
    precision: str = "float32"
    # The largest difference from the patch-by-patch probability among the pixels that were checked.
    checked_error: float = 0.0


def predict(
    networks: Sequence[Network],
    daily: np.ndarray,
    static: np.ndarray,
    mask: np.ndarray,
    *,
    method: str = "shared",
    tolerance: float = 1e-3,
    device: str = "auto",
) -> Prediction:
    """Each network's probability of fire at the pixels of `mask` (H, W), within `tolerance` of one pass a patch.

    `daily` (history, C, H + 2m, W + 2m) and `static` (C, H + 2m, W + 2m), where m is half a patch, are scaled and have
    no gaps. The same arguments give the same result on the same hardware.
    """
    if method not in ("shared", "patchwise"):
        raise FotiaError(f"The engine's method is shared or patchwise, not {method!r}.")
    if not 0 <= tolerance <= limits.TOLERANCE:
        raise FotiaError(f"The tolerance is a probability, from 0 to {limits.TOLERANCE}, not {tolerance}.")
    place = resolve_device(device)
    planes = Planes(
        np.require(daily, np.float32, ["C", "W"]), np.require(static, np.float32, ["C", "W"]), np.asarray(mask, bool)
    )
    _require_fit(networks, planes)
    if not planes.mask.any():
        return Prediction(np.empty((len(networks), 0), np.float32))
    networks = [_ready(network, place) for network in networks]
    with computing_on(place), thread_pool_for(place) as threads:
        shared = _shared(networks, planes, tolerance, place, threads) if method == "shared" else None
        if shared:
            return shared
        pixels = np.argwhere(planes.mask)
        return Prediction(np.stack([_plain(network, planes, pixels, place) for network in networks]))


def probability_of(log_odds: np.ndarray) -> np.ndarray:
    return torch.from_numpy(log_odds).sigmoid().numpy()


def _require_fit(networks: Sequence[Network], planes: Planes) -> None:
    if not networks or not all(isinstance(network, Network) for network in networks):
        raise FotiaError("A map needs one or more networks, each wrapped in fotia's Network.")
    for network in networks:
        sides = tuple(side + network.patch - 1 for side in planes.mask.shape)
        daily = planes.daily.shape
        static = planes.static.shape
        if len(sides) != 2 or (daily[:1], daily[2:], static[1:]) != ((network.history,), sides, sides):
            raise FotiaError(
                f"For a mask of shape {planes.mask.shape} this network needs {network.history} days of inputs with "
                f"sides {sides}, but the daily inputs have shape {daily} and the static ones {static}."
            )


def _ready(network: Network, device: torch.device) -> Network:
    """In evaluation mode on the device. The caller's own is never changed."""
    placed = all(tensor.device == device for tensor in chain(network.parameters(), network.buffers()))
    if placed and not any(module.training for module in network.modules()):
        return network
    return copy.deepcopy(network).to(device).eval()


def _plain(network: Network, planes: Planes, pixels: np.ndarray, device: torch.device) -> np.ndarray:
    try:
        probability = probability_of(patchwise(network, planes, pixels, device))
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise
        raise FotiaError(f"The network cannot run on patches of {planes.channels} channels: {error}") from error
    if np.isnan(probability).any():
        raise FotiaError("The network gives NaN: its inputs or its weights hold values that are not finite.")
    return probability


def _shared(
    networks: list[Network], planes: Planes, tolerance: float, device: torch.device, threads: ThreadPool
) -> Prediction | None:
    """None if the work cannot be shared."""
    pixels = np.argwhere(planes.mask)
    # A network that does not fit its inputs says so here.
    for network in networks:
        _plain(network, planes, pixels[:1], device)
    programs = [program for network in networks if (program := program_of(network, planes.channels))]
    if len(programs) < len(networks) or len({program.stages for program in programs}) > 1:
        return None
    runner = Runner(programs, planes, device, threads)
    if not runner.side(Scheme()):
        return None
    chooser = Chooser(runner, tolerance, fused=_can_fuse(runner))
    for scheme in chooser.schemes():
        probability = probability_of(runner.whole(scheme))
        exact = scheme.depth is None and scheme.dtype == torch.float32
        count = _CHECK_SHARE * chooser.work(scheme) / patch_work(programs[0].stages)
        count = int(np.clip(count, *(_EXACT_CHECKS if exact else _SHORTCUT_CHECKS)))
        checks = [
            _spot_check(*member, planes, pixels, count, device) for member in zip(networks, probability, strict=True)
        ]
        error, worst = max(checks)
        if error <= max(_ALLOWED * tolerance, _ROUNDING if exact else 0):
            depth = scheme.depth and scheme.depth.edge
            return Prediction(probability, depth, str(scheme.dtype).removeprefix("torch."), error)
        chooser.mind(worst)
    warnings.warn(f"Shared work was off by {error:.2g} even when exact; mapping patch by patch.", stacklevel=3)
    return None


def _can_fuse(runner: Runner) -> bool:
    hidden = {stage.width for stage in runner.programs[0].stages if stage.kind == "step"}
    return runner.device.type == "cuda" and any(kernel_works(runner.device, size) for size in hidden)


def _spot_check(
    network: Network, probability: np.ndarray, planes: Planes, pixels: np.ndarray, count: int, device: torch.device
) -> tuple[float, int]:
    """The largest error among seeded pixels, and its pixel. Half are drawn where the probability is most sensitive."""
    random = np.random.default_rng(1)
    pool = random.integers(len(pixels), size=64 * count)
    sensitive = np.argsort(np.abs(probability[pool] - 0.5), kind="stable")[: 8 * count : 16]
    chosen = np.unique(np.concatenate([pool[: count // 2], pool[sensitive], np.flatnonzero(np.isnan(probability))[:1]]))
    errors = np.abs(_plain(network, planes, pixels[chosen], device) - probability[chosen])
    errors[np.isnan(errors)] = np.inf
    return float(errors.max()), int(chosen[errors.argmax()])
