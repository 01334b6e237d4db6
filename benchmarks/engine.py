"""The engine beside the best patch-by-patch network, on trained models and the full grid.

`python -m benchmarks.engine save FOLDER` writes the inputs and weights as plain tensors. On a machine with only
PyTorch, NumPy, Triton and lazy-loader, `python -m benchmarks.engine time FOLDER` then times them.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import torch

from benchmarks.engine_baseline import plain_baseline, tuned_baseline
from benchmarks.measure import Result, best_time
from fotia.forecast.engine import predict, resolve_device
from fotia.forecast.engine.cost import multiply_adds
from fotia.forecast.engine.devices import computing_on
from fotia.forecast.engine.planes import Box, Planes, tiles
from fotia.forecast.engine.prediction import probability_of
from fotia.forecast.engine.runner import Runner, Scheme
from fotia.forecast.engine.stages import program_of
from fotia.forecast.engine.thread_pool import thread_pool_for
from fotia.forecast.networks import Network, describe, rebuild

TOLERANCE = 1e-3
CNN_TARGETS = {"basic-cnn": 10, "deeper-cnn-1": 4, "deeper-cnn-2": 4}
MODELS = ["convlstm", "convlstm-seamless", *CNN_TARGETS]
# An exact ConvLSTM map takes minutes on a CPU, so there one tile in this many is timed.
EXACT_EVERY = 10


class Case(NamedTuple):
    network: Network
    planes: Planes


class Timing(NamedTuple):
    seconds: float
    # On the grid; NaN where it was not computed.
    probability: np.ndarray
    note: str


def run(quick: bool) -> list[Result]:
    return list(compare(partial(_from_cube, quick=quick)))


def compare(load: Callable[[str], Case]) -> Iterator[Result]:
    device = resolve_device("auto")
    case = load("convlstm")
    sample = _sample(case, 128 if device.type == "cuda" else 16)
    pixels = int(case.planes.mask.sum())
    plain = plain_baseline(case.network, sample, device)
    tuned = {tolerance: tuned_baseline(case.network, sample, tolerance, device) for tolerance in (TOLERANCE, 0)}

    def result(job: str, timing: Timing, tolerance: float, target: float, note: str = "") -> Result:
        ratio = plain.seconds_per_pixel * pixels / timing.seconds
        note = f"{timing.note}{note}; {ratio:.3g} times {plain.name}"
        baseline = tuned[tolerance]
        return Result(job, timing.seconds, baseline.name, baseline.seconds_per_pixel * pixels, target, note)

    default = _whole(case, TOLERANCE, device)
    exact = _whole(case, 0, device) if device.type == "cuda" else _exact_tiles(case, device)
    errors = np.abs(default.probability - exact.probability)
    error = f"; largest error on {np.isfinite(errors).sum():,} pixels {np.nanmax(errors):.1e}"
    yield result("ConvLSTM map", default, TOLERANCE, 12, error)
    yield result("ConvLSTM map, exact", exact, 0, 4)
    yield result("seamless ConvLSTM map", _whole(load("convlstm-seamless"), TOLERANCE, device), TOLERANCE, 300)
    for name, target in CNN_TARGETS.items():
        case = load(name)
        sample = _sample(case, 128 if device.type == "cuda" else 64)
        plain = plain_baseline(case.network, sample, device)
        tuned = {TOLERANCE: tuned_baseline(case.network, sample, TOLERANCE, device)}
        yield result(f"{name} map", _whole(case, TOLERANCE, device), TOLERANCE, target)


def _whole(case: Case, tolerance: float, device: torch.device) -> Timing:
    """All of `predict`, trials and spot check included. A quick one is timed again, when all is compiled."""
    planes = case.planes
    seconds = []
    while len(seconds) < 3 and sum(seconds) < 10:
        with _counting() as operations:
            start = time.perf_counter()
            found = predict([case.network], planes.daily, planes.static, planes.mask, tolerance=tolerance)
            seconds.append(time.perf_counter() - start)
    probability = np.full(planes.mask.shape, np.nan, np.float32)
    probability[planes.mask] = found.probability[0]
    speed = _speed(sum(operations) / min(seconds), getattr(torch, found.precision), device)
    depth = "no border cut off" if found.depth is None else f"depth {found.depth}"
    return Timing(min(seconds), probability, f"whole map, {depth}, {found.precision}, {speed}")


def _exact_tiles(case: Case, device: torch.device) -> Timing:
    """Evenly spaced tiles of the engine's own, scaled up by their share of the pixels."""
    mask = case.planes.mask
    probability = np.full(mask.shape, np.nan, np.float32)
    with computing_on(device), thread_pool_for(device) as threads, _counting() as operations:
        runner = Runner([program_of(case.network, case.planes.channels)], case.planes, device, threads)
        boxes = list(tiles(mask, runner.side(Scheme())))
        start = time.perf_counter()
        chosen = boxes[::EXACT_EVERY]
        for box, odds in zip(chosen, runner._tiles(Scheme(), [[box] for box in chosen]), strict=True):
            probability[box.slices][mask[box.slices]] = probability_of(odds[0])
        seconds = time.perf_counter() - start
    speed = _speed(sum(operations) / seconds, torch.float32, device)
    note = f"scaled up from {len(boxes[::EXACT_EVERY])} of {len(boxes)} tiles, {speed}"
    return Timing(seconds * mask.sum() / np.isfinite(probability).sum(), probability, note)


