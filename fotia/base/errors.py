"""The one exception that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class FotiaError(ValueError):
    """Input that fotia cannot use. The message names the cause; commands print it without a traceback."""


@contextmanager
def explaining(problem: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a library's exceptions of these kinds into a FotiaError that starts with `problem`."""
    try:
        yield
    except FotiaError:
        raise
    except kinds as error:
        raise FotiaError(f"{problem}: {error}") from error


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message."""
    texts = [str(item) for item in items]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
