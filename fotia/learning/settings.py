"""Where training runs."""

from fotia.base.settings import Settings


class Hardware(Settings):
    """Passed to Lightning's Trainer as they are. By default: one GPU if there is one, else the CPU."""

    accelerator: str = "auto"
    devices: int | str | list[int] = 1
    strategy: str = "auto"
    num_nodes: int = 1
