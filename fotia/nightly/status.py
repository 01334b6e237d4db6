"""`status.json`: how the last run ended, and how fresh each feed is."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from fotia.base.errors import FotiaError
from fotia.base.progress import log
from fotia.datacube.build.provenance import stored_offers
from fotia.datacube.build.weather import source as weather
from fotia.datacube.stack import Stack
from fotia.nightly.clock import Clock

FORMAT_VERSION = 1


class Failures:
    """What went wrong in a run that goes on with whatever it still can do."""

    def __init__(self) -> None:
        self.causes: list[str] = []

    def add(self, cause: str) -> None:
        if cause not in self.causes:
            self.causes.append(cause)

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Ends the block at any error, and keeps its cause."""
        try:
            yield
        except (FotiaError, OSError) as error:
            self.add(str(error))
        except MemoryError:
            self.add("Out of memory.")
        except Exception as error:
            log.exception("A fault in fotia or in a library")
            self.add(f"{type(error).__name__}: {error}")


def status_of(causes: list[str], has_product: bool, newest: dict[str, date | None], clock: Clock) -> dict[str, Any]:
    outcome = "ok"
    if causes:
        outcome = "degraded" if has_product else "failed"
    today = clock.now.date()
    feeds = {
        name: {"newest": day and str(day), "age_days": day and max(0, (today - day).days)}
        for name, day in newest.items()
    }
    return {
        "format_version": FORMAT_VERSION,
        "time": clock.now.isoformat(),
        "day": str(clock.first_coming),
        "outcome": outcome,
        "causes": causes,
        "feeds": feeds,
    }


def newest_days(cube: Stack, sources: list[str], clock: Clock) -> dict[str, date | None]:
    """The day that each feed has reached: the forecast's start, and else the last day up to today that it gave."""
    today = clock.now.date()
    offers = stored_offers(cube, weather.NAME)
    newest: dict[str, date | None] = {}
    if offers:
        runs = [offer.forecast_at for offer in offers.values() if offer.forecast_at]
        newest["forecast"] = max(runs).astimezone(clock.now.tzinfo).date() if runs else None
        newest["weather"] = max((day for day, offer in offers.items() if not offer.forecast_at), default=None)
    for name in sources:
        newest[name] = max((day for day in stored_offers(cube, name) if day <= today), default=None)
    return newest or {"cube": max(cube.days, default=None)}