@contextmanager
def _counting() -> Iterator[list[int]]:
    """The floating-point operations in the matrix products of each tile that is run."""
    operations = []
    run_tile = Runner._run

    def counted(runner, program, scheme, tile):
        for number, stage in enumerate(program.stages):
            taps = sum(len(batch.cells) * len(batch.group.kernel) for batch in tile.layout.batches(number))
            operations.append(2 * taps * multiply_adds(program.stages, stage))
        return run_tile(runner, program, scheme, tile)

    with mock.patch.object(Runner, "_run", counted):
        yield operations


def _speed(rate: float, dtype: torch.dtype, device: torch.device) -> str:
    return f"{rate / 1e9:,.0f} of a peak of {_peak(dtype, device) / 1e9:,.0f} GFLOP/s"


@cache
def _peak(dtype: torch.dtype, device: torch.device) -> float:
    """Operations a second in a large matrix product, by the faster of PyTorch's two libraries."""
    side = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(side, side, device=device).to(dtype)
    products = [lambda: float((matrix @ matrix)[0, 0])]
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        packed = torch.ops.mkldnn._reorder_linear_weight(matrix, side)
        products.append(lambda: torch.ops.mkldnn._linear_pointwise(matrix, packed, None, "none", [], ""))
    return 2 * side**3 / min(best_time(product, 5) for product in products)


def _sample(case: Case, side: int) -> Planes:
    """A square around the mask's middle pixel. Patch by patch, every pixel takes the same time."""
    pixels = np.argwhere(case.planes.mask)
    corner = np.clip(pixels[len(pixels) // 2] - side // 2, 0, np.subtract(case.planes.mask.shape, side))
    rows, columns = Box(*corner, *[side + case.network.patch - 1] * 2).slices
    return Planes(
        case.planes.daily[..., rows, columns], case.planes.static[:, rows, columns], np.ones((side, side), bool)
    )


def _from_cube(name: str, quick: bool = False) -> Case:
    from benchmarks.inputs import FULL_DAY, full_cube, trained_model
    from fotia.datacube.cube import open_cube
    from fotia.datacube.inputs import InputReader
    from fotia.forecast.model import load_model

    model = load_model(trained_model(name.removesuffix("-seamless"), name.endswith("-seamless")))
    [network] = model.networks
    cube = open_cube(full_cube())
    day = date.fromisoformat(FULL_DAY)
    mask = cube.mask(day)
    rows = slice(0, 64 if quick else len(mask))
    daily, static = model.features.window(
        model.features.read(InputReader(cube), day), rows, mask.shape, network.patch // 2
    )
    return Case(network, Planes(daily, static, mask[rows]))


def _save(folder: Path, name: str) -> None:
    network, planes = _from_cube(name)
    arrays = [torch.from_numpy(np.array(array)) for array in (planes.daily, planes.static, planes.mask)]
    torch.save([describe(network), network.state_dict(), arrays], folder / f"{name}.pt")


def _from_folder(folder: Path, name: str) -> Case:
    description, weights, arrays = torch.load(folder / f"{name}.pt", weights_only=True)
    network = rebuild(description).eval()
    network.load_state_dict(weights)
    return Case(network, Planes(*(array.numpy() for array in arrays)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=__doc__)
    parser.add_argument("action", choices=["save", "time"])
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "save":
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for model_name in MODELS:
            _save(arguments.folder, model_name)
    else:
        for row in compare(partial(_from_folder, arguments.folder)):
            print(f"{row.job}: {row.seconds:.4g} s, {row.ratio:.3g} times {row.baseline}; {row.note}", flush=True)
