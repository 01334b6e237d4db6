"""When a cube's days begin. A day is 24 hours of the region's standard time, so summer time moves nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

OFFSET_ATTRIBUTE = "fotia_utc_offset_hours"

# This near to Greenwich the UTC day turns in the dead of night, and providers deliver whole UTC days.
_HOURS_TAKEN_AS_UTC = 2


@dataclass(frozen=True)
class DayClock:
    # Hours ahead of UTC: -8 in California.
    utc_offset: float = 0

    def __str__(self) -> str:
        return str(self.zone)

    @classmethod
    def of_cube(cls, attrs: Mapping[str, Any]) -> "DayClock":
        """A cube that states none is on UTC."""
        return cls(float(attrs.get(OFFSET_ATTRIBUTE, 0)))

    @classmethod
    def at_longitude(cls, longitude: float) -> "DayClock":
        hours = round(((longitude + 180) % 360 - 180) / 15)
        return cls(hours if abs(hours) > _HOURS_TAKEN_AS_UTC else 0)

    @property
    def zone(self) -> timezone:
        return timezone(timedelta(hours=self.utc_offset))

    def day_of(self, moment: datetime) -> date:
        """A moment without a zone is in UTC."""
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(self.zone).date()

    def days_of(self, moments: ArrayLike) -> np.ndarray:
        """`datetime64[D]` for moments in UTC. NaT stays NaT."""
        shift = np.timedelta64(round(self.utc_offset * 60), "m")
        return (np.asarray(moments, "datetime64[s]") + shift).astype("datetime64[D]")

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)
