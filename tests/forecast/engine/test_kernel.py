"""The Triton kernel: run on a GPU if there is one and else by the interpreter, and compiled for real GPUs."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from fotia.forecast.engine import fused, predict, prediction
from fotia.forecast.engine.plan import Depth
from fotia.forecast.engine.planes import Planes
from fotia.forecast.engine.prediction import probability_of
from fotia.forecast.engine.runner import Runner, Scheme
from fotia.forecast.engine.stages import program_of
from tests.forecast.engine.cases import CHANNELS, answer, inputs, sharpened, small_convlstm

if not torch.cuda.is_available():
    # Triton reads this when a kernel is defined.
    os.environ["TRITON_INTERPRET"] = "1"
pytest.importorskip("triton")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def run(network, given, scheme):
    network.to(DEVICE)
    with torch.no_grad():
        odds = Runner([program_of(network, CHANNELS)], Planes(*given), DEVICE).whole(scheme)
    network.cpu()
    return probability_of(odds[0])


def case(hidden=8):
    network = sharpened(small_convlstm(history=3, patch=9, hidden=hidden))
    return network, inputs(network, np.random.default_rng(0).random((3, 5)) < 0.7)


@pytest.mark.parametrize("hidden", [5, 32])
def test_the_kernel_is_exact_in_float32(hidden):
    network, given = case(hidden)
    np.testing.assert_allclose(run(network, given, Scheme(fused=True)), answer(network, *given), rtol=0, atol=1e-5)


def test_the_kernel_follows_a_shallow_plan_in_float16():
    network, given = case()
    plain = run(network, given, Scheme(Depth(1, 0)))
    errors = np.abs(run(network, given, Scheme(Depth(1, 0), torch.float16, fused=True)) - plain)
    assert 0 < errors.max() < 3e-3 < np.abs(plain - answer(network, *given)).max()


@pytest.fixture
def wrong_kernel(monkeypatch):
    def wrong(step, gates, rows, past, new, scratch):
        new.hidden.fill_(0.1)
        new.memory.fill_(0.1)

    monkeypatch.setattr(fused.FusedStep, "__call__", wrong)


def test_a_sound_kernel_is_accepted():
    assert fused.kernel_works.__wrapped__(DEVICE, 8)


def test_a_wrong_kernel_is_not_used(wrong_kernel):
    with pytest.warns(UserWarning, match="kernel is not used"):
        assert not fused.kernel_works.__wrapped__(DEVICE, 8)


def test_a_wrong_kernel_that_is_used_all_the_same_does_not_reach_the_map(wrong_kernel, monkeypatch):
    monkeypatch.setattr(prediction, "_can_fuse", lambda runner: True)
    network, given = case()
    result = predict([network], *given)
    np.testing.assert_allclose(result.probability[0], answer(network, *given), rtol=0, atol=1e-5)


COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from fotia.forecast.engine.triton_kernel import step_kernel

for half, taps, hidden, gpu in ("fp16", 9, 32, 90), ("fp32", 6, 32, 90), ("fp16", 0, 5, 80):
    constants = {{"TAPS": taps, "HIDDEN": hidden, "WIDTH": max(16, hidden), "BLOCK": {block}}}
    pointers = [half, "i32", half, "fp32", "i32", half, half, "fp32"]
    types = ["*" + name for name in pointers] + ["i32"] * 2 + ["constexpr"] * 4
    source = triton.compiler.ASTSource(step_kernel, dict(zip(step_kernel.arg_names, types)), constants)
    kernel = triton.compile(source, GPUTarget("cuda", gpu, 32), {{"num_warps": {warps}}})
    assert kernel.asm["cubin"] and kernel.metadata.shared < 64_000
    assert "tf32" not in kernel.asm["ptx"]
    assert ("mma." in kernel.asm["ptx"]) == (half == "fp16" and taps > 0)
"""


def test_the_kernel_compiles_for_real_gpus_with_tensor_cores_and_without_tf32(tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    script = COMPILE.format(block=fused.BLOCK, warps=fused.WARPS)
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
