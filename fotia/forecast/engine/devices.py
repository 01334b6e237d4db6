"""The device to compute on, and what it can do."""

import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import torch
from torch import version

from fotia.base.errors import FotiaError, explaining

_NVIDIA_DRIVER = Path("/dev/nvidiactl")

_gpu_lock = threading.RLock()


def resolve_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU if there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cpu" if _why_no_gpu() else "cuda"
    choices = "Use auto, cpu, cuda, or cuda:N for one of several GPUs"
    with explaining(f"There is no device called {name!r}. {choices}", RuntimeError, TypeError):
        device = torch.device(name.strip().lower())
    if device.type == "cpu":
        return torch.device("cpu")
    if device.type != "cuda":
        raise FotiaError(f"Maps cannot be made on {name!r}. {choices}.")
    if not 0 <= (device.index or 0) < torch.cuda.device_count():
        raise FotiaError(f"There is no device {name!r}: PyTorch sees {torch.cuda.device_count()} CUDA GPUs here.")
    index = torch.cuda.current_device() if device.index is None else device.index
    if problem := _unsupported(index):
        raise FotiaError(f"Maps cannot be made on {name!r}: {problem}.")
    return torch.device("cuda", index)


def describe_device(name: str) -> str:
    """The device that a name stands for, and why a GPU that is there is not used."""
    device = resolve_device(name)
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    threads = torch.get_num_threads()
    cpu = "the CPU, with one thread" if threads == 1 else f"the CPU, with {threads} threads"
    has_gpu = _NVIDIA_DRIVER.exists() or torch.cuda.is_available()
    if name == "auto" and has_gpu:
        return f"{cpu}, since {_why_no_gpu()}"
    if name == "auto" and torch.backends.mps.is_available():
        return f"{cpu}, since maps are not made on Apple's GPU"
    return cpu


def _why_no_gpu() -> str | None:
    if torch.cuda.is_available():
        return _unsupported(torch.cuda.current_device())
    if not torch.backends.cuda.is_built():
        return "this PyTorch was built without CUDA"
    return f"PyTorch finds no GPU: CUDA_VISIBLE_DEVICES may hide it, or its driver be too old for CUDA {version.cuda}"


def _unsupported(index: int) -> str | None:
    """A card older than all that PyTorch was compiled for fails at its first operation."""
    major, minor = torch.cuda.get_device_capability(index)
    compiled = [int(number) for number in re.findall(r"(?:sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    if not compiled or 10 * major + minor >= min(compiled):
        return None
    card = torch.cuda.get_device_name(index)
    return f"the {card} has compute capability {major}.{minor}, and this PyTorch needs {min(compiled) / 10}"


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
    """No gradients, and float32 that is float32, whatever the caller has set. Running out of memory is named."""
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode())
        stack.enter_context(torch.autocast(device.type, enabled=False))
        if device.type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            stack.enter_context(without_tf32())
        try:
            yield
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise FotiaError(f"{device} ran out of memory while making a map. {error}") from error


def is_out_of_memory(error: RuntimeError) -> bool:
    # Only the GPU's allocator has an exception of its own.
    return isinstance(error, torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)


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
