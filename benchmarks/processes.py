"""A command's wall time and peak memory, start-up included."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

# A child's ru_maxrss starts from its parent's, so the child reports its own high-water mark.
_MEASURED = """
import atexit, pathlib, re, sys
from fotia.cli.app import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1], file=sys.stderr))
main()
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


def run_command(*words: object, folder: Path, cap_gigabytes: float | None = None) -> Cost:
    """Run `fotia WORDS` in a new process. Linux only."""

    def cap() -> None:
        if cap_gigabytes:
            resource.setrlimit(resource.RLIMIT_DATA, (int(cap_gigabytes * 1e9),) * 2)

    start = time.perf_counter()
    command = [sys.executable, "-c", _MEASURED, *map(str, words)]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=cap)
    if ended.returncode:
        raise RuntimeError(ended.stderr)
    return Cost(time.perf_counter() - start, int(ended.stderr.split()[-1]) * 1024 / 1e9)
