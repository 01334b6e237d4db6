"""Transfers that time out, are tried again, go on where they were cut, and never show a key."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from time import sleep
from typing import Any, TypeVar

import requests
import tenacity
import urllib3

from fotia.base.digest import digest
from fotia.base.errors import FotiaError
from fotia.base.progress import log

Result = TypeVar("Result")

_SILENT_SECONDS = 60
# FIRMS counts requests over ten minutes, so no provider has a reason to ask for more.
_LONGEST_PAUSE_SECONDS = 600
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_BLOCK_BYTES = 2**16
# These log addresses or servers' answers.
_LIBRARY_LOGS = "urllib3.connectionpool", "urllib3.connection", "ecmwf.datastores.processing"


class BrokenTransfer(FotiaError):
    """What arrived is not what was asked for. Another try may do better."""


class OverLimit(FotiaError):
    """The provider's allowance is used up for now."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Session(requests.Session):
    """The providers' clients set no timeout of their own, and would wait for ever on a silent server."""

    def __init__(self, tries: int) -> None:
        super().__init__()
        self._tries = tries

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options["timeout"] = options.get("timeout") or _SILENT_SECONDS
        return super().request(*arguments, **options)

    def patiently(self, job: Callable[[], Result]) -> Result:
        """The job's result, once a try gets past broken connections and busy servers."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(self._tries),
            wait=_pause,
            sleep=_wait,
            reraise=True,
        )
        return retrying(job)

    def download(self, url: str, path: Path, partial: Path) -> Path:
        """Returns the whole file, in the folder `partial`: check it, then move it to `path`.

        A cut transfer stays there, and this run or the next goes on with it.
        """
        part = partial / f"{path.name}.{digest(url)[:8]}"
        partial.mkdir(parents=True, exist_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        self.patiently(lambda: self._continue(url, part))
        return part

    def _continue(self, url: str, part: Path) -> None:
        held = part.stat().st_size if part.exists() else 0
        headers = {"Accept-Encoding": "identity"}
        if held:
            headers["Range"] = f"bytes={held}-"
        with self.get(url, headers=headers, stream=True) as response:
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                part.unlink()
                raise BrokenTransfer(f"{url} is no longer than the part that had arrived")
            response.raise_for_status()
            mode = "ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb"
            with part.open(mode) as file:
                file.writelines(response.iter_content(_BLOCK_BYTES))


def is_absent(error: requests.HTTPError) -> bool:
    return error.response is not None and error.response.status_code == HTTPStatus.NOT_FOUND


@contextmanager
def hiding(key: str) -> Iterator[None]:
    """Keep a key out of errors and out of the libraries' logs. FIRMS's is part of every address."""

    def without_key(record: logging.LogRecord) -> bool:
        return key not in record.getMessage()

    loggers = [logging.getLogger(name) for name in _LIBRARY_LOGS]
    for logger in loggers:
        logger.addFilter(without_key)
    try:
        yield
    except Exception as error:
        raise FotiaError((str(error) or repr(error)).replace(key, "<key>")) from None
    finally:
        for logger in loggers:
            logger.removeFilter(without_key)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response is not None and error.response.status_code in _PASSING_STATUSES
    cut = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError
    return isinstance(error, (*cut, urllib3.exceptions.HTTPError, BrokenTransfer, OverLimit))


def _pause(state: tenacity.RetryCallState) -> float:
    """What the provider asks for, and at least a time that doubles with each try."""
    error = state.outcome.exception() if state.outcome else None
    asked = 0.0
    if isinstance(error, OverLimit):
        asked = error.seconds
    elif isinstance(error, requests.HTTPError) and error.response is not None:
        header = error.response.headers.get("Retry-After", "")
        asked = int(header) if header.isdecimal() else 0
    return min(max(asked, 2**state.attempt_number), _LONGEST_PAUSE_SECONDS)


def _wait(seconds: float) -> None:
    log.info("A transfer failed; trying again in %.0f s", seconds)
    sleep(seconds)
