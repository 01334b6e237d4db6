"""Threads that each take whole batches.

PyTorch's own threads would split every small operation and spin until all are done, which is many times slower as
soon as another program wants a core.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from fotia.forecast.engine.arithmetic import Scratch

# More would queue for Python's lock; further cores go to PyTorch's own threads.
_MOST_THREADS = 8
_starting = threading.Lock()

Task = Callable[[Any, Scratch], Any]
# The results of the task on every item, each with scratch memory that no other running task has.
ThreadPool = Callable[[Task, Iterable[Any]], list[Any]]


def alone(device: torch.device) -> ThreadPool:
    """The calling thread does it all."""
    scratch = Scratch(device)

    return lambda task, items: [task(item, scratch) for item in items]


@contextmanager
def thread_pool_for(device: torch.device) -> Iterator[ThreadPool]:
    """Uses as many cores as `torch.get_num_threads()` allows."""
    with _starting:
        cores = torch.get_num_threads()
    if device.type != "cpu" or cores == 1:
        yield alone(device)
        return
    threads = min(cores, _MOST_THREADS)
    own = threading.local()
    started = threading.Barrier(threads)

    def start(_: int) -> None:
        # PyTorch sets a thread up at its first call, which would undo the next line if it came later.
        torch.get_num_threads()
        torch.set_num_threads(cores // threads)
        own.scratch = Scratch(device)
        started.wait()

    def work(task: Task, item: Any) -> Any:
        with torch.inference_mode():
            return task(item, own.scratch)

    def run(task: Task, items: Iterable[Any]) -> list[Any]:
        return list(pool.map(partial(work, task), items))

    with ThreadPoolExecutor(threads) as pool:
        with _starting:
            try:
                list(pool.map(start, range(threads)))
            finally:
                started.abort()
                # The workers also changed the number that new threads begin with.
                torch.set_num_threads(cores)
        yield run
