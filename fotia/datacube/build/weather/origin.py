"""What the weather source asks of each kind of weather."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Protocol

import numpy as np

from fotia.datacube.build.source import Offer

# Each cell's height in metres. Only an origin that knows its own heights asks for it.
Elevation = Callable[[], np.ndarray]


class Origin(Protocol):
    # For each of its sources that has files: the variables that it can give, with the cube's units for them.
    gives: list[dict[str, str]]

    def offers(self, names: Sequence[str], needed: Sequence[str]) -> dict[date, Offer]:
        """The days for which it has its share of the `needed` variables, of the `names` that the cube holds."""

    def layers(self, day: date, names: Sequence[str], elevation: Elevation) -> dict[str, np.ndarray]:
        """Those of the variables that it has for an offered day, on the cube's grid."""

    def why_not(self, day: date | None) -> str:
        """What keeps a day from being offered, if it has part of it. Without a day, the first such."""

    def close(self) -> None: ...


def moment_of(hour: int) -> datetime:
    """From hours since 1970."""
    return datetime.fromtimestamp(3600 * hour, UTC)
