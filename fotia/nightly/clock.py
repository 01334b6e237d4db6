"""The time of a run, and which days are still to come."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from fotia.nightly.settings import NightlySettings


@dataclass(frozen=True)
class Clock:
    # In the region's time.
    now: datetime
    first_coming: date
    rehearsal: bool

    @classmethod
    def of(cls, settings: NightlySettings, given: datetime | None) -> "Clock":
        """A given time without a zone is in the region's."""
        now = given or datetime.now().astimezone()
        now = now.replace(tzinfo=now.tzinfo or settings.timezone, microsecond=0).astimezone(settings.timezone)
        first_coming = now.date() if now.hour < settings.deadline_hour else now.date() + timedelta(1)
        return cls(now, first_coming, rehearsal=given is not None)

    def lead_days(self, day: date) -> int:
        """1 for the first coming day."""
        return (day - self.first_coming).days + 1

    def next_run_due(self, settings: NightlySettings) -> datetime:
        """When the run for the day after the first coming one should have ended: on its eve, or on its morning."""
        runs_in_the_morning = settings.due_hour <= settings.deadline_hour
        day = self.first_coming + timedelta(1) if runs_in_the_morning else self.first_coming
        return datetime.combine(day, time(settings.due_hour), settings.timezone).astimezone(settings.timezone)
