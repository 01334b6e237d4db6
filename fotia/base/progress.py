"""Progress on standard error: a bar on a terminal, plain log lines anywhere else."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

log = logging.getLogger("fotia")

_SECONDS_BETWEEN_LINES = 10


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    total = len(items) if total is None and isinstance(items, Sized) else total
    console = Console(file=sys.stderr)
    if console.is_terminal:
        yield from track(items, description, total=total, console=console, transient=True)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d of %s", description, done, total or "?")
            last_line = time.monotonic()
