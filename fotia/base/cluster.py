"""One path for work on days, in this process or on a `dask.distributed` cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from typing import Any, TypeVar

from fotia.base.errors import FotiaError, explaining
from fotia.base.progress import log

Result = TypeVar("Result")

# A batch rereads the nine days before its first, so longer ones read less; shorter ones lose less to a crash.
_MOST_DAYS_PER_BATCH = 30
_WAIT_FOR_WORKER_SECONDS = 120


def over_days(
    work: Callable[[Sequence[date]], Iterable[Result]], days: Sequence[date], scheduler: str | None = None
) -> Iterator[Result]:
    """The results of `work` on sorted batches of the days; in order locally, in any order on a cluster.

    `work` must pickle, and give the same when run twice: the scheduler reruns a lost worker's batches.
    Workers must see the same files under the same absolute paths.
    """
    if scheduler is None:
        yield from work(days)
        return
    from distributed import Client, as_completed

    with explaining(f"Cannot reach the scheduler at {scheduler}", OSError, ValueError):
        client = Client(scheduler, timeout=10, set_as_default=False)
    with client:
        _require_worker(client, scheduler)
        size = min(_MOST_DAYS_PER_BATCH, max(1, len(days) // (2 * len(client.nthreads()))))
        batches = (days[start : start + size] for start in range(0, len(days), size))
        futures = [client.submit(_finish, work, batch, pure=False) for batch in batches]
        for future in as_completed(futures, loop=client.loop):
            yield from future.result()


def _require_worker(client: Any, scheduler: str) -> None:
    if client.nthreads():
        return
    log.info("Waiting up to %d s for a worker to join %s", _WAIT_FOR_WORKER_SECONDS, scheduler)
    try:
        client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
    except TimeoutError:
        raise FotiaError(f"The scheduler at {scheduler} has no worker. Start one, and run again.") from None


def _finish(work: Callable[[Sequence[date]], Iterable[Result]], days: Sequence[date]) -> list[Result]:
    return list(work(days))
