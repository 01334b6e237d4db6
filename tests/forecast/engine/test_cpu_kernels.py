"""The Numba kernels, against one forward pass a pixel. The PyTorch stages are taken away, so that only they run."""

import numpy as np
import pytest
import torch

from fotia.forecast.engine import has_bfloat16
from fotia.forecast.engine.devices import computing_on
from fotia.forecast.engine.planes import Planes
from fotia.forecast.engine.prediction import probability_of
from fotia.forecast.engine.runner import Runner, Scheme
from fotia.forecast.engine.stages import program_of
from tests.forecast.engine.cases import CHANNELS, answer, inputs, paper_network

CPU = torch.device("cpu")
MASK = np.random.default_rng(0).random((3, 21)) < 0.7


@pytest.fixture(autouse=True)
def only_kernels(monkeypatch):
    monkeypatch.setattr(Runner, "_fill", None)
    monkeypatch.setattr(Runner, "_step", None)


def error_of(network, dtype):
    given = inputs(network, MASK)
    with computing_on(CPU):
        found = Runner([program_of(network, CHANNELS)], Planes(*given), CPU).whole(Scheme(dtype=dtype))
    expected = answer(network, *given)
    return np.abs(probability_of(found[0]) - expected).max(), expected.std()


@pytest.mark.parametrize("name", ["basic-cnn", "deeper-cnn-2", "convlstm"])
def test_float32_is_exact(name):
    error, spread = error_of(paper_network(name), torch.float32)
    assert error < 1e-5 < spread / 100


@pytest.mark.skipif(not has_bfloat16(CPU), reason="needs AVX-512 BF16")
@pytest.mark.parametrize("name", ["basic-cnn", "convlstm"])
def test_bfloat16_errs_only_by_rounding_with_an_odd_number_of_channels(name):
    error, spread = error_of(paper_network(name, seamless=True), torch.bfloat16)
    assert 0 < error < spread / 5


def test_saturated_gates_do_not_overflow():
    network = paper_network("convlstm", seamless=True)
    network.module[1].gates.bias.data[::3] = torch.tensor([-500.0, 500.0]).repeat(22)[:43]
    assert error_of(network, torch.float32)[0] < 1e-5
