"""What the cube asks of anything that gives it a map a day."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

import numpy as np

from fotia.base.digest import digest
from fotia.base.settings import Settings
from fotia.datacube.writer import Stored

# A variable's layer on a day, as the cube will hold it; all NaN if it holds none.
ReadLayer = Callable[[str, date], np.ndarray]


@dataclass(frozen=True)
class Offer:
    """What a source has for one day, known without computing it."""

    # Changes whenever the layers would.
    stamp: float
    # 1 for the most trusted of several origins; 0 where there is only one.
    rank: int = 0
    # The day on which it was forecast, if it was.
    forecast_on: date | None = field(default=None, compare=False, repr=False)


class DailySource(Protocol):
    name: str
    variables: dict[str, Stored]
    offers: dict[date, Offer]

    def layers(self, day: date, read: ReadLayer) -> Mapping[str, np.ndarray]:
        """Asked for offered days only, in ascending order."""


@dataclass(frozen=True)
class StaticSource:
    """`layers` runs only if the cube lacks one of the variables, so its files can be deleted after the build."""

    variables: dict[str, Stored]
    layers: Callable[[Callable[[str], np.ndarray]], Iterable[np.ndarray]]


def stamp(*parts: object) -> float:
    """A hash that a float64 holds exactly, since netCDF readers agree on no wider type."""
    return float(int(digest(*parts)[:13], 16))


def recipe(settings: Settings) -> str:
    """The settings without their paths, so that moving a project changes no stamp."""
    return settings.model_dump_json(exclude={"files", "sources", "districts"})
