"""Where a segmentation network trains, and is then tested."""

import torch

from fotia.base.errors import FotiaError
from fotia.base.progress import log
from fotia.learning.settings import Hardware

# Apple's GPU has no adaptive pooling for sizes that do not divide, which these two use.
_NOT_ON_APPLE = ("pspnet", "upernet")


def usable_hardware(hardware: Hardware, network: str) -> Hardware:
    """Lightning would take Apple's GPU for `auto` and for `gpu`. Unasked, it is never used."""
    if torch.cuda.is_available() or not torch.backends.mps.is_available() or hardware.accelerator == "cpu":
        return hardware
    if hardware.accelerator == "auto":
        log.info("Training on the CPU, since Apple's GPU lacks some of the networks' operations")
        return hardware.updated(accelerator="cpu")
    if network in _NOT_ON_APPLE:
        raise FotiaError(f"Apple's GPU cannot do the pooling of {network}. Set `accelerator: cpu`.")
    return hardware


def scoring_device(hardware: Hardware) -> str:
    """The first of the devices that train."""
    if hardware.accelerator == "cpu" or not torch.cuda.is_available():
        return "cpu"
    return f"cuda:{(named_devices(hardware) or [0])[0]}"


def named_devices(hardware: Hardware) -> list[int]:
    """Lightning reads a list, or text with a comma, as which GPUs; anything else as how many."""
    devices = hardware.devices
    if isinstance(devices, str) and "," in devices:
        return [int(part) for part in devices.split(",") if part.strip().isdecimal()]
    return devices if isinstance(devices, list) else []


def freeze_unused(network: torch.nn.Module, image: torch.Tensor) -> None:
    """Several devices wait for a gradient of every weight that can learn, and some networks never use a few."""
    was_training = network.training
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    gradients = torch.autograd.grad(network.eval()(image).sum(), weights, allow_unused=True)
    for weight, gradient in zip(weights, gradients, strict=True):
        weight.requires_grad_(gradient is not None)
    network.train(was_training)
