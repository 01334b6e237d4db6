"""What the cube asks of anything that gives it a map a day."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Protocol

import numpy as np

from fotia.base.digest import digest
from fotia.base.settings import Settings
from fotia.datacube.writer import Stored

# A variable's layer on a day, as the cube will hold it; all NaN if it holds none.
ReadLayer = Callable[[str, date], np.ndarray]


@dataclass(frozen=True)
class Offer:
    """What a source has for one day, known without computing it. Stored stamps are made from its repr."""

    # Changes whenever the layers would.
    stamp: float
    # 1 for the most trusted of several origins; 0 where there is only one.
    rank: int = 0
    # When it was forecast, if it was, in UTC.
    forecast_at: datetime | None = field(default=None, compare=False, repr=False)
    # A final version may follow.
    preliminary: bool = field(default=False, repr=False)
    # Nothing is known of the day, and an earlier one stands in.
    stand_in: bool = field(default=False, compare=False, repr=False)
    # How many stations reported, if it comes from stations.
    stations: int = field(default=0, compare=False, repr=False)
    # For a day that carries on from days outside the cube: how many lie behind it, and their stamp.
    spin_up: int = field(default=0, compare=False, repr=False)
    spin_up_stamp: float = field(default=0, compare=False, repr=False)
    # Its values still depend on start values that may be far off.
    unsettled: bool = field(default=False, repr=False)

    @property
    def standing(self) -> tuple[float, ...]:
        """Lower is better: final, preliminary, forecasts from the newest day's, then stand-ins. Next comes the rank."""
        if self.stand_in:
            return (2, self.rank)
        if self.forecast_at is None:
            return (0, self.preliminary, self.rank)
        return (1, -self.forecast_at.toordinal(), self.rank, -self.forecast_at.timestamp())


class DailySource(Protocol):
    name: str
    variables: dict[str, Stored]
    offers: dict[date, Offer]

    def layers(self, day: date, read: ReadLayer) -> Mapping[str, np.ndarray]:
        """Asked for offered days only, in ascending order. A variable that is left out stays as it is stored."""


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
