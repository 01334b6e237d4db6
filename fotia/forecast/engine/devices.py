"""The device to compute on, and what it can do."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fotia.base.errors import FotiaError, explaining

_gpu_lock = threading.RLock()


def resolve_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU if there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    choices = "Use auto, cpu, cuda, or cuda:N for one of several GPUs"
    with explaining(f"There is no device called {name!r}. {choices}", RuntimeError, TypeError):
        device = torch.device(name.strip().lower())
    if device.type == "cpu":
        return torch.device("cpu")
    if device.type != "cuda":
        raise FotiaError(f"Maps cannot be made on {name!r}. {choices}.")
    if not 0 <= (device.index or 0) < torch.cuda.device_count():
        raise FotiaError(f"There is no device {name!r}: PyTorch sees {torch.cuda.device_count()} CUDA GPUs here.")
    return torch.device("cuda", torch.cuda.current_device() if device.index is None else device.index)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware itself multiplies in bfloat16."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    native = torch.cpu._is_avx512_bf16_supported() and torch.backends.mkldnn.is_available()
    return device.type == "cpu" and native and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that is faster than float32 on this device."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if has_bfloat16(device) else None


@contextmanager
def computing_on(device: torch.device) -> Iterator[None]:
    """No gradients, and float32 that is float32, whatever the caller has set."""
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        if device.type == "cuda":
            with torch.cuda.device(device), without_tf32():
                yield
        else:
            yield


@contextmanager
def without_tf32() -> Iterator[None]:
    """By default cuDNN rounds float32 to 10 bits. The switches are the whole process's, so threads take turns."""
    switches = torch.backends.cudnn.conv, torch.backends.cuda.matmul  # type: ignore[attr-defined]
    with _gpu_lock:
        before = [switch.fp32_precision for switch in switches]
        try:
            for switch in switches:
                switch.fp32_precision = "ieee"
            yield
        finally:
            for switch, value in zip(switches, before, strict=True):
                switch.fp32_precision = value
