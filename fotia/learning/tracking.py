"""Runs in MLflow: `mlflow.db` in the working folder, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import math
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from fotia.base.errors import explaining
from fotia.base.progress import log

EXPERIMENT = "fotia"


@dataclass(frozen=True)
class Run:
    """If MLflow stops answering, the work goes on, and what could not be logged is sent when the run ends."""

    client: Any
    id: str
    _unsent: list[Callable[[], object]] = field(default_factory=list)

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        params = [Param(_key(name), str(value)[:6000]) for name, value in settings.items()]
        self._send(partial(self.client.log_batch, self.id, params=params))

    def log_metrics(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        """Undefined values are left out."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        defined = {name: value for name, value in metrics.items() if value is not None and math.isfinite(value)}
        points = [Metric(_key(name), float(value), now, step) for name, value in defined.items()]
        self._send(partial(self.client.log_batch, self.id, points))

    def log_file(self, path: Path) -> None:
        self._send(partial(self.client.log_artifact, self.id, str(path)))

    def end(self, status: str) -> None:
        try:
            for call in self._unsent:
                call()
            self.client.set_terminated(self.id, status)
        except _store_errors() as error:
            log.warning("MLflow's record of the run %s is incomplete: %s", self.id, error)

    def _send(self, call: Callable[[], object]) -> None:
        # Each try at a server that is down would hold the work up again.
        if self._unsent:
            self._unsent.append(call)
            return
        try:
            call()
        except _store_errors() as error:
            log.warning("Cannot log to MLflow; going on, and trying again at the end: %s", error)
            self._unsent.append(call)


@contextmanager
def tracked(name: str, tags: Mapping[str, str] | None = None, resume: str | None = None) -> Iterator[Run]:
    """A run that ends as finished or failed with the block. `resume` is the id of a run to go on with."""
    client, experiment = _connect()
    with explaining("Cannot start a run in MLflow", *_store_errors()):
        known = resume and client.search_runs([experiment], f"attributes.run_id = '{_key(resume)}'")
        run_id = resume if known else client.create_run(experiment, run_name=name, tags=dict(tags or {})).info.run_id
    run = Run(client, str(run_id))
    status = "FAILED"
    try:
        yield run
        status = "FINISHED"
    finally:
        run.end(status)


def _connect() -> tuple[Any, str]:
    # MLflow reads these on import, and would otherwise report usage to its makers.
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    # By default it takes four minutes to give up on a server.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
    from mlflow import MlflowClient

    logging.getLogger("alembic").setLevel(logging.WARNING)
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path('mlflow.db').absolute()}"
    # Two first runs at once would both create the tables and the experiment.
    lock = FileLock(f"{uri.removeprefix('sqlite:///')}.lock") if uri.startswith("sqlite:///") else nullcontext()
    with explaining("Cannot open the MLflow store", *_store_errors()), lock:
        client = MlflowClient(uri)
        return client, _experiment_id(client)


def _experiment_id(client: Any) -> str:
    """A deleted experiment takes no runs and keeps its name, so they go to `fotia-2`, and so on."""
    name = EXPERIMENT
    numbers = count(2)
    while (experiment := client.get_experiment_by_name(name)) and experiment.lifecycle_stage == "deleted":
        name = f"{EXPERIMENT}-{next(numbers)}"
    if name != EXPERIMENT:
        log.info("The MLflow experiment %s was deleted, so this run goes to %s", EXPERIMENT, name)
    return experiment.experiment_id if experiment else client.create_experiment(name)


def _store_errors() -> tuple[type[Exception], ...]:
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    return MlflowException, SQLAlchemyError, OSError


def _key(name: str) -> str:
    """MLflow allows few characters in a key."""
    return re.sub(r"[^\w\-. /]|\.\.|^[./]", "_", name)[:250]
