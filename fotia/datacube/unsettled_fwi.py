"""The days whose FWI still depends on start values that do not suit the season, and what to say of them."""

from collections.abc import Iterable
from datetime import date

from fotia.base.days import describe_days
from fotia.datacube.stack import Stack

# The Drought Code, which has the longest memory, has a time lag of 52 days.
DAYS_TO_SETTLE = 60

_MARKS = "fwi_unsettled"


def unsettled_days(cube: Stack) -> set[date]:
    if _MARKS not in cube:
        return set()
    return {day for day, mark in zip(cube.days, cube.variable(_MARKS).values, strict=True) if mark == 1}


def unsettled_warning(days: Iterable[date]) -> str:
    return (
        f"The FWI of {describe_days(sorted(days))} is likely too low: its codes started from spring values in the dry "
        f"season, less than {DAYS_TO_SETTLE} days earlier. Add the weather files from the end of the wet season on, "
        "or set `fwi.dc` and `fwi.dmc`, and append."
    )
