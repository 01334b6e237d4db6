"""Runs in MLflow: `mlflow.db` in the working folder, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import math
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from fotia.base.errors import explaining

EXPERIMENT = "fotia"


@dataclass(frozen=True)
class Run:
    client: Any
    id: str

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        params = [Param(_key(name), str(value)[:6000]) for name, value in settings.items()]
        self.client.log_batch(self.id, params=params)

    def log_metrics(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        """Undefined values are left out."""
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        defined = {name: value for name, value in metrics.items() if value is not None and math.isfinite(value)}
        self.client.log_batch(self.id, [Metric(_key(name), float(v), now, step) for name, v in defined.items()])

    def log_file(self, path: Path) -> None:
        self.client.log_artifact(self.id, str(path))


@contextmanager
def tracked(name: str, tags: Mapping[str, str] | None = None, resume: str | None = None) -> Iterator[Run]:
    """A run that ends as finished or failed with the block. `resume` is the id of a run to go on with."""
    client, experiment = _connect()
    known = resume and client.search_runs([experiment], f"attributes.run_id = '{_key(resume)}'")
    run_id = resume if known else client.create_run(experiment, run_name=name, tags=dict(tags or {})).info.run_id
    status = "FAILED"
    try:
        yield Run(client, str(run_id))
        status = "FINISHED"
    finally:
        client.set_terminated(run_id, status)


def _connect() -> tuple[Any, str]:
    # MLflow reads these on import, and would otherwise report usage to its makers.
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException
    from sqlalchemy.exc import SQLAlchemyError

    logging.getLogger("alembic").setLevel(logging.WARNING)
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path('mlflow.db').absolute()}"
    # Two first runs at once would both create the tables and the experiment.
    lock = FileLock(f"{uri.removeprefix('sqlite:///')}.lock") if uri.startswith("sqlite:///") else nullcontext()
    with explaining("Cannot open the MLflow store", MlflowException, SQLAlchemyError, OSError), lock:
        client = MlflowClient(uri)
        experiment = client.get_experiment_by_name(EXPERIMENT)
        return client, experiment.experiment_id if experiment else client.create_experiment(EXPERIMENT)


def _key(name: str) -> str:
    """MLflow allows few characters in a key."""
    return re.sub(r"[^\w\-. /]|\.\.|^[./]", "_", name)[:250]
