"""What every feed is given."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from fotia.datacube.day_clock import DayClock
from fotia.feeds.area import Area
from fotia.feeds.settings import FetchSettings
from fotia.feeds.transfer import Session


@dataclass(frozen=True)
class Job:
    settings: FetchSettings
    area: Area
    cell_metres: float
    session: Session
    # In UTC.
    now: datetime
    clock: DayClock

    @property
    def first_day(self) -> date:
        return self.settings.first_day(self.now.date())

    def folder(self, feed: str) -> Path:
        return self.settings.folder / feed

    def partial(self, feed: str) -> Path:
        """For unfinished files, where no `files` pattern finds them."""
        return self.settings.folder / ".partial" / feed
