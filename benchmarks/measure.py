"""What every benchmark shares: a timer, and the record of one side-by-side comparison."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Large inputs are made once and kept here.
WORK = Path(__file__).parent / "work"
SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Result:
    job: str
    seconds: float
    baseline: str
    baseline_seconds: float
    # The least ratio of baseline to fotia that counts as met.
    target: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.baseline_seconds / self.seconds


def best_time(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
