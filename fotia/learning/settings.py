"""Where training runs."""

from pydantic import Field

from fotia.base.settings import Settings


class Hardware(Settings):
    """Passed to Lightning's Trainer as they are. By default: one GPU if there is one, else the CPU."""

    accelerator: str = Field("auto", description="Lightning's accelerator, such as cpu or gpu.")
    devices: int | str | list[int] = Field(1, description="How many devices Lightning trains on, or which.")
    strategy: str = Field("auto", description="Lightning's strategy, such as ddp.")
    num_nodes: int = Field(1, description="How many machines Lightning trains on.")
