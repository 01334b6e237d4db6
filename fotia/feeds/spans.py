"""Downloads that are named by the days they hold, so that a folder's listing says what it lacks."""

import re
from collections.abc import Iterable
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fotia.base.days import days_between, runs_of

REANALYSIS = "era5-land"

_SPAN = re.compile(r"(\d{4}-\d\d-\d\d)\.\.(\d{4}-\d\d-\d\d)")


class Span(NamedTuple):
    first: date
    last: date

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"

    @classmethod
    def of(cls, name: str) -> "Span | None":
        match = _SPAN.search(name)
        return cls(date.fromisoformat(match[1]), date.fromisoformat(match[2])) if match else None

    @property
    def days(self) -> list[date]:
        return days_between(self.first, self.last) if self.first <= self.last else []


def files_in(folder: Path, pattern: str) -> dict[Path, Span]:
    spans = {path: Span.of(path.name) for path in folder.glob(pattern)}
    return {path: span for path, span in spans.items() if span}


def days_of(spans: Iterable[Span]) -> set[date]:
    return {day for span in spans for day in span.days}


def reanalysis_days(downloads: Path) -> set[date]:
    return days_of(files_in(downloads / REANALYSIS, "*.grib").values())


def by_month(days: Iterable[date]) -> list[Span]:
    """The days as unbroken spans, none of which crosses into another month."""
    spans = []
    for run in runs_of(days):
        for _, in_month in groupby(run, lambda day: (day.year, day.month)):
            month = list(in_month)
            spans.append(Span(month[0], month[-1]))
    return spans
