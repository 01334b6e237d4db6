"""The choice of device, with PyTorch's answers about GPUs made up."""

import numpy as np
import pytest
import torch
from torch import nn

from fotia import FotiaError
from fotia.forecast.engine import describe_device, predict, resolve_device
from fotia.forecast.networks import Network


@pytest.fixture
def card(monkeypatch):
    def fitted(name, capability):
        answers = {
            "is_available": True,
            "device_count": 1,
            "current_device": 0,
            "get_device_name": name,
            "get_device_capability": capability,
            "get_arch_list": ["sm_75", "sm_90a", "sm_120", "compute_120"],
        }
        for question, answer in answers.items():
            monkeypatch.setattr(torch.cuda, question, lambda *_, answer=answer: answer)

    return fitted


def test_a_gpu_is_taken_and_named(card):
    card("Tesla T4", (7, 5))
    assert describe_device("auto") == "cuda:0 (Tesla T4)"


def test_a_card_that_pytorch_does_not_support_is_left_and_named(card):
    card("Tesla P100", (6, 0))
    assert resolve_device("auto").type == "cpu"
    assert describe_device("auto").endswith(
        "since the Tesla P100 has compute capability 6.0, and this PyTorch needs 7.5"
    )
    with pytest.raises(FotiaError, match="Tesla P100 has compute capability"):
        resolve_device("cuda")


def test_a_gpu_that_pytorch_was_not_built_for_is_said_to_be_unused(monkeypatch, tmp_path):
    monkeypatch.setattr("fotia.forecast.engine.devices._NVIDIA_DRIVER", tmp_path)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    assert describe_device("auto").endswith("since this PyTorch was built without CUDA")


def test_running_out_of_memory_is_not_blamed_on_the_channels():
    class Greedy(nn.Module):
        def forward(self, patches):
            return torch.empty(2**60, dtype=torch.uint8)

    inputs = np.zeros((1, 1, 2, 2)), np.zeros((0, 2, 2)), np.ones((2, 2), bool)
    with pytest.raises(FotiaError, match="cpu ran out of memory"):
        predict([Network(Greedy(), patch=1)], *inputs, device="cpu")
