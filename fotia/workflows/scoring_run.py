"""What `evaluate`, `ensemble` and `calibrate` do around the scoring itself."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from fotia.base.errors import explaining
from fotia.datacube.cube import Cube
from fotia.evaluation.daily.cache import Cache
from fotia.evaluation.forecast import Forecast
from fotia.evaluation.report.output import claimed, log_evaluation, write_evaluation
from fotia.evaluation.season.results import Evaluation
from fotia.evaluation.settings import CachedSettings, ScoringSettings
from fotia.evaluation.sources.baselines import PastFires
from fotia.forecast.model import Model
from fotia.learning.processes import is_helper_process


@contextmanager
def workplace(settings: CachedSettings, command: str) -> Iterator[Cache]:
    """Hold the results folder. The cache lies beside it, to serve its neighbours too; without one it is temporary."""
    out = settings.out
    folder = settings.cache
    with ExitStack() as stack:
        if out:
            stack.enter_context(claimed(out, command))
            beside = out.resolve().parent
            folder = folder or (beside if os.access(beside, os.W_OK) else out) / ".fotia-days"
        is_temporary = folder is None
        folder = (folder or Path(stack.enter_context(TemporaryDirectory()))).absolute()
        with explaining(f"Cannot keep the cache in {folder}", OSError):
            folder.mkdir(parents=True, exist_ok=True)
        cache = Cache(folder, is_temporary)
        stack.callback(cache.prune, settings.cache_gigabytes * 1e9, keep_since=time.time())
        yield cache


def check_workplace(settings: CachedSettings, command: str) -> None:
    """Refuse another's results folder now, and not after hours of training."""
    if settings.out and settings.out.exists() and not is_helper_process():
        with claimed(settings.out, command):
            pass


def held_indices(cube: Cube, settings: ScoringSettings) -> list[str]:
    return [name for name in cube.profile.indices if settings.baselines and not cube.lacking([name])]


def climatologies(
    cube: Cube, others: Sequence[Forecast], days: Sequence[date], settings: ScoringSettings, cache: Cache
) -> list[Forecast]:
    """The fire climatology to set beside the other forecasts, if there are years to make it from."""
    if not wants_climatology(others, settings):
        return []
    years = settings.climatology_years
    if years is None:
        trained_on = [year for other in others for year, role in other.seen_years.items() if role == "train"]
        held = sorted({day.year for day in cube.days})
        years = trained_on or [year for year in held if year < days[0].year] or held
    made = PastFires(cube, cache).climatology(years, days, settings.climatology_smoothing)
    return [made] if made else []


def wants_climatology(others: Sequence[Forecast], settings: ScoringSettings) -> bool:
    return settings.baselines and all(other.name != "climatology" for other in others)


def publish(evaluation: Evaluation, command: str, models: Sequence[Model]) -> Evaluation:
    settings = evaluation.season.settings
    if settings.out:
        write_evaluation(evaluation, settings.out, command)
    if settings.track or (settings.track is None and models and settings.out):
        runs = [model.training.mlflow_run for model in models if model.training.mlflow_run]
        log_evaluation(evaluation, settings.out, command, runs)
    return evaluation
